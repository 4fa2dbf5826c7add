"""The CUDA kernels. One block of threads runs a whole stimulus, or a whole sequence of them.

A step has the phases of `stepping`, with a barrier after each. Within a phase, each value has one
writer and no other reader, or else is only added to, atomically. Every thread of a block takes the
same number of steps, so all of them reach every barrier. The state lives in global memory, which
leaves the size of a network free of the limit on shared memory.
"""

# numba-cuda annotates its intrinsics as the compiler sees them, not as kernels call them.
# mypy: disable-error-code="arg-type, attr-defined, call-arg, call-overload, index, operator"

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numba import cuda

from lava_rsnn.foundation.compiling import following_sources

from ..competition import overshoot
from ..homeostasis import adapt_threshold
from ..lif import (
    NEVER,
    NeuronConstants,
    NeuronState,
    drive_neuron,
    fire_neuron,
    integrate_neuron,
    rest_neuron,
)
from ..stdp import add_spike, move_to_bound, pairing_share
from .normalisation import rescale_factor, rescale_synapse
from .plastic_synapses import Branch, PlasticSynapses
from .prepared import Learning, PreparedCircuit
from .synapses import Bundles, Synapses, steps_ago

# A team of threads shares one spike's synapses. 256 threads fit in a block however many registers
# each takes. The simulator spends a Python thread on each, so it gets two teams of two.
THREADS, TEAM = (4, 2) if cuda.config.ENABLE_CUDASIM else (256, 32)

device = cuda.jit(device=True)
spliced = cuda.jit(device=True, inline="always")  # A call could not return part of an array.


def _kernel(function: Any) -> Any:
    dispatcher = cuda.jit(function)
    if not cuda.config.ENABLE_CUDASIM:
        with suppress(RuntimeError):  # No folder can be written to, so it runs uncached.
            dispatcher.enable_caching()
            following_sources(dispatcher._cache, function)
    return dispatcher


class Record(NamedTuple):
    """The response, in a size that is known beforehand."""

    counts: np.ndarray  # The number of spikes in each step. It starts at 0.
    bits: np.ndarray  # (step, octet): one bit a neuron.
    latest: np.ndarray  # (block, step, neuron): a ring of the last steps' spikes, in no order.


@_kernel
def simulate(
    prepared: PreparedCircuit, states: NeuronState, stimuli: tuple, record: Record
) -> None:
    """Each block responds to one stimulus, in its own row of `states`."""
    first_step, n_steps, _, _ = stimuli
    trial, state = cuda.blockIdx.x, _own_state(states)
    _return_to_rest(prepared, state)
    for step in range(n_steps[trial]):
        for bundle in range(len(prepared.bundles.delay)):
            spiking = _reaching(prepared.bundles, bundle, stimuli, record, trial, step)
            _deliver(prepared.synapses, spiking, prepared.bundles.first[bundle], state.arriving)
        cuda.syncthreads()
        _fire(prepared, state, step, record, first_step[trial] + step)


@_kernel
def learn(
    prepared: PreparedCircuit,
    states: NeuronState,
    stimuli: tuple,
    record: Record,
    learning: Learning,
) -> None:
    """One block responds to all the stimuli, in order."""
    first_step, n_steps, _, _ = stimuli
    state, plastic, bundles = _own_state(states), learning.synapses, prepared.bundles
    for trial in range(len(n_steps)):
        _return_to_rest(prepared, state)
        for step in range(n_steps[trial]):
            for bundle in range(len(bundles.delay)):
                spiking = _reaching(bundles, bundle, stimuli, record, trial, step)
                _deliver(prepared.synapses, spiking, bundles.first[bundle], state.arriving)
                _transmit(plastic, spiking, bundles.first[bundle], step, state.arriving)
            cuda.syncthreads()
            for bundle in range(len(bundles.delay)):
                spiking = _reaching(bundles, bundle, stimuli, record, trial, step)
                _note_spikes(plastic.depression, spiking, bundles.first[bundle], step)
            fired = _fire(prepared, state, step, record, first_step[trial] + step)
            _potentiate(plastic, fired, step)
            cuda.syncthreads()
            _note_spikes(plastic.potentiation, fired, 0, step)
            for n in _my_share(len(fired)):
                learning.counts[fired[n]] += 1
            cuda.syncthreads()
        _end_stimulus(prepared, learning, n_steps[trial])


@_kernel
def list_spikes(bits: np.ndarray, offsets: np.ndarray, neuron: np.ndarray) -> None:
    """Turn `Record.bits` into sorted lists, as in `Spikes`. Each thread takes one step."""
    row: int = cuda.grid(1)
    if row < bits.shape[0]:
        place = offsets[row]
        for octet in range(bits.shape[1]):
            for bit in range(8):
                if (bits[row, octet] >> bit) & 1:
                    neuron[place] = 8 * octet + bit
                    place += 1


@device
def _my_share(count: int) -> range:
    """This thread's items, of `count` that the block shares out."""
    return range(cuda.threadIdx.x, np.int64(count), THREADS)


@device
def _my_synapses(start: np.ndarray, owner: int) -> range:
    """This thread's synapses of `owner`: the same for a repeated spike, which so cannot race."""
    team, member = cuda.threadIdx.x // TEAM, cuda.threadIdx.x % TEAM
    if owner % (THREADS // TEAM) != team:
        return range(0)
    return range(np.int64(start[owner]) + member, np.int64(start[owner + 1]), TEAM)


@device
def _own_state(states: NeuronState) -> NeuronState:
    voltage, current, arriving, last_spike, crossed, busy = states
    b = cuda.blockIdx.x
    return NeuronState(voltage[b], current[b], arriving[b], last_spike[b], crossed[b], busy[b])


@device
def _return_to_rest(prepared: PreparedCircuit, state: NeuronState) -> None:
    for i in _my_share(len(state.voltage)):
        rest_neuron(prepared.constants, state, i)
    cuda.syncthreads()


@spliced
def _reaching(
    bundles: Bundles, bundle: int, stimuli: tuple, record: Record, trial: int, step: int
) -> np.ndarray:
    """The spikes that reach a bundle in this step."""
    first_step, _, offsets, channel = stimuli
    first, delay = first_step[trial], bundles.delay[bundle]
    if bundle < bundles.n_input:
        return channel[steps_ago(offsets[first : first + step + 2], delay)]
    sent = step - 1 - delay
    count = record.counts[first + sent] if sent >= 0 else 0
    return record.latest[cuda.blockIdx.x, max(sent, 0) % record.latest.shape[1]][:count]


@device
def _deliver(synapses: Synapses, spiking: np.ndarray, first: int, arriving: np.ndarray) -> None:
    for channel in spiking:
        for k in _my_synapses(synapses.start, first + np.int64(channel)):
            cuda.atomic.add(arriving, synapses.target[k], np.float64(synapses.weight[k]))


@spliced
def _fire(
    prepared: PreparedCircuit, state: NeuronState, step: int, record: Record, row: int
) -> np.ndarray:
    """Integrate what has arrived, let the groups compete, and record and list who fires."""
    count = len(state.voltage)
    latest = record.latest[cuda.blockIdx.x, step % record.latest.shape[1]]
    for i in _my_share(count):
        drive_neuron(prepared.constants, state, i)
        integrate_neuron(prepared.constants, state, i, step)
    cuda.syncthreads()
    for i in _my_share(count):
        winner = _compete(prepared.constants, state, prepared.groups, i)
        if winner >= 0:
            fire_neuron(prepared.constants, state, winner, step)
            latest[cuda.atomic.add(record.counts, row, 1)] = winner
    cuda.syncthreads()
    for octet in _my_share(record.bits.shape[1]):
        bits = 0
        for i in range(8 * octet, min(8 * octet + 8, count)):
            bits |= int(state.last_spike[i] == step) << (i % 8)
        record.bits[row, octet] = bits
    return latest[: record.counts[row]]


@device
def _compete(constants: NeuronConstants, state: NeuronState, groups: tuple, first: int) -> int:
    """The winner of the group that neuron `first` leads, which is then reset, or else −1."""
    group_size, n_competing = groups
    if first >= n_competing:
        return first if state.crossed[first] else -1
    if first % group_size:
        return -1
    winner, end = -1, min(first + group_size, n_competing)
    for i in range(first, end):
        if state.crossed[i] and (
            winner < 0 or overshoot(constants, state, i) > overshoot(constants, state, winner)
        ):
            winner = i
    if winner >= 0:
        for i in range(first, end):
            state.voltage[i] = constants.reset[i]
    return winner


@device
def _transmit(
    synapses: PlasticSynapses, spiking: np.ndarray, first: int, step: int, arriving: np.ndarray
) -> None:
    weight, branch, other = synapses
    for n in range(len(spiking)):
        source = first + np.int64(spiking[n])
        previous = branch.last_spike[source]
        for earlier in range(n if len(branch.trace) else 0):
            previous = step if spiking[earlier] == spiking[n] else previous
        for k in _my_synapses(branch.start, source):
            cuda.atomic.add(arriving, branch.partner[k], np.float64(weight[k]))
            weight[k] = _moved(weight[k], branch, other, k, step, previous)


@device
def _potentiate(synapses: PlasticSynapses, firing: np.ndarray, step: int) -> None:
    weight, other, branch = synapses
    for target in firing:
        for k in _my_synapses(branch.start, np.int64(target)):
            synapse, previous = branch.mirror[k], branch.last_spike[target]
            weight[synapse] = _moved(weight[synapse], branch, other, k, step, previous)


@device
def _moved(weight: float, branch: Branch, other: Branch, k: int, step: int, previous: int) -> float:
    """The weight of synapse `k` after a spike of its owner, whose last was in step `previous`."""
    trace = np.float32(1)
    if len(branch.trace):
        trace = other.trace[branch.mirror[k]]
        branch.trace[k] = add_spike(
            branch.trace[k], np.float32(step - previous), branch.trace_halvings[k]
        )
    elapsed = np.float32(step - other.last_spike[branch.partner[k]])
    share = pairing_share(branch.eta[k], trace, elapsed, branch.halvings[k])
    return move_to_bound(weight, branch.bound[k], share)


@device
def _note_spikes(branch: Branch, spiking: np.ndarray, first: int, step: int) -> None:
    for n in _my_share(len(spiking)):
        cuda.atomic.max(branch.last_spike, first + np.int64(spiking[n]), step)


@device
def _end_stimulus(prepared: PreparedCircuit, learning: Learning, n_steps: int) -> None:
    """Normalise, adapt and forget. The caller's next barrier closes the last phase."""
    synapses, (pool, budget, total), homeostasis, counts = learning
    for i in _my_share(len(counts)):
        adapt_threshold(homeostasis, prepared.constants, i, counts[i], n_steps * prepared.dt_ms)
        counts[i] = 0
        synapses.potentiation.last_spike[i] = NEVER
    for source in _my_share(len(synapses.depression.last_spike)):
        synapses.depression.last_spike[source] = NEVER
    for i in _my_share(len(total)):
        total[i] = 0.0
    cuda.syncthreads()
    for k in _my_share(len(pool)):
        cuda.atomic.add(total, pool[k], np.float64(synapses.padded_weight[k]))
    cuda.syncthreads()
    for k in _my_share(len(pool)):
        rescale_synapse(synapses, k, rescale_factor(budget[pool[k]], total[pool[k]]))
