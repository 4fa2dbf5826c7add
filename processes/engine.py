"""The event-driven CPU engine: present stimuli to a circuit, with or without learning."""

from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from .circuit import Circuit, Plasticity
from .competition import compete
from .compiling import kernel, thread_count, threaded
from .homeostasis import Homeostasis, adapt_thresholds
from .lif import NeuronConstants, NeuronState, advance, fire, is_refractory, return_to_rest
from .normalisation import Normalisation, normalise
from .plastic_synapses import PlasticSynapses, forget_spikes, potentiate, transmit
from .spikes import Spikes
from .stdp import STDP
from .synapses import Synapses, deliver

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
    layer = _Layer.of(circuit, Synapses.of(circuit.weights))
    size = min(_batch_size(circuit, stimuli), -(-len(stimuli) // thread_count()))

    def respond(first: int) -> Spikes:
        batch = stimuli[first : first + size]
        state = NeuronState.at_rest(layer.constants)
        record = _Record.for_(circuit, batch)
        if margins is not None:
            record = record._replace(margins=margins[first : first + size])
        _simulate(layer, state, batch.arrays, record)
        return record.spikes(circuit, batch)

    return Spikes.concatenate(threaded(respond, range(0, max(len(stimuli), 1), max(size, 1))))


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
    plasticity = plasticity or Plasticity(np.empty(0, np.int64), STDP.create(0))
    fixed = np.delete(np.arange(circuit.weights.nnz), plasticity.synapses)
    layer = _Layer.of(circuit, Synapses.of(circuit.weights, fixed))
    learning = _Learning(
        PlasticSynapses.of(circuit.weights, plasticity.synapses, plasticity.rule, circuit.dt_ms),
        Normalisation.of(circuit, plasticity),
        Homeostasis(*map(float, homeostasis or Homeostasis(speed=0.0))),
        np.empty(circuit.n_neurons, np.int64),
    )
    state = NeuronState.at_rest(layer.constants)
    responses = []
    for batch in stimuli.batches(_batch_size(circuit, stimuli)) or [stimuli]:
        record = _Record.for_(circuit, batch)
        _learn(layer, state, batch.arrays, record, learning)
        responses.append(record.spikes(circuit, batch))

    weights = circuit.weights.data.copy()
    weights[plasticity.synapses] = learning.synapses.weight
    learned = circuit.with_weights(weights)
    if homeostasis:
        learned = learned.with_thresholds(layer.constants.threshold)
    return learned, Spikes.concatenate(responses)


def _batch_size(circuit: Circuit, stimuli: Spikes) -> int:
    return max(1, _SPIKES_PER_BATCH // (circuit.n_neurons * int(stimuli.n_steps.max(initial=1))))


class _Layer(NamedTuple):
    constants: NeuronConstants
    synapses: Synapses
    groups: tuple[int, int]
    n_inputs: int
    dt_ms: float

    @classmethod
    def of(cls, circuit: Circuit, fixed: Synapses) -> "_Layer":
        constants = circuit.neurons.constants(circuit.dt_ms)
        groups = astuple(circuit.competition)
        return cls(constants, fixed, groups, circuit.n_inputs, float(circuit.dt_ms))


class _Learning(NamedTuple):
    synapses: PlasticSynapses
    normalisation: Normalisation
    homeostasis: Homeostasis
    counts: np.ndarray


class _Record(NamedTuple):
    """The response so far, laid out as in `Spikes`."""

    offsets: np.ndarray
    neuron: np.ndarray
    margins: np.ndarray = np.empty((0, 0, 0), np.float32)

    @classmethod
    def for_(cls, circuit: Circuit, stimuli: Spikes) -> "_Record":
        steps = int(stimuli.n_steps.sum())
        return cls(
            np.zeros(steps + 1, np.int64), np.empty(steps * circuit.n_neurons + 8, np.uint16)
        )

    def spikes(self, circuit: Circuit, stimuli: Spikes) -> Spikes:
        neuron = self.neuron[: self.offsets[-1]].copy()
        return Spikes.from_steps(stimuli.n_steps, np.diff(self.offsets), neuron, circuit.n_neurons)


@kernel
def _simulate(layer: _Layer, state: NeuronState, stimuli: tuple, record: _Record) -> None:
    first_step, n_steps, offsets, channel = stimuli
    row = 0
    for trial in range(len(n_steps)):
        return_to_rest(layer.constants, state)
        fired = record.neuron[:0]
        for step in range(n_steps[trial]):
            at = first_step[trial] + step
            deliver(layer.synapses, channel[offsets[at] : offsets[at + 1]], 0, state.arriving)
            deliver(layer.synapses, fired, layer.n_inputs, state.arriving)
            _step(layer, state, record, trial, step, row)
            fired = record.neuron[record.offsets[row] : record.offsets[row + 1]]
            row += 1


@kernel
def _learn(
    layer: _Layer, state: NeuronState, stimuli: tuple, record: _Record, learning: _Learning
) -> None:
    first_step, n_steps, offsets, channel = stimuli
    plastic, normalisation, homeostasis, counts = learning
    row = 0
    for trial in range(len(n_steps)):
        return_to_rest(layer.constants, state)
        forget_spikes(plastic)
        counts[:] = 0
        fired = record.neuron[:0]
        for step in range(n_steps[trial]):
            at = first_step[trial] + step
            inputs = channel[offsets[at] : offsets[at + 1]]
            deliver(layer.synapses, inputs, 0, state.arriving)
            deliver(layer.synapses, fired, layer.n_inputs, state.arriving)
            transmit(plastic, inputs, 0, step, state.arriving)
            transmit(plastic, fired, layer.n_inputs, step, state.arriving)
            _step(layer, state, record, trial, step, row)
            fired = record.neuron[record.offsets[row] : record.offsets[row + 1]]
            potentiate(plastic, fired, step)
            for i in fired:
                counts[i] += 1
            row += 1
        normalise(normalisation, plastic)
        if homeostasis.speed and n_steps[trial]:
            adapt_thresholds(homeostasis, layer.constants, counts, n_steps[trial] * layer.dt_ms)


@kernel
def _step(
    layer: _Layer, state: NeuronState, record: _Record, trial: int, step: int, row: int
) -> None:
    """Integrate what has arrived, let those at threshold compete, and record who fires."""
    free = record.neuron[record.offsets[row] :]
    crossing = free[: advance(layer.constants, state, step, free)]
    if record.margins.size:
        _note_margins(layer.constants, state, step, record.margins[trial, step])
    fired = crossing[: compete(layer.constants, state, layer.groups, crossing)]
    fire(layer.constants, state, step, fired)
    record.offsets[row + 1] = record.offsets[row] + len(fired)


@kernel
def _note_margins(
    constants: NeuronConstants, state: NeuronState, step: int, margins: np.ndarray
) -> None:
    for i in range(len(margins)):
        margin = state.voltage[i] - constants.threshold[i]
        held = is_refractory(step, state.last_spike[i], constants.refractory_steps[i])
        margins[i] = np.float32(-np.inf) if held else margin
