"""A matrix's skeleton: the edges that no two shorter ones span (the relative neighbourhood graph).

There are a few for each stimulus, and nearly all are short. The short edges are sorted, and are
tested as they join a graph. The long ones are not: a near neighbour of one end is nearer to the
other end as well, for nearly all of them, so comparing a few rows leaves little to test.
"""

from typing import NamedTuple

import numpy as np
from numba import uint64

from lava_rsnn.foundation.compiling import compiled, inlined

from .bitsets import NONE, empty_sets, insert_edge, lowest_bit, overlap
from .edges import edge_of, ends, last_edge_within, length, runs_beyond

NEIGHBOURS = 4


class LongEdges(NamedTuple):
    """The edges whose distance is above `reach`, and up to `radius`."""

    matrix: np.ndarray
    scale: float
    reach: float
    radius: float
    slack: float  # More than rounding can have moved any entry, such as one below the diagonal.


@compiled(error_model="numpy")
def collect_skeleton(short: np.ndarray, long_fields: tuple, skeleton: np.ndarray) -> int:
    """Write the skeleton's edges, the long ones in no order, and return how many there are."""
    long = LongEdges(*long_fields)
    n = len(long.matrix)
    graph = empty_sets(n, n)
    count = _collect_short(short, graph, skeleton)
    if long.reach < long.radius:
        near = _near_neighbours(skeleton[:count], n)
        flags = np.zeros(-(-n // 8) * 8, dtype=np.uint8)
        count += _collect_long(long, graph, near, flags, flags.view(np.int64), skeleton[count:])
    return count


@inlined
def _collect_short(edges: np.ndarray, graph: np.ndarray, skeleton: np.ndarray) -> int:
    count = 0
    for edge in edges:
        a, b = ends(edge)
        if not (graph[a, 0] & graph[b, 0] or overlap(graph, a, b)):  # One word mostly tells.
            skeleton[count] = edge
            count += 1
        insert_edge(graph, a, b)
    return count


@compiled()
def _near_neighbours(skeleton: np.ndarray, n: int) -> np.ndarray:
    """The first neighbours of each stimulus. One that has too few stands in for the rest."""
    near, degree = np.empty((n, NEIGHBOURS), dtype=np.uint16), np.zeros(n, dtype=np.int64)
    for a in range(n):
        for place in range(NEIGHBOURS):
            near[a, place] = a
    for edge in skeleton:
        for a, b in (ends(edge), ends(edge)[::-1]):
            if degree[a] < NEIGHBOURS:
                near[a, degree[a]] = b
                degree[a] += 1
    return near


@inlined
def _collect_long(
    long: LongEdges,
    graph: np.ndarray,
    near: np.ndarray,
    flags: np.ndarray,
    flag_words: np.ndarray,
    skeleton: np.ndarray,
) -> int:
    count = via = 0
    for a in range(len(graph)):
        _flag_candidates(long, a, near, flags)
        for word in range(a // 8, len(flag_words)):
            eight_flags = flag_words[uint64(word)]
            while eight_flags:
                b = 8 * word + lowest_bit(eight_flags) // 8
                eight_flags &= eight_flags - 1
                if a < b and not overlap(graph, a, b):
                    edge = _edge(long, a, b)
                    if edge > last_edge_within(long.reach / long.scale):
                        via = _spanning_stimulus(long, edge, max(via, 0))
                        skeleton[count] = edge
                        count += via == NONE
    return count


@inlined
def _flag_candidates(long: LongEdges, a: int, near: np.ndarray, flags: np.ndarray) -> None:
    """Flag each far stimulus to which no near neighbour of a is clearly nearer than a."""
    matrix, (c, d, e, f) = long.matrix, (near[a, 0], near[a, 1], near[a, 2], near[a, 3])
    for b in runs_beyond(a, len(matrix)):
        distance = abs(matrix[a, b])
        nearest = min(min(matrix[c, b], matrix[d, b]), min(matrix[e, b], matrix[f, b]))
        is_long = (long.reach < distance) & (distance <= long.radius)
        flags[b] = is_long & (distance <= nearest + long.slack)


@inlined
def _spanning_stimulus(long: LongEdges, edge: int, guess: int) -> int:
    """One with shorter edges to both ends, or NONE. The search goes round from `guess`."""
    matrix, (a, b) = long.matrix, ends(edge)
    n, bound = len(matrix), matrix[a, b] + long.slack
    for place in range(guess, guess + n):
        via = place if place < n else place - n
        is_near = max(matrix[a, uint64(via)], matrix[b, uint64(via)]) <= bound
        if is_near and max(_edge(long, a, via), _edge(long, b, via)) < edge:
            return via
    return NONE


@inlined
def _edge(long: LongEdges, a: int, b: int) -> int:
    return edge_of(length(long.matrix, long.scale, a, b), min(a, b), max(a, b))
