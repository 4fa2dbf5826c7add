"""An edge as one integer: its length in single precision, then its two rows in 16 bits each.

Plain integers sort several times faster than an `argsort` of the lengths, and break their ties.
"""

import numpy as np
from numba import int64, uint64

from lava_rsnn.foundation.compiling import compiled, inlined

ENDS = 0xFFFFFFFF  # The bits that hold the rows.
RUN = 32  # Vector loops do whole runs of so many entries far faster than what is left over.


@inlined
def length(matrix: np.ndarray, scale: float, a: int, b: int) -> float:
    """The scaled distance between two rows. Only the upper triangle counts."""
    return abs(matrix[uint64(min(a, b)), uint64(max(a, b))]) / scale


@inlined
def edge_of(length: float, a: int, b: int) -> int:
    """The bits of a float that is not negative, read as an integer, order as the float does."""
    return int64(np.float32(length).view(np.int32)) << 32 | pair_of(a, b)


@inlined
def pair_of(a: int, b: int) -> int:
    return a << 16 | b


@inlined
def ends(edge: int) -> tuple[int, int]:
    """The two rows that an edge joins."""
    return edge >> 16 & 0xFFFF, edge & 0xFFFF


@inlined
def last_edge_within(length: float) -> int:
    """No edge of this length is greater."""
    return edge_of(length, 0, 0) | ENDS


@inlined
def runs_beyond(a: int, n: int) -> range:
    """The columns beyond a, and a few more to make whole runs."""
    return range(uint64(max(n - (n - a + RUN - 2) // RUN * RUN, 0)), uint64(n))


def sorted_edges(
    matrix: np.ndarray, scale: float, after: float, reach: float, room: np.ndarray
) -> np.ndarray:
    """The edges whose distance is above `after` and up to `reach`. `room` is overwritten."""
    edges = room[: _collect_edges(matrix, scale, after, reach, room)].copy()
    edges.sort()
    return edges


@compiled(error_model="numpy")
def _collect_edges(
    matrix: np.ndarray, scale: float, after: float, reach: float, edges: np.ndarray
) -> int:
    """Every edge is written, and kept by counting it: a branch would often be mispredicted."""
    n, count = len(matrix), 0
    first = last_edge_within(after / scale) + 1 if after >= 0 else 0
    span = uint64(last_edge_within(reach / scale) + 1 - first)
    row = np.empty(n, dtype=np.int64)
    for a in range(n):
        for b in runs_beyond(a, n):
            row[b] = edge_of(abs(matrix[a, b]) / scale, a, int64(b))
        for edge in row[a + 1 :]:
            edges[uint64(count)] = edge
            count += uint64(edge - first) < span
    return count
