"""Classes of edges over GF(2), reduced one relation at a time.

Only edges whose class may be non-zero are recorded, as numbered *cells*, in order of entry. A cell
is a live generator, or is equal to a sum of older cells. A relation is reduced by replacing its
youngest cell with that sum until a live generator comes up, which dies, or nothing is left.
"""

from typing import NamedTuple

import numpy as np

from lava_rsnn.foundation.compiling import inlined

from .bitsets import NONE, contains, empty_sets, highest_bit, toggle

LIVE = -1
# The fields of a cell. It equals the sum of `terms[start:stop]`, unless `start` is LIVE.
END_A, END_B, START, STOP, NEXT_IN_BUCKET = range(5)
PAIRS_PER_BUCKET = 8
# The fields of `Classes.tally`.
N_CELLS, N_TERMS, COLUMN_SIZE, OVERFLOWED = range(4)


class Classes(NamedTuple):
    """The working memory of one cross-barcode."""

    recorded: np.ndarray  # The graph of the edges whose class may be non-zero.
    degree: np.ndarray  # How many of them each stimulus has.
    buckets: np.ndarray  # A hash table from those edges to their cells.
    cells: np.ndarray
    terms: np.ndarray
    column: np.ndarray  # The set of cells in the relation being reduced,
    column_words: np.ndarray  # and the set of its words that are not empty.
    tally: np.ndarray


def empty_classes(n_stimuli: int, max_cells: int, max_terms: int) -> Classes:
    """The large arrays take memory only as far as they are filled."""
    return Classes(
        recorded=empty_sets(n_stimuli, n_stimuli),
        degree=np.zeros(n_stimuli, dtype=np.int32),
        buckets=np.full(n_stimuli**2 // 2 // PAIRS_PER_BUCKET + 1, NONE, dtype=np.int32),
        cells=np.empty((max_cells, 5), dtype=np.int32),
        terms=np.empty(max_terms, dtype=np.int32),
        column=empty_sets(1, max_cells),
        column_words=empty_sets(1, max_cells // 64),
        tally=np.zeros(4, dtype=np.int64),
    )


@inlined
def record_generator(classes: Classes, a: int, b: int) -> int:
    """Record the edge ab as a live generator, and return its cell."""
    cell = classes.tally[N_CELLS]
    classes.tally[N_CELLS] += 1
    classes.cells[cell, END_A], classes.cells[cell, END_B] = min(a, b), max(a, b)
    classes.cells[cell, START], classes.cells[cell, STOP] = LIVE, 0
    classes.cells[cell, NEXT_IN_BUCKET] = classes.buckets[_bucket(a, b)]
    classes.buckets[_bucket(a, b)] = cell
    _change_record(classes, a, b, +1)
    return cell


@inlined
def record_path(classes: Classes, a: int, via: int, b: int) -> None:
    """Record that the edge ab equals the path through `via`."""
    start = classes.tally[N_TERMS]
    for end in (a, b):
        if contains(classes.recorded, end, via):
            _append_term(classes, _cell_of(classes, end, via))
    _define(classes, record_generator(classes, a, b), start)


@inlined
def forget(classes: Classes, a: int, b: int) -> None:
    """Note that the class of the edge ab is zero."""
    if contains(classes.recorded, a, b):
        _define(classes, _cell_of(classes, a, b), classes.tally[N_TERMS])


@inlined
def add_edge(classes: Classes, a: int, b: int) -> None:
    """Add the edge ab to the relation."""
    if contains(classes.recorded, a, b):
        _add_cell(classes, _cell_of(classes, a, b))


@inlined
def reduce_relation(classes: Classes) -> int:
    """Set the sum of the added edges to zero. Returns the cell that this kills, or NONE."""
    cells, tally = classes.cells, classes.tally
    cell, killed, start = tally[N_CELLS], NONE, tally[N_TERMS]
    while tally[COLUMN_SIZE]:
        cell = _pop_youngest(classes, cell)
        if killed != NONE:
            _append_term(classes, cell)
        elif cells[cell, START] == LIVE:
            killed = cell
        else:
            for term in range(cells[cell, START], cells[cell, STOP]):
                _add_cell(classes, classes.terms[term])
    if killed != NONE:
        _define(classes, killed, start)
    return killed


@inlined
def _bucket(a: int, b: int) -> int:
    return (max(a, b) * (max(a, b) - 1) // 2 + min(a, b)) // PAIRS_PER_BUCKET


@inlined
def _cell_of(classes: Classes, a: int, b: int) -> int:
    cells, cell = classes.cells, classes.buckets[_bucket(a, b)]
    while cells[cell, END_A] != min(a, b) or cells[cell, END_B] != max(a, b):
        cell = cells[cell, NEXT_IN_BUCKET]
    return cell


@inlined
def _change_record(classes: Classes, a: int, b: int, change: int) -> None:
    toggle(classes.recorded, a, b)
    toggle(classes.recorded, b, a)
    classes.degree[a] += change
    classes.degree[b] += change


@inlined
def _append_term(classes: Classes, cell: int) -> None:
    if classes.tally[N_TERMS] < len(classes.terms):
        classes.terms[classes.tally[N_TERMS]] = cell
        classes.tally[N_TERMS] += 1
    else:
        classes.tally[OVERFLOWED] = True


@inlined
def _define(classes: Classes, cell: int, start: int) -> None:
    """Make `cell` the sum of the terms appended since `start`."""
    classes.cells[cell, START], classes.cells[cell, STOP] = start, classes.tally[N_TERMS]
    if start == classes.tally[N_TERMS]:
        _change_record(classes, classes.cells[cell, END_A], classes.cells[cell, END_B], -1)


@inlined
def _add_cell(classes: Classes, cell: int) -> None:
    if classes.cells[cell, START] != classes.cells[cell, STOP]:
        _toggle_cell(classes, cell)


@inlined
def _toggle_cell(classes: Classes, cell: int) -> None:
    was_empty = classes.column[0, cell >> 6] == 0
    toggle(classes.column, 0, cell)
    classes.tally[COLUMN_SIZE] += 2 * contains(classes.column, 0, cell) - 1
    if was_empty or classes.column[0, cell >> 6] == 0:
        toggle(classes.column_words, 0, cell >> 6)


@inlined
def _pop_youngest(classes: Classes, bound: int) -> int:
    group = bound >> 12
    while classes.column_words[0, group] == 0:
        group -= 1
    word = group * 64 + highest_bit(classes.column_words[0, group])
    cell = word * 64 + highest_bit(classes.column[0, word])
    _toggle_cell(classes, cell)
    return cell
