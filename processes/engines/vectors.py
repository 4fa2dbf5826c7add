"""Help for the CPU's vector units and caches."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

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


class _VectorType(numba.types.Type):
    """`LANES` floats in a register. Numba vectorises loops, but keeps no sum in a vector."""


_VECTOR, _FLOATS = _VectorType("Vector"), ir.VectorType(ir.FloatType(), LANES)
_FAST = ("contract", "reassoc")


@register_model(_VectorType)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS)


def _instruction(returns: Any) -> Callable[[Callable], Any]:
    """Make a kernel's function of two arguments from one that writes its LLVM instructions."""

    def decorate(write: Callable) -> Any:
        def typed(typing_context: Any, first: Any, second: Any) -> Any:
            def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
                if isinstance(first, numba.types.Array):
                    start = context.make_array(first)(context, builder, values[0]).data
                    values = builder.bitcast(start, _FLOATS.as_pointer()), values[1]
                return write(builder, *values)

            index = isinstance(second, numba.types.Integer)
            return returns(first, numba.uint64 if index else second), generate

        return intrinsic(typed)

    return decorate


@_instruction(_VECTOR)
def row(builder: Any, array: Any, index: Any) -> Any:
    """The floats of a contiguous array from `index · LANES` on."""
    return builder.load(builder.gep(array, [index]), align=4)


@_instruction(_VECTOR)
def plus(builder: Any, a: Any, b: Any) -> Any:
    return builder.fadd(a, b, flags=_FAST)


@_instruction(_VECTOR)
def times(builder: Any, a: Any, b: Any) -> Any:
    """By a vector, or by one float32."""
    if b.type != _FLOATS:
        first = builder.insert_element(_FLOATS(None), b, ir.IntType(32)(0))
        b = builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))
    return builder.fmul(a, b, flags=_FAST)


@_instruction(numba.float32)
def sum_into(builder: Any, total: Any, vector: Any) -> Any:
    """A float32 plus all the lanes of a vector."""
    kind = ir.FunctionType(total.type, [total.type, _FLOATS])
    add = cgutils.get_or_insert_function(
        builder.module, kind, f"llvm.vector.reduce.fadd.v{LANES}f32"
    )
    return builder.call(add, [total, vector], fastmath=_FAST)


def _set_row(typing_context: Any, array: Any, index: Any, vector: Any) -> Any:
    """The inverse of `row`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        data = context.make_array(array)(context, builder, arguments[0]).data
        rows = builder.bitcast(data, _FLOATS.as_pointer())
        builder.store(arguments[2], builder.gep(rows, [arguments[1]]), align=4)

    return numba.void(array, numba.uint64, vector), generate


set_row: Any = intrinsic(_set_row)
