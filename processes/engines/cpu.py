"""The event-driven CPU engine: present stimuli to a circuit, with or without learning."""

import math
from typing import NamedTuple

import numpy as np

from lava_rsnn.foundation.compiling import kernel
from lava_rsnn.foundation.threads import thread_count, thread_map

from ..circuit import Circuit, Plasticity
from ..homeostasis import Homeostasis
from ..lif import NeuronState, return_to_rest
from ..spikes import Spikes
from .prepared import Learning, PreparedCircuit, after_learning
from .stepping import end_stimulus, fixed_step, learning_step

# Room is reserved for every neuron to fire in every step of a batch, though little is touched.
_SPIKES_PER_BATCH = 2**25


def simulate(circuit: Circuit, stimuli: Spikes, margins: np.ndarray | None = None) -> Spikes:
    """The circuit's response to each stimulus, from rest and without learning.

    Args:
        circuit: The network.
        stimuli: Its input. They are shared out among threads.
        margins: For backpropagation, a float32 array of shape (stimulus, step, neuron) to fill
            with voltage minus threshold before any reset, and −∞ while refractory.
    """
    circuit.check_input(stimuli)
    shape = (len(stimuli), stimuli.longest, circuit.n_neurons)
    if margins is None:
        margins = np.empty((*shape[:2], 0), np.float32)
    elif margins.shape[::2] != shape[::2] or margins.shape[1] < stimuli.longest:
        raise ValueError(f"margins must be of shape {shape}, not {margins.shape}.")
    prepared = PreparedCircuit.of(circuit)
    rounds = len(stimuli) // (thread_count() * _batch_size(circuit, stimuli)) + 1
    size = max(1, math.ceil(len(stimuli) / (thread_count() * rounds)))

    def respond(first: int) -> Spikes:
        batch = stimuli[first : first + size]
        state, record = NeuronState.at_rest(prepared.constants), _Record.for_(circuit, batch)
        _simulate(prepared, state, batch.arrays, record, margins[first : first + size])
        return record.spikes(circuit, batch)

    return Spikes.concatenate(thread_map(respond, range(0, max(len(stimuli), 1), size)))


def learn(
    circuit: Circuit,
    stimuli: Spikes,
    plasticity: Plasticity | None = None,
    homeostasis: Homeostasis | None = None,
) -> tuple[Circuit, Spikes]:
    """Present the stimuli in order, each from rest, while weights and thresholds change.

    Returns:
        The changed circuit, and the spikes that it fired on the way.
    """
    circuit.check_input(stimuli)
    prepared = PreparedCircuit.of(circuit, plasticity)
    learning = Learning.of(circuit, plasticity, homeostasis)
    state = NeuronState.at_rest(prepared.constants)
    responses = []
    for batch in stimuli.batches(_batch_size(circuit, stimuli)) or [stimuli]:
        record = _Record.for_(circuit, batch)
        _learn(prepared, learning, state, batch.arrays, record)
        responses.append(record.spikes(circuit, batch))
    weight, threshold = learning.synapses.weight, prepared.constants.threshold
    learned = after_learning(circuit, plasticity, weight, homeostasis, threshold)
    return learned, Spikes.concatenate(responses)


def _batch_size(circuit: Circuit, stimuli: Spikes) -> int:
    return max(1, _SPIKES_PER_BATCH // (circuit.n_neurons * max(stimuli.longest, 1)))


class _Record(NamedTuple):
    """The response so far: the number of spikes in each step, and their neurons."""

    counts: np.ndarray
    neuron: np.ndarray

    @classmethod
    def for_(cls, circuit: Circuit, stimuli: Spikes) -> "_Record":
        steps = int(stimuli.n_steps.sum())
        return cls(np.empty(steps, np.int64), np.empty(steps * circuit.n_neurons + 8, np.uint16))

    def spikes(self, circuit: Circuit, stimuli: Spikes) -> Spikes:
        neuron = self.neuron[: self.counts.sum()].copy()
        return Spikes.from_steps(stimuli.n_steps, self.counts, neuron, circuit.n_neurons)


@kernel
def _simulate(
    prepared: PreparedCircuit,
    state: NeuronState,
    stimuli: tuple,
    record: _Record,
    margins: np.ndarray,
) -> None:
    first_step, n_steps, offsets, channel = stimuli
    counts, free = record
    for trial in range(len(n_steps)):
        fired = free[:0]
        for step in range(n_steps[trial]):
            row = first_step[trial] + step
            inputs = channel[offsets[row] : offsets[row + 1]]
            counts[step] = fixed_step(
                prepared, state, step, inputs, fired, free, margins[trial, step]
            )
            fired, free = free[: counts[step]], free[counts[step] :]
        counts = counts[n_steps[trial] :]
        return_to_rest(prepared.constants, state)


@kernel
def _learn(
    prepared: PreparedCircuit,
    learning: Learning,
    state: NeuronState,
    stimuli: tuple,
    record: _Record,
) -> None:
    first_step, n_steps, offsets, channel = stimuli
    counts, free = record
    for trial in range(len(n_steps)):
        fired = free[:0]
        for step in range(n_steps[trial]):
            row = first_step[trial] + step
            inputs = channel[offsets[row] : offsets[row + 1]]
            counts[step] = learning_step(prepared, learning, state, step, inputs, fired, free)
            fired, free = free[: counts[step]], free[counts[step] :]
        counts = counts[n_steps[trial] :]
        end_stimulus(prepared, learning, state, n_steps[trial])
