"""Persistence in any dimension, by ripser."""

import math

import numpy as np
from numpy.typing import ArrayLike

from lava_rsnn.foundation.errors import InputError, option

from .barcode import Barcode
from .filtration import Filtration

MAX_SIMPLICES = 2e8  # Of the top dimension: ripser lists them, at up to 32 bytes each.


def persistence_diagrams(
    distances: ArrayLike | Filtration, max_dimension: int = 1
) -> list[np.ndarray]:
    """The Vietoris-Rips persistence diagrams of one representation.

    Args:
        distances: Of shape (stimulus, stimulus), or their `Filtration`.
        max_dimension: 0 for clusters, 1 for loops as well, and so on.

    Returns:
        For each dimension from 0, births and deaths of shape (bar, 2). One cluster never dies.

    Examples:
        >>> square = [[0, 1, 2, 1], [1, 0, 1, 2], [2, 1, 0, 1], [1, 2, 1, 0]]
        >>> persistence_diagrams(square)[1]
        array([[1., 2.]])
    """
    if not isinstance(distances, Filtration):
        distances = Filtration(distances, scaled=False)
    return _ripser(distances.scaled_matrix(), max_dimension)


def higher_cross_barcode(w: np.ndarray, v: np.ndarray, dimension: int) -> Barcode:
    """The cross-barcode by its definition, on the doubled matrix."""
    doubled = np.block([[np.zeros_like(w), w], [w, np.minimum(w, v)]])
    bars = _ripser(doubled, dimension)[dimension]
    births, deaths = bars[np.argsort(bars[:, 1])].T
    return Barcode(births, deaths)


def _ripser(matrix: np.ndarray, max_dimension: int) -> list[np.ndarray]:
    simplices = math.comb(len(matrix), min(max_dimension + 1, len(matrix) // 2))
    if simplices > MAX_SIMPLICES:
        raise InputError(
            f"Dimension {max_dimension} needs {simplices:,} simplices for this many stimuli, and "
            f"the limit is {MAX_SIMPLICES:,.0f}: subsample them ({option('max_stimuli')})."
        )
    from ripser import ripser  # It loads scikit-learn and Matplotlib, which RTD does not need.

    return ripser(matrix, maxdim=max_dimension, distance_matrix=True)["dgms"]
