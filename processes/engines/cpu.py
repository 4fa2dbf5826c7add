"""The event-driven CPU engine: present stimuli to a circuit, with or without learning."""

import math
from collections.abc import Callable

import numpy as np

from lava_rsnn.foundation.compiling import kernel
from lava_rsnn.foundation.threads import thread_count, thread_map

from ..circuit import Circuit, Plasticity
from ..homeostasis import Homeostasis
from ..lif import NeuronState, return_to_rest
from ..spikes import Spikes
from .prepared import Learning, PreparedCircuit, after_learning
from .stepping import end_stimulus, take_fixed_step, take_learning_step
from .synapses import History

# Room is reserved for every neuron to fire in every step of a batch, though little is touched.
_SPIKES_PER_BATCH = 2**25


def simulate(circuit: Circuit, stimuli: Spikes, margins: np.ndarray | None = None) -> Spikes:
    """The circuit's response to each stimulus, from rest and without learning.

    Args:
        circuit: The network.
        stimuli: Its input. They are shared out among threads.
        margins: A float32 array of shape (stimulus, step, neuron) to fill with voltage minus
            threshold before any reset, and −∞ while refractory.

    Returns:
        The spikes of the neurons, one trial for each stimulus.

    Examples:
        >>> from lava_rsnn.processes import Neurons
        >>> circuit = Circuit.create(Neurons.create(3), np.ones((3, 2)), np.zeros((3, 3)))
        >>> simulate(circuit, Spikes.from_raster(np.ones((1, 20, 2))))
        Spikes(1 trials, 3 channels, up to 20 steps of 1 ms, 18 spikes)
    """
    stimuli = circuit.as_input(stimuli)
    shape = (len(stimuli), stimuli.longest, circuit.n_neurons)
    if margins is None:
        margins = np.empty((*shape[:2], 0), np.float32)
    elif margins.shape[::2] != shape[::2] or margins.shape[1] < stimuli.longest:
        raise ValueError(f"margins must be of shape {shape}, not {margins.shape}.")
    prepared = PreparedCircuit.of(circuit)
    rounds = len(stimuli) // (thread_count() * _batch_size(circuit, stimuli)) + 1
    size = max(1, math.ceil(len(stimuli) / (thread_count() * rounds)))
    parts = [slice(first, first + size) for first in range(0, max(len(stimuli), 1), size)]

    def respond(part: slice) -> Spikes:
        batch, state = stimuli[part], NeuronState.at_rest(prepared.constants)
        record = _room_for(prepared, batch)
        _simulate(prepared, state, batch.arrays, record, margins[part])
        return _recorded(prepared, batch, record)

    return Spikes.concatenate(thread_map(respond, parts))


def learn(
    circuit: Circuit,
    stimuli: Spikes,
    plasticity: Plasticity | None = None,
    homeostasis: Homeostasis | None = None,
    *,
    watch: Callable[[Circuit], object] | None = None,
    watch_every: int = 100,
) -> tuple[Circuit, Spikes]:
    """Present the stimuli in order, each from rest, while weights and thresholds change.

    Args:
        circuit: The network at the start. It is not changed.
        stimuli: Its input.
        plasticity: Which synapses learn, and how.
        homeostasis: How the thresholds move between stimuli.
        watch: Is given the circuit as it stands, which does not alter the result.
        watch_every: The number of stimuli between those calls.

    Returns:
        The changed circuit, and the spikes that it fired on the way.
    """
    stimuli = circuit.as_input(stimuli)
    prepared = PreparedCircuit.of(circuit, plasticity)
    learning = Learning.of(circuit, plasticity, homeostasis)
    state = NeuronState.at_rest(prepared.constants)

    def as_it_stands() -> Circuit:
        weight, threshold = learning.synapses.weight, prepared.constants.threshold
        return after_learning(circuit, plasticity, weight, homeostasis, threshold)

    responses = []
    for stretch in (watch and stimuli.batches(watch_every)) or [stimuli]:
        for batch in stretch.batches(_batch_size(circuit, stimuli)) or [stretch]:
            record = _room_for(prepared, batch)
            _learn(prepared, learning, state, batch.arrays, record)
            responses.append(_recorded(prepared, batch, record))
        if watch and len(stretch):
            watch(as_it_stands())
    return as_it_stands(), Spikes.concatenate(responses)


def _batch_size(circuit: Circuit, stimuli: Spikes) -> int:
    return max(1, _SPIKES_PER_BATCH // (circuit.n_neurons * max(stimuli.longest, 1)))


def _room_for(prepared: PreparedCircuit, stimuli: Spikes) -> History:
    steps = int(stimuli.n_steps.sum())
    n_spikes = steps * len(prepared.constants.rest)
    return History(np.zeros(steps + 1, np.int64), np.empty(n_spikes + 8, np.uint16))


def _recorded(prepared: PreparedCircuit, stimuli: Spikes, record: History) -> Spikes:
    lengths, neuron = stimuli.n_steps, record.channel[: record.offsets[-1]].copy()
    n_neurons = len(prepared.constants.rest)
    return Spikes(
        lengths.cumsum() - lengths, lengths, record.offsets, neuron, n_neurons, prepared.dt_ms
    )


@kernel
def _simulate(
    prepared: PreparedCircuit,
    state: NeuronState,
    stimuli: tuple,
    record: History,
    margins: np.ndarray,
) -> None:
    first_step, n_steps, offsets, channel = stimuli
    ends, neuron = record
    for trial in range(len(n_steps)):
        rows = offsets[first_step[trial] :]
        for step in range(n_steps[trial]):
            inputs, fired = History(rows[: step + 2], channel), History(ends[: step + 1], neuron)
            room, margin = neuron[ends[step] :], margins[trial, step]
            count = take_fixed_step(prepared, state, step, inputs, fired, room, margin)
            ends[step + 1] = ends[step] + count
        ends = ends[n_steps[trial] :]
        return_to_rest(prepared.constants, state)


@kernel
def _learn(
    prepared: PreparedCircuit,
    learning: Learning,
    state: NeuronState,
    stimuli: tuple,
    record: History,
) -> None:
    first_step, n_steps, offsets, channel = stimuli
    ends, neuron = record
    for trial in range(len(n_steps)):
        rows = offsets[first_step[trial] :]
        for step in range(n_steps[trial]):
            inputs, fired = History(rows[: step + 2], channel), History(ends[: step + 1], neuron)
            room = neuron[ends[step] :]
            count = take_learning_step(prepared, learning, state, step, inputs, fired, room)
            ends[step + 1] = ends[step] + count
        ends = ends[n_steps[trial] :]
        end_stimulus(prepared, learning, state, n_steps[trial])
