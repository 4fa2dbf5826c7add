"""Hashes that tell whether stored work can be used again."""

import json
from functools import cache
from hashlib import sha256
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from platform import python_version

import lava_rsnn.analysis
import lava_rsnn.processes

_LIBRARIES = ("lava-rsnn", "numpy", "numba", "scipy", "scikit-learn", "torch", "lava-nc", "lava-dl")
_WITHOUT_EFFECT = {"cli", "export", "report"}


def fingerprint(*parts: object) -> str:
    """A short hash of anything that JSON can hold."""
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


@cache
def versions() -> dict[str, str]:
    """The versions of Python, and of the installed libraries that results depend on."""
    found = {"python": python_version()}
    for library in _LIBRARIES:
        try:
            found[library] = version(library)
        except PackageNotFoundError:
            found[library] = "not installed"
    return found


@cache
def code_fingerprint() -> str:
    """A hash of those versions, and of all our source that data and networks depend on."""
    packages = lava_rsnn, lava_rsnn.analysis, lava_rsnn.processes
    files = {
        path
        for folder in (Path(package.__path__[0]) for package in packages)
        for path in folder.rglob("*.py")
        if path.relative_to(folder).parts[0] not in _WITHOUT_EFFECT
    }
    return fingerprint(versions(), sorted(sha256(path.read_bytes()).hexdigest() for path in files))
