"""Backpropagation through time: the engine's dynamics, run in reverse.

The forward pass is the engine's own, which notes each neuron's margin to its threshold. A spike is
a step function of that margin, and its derivative is replaced by SLAYER's surrogate:

    ∂spike/∂margin ≈ scale / (2·width) · exp(−|margin| / width)

No gradient passes through a reset, a refractory period or a synapse that is not trained.

Backwards nothing is sparse but the graph, so `LANES` stimuli go together, one in each lane of a
vector. Arrays over neurons are flat, with neuron i of lane k at `i · LANES + k`.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from lava_rsnn.foundation.compiling import inlined, kernel
from lava_rsnn.foundation.threads import thread_map

from ..circuit import Circuit
from ..lif import NeuronConstants
from ..spikes import Spikes
from ..stdp import half_to_the
from .cpu import respond
from .prepared import PreparedCircuit
from .synapses import Bundles, Synapses, stored_order
from .vectors import LANES, aligned, plus, row, set_row, sum_into, times

BLOCK = 8
"""Synapses are credited for this many steps at once."""

_NEGLIGIBLE = np.float32(1e-20)  # A gradient is cut off here, before it becomes subnormal.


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
    """The loss's gradient with respect to each neuron's state, and what it is worked out from."""

    voltage: np.ndarray
    current: np.ndarray  # (step, neuron): a ring of as many steps as a block and a delay span.
    from_counts: np.ndarray  # Of a spike, through the count of its window,
    from_targets: np.ndarray  # and through its synapses.
    margins: np.ndarray  # (2, neuron): of the even and the odd step at hand.
    decays: np.ndarray  # (2, neuron): summed over the steps. Empty if it is not wanted.
    activity: np.ndarray  # (source, step of a block): spike counts, and 0 between uses.
    active_steps: np.ndarray  # For each source, a bit for each step of the block with a spike.
    listed: np.ndarray  # (2, step of a block): those steps' rows in `activity` and `current`.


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
        self._prepared = PreparedCircuit.of(circuit)
        numbers = np.arange(circuit.weights.nnz)
        self._order = np.arange(len(trained))[stored_order(circuit, trained)]
        self._places = np.argsort(numbers[stored_order(circuit, numbers)])[trained]
        self._synapses = Synapses.of(circuit, trained[self._order])

    def forward(
        self, stimuli: Spikes, weights: np.ndarray, decays: np.ndarray | None = None
    ) -> "Pass":
        """Run with these trained `weights` and, if given, `decays` of shape (2, neuron)."""
        stimuli, prepared = self.circuit.as_input(stimuli), self._prepared
        weight = prepared.synapses.weight.copy()
        weight[self._places] = weights
        prepared = prepared._replace(synapses=prepared.synapses._replace(weight=weight))
        if decays is not None:
            membrane, synapse = map(aligned, decays.astype(np.float32))
            changed = prepared.constants._replace(membrane_decay=membrane, synapse_decay=synapse)
            prepared = prepared._replace(constants=changed)

        def run(part: Spikes) -> tuple[Spikes, Spikes, np.ndarray]:
            margins = np.empty((len(part), part.longest, self.circuit.n_neurons), np.float32)
            return part, respond(prepared, part, margins), margins

        synapses = self._synapses._replace(weight=weights[self._order].astype(np.float32))
        parts = thread_map(run, stimuli.batches(LANES))
        return Pass(self, prepared, synapses, parts, decays is not None)


@dataclass(frozen=True, eq=False)
class Pass:
    """A forward pass: for each vector of stimuli, those, their response and its margins."""

    of: Backpropagation
    prepared: PreparedCircuit
    synapses: Synapses
    parts: list[tuple[Spikes, Spikes, np.ndarray]]
    with_decays: bool

    def counts(self) -> np.ndarray:
        """Of shape (stimulus, window, neuron)."""
        return np.concatenate([fired.window_counts(self.of.windows) for _, fired, _ in self.parts])

    def gradient(self, from_counts: np.ndarray) -> Gradient:
        """Given that of the `counts`. The sums do not depend on the number of threads."""
        constants = NeuronConstants(*(aligned(a.repeat(LANES)) for a in self.prepared.constants))
        from_counts = np.ascontiguousarray(from_counts, np.float32)

        def of_part(index: int) -> tuple[np.ndarray, np.ndarray]:
            stimuli, fired, margins = self.parts[index]
            adjoint, credit = self._adjoint(), np.zeros_like(self.synapses.weight)
            spikes, own = (stimuli.arrays, fired.arrays), from_counts[index * LANES :]
            network = constants, self.prepared.bundles, self.synapses, self.of.surrogate
            _run_back(*network, spikes, margins, own, adjoint, credit)
            return credit, adjoint.decays.reshape(2, -1, LANES).sum(axis=2)

        credits, decays = zip(*thread_map(of_part, range(len(self.parts))), strict=True)
        weights = np.empty_like(self.synapses.weight)
        weights[self.of._order] = sum(credits)
        return Gradient(weights, np.sum(decays, axis=0))

    def _adjoint(self) -> Adjoint:
        circuit, (delay, _, n_input) = self.of.circuit, self.prepared.bundles
        size, n_sources = circuit.n_neurons * LANES, max(circuit.n_inputs, circuit.n_neurons)

        def zeros(*shape: int) -> np.ndarray:
            return aligned(np.zeros(np.prod(shape), np.float32)).reshape(shape)

        return Adjoint(
            voltage=zeros(size),
            current=zeros(max(BLOCK, delay[n_input:].max() + 2), size),
            from_counts=zeros(size),
            from_targets=zeros(size),
            margins=zeros(2, size),
            decays=zeros(2, size * self.with_decays),
            activity=zeros(n_sources * BLOCK * LANES),
            active_steps=np.zeros(n_sources, np.uint8),
            listed=np.zeros((2, BLOCK), np.uint64),
        )


@kernel
def _run_back(
    constants: NeuronConstants,
    bundles: Bundles,
    synapses: Synapses,
    surrogate: Surrogate,
    spikes: tuple,
    margins: np.ndarray,
    from_counts: np.ndarray,
    adjoint: Adjoint,
    credit: np.ndarray,
) -> None:
    """Go back through one vector of stimuli, and add each synapse's gradient to `credit`."""
    inputs, fired = spikes
    n_steps, last = inputs[1], margins.shape[1] - 1
    _load_margins(margins, n_steps, last, adjoint.margins[last % 2])
    for step in range(last, -1, -1):
        _load_margins(margins, n_steps, step - 1, adjoint.margins[(step - 1) % 2])
        _load_count_gradients(from_counts, n_steps, step, adjoint.from_counts)
        if surrogate.recurrent:
            _from_targets(bundles, synapses, step, adjoint)
        _step_back(constants, surrogate, step, adjoint)
        if step % BLOCK == 0:
            for bundle in range(len(bundles.delay)):
                is_input = bundle < bundles.n_input
                sent = step - bundles.delay[bundle] - (not is_input)
                _load_activity(inputs if is_input else fired, sent, step, adjoint)
                rows = bundles.first[bundle], bundles.first[bundle + 1]
                _credit_synapses(synapses, rows, step, adjoint, credit)


@inlined
def _load_margins(margins: np.ndarray, n_steps: np.ndarray, step: int, out: np.ndarray) -> None:
    """Outside its stimulus a lane is as if refractory, so no gradient enters it."""
    for lane in range(LANES):
        if lane < len(n_steps) and 0 <= step < n_steps[lane]:
            _into_lane(margins[lane, step], lane, out)
        else:
            out[lane::LANES] = -np.inf


@inlined
def _load_count_gradients(
    from_counts: np.ndarray, n_steps: np.ndarray, step: int, out: np.ndarray
) -> None:
    """A lane changes only where it enters a window."""
    for lane, length in enumerate(n_steps):
        if step < length:
            window = step * from_counts.shape[1] // length
            if window != (step + 1) * from_counts.shape[1] // length:
                _into_lane(from_counts[lane, window], lane, out)


@inlined
def _into_lane(values: np.ndarray, lane: int, out: np.ndarray) -> None:
    for i in range(np.uint64(len(values))):
        out[i * np.uint64(LANES) + np.uint64(lane)] = values[i]


@kernel
def _from_targets(bundles: Bundles, synapses: Synapses, step: int, adjoint: Adjoint) -> None:
    """The gradient of this step's spikes, from the currents that they go on to drive."""
    (start, target, weight), out = synapses, adjoint.from_targets
    out[:] = 0
    for bundle in range(bundles.n_input, len(bundles.delay)):
        current = adjoint.current[(step + 1 + bundles.delay[bundle]) % len(adjoint.current)]
        starts = start[bundles.first[bundle] : bundles.first[bundle + 1] + 1]
        for source in range(len(starts) - 1):
            total = row(out, source)
            for k in range(starts[source], starts[source + 1]):
                total = plus(total, times(row(current, target[k]), weight[k]))
            set_row(out, source, total)


@kernel
def _step_back(
    constants: NeuronConstants, surrogate: Surrogate, step: int, adjoint: Adjoint
) -> None:
    """Turn the adjoints of the step after `step` into its own."""
    zero, one = np.float32(0), np.float32(1)
    width, area = np.float32(surrogate.width), np.float32(surrogate.scale / 2)
    margin, voltage, depth = adjoint.margins[step % 2], adjoint.voltage, len(adjoint.current)
    current, later = adjoint.current[step % depth], adjoint.current[(step + 1) % depth]
    for i in range(len(margin)):
        sharpness = one / (width * (constants.threshold[i] - constants.reset[i]))
        slope = (
            area * sharpness * half_to_the(abs(margin[i]) * sharpness * np.float32(np.log2(np.e)))
        )
        of_spike = (
            adjoint.from_counts[i] + np.float32(surrogate.recurrent) * adjoint.from_targets[i]
        )
        integrates = np.float32((margin[i] < zero) & (margin[i] > -np.inf))
        voltage[i] = _flushed(
            of_spike * slope + voltage[i] * constants.membrane_decay[i] * integrates
        )
    for i in range(len(margin)):
        leak = one - constants.membrane_decay[i]
        current[i] = _flushed(later[i] * constants.synapse_decay[i] + voltage[i] * leak)
    if adjoint.decays.size:
        _credit_decays(constants, step, later, adjoint)


@inlined
def _flushed(gradient: np.float32) -> np.float32:
    return np.float32(0) if abs(gradient) < _NEGLIGIBLE else gradient


@kernel
def _credit_decays(
    constants: NeuronConstants, step: int, later: np.ndarray, adjoint: Adjoint
) -> None:
    """`integrate`, solved for the current, gives it from the voltage before and after the step."""
    margin, earlier = adjoint.margins[step % 2], adjoint.margins[(step - 1) % 2]
    of_membrane, of_synapse, zero = adjoint.decays[0], adjoint.decays[1], np.float32(0)
    for i in range(len(margin)):
        threshold, rest, reset = constants.threshold[i], constants.rest[i], constants.reset[i]
        before = reset if earlier[i] >= zero else earlier[i] + threshold
        before = rest if step == 0 else before
        gap = (before - margin[i] - threshold) / (np.float32(1) - constants.membrane_decay[i])
        current, runs = before - gap - constants.equilibrium[i], margin[i] > -np.inf
        of_membrane[i] += adjoint.voltage[i] * gap if runs else zero
        of_synapse[i] += later[i] * current if runs else zero


@kernel
def _load_activity(spikes: tuple, sent: int, step: int, adjoint: Adjoint) -> None:
    """Count the spikes that were sent from step `sent` on, and arrive in the block at `step`."""
    first_step, n_steps, offsets, channel = spikes
    for lane in range(len(n_steps)):
        for later in range(max(-sent, 0), min(BLOCK, n_steps[lane] - step)):
            place = first_step[lane] + sent + later
            for source in channel[offsets[place] : offsets[place + 1]]:
                adjoint.activity[np.uint64((source * BLOCK + later) * LANES + lane)] += 1
                adjoint.active_steps[source] |= 1 << later


@kernel
def _credit_synapses(
    synapses: Synapses, rows: tuple[int, int], step: int, adjoint: Adjoint, credit: np.ndarray
) -> None:
    """A weight's gradient is its target's current's, summed over the spikes that crossed it."""
    activity, current, (own, ring) = (
        adjoint.activity,
        adjoint.current,
        (adjoint.listed[0], adjoint.listed[1]),
    )
    starts, n_neurons = synapses.start[rows[0] : rows[1] + 1], current.shape[1] // LANES
    first_slot, nothing = step % len(current), times(row(activity, 0), np.float32(0))
    for source in range(len(starts) - 1):
        count = 0
        for later in range(BLOCK):
            slot = first_slot + later - len(current) * (first_slot + later >= len(current))
            own[count], ring[count] = source * BLOCK + later, slot * n_neurons
            count += adjoint.active_steps[source] >> later & 1
        for k in range(starts[source], starts[source + (count > 0)]):
            total = nothing
            for j in range(count):
                at_target = row(current, ring[j] + synapses.target[k])
                total = plus(total, times(at_target, row(activity, own[j])))
            credit[k] = sum_into(credit[k], total)
        for j in range(count):
            set_row(activity, own[j], nothing)
        adjoint.active_steps[source] = 0
