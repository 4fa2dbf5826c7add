"""Random changes to stimuli that leave their class as it is."""

import numpy as np

from lava_rsnn.foundation.compiling import kernel
from lava_rsnn.processes import Spikes

from .settings import Augmentation

SOUND = Augmentation(stretch=0.2, shift=0.025, drop=0.2, blank=0.11)
CAMERA = Augmentation(stretch=0.05, shift=0.04, drop=0.2, blank=0.25)
_GONE = -1


def augmented(
    stimuli: Spikes, sensor: tuple[int, int, int], settings: Augmentation, rng: np.random.Generator
) -> Spikes:
    """A changed copy of each stimulus, whose channels are the grid `sensor`."""
    if not settings or not len(stimuli):
        return stimuli
    count = len(stimuli)
    stretch = 1 + rng.uniform(-settings.stretch, settings.stretch, count)
    lengths = np.ceil(stimuli.n_steps * stretch).astype(np.int64)
    per_step, channel = np.zeros(lengths.sum(), np.int64), np.empty(stimuli.totals.sum(), np.uint16)
    drop = (2**16 * rng.uniform(0, settings.drop, count)).astype(np.uint16)
    luck = rng.integers(0, 2**16, len(channel), np.uint16)
    moves = _channel_moves(count, sensor, settings, rng)
    kept = _change(stimuli.arrays, lengths, moves, drop, luck, per_step, channel)
    return Spikes.from_steps(lengths, per_step, channel[:kept], stimuli.n_channels, stimuli.dt_ms)


def _channel_moves(
    count: int, sensor: tuple[int, int, int], settings: Augmentation, rng: np.random.Generator
) -> np.ndarray:
    """For each stimulus, the channel that each channel's spikes go to."""
    sides = np.array(sensor[:2])[:, None, None]
    *places, polarity = np.indices(sensor).reshape(3, 1, -1)
    shift = np.rint(rng.normal(0, settings.shift, (2, count, 1)) * sides).astype(np.int64)
    moved = np.array(places) + shift * (sides > 1)
    width = np.where(sides > 1, np.rint(rng.uniform(0, settings.blank, shift.shape) * sides), 1)
    corner = np.floor(rng.random(shift.shape) * (sides - width + 1))
    blanked = ((corner <= moved) & (moved < corner + width)).all(axis=0) & (sides > 1).any()
    outside = ((moved < 0) | (moved >= sides)).any(axis=0)
    channel = (moved[0] * sensor[1] + moved[1]) * sensor[2] + polarity
    return np.where(blanked | outside, _GONE, channel)


@kernel
def _change(
    spikes: tuple,
    lengths: np.ndarray,
    moves: np.ndarray,
    drop: np.ndarray,
    luck: np.ndarray,
    per_step: np.ndarray,
    out: np.ndarray,
) -> int:
    """Stretch each trial to its length, and move or drop each spike. Returns how many are kept."""
    first_step, n_steps, offsets, channel = spikes
    seen = kept = 0
    for trial in range(len(n_steps)):
        for step in range(n_steps[trial]):
            row, before = first_step[trial] + step, kept
            for source in channel[offsets[row] : offsets[row + 1]]:
                out[kept] = moves[trial, source]
                kept += (moves[trial, source] != _GONE) & (luck[seen] >= drop[trial])
                seen += 1
            per_step[step * lengths[trial] // n_steps[trial]] += kept - before
        per_step = per_step[lengths[trial] :]
    return kept
