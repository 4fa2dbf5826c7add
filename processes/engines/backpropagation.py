"""Backpropagation through time, with the stimuli shared out among vectors and threads."""

from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple

import numpy as np

from lava_rsnn.foundation.threads import blocks, thread_map

from ..circuit import Circuit
from ..lif import NeuronConstants
from ..spikes import Spikes
from .backward import Gradient, Surrogate, run_backward
from .forward import Tape, run_forward
from .synapses import Bundles, Synapses, stored_order
from .vectors import LANES


class Backpropagation:
    """A circuit's spike counts as a differentiable function of some weights and of its decays.

    Args:
        circuit: The network, without competition.
        trained: The sorted numbers of the synapses that have a gradient.
        surrogate: The gradient of a spike.
        windows: Spikes are counted in this many equal parts of each stimulus.
    """

    def __init__(
        self, circuit: Circuit, trained: np.ndarray, surrogate: Surrogate, windows: int
    ) -> None:
        if circuit.competition.n_competing:
            raise ValueError("Winner-take-all has no gradient: use a circuit without competition.")
        self.circuit, self.trained, self.windows = circuit, trained, windows
        self.surrogate = Surrogate(*map(float, surrogate))
        self._constants = circuit.neurons.constants(circuit.dt_ms)
        self._bundles = Bundles.of(circuit)
        self._every = _Layout.of(circuit, np.arange(circuit.weights.nnz), trained)
        self._trained = _Layout.of(circuit, trained, slice(None))

    def forward(
        self, stimuli: Spikes, weights: np.ndarray, decays: np.ndarray | None = None
    ) -> "Pass":
        """Run with these trained `weights` and, if given, `decays` of shape (2, neuron)."""
        stimuli, constants = self.circuit.as_input(stimuli), self._constants
        if decays is not None:
            membrane, synapse = np.ascontiguousarray(decays, np.float32)
            constants = constants._replace(membrane_decay=membrane, synapse_decay=synapse)
        by_length = np.argsort(stimuli.n_steps, kind="stable")  # A vector costs its longest.
        parts = [by_length[start:stop] for start, stop in blocks(len(stimuli), LANES)]
        network = constants, self._bundles, self._every.holding(weights)
        tapes = thread_map(lambda part: run_forward(*network, stimuli[part], self.windows), parts)
        trained = self._trained.holding(weights)
        return Pass(self, constants, trained, parts, tapes, decays is not None)


class _Layout(NamedTuple):
    """Padded synapses, and the places among them of those that are trained."""

    synapses: Synapses
    places: np.ndarray

    @classmethod
    def of(cls, circuit: Circuit, numbers: np.ndarray, trained: np.ndarray | slice) -> "_Layout":
        order = np.arange(len(numbers))[stored_order(circuit, numbers)]
        synapses, places = Synapses.of(circuit, numbers[order]).padded(circuit.n_neurons)
        return cls(synapses, places[np.argsort(order)][trained])

    def holding(self, weights: np.ndarray) -> Synapses:
        weight = self.synapses.weight.copy()
        weight[self.places] = weights
        return self.synapses._replace(weight=weight)


@dataclass(frozen=True, eq=False)
class Pass:
    """A forward pass: the numbers of the stimuli in each vector, and its tape."""

    of: Backpropagation
    constants: NeuronConstants
    synapses: Synapses
    parts: list[np.ndarray]
    tapes: list[Tape]
    with_decays: bool

    def counts(self) -> np.ndarray:
        """Of shape (stimulus, window, neuron)."""
        counts = np.concatenate([tape.counts for tape in self.tapes])
        return counts[np.argsort(np.concatenate(self.parts))]

    def gradient(self, from_counts: np.ndarray) -> Gradient:
        """Given that of the `counts`. The sums do not depend on the number of threads."""
        network = self.constants, self.of._bundles, self.synapses, self.of.surrogate

        def of_part(index: int) -> Gradient:
            own = np.ascontiguousarray(from_counts[self.parts[index]], np.float32)
            return run_backward(*network, self.tapes[index], own, self.with_decays)

        credits, decays = zip(*thread_map(of_part, range(len(self.parts))), strict=True)
        return Gradient(reduce(np.add, credits)[self.of._trained.places], np.sum(decays, axis=0))
