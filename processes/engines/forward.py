"""The forward pass of backpropagation: `LANES` stimuli together, one in each lane of a vector.

A synapse is visited once for all the lanes in which its source fires. The equations are the
engine's, but the weights that arrive are summed in single precision, so the voltages agree only up
to rounding. No lane's result depends on what the others hold.
"""

from typing import NamedTuple

import numpy as np

from lava_rsnn.foundation.compiling import inlined, kernel

from ..lif import NEVER, NeuronConstants, drive, integrate, is_refractory
from ..spikes import Spikes
from .synapses import Bundles, Synapses, members, steps_ago, strides
from .vectors import (
    LANES,
    Vector,
    aligned_empty,
    any_lane,
    multiply_add,
    row,
    set_row,
    where,
    zero_vectors,
)


class LaneSpikes(NamedTuple):
    """For each step, the channels that fire in any lane, with their count in every lane."""

    offsets: np.ndarray
    channel: np.ndarray
    counts: np.ndarray

    @classmethod
    def room_for(cls, n_steps: int, n_entries: int) -> "LaneSpikes":
        channel, counts = np.empty(n_entries + 1, np.uint16), aligned_empty((n_entries + 1, LANES))
        return cls(np.zeros(n_steps + 1, np.int64), channel, counts)


class Tape(NamedTuple):
    """What a vector of stimuli did, which is all that the backward pass needs."""

    n_steps: np.ndarray  # Of each stimulus.
    inputs: LaneSpikes
    fired: LaneSpikes
    # (step, neuron, lane): voltage minus threshold before any reset, in units of the threshold
    # above the reset. It is −∞ while refractory, and after a stimulus has ended.
    margins: np.ndarray
    counts: np.ndarray  # (stimulus, window, neuron)


class LaneState(NamedTuple):
    """A vector for each neuron."""

    voltage: np.ndarray
    current: np.ndarray
    arriving: np.ndarray
    last_spike: np.ndarray
    tally: np.ndarray  # The spikes of the present window.


def run_forward(
    constants: NeuronConstants,
    bundles: Bundles,
    synapses: Synapses,
    stimuli: Spikes,
    windows: int,
) -> Tape:
    """Present up to `LANES` stimuli to a circuit whose `synapses` are padded."""
    n, steps = len(constants.rest), stimuli.longest
    tape = Tape(
        stimuli.n_steps,
        LaneSpikes.room_for(steps, min(stimuli.totals.sum(), steps * stimuli.n_channels)),
        LaneSpikes.room_for(steps, steps * n),
        aligned_empty((steps, n, LANES)),
        np.zeros((len(stimuli), windows, n), np.float32),
    )
    _merge(stimuli.arrays, zero_vectors(stimuli.n_channels), tape.inputs)
    state = LaneState(*zero_vectors(len(LaneState._fields), n))
    state.voltage[:], state.last_spike[:] = constants.rest[:, None], NEVER
    lengths = np.zeros(LANES, np.float32)
    lengths[: len(stimuli)] = stimuli.n_steps
    _run(constants, bundles, synapses, lengths, state, tape)
    return tape


@inlined
def reaching(bundles: Bundles, bundle: int, tape: Tape, step: int) -> tuple[LaneSpikes, slice]:
    """The spikes of a bundle's sources, and the entries of those that reach it in this step."""
    is_input = bundle < bundles.n_input
    spikes = tape.inputs if is_input else tape.fired
    return spikes, steps_ago(spikes.offsets[: step + 1 + is_input], bundles.delay[bundle])


@inlined
def window_ending(step: int, n_steps: int, windows: int) -> int:
    """The window of a stimulus whose last step this is, or else −1."""
    if step >= n_steps:
        return -1
    window = step * windows // n_steps
    return window if window != (step + 1) * windows // n_steps else -1


@kernel
def _merge(stimuli: tuple, counts: np.ndarray, merged: LaneSpikes) -> None:
    """Put each stimulus into its lane. `counts` is a vector of zeros for each channel."""
    first_step, n_steps, offsets, channel = stimuli
    for step in range(len(merged.offsets) - 1):
        for lane in range(len(n_steps)):
            if step < n_steps[lane]:
                place = first_step[lane] + step
                for k in range(np.uint64(offsets[place]), np.uint64(offsets[place + 1])):
                    counts[channel[k], lane] += np.float32(1)
        end = merged.offsets[step]
        for source in range(len(counts)):
            end = _append(merged, end, source, row(counts, source))
            set_row(counts, source, 0)
        merged.offsets[step + 1] = end


@inlined
def _append(spikes: LaneSpikes, end: int, source: int, counts: Vector) -> int:
    """The entry is always written, but kept only if it has a spike, so that nothing branches."""
    spikes.channel[np.uint64(end)] = source
    set_row(spikes.counts, end, counts)
    return end + any_lane(counts > 0)


@kernel
def _run(
    constants: NeuronConstants,
    bundles: Bundles,
    synapses: Synapses,
    lengths: np.ndarray,
    state: LaneState,
    tape: Tape,
) -> None:
    for step in range(len(tape.margins)):
        for bundle in range(len(bundles.delay)):
            (_, channel, counts), entries = reaching(bundles, bundle, tape, step)
            first = bundles.first[bundle]
            _deliver(synapses, first, channel[entries], counts[entries], state.arriving)
        _advance(constants, state, step, lengths, tape)
        for lane, n_steps in enumerate(tape.n_steps):
            window = window_ending(step, n_steps, tape.counts.shape[1])
            if window >= 0:
                for i in range(len(state.tally)):
                    tape.counts[lane, window, i], state.tally[i, lane] = state.tally[i, lane], 0


@kernel
def _deliver(
    synapses: Synapses, first: int, spiking: np.ndarray, spikes: np.ndarray, arriving: np.ndarray
) -> None:
    """Add the weights of the rows `first + spiking`, times their `spikes`, to what is arriving."""
    start, target, weight = synapses
    for entry, source in enumerate(spiking):
        counts = row(spikes, entry)
        for stride in strides(start, first + source):
            for k in members(stride):
                i = target[k]
                set_row(arriving, i, multiply_add(counts, weight[k], row(arriving, i)))


@kernel
def _advance(
    constants: NeuronConstants, state: LaneState, step: int, lengths: np.ndarray, tape: Tape
) -> None:
    """Move every neuron on by one step, and note its margins and spikes."""
    margins, end = tape.margins[step], tape.fired.offsets[step]
    ended = step >= row(lengths, 0)
    for i in range(np.uint64(len(margins))):
        threshold, reset = constants.threshold[i], constants.reset[i]
        current, arriving = row(state.current, i), row(state.arriving, i)
        current = drive(current, arriving, constants.synapse_decay[i], constants.background[i])
        voltage, last_spike = row(state.voltage, i), row(state.last_spike, i)
        voltage = integrate(voltage, current, constants.equilibrium[i], constants.membrane_decay[i])
        held = ended | is_refractory(step, last_spike, constants.refractory_steps[i])
        margin = where(held, -np.inf, (voltage - threshold) * (np.float32(1) / (threshold - reset)))
        fires = margin >= 0
        set_row(margins, i, margin)
        set_row(state.arriving, i, 0)
        set_row(state.current, i, current)
        set_row(state.voltage, i, where(held | fires, reset, voltage))
        set_row(state.last_spike, i, where(fires, step, last_spike))
        set_row(state.tally, i, row(state.tally, i) + where(fires, 1, 0))
        end = _append(tape.fired, end, i, where(fires, 1, 0))
    tape.fired.offsets[step + 1] = end
