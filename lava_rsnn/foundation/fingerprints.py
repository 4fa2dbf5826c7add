"""Hashes that tell whether stored work can be used again."""

import ast
import json
import re
from collections.abc import Iterator
from functools import cache
from hashlib import sha256
from importlib import import_module
from importlib.util import resolve_name
from pathlib import Path
from platform import python_version
from threading import Lock

_LIBRARIES = ("lava-rsnn", "numpy", "numba", "scipy", "scikit-learn", "torch", "lava-nc", "lava-dl")
_PACKAGES = ("lava_rsnn.analysis", "lava_rsnn.processes", "lava_rsnn")
_IMPORT = re.compile(r"^ *from ((?:\.|lava_rsnn)[\w.]*) import (\([^)]*|.*)", re.MULTILINE)
_ONE_PARSER = Lock()  # Python 3.11 raises SystemError if two threads parse at once.


def fingerprint(*parts: object) -> str:
    """A short hash of anything that JSON can hold."""
    return sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:20]


def folder_fingerprint(folder: Path, suffixes: tuple[str, ...] = ("",)) -> str:
    """A hash of the names and the bytes of the files that end in one of `suffixes`."""
    hashes = {}
    for path in sorted(path for path in folder.glob("*") if path.name.endswith(suffixes)):
        content = sha256()
        with path.open("rb") as file:
            while block := file.read(2**20):
                content.update(block)
        hashes[path.name] = content.hexdigest()
    return fingerprint(hashes)


@cache
def versions() -> dict[str, str]:
    """The versions of Python, and of the installed libraries that results depend on."""
    from importlib.metadata import PackageNotFoundError, version

    found = {"python": python_version()}
    for library in _LIBRARIES:
        try:
            found[library] = version(library)
        except PackageNotFoundError:
            found[library] = "not installed"
    return found


@cache
def code_fingerprint(module: str, without: tuple[str, ...] = ()) -> str:
    """A hash of those versions, and of the code of a module and of all ours that it imports.

    Comments and docstrings do not count. Nor do the packages `without`, whose effect the caller
    hashes in some other way.
    """
    code = [syntax_fingerprint(_text(name)) for name in imported_by(module, without)]
    return fingerprint(versions(), code)


@cache
def syntax_fingerprint(source: str | bytes) -> str:
    """A hash of Python source, without its comments, docstrings and layout."""
    with _ONE_PARSER:
        tree = ast.parse(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant):
            node.value.value = None
    return fingerprint(ast.dump(tree).replace("Expr(value=Constant(value=None)), ", ""))


@cache
def text_fingerprint(module: str) -> str:
    """As `code_fingerprint`, from the files as they are written, which is far quicker."""
    return fingerprint([_text(name) for name in imported_by(module)])


def imported_by(module: str, without: tuple[str, ...] = ()) -> list[str]:
    """A module of ours, and all of ours that it imports at any depth. None of them is run."""
    found, waiting = set(), [module]
    while waiting:
        if (name := waiting.pop()) not in found and not name.startswith(without):
            found.add(name)
            waiting += [source for source, _ in _imports(name, _text(name))]
    return sorted(found)


def _imports(module: str, text: str) -> Iterator[tuple[str, str]]:
    """Each name that `text` imports, after the module that defines it."""
    package = module if _file(module).stem == "__init__" else module.rpartition(".")[0]
    for source, names in _IMPORT.findall(text):
        source = resolve_name(source, package)
        for name in re.findall(r"(\w+)(?: as \w+)?", re.sub("#.*", "", names)):
            is_module = name.islower() and _text(f"{source}.{name}")
            yield f"{source}.{name}" if is_module else _lazy_names(source).get(name, source), name


@cache
def _lazy_names(package: str) -> dict[str, str]:
    if package not in _PACKAGES:
        return {}
    stub = _file(package).with_suffix(".pyi").read_text("utf-8")
    return {name: source for source, name in _imports(package, stub)}


@cache
def _file(module: str) -> Path:
    package = next(name for name in _PACKAGES if f"{module}.".startswith(f"{name}."))
    path = Path(import_module(package).__path__[0], *module.removeprefix(package).split("."))
    return path / "__init__.py" if path.is_dir() else path.with_suffix(".py")


@cache
def _text(module: str) -> str:
    return _file(module).read_text("utf-8") if _file(module).is_file() else ""
