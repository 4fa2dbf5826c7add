"""The cross-barcode as the relative homology H1(X, A), for X = Rips(min(w, v)) and A = Rips(w).

Edges enter X in order of length. The *lune* of an edge is the set of stimuli already joined to
both of its ends. With an empty lune the edge is a generator; otherwise it equals the path through
any one stimulus of the lune, and each further connected part of the lune is a relation. An edge
is zero once it is in A.

Triangles can only kill classes that are loops of X. The other live classes join two clusters of A
within one cluster of X, so counting clusters tells when there is no loop, and then no lune needs
a look. That is so for most of the sweep.
"""

from typing import NamedTuple

import numpy as np

from lava_rsnn.foundation.compiling import inlined, kernel

from .bitsets import NONE, contains, empty_sets, first_common, insert_edge, lowest_bit
from .filtration import Filtration, ends, length_rank
from .lunes import flood, next_part, open_lune
from .reduction import (
    END_A,
    END_B,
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

# The fields of a death: the generator's cell, the edge that killed it, and whether that is w's.
CELL, KILLER_A, KILLER_B, BY_W = range(4)
# The fields of `Sweep.tally`. LOOPS is the live classes less the clusters of A that X has merged.
BORN, DEAD, LOOPS = range(3)
TERMS_PER_CELL = 4

Edges = tuple[np.ndarray, np.ndarray, np.ndarray]  # A filtration's edges, skeleton and stimuli.


class Sweep(NamedTuple):
    """Where a sweep stands."""

    graph: np.ndarray  # The edges of X so far.
    a_clusters: np.ndarray
    x_clusters: np.ndarray
    lune: np.ndarray
    deaths: np.ndarray
    tally: np.ndarray


def paired_edges(w: Filtration, v: Filtration) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each bar: the edge of v that begins it, the edge that ends it, and if that is w's.

    Only the edges of v's skeleton can be generators that last.
    """
    n, max_terms = len(w), TERMS_PER_CELL * len(v.edges)
    deaths = np.empty((len(v.skeleton), 4), dtype=np.int64)
    while True:
        tally = np.zeros(3, dtype=np.int64)
        sweep = Sweep(
            empty_sets(n, n), singletons(n), singletons(n), empty_sets(2, n), deaths, tally
        )
        classes = empty_classes(n, len(v.edges), max_terms)
        _run((w.edges, w.skeleton, w.stimuli), (v.edges, v.skeleton, v.stimuli), sweep, classes)
        if not classes.tally[OVERFLOWED]:
            break
        max_terms = 4 * max_terms + 1
    deaths = deaths[: tally[DEAD]]
    born = classes.cells[deaths[:, CELL], END_A : END_B + 1].astype(np.int64)
    return born, deaths[:, KILLER_A : KILLER_B + 1], deaths[:, BY_W] == 1


@kernel
def _run(w: Edges, v: Edges, sweep: Sweep, classes: Classes) -> None:
    """Merge the two lists of edges, w's first among equals, until the last generator is dead."""
    (w_edges, w_skeleton, w_stimuli), (v_edges, v_skeleton, v_stimuli) = w, v
    i = j = next_skeleton = 0
    last_birth = v_skeleton[-1] if len(v_skeleton) else -1
    while i < len(w_edges) and (j <= last_birth or sweep.tally[DEAD] < sweep.tally[BORN]):
        w_edge, v_edge = w_edges[i], v_edges[min(j, len(v_edges) - 1)]
        in_w = (j == len(v_edges)) | (length_rank(w_edge) <= length_rank(v_edge))
        in_skeleton = in_w & (w_skeleton[min(next_skeleton, len(w_skeleton) - 1)] == i)
        i, j, next_skeleton = i + in_w, j + (not in_w), next_skeleton + in_skeleton
        row, column = ends(w_edge if in_w else v_edge)
        stimuli = w_stimuli if in_w else v_stimuli
        _meet_edge(sweep, classes, stimuli[row], stimuli[column], in_w, in_skeleton)


@inlined
def _meet_edge(
    sweep: Sweep, classes: Classes, a: int, b: int, in_w: bool, in_skeleton: bool
) -> None:
    """Each edge is met twice: it enters X the first time, and A when it comes from w."""
    graph = sweep.graph
    if in_skeleton:
        sweep.tally[LOOPS] += join(sweep.a_clusters, a, b)
    no_relation = (sweep.tally[LOOPS] == 0) | (classes.degree[a] + classes.degree[b] == 0)
    if no_relation and first_common(graph, a, b) != NONE:
        if sweep.a_clusters[a] != sweep.a_clusters[b] and not contains(graph, a, b):
            record_path(classes, a, first_common(graph, a, b), b)
    elif not contains(graph, a, b):
        _examine_lune(sweep, classes, a, b, in_w)
    elif in_w:
        if in_skeleton:  # That the other edges of A are zero follows from earlier relations.
            _impose(sweep, classes, a, b, in_w)
        forget(classes, a, b)
    insert_edge(graph, a, b)


@inlined
def _examine_lune(sweep: Sweep, classes: Classes, a: int, b: int, in_w: bool) -> None:
    """Give the new edge ab its class, and impose a triangle for each further part of its lune."""
    any_zero, any_doubtful = open_lune(sweep.lune, sweep.graph, classes.recorded, a, b)
    if any_doubtful:
        is_zero = any_zero or in_w
        if not is_zero:
            record_path(classes, a, next_part(sweep.lune), b)
        while sweep.tally[LOOPS] and flood(sweep.lune, sweep.graph):
            via = next_part(sweep.lune)
            add_edge(classes, a, via)
            add_edge(classes, b, via)
            _impose(sweep, classes, a, b, in_w)
        if is_zero:
            _forget_lone_sides(sweep.graph, classes, a, b)
    elif not any_zero:
        sweep.tally[LOOPS] -= join(sweep.x_clusters, a, b)
        if not in_w:
            record_generator(classes, a, b)
            sweep.tally[BORN] += 1
            sweep.tally[LOOPS] += 1


@inlined
def _impose(sweep: Sweep, classes: Classes, a: int, b: int, in_w: bool) -> None:
    """Close the relation with the edge ab, and note any death that it causes."""
    add_edge(classes, a, b)
    killed = reduce_relation(classes)
    if killed != NONE:
        death = sweep.deaths[sweep.tally[DEAD]]
        death[CELL], death[KILLER_A], death[KILLER_B], death[BY_W] = killed, a, b, in_w
        sweep.tally[DEAD] += 1
        sweep.tally[LOOPS] -= 1


@inlined
def _forget_lone_sides(graph: np.ndarray, classes: Classes, a: int, b: int) -> None:
    """Where the zero edge ab and another side of a triangle are zero, so is the third side."""
    recorded = classes.recorded
    for word in range(graph.shape[1]):
        lone = graph[a, word] & graph[b, word] & (recorded[a, word] ^ recorded[b, word])
        while lone:
            via = word * 64 + lowest_bit(lone)
            forget(classes, a if contains(recorded, a, via) else b, via)
            lone &= lone - 1
