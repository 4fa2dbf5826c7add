"""Help for the CPU's vector units and caches.

Numba vectorises long loops, but keeps no value in a vector from one statement to the next. So here
is a `Vector` of `LANES` floats, which LLVM maps onto whatever registers the CPU has. In a kernel it
takes `+`, `-`, `*`, `/` and `abs` lane by lane, and rounds as float32 does; a number stands for a
vector of its copies. Comparisons give a mask, which takes `|` and `&`.

The functions under `_instruction` are for kernels, which call them without the `builder`.
"""

import math
import operator
from collections.abc import Callable, Iterable
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 16
"""The single-precision numbers in one cache line, and in the widest vector."""

STRIDE = LANES // 2
"""How many sums `add_dots` takes at once."""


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


def aligned_empty(shape: tuple[int, ...], dtype: Any = np.float32) -> np.ndarray:
    """An array that starts on a cache line, so that no vector has to be read from two."""
    room = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + 64, np.uint8)
    return np.ndarray(shape, dtype, room, -room.ctypes.data % 64)


def aligned(values: np.ndarray) -> np.ndarray:
    """A copy that starts on a cache line."""
    placed = aligned_empty(values.shape, values.dtype)
    placed[...] = values
    return placed


def zero_vectors(*shape: int) -> np.ndarray:
    """An array of this many vectors, with a last axis for the lanes."""
    vectors = aligned_empty((*shape, LANES))
    vectors.fill(0)
    return vectors


class _LanesType(numba.types.Type):
    """A vector or a mask, in registers."""


_VECTOR, _MASK = _LanesType("Vector"), _LanesType("Mask")
_FLOATS, _BITS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(1), LANES)
_INDICES = ir.VectorType(ir.IntType(32), LANES)
Vector = Any


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _FLOATS if kind == _VECTOR else _BITS)


def _operand(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """An array becomes its address, and a number a vector of its copies."""
    if isinstance(kind, numba.types.Array):
        return context.make_array(kind)(context, builder, value).data
    if isinstance(kind, numba.types.Number):
        number = context.cast(builder, value, kind, numba.float32)
        first = builder.insert_element(_FLOATS(None), number, ir.IntType(32)(0))
        return builder.shuffle_vector(first, first, _INDICES(None))
    return value


def _operands(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    """The number after an array is an index."""
    operands = [_operand(context, builder, *each) for each in zip(kinds, values, strict=True)]
    if isinstance(kinds[0], numba.types.Array):
        operands[1] = context.cast(builder, values[1], kinds[1], numba.uint64)
    return operands


def _address(builder: Any, array: Any, index: Any, of: ir.VectorType = _FLOATS) -> Any:
    return builder.gep(builder.bitcast(array, of.as_pointer()), [index])


def _instruction(returns: Any, builtin: Any = None) -> Callable[[Callable], Any]:
    """Make a kernel's function from one that writes its LLVM instructions, or extend `builtin`."""

    def decorate(write: Callable) -> Any:
        def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            result = write(builder, *_operands(context, builder, signature.args, values))
            return context.get_dummy_value() if returns == numba.void else result

        def typed(a: Any, b: Any = None, c: Any = None, d: Any = None, e: Any = None) -> Any:
            applies = not builtin or any(isinstance(kind, _LanesType) for kind in (a, b))
            return returns if applies else None

        function, anything = builtin or write, numba.types.Any
        type_callable(function)(lambda context: typed)
        if builtin:
            for kinds in [_LanesType], [_LanesType, anything], [numba.types.Number, _LanesType]:
                lower_builtin(builtin, *kinds)(generate)
        else:
            lower_builtin(write, numba.types.VarArg(anything))(generate)
        return function

    return decorate


def _call(builder: Any, name: str, returns: ir.Type, *values: Any, **options: Any) -> Any:
    kind = ir.FunctionType(returns, [value.type for value in values])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f32")
    return builder.call(function, values, **options)


for _builtin, _write in {
    operator.add: ir.IRBuilder.fadd,
    operator.iadd: ir.IRBuilder.fadd,
    operator.sub: ir.IRBuilder.fsub,
    operator.mul: ir.IRBuilder.fmul,
    operator.truediv: ir.IRBuilder.fdiv,
    abs: lambda builder, a: _call(builder, "fabs", _FLOATS, a),
}.items():
    _instruction(_VECTOR, _builtin)(_write)

for _builtin, _write in {
    operator.lt: lambda builder, a, b: builder.fcmp_ordered("<", a, b),
    operator.gt: lambda builder, a, b: builder.fcmp_ordered(">", a, b),
    operator.ge: lambda builder, a, b: builder.fcmp_ordered(">=", a, b),
    operator.or_: ir.IRBuilder.or_,
    operator.and_: ir.IRBuilder.and_,
}.items():
    _instruction(_MASK, _builtin)(_write)


@_instruction(_VECTOR)
def row(builder: Any, array: Any, index: Any) -> Any:
    """`row(array, index)`: the floats of a contiguous array from `index · LANES` on."""
    return builder.load(_address(builder, array, index), align=4)


@_instruction(numba.void)
def set_row(builder: Any, array: Any, index: Any, vector: Any) -> None:
    """`set_row(array, index, vector)`: the inverse of `row`."""
    builder.store(vector, _address(builder, array, index), align=4)


@_instruction(_VECTOR)
def spread(builder: Any, number: Any) -> Any:
    """A number in every lane."""
    return number


@_instruction(_VECTOR)
def multiply_add(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """a · b + c, in one instruction where the CPU has it."""
    return _call(builder, "fmuladd", _FLOATS, a, b, c)


@_instruction(_VECTOR)
def where(builder: Any, mask: Any, a: Any, b: Any) -> Any:
    return builder.select(mask, a, b)


@_instruction(numba.boolean)
def any_lane(builder: Any, mask: Any) -> Any:
    bits = builder.bitcast(mask, ir.IntType(LANES))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


@_instruction(numba.void)
def add_dots(builder: Any, sums: Any, index: Any, vector: Any, array: Any, rows: Any) -> None:
    """For each k of the stride `index`: `sums[k] += vector · row(array, rows[k])`.

    Each round adds lanes in pairs, and so packs two vectors into one. That takes a third of the
    work of separate sums.
    """

    def lanes(a: Any, b: Any, picked: Iterable[int]) -> Any:
        indices = list(picked)
        return builder.shuffle_vector(a, b, ir.VectorType(ir.IntType(32), len(indices))(indices))

    vectors, first = [], builder.gep(rows, [builder.mul(index, index.type(STRIDE))])
    for k in range(STRIDE):
        number = builder.zext(builder.load(builder.gep(first, [index.type(k)])), index.type)
        other = builder.load(_address(builder, array, number), align=4)
        vectors.append(builder.fmul(vector, other))
    for bit in 1, 2, 4:
        low = [(lane & ~bit) + LANES * bool(lane & bit) for lane in range(LANES)]
        vectors = [
            builder.fadd(lanes(a, b, low), lanes(a, b, (lane + bit for lane in low)))
            for a, b in zip(vectors[::2], vectors[1::2], strict=True)
        ]
    [packed] = vectors
    halves = range(STRIDE), range(STRIDE, LANES)
    dots = builder.fadd(*(lanes(packed, packed, half) for half in halves))
    address = _address(builder, sums, index, dots.type)
    builder.store(builder.fadd(builder.load(address, align=4), dots), address, align=4)
