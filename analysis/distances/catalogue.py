"""The distances by name, and a measure of how well one sees the stimuli."""

from collections.abc import Callable, Mapping

import numpy as np
from numpy.typing import ArrayLike

from lava_rsnn.foundation.errors import InputError

from ..traces.traces import Traces
from .matrix import checked_distances
from .state import state_distances
from .transport import transport_distances
from .van_rossum import van_rossum_distances
from .victor_purpura import victor_purpura_distances
from .wasserstein import wasserstein_distances

DISTANCES: Mapping[str, Callable[[Traces], np.ndarray]] = {
    "wasserstein": wasserstein_distances,
    "state": state_distances,
    "van-rossum": van_rossum_distances,
    "victor-purpura": victor_purpura_distances,
    "transport": transport_distances,
}


def nearest_neighbour_accuracy(distances: ArrayLike, labels: ArrayLike) -> float:
    """The share of stimuli whose nearest other stimulus has the same label.

    Equally near neighbours share the vote, so the order of the stimuli does not matter.

    Args:
        distances: Of shape (stimulus, stimulus).
        labels: The class of each stimulus.

    Returns:
        A fraction from 0 to 1.

    Examples:
        >>> nearest_neighbour_accuracy([[0, 1, 5], [1, 0, 4], [5, 4, 0]], ["a", "a", "b"])
        0.666...
    """
    matrix, labels = checked_distances(distances), np.asarray(labels)
    if labels.shape != (len(matrix),) or len(matrix) < 2:
        raise InputError(
            "Nearest neighbours need two or more stimuli with a label each, "
            f"not {len(matrix)} stimuli and labels of shape {labels.shape}."
        )
    others = ~np.eye(len(matrix), dtype=bool)
    least = matrix.min(axis=1, where=others, initial=np.inf, keepdims=True)
    nearest = others & (matrix <= least + 1e-9 * np.abs(least))
    classes = np.unique(labels, return_inverse=True)[1]
    right = nearest & (classes[:, None] == classes)
    return float(np.mean(right.sum(axis=1) / nearest.sum(axis=1)))
