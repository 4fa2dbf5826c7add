"""Brings every recording to trials over one window. Files that state none get the same."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lava_rsnn.foundation.errors import InputError, option

from ..traces.times import tidy
from .cutting import cut, cut_again, early_note, windows
from .options import Request
from .plausibility import check_plausible
from .recording import Recording


def is_to_be_cut(recording: Recording, request: Request) -> bool:
    return recording.trial is None and (request.cuts or recording.intervals is not None)


def shifted(recording: Recording, request: Request) -> Recording:
    """Count each trial's time, or start the windows, from the first spike if that is asked."""
    if not request.use("shift"):
        return recording
    if not is_to_be_cut(recording, request):
        first_ms, _ = recording.extents_ms()
        time_ms = tidy(recording.time_ms - first_ms[recording.trial_or_zero])
        end_ms = recording.duration_ms and recording.duration_ms - recording.start_ms
        return replace(recording, time_ms=time_ms, start_ms=0.0, duration_ms=end_ms)
    is_windowed = request.options.window_ms is not None
    return replace(recording, start_ms=recording.earliest_ms) if is_windowed else recording


def in_trials(recording: Recording, request: Request, length_ms: float) -> Recording:
    """Cut a continuous recording. `length_ms` is that of the longest one that is read with it."""
    _check_times(recording, -np.inf, np.inf, "")
    if window_ms := request.options.window_ms:
        check_plausible(recording, max(length_ms, window_ms), request)
        in_windows = cut(recording, windows(recording, length_ms, request), request)
        return replace(in_windows, consecutive=True)
    if (intervals := recording.intervals) is None:
        from .intervals import read_intervals

        intervals = read_intervals(request, recording.latest_ms)
    check_plausible(recording, np.nanmax([0, *intervals.start_ms]), request)
    return shifted(cut(recording, intervals, request), request)


def shared_window(recordings: Sequence[Recording]) -> tuple[float, str]:
    """The longest stated window, or else a round time after the last spike; and which it is."""
    if stated := [each.duration_ms - each.start_ms for each in recordings if each.duration_ms]:
        return max(stated), "taken from another file"
    latest_ms = max((each.latest_ms for each in recordings), default=0)
    return _rounded_up(latest_ms), "rounded up from the last spike"


def in_window(recording: Recording, request: Request, shared_ms: float, origin: str) -> Recording:
    """Settle the window of a recording that is not cut, then align and crop within it."""
    options, hint = request.options, ""
    check_plausible(recording, options.duration_ms or recording.duration_ms or shared_ms, request)
    if recording.lengths_ms is None and (duration_ms := request.use("duration_ms")):
        recording = replace(recording, duration_ms=recording.start_ms + duration_ms)
    elif recording.duration_ms is None:
        hint = f", which is {origin}; give the true one with {option('duration_ms')}"
        recording = replace(recording, duration_ms=shared_ms)
        if options.crop_ms is None:
            recording = recording.noting(
                f"no window is stated, so its {shared_ms:g} ms are {origin} "
                f"(see {option('duration_ms')})"
            )
        elif options.crop_ms[1] > shared_ms:
            raise InputError(
                f"{option('crop_ms')} ends after its window of {shared_ms:g} ms{hint}."
            )
    assert recording.duration_ms is not None
    earliest_ms = recording.start_ms
    if options.crop_ms and recording.earliest_ms < earliest_ms:
        earliest_ms = -_rounded_up(-recording.earliest_ms)
    elif recording.is_session and (early := recording.time_ms < min(0, earliest_ms)).any():
        recording = recording.with_spikes(~early).noting(early_note(int(early.sum())))
    _check_times(recording, earliest_ms, recording.duration_ms or 0, hint)
    if options.crop_ms or options.align or recording.start_ms or recording.lengths_ms is not None:
        return cut_again(recording, earliest_ms, request)
    return recording


def _check_times(recording: Recording, start_ms: float, stop_ms: float, hint: str) -> None:
    time_ms = recording.time_ms
    if (valid := np.isfinite(time_ms) & (start_ms <= time_ms) & (time_ms <= stop_ms)).all():
        return
    spike = valid.argmin()
    owner = f"Neuron {recording.unit_columns['id'][recording.neuron[spike]]}"
    if recording.trial is not None:
        owner = f"Trial {(recording.first_trial or 0) + recording.trial[spike]}"
    problem = ""
    if -np.inf < time_ms[spike] < start_ms:
        problem = f", before its start; choose the span to keep with {option('crop_ms')}"
    elif np.isfinite(time_ms[spike]):
        problem = f", after the window of {stop_ms:.10g} ms{hint}"
    raise InputError(f"{owner} has a spike at {time_ms[spike]:.10g} ms{problem}.")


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
