"""Sets of small integers, held as rows of 64-bit words.

The functions take a table and a row number, because a slice costs more than the work on it.
"""

import numpy as np
from numba import uint64
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros

from lava_rsnn.foundation.compiling import compiled, inlined

from .blocks import WORDS, load, occupied

NONE = -1


@compiled()
def empty_sets(count: int, size: int) -> np.ndarray:
    """A table of `count` empty sets of the integers below `size`. Each block is a cache line."""
    width = -(-size // (64 * WORDS)) * WORDS
    room = np.zeros(count * width + WORDS, dtype=np.int64)
    start = -np.int64(room.ctypes.data) // 8 % WORDS
    return room[start : start + count * width].reshape(count, width)


@inlined
def n_blocks(sets: np.ndarray) -> int:
    return sets.shape[1] // WORDS


@inlined
def word_of(item: int) -> int:
    """Unsigned, like many indices here, since Numba tests a signed one for being negative."""
    return uint64(item >> 6)  # type: ignore[return-value]


@inlined
def contains(sets: np.ndarray, row: int, item: int) -> bool:
    return sets[uint64(row), word_of(item)] >> (item & 63) & 1 != 0


@inlined
def insert_edge(graph: np.ndarray, a: int, b: int) -> None:
    graph[uint64(a), word_of(b)] |= 1 << (b & 63)
    graph[uint64(b), word_of(a)] |= 1 << (a & 63)


@inlined
def toggle_edge(graph: np.ndarray, a: int, b: int) -> None:
    graph[uint64(a), word_of(b)] ^= 1 << (b & 63)
    graph[uint64(b), word_of(a)] ^= 1 << (a & 63)


@inlined
def lowest_bit(word: int) -> int:
    return trailing_zeros(word)  # type: ignore[call-arg]


@inlined
def highest_bit(word: int) -> int:
    return 63 - leading_zeros(word)  # type: ignore[call-arg]


@inlined
def overlap(sets: np.ndarray, row: int, other_row: int) -> bool:
    """Whether two rows share an item. In a graph: whether two stimuli share a neighbour."""
    for block in range(n_blocks(sets)):
        if occupied(load(sets, row, block) & load(sets, other_row, block)):
            return True
    return False
