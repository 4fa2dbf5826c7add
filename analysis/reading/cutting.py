"""Cuts a recording into trials of one length, and leaves out those that cannot be had."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.limits import MAX_SPIKES, MAX_TRIALS, check_limit

from ..traces.times import tidy
from .names import find_time, plain_name
from .options import Request
from .plausibility import without_unrecorded
from .recording import MS_PER_UNIT, Intervals, Recording, as_floats, in_order, owners

_ROUNDING_MS = 1e-6


def windows(recording: Recording, length_ms: float, request: Request) -> Intervals:
    """Consecutive trials over `length_ms`. A recording that states its end gives whole ones."""
    window_ms, count = request.use("window_ms"), request.use("n_trials")
    own_ms = recording.duration_ms and recording.duration_ms - recording.start_ms
    fitting = round((own_ms or length_ms) / window_ms, 9)
    check_limit("trials", count or fitting, MAX_TRIALS)
    count = count or (math.floor(fitting) if own_ms else math.ceil(fitting))
    edges_ms = tidy(recording.start_ms + np.arange(count + 1) * float(window_ms))
    is_closed = edges_ms[-1] >= (recording.duration_ms or recording.start_ms + length_ms)
    return Intervals(f"windows of {window_ms:g} ms", edges_ms[:-1], edges_ms[1:], {}, 1, is_closed)


def cut(recording: Recording, intervals: Intervals, request: Request) -> Recording:
    """Each trial takes the spikes of a continuous recording in `[start, stop)`."""
    if len(intervals.start_ms) == 0:
        raise InputError(f"Cutting it by {intervals.name} gives no trial.")
    recording = replace(recording, n_trials=len(intervals.start_ms), columns=intervals.columns)
    duration_ms = None if request.options.crop_ms else request.use("duration_ms")
    bounds_ms = recording.start_ms, recording.duration_ms or np.inf
    if recording.duration_ms is None:
        bounds_ms = np.nanmin([0, recording.earliest_ms, *intervals.start_ms]), np.inf
    recording, start_ms, length_ms = _spans(recording, intervals, duration_ms, bounds_ms, request)
    stop_ms = tidy(start_ms + length_ms)

    order = np.argsort(recording.time_ms, kind="stable")
    time_ms = tidy(recording.time_ms[order])
    first, last = np.searchsorted(time_ms, start_ms), np.searchsorted(time_ms, stop_ms)
    if intervals.is_closed and stop_ms[-1] == np.asarray(intervals.stop_ms)[-1]:
        last[-1] = np.searchsorted(time_ms, stop_ms[-1], side="right")
    counts = (last - first) * recording.kept
    check_limit("spikes", int(counts.sum()), MAX_SPIKES)
    if len(time_ms) and not counts.any():
        raise InputError(f"None of its {len(time_ms)} spikes falls within {intervals.name}.")
    if len(time_ms) and recording.duration_ms is None and request.use("n_trials") is None:
        recording = without_unrecorded(recording, start_ms, stop_ms)
    if n_early := np.searchsorted(time_ms, min(0, start_ms[recording.kept].min())):
        is_slip = not request.options.crop_ms and not recording.is_session
        if is_slip and request.options.window_ms and n_early > len(time_ms) / 10:
            raise InputError(f"It has a spike at {time_ms[0]:g} ms, before the first window.")
        recording = recording.noting(early_note(int(n_early)))

    trial = owners(counts)
    spikes = np.arange(len(trial)) + (first - np.cumsum(counts) + counts)[trial]
    recording = recording.saying(
        f"cut by {intervals.name}; the whole recording has {len(time_ms):,} spikes"
    )
    neuron = recording.neuron[order[spikes]]
    recording = replace(recording, neuron=neuron, time_ms=time_ms[spikes], trial=trial)
    return _from_starts(recording, start_ms, length_ms)


def cut_again(recording: Recording, earliest_ms: float, request: Request) -> Recording:
    """Align and crop trials that are apart already, or bring them to one length."""
    start_ms, end_ms = np.full(recording.n_trials, recording.start_ms), recording.lengths_ms
    duration_ms = None if end_ms is None or request.options.crop_ms else request.use("duration_ms")
    end_ms = np.full(recording.n_trials, recording.duration_ms) if end_ms is None else end_ms
    own = Intervals("its trials", start_ms, end_ms, recording.trial_columns, recording.ms_per_unit)
    if request.options.align and not _event_column(own, request.options.align):
        request = replace(request, options=request.options.with_values(align=None))
        if request.options.crop_ms and "align" in request.shared:
            recording = recording.noting("has no such event, so it is cropped from its start")
    bounds_ms = earliest_ms, end_ms
    recording, start_ms, length_ms = _spans(recording, own, duration_ms, bounds_ms, request)
    stop_ms = tidy(start_ms + length_ms)
    stop_ms[stop_ms >= end_ms - _ROUNDING_MS] += _ROUNDING_MS
    trial, time_ms = recording.trial_or_zero, tidy(recording.time_ms)
    inside = recording.kept[trial] & (start_ms[trial] <= time_ms) & (time_ms < stop_ms[trial])
    return _from_starts(recording.with_spikes(inside), start_ms, length_ms)


def early_note(count: int) -> str:
    return f"left out {count:,} spike{'s' * (count > 1)} before time 0"


def _from_starts(recording: Recording, start_ms: np.ndarray, length_ms: float) -> Recording:
    time_ms = np.clip(tidy(recording.time_ms - start_ms[recording.trial_or_zero]), 0, length_ms)
    return replace(recording, time_ms=time_ms, duration_ms=length_ms, start_ms=0.0, lengths_ms=None)


def _spans(
    recording: Recording,
    intervals: Intervals,
    duration_ms: float | None,
    bounds_ms: tuple[float, Any],
    request: Request,
) -> tuple[Recording, np.ndarray, float]:
    """Where each trial begins, and the length of them all. Trials past the bounds are left out."""
    origin_ms = intervals.start_ms
    recording = recording.without(~np.isfinite(origin_ms), "have no start")
    if align := request.use("align"):
        origin_ms = _events_ms(intervals, align)
        recording = recording.without(np.isnan(origin_ms), f"have no {align}")
    if span_ms := request.use("crop_ms") or (duration_ms and (0, duration_ms)):
        origin_ms, length_ms = origin_ms + span_ms[0], float(tidy(span_ms[1] - span_ms[0]))
    elif intervals.stop_ms is None:
        raise InputError(
            f"There is no stop column in {intervals.name}; give {option('duration_ms')}."
        )
    else:
        recording, length_ms = _common_length(recording, origin_ms, intervals)
    start_ms, (first_ms, last_ms) = tidy(np.where(recording.kept, origin_ms, 0)), bounds_ms
    stop_ms = tidy(start_ms + length_ms)
    outside = (start_ms < first_ms - _ROUNDING_MS) | (stop_ms > last_ms + _ROUNDING_MS)
    end = f"to {np.max(last_ms):g} ms" if np.isfinite(last_ms).all() else "ms on"
    why = f"reach beyond what was recorded, from {first_ms:g} {end}"
    return _observed(recording.without(outside, why), start_ms, stop_ms), start_ms, length_ms


def _common_length(
    recording: Recording, start_ms: np.ndarray, intervals: Intervals
) -> tuple[Recording, float]:
    """The shortest, since length would otherwise count toward the distances between trials."""
    stop_ms = np.asarray(intervals.stop_ms)
    recording = recording.without(~np.isfinite(stop_ms), "have no stop")
    length_ms = np.round(np.where(recording.kept, stop_ms - start_ms, np.nan), 6)
    if 2 * (backward := length_ms <= 0).sum() >= recording.kept.sum():
        row = backward.argmax()
        raise InputError(
            f"Trial {row} of {intervals.name} runs from {start_ms[row]:g} to {stop_ms[row]:g} ms."
        )
    quartile_ms, median_ms = np.quantile(length_ms[length_ms > 0], [0.25, 0.5], method="higher")
    least_ms = max(quartile_ms / 2, median_ms / 4)
    why = f"last under {least_ms:g} ms, far less than the others"
    recording = recording.without(length_ms < least_ms, why)
    shortest_ms, longest_ms = length_ms[recording.kept].min(), length_ms[recording.kept].max()
    if longest_ms - shortest_ms > 10 * _ROUNDING_MS:
        recording = recording.noting(
            f"its trials last {shortest_ms:g} to {longest_ms:g} ms, and all are cut to the "
            f"shortest (see {option('duration_ms')})"
        )
    return recording, float(shortest_ms)


def _event_column(intervals: Intervals, event: str) -> str | None:
    found = find_time(intervals.columns, [plain_name(event)])
    return found and found[0]


def _events_ms(intervals: Intervals, event: str) -> np.ndarray:
    """The event's time in each trial. A time far from its trial, such as -1, stands for none."""
    name, start_ms = _event_column(intervals, event), intervals.start_ms
    if name is None:
        raise InputError(
            f"There is no column {event!r} in {intervals.name} for {option('align')}"
            + (f"; it has {', '.join(intervals.columns)}." if intervals.columns else ".")
        )
    named = find_time([name], [name.rpartition("_")[0]])
    scale = MS_PER_UNIT.get(str(named and named[1]), intervals.ms_per_unit)
    event_ms = as_floats(intervals.columns[name]) * scale
    stop_ms = start_ms if intervals.stop_ms is None else np.fmax(start_ms, intervals.stop_ms)
    spacings_ms = np.diff(np.sort(start_ms[np.isfinite(start_ms)]))
    reach_ms = np.fmax(stop_ms - start_ms, np.median(spacings_ms) if len(spacings_ms) else np.inf)
    is_near = (start_ms - reach_ms <= event_ms) & (event_ms <= stop_ms + reach_ms)
    stated = np.isfinite(event_ms + start_ms) & (event_ms > 0)
    if stated.any() and (
        2 * is_near[stated].sum() < stated.sum()
        or np.ptp(event_ms[stated]) < (np.ptp(start_ms[stated]) - reach_ms[stated].max()) / 2
    ):
        raise InputError(
            f"The column {name} of {intervals.name} does not hold times on the clock of the "
            f"trials, as {option('align')} needs."
        )
    return np.where(is_near, event_ms, np.nan)


def _observed(recording: Recording, start_ms: np.ndarray, stop_ms: np.ndarray) -> Recording:
    """A train that was not recorded would look silent, so its trial or its unit goes.

    Units go, the least observed first, as long as that saves more trains than it costs.
    """

    def clear_of(gaps_ms: np.ndarray) -> np.ndarray:
        gap_start_ms, reach_ms = in_order(gaps_ms)
        n_before = np.searchsorted(gap_start_ms, stop_ms - _ROUNDING_MS)
        return reach_ms[n_before] <= start_ms + _ROUNDING_MS

    why = "overlap time that is invalid or was not recorded"
    recording = recording.without(~clear_of(recording.gaps_ms), why)
    if not recording.unit_gaps_ms:
        return recording
    observed = np.array([clear_of(gaps) & recording.kept for gaps in recording.unit_gaps_ms])
    order = np.argsort(-observed.sum(axis=1), kind="stable")
    by_all = np.logical_and.accumulate(observed[order])
    n_trains = by_all.sum(axis=1) * np.arange(1, len(order) + 1)
    n_units = len(order) - int(n_trains[::-1].argmax())
    recording = recording.without(~by_all[n_units - 1], "a unit was not observed throughout")
    if n_units == len(order):
        return recording
    note = f"left out {len(order) - n_units} of {len(order)} units, observed in too few trials"
    return recording.with_units(np.argsort(order) < n_units).noting(note)
