"""The distances that mark out a matrix: its scale, its radius, and rough quantiles."""

from typing import NamedTuple

import numpy as np
from numba import uint64

from lava_rsnn.foundation.compiling import kernel

SCALE_QUANTILE = 0.9
SAMPLE_SIZE = 256


class Quantile(NamedTuple):
    """A quantile lies between two entries of the matrix, `share` of the way to the upper."""

    lower: float
    upper: float
    share: float

    @property
    def value(self) -> float:
        return self.lower + self.share * (self.upper - self.lower)


def scale_quantile(matrix: np.ndarray, floor: float, room: np.ndarray) -> Quantile:
    """NumPy's quantile of the square matrix: n zeros, then each entry of a triangle twice.

    Only the entries from `floor` up are searched, unless that guess proves too high. `room` is
    overwritten.
    """
    n = len(matrix)
    if n == 1:
        return Quantile(0.0, 0.0, 0.0)
    position = SCALE_QUANTILE * (n * n - 1)
    entries = room.view(float)
    largest = entries[: _collect_from(matrix, floor, entries)]
    left_out = n + 2 * (n * (n - 1) // 2 - len(largest))
    below, above = (int(position) - left_out) // 2, (int(position) + 1 - left_out) // 2
    if below < 0:
        return scale_quantile(matrix, -np.inf, room)
    largest.partition(below)
    upper = above + largest[above:].argmin()
    return Quantile(largest.item(below), largest.item(upper), position % 1)


def sorted_sample(matrix: np.ndarray) -> np.ndarray:
    """Entries from all over the matrix. They steer how much work is done, never its result."""
    sample = np.empty(SAMPLE_SIZE)
    _draw(matrix, sample)
    sample.sort()
    return sample


@kernel
def enclosing_radius(matrix: np.ndarray) -> float:
    """The least distance within which one stimulus has all the others."""
    radius = np.inf
    for a in range(len(matrix)):
        farthest = 0.0
        for distance in matrix[a]:
            farthest = max(farthest, distance)
            if distance >= radius:
                break
        radius = min(radius, farthest)
    return radius


@kernel
def _collect_from(matrix: np.ndarray, floor: float, entries: np.ndarray) -> int:
    count = 0
    for a in range(len(matrix)):
        for distance in matrix[a][a + 1 :]:
            entries[uint64(count)] = distance
            count += distance >= floor
    return count


@kernel
def _draw(matrix: np.ndarray, sample: np.ndarray) -> None:
    """Steps of two irrational sizes cover the square evenly."""
    n = len(matrix)
    for k in range(len(sample)):
        row, column = (k * 49471 & 0xFFFF) * n >> 16, (k * 37345 & 0xFFFF) * n >> 16
        sample[k] = abs(matrix[row, column])
