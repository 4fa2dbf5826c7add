"""Help for the CPU's vector units and caches."""

from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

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
