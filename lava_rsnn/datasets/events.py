"""Binning and pooling the events of a sensor, and reading them through tonic."""

from collections.abc import Container
from dataclasses import dataclass
from math import prod
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from lava_rsnn.analysis import InputError
from lava_rsnn.extras import import_extra
from lava_rsnn.processes import MAX_CHANNELS, Spikes

from .cache import cache_folder
from .settings import DataSettings


@dataclass(frozen=True)
class Binning:
    """From a sensor's events to steps of 1 ms, in each of which a channel spikes at most once."""

    full_sensor: tuple[int, int, int]
    pool: int
    max_duration_ms: int

    @classmethod
    def of(cls, sensor: tuple[int, int, int], settings: DataSettings, pool: int = 1) -> "Binning":
        """For a sensor of (rows, columns, polarities). `pool` holds unless the settings differ."""
        binning = cls(sensor, settings.pool or pool, settings.max_duration_ms)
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
        self, time_ms: np.ndarray, row: Any, column: Any, polarity: Any, min_steps: int = 1
    ) -> Spikes:
        """One trial, which starts at time 0 and ends with its last event or after `min_steps`."""
        place = row // self.pool, column // self.pool, polarity
        n_channels = prod(self.sensor)
        # The nudge keeps a time such as 2.9999999, a rounded 3, in its own step.
        step = (time_ms + 1e-6).astype(np.int64)
        n_steps = min(max(step.max(initial=0) + 1, min_steps), self.max_duration_ms)
        cells = np.sort(
            (step * n_channels + np.ravel_multi_index(place, self.sensor))[step < n_steps]
        )
        step, channel = np.divmod(cells[np.diff(cells, prepend=-1) > 0], n_channels)
        return Spikes.from_steps(
            [n_steps], np.bincount(step, minlength=n_steps), channel, n_channels
        )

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
        row, column, polarity = place
        return self.spikes((events["t"] - events["t"].min()) / 1000, row, column, polarity)


def import_tonic() -> ModuleType:
    return import_extra("tonic", "events", "Event-camera data and downloads")


def dataset_folder(settings: DataSettings, tonic_class: str, *downloads: dict[str, bool]) -> Path:
    """The user's folder, or else the one that tonic fills, called once with each of `downloads`."""
    if settings.path:
        return settings.path
    root = cache_folder() / "downloads"
    try:
        for options in downloads:
            getattr(import_tonic().datasets, tonic_class)(str(root), **options)
    except (OSError, RuntimeError) as error:
        raise InputError(
            f"{tonic_class} could not be downloaded ({error}); give its folder with --data."
        ) from error
    return root / tonic_class
