"""Backpropagation through time: one step of the engine's dynamics, run in reverse.

The forward pass is `simulate`, which notes each neuron's margin to its threshold. A spike is a step
function of that margin, and its derivative is replaced by SLAYER's surrogate:

    ∂spike/∂margin ≈ scale / (2·width) · exp(−|margin| / width)

No gradient passes through a reset or a refractory period.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from lava_rsnn.foundation.compiling import kernel

from ..circuit import Circuit
from ..lif import NeuronConstants
from ..spikes import Spikes
from ..stdp import half_to_the
from .synapses import Synapses


class Surrogate(NamedTuple):
    """SLAYER's `tau_rho`, in units of each neuron's threshold above reset, and its `scale_rho`."""

    width: float
    scale: float


class Adjoint(NamedTuple):
    """The loss's gradient with respect to the state after a step, each of shape (trial, neuron)."""

    voltage: np.ndarray
    current: np.ndarray


@kernel
def step_back(
    constants: NeuronConstants,
    surrogate: Surrogate,
    step: int,
    n_steps: np.ndarray,
    margins: np.ndarray,
    from_counts: np.ndarray,
    from_targets: np.ndarray,
    adjoint: Adjoint,
) -> None:
    """Turn the `adjoint` of the step after `step` into its own.

    Args:
        constants: The neurons.
        surrogate: The derivative of a spike.
        step: The step to go back through.
        n_steps: The length of each trial. Those that are shorter are passed over.
        margins: From `simulate`, of shape (trial, step, neuron).
        from_counts: The gradient of the window counts, of shape (trial, window, neuron).
        from_targets: The gradient of this step's spikes through the recurrent synapses.
        adjoint: Updated in place.
    """
    zero, one = np.float32(0), np.float32(1)
    width, area = np.float32(surrogate.width), np.float32(surrogate.scale / 2)
    for trial in range(len(n_steps)):
        if step >= n_steps[trial]:
            continue
        margin, recurrent = margins[trial, step], from_targets[trial]
        counted = from_counts[trial, step * from_counts.shape[1] // n_steps[trial]]
        voltage, current = adjoint.voltage[trial], adjoint.current[trial]
        for i in range(len(margin)):
            sharpness = one / (width * (constants.threshold[i] - constants.reset[i]))
            decay = half_to_the(abs(margin[i]) * sharpness * np.float32(np.log2(np.e)))
            carried = voltage[i] * np.float32((margin[i] < zero) & (margin[i] > -np.inf))
            voltage[i] = (counted[i] + recurrent[i]) * area * sharpness * decay + carried
        for i in range(len(margin)):
            leak = constants.membrane_decay[i]
            current[i] = current[i] * constants.synapse_decay[i] + voltage[i] * (one - leak)
            voltage[i] *= leak


@kernel
def credit_synapses(
    synapses: Synapses, spikes: tuple, first: int, step: int, current: np.ndarray
) -> None:
    """Add the gradient of their targets' `current` to the synapses of all that fired at `step`.

    Here `synapses.weight` holds the gradient, and the `spikes` are of the sources from `first` on.
    """
    start, target, gradient = synapses
    first_step, n_steps, offsets, channel = spikes
    for trial in range(len(n_steps)):
        if not 0 <= step < n_steps[trial]:
            continue
        row, of_target = first_step[trial] + step, current[trial]
        for spiking in channel[offsets[row] : offsets[row + 1]]:
            begin, end = start[first + spiking], start[first + spiking + 1]
            if end - begin == len(of_target):  # It reaches every neuron, so the loop vectorises.
                for k in range(begin, end):
                    gradient[k] += of_target[k - begin]
            else:
                for k in range(begin, end):
                    gradient[k] += of_target[target[k]]


def weight_gradient(
    circuit: Circuit,
    surrogate: Surrogate,
    times_recurrent: Callable[[np.ndarray], np.ndarray],
    stimuli: Spikes,
    response: Spikes,
    margins: np.ndarray,
    from_counts: np.ndarray,
) -> np.ndarray:
    """The gradient of each synapse's weight, given that of `response.window_counts`.

    `times_recurrent(x)` is the product `x @ circuit.recurrent_weights`. It is most of the work, so
    the caller brings its fastest one.
    """
    constants = circuit.neurons.constants(circuit.dt_ms)
    start, target, weight = Synapses.of(circuit.weights)
    gradient = Synapses(start, target, np.zeros_like(weight))
    adjoint = Adjoint(*np.zeros((2, len(stimuli), circuit.n_neurons), np.float32))
    inputs, fired = stimuli.arrays, response.arrays
    for step in reversed(range(stimuli.longest)):
        from_targets = times_recurrent(adjoint.current)
        step_back(
            constants, surrogate, step, stimuli.n_steps, margins, from_counts, from_targets, adjoint
        )
        credit_synapses(gradient, inputs, 0, step, adjoint.current)
        credit_synapses(gradient, fired, circuit.n_inputs, step - 1, adjoint.current)
    return gradient.weight
