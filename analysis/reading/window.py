"""The window of recordings that do not state one. Files read together get the same."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lava_rsnn.foundation.errors import InputError, option

from .recording import Recording
from .units import check_not_seconds, tidy


def shared_window(recordings: Sequence[Recording]) -> tuple[float, str]:
    """The longest stated window, or else a round time after the last spike; and which it is."""
    if stated := [each.duration_ms for each in recordings if each.duration_ms is not None]:
        return max(stated), "taken from another file"
    latest_ms = max((each.latest_ms for each in recordings), default=0)
    return _rounded_up(latest_ms), "rounded up from the last spike"


def with_window(recording: Recording, duration_ms: float, origin: str) -> Recording:
    _check_trials_share_a_clock(recording)
    if recording.latest_ms > duration_ms:
        origin += f"; give the true one with {option('duration_ms')}"
        spike = int(np.nanargmax(recording.time_ms))
        trial = recording.first_trial + recording.trial_or_zero[spike]
        raise InputError(
            f"Trial {trial} has a spike at "
            f"{recording.time_ms[spike]:.10g} ms, after the window of {duration_ms:g} ms {origin}."
        )
    note = f"no window is stated, so it is {origin} (see {option('duration_ms')})"
    return replace(recording, duration_ms=duration_ms, notes=(*recording.notes, note))


def check_unit(recording: Recording, span_ms: float) -> None:
    if recording.unit_assumed:
        advice = f"name the column time_s or time_ms, or give {option('time_unit')}"
        check_not_seconds("Its spikes", recording.latest_ms, span_ms, advice)


def shifted(recording: Recording) -> Recording:
    """Count each trial's time from its first spike."""
    trial = recording.trial_or_zero
    first_ms, _ = _extents(recording)
    return replace(recording, time_ms=tidy(recording.time_ms - first_ms[trial]))


def _rounded_up(time_ms: float) -> float:
    """The roundest number within 5% above: 99 gives 100, and 243 gives 250."""
    if time_ms <= 0:
        return 1.0
    magnitude = math.floor(math.log10(time_ms))
    for step in 10.0 ** np.arange(magnitude, magnitude - 3, -1):
        rounded = float(f"{math.ceil(time_ms / step) * step:.3g}")
        if rounded <= 1.05 * time_ms:
            break
    return max(rounded, time_ms)


def _extents(recording: Recording) -> tuple[np.ndarray, np.ndarray]:
    """Each trial's first and last spike time."""
    first_ms, last_ms = np.full(recording.n_trials, np.inf), np.full(recording.n_trials, -np.inf)
    finite = np.isfinite(recording.time_ms)
    trial, time_ms = recording.trial_or_zero[finite], recording.time_ms[finite]
    np.minimum.at(first_ms, trial, time_ms)
    np.maximum.at(last_ms, trial, time_ms)
    return first_ms, last_ms


def _check_trials_share_a_clock(recording: Recording) -> None:
    """Many busy trials that never overlap in time were timed from the start of the session."""
    if recording.n_trials < 5 or len(recording.time_ms) < 10 * recording.n_trials:
        return
    first_ms, last_ms = _extents(recording)
    first_ms, last_ms = np.sort(first_ms[first_ms < np.inf]), np.sort(last_ms[first_ms < np.inf])
    if len(first_ms) >= 5 and (first_ms[1:] >= last_ms[:-1]).all():
        raise InputError(
            f"Its trials follow one another in time, but each must start at 0; give "
            f"{option('shift', True)}, or "
            f"remove the trial column and cut it with {option('window_ms')} or "
            f"{option('intervals')}."
        )
