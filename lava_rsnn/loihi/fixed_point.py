"""A circuit in the integers of Lava's `LIF` and `Sparse`.

    u ← u·(4095 − du) / 4096 + 64·(weights that arrive)
    v ← v·(4096 − dv) / 4096 + u + bias

A neuron fires when v > 64·vth, and v returns to 0. Both divisions round toward 0.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import sparse

DECAY_UNITY = 2**12
STATE_SHIFT = 6
"""`u` and `v` have this many more bits after the point than weights and thresholds."""
STATE_BITS = 24
INPUT_BITS = 16
MAX_MANTISSA = 254
MAX_EXPONENT = 7
MAX_BIAS_MANTISSA = 2**12 - 1


@dataclass(frozen=True, eq=False)
class Projection:
    """The synapses onto one class of neurons, from one class or, with no `source`, the input."""

    source: int | None
    target: int
    weights: sparse.csr_array

    @property
    def exponent(self) -> int:
        """Lava's `weight_exp`: the least that brings the largest weight into 8 bits."""
        return int(exponent_for(np.abs(self.weights.data).max(initial=0), MAX_MANTISSA))

    @property
    def step(self) -> int:
        """Weights are multiples of this. Where signs are mixed, the sign takes the lowest bit."""
        mixed = self.weights.data.min(initial=0) < 0 < self.weights.data.max(initial=0)
        return 2 ** (self.exponent + int(mixed))


@dataclass(frozen=True, eq=False)
class FixedPointCircuit:
    """Neurons in classes, each of which is one `LIF` process, and their synapses.

    Attributes:
        du: The decay of the current, for each class.
        dv: The decay of the voltage, for each class.
        vth: The threshold, for each class.
        neuron_class: The class of each neuron. Neurons keep their numbers.
        bias_mant: With `bias_exp`, each neuron's bias.
        bias_exp: The power of two that `bias_mant` is multiplied by.
        start_u: Each neuron's current at the start of a stimulus.
        start_v: Each neuron's voltage at the start of a stimulus.
        weights: As those of a `Circuit`, with their projection's exponent multiplied in.
    """

    du: np.ndarray
    dv: np.ndarray
    vth: np.ndarray
    neuron_class: np.ndarray
    bias_mant: np.ndarray
    bias_exp: np.ndarray
    start_u: np.ndarray
    start_v: np.ndarray
    weights: sparse.csc_array

    @property
    def n_neurons(self) -> int:
        return len(self.neuron_class)

    @property
    def n_inputs(self) -> int:
        return self.weights.shape[1] - self.n_neurons

    @property
    def members(self) -> list[np.ndarray]:
        """The neurons of each class."""
        return [np.flatnonzero(self.neuron_class == k) for k in range(len(self.vth))]

    def projections(self) -> Iterator[Projection]:
        """Each is one `Sparse` process. Only the input's may be empty: they join the classes."""
        rows, members = sparse.csr_array(self.weights), self.members
        columns: dict[int | None, np.ndarray] = {None: np.arange(self.n_inputs)}
        columns |= {k: self.n_inputs + neurons for k, neurons in enumerate(members)}
        for target, neurons in enumerate(members):
            onto_class = rows[neurons]
            for source, chosen in columns.items():
                block = onto_class[:, chosen]
                if block.nnz or source is None:
                    yield Projection(source, target, block)


def exponent_for(size: np.ndarray, max_mantissa: int) -> np.ndarray:
    """The least exponent of 0 or more with which a mantissa can reach `size`."""
    return np.ceil(np.log2(np.maximum(size / max_mantissa, 1))).astype(np.int32)
