"""The rate encoder, for data that are not already events."""

import numpy as np

from lava_rsnn.processes import Spikes

MAX_RATE_HZ = 200.0


def rate_encode(
    frames: np.ndarray, frame_ms: int, rng: np.random.Generator, max_rate_hz: float = MAX_RATE_HZ
) -> Spikes:
    """One trial of spikes from intensities.

    Each channel integrates its rate from a random phase, and fires at every whole number. That is
    far less noisy than a Poisson train of the same rate.

    Args:
        frames: Intensities from 0 to 1, of shape (frame, channel).
        frame_ms: How long each frame lasts.
        rng: Draws the phases.
        max_rate_hz: The rate at an intensity of 1.

    Returns:
        One trial, in steps of 1 ms.

    Examples:
        >>> rate_encode(np.ones((2, 3)), 50, np.random.default_rng(0), max_rate_hz=100)
        Spikes(1 trials, 3 channels, up to 100 steps of 1 ms, 30 spikes)
    """
    per_step = np.repeat(frames, frame_ms, axis=0) * (max_rate_hz / 1000)
    fired = np.floor(rng.random(frames.shape[1]) + np.cumsum(per_step, axis=0))
    return Spikes.from_raster(np.diff(fired, axis=0, prepend=0)[None], dt_ms=1.0)
