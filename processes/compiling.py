"""How the kernels are compiled and threaded."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

Item = TypeVar("Item")
Result = TypeVar("Result")

# Kernels allocate nothing, so they go without Numba's reference counting (`_nrt`), which would
# cost two atomic operations for every array of every call, at every spike.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "_nrt": False}
kernel: Any = numba.njit(cache=True, nogil=True, **_OPTIONS)

# For the parts of a kernel that run at every spike, where a call would copy dozens of arrays.
inlined: Any = numba.njit(forceinline=True, **_OPTIONS)

LANES = 16
"""The single-precision numbers in one cache line, and in the widest vector."""


def _prefetch(typing_context: Any, array: Any, index: Any) -> Any:
    """In a kernel, have the CPU start to fetch `array[index]`. Any index is harmless."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), ir.IntType(8).as_pointer())
        to_read, to_keep, as_data = (ir.IntType(32)(flag) for flag in (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[ir.IntType(32)] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [address.type], kind)
        builder.call(function, [address, to_read, to_keep, as_data])

    return numba.void(array, numba.uint64), generate


prefetch: Any = intrinsic(_prefetch)


def aligned(values: np.ndarray) -> np.ndarray:
    """A copy that starts on a cache line, so that no vector has to be read from two."""
    room = np.empty(values.nbytes + 64, np.uint8)
    placed = room[-room.ctypes.data % 64 :][: values.nbytes].view(values.dtype)
    placed[:] = values
    return placed


def thread_count() -> int:
    """All cores, unless the environment variable `NUMBA_NUM_THREADS` says otherwise."""
    return numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]


def threaded(work: Callable[[Item], Result], items: Iterable[Item]) -> list[Result]:
    """Map over threads that end with the call: Numba's own pool would not survive Lava's fork."""
    with ThreadPoolExecutor(thread_count()) as pool:
        return list(pool.map(work, items))
