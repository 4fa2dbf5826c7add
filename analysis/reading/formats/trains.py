"""Lists of spike trains: lines of text, padded arrays, nested lists, cells and Neo's trains."""

from collections.abc import Mapping, Sequence, Sized
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from lava_rsnn.foundation.errors import InputError, option

from ...traces.rasters import as_array
from ...traces.times import carried_ms, tidy
from ...traces.traces import as_labels
from .. import names
from ..options import Request
from ..recording import Columns, Recording, gaps_around, owners, spike_list


def trains_recording(
    format: str,
    times: np.ndarray,
    counts: np.ndarray,
    request: Request,
    *,
    shape: tuple[int, ...] = (),
    unit: str | None = None,
    axes: Sequence[str] = (),
    originals: Sequence[Any] = (),
) -> Recording:
    """Train `k` has the next `counts[k]` of the `times`.

    Args:
        shape: How the trains are nested, if they are.
        axes: What the source itself says that they are.
        originals: The trains as they came, which may know their windows and their units.
    """
    notes: tuple[str, ...] = ()
    if len(counts) > 1 and counts[0] and (counts == counts[0]).all():
        is_spike = ~padding(times.reshape(len(counts), -1))
        if not is_spike.all():
            pad = times[~is_spike.ravel()][0]
            notes = (f"{(~is_spike).sum():,} times of {pad:g} are taken as padding, not spikes",)
            times, counts = times[is_spike.ravel()], is_spike.sum(axis=1)
    sizes, is_assumed = _layout(shape or (len(counts),), axes, request)
    index = dict(
        zip(sizes, np.unravel_index(np.arange(len(counts)), [*sizes.values()]), strict=True)
    )
    trial, neuron = index.get("trial"), index.get("neuron", np.zeros(len(counts), np.int32))
    layout = " × ".join(f"{size} {axis}s" for axis, size in sizes.items())
    layout = f"read as the trains of {layout} (see {option('axes')})"
    train = owners(counts)
    recording = spike_list(
        format,
        neuron[train],
        times,
        unit,
        request,
        trial=None if trial is None else trial[train],
        n_trials=sizes.get("trial", 1),
        n_neurons=sizes.get("neuron", 1),
        notes=(*notes, *[layout] * is_assumed),
        remarks=(layout,) * (not is_assumed),
    )
    if not any(hasattr(each, "t_stop") for each in originals):
        return recording
    return _as_neo_states(recording, originals, trial, neuron)


def nested_recording(
    format: str, source: Any, request: Request, unit: str | None = None, axes: Sequence[str] = ()
) -> Recording:
    """Trains in lists, dictionaries or cell arrays, one or two deep."""
    shape, trains, keys = _unnested(source)
    if not trains or len(shape) > 2:
        raise InputError("Trains are read from a list of them, or a list of such lists.")
    carried = [_own_ms(train) for train in trains]
    rows = [_plain(train) if ms is None else ms for train, ms in zip(trains, carried, strict=True)]
    has_unit = {ms is not None for ms, row in zip(carried, rows, strict=True) if row.size}
    if len(has_unit) > 1:
        raise InputError("Some of its trains carry a unit of time, and others do not.")
    if wide := [row.shape for row in rows if row.size not in (0, max(row.shape, default=1))]:
        raise InputError(f"A train is a list of times, but one has shape {wide[0]}.")
    rows = [np.empty(0) if row.size == 1 and np.isnan(row).all() else row.ravel() for row in rows]
    recording = trains_recording(
        format,
        np.concatenate(rows),
        np.array([len(row) for row in rows]),
        request,
        shape=shape,
        unit="ms" if has_unit == {True} or all(ms is not None for ms in carried) else unit,
        axes=axes
        if len(axes) == len(shape)
        else ("trial", "neuron") * bool(keys and len(shape) == 2),
        originals=trains,
    )
    if keys and len(keys) == recording.n_neurons:
        return replace(recording, unit_columns={**recording.unit_columns, "id": as_labels(keys)})
    return recording


def is_nested(value: Any) -> bool:
    """Whether it holds trains, and not the times of one."""
    if isinstance(value, Mapping) or getattr(value, "dtype", None) == np.dtype(object):
        return True
    is_list = isinstance(value, list | tuple)
    return is_list and any(each is None or _is_sequence(each) for each in value[:100])


def _is_sequence(value: Any) -> bool:
    is_text = isinstance(value, str | bytes)
    return isinstance(value, Sized) and not is_text and getattr(value, "ndim", 1) > 0


def padding(rows: np.ndarray) -> np.ndarray:
    """Which entries only fill trains up to one length: a run of one value, at either end."""
    last = rows[:, -1]
    pads = [np.isnan(rows), np.isinf(rows), rows == 0, rows == -1]
    for value in (last.min(), last.max()):  # Such as -999, or the length of the trial.
        if rows.shape[1] > 1 and (rows[:, -2] == value).any() and (last == value).sum() > 1:
            pads.append(rows == value)
    for is_pad in pads:
        trailing = np.logical_and.accumulate(is_pad[:, ::-1], axis=1)[:, ::-1]
        if trailing.any() and rows.shape[1] > 1 and (is_pad == trailing)[:, 1:].all():
            return trailing
        leading = np.logical_and.accumulate(is_pad, axis=1)
        if leading[:, 1:].any() and (is_pad == leading).all():
            return leading
    return np.zeros(rows.shape, bool)


def are_padded_trains(array: np.ndarray) -> bool:
    """Whether the last axis holds ascending times, and then padding."""
    if array.shape[-1] < 3 or array.dtype == bool or not _could_ascend(array):
        return False
    rows = array.reshape(-1, array.shape[-1]).astype(np.float64)
    is_pad = padding(rows)
    rows[is_pad | np.isinf(rows)] = np.nan
    steps = np.diff(rows)[~(is_pad[:, 1:] | is_pad[:, :-1])]
    times = rows[~is_pad]
    if not is_pad.any() or len(steps) < max(2, (~is_pad).any(axis=1).sum() / 2):
        return False
    could_be_counts = (times % 1 == 0).all() and times.max() <= rows.shape[1]
    return bool((steps >= 0).all() and np.mean(steps > 0) > 0.7 and not could_be_counts)


def scalar_columns(records: Sequence[Mapping[str, Any]]) -> Columns:
    """The numbers and texts that these records hold, such as Neo's annotations."""
    keys = {
        k: 0 for each in records for k, v in each.items() if isinstance(v, str | Real | np.bool_)
    }
    return {names.plain_name(key): as_labels([each.get(key) for each in records]) for key in keys}


def _could_ascend(array: np.ndarray) -> bool:
    """A look at a few rows, which spares a large raster the full test."""
    places = np.linspace(0, array.size // array.shape[-1] - 1, 50).astype(int)
    rows = array[np.unravel_index(places, array.shape[:-1])].astype(np.float64)
    rows[~np.isfinite(rows)] = 0
    return bool(((np.diff(rows) < 0).sum(axis=1) <= 1).all() and not np.isin(rows, (0, 1)).all())


def _layout(
    shape: tuple[int, ...], own: Sequence[str], request: Request
) -> tuple[dict[str, int], bool]:
    """The size of each axis, and whether their order is a guess."""
    given = names.axis_names(request.options.axes)
    axes = given if set(given) <= {"trial", "neuron"} and len(given) >= len(shape) else []
    if axes:
        request.use("axes")
    elif request.wants == "neuron":
        own = ["trial" if shape[0] > 1 else "neuron"] if len(shape) == 1 else own
    is_assumed = not (axes or own) and np.prod(shape) > 1
    by_neuron = request.cuts or request.options.units is not None or shape == (1,)
    axes = (
        axes
        or list(own)
        or (["trial", "neuron"] if len(shape) == 2 else ["neuron" if by_neuron else "trial"])
    )
    if len(set(axes)) < len(axes):
        raise InputError(f"For trains, {option('axes')} names trial and neuron once at most.")
    if len(axes) > len(shape):
        (n_trains,), stated = shape, [request.use(f"n_{axis}s") or 0 for axis in axes]
        if not any(stated) or n_trains % max(stated):
            raise InputError(
                f"Give {option('n_trials')} or {option('n_neurons')}, as a divisor of its "
                f"{n_trains} trains."
            )
        shape = tuple(size or n_trains // max(stated) for size in stated)
        if np.prod(shape) != n_trains:
            raise InputError(f"It has {n_trains} trains, not {shape[0]} × {shape[1]}.")
    return dict(zip(axes, shape, strict=True)), bool(is_assumed)


def _unnested(source: Any) -> tuple[tuple[int, ...], list[Any], list[Any]]:
    """The shape of the nesting, the trains in order, and the names of the innermost ones."""
    if isinstance(source, Mapping):
        items, shape = list(source.values()), (len(source),)
    elif isinstance(source, np.ndarray):
        items, shape = list(source.flat), tuple(n for n in source.shape if n != 1) or (1,)
    else:
        items, shape = list(source), (len(source),)
    if not any(map(is_nested, items)):
        return shape, items, list(source) if isinstance(source, Mapping) else []
    keys = []
    if all(isinstance(item, Mapping) for item in items):
        keys = list(dict.fromkeys(key for item in items for key in item))
        items = [[item.get(key, ()) for key in keys] for item in items]
    if not all(hasattr(item, "__len__") for item in items):
        raise InputError("It mixes lists of trains with single times.")
    inner = [_unnested(item) for item in items]
    if len(sizes := {each[0] for each in inner}) > 1:
        counts = sorted(int(np.prod(size)) for size in sizes)
        raise InputError(
            f"Its lists hold {counts[0]} to {counts[-1]} trains; give an empty one for silence."
        )
    inner_shape = inner[0][0]
    return (*shape, *inner_shape), [train for each in inner for train in each[1]], keys


def _own_ms(train: Any) -> np.ndarray | None:
    return tidy(train.t * 1000) if hasattr(train, "time_support") else carried_ms(train)


def _plain(train: Any) -> np.ndarray:
    return np.empty(0) if train is None else as_array(train).astype(np.float64)


def _as_neo_states(
    recording: Recording, trains: Sequence[Any], trial: np.ndarray | None, neuron: np.ndarray
) -> Recording:
    """Each trial runs from its `t_start` to its `t_stop`, unless that is merely its last spike."""
    known = np.flatnonzero([hasattr(train, "t_stop") for train in trains])
    trains = [trains[at] for at in known.tolist()]
    start_ms, stop_ms = np.array([carried_ms([each.t_start, each.t_stop]) for each in trains]).T
    is_stated = any(not len(each) or each.max() != each.t_stop for each in trains)
    records = [{"name": each.name, **each.annotations} for each in trains]
    owner = neuron if trial is None or neuron.any() else trial
    by_owner = dict(zip(owner[known][::-1].tolist(), records[::-1], strict=True))
    columns = scalar_columns([by_owner.get(at, {}) for at in range(owner.max() + 1)])
    recording = (
        replace(recording, unit_columns=columns)
        if owner is neuron
        else replace(recording, columns=columns)
    )
    if trial is None:
        if not is_stated:
            return recording
        spans_ms = np.c_[start_ms, stop_ms][:, np.newaxis] if len(known) == len(neuron) else []
        gaps_ms = [gaps_around(span) for span in spans_ms]
        return replace(
            recording, start_ms=start_ms.min(), duration_ms=stop_ms.max(), unit_gaps_ms=gaps_ms
        )
    first_ms, last_ms = np.full(recording.n_trials, np.inf), np.full(recording.n_trials, np.inf)
    np.minimum.at(first_ms, trial[known], start_ms)
    np.minimum.at(last_ms, trial[known], stop_ms)
    recording = replace(recording, time_ms=tidy(recording.time_ms - first_ms[recording.trial]))
    if not is_stated:
        return recording
    longest_ms = float(tidy(stop_ms - first_ms[trial[known]]).max())
    lengths_ms = tidy(last_ms - np.where(first_ms < np.inf, first_ms, 0))
    return replace(recording, duration_ms=longest_ms, lengths_ms=lengths_ms)
