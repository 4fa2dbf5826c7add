"""Spikes on a grid of time steps: what goes into the engine, and what comes out."""

from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lava_rsnn.foundation.compiling import kernel

from .checks import MAX_STEPS, whole_numbers

MAX_CHANNELS = 2**16
"""A spike takes two bytes, which limits the number of inputs, and of neurons."""


@dataclass(frozen=True, eq=False)
class Spikes:
    """The spikes of many trials, which may differ in length.

    The steps of all trials lie end to end: step `t` of trial `i` is row `first_step[i] + t`, and
    its spikes are `channel[offsets[row]:offsets[row + 1]]`. Indexing picks trials without copying
    any spike, so `channel` and `offsets` may be memory-mapped files.
    """

    first_step: np.ndarray
    n_steps: np.ndarray
    offsets: np.ndarray
    channel: np.ndarray
    n_channels: int

    def __post_init__(self) -> None:
        if not 0 <= self.n_channels <= MAX_CHANNELS:
            raise ValueError(
                f"Spikes have 0 to {MAX_CHANNELS:,} channels, not {self.n_channels:,}."
            )
        channel = whole_numbers("channel", self.channel, self.n_channels, np.uint16)
        offsets = whole_numbers("offsets", self.offsets, len(channel) + 1)
        if np.any(offsets[1:] < offsets[:-1]):
            raise ValueError("offsets must not decrease.")
        first_step = whole_numbers("first_step", self.first_step, len(offsets))
        n_steps = whole_numbers("n_steps", self.n_steps, MAX_STEPS + 1)
        if len(first_step) != len(n_steps) or np.any(first_step + n_steps >= len(offsets)):
            raise ValueError("Each trial needs a first_step and n_steps that lie within offsets.")
        vars(self).update(first_step=first_step, n_steps=n_steps, offsets=offsets, channel=channel)

    @classmethod
    def from_steps(
        cls, n_steps: ArrayLike, spikes_per_step: np.ndarray, channel: np.ndarray, n_channels: int
    ) -> "Spikes":
        """From each trial's length, and the channels that fire in order of trial and step."""
        lengths = whole_numbers("n_steps", n_steps, MAX_STEPS + 1)
        counts = whole_numbers("spikes_per_step", spikes_per_step, len(channel) + 1)
        offsets = np.concatenate([[0], np.cumsum(counts)])
        if len(counts) != lengths.sum() or offsets[-1] != len(channel):
            raise ValueError(
                f"spikes_per_step counts {offsets[-1]:,} spikes in {len(counts):,} steps, "
                f"but there are {len(channel):,} in {lengths.sum():,}."
            )
        return cls(np.cumsum(lengths) - lengths, lengths, offsets, channel, n_channels)

    @classmethod
    def from_raster(cls, raster: ArrayLike) -> "Spikes":
        """From spike counts of shape (trial, step, channel)."""
        counts = np.asarray(raster)
        if counts.ndim != 3:
            raise ValueError(f"A raster is (trial, step, channel), not of shape {counts.shape}.")
        n_trials, n_steps, n_channels = counts.shape
        where = np.flatnonzero(counts != 0)
        values = counts.ravel()[where].astype(np.float64)
        if not np.all(np.isfinite(values) & (values > 0) & (values == np.rint(values))):
            raise ValueError("A raster holds spike counts: whole numbers of 0 or more.")
        row, channel = np.divmod(np.repeat(where, values.astype(np.int64)), n_channels)
        per_step = np.bincount(row, minlength=n_trials * n_steps)
        return cls.from_steps(np.full(n_trials, n_steps), per_step, channel, n_channels)

    @classmethod
    def concatenate(cls, parts: Iterable["Spikes"]) -> "Spikes":
        """The trials of all `parts`, in order and packed end to end."""
        parts = list(parts)
        if len({part.n_channels for part in parts}) != 1:
            raise ValueError("Concatenating takes one or more parts with the same channels.")
        per_step, channel = zip(*(part.packed() for part in parts), strict=True)
        n_steps = np.concatenate([part.n_steps for part in parts])
        return cls.from_steps(
            n_steps, np.concatenate(per_step), np.concatenate(channel), parts[0].n_channels
        )

    def __len__(self) -> int:
        return len(self.n_steps)

    def __getitem__(self, trials: slice | np.ndarray | list[int]) -> "Spikes":
        chosen = copy(self)  # Unlike a new instance, this does not read every spike to check it.
        vars(chosen).update(
            first_step=self.first_step[trials].flatten(), n_steps=self.n_steps[trials].flatten()
        )
        return chosen

    def batches(self, size: int) -> list["Spikes"]:
        return [self[start : start + size] for start in range(0, len(self), size)]

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """`first_step`, `n_steps`, `offsets` and `channel`, as kernels take them."""
        return self.first_step, self.n_steps, self.offsets, self.channel

    @property
    def longest(self) -> int:
        """The number of steps in the longest trial."""
        return int(self.n_steps.max(initial=0))

    @property
    def totals(self) -> np.ndarray:
        """The number of spikes in each trial."""
        return self.offsets[self.first_step + self.n_steps] - self.offsets[self.first_step]

    def packed(self) -> tuple[np.ndarray, np.ndarray]:
        """The number of spikes in each step and their channels, as `from_steps` takes them."""
        first, end = self.first_step, self.first_step + self.n_steps
        if len(self) and np.array_equal(first[1:], end[:-1]):
            first, end = first[:1], end[-1:]
        runs = [self.offsets[a : b + 1] for a, b in zip(first, end, strict=True)] or [
            np.zeros(1, int)
        ]
        return (
            np.concatenate([np.diff(run) for run in runs]),
            np.concatenate([self.channel[run[0] : run[-1]] for run in runs]),
        )

    def events(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The trial, step and channel of every spike."""
        per_step, channel = self.packed()
        step = np.arange(len(per_step)) - np.repeat(
            np.cumsum(self.n_steps) - self.n_steps, self.n_steps
        )
        return np.repeat(np.arange(len(self)), self.totals), np.repeat(step, per_step), channel

    def to_raster(self) -> np.ndarray:
        """Spike counts of shape (trial, step, channel), padded to the longest trial."""
        shape = (len(self), self.longest, self.n_channels)
        where, counts = np.unique(np.ravel_multi_index(self.events(), shape), return_counts=True)
        raster = np.zeros(shape, np.min_scalar_type(counts.max(initial=0)))
        raster.flat[where] = counts
        return raster

    def window_counts(self, windows: int) -> np.ndarray:
        """Spike counts of shape (trial, window, channel), in equal parts of each trial."""
        if windows < 1:
            raise ValueError(f"windows must be 1 or more, not {windows}.")
        counts = np.zeros((len(self), windows, self.n_channels), np.float32)
        _count_in_windows(self.arrays, counts)
        return counts


@kernel
def _count_in_windows(spikes: tuple, counts: np.ndarray) -> None:
    first_step, n_steps, offsets, channel = spikes
    for trial in range(len(n_steps)):
        for step in range(n_steps[trial]):
            window = counts[trial, step * counts.shape[1] // n_steps[trial]]
            row = first_step[trial] + step
            for source in channel[offsets[row] : offsets[row + 1]]:
                window[source] += 1
