"""The rate encoder, for data that are not already events."""

import numpy as np

from lava_rsnn.processes import Spikes

MAX_RATE_HZ = 200.0


def rate_encode(
    frames: np.ndarray, frame_ms: int, rng: np.random.Generator, max_rate_hz: float = MAX_RATE_HZ
) -> Spikes:
    """One trial of spikes from intensities between 0 and 1, of shape (frame, channel).

    Each channel integrates its rate from a random phase, and fires at every whole number. That is
    far less noisy than a Poisson train of the same rate.
    """
    per_step = np.repeat(frames, frame_ms, axis=0) * (max_rate_hz / 1000)
    fired = np.floor(rng.random(frames.shape[1]) + np.cumsum(per_step, axis=0))
    return Spikes.from_raster(np.diff(fired, axis=0, prepend=0)[None], dt_ms=1.0)
