"""Distances between stimuli that are given as vectors of features."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.spatial.distance import pdist, squareform

from lava_rsnn.foundation.errors import InputError

from ..traces.rasters import as_array
from .matrix import check_stimulus_count, distances_from_products


def feature_distances(features: Any, distance: str | Callable = "euclidean") -> np.ndarray:
    """The square matrix of distances between the rows of an array or tensor (stimulus, feature).

    Args:
        features: Such as an ANN's activations, or firing rates.
        distance: `"euclidean"`; `"cosine"` or `"correlation"`, which are 1 less that similarity,
            and put a row with no direction at 1/2 from the others; or a function of two rows.

    Returns:
        Distances of shape (stimulus, stimulus).

    Examples:
        >>> feature_distances([[0, 0], [3, 4]])
        array([[0., 5.],
               [5., 0.]])
    """
    points = np.array(as_array(features), dtype=np.float64)
    if points.ndim != 2 or not np.isfinite(points).all():
        raise InputError("Features must be finite numbers, of shape (stimulus, feature).")
    check_stimulus_count(len(points))
    if callable(distance):
        return squareform(pdist(points, distance))
    if distance not in ("euclidean", "cosine", "correlation"):
        raise InputError(f"Features have no distance {distance!r}.")
    if distance == "correlation":
        points -= points.mean(axis=1, keepdims=True)
    if distance != "euclidean":
        norms = np.linalg.norm(points, axis=1, keepdims=True)
        points /= np.where(norms > 0, norms, 1)
    points -= points.mean(axis=0)
    distances = distances_from_products(points @ points.T)
    return distances if distance == "euclidean" else distances**2 / 2
