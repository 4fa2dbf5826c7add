"""Spikes on a grid of time steps: what goes into the engine, and what comes out."""

import math
from collections.abc import Iterable
from copy import copy
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from lava_rsnn.foundation.compiling import kernel

from .checks import MAX_STEPS, check_step, whole_numbers

MAX_CHANNELS = 2**16
"""A spike takes two bytes, which limits the number of inputs, and of neurons."""

_ROUNDING = 1e-6


@dataclass(frozen=True, eq=False, repr=False)
class Spikes:
    """The spikes of many trials, which may differ in length.

    The steps of all trials lie end to end: step `t` of trial `i` is row `first_step[i] + t`, and
    its spikes are `channel[offsets[row]:offsets[row + 1]]`. Indexing picks trials without copying
    any spike, so `channel` and `offsets` may be memory-mapped files.

    `dt_ms` is the length of a step. Spikes that know it are moved to the grid of any circuit that
    they are given to; the others are taken step for step.
    """

    first_step: np.ndarray
    n_steps: np.ndarray
    offsets: np.ndarray
    channel: np.ndarray
    n_channels: int
    dt_ms: float | None = None

    def __post_init__(self) -> None:
        if not 0 <= self.n_channels <= MAX_CHANNELS:
            raise ValueError(
                f"Spikes have 0 to {MAX_CHANNELS:,} channels, not {self.n_channels:,}."
            )
        if self.dt_ms is not None:
            check_step(self.dt_ms)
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
        cls,
        n_steps: ArrayLike,
        spikes_per_step: np.ndarray,
        channel: np.ndarray,
        n_channels: int,
        dt_ms: float | None = None,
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
        return cls(np.cumsum(lengths) - lengths, lengths, offsets, channel, n_channels, dt_ms)

    @classmethod
    def from_raster(cls, raster: ArrayLike, dt_ms: float | None = None) -> "Spikes":
        """From spike counts of shape (trial, step, channel).

        Examples:
            >>> Spikes.from_raster(np.ones((2, 5, 3)), dt_ms=4)
            Spikes(2 trials, 3 channels, up to 5 steps of 4 ms, 30 spikes)
        """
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
        return cls.from_steps(np.full(n_trials, n_steps), per_step, channel, n_channels, dt_ms)

    @classmethod
    def concatenate(cls, parts: Iterable["Spikes"]) -> "Spikes":
        """The trials of all `parts`, in order and packed end to end."""
        parts = list(parts)
        if len({part.n_channels for part in parts}) != 1:
            raise ValueError("Concatenating takes one or more parts with the same channels.")
        if len(steps := {part.dt_ms for part in parts} - {None}) > 1:
            raise ValueError("Concatenating takes parts with steps of the same length.")
        per_step, channel = zip(*(part.packed() for part in parts), strict=True)
        n_steps = np.concatenate([part.n_steps for part in parts])
        return cls.from_steps(
            n_steps, np.concatenate(per_step), np.concatenate(channel), parts[0].n_channels, *steps
        )

    def __len__(self) -> int:
        return len(self.n_steps)

    def __getitem__(self, trials: slice | np.ndarray | list[int]) -> "Spikes":
        return self._with(
            first_step=self.first_step[trials].flatten(), n_steps=self.n_steps[trials].flatten()
        )

    def with_step(self, dt_ms: float | None) -> "Spikes":
        """The same steps, declared to be `dt_ms` long."""
        return self._with(dt_ms=dt_ms)

    def rebinned(self, dt_ms: float, n_steps: int | None = None) -> "Spikes":
        """The same times in steps of `dt_ms`, without copying any spike.

        With `n_steps`, every trial is cut, or filled with silence, to that many steps.
        """
        ratio = dt_ms / (self.dt_ms or dt_ms)
        if n_steps is None and math.isclose(ratio, 1, rel_tol=_ROUNDING):
            return self.with_step(dt_ms)
        lengths = np.ceil(self.n_steps / ratio - _ROUNDING).astype(np.int64)
        if n_steps is not None:
            lengths[:] = n_steps
        whole_numbers("The number of steps", lengths, MAX_STEPS + 1)
        first_step = np.cumsum(lengths + 1) - (lengths + 1)
        offsets = np.empty((lengths + 1).sum(), np.int64)
        _rebin(self.arrays, ratio, first_step, lengths, offsets)
        return self._with(first_step=first_step, n_steps=lengths, offsets=offsets, dt_ms=dt_ms)

    def _with(self, **fields: object) -> "Spikes":
        changed = copy(self)  # Unlike a new instance, this does not read every spike to check it.
        vars(changed).update(fields)
        return changed

    def __repr__(self) -> str:
        step = f" of {self.dt_ms:g} ms" if self.dt_ms else ""
        return (
            f"Spikes({len(self)} trials, {self.n_channels} channels, "
            f"up to {self.longest} steps{step}, {self.totals.sum()} spikes)"
        )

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

    @property
    def rate_hz(self) -> float:
        """The mean rate of a channel. Steps of unknown length count as 1 ms."""
        duration_ms = self.n_steps.sum() * (self.dt_ms or 1)
        return float(1000 * self.totals.sum() / (duration_ms * self.n_channels))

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


@kernel
def _rebin(
    spikes: tuple, ratio: float, starts: np.ndarray, lengths: np.ndarray, out: np.ndarray
) -> None:
    """A new step begins with the first old one that does not begin before it."""
    first_step, n_steps, offsets, _ = spikes
    for trial in range(len(n_steps)):
        for step in range(lengths[trial] + 1):
            old = min(math.ceil(step * ratio - _ROUNDING), n_steps[trial])
            out[starts[trial] + step] = offsets[first_step[trial] + old]
