"""Sets of small integers, held as rows of 64-bit words.

The functions take a table and a row number, because a slice costs more than the work on it.
"""

import numpy as np
from numba.cpython.unsafe.numbers import leading_zeros, trailing_zeros

from lava_rsnn.foundation.compiling import inlined

NONE = -1


def empty_sets(count: int, size: int) -> np.ndarray:
    """A table of `count` empty sets of the integers below `size`."""
    return np.zeros((count, size // 64 + 1), dtype=np.int64)


@inlined
def contains(sets: np.ndarray, row: int, item: int) -> bool:
    return sets[row, item >> 6] >> (item & 63) & 1 != 0


@inlined
def toggle(sets: np.ndarray, row: int, item: int) -> None:
    sets[row, item >> 6] ^= 1 << (item & 63)


@inlined
def insert_edge(graph: np.ndarray, a: int, b: int) -> None:
    graph[a, b >> 6] |= 1 << (b & 63)
    graph[b, a >> 6] |= 1 << (a & 63)


@inlined
def lowest_bit(word: int) -> int:
    return trailing_zeros(word)  # type: ignore[call-arg]


@inlined
def highest_bit(word: int) -> int:
    return 63 - leading_zeros(word)  # type: ignore[call-arg]


@inlined
def first_common(sets: np.ndarray, row: int, other_row: int) -> int:
    """The smallest item that two rows share, or NONE."""
    for word in range(sets.shape[1]):
        common = sets[row, word] & sets[other_row, word]
        if common:
            return word * 64 + lowest_bit(common)
    return NONE
