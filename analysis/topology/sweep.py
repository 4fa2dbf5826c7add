"""The cross-barcode as the relative homology H1(X, A), for X = Rips(min(w, v)) and A = Rips(w).

Edges enter X in order of length. The *lune* of an edge is the set of stimuli already joined to
both of its ends. With an empty lune the edge is a generator; otherwise it equals the path through
any one stimulus of the lune, and each further connected part of the lune is a relation. An edge
is zero once it is in A.

Triangles can only kill classes that are loops of X. The other live classes join two clusters of A
within one cluster of X, so counting clusters tells when there is no loop, and then no lune needs
a look. That is so for most of the sweep.
"""

import numpy as np

from ..compiling import inlined, kernel
from .bitsets import NONE, contains, empty_sets, first_common, insert_edge, lowest_bit, toggle
from .filtration import Filtration, ends, length_rank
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
from .spanning import join

# The fields of a death: the generator's cell, the edge that killed it, and whether that is w's.
CELL, KILLER_A, KILLER_B, BY_W = range(4)
UNREACHED, UNVISITED = range(2)
TERMS_PER_CELL = 4


def paired_edges(w: Filtration, v: Filtration) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """For each bar: the edge of v that begins it, the edge that ends it, and if that is w's."""
    n, max_terms = len(w), TERMS_PER_CELL * len(v.edges)
    deaths = np.empty((len(v.skeleton), 4), dtype=np.int64)
    while True:
        classes = empty_classes(n, len(v.edges), max_terms)
        count = _sweep(
            (w.edges, w.skeleton, w.stimuli),
            (v.edges, v.skeleton, v.stimuli),
            empty_sets(n, n),
            np.tile(np.arange(n, dtype=np.uint16), (2, 1)),
            empty_sets(2, n),
            classes,
            deaths,
        )
        if not classes.tally[OVERFLOWED]:
            break
        max_terms = 4 * max_terms + 1
    deaths = deaths[:count]
    born = classes.cells[deaths[:, CELL], END_A : END_B + 1].astype(np.int64)
    return born, deaths[:, KILLER_A : KILLER_B + 1], deaths[:, BY_W] == 1


@kernel
def _sweep(
    w: tuple[np.ndarray, np.ndarray, np.ndarray],
    v: tuple[np.ndarray, np.ndarray, np.ndarray],
    graph: np.ndarray,
    clusters: np.ndarray,
    lune: np.ndarray,
    classes: Classes,
    deaths: np.ndarray,
) -> int:
    """Fill `deaths`, and return their number. Only v's skeleton holds generators that last."""
    (w_edges, w_skeleton, w_stimuli), (v_edges, v_skeleton, v_stimuli) = w, v
    a_clusters, x_clusters = clusters[0], clusters[1]
    i = j = next_skeleton = n_born = n_dead = loops = 0
    last_birth = v_skeleton[-1] if len(v_skeleton) else -1
    while i < len(w_edges) and (n_dead < n_born or j <= last_birth):
        w_edge, v_edge = w_edges[i], v_edges[min(j, len(v_edges) - 1)]
        in_w = (j == len(v_edges)) | (length_rank(w_edge) <= length_rank(v_edge))
        a, b = ends(w_edge if in_w else v_edge)
        stimuli = w_stimuli if in_w else v_stimuli
        a, b = stimuli[a], stimuli[b]
        in_skeleton = in_w & (w_skeleton[min(next_skeleton, len(w_skeleton) - 1)] == i)
        i, j, next_skeleton = i + in_w, j + (not in_w), next_skeleton + in_skeleton
        if in_skeleton:
            loops += join(a_clusters, a, b)

        harmless = (loops == 0) | (classes.degree[a] + classes.degree[b] == 0)
        if harmless and first_common(graph, a, b) != NONE:
            if a_clusters[a] != a_clusters[b] and not contains(graph, a, b):
                record_path(classes, a, first_common(graph, a, b), b)
        elif contains(graph, a, b):
            if in_skeleton:
                add_edge(classes, a, b)
                killed = _note_death(deaths, n_dead, reduce_relation(classes), a, b, in_w)
                n_dead, loops = n_dead + killed, loops - killed
            if in_w:
                forget(classes, a, b)
        else:
            any_zero, any_doubtful = _open_lune(lune, graph, classes.recorded, a, b)
            if not (any_zero or any_doubtful):
                loops -= join(x_clusters, a, b)
                if not in_w:
                    record_generator(classes, a, b)
                    n_born, loops = n_born + 1, loops + 1
            elif any_doubtful:
                if not (any_zero or in_w):
                    record_path(classes, a, _next_part(lune), b)
                while loops and _flood(lune, graph):
                    via = _next_part(lune)
                    add_edge(classes, a, b)
                    add_edge(classes, a, via)
                    add_edge(classes, b, via)
                    killed = _note_death(deaths, n_dead, reduce_relation(classes), a, b, in_w)
                    n_dead, loops = n_dead + killed, loops - killed
                if any_zero or in_w:
                    _forget_lone_sides(graph, classes, a, b)
        insert_edge(graph, a, b)
    return n_dead


@inlined
def _open_lune(
    lune: np.ndarray, graph: np.ndarray, recorded: np.ndarray, a: int, b: int
) -> tuple[bool, bool]:
    """Start a flood of ab's lune from the paths known to be zero, which are as good as joined.

    Returns whether there are such paths, and whether there are others.
    """
    zero = others = 0
    for word in range(graph.shape[1]):
        common, doubtful = graph[a, word] & graph[b, word], recorded[a, word] | recorded[b, word]
        lune[UNREACHED, word], lune[UNVISITED, word] = common & doubtful, common
        zero, others = zero | common & ~doubtful, others | common & doubtful
    return zero != 0, others != 0


@inlined
def _flood(lune: np.ndarray, graph: np.ndarray) -> bool:
    """Spread from each stimulus reached. Returns whether some of the lune is out of reach."""
    spreading = True
    while spreading:
        spreading = False
        for word in range(graph.shape[1]):
            frontier = lune[UNVISITED, word] & ~lune[UNREACHED, word]
            lune[UNVISITED, word] ^= frontier
            while frontier:
                if not _remove_neighbours(lune, graph, word * 64 + lowest_bit(frontier)):
                    return False
                frontier, spreading = frontier & (frontier - 1), True
    return True


@inlined
def _remove_neighbours(lune: np.ndarray, graph: np.ndarray, stimulus: int) -> bool:
    left = 0
    for word in range(graph.shape[1]):
        lune[UNREACHED, word] &= ~graph[stimulus, word]
        left |= lune[UNREACHED, word]
    return left != 0


@inlined
def _forget_lone_sides(graph: np.ndarray, classes: Classes, a: int, b: int) -> None:
    """The edge ab is zero. If so is a second side of one of its triangles, then so is the third."""
    recorded = classes.recorded
    for word in range(graph.shape[1]):
        lone = graph[a, word] & graph[b, word] & (recorded[a, word] ^ recorded[b, word])
        while lone:
            via = word * 64 + lowest_bit(lone)
            forget(classes, a if contains(recorded, a, via) else b, via)
            lone &= lone - 1


@inlined
def _next_part(lune: np.ndarray) -> int:
    """Restart the flood from a stimulus that it missed, and return that stimulus."""
    stimulus = first_common(lune, UNREACHED, UNREACHED)
    toggle(lune, UNREACHED, stimulus)
    return stimulus


@inlined
def _note_death(deaths: np.ndarray, row: int, cell: int, a: int, b: int, in_w: bool) -> bool:
    if cell != NONE:
        deaths[row, CELL], deaths[row, BY_W] = cell, in_w
        deaths[row, KILLER_A], deaths[row, KILLER_B] = a, b
    return cell != NONE
