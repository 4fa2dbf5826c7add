"""Leaky integrate-and-fire neurons, each with parameters of its own.

    τ_m dv/dt = −(v − v_rest) + I + bias        τ_s dI/dt = −I

An arriving spike adds its weight to `I`. At the threshold a neuron fires, is reset, and is held
there for its refractory period. Every back end calls the scalar functions here.
"""

from dataclasses import dataclass, fields
from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import ArrayLike

from lava_rsnn.foundation.compiling import inlined, kernel
from lava_rsnn.foundation.reprs import short_repr

from .checks import MAX_STEPS, check_step, one_each, require
from .engines.vectors import aligned

NEVER = -(2**30)
"""The step of the last spike of a neuron that has not fired."""

# An undriven current decays to this rather than into subnormal numbers, on which CPUs crawl.
_CURRENT_FLOOR = 1e-30


@dataclass(frozen=True, eq=False)
class Neurons:
    """The parameters of a population, one value a neuron. `Neurons.create` fills in defaults."""

    tau_membrane_ms: np.ndarray
    tau_synapse_ms: np.ndarray
    threshold: np.ndarray
    rest: np.ndarray
    reset: np.ndarray
    refractory_ms: np.ndarray
    bias: np.ndarray
    background: np.ndarray

    __repr__ = short_repr

    @classmethod
    def create(
        cls,
        count: int,
        *,
        tau_membrane_ms: ArrayLike = 10.0,
        tau_synapse_ms: ArrayLike = 10.0,
        threshold: ArrayLike = 1.0,
        rest: ArrayLike = 0.0,
        reset: ArrayLike = 0.0,
        refractory_ms: ArrayLike = 2.0,
        bias: ArrayLike = 0.0,
        background: ArrayLike = 0.0,
    ) -> "Neurons":
        """`count` neurons. Each parameter is a scalar, or one value a neuron.

        Args:
            count: The number of neurons.
            tau_membrane_ms: The membrane's time constant.
            tau_synapse_ms: The current's time constant. With 0, a spike acts for one step.
            threshold: The voltage at which a neuron fires.
            rest: The voltage at the start of a stimulus, and without input.
            reset: The voltage after a spike.
            refractory_ms: How long the voltage is held at `reset`, rounded to whole steps.
            bias: A constant current into the membrane.
            background: A weight that arrives at the synapse in every step, like a spike.
        """
        given = locals()
        return cls(*(one_each(field.name, given[field.name], count) for field in fields(cls)))

    def __post_init__(self) -> None:
        for field in fields(self):
            values = one_each(field.name, getattr(self, field.name), len(self))
            object.__setattr__(self, field.name, values)
        require("tau_membrane_ms", self.tau_membrane_ms, self.tau_membrane_ms > 0, "positive")
        require("tau_synapse_ms", self.tau_synapse_ms, self.tau_synapse_ms >= 0, "0 or more")
        require("refractory_ms", self.refractory_ms, self.refractory_ms >= 0, "0 or more")
        above = self.threshold.astype(np.float32) > self.reset.astype(np.float32)
        require("threshold", self.threshold, above, "above the reset")

    def __len__(self) -> int:
        return len(self.tau_membrane_ms)

    def constants(self, dt_ms: float) -> "NeuronConstants":
        """The parameters as the kernels use them, for steps of `dt_ms`."""
        check_step(dt_ms)
        with np.errstate(divide="ignore"):
            synapse_decay = np.exp(-dt_ms / self.tau_synapse_ms)
        constants = NeuronConstants(
            membrane_decay=np.exp(-dt_ms / self.tau_membrane_ms).astype(np.float32),
            synapse_decay=synapse_decay.astype(np.float32),
            threshold=self.threshold.astype(np.float32),
            rest=self.rest.astype(np.float32),
            equilibrium=(self.rest + self.bias).astype(np.float32),
            reset=self.reset.astype(np.float32),
            refractory_steps=np.rint(self.refractory_ms / dt_ms)
            .clip(0, MAX_STEPS)
            .astype(np.int32),
            background=(self.background + _CURRENT_FLOOR).astype(np.float32),
        )
        return NeuronConstants(*map(aligned, constants))


class NeuronConstants(NamedTuple):
    """Per-step constants, one value a neuron."""

    membrane_decay: np.ndarray
    synapse_decay: np.ndarray
    threshold: np.ndarray
    rest: np.ndarray
    equilibrium: np.ndarray
    reset: np.ndarray
    refractory_steps: np.ndarray
    background: np.ndarray


class NeuronState(NamedTuple):
    """What changes from step to step, one value a neuron.

    `arriving` sums single-precision weights in double precision. That sum is exact for all
    practical purposes, so the order in which a back end delivers spikes does not matter.
    """

    voltage: np.ndarray
    current: np.ndarray
    arriving: np.ndarray
    last_spike: np.ndarray
    crossed: np.ndarray  # One byte a neuron, padded so that it can be scanned 8 at a time.
    busy: np.ndarray  # Scratch space for the groups of 8 in which a neuron has crossed.

    @classmethod
    def at_rest(cls, constants: NeuronConstants) -> "NeuronState":
        count = len(constants.rest)
        state = cls(
            voltage=np.empty(count, np.float32),
            current=np.empty(count, np.float32),
            arriving=np.empty(count, np.float64),
            last_spike=np.empty(count, np.int32),
            crossed=np.zeros(count + -count % 8, np.uint8),
            busy=np.empty(count // 8 + 1, np.uint32),
        )
        return_to_rest(constants, state)
        return cls(*map(aligned, state))


@register_jitable
def integrate(voltage: Any, current: Any, equilibrium: Any, membrane_decay: Any) -> Any:
    """The membrane equation, solved exactly over one step of constant current."""
    goal = equilibrium + current
    return goal + (voltage - goal) * membrane_decay


@register_jitable
def drive(current: Any, arriving: Any, synapse_decay: Any, background: Any) -> Any:
    """The synaptic current of this step, from that of the last and the weights that arrive."""
    return current * synapse_decay + background + arriving


@register_jitable
def is_refractory(step: Any, last_spike: Any, refractory_steps: Any) -> Any:
    return last_spike >= np.int32(step - refractory_steps)


@register_jitable(forceinline=True)
def drive_neuron(constants: NeuronConstants, state: NeuronState, i: int) -> None:
    """Take what has arrived at neuron `i` into its current."""
    decay, background = constants.synapse_decay[i], constants.background[i]
    state.current[i] = drive(state.current[i], np.float32(state.arriving[i]), decay, background)
    state.arriving[i] = 0.0


@register_jitable(forceinline=True)
def integrate_neuron(constants: NeuronConstants, state: NeuronState, i: int, step: int) -> None:
    """Move the voltage of neuron `i` on by one step, and mark whether it is at its threshold."""
    free = integrate(
        state.voltage[i], state.current[i], constants.equilibrium[i], constants.membrane_decay[i]
    )
    reset = constants.reset[i]
    held = is_refractory(step, state.last_spike[i], constants.refractory_steps[i])
    voltage = reset if held else free
    state.voltage[i] = voltage
    state.crossed[i] = voltage >= constants.threshold[i]


@register_jitable(forceinline=True)
def fire_neuron(constants: NeuronConstants, state: NeuronState, i: int, step: int) -> None:
    state.voltage[i] = constants.reset[i]
    state.last_spike[i] = step


@register_jitable(forceinline=True)
def rest_neuron(constants: NeuronConstants, state: NeuronState, i: int) -> None:
    state.voltage[i] = constants.rest[i]
    state.current[i] = 0.0
    state.arriving[i] = 0.0
    state.last_spike[i] = NEVER


@kernel
def return_to_rest(constants: NeuronConstants, state: NeuronState) -> None:
    for i in range(len(state.voltage)):
        rest_neuron(constants, state, i)


@inlined
def advance(constants: NeuronConstants, state: NeuronState, step: int, crossing: np.ndarray) -> int:
    """Move every neuron on by one step. List those at threshold in `crossing`, and count them."""
    for i in range(len(state.voltage)):
        drive_neuron(constants, state, i)
    for i in range(len(state.voltage)):
        integrate_neuron(constants, state, i, step)
    # Both lists are written in full and grow only where they should, so no branch is mispredicted.
    octets, n_busy, count = state.crossed.view(np.uint64), np.uint64(0), np.uint64(0)
    for octet in range(len(octets)):
        state.busy[n_busy] = octet
        n_busy += np.uint64(octets[octet] != 0)
    for octet in state.busy[:n_busy]:
        for place in range(8):
            neuron = np.uint64(8 * octet + place)
            crossing[count] = neuron
            count += state.crossed[neuron]
    return int(np.int64(count))


@inlined
def fire(constants: NeuronConstants, state: NeuronState, step: int, firing: np.ndarray) -> None:
    for i in firing:
        fire_neuron(constants, state, i, step)


@inlined
def note_margins(
    constants: NeuronConstants, state: NeuronState, step: int, margins: np.ndarray
) -> None:
    """Fill `margins`, unless it is empty, with voltage minus threshold: −∞ while refractory."""
    for i in range(len(margins)):
        margin = state.voltage[i] - constants.threshold[i]
        held = is_refractory(step, state.last_spike[i], constants.refractory_steps[i])
        margins[i] = np.float32(-np.inf) if held else margin
