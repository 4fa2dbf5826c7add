"""The backward pass of backpropagation: the dynamics in reverse, for one vector of stimuli.

A spike is a step function of the neuron's margin to its threshold, and its derivative is replaced
by SLAYER's surrogate:

    ∂spike/∂margin ≈ scale / (2·width) · exp(−|margin| / width)

No gradient passes through a reset, a refractory period or a synapse that is not trained.
"""

from typing import NamedTuple

import numpy as np

from lava_rsnn.foundation.compiling import inlined, kernel

from ..lif import NeuronConstants
from ..stdp import half_to_the
from .forward import Tape, reaching, window_ending
from .synapses import Bundles, Synapses, members, strides
from .vectors import (
    LANES,
    Vector,
    add_dots,
    multiply_add,
    prefetch,
    row,
    set_row,
    spread,
    where,
    zero_vectors,
)

_NEGLIGIBLE = 1e-20  # A gradient is cut off here, before it becomes subnormal.


class Surrogate(NamedTuple):
    """The gradient of a spike.

    Attributes:
        width: SLAYER's `tau_rho`, in units of each neuron's threshold above reset.
        scale: Its `scale_rho`.
        recurrent: A factor on the gradient that returns through recurrent synapses.
    """

    width: float
    scale: float
    recurrent: float = 1.0


class Gradient(NamedTuple):
    """Of the trained weights, and of the membrane's and the synapse's decay in each neuron."""

    weights: np.ndarray
    decays: np.ndarray


class Adjoint(NamedTuple):
    """The loss's gradient with respect to each neuron's state, a vector for each neuron."""

    voltage: np.ndarray
    current: np.ndarray  # (step, neuron): a ring of as many steps as the delays span.
    from_counts: np.ndarray  # Of a spike, through the count of its window,
    from_targets: np.ndarray  # and through its synapses.
    closeness: np.ndarray  # Scratch space for the surrogate's exponential.
    decays: np.ndarray  # (2, neuron): summed over the steps. Empty if it is not wanted.


def run_backward(
    constants: NeuronConstants,
    bundles: Bundles,
    synapses: Synapses,
    surrogate: Surrogate,
    tape: Tape,
    from_counts: np.ndarray,
    with_decays: bool,
) -> Gradient:
    """The gradient of the trained `synapses`, given that of the tape's counts."""
    n = len(constants.rest)
    adjoint = Adjoint(
        voltage=zero_vectors(n),
        current=zero_vectors(bundles.delay[bundles.n_input :].max() + 2, n),
        from_counts=zero_vectors(n),
        from_targets=zero_vectors(n),
        closeness=zero_vectors(n),
        decays=zero_vectors(2, n * with_decays),
    )
    credit = np.zeros_like(synapses.weight)
    _run(constants, bundles, synapses, surrogate, tape, from_counts, adjoint, credit)
    return Gradient(credit, adjoint.decays.sum(axis=2))


@kernel
def _run(
    constants: NeuronConstants,
    bundles: Bundles,
    synapses: Synapses,
    surrogate: Surrogate,
    tape: Tape,
    from_counts: np.ndarray,
    adjoint: Adjoint,
    credit: np.ndarray,
) -> None:
    for step in range(len(tape.margins) - 1, -1, -1):
        for lane, n_steps in enumerate(tape.n_steps):
            window = window_ending(step, n_steps, from_counts.shape[1])
            if window >= 0:
                for i in range(from_counts.shape[2]):
                    adjoint.from_counts[i, lane] = from_counts[lane, window, i]
        if surrogate.recurrent:
            _from_targets(bundles, synapses, step, adjoint, tape.margins[step])
        _closeness(tape.margins[step], surrogate.width, adjoint.closeness)
        _step_back(constants, surrogate, tape.margins, step, adjoint)
        if adjoint.decays.size:
            _credit_decays(constants, tape.margins, step, adjoint)
        current = adjoint.current[step % len(adjoint.current)]
        for bundle in range(len(bundles.delay)):
            (_, channel, counts), entries = reaching(bundles, bundle, tape, step)
            first = bundles.first[bundle]
            _credit_synapses(synapses, first, channel[entries], counts[entries], current, credit)


@kernel
def _from_targets(
    bundles: Bundles, synapses: Synapses, step: int, adjoint: Adjoint, margins: np.ndarray
) -> None:
    """The gradient of this step's spikes, from the currents that they go on to drive.

    Meanwhile the step's `margins`, which are needed next, are fetched from memory.
    """
    (start, target, weight), out = synapses, adjoint.from_targets
    for bundle in range(bundles.n_input, len(bundles.delay)):
        current = adjoint.current[(step + 1 + bundles.delay[bundle]) % len(adjoint.current)]
        first, is_first = bundles.first[bundle], bundle == bundles.n_input
        for source in range(len(out)):
            prefetch(margins, source * LANES)
            total = spread(0) if is_first else row(out, source)
            for stride in strides(start, first + source):
                part = spread(0)  # Apart from the total, so that strides overlap in the CPU.
                for k in members(stride):
                    part = multiply_add(row(current, target[k]), weight[k], part)
                total += part
            set_row(out, source, total)


@kernel
def _closeness(margins: np.ndarray, width: float, out: np.ndarray) -> None:
    """exp(−|margin| / width)."""
    halvings = np.float32(np.log2(np.e) / width)
    for i in range(margins.size):
        out.flat[i] = half_to_the(abs(margins.flat[i]) * halvings)


@kernel
def _step_back(
    constants: NeuronConstants,
    surrogate: Surrogate,
    margins: np.ndarray,
    step: int,
    adjoint: Adjoint,
) -> None:
    """Turn the adjoints of the step after `step` into its own."""
    ring, peak = adjoint.current, np.float32(surrogate.scale / (2 * surrogate.width))
    now, later = ring[step % len(ring)], ring[(step + 1) % len(ring)]
    for i in range(np.uint64(len(now))):
        decay, margin = constants.membrane_decay[i], row(margins[step], i)
        slope = row(adjoint.closeness, i) * (peak / (constants.threshold[i] - constants.reset[i]))
        of_spike = row(adjoint.from_counts, i) + row(adjoint.from_targets, i) * surrogate.recurrent
        integrates = (margin < 0) & (margin > -np.inf)
        voltage = _flushed(of_spike * slope + where(integrates, row(adjoint.voltage, i) * decay, 0))
        current = row(later, i) * constants.synapse_decay[i] + voltage * (np.float32(1) - decay)
        set_row(adjoint.voltage, i, voltage)
        set_row(now, i, _flushed(current))


@inlined
def _flushed(gradient: Vector) -> Vector:
    return where(abs(gradient) < _NEGLIGIBLE, 0, gradient)


@kernel
def _credit_decays(
    constants: NeuronConstants, margins: np.ndarray, step: int, adjoint: Adjoint
) -> None:
    """`integrate`, solved for the current, gives it from the voltage before and after the step."""
    later = adjoint.current[(step + 1) % len(adjoint.current)]
    of_membrane, of_synapse = adjoint.decays[0], adjoint.decays[1]
    for i in range(len(later)):
        threshold, reset = constants.threshold[i], constants.reset[i]
        before, margin = spread(constants.rest[i]), row(margins[step], i)
        if step:
            earlier = row(margins[step - 1], i)
            before = where(earlier >= 0, reset, earlier * (threshold - reset) + threshold)
        after, runs = margin * (threshold - reset) + threshold, margin > -np.inf
        gap = (before - after) / (1 - constants.membrane_decay[i])
        current = before - gap - constants.equilibrium[i]
        set_row(of_membrane, i, row(of_membrane, i) + where(runs, row(adjoint.voltage, i) * gap, 0))
        set_row(of_synapse, i, row(of_synapse, i) + where(runs, row(later, i) * current, 0))


@kernel
def _credit_synapses(
    synapses: Synapses,
    first: int,
    spiking: np.ndarray,
    spikes: np.ndarray,
    current: np.ndarray,
    credit: np.ndarray,
) -> None:
    """A weight's gradient is its target's current's, summed over the spikes that crossed it."""
    for entry, source in enumerate(spiking):
        counts = row(spikes, entry)
        for stride in strides(synapses.start, first + source):
            add_dots(credit, stride, counts, current, synapses.target)
