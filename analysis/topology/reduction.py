"""Classes of edges over GF(2), reduced one relation at a time.

Classes are numbered *cells*, in order of age. A cell is a live generator, or the same as an older
cell, or a sum of older cells. Only edges whose class may be non-zero are *recorded* with a cell,
which many may share. A relation is reduced by replacing its youngest cell with that cell's sum
until a live generator comes up, which dies, or nothing is left.
"""

from typing import Any, NamedTuple

import numpy as np
from numba import int64, uint64

from lava_rsnn.foundation.compiling import compiled, inlined

from .bitsets import NONE, contains, empty_sets, highest_bit, toggle_edge, word_of
from .edges import ends, pair_of

ZERO = 0  # The cell of the zero class.
# The fields of a cell. If it is the same as no other, it is the sum of `terms[start:stop]`, or
# else `start` is LIVE. A generator keeps the edge with which it was born.
SAME_AS, START, STOP, BIRTH = range(4)
LIVE = 2**32 - 1
# The fields of `Classes.tally`.
N_CELLS, N_TERMS, OVERFLOWED = range(3)


class Classes(NamedTuple):
    """The working memory of one cross-barcode."""

    recorded: np.ndarray  # The graph of the edges whose class may be non-zero,
    edge_cells: np.ndarray  # their cells, as a triangle,
    degree: np.ndarray  # and how many of them each stimulus has.
    cells: np.ndarray
    terms: np.ndarray
    column: np.ndarray  # The set of cells in the relation being reduced,
    column_words: np.ndarray  # and the set of its words that may not be empty.
    tally: np.ndarray


@compiled()
def empty_classes(n_stimuli: int, max_generators: int, max_terms: int) -> Classes:
    """The large arrays take memory only as far as they are filled."""
    max_cells = 1 + max_generators + max_terms // 2  # Each of the others starts with two terms.
    classes = Classes(
        recorded=empty_sets(n_stimuli, n_stimuli),
        edge_cells=np.empty(n_stimuli * (n_stimuli + 1) // 2, dtype=np.uint32),
        degree=np.zeros(n_stimuli, dtype=np.int32),
        cells=np.empty((max_cells, 4), dtype=np.uint32),
        terms=np.empty(max_terms, dtype=np.uint32),
        column=empty_sets(1, max_cells),
        column_words=empty_sets(1, max_cells // 64 + 1),
        tally=np.zeros(3, dtype=np.int64),
    )
    classes.edge_cells[0] = _new_cell(classes)  # ZERO, where `_cell_of` looks for other edges.
    return classes


@inlined
def record_generator(classes: Classes, a: int, b: int) -> None:
    """Record the edge ab as a live generator."""
    cell = _new_cell(classes)
    classes.cells[cell, BIRTH] = pair_of(min(a, b), max(a, b))
    _record(classes, a, b, cell)


@inlined
def record_path(classes: Classes, a: int, via: int, b: int) -> None:
    """Record that the edge ab equals the path through `via`, unless that is plainly zero."""
    first, second = _cell_of(classes, a, via), _cell_of(classes, via, b)
    if first == second:
        return
    cell = max(first, second)
    if min(first, second) != ZERO:
        start = classes.tally[N_TERMS]
        _append_term(classes, first)
        _append_term(classes, second)
        if not classes.tally[OVERFLOWED]:
            cell = _new_cell(classes)
            _define(classes, cell, start)
    _record(classes, a, b, cell)


@inlined
def forget(classes: Classes, a: int, b: int) -> None:
    """Note that the class of the edge ab is zero."""
    if contains(classes.recorded, a, b):
        classes.cells[classes.edge_cells[_place(a, b)], SAME_AS] = ZERO
        _change_record(classes, a, b, -1)


@inlined
def add_edge(classes: Classes, a: int, b: int) -> None:
    """Add the edge ab to the relation."""
    _add_cell(classes, _cell_of(classes, a, b))


@inlined
def reduce_relation(classes: Classes) -> int:
    """Set the sum of the added edges to zero. Returns the generator that this kills, or NONE."""
    cells, tally = classes.cells, classes.tally
    cell, killed, start = _pop_youngest(classes, tally[N_CELLS] - 1), NONE, tally[N_TERMS]
    while cell != ZERO:
        if killed != NONE:
            _append_term(classes, cell)
        elif cells[uint64(cell), START] == LIVE:
            killed = cell
        else:
            for term in range(cells[uint64(cell), START], cells[uint64(cell), STOP]):
                _add_cell(classes, cells[classes.terms[term], SAME_AS])
        cell = _pop_youngest(classes, cell)
    if killed == NONE:
        return NONE
    _define(classes, killed, start)
    birth = int64(cells[killed, BIRTH])
    if tally[N_TERMS] == start:
        cells[killed, SAME_AS] = ZERO
        forget(classes, *ends(birth))
    elif tally[N_TERMS] == start + 1:
        cells[killed, SAME_AS] = classes.terms[start]
    return birth


@inlined
def _new_cell(classes: Classes) -> Any:
    cell = np.uint32(classes.tally[N_CELLS])
    classes.tally[N_CELLS] += 1
    classes.cells[cell, SAME_AS], classes.cells[cell, START] = cell, LIVE
    return cell


@inlined
def _place(a: int, b: int) -> np.uint64:
    return uint64((max(a, b) * (max(a, b) + 1) >> 1) + min(a, b))


@inlined
def _record(classes: Classes, a: int, b: int, cell: int) -> None:
    classes.edge_cells[_place(a, b)] = cell
    _change_record(classes, a, b, +1)


@inlined
def _change_record(classes: Classes, a: int, b: int, change: int) -> None:
    toggle_edge(classes.recorded, a, b)
    classes.degree[uint64(a)] += change
    classes.degree[uint64(b)] += change


@inlined
def _cell_of(classes: Classes, a: int, b: int) -> int:
    place = _place(a, b) * uint64(contains(classes.recorded, a, b))
    return _oldest_equal(classes, classes.edge_cells[place])


@inlined
def _oldest_equal(classes: Classes, cell: int) -> int:
    """Follow SAME_AS to its end. Two steps are taken unasked, as they are mostly enough."""
    cells = classes.cells
    oldest = cells[cells[cell, SAME_AS], SAME_AS]
    while oldest != cells[oldest, SAME_AS]:
        oldest = cells[oldest, SAME_AS]
    cells[cell, SAME_AS] = oldest
    return oldest


@inlined
def _append_term(classes: Classes, cell: int) -> None:
    if classes.tally[N_TERMS] < len(classes.terms):
        classes.terms[uint64(classes.tally[N_TERMS])] = cell
        classes.tally[N_TERMS] += 1
    else:
        classes.tally[OVERFLOWED] = True


@inlined
def _define(classes: Classes, cell: int, start: int) -> None:
    """Make `cell` the sum of the terms appended since `start`."""
    classes.cells[cell, START], classes.cells[cell, STOP] = start, classes.tally[N_TERMS]


@inlined
def _add_cell(classes: Classes, cell: int) -> None:
    word = word_of(cell)
    classes.column[0, word] ^= 1 << (cell & 63)
    classes.column_words[0, word_of(word)] |= 1 << (word & 63)


@inlined
def _pop_youngest(classes: Classes, bound: int) -> int:
    """Take the youngest cell out of the relation, which has none above `bound`. ZERO is last."""
    column, words = classes.column, classes.column_words
    for group in range(bound >> 12, -1, -1):
        while words[0, uint64(group)]:
            word = uint64(group * 64 + highest_bit(words[0, uint64(group)]))
            before = column[0, word]
            column[0, word] = after = before & ~(1 << highest_bit(before | 1))
            words[0, uint64(group)] ^= int64(after == 0) << (word & 63)
            if before:
                return int64(word) * 64 + highest_bit(before)
    return ZERO
