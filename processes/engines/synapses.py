"""Delivering spikes through synapses that are stored by delay, and then by source.

The input synapses of one delay are a *bundle*, and so are the recurrent ones. A bundle of delay d
is given the spikes of d steps ago, and from there on acts like synapses without delay. So nothing
else, be it delivery, STDP or the gradient, has to know of delays.

A short row would spend most of its time on guessing where it ends. So rows can be *padded* to whole
*strides* of 8 synapses, each of which a kernel takes without a branch.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from lava_rsnn.foundation.compiling import inlined

from ..circuit import Circuit
from .vectors import LANES, STRIDE, prefetch

_NEARLY_FULL = 0.8


class Bundles(NamedTuple):
    """The input's bundles, then the recurrent ones. Each has a row for each of its sources."""

    delay: np.ndarray
    first: np.ndarray  # Each bundle's first row, and then the number of rows.
    n_input: int

    @classmethod
    def of(cls, circuit: Circuit) -> "Bundles":
        parts = np.split(circuit.delay_steps, [circuit.weights.indptr[circuit.n_inputs]])
        delays = [np.flatnonzero(np.bincount(part)) if len(part) else [0] for part in parts]
        sizes = np.repeat([circuit.n_inputs, circuit.n_neurons], list(map(len, delays)))
        return cls(np.concatenate(delays), np.append(0, sizes.cumsum()), len(delays[0]))

    @property
    def depth(self) -> int:
        """How many steps of spikes have to be remembered."""
        return int(self.delay.max()) + 1

    def rows(self, circuit: Circuit) -> np.ndarray:
        """The row of each of the circuit's synapses."""
        source = circuit.sources
        if len(self.delay) == 2:
            return source
        recurrent = source >= circuit.n_inputs
        keys = self.delay + self.depth * (np.arange(len(self.delay)) >= self.n_input)
        bundle = np.searchsorted(keys, circuit.delay_steps + self.depth * recurrent)
        return self.first[bundle] + source - circuit.n_inputs * recurrent


class History(NamedTuple):
    """The spikes of a stimulus so far, as in `Spikes`. The last row is the latest step."""

    offsets: np.ndarray
    channel: np.ndarray


@register_jitable(forceinline=True)
def steps_ago(offsets: np.ndarray, delay: int) -> slice:
    """Where a `History` has the spikes of `delay` steps before its latest, if it goes that far."""
    end = len(offsets) - 1 - delay
    return slice(offsets[max(end - 1, 0)], offsets[max(end, 0)])


def stored_order(circuit: Circuit, synapses: np.ndarray) -> np.ndarray | slice:
    """What puts these sorted synapse numbers in the order of their rows."""
    if circuit.delays_ms is None:
        return slice(None)
    return np.argsort(Bundles.of(circuit).rows(circuit)[synapses], kind="stable")


class Synapses(NamedTuple):
    """The synapses of row `j` are `start[j]:start[j + 1]`.

    Indices are unsigned throughout the kernels, which spares Numba's check for negative ones.
    """

    start: np.ndarray
    target: np.ndarray
    weight: np.ndarray

    @classmethod
    def of(cls, circuit: Circuit, numbers: np.ndarray) -> "Synapses":
        """A copy of some of the circuit's synapses, whose `numbers` are in `stored_order`."""
        if not circuit.weights.has_canonical_format:
            raise ValueError("Each synapse must be stored once, in order: call sum_duplicates().")
        bundles = Bundles.of(circuit)
        start = np.searchsorted(bundles.rows(circuit)[numbers], np.arange(bundles.first[-1] + 1))
        return cls(
            start.astype(np.uint64),
            circuit.targets[numbers].astype(np.uint16),
            circuit.weights.data[numbers].astype(np.float32),
        )

    def padded(self, n_neurons: int) -> tuple["Synapses", np.ndarray]:
        """With weights of 0 that fill each row to whole strides, and the real synapses' places.

        A row that is nearly full is made so, with each synapse at the place of its target.
        """
        start = self.start.astype(np.int64)
        lengths = np.diff(start)
        is_full = (lengths > 0) & (_whole_strides(lengths) >= _NEARLY_FULL * n_neurons)
        new_start = np.append(0, _whole_strides(np.where(is_full, n_neurons, lengths)).cumsum())
        places = np.arange(start[-1]) + np.repeat((new_start - start)[:-1], lengths)
        if is_full.any():
            by_target = np.repeat(new_start[:-1], lengths) + self.target
            places = np.where(np.repeat(is_full, lengths), by_target, places)
        target = np.resize(np.arange(n_neurons, dtype=np.uint16), new_start[-1])
        weight = np.zeros(new_start[-1], np.float32)
        target[places], weight[places] = self.target, self.weight
        return Synapses(new_start.astype(np.uint64), target, weight), places


def _whole_strides(lengths: np.ndarray) -> np.ndarray:
    return lengths + -lengths % STRIDE


@inlined
def strides(start: np.ndarray, row: int) -> range:
    """The strides that make up a padded row."""
    begin, end = start[np.uint64(row)], start[np.uint64(row + 1)]
    return range(begin // np.uint64(STRIDE), end // np.uint64(STRIDE))


@inlined
def members(stride: np.uint64) -> range:
    """The synapses of a stride."""
    return range(stride * np.uint64(STRIDE), stride * np.uint64(STRIDE) + np.uint64(STRIDE))


@inlined
def deliver(synapses: Synapses, spiking: np.ndarray, first: int, arriving: np.ndarray) -> None:
    """Add the weights of the padded rows `first + spiking` to what is `arriving`."""
    start, target, weight = synapses
    for n, channel in enumerate(spiking):
        if n + 1 < len(spiking):
            _fetch_row(synapses, start[np.uint64(first + spiking[n + 1])])
        row = np.uint64(first + channel)
        if start[row + np.uint64(1)] - start[row] >= len(arriving):  # A full row vectorises.
            for i in range(np.uint64(len(arriving))):
                arriving[i] += weight[start[row] + i]
        else:
            for stride in strides(start, first + channel):
                for k in members(stride):
                    arriving[target[k]] += weight[k]


@inlined
def _fetch_row(synapses: Synapses, begin: int) -> None:
    """Ask for the first 128 synapses of a row. Past those, the CPU sees the pattern by itself."""
    for ahead in range(0, 128, LANES):
        prefetch(synapses.weight, begin + np.uint64(ahead))
    for ahead in range(0, 128, 2 * LANES):
        prefetch(synapses.target, begin + np.uint64(ahead))
