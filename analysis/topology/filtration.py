"""A distance matrix, prepared once for any number of comparisons."""

import copy

import numpy as np
from numpy.typing import ArrayLike

from lava_rsnn.foundation.compiling import inlined, kernel
from lava_rsnn.foundation.errors import InputError, SilentError

from ..distances.matrix import ROUNDING, checked_distances
from .bitsets import NONE, empty_sets, first_common, insert_edge

SCALE_QUANTILE = 0.9


class Filtration:
    """The edges between stimuli from shortest to longest: checked, scaled and sorted.

    Every function that takes a distance matrix for RTD takes one of these, and then skips that
    work. The matrix is not copied, so do not change it afterwards.

    Args:
        distances: A square matrix.
        scaled: Whether to divide by the 0.9 quantile, as RTD does.

    Attributes:
        scale: What the distances are divided by.
        edges: One integer for each edge that can matter: its length in single precision, then its
            two rows. Edges beyond the enclosing radius, where one stimulus reaches all, cannot.
        skeleton: The positions in `edges` of those that no two shorter edges span: the relative
            neighbourhood graph.
        stimuli: The stimulus that each row of the matrix stands for.
    """

    def __init__(self, distances: ArrayLike, *, scaled: bool = True) -> None:
        self.matrix = checked_distances(distances)
        self.stimuli = np.arange(len(self.matrix))
        room = np.empty(len(self) * (len(self) - 1) // 2)
        self.scale = _quantile(self.matrix, room) if scaled else 1.0
        self.edges = _sorted_edges(self.matrix, self.scale, room.view(np.int64))
        in_skeleton = np.zeros(len(self.edges), dtype=bool)
        _mark_skeleton(self.edges, empty_sets(len(self), len(self)), in_skeleton)
        self.skeleton = np.flatnonzero(in_skeleton)

    def __len__(self) -> int:
        return len(self.matrix)

    def permuted(self, order: ArrayLike) -> "Filtration":
        """The filtration of `distances[order][:, order]`, without sorting again."""
        order = np.asarray(order)
        if order.shape != (len(self),) or (np.sort(order) != np.arange(len(self))).any():
            raise InputError(f"A permutation holds each number from 0 to {len(self) - 1} once.")
        permuted = copy.copy(self)
        permuted.stimuli = np.argsort(order)[self.stimuli]
        return permuted

    def take(self, stimuli: ArrayLike) -> "Filtration":
        """The filtration of these stimuli alone, with a scale of its own."""
        rows = np.argsort(self.stimuli)[np.asarray(stimuli)]
        return Filtration(self.matrix[rows].take(rows, axis=1))

    def lengths(self, pairs: np.ndarray) -> np.ndarray:
        """The scaled distance of each pair of stimuli, in double precision."""
        a, b = np.argsort(self.stimuli)[pairs].T
        return np.abs(self.matrix[np.minimum(a, b), np.maximum(a, b)]) / self.scale

    def scaled_matrix(self) -> np.ndarray:
        """The square matrix that this filtration stands for."""
        rows = np.argsort(self.stimuli)
        upper = np.abs(np.triu(self.matrix, 1)) / self.scale
        return (upper + upper.T)[np.ix_(rows, rows)]


@inlined
def ends(edge: int) -> tuple[int, int]:
    """The two rows that an entry of `Filtration.edges` joins."""
    return edge >> 16 & 0xFFFF, edge & 0xFFFF


@inlined
def length_rank(edge: int) -> int:
    """An integer that orders the entries of `Filtration.edges` by length."""
    return edge >> 32


def _quantile(matrix: np.ndarray, triangle: np.ndarray) -> float:
    """NumPy's quantile of the square matrix: n zeros, then each entry of a triangle twice."""
    n = len(matrix)
    position = SCALE_QUANTILE * (n * n - 1)
    below, above = ((int(position) + step - n) // 2 for step in (0, 1))
    scale = 0.0
    if n > 1:
        _copy_triangle(matrix, triangle)
        triangle.partition(below)
        scale = triangle[below] + position % 1 * (triangle[above:].min() - triangle[below])
    if scale <= 0:
        raise SilentError(
            f"The layer is silent, or answers alike to nearly all of its {n} stimuli: "
            f"at least {SCALE_QUANTILE:.0%} of its distances are 0, so they cannot be scaled."
        )
    return float(scale)


def _sorted_edges(matrix: np.ndarray, scale: float, room: np.ndarray) -> np.ndarray:
    """Plain integers sort several times faster than an `argsort` of the lengths."""
    radius = matrix.max(axis=1).min() * (1 + 2 * ROUNDING)
    if radius and not 1e-30 < radius / scale < 1e30:
        raise InputError(f"Distances of {radius / scale:g} do not fit in single precision.")
    edges = room[: _pack_edges(matrix, scale, radius, room)]
    edges.sort()
    return edges


@kernel
def _copy_triangle(matrix: np.ndarray, triangle: np.ndarray) -> None:
    start = 0
    for a in range(len(matrix)):
        row, out = matrix[a, a + 1 :], triangle[start:]
        for b in range(len(row)):
            out[b] = row[b]
        start += len(row)


@kernel
def _pack_edges(matrix: np.ndarray, scale: float, radius: float, edges: np.ndarray) -> int:
    """The bits of a float that is not negative, read as an integer, order as the float does."""
    count = 0
    for a in range(len(matrix)):
        for b in range(a + 1, len(matrix)):
            length = np.float32(abs(matrix[a, b]) / scale)
            edges[count] = np.int64(np.float32(length).view(np.int32)) << 32 | a << 16 | b
            count += matrix[a, b] <= radius
    return count


@kernel
def _mark_skeleton(edges: np.ndarray, graph: np.ndarray, in_skeleton: np.ndarray) -> None:
    for position in range(len(edges)):
        a, b = ends(edges[position])
        in_skeleton[position] = first_common(graph, a, b) == NONE
        insert_edge(graph, a, b)
