"""CKA and RSA, the customary measures of similarity, from the same distance matrices as RTD.

Each is a cosine between two transformed matrices, so a table of M representations transforms
M matrices, not M². A representation with no structure at all has similarity 0.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.spatial.distance import squareform
from threadpoolctl import threadpool_limits


def cka_matrix(distances: Sequence[ArrayLike], debiased: bool = True) -> NDArray[np.float64]:
    """Centred kernel alignment (Kornblith et al. 2019) between every two distance matrices.

    The kernel is −D²/2, which for Euclidean distances makes this linear CKA of the points.

    Args:
        distances: Square matrices over the same stimuli.
        debiased: Use the unbiased HSIC of Song et al. (2012). Without it, independent noise has a
            CKA near 1 when there are more neurons than stimuli. It takes four stimuli.

    Returns:
        A square matrix, with a row for each of the `distances`.

    Examples:
        >>> from scipy.spatial.distance import pdist
        >>> noise = [squareform(pdist(x)) for x in np.random.default_rng(0).random((2, 21, 500))]
        >>> [f"{cka_matrix(noise, debiased)[0, 1]:.1f}" for debiased in (False, True)]
        ['1.0', '-0.0']
    """
    return _cosines([_centred_kernel(matrix, debiased).ravel() for matrix in distances])


def rsa_matrix(distances: Sequence[ArrayLike]) -> NDArray[np.float64]:
    """Representational similarity: Spearman's correlation between every two distance matrices.

    Args:
        distances: Square matrices over the same stimuli.

    Returns:
        A square matrix, with a row for each of the `distances`.
    """
    return _cosines([centred_ranks(squareform(matrix, checks=False)) for matrix in distances])


def _centred_kernel(distances: ArrayLike, debiased: bool) -> NDArray[np.float64]:
    """Debiased, this is the U-centring of Székely and Rizzo, which leaves the diagonal out."""
    kernel = -0.5 * np.asarray(distances, dtype=float) ** 2
    n, sums = len(kernel), kernel.sum(axis=0)
    debiased = debiased and n > 3
    kernel -= (sums[:, None] + sums) / (n - 2 * debiased)
    kernel += sums.sum() / ((n - 1) * (n - 2) if debiased else n * n)
    if debiased:
        np.fill_diagonal(kernel, 0)
    return kernel


def centred_ranks(values: NDArray) -> NDArray[np.float64]:
    """Tied values share their mean rank. Importing `scipy.stats` for this takes half a second."""
    _, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    return (counts.cumsum() - counts / 2)[inverse] - len(values) / 2


def _cosines(vectors: list[NDArray]) -> NDArray[np.float64]:
    with threadpool_limits(1):  # BLAS sums in another order on another number of threads.
        products = np.array([[a @ b for b in vectors] for a in vectors])
    norms = np.sqrt(products.diagonal())
    norms = np.where(norms > 0, norms, 1)
    return products / np.outer(norms, norms)
