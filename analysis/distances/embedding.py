"""t-SNE (van der Maaten and Hinton 2008) of a distance matrix, with the exact gradient.

Summing over all pairs in vectorised single precision is faster than Barnes-Hut at the sizes that
RTD is used on. The objective and the schedule are scikit-learn's.
"""

import numpy as np
from numba import njit
from numpy.typing import ArrayLike

from lava_rsnn.foundation.compiling import compiled
from lava_rsnn.foundation.errors import InputError

from .matrix import checked_distances

EXAGGERATION = 12
# Each stage's exaggeration, momentum and number of steps.
SCHEDULE = ((EXAGGERATION, 0.5, 250), (1, 0.8, 750))
START_SPREAD = 1e-4
START_NOISE = 0.1  # Of that spread: the part of the start that the seed decides.
BISECTIONS = 20
LOG_PRECISION_RANGE = 16.0


def tsne(distances: ArrayLike, seed: int = 0, perplexity: float = 30) -> np.ndarray:
    """Embed stimuli in the plane by t-SNE, which keeps each near its neighbours.

    Args:
        distances: Of shape (stimulus, stimulus).
        seed: For the noise in the starting points.
        perplexity: Roughly the number of neighbours. It is cut to a third of the stimuli.

    Returns:
        Points of shape (stimulus, 2).

    Examples:
        >>> tsne(abs(np.arange(20)[:, None] - np.arange(20))).shape
        (20, 2)
    """
    if not perplexity >= 1:
        raise InputError(f"The perplexity must be at least 1, not {perplexity:g}.")
    matrix = checked_distances(distances)
    n = len(matrix)
    if not matrix.any():
        return np.zeros((n, 2))
    squared = np.square(matrix / matrix.max(), dtype=np.float32)
    points = _starting_points(squared, np.random.default_rng(seed))
    affinities = _affinities(squared, min(perplexity, max((n - 1) / 3, 1)))
    rate = max(n / EXAGGERATION / 4, 50)
    for exaggeration, momentum, steps in SCHEDULE:
        _descend(points, affinities, float(exaggeration), momentum, float(rate), steps)
    return np.ascontiguousarray(points.T, dtype=np.float64)


def _starting_points(squared: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Classical scaling by power iteration, so that seeds agree on the global layout."""
    axes = rng.standard_normal((len(squared), 8), dtype=np.float32)
    for _ in range(8):
        axes = np.linalg.qr(squared @ (axes - axes.mean(axis=0)))[0]
    axes -= axes.mean(axis=0)
    values, rotation = np.linalg.eigh(axes.T @ squared @ axes)
    points = (axes @ rotation[:, :2] * np.sqrt(np.abs(values[:2]))).T
    points = points / points[0].std() + START_NOISE * rng.standard_normal(points.shape)
    return np.ascontiguousarray(START_SPREAD * points, dtype=np.float32)


def _affinities(squared: np.ndarray, perplexity: float) -> np.ndarray:
    """Symmetric neighbour probabilities, bisecting every row's log precision at once."""
    n = len(squared)
    n_neighbours = min(n - 1, int(3 * perplexity + 1))
    np.fill_diagonal(squared, np.inf)
    near = np.sort(squared, axis=1)[:, :n_neighbours]
    within, nearest = squared <= near[:, -1:], near[:, :1].copy()
    spread = np.maximum((near - nearest).mean(axis=1, keepdims=True), 1e-12)
    near = (near - nearest) / spread
    log_precision = np.zeros((n, 1), dtype=np.float32)
    for halving in range(1, BISECTIONS + 1):
        energy = np.minimum(near * np.exp(log_precision), 50)
        weights = np.exp(-energy)
        total = weights.sum(axis=1, keepdims=True)
        entropy = np.log(total) + (weights * energy).sum(axis=1, keepdims=True) / total
        log_precision += np.sign(entropy - np.log(perplexity)) * LOG_PRECISION_RANGE / 2**halving
    energy = np.minimum((squared - nearest) * (np.exp(log_precision) / spread), 40)
    conditional = within * np.exp(-energy)
    conditional /= conditional.sum(axis=1, keepdims=True)
    return (conditional + conditional.T) / np.float32(2 * n)


@compiled(fastmath=True, error_model="numpy")
def _descend(
    points: np.ndarray,
    affinities: np.ndarray,
    exaggeration: float,
    momentum: float,
    rate: float,
    steps: int,
) -> None:
    """Gradient descent with momentum, and a gain that grows while a coordinate keeps its way."""
    pull, push = np.empty_like(points), np.empty_like(points)
    velocity, gain = np.zeros(points.shape), np.ones(points.shape)
    for _ in range(steps):
        total = _forces(points, affinities, pull, push)
        for axis in range(2):
            for i in range(points.shape[1]):
                gradient = 4 * (exaggeration * pull[axis, i] - push[axis, i] / total)
                steady = velocity[axis, i] * gradient < 0
                gain[axis, i] = gain[axis, i] + 0.2 if steady else max(gain[axis, i] * 0.8, 0.01)
                velocity[axis, i] = momentum * velocity[axis, i] - rate * gain[axis, i] * gradient
                points[axis, i] += velocity[axis, i]


@njit(nogil=True, fastmath=True, error_model="numpy")
def _forces(
    points: np.ndarray, affinities: np.ndarray, pull: np.ndarray, push: np.ndarray
) -> float:
    """Fill in the attraction and the unnormalised repulsion. Returns the sum of the kernel."""
    x, y = points[0], points[1]
    total, one = 0.0, np.float32(1)
    for i in range(len(x)):
        pull_x = pull_y = push_x = push_y = row_total = np.float32(0)
        for j in range(len(x)):
            dx, dy = x[i] - x[j], y[i] - y[j]
            closeness = one / (one + dx * dx + dy * dy)
            row_total += closeness
            dx, dy = closeness * dx, closeness * dy
            pull_x, pull_y = pull_x + affinities[i, j] * dx, pull_y + affinities[i, j] * dy
            push_x, push_y = push_x + closeness * dx, push_y + closeness * dy
        pull[0, i], pull[1, i], push[0, i], push[1, i] = pull_x, pull_y, push_x, push_y
        total += float(row_total) - 1
    return max(total, 1e-12)
