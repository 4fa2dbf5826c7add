"""A population of heterogeneous LIF neurons, as a Lava process."""

import math
from typing import Any

import numpy as np
from lava.magma.core.model.py.ports import PyInPort, PyOutPort
from lava.magma.core.model.py.type import LavaPyType
from lava.magma.core.process.ports.ports import InPort, OutPort
from numpy.typing import ArrayLike
from scipy import sparse

from ...circuit import Circuit
from ...competition import Competition
from ...engines.prepared import PreparedCircuit
from ...engines.stepping import fixed_step
from ...lif import Neurons, return_to_rest
from ...spikes import MAX_CHANNELS
from ..patches.discovery import model_of
from .base import NO_SPIKES, Process, ProcessModel, check_names, checked_shape
from .population import NEURON_VARIABLES, PER_NEURON, SharedNeurons, per_neuron
from .variables import shared


class HeterogeneousLIF(Process):
    """Leaky integrate-and-fire neurons, each with parameters of its own.

    `a_in` takes the weights that arrive in a step, and `s_out` gives that step's spikes. The
    variables are the voltage `v`, the current `u`, and each of the parameters.

    Args:
        shape: The shape of the population.
        dt_ms: The length of a step.
        competition: Groups in which only one neuron fires at a time.
        steps_per_trial: Return to rest after every so many steps.
        name: As for any Lava process.
        log_config: As for any Lava process.
        **parameters: Those of `Neurons.create`, each a scalar or an array of that shape.
    """

    def __init__(
        self,
        *,
        shape: tuple[int, ...],
        dt_ms: float = 1.0,
        competition: Competition | None = None,
        steps_per_trial: int | None = None,
        name: str | None = None,
        log_config: Any = None,
        **parameters: ArrayLike,
    ) -> None:
        check_names(parameters, PER_NEURON)
        self.shape = shape = checked_shape(shape)
        count = math.prod(shape)
        if count > MAX_CHANNELS:
            raise ValueError(f"A population has at most {MAX_CHANNELS:,} neurons, not {count:,}.")
        flat = {key: per_neuron(key, value, shape) for key, value in parameters.items()}
        neurons, no_synapses = Neurons.create(count, **flat), sparse.csc_array((count, count))
        prepared = PreparedCircuit.of(
            Circuit(neurons, no_synapses, competition or Competition(), dt_ms)
        )
        self._population = SharedNeurons(shape, neurons, shared(prepared))
        variables = self._population.variables()
        super().__init__(variables, steps_per_trial, name=name, log_config=log_config)
        self.a_in = InPort(shape=shape)
        self.s_out = OutPort(shape=shape)


@model_of(HeterogeneousLIF, NEURON_VARIABLES)
class HeterogeneousLIFModel(ProcessModel):
    a_in = LavaPyType(PyInPort.VEC_DENSE, float)
    s_out = LavaPyType(PyOutPort.VEC_DENSE, bool)

    def run_spk(self) -> None:
        population = self.process._population
        prepared, state, firing = population.prepared, population.state, population.firing
        state.arriving[:] = np.ravel(self.a_in.recv())
        n_firing = fixed_step(prepared, state, self.step, NO_SPIKES, NO_SPIKES, firing, None)
        self.s_out.send(population.spike_message(n_firing))
        if self.ends_trial:
            return_to_rest(prepared.constants, state)
