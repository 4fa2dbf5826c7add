"""The neurons inside a Lava process: their state, and the variables that expose it."""

from dataclasses import fields
from functools import partial

import numpy as np
from numpy.typing import ArrayLike

from ...checks import one_each
from ...engines.prepared import PreparedCircuit
from ...lif import Neurons, NeuronState
from .variables import SharedVar, apply_change, shared

PER_NEURON = tuple(field.name for field in fields(Neurons))
NEURON_VARIABLES = ("v", "u", *PER_NEURON)


class SharedNeurons:
    """The neurons of a shared circuit. Kernels see them flat, and the variables in `shape`."""

    def __init__(self, shape: tuple[int, ...], neurons: Neurons, prepared: PreparedCircuit) -> None:
        self.shape, self.prepared = shape, prepared
        self.state = shared(NeuronState.at_rest(prepared.constants))
        self.firing = np.empty(len(neurons) + 8, np.uint16)  # As `fixed_step` needs it.
        self._values = {name: shared(getattr(neurons, name)) for name in PER_NEURON}
        self._values |= {"v": self.state.voltage, "u": self.state.current}

    def neurons(self, **changes: np.ndarray) -> Neurons:
        """The present parameters, with any `changes`."""
        return Neurons(**{name: self._read(name).ravel() for name in PER_NEURON} | changes)

    def variables(self) -> dict[str, SharedVar]:
        return {
            name: SharedVar(self.shape, partial(self._read, name), partial(self._write, name))
            for name in NEURON_VARIABLES
        }

    def spike_message(self, n_firing: int) -> np.ndarray:
        """What an output port sends for the last step."""
        message = np.zeros(self.shape, bool)
        message.put(self.firing[:n_firing], True)
        return message

    def _read(self, name: str) -> np.ndarray:
        values = self._values[name].astype(np.float64)
        if name == "threshold":  # Where homeostasis has moved it, the kernel's copy is the truth.
            adapted = self.prepared.constants.threshold
            values = np.where(values.astype(np.float32) == adapted, values, adapted)
        return values.reshape(self.shape)

    def _write(self, name: str, value: ArrayLike) -> None:
        values = per_neuron(name, value, self.shape)
        if name in PER_NEURON:
            before, after = self.neurons(), self.neurons(**{name: values})
            dt_ms = self.prepared.dt_ms
            apply_change(self.prepared.constants, before.constants(dt_ms), after.constants(dt_ms))
        self._values[name][:] = values


def per_neuron(name: str, value: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    """A scalar, or an array of the population's shape, as one flat value a neuron."""
    values = np.asarray(value)
    return one_each(name, values.ravel() if values.shape == shape else values, int(np.prod(shape)))
