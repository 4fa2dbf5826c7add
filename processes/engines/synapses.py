"""Delivering spikes through synapses that are stored by source."""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from lava_rsnn.foundation.compiling import inlined, kernel

from ..spikes import MAX_CHANNELS
from .vectors import LANES, prefetch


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
        if weights.shape[0] > MAX_CHANNELS:
            raise ValueError(f"Synapses end on {MAX_CHANNELS:,} neurons at most.")
        if not weights.has_canonical_format:
            raise ValueError("Each synapse must be stored once, in order: call sum_duplicates().")
        start = weights.indptr if chosen is None else np.searchsorted(chosen, weights.indptr)
        entries = slice(None) if chosen is None else chosen
        return cls(
            start.astype(np.uint64),
            weights.indices[entries].astype(np.uint16),
            weights.data[entries].astype(np.float32),
        )


@kernel
def deliver(synapses: Synapses, spiking: np.ndarray, first: int, arriving: np.ndarray) -> None:
    """Add the weights of the sources `first + spiking` to what is `arriving` at their targets."""
    start, target, weight = synapses
    for n, channel in enumerate(spiking):
        if n + 1 < len(spiking):
            _fetch_row(synapses, start[first + spiking[n + 1]])
        begin, end = start[first + channel], start[first + channel + 1]
        if end - begin == np.uint64(len(arriving)):  # It reaches every neuron, so this vectorises.
            for i in range(end - begin):
                arriving[i] += weight[begin + i]
        else:
            for k in range(begin, end):
                arriving[target[k]] += weight[k]


@inlined
def _fetch_row(synapses: Synapses, begin: int) -> None:
    """Ask for the first 128 synapses of a row. Past those, the CPU sees the pattern by itself."""
    for ahead in range(0, 128, LANES):
        prefetch(synapses.weight, begin + np.uint64(ahead))
    for ahead in range(0, 128, 2 * LANES):
        prefetch(synapses.target, begin + np.uint64(ahead))
