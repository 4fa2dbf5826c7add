"""The cross-barcode as the relative homology H1(X, A), for X = Rips(min(w, v)) and A = Rips(w).

Edges enter X in order of length. The *lune* of an edge is the set of stimuli already joined to
both of its ends. With an empty lune the edge is a generator; otherwise it equals the path through
any one stimulus of the lune, and each further connected part of the lune is a relation. An edge
is zero once it is in A.

Triangles can only kill classes that are loops of X. The other live classes join two clusters of A
within one cluster of X, so counting clusters tells when there is no loop, and then no lune needs
a look. Only an edge of a skeleton can bring a new loop. Once X spans all of those as well, the
rest of the barcode comes from w's skeleton alone, so most edges are never met.
"""

from typing import NamedTuple

import numpy as np
from numba import int64, uint64

from lava_rsnn.foundation.compiling import compiled, inlined, kernel

from .bitsets import NONE, contains, empty_sets, insert_edge, lowest_bit, n_blocks, overlap
from .blocks import WORDS, load, occupied
from .edges import ENDS, ends, pair_of
from .filtration import Filtration
from .lunes import WHOLE, borders_flood, flood_from, has_only_zero_paths, open_lune
from .reduction import (
    OVERFLOWED,
    Classes,
    add_edge,
    empty_classes,
    forget,
    record_generator,
    record_path,
    reduce_relation,
)
from .spanning import join, singletons

# Here an edge is a `pair_of` stimuli, with this bit in place of its length if it comes from w.
IN_W = 1 << 32
# The fields of `Sweep.tally`. LOOPS is the live classes less the clusters of A that X has merged.
# NEXT is a place in a stage of edges, and OPEN is how much of a skeleton X has yet to span.
DEAD, LOOPS, W_NEXT, V_NEXT, W_OPEN, V_OPEN = range(6)
TERMS_PER_EDGE = 1
BATCH = 128

Edges = tuple[np.ndarray, np.ndarray, np.ndarray]  # A stage of edges, a skeleton, and stimuli.


class Sweep(NamedTuple):
    """Where a sweep stands."""

    graph: np.ndarray  # The edges of X so far, and from each stimulus to itself.
    a_clusters: np.ndarray
    x_clusters: np.ndarray
    lune: np.ndarray
    batch: np.ndarray  # The next edges to meet.
    bars: np.ndarray
    tally: np.ndarray


def paired_edges(w: Filtration, v: Filtration, spare_terms: int = 64) -> np.ndarray:
    """`(bars, 2)`: the edge of v that begins each bar, and the edge that ends it."""
    w_stage = v_stage = 0
    max_terms = TERMS_PER_EDGE * len(v.edges(0)) + spare_terms
    bars, halted = _start(_edges(w, 0), _edges(v, 0), max_terms)
    while halted is not None:
        sweep, classes = halted
        if classes.tally[OVERFLOWED]:
            return paired_edges(w, v, spare_terms=4 * max_terms)
        if sweep.tally[W_NEXT] == len(w.edges(w_stage)):
            w_stage, sweep.tally[W_NEXT] = w_stage + 1, 0
        else:
            v_stage, sweep.tally[V_NEXT] = v_stage + 1, 0
        if _run(_edges(w, w_stage), _edges(v, v_stage), sweep, classes):
            return sweep.bars[: sweep.tally[DEAD]]
    return bars


def _edges(filtration: Filtration, stage: int) -> Edges:
    return filtration.edges(stage), filtration.skeleton, filtration.stimuli


@compiled()
def _start(w: Edges, v: Edges, max_terms: int) -> tuple[np.ndarray, tuple[Sweep, Classes] | None]:
    """Set up and run. Handing the state to Python is slow, so only a sweep that halts does it."""
    (_, w_skeleton, stimuli), (_, v_skeleton, _) = w, v
    n, max_generators = len(stimuli), len(v_skeleton)
    sweep = Sweep(
        graph=empty_sets(n, n),
        a_clusters=singletons(n),
        x_clusters=singletons(n),
        lune=empty_sets(2, n),
        batch=np.empty(BATCH, dtype=np.int64),
        bars=np.empty((max_generators, 2), dtype=np.int64),
        tally=np.zeros(6, dtype=np.int64),
    )
    sweep.tally[W_OPEN], sweep.tally[V_OPEN] = len(w_skeleton), len(v_skeleton)
    for a in range(n):
        insert_edge(sweep.graph, a, a)
    classes = empty_classes(n, max_generators, max_terms)
    finished = _run(w, v, sweep, classes)
    return sweep.bars[: sweep.tally[DEAD]], None if finished else (sweep, classes)


@kernel
def _run(w: Edges, v: Edges, sweep: Sweep, classes: Classes) -> bool:
    """Meet edges until no loop is left or to come, and then join the rest of A's clusters.

    Returns False if it halts before that, at the end of a stage or for want of room.
    """
    (w_edges, w_skeleton, w_stimuli), v_edges, tally = w, v[0], sweep.tally
    while tally[LOOPS] or tally[W_OPEN] or tally[V_OPEN]:
        size = min(BATCH, len(w_edges) - tally[W_NEXT], len(v_edges) - tally[V_NEXT])
        if size == 0 or classes.tally[OVERFLOWED]:
            return False
        batch = sweep.batch[:size]
        tally[W_NEXT], tally[V_NEXT] = _merge(w, v, tally[W_NEXT], tally[V_NEXT], batch)
        _meet_batch(sweep, classes, size)
        tally[W_OPEN] = _unspanned(sweep.graph, w, tally[W_OPEN])
        tally[V_OPEN] = _unspanned(sweep.graph, v, tally[V_OPEN])
    for edge in w_skeleton:
        a, b = _stimuli_of(edge, w_stimuli)
        if sweep.a_clusters[a] != sweep.a_clusters[b]:
            _meet_edge(sweep, classes, pair_of(a, b) | IN_W)
    return not classes.tally[OVERFLOWED]


@inlined
def _stimuli_of(edge: int, stimuli: np.ndarray) -> tuple[int, int]:
    row, column = ends(edge)
    return int64(stimuli[row]), int64(stimuli[column])


@inlined
def _merge(w: Edges, v: Edges, i: int, j: int, batch: np.ndarray) -> tuple[int, int]:
    """Fill the batch from w's edge i and v's edge j on, with w's first among equals."""
    (w_edges, _, w_stimuli), (v_edges, _, v_stimuli) = w, v
    for place in range(len(batch)):
        w_edge, v_edge = w_edges[uint64(i)], v_edges[uint64(j)]
        in_w = w_edge <= v_edge | ENDS
        i, j = i + in_w, j + (not in_w)
        a, b = _stimuli_of(w_edge if in_w else v_edge, w_stimuli if in_w else v_stimuli)
        batch[place] = pair_of(a, b) | in_w * IN_W
    return i, j


@inlined
def _unspanned(graph: np.ndarray, edges: Edges, count: int) -> int:
    """How many of a skeleton's first `count` edges remain, less the last ones that X spans."""
    _, skeleton, stimuli = edges
    while count and overlap(graph, *_stimuli_of(skeleton[count - 1], stimuli)):
        count -= 1
    return count


@inlined
def _meet_batch(sweep: Sweep, classes: Classes, size: int) -> None:
    place = 0
    while place < size:
        place = _pass_plain_edges(sweep, classes, place, size)
        if place < size:
            _meet_edge(sweep, classes, sweep.batch[uint64(place)])
        place += 1


@inlined
def _pass_plain_edges(sweep: Sweep, classes: Classes, start: int, stop: int) -> int:
    """Most edges are zero and bring no relation. Insert those, and return where another is."""
    graph, clusters, any_loop = sweep.graph, sweep.a_clusters, sweep.tally[LOOPS] != 0
    short_rows = n_blocks(graph) <= 2  # Reading those costs less than guessing whether to.
    for place in range(start, stop):
        a, b = ends(sweep.batch[uint64(place)])
        if any_loop and (short_rows or classes.degree[a] | classes.degree[b]):
            if not has_only_zero_paths(graph, classes.recorded, a, b):
                return place
        elif clusters[a] != clusters[b] or not overlap(graph, a, b):
            return place
        insert_edge(graph, a, b)
    return stop


@inlined
def _meet_edge(sweep: Sweep, classes: Classes, edge: int) -> None:
    """Each edge is met twice: it enters X the first time, and A when it comes from w."""
    (a, b), in_w = ends(edge), edge >= IN_W
    any_zero, via = open_lune(sweep.lune, sweep.graph, classes.recorded, a, b)
    if in_w & (not any_zero):
        sweep.tally[LOOPS] += join(sweep.a_clusters, a, b)
    if contains(sweep.graph, a, b):
        if in_w & contains(classes.recorded, a, b):
            if not any_zero and sweep.tally[LOOPS]:  # Otherwise it is zero already.
                _impose(sweep, classes, edge)
            forget(classes, a, b)
    elif via != NONE:
        _examine_lune(sweep, classes, edge, via, any_zero | in_w)
    elif not any_zero:
        sweep.tally[LOOPS] -= join(sweep.x_clusters, a, b)
        if not in_w:
            record_generator(classes, a, b)
            sweep.tally[LOOPS] += 1
    insert_edge(sweep.graph, a, b)


@inlined
def _examine_lune(sweep: Sweep, classes: Classes, edge: int, via: int, is_zero: bool) -> None:
    """Give a new edge its class, and impose a triangle wherever the flood has to jump."""
    graph, lune, (a, b) = sweep.graph, sweep.lune, ends(edge)
    if not is_zero:
        record_path(classes, a, via, b)
        via = flood_from(lune, graph, via)
    while (via != NONE) & (sweep.tally[LOOPS] != 0):
        if not borders_flood(lune, graph, via):
            add_edge(classes, a, via)
            add_edge(classes, b, via)
            _impose(sweep, classes, edge)
        via = flood_from(lune, graph, via)
    if not contains(classes.recorded, a, b):
        _forget_lone_sides(lune, classes, a, b)


@inlined
def _impose(sweep: Sweep, classes: Classes, edge: int) -> None:
    """Close the relation with this edge, and note any bar that it ends."""
    add_edge(classes, *ends(edge))
    birth = reduce_relation(classes)
    if birth != NONE:
        sweep.bars[sweep.tally[DEAD], 0], sweep.bars[sweep.tally[DEAD], 1] = birth, edge
        sweep.tally[DEAD] += 1
        sweep.tally[LOOPS] -= 1


@inlined
def _forget_lone_sides(lune: np.ndarray, classes: Classes, a: int, b: int) -> None:
    """Where the zero edge ab and another side of a triangle are zero, so is the third side."""
    recorded = classes.recorded
    for block in range(n_blocks(lune)):
        one_side = load(recorded, a, block) ^ load(recorded, b, block)
        words = occupied(load(lune, WHOLE, block) & one_side)
        while words:
            word = uint64(block * WORDS + lowest_bit(words))
            lone = lune[WHOLE, word] & (recorded[a, word] ^ recorded[b, word])
            while lone:
                via = int64(word) * 64 + lowest_bit(lone)
                forget(classes, a if contains(recorded, a, via) else b, via)
                lone &= lone - 1
            words &= words - 1
