"""The gradient of RTD (Trofimov et al., ICLR 2023).

A bar's length is one scaled distance less another, and a scale lies between two distances. So the
gradient is zero but for a few edges for each stimulus, and only those are visited.
"""

import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from lava_rsnn.foundation.compiling import compiled, kernel
from lava_rsnn.foundation.errors import InputError, SilentError

from ..distances.matrix import check_stimulus_count
from ..traces.rasters import as_array
from .bars import Bars
from .divergence import Distances, both_directions, check_same_stimuli, on_both
from .edges import ends, pair_of
from .filtration import Filtration
from .sweep import IN_W


class _Side(NamedTuple):
    filtration: Filtration
    points: np.ndarray | None  # Unless it was given as distances.
    collapsed: bool = False


def rtd_gradient(
    a: Distances,
    b: Distances,
    *,
    precomputed: bool = False,
    wanted: Sequence[bool] = (True, True),
) -> tuple[float, np.ndarray | None, np.ndarray | None]:
    """RTD and its gradients as NumPy arrays, for any framework. `lava_rsnn.rtd_loss` is torch's.

    A side with 90% or more of its distances at 0 cannot be scaled. It counts as a single point,
    both gradients are zero, and there is a warning.

    Args:
        a: `(stimulus, feature)`, taken with Euclidean distances, or a `Filtration`.
        b: Likewise, for the same stimuli, with any number of features.
        precomputed: Whether the arrays are `(stimulus, stimulus)` distances instead.
        wanted: Whether to compute the gradient for `a`, and for `b`.

    Returns:
        The value, and a gradient of the shape of `a` and one of `b`, or `None` if not wanted. That
        of a matrix is symmetric: an edge's derivative is shared between its two entries.
    """
    a, b = (each if isinstance(each, Filtration) else as_array(each) for each in (a, b))
    n_stimuli = len(a) if isinstance(a, np.ndarray) and a.ndim else 0
    first, second = on_both(lambda given: _side(given, precomputed), a, b, n_stimuli)
    check_same_stimuli(len(first.filtration), len(second.filtration))
    forward, backward = both_directions(first.filtration, second.filtration)
    weight = 0.5
    if first.collapsed or second.collapsed:
        weight = 0.0
        warnings.warn(
            "A batch has collapsed: nearly all its stimuli are at one point. RTD has no gradient "
            "there, so it cannot pull them apart.",
            RuntimeWarning,
            stacklevel=2,
        )
    return (
        (forward.total_length + backward.total_length) / 2,
        _gradient(first, forward, backward, weight) if wanted[0] else None,
        _gradient(second, backward, forward, weight) if wanted[1] else None,
    )


def _side(given: np.ndarray | Filtration, precomputed: bool) -> _Side:
    if isinstance(given, Filtration):
        return _Side(given, None)
    points, matrix = None, given
    if not precomputed:
        points = _checked_points(given)
        matrix = np.empty((len(points), len(points)))
        _fill_distances(points, matrix)
    try:
        return _Side(Filtration(matrix), points)
    except SilentError:
        return _Side(Filtration(np.zeros(matrix.shape), scaled=False), points, collapsed=True)


def _checked_points(given: np.ndarray) -> np.ndarray:
    if given.ndim != 2 or given.size == 0:
        raise InputError(f"Features must be (stimulus, feature), not of shape {given.shape}.")
    check_stimulus_count(len(given))
    if not np.isfinite(given).all():
        row, column = np.argwhere(~np.isfinite(given))[0]
        raise InputError(
            f"Features must be finite, but entry [{row}, {column}] is {given[row, column]:g}."
        )
    return np.ascontiguousarray(given, dtype=np.float64)


def _gradient(side: _Side, as_w: Bars, as_v: Bars, weight: float) -> np.ndarray:
    """Of `weight` times the total length of both barcodes, with respect to one side."""
    filtration = side.filtration
    edges, slopes = _slopes(filtration, as_w, as_v)
    if side.points is None:
        gradient = np.zeros(filtration.matrix.shape)
        _add_to_entries(edges, weight * slopes, gradient)
    else:
        gradient = np.zeros(side.points.shape)
        _add_to_points(edges, weight * slopes, side.points, filtration.matrix, gradient)
    return gradient


def _slopes(filtration: Filtration, as_w: Bars, as_v: Bars) -> tuple[np.ndarray, np.ndarray]:
    """This side's edges that the bars depend on, and the derivative by the distance of each."""
    in_w, in_v = as_w.edges[:, 1] >= IN_W, as_v.edges[:, 1] < IN_W
    births, deaths = as_v.edges[:, 0], (as_w.edges[in_w, 1], as_v.edges[in_v, 1])
    edges, signs = np.concatenate([births, *deaths]), np.ones(len(births) + sum(map(len, deaths)))
    signs[: len(births)] = -1
    if filtration.quantile is not None:
        own = as_w.values[in_w, 1].sum() + as_v.values[in_v, 1].sum() - as_v.values[:, 0].sum()
        lower, upper, share = filtration.quantile
        edges = np.append(edges, [_edge_at(filtration, lower), _edge_at(filtration, upper)])
        signs = np.append(signs, [-own * (1 - share), -own * share])
    return edges, signs / filtration.scale


def _edge_at(filtration: Filtration, distance: float) -> int:
    row, column = divmod(int((filtration.matrix == distance).argmax()), len(filtration))
    return pair_of.py_func(int(filtration.stimuli[row]), int(filtration.stimuli[column]))


@compiled(fastmath={"reassoc", "contract"})
def _fill_distances(points: np.ndarray, matrix: np.ndarray) -> None:
    """From differences, four rows at a time, which are exact for close points and need no BLAS.

    BLAS is no faster on a batch, and its threads would compete with those of the training loop.
    """
    n = len(points)
    for start in range(0, n, 4):
        rows = start, min(start + 1, n - 1), min(start + 2, n - 1), min(start + 3, n - 1)
        for b in range(start, n):
            first = second = third = fourth = 0.0
            for feature in range(points.shape[1]):
                first += (points[rows[0], feature] - points[b, feature]) ** 2
                second += (points[rows[1], feature] - points[b, feature]) ** 2
                third += (points[rows[2], feature] - points[b, feature]) ** 2
                fourth += (points[rows[3], feature] - points[b, feature]) ** 2
            for place, squared in enumerate((first, second, third, fourth)):
                matrix[rows[place], b] = matrix[b, rows[place]] = np.sqrt(squared)


@kernel
def _add_to_entries(edges: np.ndarray, slopes: np.ndarray, gradient: np.ndarray) -> None:
    for place, edge in enumerate(edges):
        a, b = ends(edge)
        gradient[a, b] += slopes[place] / 2
        gradient[b, a] += slopes[place] / 2


@kernel
def _add_to_points(
    edges: np.ndarray,
    slopes: np.ndarray,
    points: np.ndarray,
    matrix: np.ndarray,
    gradient: np.ndarray,
) -> None:
    """A distance grows as its ends move apart along it. One of 0 has no direction."""
    for place, edge in enumerate(edges):
        a, b = ends(edge)
        pull = slopes[place] / matrix[a, b] if matrix[a, b] else 0.0
        for end, other in ((a, b), (b, a)):
            for feature in range(points.shape[1]):
                gradient[end, feature] += pull * (points[end, feature] - points[other, feature])
