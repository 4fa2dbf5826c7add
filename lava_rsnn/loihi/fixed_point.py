"""A circuit in the integers of Lava's `LIF`, `Sparse` and `DelaySparse`.

    u ← u·(4095 − du) / 4096 + 64·(weights that arrive)
    v ← v·(4096 − dv) / 4096 + u + bias

A neuron fires when v > 64·vth, and v returns to 0. Both divisions round toward 0.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from lava_rsnn.processes import Circuit, Neurons

DECAY_UNITY = 2**12
STATE_SHIFT = 6
"""`u` and `v` have this many more bits after the point than weights and thresholds."""
STATE_BITS = 24
INPUT_BITS = 16
MAX_MANTISSA = 254
MAX_EXPONENT = 7
MAX_BIAS_MANTISSA = 2**12 - 1
MAX_DELAY = 62
"""In steps, on top of the one that every projection takes."""


@dataclass(frozen=True, eq=False)
class Projection:
    """Synapses onto one class of neurons, from one class or, with no `source`, the input.

    `synapses` holds their numbers in the circuit, in the order of `weights.data` and `delays`.
    """

    source: int | None
    target: int
    synapses: np.ndarray
    weights: sparse.csr_array
    delays: np.ndarray

    @property
    def exponent(self) -> int:
        """Lava's `weight_exp`: the least that brings the largest weight into 8 bits."""
        return int(exponent_for(np.abs(self.weights.data).max(initial=0), MAX_MANTISSA))

    @property
    def step(self) -> int:
        """Weights are multiples of this. Where signs are mixed, the sign takes the lowest bit."""
        mixed = self.weights.data.min(initial=0) < 0 < self.weights.data.max(initial=0)
        return 2 ** (self.exponent + int(mixed))

    def only(self, chosen: np.ndarray) -> "Projection":
        """The synapses of a mask."""
        starts = np.append(0, np.cumsum(chosen))[self.weights.indptr]
        layout = self.weights.data[chosen], self.weights.indices[chosen], starts
        weights = sparse.csr_array(layout, self.weights.shape)
        return Projection(
            self.source, self.target, self.synapses[chosen], weights, self.delays[chosen]
        )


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
        delays: Those of the synapses in whole steps, in the order of `weights.data`.
        dt_ms: The time that a step stands for.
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
    delays: np.ndarray
    dt_ms: float

    def __repr__(self) -> str:
        return (
            f"FixedPointCircuit({self.n_inputs} inputs, {self.n_neurons} neurons in "
            f"{len(self.vth)} classes, {self.weights.nnz} synapses)"
        )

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

    @property
    def longest_delays(self) -> tuple[int, int]:
        """That of the input synapses, and that of the recurrent ones."""
        from_input, recurrent = np.split(self.delays, [self.weights.indptr[self.n_inputs]])
        return int(from_input.max(initial=0)), int(recurrent.max(initial=0))

    @cached_property
    def graph(self) -> Circuit:
        """The synapses as the engine takes them. Single precision holds every weight exactly."""
        weights = self.weights.astype(np.float32)
        return Circuit(Neurons.create(self.n_neurons), weights, delays_ms=self.delays)

    def projections(self) -> Iterator[Projection]:
        """Each is one Lava process: a block, or its weights that are too fine for that block."""
        for block in self.blocks():
            is_fine = block.weights.data % block.step != 0
            yield block.only(~is_fine)
            if is_fine.any():
                yield block.only(is_fine)

    def blocks(self) -> Iterator[Projection]:
        """All synapses between two classes. The input's may be empty: they join the classes."""
        layout = np.arange(self.weights.nnz), self.weights.indices, self.weights.indptr
        numbers, members = sparse.csc_array(layout, self.weights.shape).tocsr(), self.members
        columns: dict[int | None, np.ndarray] = {None: np.arange(self.n_inputs)}
        columns |= {k: self.n_inputs + neurons for k, neurons in enumerate(members)}
        for target, neurons in enumerate(members):
            onto_class = numbers[neurons]
            for source, chosen in columns.items():
                block = onto_class[:, chosen]
                if block.nnz or source is None:
                    synapses, block.data = block.data, self.weights.data[block.data]
                    yield Projection(source, target, synapses, block, self.delays[synapses])


def exponent_for(size: np.ndarray, max_mantissa: int) -> np.ndarray:
    """The least exponent of 0 or more with which a mantissa can reach `size`."""
    return np.ceil(np.log2(np.maximum(size / max_mantissa, 1))).astype(np.int32)
