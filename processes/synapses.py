"""Delivering spikes through synapses that are stored by source."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from .compiling import kernel


class Synapses(NamedTuple):
    """The synapses of source `j` are `start[j]:start[j + 1]`.

    Indices are unsigned throughout the kernels, which spares Numba's check for negative ones.
    """

    start: np.ndarray
    target: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, weights: sparse.csc_array, chosen: np.ndarray | None = None) -> "Synapses":
        """A copy of a `[post, pre]` matrix, or of its entries with the sorted numbers `chosen`."""
        start = weights.indptr if chosen is None else np.searchsorted(chosen, weights.indptr)
        entries = slice(None) if chosen is None else chosen
        return cls(
            start.astype(np.uint64),
            weights.indices[entries].astype(np.uint32),
            weights.data[entries].astype(np.float32),
        )


@kernel
def deliver(synapses: Synapses, spiking: np.ndarray, first: int, arriving: np.ndarray) -> None:
    """Add the weights of the sources `first + spiking` to what is `arriving` at their targets."""
    start, target, weight = synapses
    for channel in spiking:
        source = first + channel
        for k in range(start[source], start[source + 1]):
            arriving[target[k]] += weight[k]
