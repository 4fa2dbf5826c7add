"""Whether a distance sees anything: do two halves of one source arrange the stimuli alike?"""

from dataclasses import dataclass

import numpy as np
from scipy.spatial.distance import squareform

from lava_rsnn.foundation.compiling import kernel
from lava_rsnn.foundation.reprs import short_repr

from .seeds import SIGNIFICANCE
from .similarity import centred_ranks


@dataclass(frozen=True)
class Reliability:
    """The rank correlation between the distance matrices of two halves, and Mantel's p for it."""

    correlation: float
    p_value: float

    __repr__ = short_repr

    @property
    def sees(self) -> bool:
        """The halves agree more than chance, so the distances are not noise alone."""
        return self.p_value <= SIGNIFICANCE


def reliability(first: np.ndarray, second: np.ndarray, orders: np.ndarray) -> Reliability:
    """From the halves' square matrices, and the `tested` orders of their stimuli."""
    a, b = (centred_ranks(squareform(each, checks=False)) for each in (first, second))
    norm = np.linalg.norm(a) * np.linalg.norm(b)
    products = np.empty(len(orders))
    tested = squareform(squareform(a)[np.ix_(orders[0], orders[0])])
    _products(tested - tested.mean(), squareform(b), orders.astype(np.uint64), products)
    as_high = products >= products[0] - 1e-9 * norm
    return Reliability(float(a @ b / (norm or 1)), float(as_high.mean()))


@kernel
def _products(
    triangle: np.ndarray, square: np.ndarray, orders: np.ndarray, out: np.ndarray
) -> None:
    for index, order in enumerate(orders):
        total, place = 0.0, np.uint64(0)
        for row in range(len(order)):
            values = square[order[row]]
            for column in order[row + 1 :]:
                total += triangle[place] * values[column]
                place += np.uint64(1)
        out[index] = total
