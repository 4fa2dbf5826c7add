"""A whole circuit as one Lava process with spike ports, which takes one kernel call a step."""

from dataclasses import replace
from typing import Any

import numpy as np
from lava.magma.core.model.py.ports import PyInPort, PyOutPort
from lava.magma.core.model.py.type import LavaPyType
from lava.magma.core.process.ports.ports import InPort, OutPort

from ...circuit import Circuit, Plasticity
from ...engines.stepping import end_stimulus, learning_step
from ...homeostasis import Homeostasis
from ...spikes import MAX_CHANNELS, Spikes
from ...stdp import STDP
from ..patches.discovery import model_of
from .base import NO_SPIKES, Process, ProcessModel, extended, spiking
from .connections import SYNAPSE_VARIABLES, Connections
from .population import NEURON_VARIABLES, SharedNeurons


class RecurrentNetwork(Process):
    """A circuit's input synapses, neurons and recurrent synapses, stepped as the engine does.

    `s_in` takes a step's spike counts, and `s_out` gives the spikes of that same step. The
    variables are those of `HeterogeneousLIF` and `HeterogeneousSTDP`, with the matrices laid out
    as `Circuit.weights`.

    Args:
        circuit: The network.
        plasticity: Which of its synapses learn. By default, none.
        homeostasis: How its thresholds move after each trial.
        steps_per_trial: Return to rest after every so many steps.
        name: As for any Lava process.
        log_config: As for any Lava process.
    """

    def __init__(
        self,
        circuit: Circuit,
        *,
        plasticity: Plasticity | None = None,
        homeostasis: Homeostasis | None = None,
        steps_per_trial: int | None = None,
        name: str | None = None,
        log_config: Any = None,
    ) -> None:
        plasticity = plasticity or Plasticity(np.empty(0, np.int64), STDP.create(0))
        if (homeostasis or plasticity.normalise) and steps_per_trial is None:
            raise ValueError("Homeostasis and normalisation follow a trial: give steps_per_trial.")
        if not 0 < circuit.n_inputs <= MAX_CHANNELS:
            raise ValueError(f"s_in has 1 to {MAX_CHANNELS:,} channels, not {circuit.n_inputs:,}.")
        self.shape = shape = (circuit.n_neurons,)
        self._connections = Connections(circuit, plasticity, homeostasis, circuit.weights)
        self._population = SharedNeurons(shape, circuit.neurons, self._connections.prepared)
        variables = self._population.variables() | self._connections.variables()
        super().__init__(variables, steps_per_trial, name=name, log_config=log_config)
        self.s_in = InPort(shape=(circuit.n_inputs,))
        self.s_out = OutPort(shape=shape)

    def circuit(self) -> Circuit:
        """The circuit as it now stands, with what it has learned."""
        return replace(self._connections.circuit(), neurons=self._population.neurons())


@model_of(RecurrentNetwork, NEURON_VARIABLES + SYNAPSE_VARIABLES)
class RecurrentNetworkModel(ProcessModel):
    s_in = LavaPyType(PyInPort.VEC_DENSE, float)
    s_out = LavaPyType(PyOutPort.VEC_DENSE, bool)

    _inputs = _fired = NO_SPIKES

    def run_spk(self) -> None:
        population, learning = self.process._population, self.process._connections.learning
        prepared, state, firing = population.prepared, population.state, population.firing
        depth = self.process._connections.depth
        inputs = self._inputs = extended(self._inputs, _channels(self.s_in.recv()), depth)
        n_firing = learning_step(prepared, learning, state, self.step, inputs, self._fired, firing)
        self.s_out.send(population.spike_message(n_firing))
        self._fired = extended(self._fired, firing[:n_firing], depth)
        if self.ends_trial:
            self._inputs = self._fired = NO_SPIKES
            end_stimulus(prepared, learning, state, self.process.steps_per_trial)


def _channels(counts: np.ndarray) -> np.ndarray:
    """Each channel as often as it fires."""
    channels = spiking(counts)
    if (counts[channels] == 1).all():
        return channels
    return Spikes.from_raster(counts[None, None]).channel
