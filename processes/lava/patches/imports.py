"""What it takes to import Lava and SLAYER, whose last releases were made for Python 3.10.

Each module that needs help is run inside a context that lifts its one obstacle, so nothing of Lava
is copied or changed on disk.
"""

import dataclasses
import logging
import multiprocessing
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, redirect_stdout
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder, SourceFileLoader
from importlib.util import find_spec
from types import ModuleType
from typing import Any

LAVA_INSTALL = "pip install --no-deps --ignore-requires-python lava-nc==0.10.0 lava-dl==0.6.0"
"""The command that adds Lava and SLAYER, on any supported Python."""


def has_lava() -> bool:
    """Whether Lava and SLAYER are both installed. Neither is loaded."""
    return _installed("lava.magma") and _installed("lava.lib.dl.slayer")


def import_lava() -> None:
    """Load Lava's runtime. After this, all of stock Lava can be imported as usual."""
    _import("lava.magma.core.process.process", part_of="lava.magma")


def import_slayer() -> ModuleType:
    """`lava.lib.dl.slayer`, without its object detection if OpenCV or torchvision is absent."""
    return _import("lava.lib.dl.slayer", part_of="lava.lib.dl.slayer")


def adapt_lava_imports() -> None:
    """Let later imports of Lava and SLAYER succeed. This loads nothing."""
    if _Finder not in sys.meta_path:
        sys.meta_path.insert(0, _Finder)


@contextmanager
def forking() -> Iterator[None]:
    """Make `fork` the start method, for this block alone."""
    chosen = multiprocessing.get_start_method(allow_none=True)
    multiprocessing.set_start_method("fork", force=True)
    try:
        yield
    finally:
        multiprocessing.set_start_method(chosen, force=True)


def _import(module: str, part_of: str) -> ModuleType:
    if not _installed(part_of):
        raise ModuleNotFoundError(f"Lava is not installed. Add it with: {LAVA_INSTALL}")
    adapt_lava_imports()
    return import_module(module)


def _installed(package: str) -> bool:
    try:
        return find_spec(package) is not None
    except ModuleNotFoundError:
        return False


@contextmanager
def _replaced(module: ModuleType, name: str, substitute: Any) -> Iterator[None]:
    original = getattr(module, name)
    setattr(module, name, substitute)
    try:
        yield
    finally:
        setattr(module, name, original)


def _hashable_byte_encoder() -> AbstractContextManager:
    """From Python 3.11 a dataclass's default must be hashable, which a `ByteEncoder` is not."""
    dataclass = dataclasses.dataclass

    def decorate(cls: Any = None, **options: Any) -> Any:
        if getattr(cls, "__name__", None) == "ByteEncoder":
            options["unsafe_hash"] = True
        return dataclass(cls, **options)

    return _replaced(dataclasses, "dataclass", decorate)


def _kept_start_method() -> AbstractContextManager:
    """Lava makes the whole program fork, which Python refuses once a start method is settled."""
    if multiprocessing.get_start_method(allow_none=True) is None:
        return nullcontext()
    return _replaced(multiprocessing, "set_start_method", lambda method: None)


@contextmanager
def _forking_runtime() -> Iterator[None]:
    """Lava's own actors are forked, whichever start method the rest of the program has."""
    yield
    if "fork" in multiprocessing.get_all_start_methods():
        runtime = sys.modules["lava.magma.runtime.runtime"].Runtime
        runtime.initialize = forking()(runtime.initialize)


@contextmanager
def _optional_object_detection() -> Iterator[None]:
    """SLAYER always imports its object detection, which alone needs OpenCV and torchvision."""
    if not (_installed("cv2") and _installed("torchvision")):
        name = "lava.lib.dl.slayer.object_detection"
        sys.modules[name] = ModuleType(name, "Left out: it needs OpenCV and torchvision.")
    # Its CUDA kernels, which are never built here, have torch warn that no GPU was found.
    before = logging.root.manager.disable
    logging.disable(logging.WARNING)
    try:
        with redirect_stdout(None):  # It prints advice on a demo's missing dataset tools.
            yield
    finally:
        logging.disable(before)


_ADAPTATIONS: dict[str, Callable[[], AbstractContextManager]] = {
    "lava.magma.compiler.var_model": _hashable_byte_encoder,
    "lava.magma.runtime.message_infrastructure.multiprocessing": _kept_start_method,
    "lava.magma.runtime.runtime": _forking_runtime,
    "lava.lib.dl.slayer": _optional_object_detection,
}


class _Loader(SourceFileLoader):
    def exec_module(self, module: ModuleType) -> None:
        with _ADAPTATIONS[self.name]():
            super().exec_module(module)


class _Finder:
    @staticmethod
    def find_spec(
        fullname: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        spec = PathFinder.find_spec(fullname, path) if fullname in _ADAPTATIONS else None
        if spec and spec.origin:
            spec.loader = _Loader(fullname, spec.origin)
        return spec
