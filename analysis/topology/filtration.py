"""A distance matrix, prepared once for any number of comparisons."""

import copy

import numpy as np
from numpy.typing import ArrayLike

from lava_rsnn.foundation.compiling import kernel
from lava_rsnn.foundation.errors import InputError, SilentError

from ..distances.matrix import ROUNDING, checked_distances
from .edges import length, sorted_edges
from .quantiles import (
    SAMPLE_SIZE,
    SCALE_QUANTILE,
    enclosing_radius,
    scale_quantile,
    sorted_sample,
)
from .skeleton import collect_skeleton

MAX_SORTED_WHOLE = 100  # With so few stimuli, sorting every edge costs less than choosing some.
STAGE_SHARES = (0.27, 0.45, 0.7)  # Of the edges: where each stage but the last one ends.
SEARCHED_SHARE = 0.18  # Of the edges: the longest, among which the scale is sought.


class Filtration:
    """The edges between stimuli from shortest to longest: checked, scaled and sorted.

    Every function that takes a distance matrix for RTD takes one of these, and then skips that
    work. Several threads may use one at once. The matrix is not copied, so do not change it.

    Args:
        distances: A square matrix.
        scaled: Whether to divide by the 0.9 quantile, as RTD does.

    Attributes:
        matrix: The distances, in double precision, in their first order even when `permuted`.
        scale: What the distances are divided by.
        quantile: The two entries between which the scale lies, or `None` if not scaled.
        stimuli: The stimulus that each row of the matrix stands for.
        rows: The row of each stimulus.
        skeleton: The edges that no two shorter ones span, in the form and order of `edges`.
    """

    def __init__(self, distances: ArrayLike, *, scaled: bool = True) -> None:
        self.matrix = matrix = checked_distances(distances)
        self.stimuli = self.rows = np.arange(len(matrix), dtype=np.uint16)
        room = _room(len(matrix))
        floor, reaches = _rough_quantiles(matrix)
        self.quantile = scale_quantile(matrix, floor, room) if scaled else None
        self.scale = scale = self.quantile.value if self.quantile else 1.0
        radius = enclosing_radius(matrix) * (1 + 2 * ROUNDING)
        _check_scale(scale, radius, len(matrix))

        self._reaches = [-1.0, *(reach for reach in reaches if reach < radius), radius]
        self._stages: dict[int, np.ndarray] = {}  # Permuted copies share it.
        short = self.edges(0, room)
        long = matrix, scale, self._reaches[1], radius, 3 * ROUNDING * radius
        self.skeleton = room[: collect_skeleton(short, long, room)].copy()
        self.skeleton.sort()

    def __repr__(self) -> str:
        return f"Filtration({len(self)} stimuli, scale {self.scale:.3g})"

    def __len__(self) -> int:
        return len(self.matrix)

    def edges(self, stage: int, room: np.ndarray | None = None) -> np.ndarray:
        """One stage of the edges in order, as `edges.py` packs them. It is sorted on first use.

        Few sweeps pass the first stage. None passes the last, which ends at the radius within
        which one stimulus has all the others. Threads that ask at once only repeat the work.
        """
        if stage not in self._stages:
            after, reach = self._reaches[stage], self._reaches[stage + 1]
            room = _room(len(self)) if room is None else room
            self._stages[stage] = sorted_edges(self.matrix, self.scale, after, reach, room)
        return self._stages[stage]

    def permuted(self, order: ArrayLike) -> "Filtration":
        """The filtration of `distances[order][:, order]`, without sorting again."""
        order = np.asarray(order)
        if order.shape != (len(self),) or (np.sort(order) != np.arange(len(self))).any():
            raise InputError(f"A permutation holds each number from 0 to {len(self) - 1} once.")
        permuted = copy.copy(self)
        permuted.stimuli = np.argsort(order).astype(np.uint16)[self.stimuli]
        permuted.rows = np.argsort(permuted.stimuli).astype(np.uint16)
        return permuted

    def take(self, stimuli: ArrayLike) -> "Filtration":
        """The filtration of these stimuli alone, with a scale of its own."""
        rows = self.rows[np.asarray(stimuli)]
        return Filtration(self.matrix[rows].take(rows, axis=1))

    def lengths(self, pairs: np.ndarray) -> np.ndarray:
        """The scaled distance of each pair of stimuli, `(pairs, 2)`, in double precision."""
        lengths = np.empty(len(pairs))
        _fill_lengths(self.matrix, self.scale, *self.rows[pairs].T, lengths)
        return lengths

    def scaled_matrix(self) -> np.ndarray:
        """The square matrix that this filtration stands for."""
        scaled = np.empty(self.matrix.shape)
        _fill_scaled(self.matrix, self.scale, self.rows, scaled)
        return scaled


def _room(n: int) -> np.ndarray:
    """Space for every edge, which takes memory only as far as it is filled."""
    return np.empty(n * (n - 1) // 2 + 1, dtype=np.int64)


def _rough_quantiles(matrix: np.ndarray) -> tuple[float, list[float]]:
    """A distance a little below the scale, and the distances up to which edges are sorted."""
    if len(matrix) <= MAX_SORTED_WHOLE:
        return -np.inf, []
    sample = sorted_sample(matrix)
    floor, *reaches = (
        sample.item(int(share * SAMPLE_SIZE)) for share in (1 - SEARCHED_SHARE, *STAGE_SHARES)
    )
    return floor, reaches


def _check_scale(scale: float, radius: float, n: int) -> None:
    if scale <= 0:
        raise SilentError(
            f"The layer is silent, or answers alike to nearly all of its {n} stimuli: "
            f"at least {SCALE_QUANTILE:.0%} of its distances are 0, so they cannot be scaled."
        )
    if radius and not 1e-30 < radius / scale < 1e30:
        raise InputError(f"Distances of {radius / scale:g} do not fit in single precision.")


@kernel
def _fill_lengths(
    matrix: np.ndarray, scale: float, a: np.ndarray, b: np.ndarray, lengths: np.ndarray
) -> None:
    for pair in range(len(lengths)):
        lengths[pair] = length(matrix, scale, a[pair], b[pair])


@kernel
def _fill_scaled(matrix: np.ndarray, scale: float, rows: np.ndarray, scaled: np.ndarray) -> None:
    for a in range(len(rows)):
        for b in range(len(rows)):
            scaled[a, b] = length(matrix, scale, rows[a], rows[b]) if a != b else 0.0
