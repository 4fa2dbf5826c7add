"""Event-driven STDP: a synapse is touched only when one of its two neurons spikes.

Nearest-spike pairing needs no trace per synapse, only each neuron's last spike. Each branch of the
rule keeps its parameters in the order in which it reads them, so that one spike reads one row. The
scattered reads and writes are kept apart from the exponentials, whose loop then vectorises, and
the next spike's row is fetched meanwhile.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from lava_rsnn.foundation.compiling import inlined, kernel

from ..circuit import Circuit
from ..lif import NEVER
from ..stdp import STDP, add_spike, halvings_per_step, move_to_bound, pairing_share
from .synapses import Synapses
from .vectors import LANES, prefetch


class Branch(NamedTuple):
    """One branch of the rule, with the synapses grouped by the neuron whose spike sets it off.

    That neuron, the owner, is the source for depression and the target for potentiation. The
    arrays of floats end in `LANES` spare entries, so that any row can be read as whole vectors.
    """

    start: np.ndarray
    partner: np.ndarray
    mirror: np.ndarray  # Where the same synapse stands in the other branch.
    eta: np.ndarray
    halvings: np.ndarray
    bound: np.ndarray
    trace: np.ndarray  # The sum over the owner's spikes. Empty for nearest-spike pairing.
    trace_halvings: np.ndarray  # The other branch's `halvings`, at which that sum decays.
    last_spike: np.ndarray  # Of each owner.
    paired_spike: np.ndarray  # Scratch space for one row: each partner's last spike,
    paired_trace: np.ndarray  # its trace, which stays 1 for nearest-spike pairing,
    share: np.ndarray  # and how far each weight moves.


class PlasticSynapses(NamedTuple):
    """Weights in the order of `depression`, and both branches of their rule."""

    padded_weight: np.ndarray
    depression: Branch
    potentiation: Branch

    @property
    def weight(self) -> np.ndarray:
        return self.padded_weight[:-LANES]

    @classmethod
    def of(cls, circuit: Circuit, chosen: np.ndarray, rule: STDP) -> "PlasticSynapses":
        """The synapses `chosen`, in `stored_order`, which follow `rule`."""
        start, target, weight = Synapses.of(circuit, chosen)
        shape, dt_ms = (circuit.n_neurons, len(start) - 1), circuit.dt_ms
        w_min, w_max = rule.w_min.astype(np.float32), rule.w_max.astype(np.float32)
        if np.any((weight < w_min) | (weight > w_max)):
            raise ValueError("Plastic weights must start between w_min and w_max.")
        numbers = np.arange(len(chosen), dtype=np.uint32)
        by_source = sparse.csc_array((numbers, target, start.astype(np.int64)), shape)
        by_target = by_source.tocsr()
        order = by_target.data.astype(np.intp)
        position = np.empty_like(numbers)
        position[order] = numbers
        minus = halvings_per_step(rule.tau_minus_ms, dt_ms)
        plus = halvings_per_step(rule.tau_plus_ms, dt_ms)

        def branch(
            rows: sparse.sparray, mirror: np.ndarray, order: np.ndarray | slice, *rates: np.ndarray
        ) -> Branch:
            eta, halvings, bound, trace_halvings = rates
            traced = _padded(trace_halvings[order]) if rule.pairing == "all" else halvings[:0]
            longest = np.diff(rows.indptr).max() + LANES
            return Branch(
                start=rows.indptr.astype(np.uint64),
                partner=rows.indices.astype(np.uint16 if rows is by_source else np.uint32),
                mirror=mirror,
                eta=_padded(eta.astype(np.float32)[order]),
                halvings=_padded(halvings[order]),
                bound=_padded(bound[order]),
                trace=np.zeros_like(traced),
                trace_halvings=traced,
                last_spike=np.full(len(rows.indptr) - 1, NEVER, np.int32),
                paired_spike=np.full(longest, NEVER, np.int32),
                paired_trace=np.ones(longest, np.float32),
                share=np.zeros(longest, np.float32),
            )

        return cls(
            _padded(weight),
            branch(by_source, position, slice(None), rule.eta_minus, minus, w_min, plus),
            branch(by_target, by_target.data, order, rule.eta_plus, plus, w_max, minus),
        )


def _padded(values: np.ndarray) -> np.ndarray:
    return np.concatenate([values, np.zeros(LANES, values.dtype)])


@inlined
def transmit(
    synapses: PlasticSynapses, spiking: np.ndarray, first: int, step: int, arriving: np.ndarray
) -> None:
    """Deliver the spikes of the rows `first + spiking`, then depress their synapses."""
    weight, branch, other = synapses
    for n, channel in enumerate(spiking):
        if n + 1 < len(spiking):
            _fetch_row(branch, first + spiking[n + 1], weight)
        begin, length = _row(branch, first + channel)
        for j in range(length):
            target = branch.partner[begin + j]
            branch.paired_spike[j] = other.last_spike[target]
            arriving[target] += weight[begin + j]
        _note_spike(branch, other, first + channel, step)
        for j in range(_whole_vectors(length)):
            share = _share(branch, begin, j, step)
            share = share if np.int32(j) < np.int32(length) else np.float32(0)
            weight[begin + j] = move_to_bound(weight[begin + j], branch.bound[begin + j], share)


@kernel
def potentiate(synapses: PlasticSynapses, firing: np.ndarray, step: int) -> None:
    """Strengthen the synapses onto the neurons `firing`. It follows `transmit` within a step."""
    weight, other, branch = synapses
    for n, target in enumerate(firing):
        if n + 1 < len(firing):
            _fetch_row(branch, firing[n + 1], branch.mirror)
        begin, length = _row(branch, target)
        for j in range(length):
            branch.paired_spike[j] = other.last_spike[branch.partner[begin + j]]
        _note_spike(branch, other, target, step)
        for j in range(_whole_vectors(length)):
            branch.share[j] = _share(branch, begin, j, step)
        for j in range(length):
            synapse = branch.mirror[begin + j]
            weight[synapse] = move_to_bound(
                weight[synapse], branch.bound[begin + j], branch.share[j]
            )


@kernel
def forget_spikes(synapses: PlasticSynapses) -> None:
    """Start a new stimulus. The traces need no clearing: since `NEVER`, they decay to 0."""
    synapses.depression.last_spike[:] = NEVER
    synapses.potentiation.last_spike[:] = NEVER


@inlined
def _note_spike(branch: Branch, other: Branch, owner: int, step: int) -> None:
    """Record a spike of `owner`. For all pairs, also gather its partners' traces."""
    if len(branch.trace):
        begin, length = _row(branch, owner)
        for j in range(length):
            branch.paired_trace[j] = other.trace[branch.mirror[begin + j]]
        elapsed = np.float32(step - branch.last_spike[owner])
        for k in range(begin, begin + length):
            branch.trace[k] = add_spike(branch.trace[k], elapsed, branch.trace_halvings[k])
    branch.last_spike[owner] = step


@inlined
def _share(branch: Branch, begin: int, j: int, step: int) -> float:
    """How far synapse `j` of the gathered row at `begin` moves to its bound."""
    eta, halvings = branch.eta[begin + j], branch.halvings[begin + j]
    elapsed = np.float32(np.int32(step - branch.paired_spike[j]))
    return pairing_share(eta, branch.paired_trace[j], elapsed, halvings)


@inlined
def _row(branch: Branch, owner: int) -> tuple[int, int]:
    return branch.start[owner], branch.start[owner + 1] - branch.start[owner]


@inlined
def _whole_vectors(length: np.uint64) -> np.uint64:
    return (length + np.uint64(LANES - 1)) // np.uint64(LANES) * np.uint64(LANES)


@inlined
def _fetch_row(branch: Branch, owner: int, values: np.ndarray) -> None:
    for k in range(branch.start[owner], branch.start[owner + 1], np.uint64(LANES)):
        prefetch(branch.partner, k)
        prefetch(branch.eta, k)
        prefetch(branch.halvings, k)
        prefetch(branch.bound, k)
        prefetch(values, k)
        if len(branch.trace):
            prefetch(branch.mirror, k)
            prefetch(branch.trace, k)
            prefetch(branch.trace_halvings, k)
