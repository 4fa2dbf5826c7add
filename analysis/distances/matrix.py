"""What a matrix of distances between stimuli must satisfy."""

import numpy as np
import psutil
from numpy.typing import ArrayLike

from lava_rsnn.foundation.compiling import kernel
from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.limits import check_limit
from lava_rsnn.foundation.threads import blocks

from ..traces.rasters import as_array

MAX_STIMULI = 2**16 - 1
BYTES_PER_ENTRY = 30  # Two matrices, and what RTD builds from them.
ROUNDING = 1e-5  # Of the cloud's radius: what single precision may leave behind.
DIAGONAL_ROUNDING = 1e-2  # As `torch.cdist` takes the root of that rounding where points meet.
MEMORY_BYTES = psutil.virtual_memory().total


def check_stimulus_count(n_stimuli: int) -> None:
    """Refuse more stimuli than this machine can compare."""
    needed = BYTES_PER_ENTRY * n_stimuli**2
    if needed > MEMORY_BYTES:
        raise InputError(
            f"Comparing {n_stimuli:,} stimuli needs about {needed / 1e9:,.0f} GB, and this machine "
            f"has {MEMORY_BYTES / 1e9:,.0f} GB: subsample them ({option('max_stimuli')}, or "
            f"`Traces.select`)."
        )
    check_limit("stimuli", n_stimuli, MAX_STIMULI)


def checked_distances(distances: ArrayLike) -> np.ndarray:
    """`distances` as a C-ordered float64 matrix, or an error that names the entry at fault."""
    matrix = as_array(distances)
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1] or matrix.size == 0:
        raise InputError(f"Distances must be a square matrix, not of shape {matrix.shape}.")
    check_stimulus_count(len(matrix))
    matrix = np.ascontiguousarray(matrix, dtype=np.float64)
    if _is_flawless(matrix.view(np.uint64)):
        return matrix
    farthest = matrix.max(axis=1)
    radius = abs(np.nan_to_num(farthest, nan=np.inf).min())
    tolerance = ROUNDING * radius
    if not (np.isfinite(farthest).all() and matrix.min() >= -tolerance):
        valid = np.isfinite(matrix) & (matrix >= -tolerance)
        row, column = np.unravel_index(valid.argmin(), matrix.shape)
        raise InputError(
            f"Distances must be finite and not negative, but entry [{row}, {column}] "
            f"is {matrix[row, column]:g}."
        )
    if matrix.diagonal().max() > DIAGONAL_ROUNDING * radius:
        row = matrix.diagonal().argmax()
        raise InputError(
            f"A stimulus is at distance 0 from itself, but entry [{row}, {row}] "
            f"is {matrix[row, row]:g}."
        )
    row, column = _asymmetric_entry(matrix, tolerance)
    if row != column:
        raise InputError(
            f"Distances must be symmetric, but entry [{row}, {column}] is {matrix[row, column]:g} "
            f"and entry [{column}, {row}] is {matrix[column, row]:g}."
        )
    if matrix.diagonal().any():
        matrix = matrix.copy()
        np.fill_diagonal(matrix, 0)
    return matrix


def distances_from_products(products: np.ndarray) -> np.ndarray:
    """Euclidean distances, written over the inner products. Equal points are at exactly 0."""
    norms = products.diagonal().copy()
    for start, stop in blocks(len(products), 64):
        sums = norms[start:stop, None] + norms
        squared = sums - 2 * products[start:stop]
        products[start:stop] = np.sqrt(np.where(squared > 1e-12 * sums, squared, 0))
    return products


@kernel
def _asymmetric_entry(matrix: np.ndarray, tolerance: float) -> tuple[int, int]:
    """One that differs from its mirror, or [0, 0]. Bands of 8 columns read whole cache lines."""
    for band in range(0, len(matrix), 8):
        for row in range(min(band + 8, len(matrix))):
            for column in range(band, min(band + 8, len(matrix))):
                if abs(matrix[row, column] - matrix[column, row]) > tolerance:
                    return row, column
    return 0, 0


@kernel
def _is_flawless(bits: np.ndarray) -> bool:
    """Whether a matrix needs no tolerance at all, as most do not, in one pass over its bits.

    As integers, infinity, NaN and negative numbers are all above the valid distances.
    """
    n = len(bits)
    largest = flaws = np.uint64(0)
    for band in range(0, n, 8):
        stop = min(band + 8, n)
        for row in range(band, stop):  # Whole rows come first, so the mirrors are in the cache.
            flaws |= bits[row, row]
            for column in range(n):
                largest = max(largest, bits[row, column])
        first = np.uint64(max(stop - 8, 0))
        for column in range(stop):
            for step in range(8):
                near = min(first + np.uint64(step), np.uint64(n - 1))
                flaws |= bits[near, column] ^ bits[column, near]
    return bool(flaws == 0 and largest < 0x7FF0 << 48)
