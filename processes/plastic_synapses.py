"""Event-driven STDP: a synapse is touched only when one of its two neurons spikes.

Nearest-spike pairing needs no trace per synapse, only each neuron's last spike. Each branch of the
rule keeps its parameters in the order in which it reads them, and works in three passes: gather
the elapsed times, compute the exponentials in a loop that vectorises, and move the weights.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse

from .compiling import kernel
from .lif import NEVER
from .stdp import STDP, add_spike, halvings_per_step, move_to_bound, pairing_share
from .synapses import Synapses


class Branch(NamedTuple):
    """One branch of the rule, with the synapses grouped by the neuron whose spike sets it off.

    That neuron, the owner, is the source for depression and the target for potentiation.
    """

    start: np.ndarray
    partner: np.ndarray
    mirror: np.ndarray  # Where the same synapse stands in the other branch.
    eta: np.ndarray
    halvings: np.ndarray
    bound: np.ndarray
    trace: np.ndarray  # The sum over the partner's spikes. Empty for nearest-spike pairing.
    last_spike: np.ndarray  # Of each owner.
    share: np.ndarray  # Scratch space for one owner's synapses.


class PlasticSynapses(NamedTuple):
    """Weights in the order of `depression`, and both branches of their rule."""

    weight: np.ndarray
    depression: Branch
    potentiation: Branch

    @classmethod
    def of(
        cls, weights: sparse.csc_array, chosen: np.ndarray, rule: STDP, dt_ms: float
    ) -> "PlasticSynapses":
        """The entries `chosen` of a `[post, pre]` matrix, which follow `rule`."""
        start, target, weight = Synapses.of(weights, chosen)
        if np.any(weight < rule.w_min.astype(np.float32)) or np.any(
            weight > rule.w_max.astype(np.float32)
        ):
            raise ValueError("Plastic weights must start between w_min and w_max.")
        numbers = np.arange(len(chosen))
        by_source = sparse.csc_array((numbers, target, start.astype(np.int64)), weights.shape)
        by_target = by_source.tocsr()
        position = np.empty_like(numbers)
        position[by_target.data] = numbers

        def branch(grouped: sparse.sparray, mirror: np.ndarray, *rates: np.ndarray) -> Branch:
            eta, tau_ms, bound = (values[grouped.data] for values in rates)
            return Branch(
                start=grouped.indptr.astype(np.uint64),
                partner=grouped.indices.astype(np.uint32),
                mirror=mirror.astype(np.uint32),
                eta=eta.astype(np.float32),
                halvings=halvings_per_step(tau_ms, dt_ms),
                bound=bound.astype(np.float32),
                trace=np.zeros(len(chosen) if rule.pairing == "all" else 0, np.float32),
                last_spike=np.full(len(grouped.indptr) - 1, NEVER, np.int32),
                share=np.empty(np.diff(grouped.indptr).max(), np.float32),
            )

        return cls(
            weight,
            branch(by_source, position, rule.eta_minus, rule.tau_minus_ms, rule.w_min),
            branch(by_target, by_target.data, rule.eta_plus, rule.tau_plus_ms, rule.w_max),
        )


@kernel
def transmit(
    synapses: PlasticSynapses, spiking: np.ndarray, first: int, step: int, arriving: np.ndarray
) -> None:
    """Deliver the spikes of the sources `first + spiking`, then depress their synapses."""
    weight, branch, other = synapses
    for channel in spiking:
        begin, end = _pair(branch, other, first + channel, step)
        for k in range(begin, end):
            arriving[branch.partner[k]] += weight[k]
        for k in range(begin, end):
            weight[k] = move_to_bound(weight[k], branch.bound[k], branch.share[k - begin])


@kernel
def potentiate(synapses: PlasticSynapses, firing: np.ndarray, step: int) -> None:
    """Strengthen the synapses onto the neurons `firing`. It follows `transmit` within a step."""
    weight, other, branch = synapses
    for target in firing:
        begin, end = _pair(branch, other, np.int64(target), step)
        for k in range(begin, end):
            synapse = branch.mirror[k]
            weight[synapse] = move_to_bound(
                weight[synapse], branch.bound[k], branch.share[k - begin]
            )


@kernel
def forget_spikes(synapses: PlasticSynapses) -> None:
    """Start a new stimulus. The traces need no clearing: since `NEVER`, they decay to 0."""
    synapses.depression.last_spike[:] = NEVER
    synapses.potentiation.last_spike[:] = NEVER


@kernel
def _pair(branch: Branch, other: Branch, owner: int, step: int) -> tuple[int, int]:
    """Note a spike of `owner`. Fill `branch.share` for its synapses, and return their range."""
    begin, end = branch.start[owner], branch.start[owner + 1]
    share, eta, halvings = branch.share, branch.eta, branch.halvings
    for k in range(begin, end):
        share[k - begin] = np.int32(step - other.last_spike[branch.partner[k]])
    if len(branch.trace):
        elapsed = np.float32(step - branch.last_spike[owner])
        for k in range(begin, end):
            share[k - begin] = pairing_share(eta[k], branch.trace[k], share[k - begin], halvings[k])
        for twin in branch.mirror[begin:end]:
            other.trace[twin] = add_spike(other.trace[twin], elapsed, other.halvings[twin])
    else:
        for k in range(begin, end):
            share[k - begin] = pairing_share(eta[k], np.float32(1), share[k - begin], halvings[k])
    branch.last_spike[owner] = step
    return begin, end
