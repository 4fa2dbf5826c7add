"""Cuts a continuous recording into trials."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.limits import MAX_SPIKES, MAX_TRIALS, check_limit

from .gaps import mark_observed
from .options import ReadOptions
from .recording import Recording, owners
from .units import tidy


@dataclass(frozen=True, eq=False)
class Intervals:
    """Trials on a recording's clock, which may overlap, and what is known about each."""

    name: str
    start_ms: np.ndarray
    stop_ms: np.ndarray | None
    columns: Mapping[str, np.ndarray] = field(default_factory=dict)
    is_closed: bool = False
    """Whether the last trial takes a spike at its very end."""


def cut(recording: Recording, intervals: Intervals, options: ReadOptions) -> Recording:
    """Each trial takes the spikes in `[start, stop)`, or in `[start, start + duration)`."""
    start_ms, stop_ms = _bounds(intervals, options)
    if recording.duration_ms is not None and stop_ms.max() > recording.duration_ms:
        raise InputError(
            f"Trial {stop_ms.argmax()} of {intervals.name} ends at {stop_ms.max():g} ms, "
            f"after the recording's {recording.duration_ms:g} ms."
        )
    _check_times(recording, earliest_ms=min(0, start_ms.min()))
    order = np.argsort(recording.time_ms, kind="stable")
    time_ms = tidy(recording.time_ms[order])
    first = np.searchsorted(time_ms, start_ms)
    last = np.searchsorted(time_ms, stop_ms)
    if intervals.is_closed:
        last[-1] = np.searchsorted(time_ms, stop_ms[-1], side="right")
    counts = last - first
    check_limit("spikes", int(counts.sum()), MAX_SPIKES)
    if len(time_ms) and not counts.any():
        raise InputError(f"None of its {len(time_ms)} spikes falls within {intervals.name}.")
    trial = owners(counts)
    spikes = np.arange(len(trial)) + (first - np.cumsum(counts) + counts)[trial]
    length_ms = tidy(stop_ms - start_ms)
    lengths = " to ".join(f"{each:g}" for each in sorted({length_ms.min(), length_ms.max()}))
    note = (
        f"cut by {intervals.name} into trials of {lengths} ms; "
        f"the whole recording has {len(time_ms):,} spikes"
    )
    recording = replace(
        recording,
        neuron=recording.neuron[order[spikes]],
        time_ms=tidy(time_ms[spikes] - start_ms[trial]),
        trial=trial,
        n_trials=len(counts),
        duration_ms=float(length_ms.max()),
        columns=intervals.columns,
        unit_assumed=False,
        was_cut=True,
        notes=(*recording.notes, note),
    )
    return mark_observed(recording, start_ms, stop_ms)


def windows(
    window_ms: float, recording: Recording, end_ms: float, n_trials: int | None
) -> Intervals:
    """Consecutive trials from 0. A recording that states its length gives only whole ones."""
    if recording.duration_ms is None:
        count = round(end_ms / window_ms, 9)
        check_limit("trials", count, MAX_TRIALS)
        count = math.ceil(count)
    else:
        count = math.floor(round(recording.duration_ms / window_ms, 9))
    check_limit("trials", n_trials or count, MAX_TRIALS)
    edges_ms = tidy(np.arange((n_trials or count) + 1) * float(window_ms))
    name = f"windows of {window_ms:g} ms"
    return Intervals(name, edges_ms[:-1], edges_ms[1:], is_closed=edges_ms[-1] == end_ms)


def _bounds(intervals: Intervals, options: ReadOptions) -> tuple[np.ndarray, np.ndarray]:
    start_ms, stop_ms = intervals.start_ms, intervals.stop_ms
    if options.duration_ms is not None:
        stop_ms = start_ms + options.duration_ms
    if stop_ms is None:
        raise InputError(
            f"There is no stop column in {intervals.name}; give {option('duration_ms')}."
        )
    if len(start_ms) == 0:
        raise InputError(f"Cutting it by {intervals.name} gives no trial.")
    if not (valid := np.isfinite(start_ms) & np.isfinite(stop_ms) & (start_ms < stop_ms)).all():
        row = valid.argmin()
        raise InputError(
            f"Trial {row} of {intervals.name} runs from {start_ms[row]:g} to {stop_ms[row]:g} ms."
        )
    return tidy(start_ms), tidy(stop_ms)


def _check_times(recording: Recording, earliest_ms: float) -> None:
    """Cutting must not hide a faulty time. Negative ones are faulty unless a trial is there."""
    valid = np.isfinite(recording.time_ms) & ((recording.time_ms >= 0) | (earliest_ms < 0))
    if not valid.all():
        spike = valid.argmin()
        raise InputError(
            f"Neuron {recording.neuron[spike]} has a spike at {recording.time_ms[spike]:g} ms."
        )
