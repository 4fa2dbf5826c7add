"""Times when a recording was not valid. A trial that meets one would look silent, so it goes."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lava_rsnn.foundation.errors import InputError

from ..traces.traces import Traces
from .recording import Recording


def gaps_around(intervals_ms: np.ndarray) -> np.ndarray:
    """All time outside these `(start, stop)` rows, in the same form."""
    start_ms, reach_ms = _in_order(intervals_ms)
    gaps_ms = np.c_[reach_ms, np.r_[start_ms, np.inf]]
    return gaps_ms[gaps_ms[:, 0] < gaps_ms[:, 1]]


def mark_observed(recording: Recording, start_ms: np.ndarray, stop_ms: np.ndarray) -> Recording:
    """Note which of the trials with these bounds are clear of the recording's gaps."""
    if recording.gaps_ms is None:
        return recording
    gap_start_ms, reach_ms = _in_order(recording.gaps_ms)
    observed = reach_ms[np.searchsorted(gap_start_ms, stop_ms)] <= start_ms
    cause = "invalid_times, or time outside a unit's obs_intervals"
    if not observed.any():
        raise InputError(f"Each of its {len(observed):,} trials overlaps {cause}.")
    if observed.all():
        return recording
    note = f"left out {(~observed).sum():,} of {len(observed):,} trials, which overlap {cause}"
    return replace(recording, observed=observed, notes=(*recording.notes, note))


def observed_only(all_traces: Sequence[Traces], recordings: Sequence[Recording]) -> list[Traces]:
    """Drop the unobserved trials. Trials that were matched by position keep it as their id."""
    by_position = any(traces.stimulus_ids is None for traces in all_traces)
    drops = any(recording.observed is not None for recording in recordings)
    if drops and by_position and len({traces.n_trials for traces in all_traces}) == 1:
        all_traces = [replace(each, stimulus_ids=np.arange(each.n_trials)) for each in all_traces]
    return [
        traces.select(trials=recording.observed)
        for traces, recording in zip(all_traces, recordings, strict=True)
    ]


def _in_order(intervals_ms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted starts, and how far the first 0, 1, 2, … of those intervals reach."""
    start_ms, stop_ms = intervals_ms[np.argsort(intervals_ms[:, 0])].T
    return start_ms, np.maximum.accumulate(np.r_[-np.inf, stop_ms])
