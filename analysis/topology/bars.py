"""The bars of a cross-barcode in dimension 1, measured in double precision."""

from typing import NamedTuple

import numpy as np

from lava_rsnn.foundation.compiling import inlined, kernel

from .barcode import Barcode
from .edges import ends, length
from .filtration import Filtration
from .sweep import IN_W, paired_edges

Lengths = tuple[np.ndarray, float, np.ndarray]  # A filtration's matrix, scale and rows.


class Bars(NamedTuple):
    """Each table has a row for each bar, and the columns birth and death."""

    edges: np.ndarray  # In the form of `paired_edges`.
    values: np.ndarray
    total_length: float

    @property
    def stimuli(self) -> np.ndarray:
        """The two stimuli of each edge, along a third axis."""
        return np.stack(ends.py_func(self.edges), axis=-1)

    def barcode(self) -> Barcode:
        stimuli = self.stimuli
        return Barcode(self.values[:, 0], self.values[:, 1], stimuli[:, 0], stimuli[:, 1])


def cross_bars(w: Filtration, v: Filtration) -> Bars:
    """The bars of `w` against `v`."""
    edges = paired_edges(w, v)
    values = np.empty(edges.shape)
    count, total = _measure((w.matrix, w.scale, w.rows), (v.matrix, v.scale, v.rows), edges, values)
    return Bars(edges[:count], values[:count], total)


@kernel
def _measure(w: Lengths, v: Lengths, edges: np.ndarray, values: np.ndarray) -> tuple[int, float]:
    """Move the bars that last in single precision to the front. Returns their count and length."""
    count, total = 0, 0.0
    for bar in range(len(edges)):
        first, last = edges[bar, 0], edges[bar, 1]
        birth, death = _length(v, first), _length(w, last) if last & IN_W else _length(v, last)
        if np.float32(death) > np.float32(birth):
            edges[count, 0], edges[count, 1] = first, last
            values[count, 0], values[count, 1] = birth, death
            count, total = count + 1, total + (death - birth)
    return count, total


@inlined
def _length(lengths: Lengths, edge: int) -> float:
    (matrix, scale, rows), (a, b) = lengths, ends(edge)
    return length(matrix, scale, rows[a], rows[b])
