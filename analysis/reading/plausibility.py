"""Whatever was assumed about a file must give spikes that a neuron could have fired."""

import numpy as np
from scipy.special import gammaln

from lava_rsnn.foundation.errors import InputError, option

from .options import Request
from .recording import Recording

_SPIKES_EXAMINED = 100_000
_BY_CHANCE = np.log(0.01)


def check_plausible(recording: Recording, span_ms: float, request: Request) -> None:
    """Refuse a unit or a clock that was assumed, if it makes nonsense of spikes over this span."""
    is_open = recording.duration_ms is None and request.options.duration_ms is None
    if is_open and not request.options.shift and _follow_one_another(recording):
        raise InputError(
            "Its trials follow one another in time, but each must start at 0; give "
            f"{option('shift', True)}, or read it with no trials and cut it with "
            f"{option('window_ms')} or {option('intervals')}. If they do start at 0, give "
            f"{option('duration_ms')}."
        )
    if not recording.unit_assumed:
        return
    advice = f"name the column time_s or time_ms, or give {option('time_unit')}"
    check_not_seconds("Its spikes", recording.latest_ms, span_ms, advice)
    are_whole = (recording.time_ms == np.floor(recording.time_ms)).all()
    is_brief = 0 < recording.latest_ms < (10 if len(recording.time_ms) >= 8 else 1)
    intervals_ms, slow_ms = _intervals_ms(recording), 1e3 if recording.latest_ms > 1e6 else 1e4
    if len(intervals_ms) >= 5 and (share := np.mean(intervals_ms < 0.999)) > 1 / 3:
        absurd = (
            f"{share:.0%} of its spikes come within 1 ms of the last, so they may be in seconds"
        )
    elif is_brief and not are_whole and (is_open or recording.latest_ms < span_ms / 20):
        absurd = f"its spikes end after {recording.latest_ms:g} ms, so they may be in seconds"
    elif is_open and are_whole and len(intervals_ms) >= 20 and np.median(intervals_ms) > slow_ms:
        absurd = "its neurons fire under once a second, so its times may be in µs or in samples"
    else:
        return
    raise InputError(f"Read as ms, {absurd}; {advice}.")


def check_not_seconds(what: str, latest_ms: float, span_ms: float, advice: str) -> None:
    """Refuse times of unstated unit which, read as ms, fill under a hundredth of their span."""
    if 0 < latest_ms < span_ms / 100:
        raise InputError(
            f"{what} end at {latest_ms:g} of {span_ms:g} ms, so they may be in seconds; {advice}."
        )


def check_counts(mean_count: float, dt_ms: float, shape: tuple[int, ...]) -> None:
    """Refuse a raster whose neurons would average over two spikes a step, and over 2,000 Hz."""
    if mean_count > 2 * max(dt_ms, 1):
        raise InputError(
            f"As a raster, this array of shape {shape} would have its neurons fire at "
            f"{1000 * mean_count / dt_ms:,.0f} Hz. If it holds counts in longer steps, give "
            f"{option('dt_ms')}; if it lists spikes, name its {option('columns')}; if each row is "
            f"a train with padding, give {option('axes', 'trial')}."
        )


def without_unrecorded(
    recording: Recording, start_ms: np.ndarray, stop_ms: np.ndarray
) -> Recording:
    """Leave out the trials of a busy session that come before its first spike or after its last.

    If most trials are such, the spikes are on another clock, and are refused.
    """
    beyond = recording.kept & ((start_ms > recording.latest_ms) | (stop_ms < recording.earliest_ms))
    n_trials, n_spikes = recording.kept.sum(), len(recording.time_ms)
    n_within = n_trials - beyond.sum()
    if beyond.sum() > n_within and n_spikes >= min(n_trials, 10 * n_within):
        raise InputError(
            f"Its spikes run from {recording.earliest_ms:g} to {recording.latest_ms:g} ms, so "
            f"{beyond.sum():,} of its {n_trials:,} trials would be empty. Spike times must be on "
            "the clock of the trials, and not restart in each; if those trials are silent, give "
            f"{option('n_trials')}."
        )
    if recording.is_session and beyond.sum() >= 3 and n_spikes >= 10 * n_within:
        why = f"come before its first spike or after its last (see {option('n_trials')})"
        return recording.without(beyond, why)
    return recording


def _intervals_ms(recording: Recording) -> np.ndarray:
    """The intervals between different spike times, in a sample of the trains."""
    stride = len(recording.time_ms) // _SPIKES_EXAMINED | 1
    train = recording.train
    chosen = (train % stride == train[:1] % stride) & np.isfinite(recording.time_ms)
    train, time_ms = train[chosen], recording.time_ms[chosen]
    order = np.lexsort((time_ms, train))
    intervals_ms = np.diff(time_ms[order])[np.diff(train[order]) == 0]
    return intervals_ms[intervals_ms > 0]


def _follow_one_another(recording: Recording) -> bool:
    """Whether the trials are apart in time, as spikes on one clock would seldom be by chance."""
    if recording.trial is None or np.count_nonzero(counts := recording.counts) < 2:
        return False
    first_ms, last_ms = recording.extents_ms()
    first_ms, last_ms = first_ms[first_ms < np.inf], last_ms[first_ms < np.inf]
    if len(first_ms) < (2 if counts.sum() >= 20 else 3):
        return False
    log_chance = gammaln(counts + 1).sum() - gammaln(counts.sum() + 1)
    if np.mean(first_ms[1:] > last_ms[:-1]) >= 0.9:
        return bool(log_chance < _BY_CHANCE)
    in_any_order = (np.sort(first_ms)[1:] > np.sort(last_ms)[:-1]).all() and counts.mean() >= 2
    return bool(in_any_order and log_chance + gammaln(len(first_ms) + 1) < 2 * _BY_CHANCE)
