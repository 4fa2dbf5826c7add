"""Binning and pooling the events of a sensor."""

from collections.abc import Container, Sequence
from dataclasses import dataclass
from math import ceil, prod
from typing import Any

import numpy as np

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.processes import MAX_CHANNELS, Spikes

from .settings import MAX_STIMULUS_MS, DataSettings


@dataclass(frozen=True)
class Binning:
    """From a sensor's events to time steps."""

    full_sensor: tuple[int, int, int]
    pool: int
    max_duration_ms: int | None
    dt_ms: float

    @classmethod
    def of(cls, sensor: tuple[int, int, int], settings: DataSettings, pool: int = 1) -> "Binning":
        """For a sensor of (rows, columns, polarities). `pool` holds unless the settings differ."""
        pool, dt_ms = settings.pool or pool, settings.dt_ms or 1.0
        binning = cls(sensor, pool, settings.max_duration_ms, dt_ms)
        if prod(binning.sensor) > MAX_CHANNELS:
            raise InputError(
                f"{prod(binning.sensor):,} input channels are more than {MAX_CHANNELS:,}; "
                "raise the setting 'data.pool'."
            )
        return binning

    @property
    def sensor(self) -> tuple[int, int, int]:
        rows, columns, polarities = self.full_sensor
        return -(-rows // self.pool), -(-columns // self.pool), polarities

    def spikes(
        self, time_ms: np.ndarray, place: Sequence[Any], min_ms: float = 0, merge: bool = False
    ) -> Spikes:
        """One trial, which starts at time 0 and ends with its last event or after `min_ms`.

        `place` holds each event's row, column and polarity. With `merge`, the events of one channel
        within one step make one spike.
        """
        # The nudge keeps a time such as 2.9999999, a rounded 3, in its own step.
        step = (time_ms / self.dt_ms + 1e-6).astype(np.int64)
        n_steps = max(step.max(initial=0) + 1, ceil(min_ms / self.dt_ms - 1e-6))
        if self.max_duration_ms:
            n_steps = min(n_steps, ceil(self.max_duration_ms / self.dt_ms - 1e-6))
        if (duration_ms := n_steps * self.dt_ms) > MAX_STIMULUS_MS:
            raise InputError(
                f"A stimulus of {duration_ms:,.0f} ms is longer than {MAX_STIMULUS_MS:,}; check "
                "the unit of time, or cut it with the setting 'data.max_duration_ms'."
            )
        pooled = place[0] // self.pool, place[1] // self.pool, place[2]
        n_channels, channel = prod(self.sensor), np.ravel_multi_index(pooled, self.sensor)
        cells = np.sort((step * n_channels + channel)[step < n_steps])
        if merge:
            cells = cells[np.diff(cells, prepend=-1) > 0]
        step, channel = np.divmod(cells, n_channels)
        per_step = np.bincount(step, minlength=n_steps)
        return Spikes.from_steps([n_steps], per_step, channel, n_channels, self.dt_ms)

    def camera(self, events: np.ndarray, name: object) -> Spikes:
        """One recording in tonic's form, shifted to start at its first event."""
        if not len(events):
            raise InputError(f"{name} holds no events.")
        fields: Container = events.dtype.fields or ()
        place = [
            events[axis].astype(np.int64) if axis in fields and size > 1 else np.int64(0)
            for axis, size in zip("yxp", self.full_sensor, strict=True)
        ]
        for axis, values, size in zip("yxp", place, self.full_sensor, strict=True):
            if values.min() < 0 or values.max() >= size:
                raise InputError(f"{name} has an event whose {axis} is outside 0 to {size - 1}.")
        return self.spikes((events["t"] - events["t"].min()) / 1000, place, merge=True)
