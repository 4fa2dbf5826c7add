"""Lava variables in memory that a script shares with the actors which Lava forks from it.

Stock Lava sends a variable through a channel, one element at a time, and hangs on a bad value.
These are read and written at once, checked in the caller, and still there after `stop()`.
"""

import mmap
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from lava.magma.core.process.variable import Var

Arrays = TypeVar("Arrays")


class SharedVar(Var):
    """A variable whose value `read` returns, and `write` checks and stores."""

    def __init__(
        self, shape: tuple[int, ...], read: Callable[[], Any], write: Callable[[Any], None]
    ) -> None:
        super().__init__(shape, init=None)
        self.read, self.write = read, write

    def get(self, idx: Any = None) -> Any:
        return self.read() if idx is None else self.read()[idx]

    def set(self, value: Any, idx: Any = None) -> None:
        self.process.check_not_running(f"setting {self.name}")
        if idx is not None:
            part, value = value, self.read()
            value[idx] = part
        self.write(value)


def shared(arrays: Arrays) -> Arrays:
    """A copy in shared memory of an array, or of a named tuple that holds arrays at any depth."""
    if isinstance(arrays, np.ndarray):
        copy = np.ndarray(arrays.shape, arrays.dtype, mmap.mmap(-1, max(arrays.nbytes, 1)))
        copy[...] = arrays
        return copy  # type: ignore[return-value]
    if hasattr(arrays, "_make"):
        return arrays._make(map(shared, arrays))  # type: ignore[call-overload]
    return arrays


def apply_change(live: Any, before: Any, after: Any) -> None:
    """Copy into `live` what differs between two fresh builds of it. Its history stays as it is."""
    if isinstance(live, np.ndarray):
        np.copyto(live, after, where=before != after)
    elif isinstance(live, tuple):
        for parts in zip(live, before, after, strict=True):
            apply_change(*parts)
