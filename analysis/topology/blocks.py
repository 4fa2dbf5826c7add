"""A *block* is 512 bits as one value in a kernel, with the operators of a set: `&`, `|`, `^`, `-`.

Numba vectorises only long loops, and a set of 1,000 stimuli is just 16 words. So this gives it
LLVM's vector type, which becomes one, two or four registers, as the CPU allows.
"""

import operator
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic, models, overload, register_model

WORDS = 8
_VECTOR = ir.VectorType(ir.IntType(64), WORDS)


class Block(numba.types.Type):
    """Numba's name for the vector."""


_BLOCK = Block("Block")
register_model(Block)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    table, row, block = arguments[:3]
    table = context.make_array(signature.args[0])(context, builder, table)
    width = builder.extract_value(table.shape, 1)
    row_start = builder.gep(table.data, [builder.mul(row, width)])
    return builder.gep(builder.bitcast(row_start, _VECTOR.as_pointer()), [block])


def _load(typing_context: Any, table: Any, row: Any, block: Any) -> Any:
    """`load(table, row, block)`: that block of a row of a C-ordered table of words."""

    def generate(context: Any, builder: Any, *call: Any) -> Any:
        return builder.load(_address(context, builder, *call), align=8)

    return _BLOCK(table, numba.int64, numba.int64), generate


def _store(typing_context: Any, table: Any, row: Any, block: Any, bits: Any) -> Any:
    """`store(table, row, block, bits)`: the reverse of `load`."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        builder.store(arguments[3], _address(context, builder, signature, arguments), align=8)

    return numba.void(table, numba.int64, numba.int64, _BLOCK), generate


def _occupied(typing_context: Any, bits: Any) -> Any:
    """`occupied(bits)`: an integer whose bit k says whether word k has any bit set."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        flags = builder.icmp_unsigned("!=", arguments[0], _VECTOR(None))
        return builder.zext(builder.bitcast(flags, ir.IntType(WORDS)), ir.IntType(64))

    return numba.int64(_BLOCK), generate


def _define_operator(symbol: Callable, instruction: Callable) -> None:
    """Compile `symbol` between two blocks to `instruction(builder, left, right)`."""

    def typed(typing_context: Any, left: Any, right: Any) -> Any:
        return _BLOCK(_BLOCK, _BLOCK), lambda _, builder, __, pair: instruction(builder, *pair)

    apply: Any = intrinsic(typed)

    @overload(symbol, strict=False)
    def for_blocks(left: Any, right: Any) -> Any:
        return (lambda left, right: apply(left, right)) if left == right == _BLOCK else None


load: Any = intrinsic(_load)
store: Any = intrinsic(_store)
occupied: Any = intrinsic(_occupied)
_define_operator(operator.and_, ir.IRBuilder.and_)
_define_operator(operator.or_, ir.IRBuilder.or_)
_define_operator(operator.xor, ir.IRBuilder.xor)
_define_operator(operator.sub, lambda builder, left, right: builder.and_(left, builder.not_(right)))
