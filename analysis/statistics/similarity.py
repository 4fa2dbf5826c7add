"""CKA and RSA, the customary measures of similarity, from the same distance matrices as RTD.

Each is a cosine between two transformed matrices, so a table of M representations transforms
M matrices, not M². A representation with no structure at all has similarity 0.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import squareform


def cka_matrix(distances: Sequence[ArrayLike]) -> NDArray[np.float64]:
    """Centred kernel alignment (Kornblith et al. 2019) between every two distance matrices.

    The kernel is −D²/2, which for Euclidean distances makes this linear CKA of the points.
    """
    return _cosines([centred_kernel(matrix).ravel() for matrix in distances])


def rsa_matrix(distances: Sequence[ArrayLike]) -> NDArray[np.float64]:
    """Representational similarity: Spearman's correlation between every two distance matrices."""
    return _cosines([_centred_ranks(squareform(matrix, checks=False)) for matrix in distances])


def centred_kernel(distances: ArrayLike) -> NDArray[np.float64]:
    """The inner products of centred points that would lie at these distances."""
    kernel = -0.5 * np.asarray(distances, dtype=float) ** 2
    kernel -= kernel.mean(axis=0)
    kernel -= kernel.mean(axis=1, keepdims=True)
    return kernel


def _centred_ranks(values: NDArray) -> NDArray[np.float64]:
    """Tied values share their mean rank. Importing `scipy.stats` for this takes half a second."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[inverse] - len(values) / 2


def _cosines(vectors: list[NDArray]) -> NDArray[np.float64]:
    products = np.array([[a @ b for b in vectors] for a in vectors])
    norms = np.sqrt(products.diagonal())
    norms = np.where(norms > 0, norms, 1)
    return products / np.outer(norms, norms)
