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

_TIMES_EXAMINED = 200_000


def trains_recording(
    format: str,
    times: np.ndarray,
    counts: np.ndarray,
    request: Request,
    unit: str | None = None,
    axes: Sequence[str] = (),
    originals: Sequence[Any] = (),
) -> Recording:
    """Each train has the next so many of the `times` as `counts` says.

    Args:
        counts: Of the shape in which the trains are nested.
        axes: What the source itself says that those axes are.
        originals: The trains as they came, which may know their windows and their units.
    """
    sizes, is_assumed = _layout(counts.shape, axes, request)
    index = dict(zip(sizes, np.indices([*sizes.values()]).reshape(len(sizes), -1), strict=True))
    trial, neuron = index.get("trial"), index.get("neuron", np.zeros(counts.size, int))
    train, notes = owners(counts.ravel()), []
    if counts.size > 1 and counts.min() == counts.max() > 0:
        is_pad = _padding(times.reshape(counts.size, -1)).ravel()
        if is_pad.any():
            notes.append(f"{is_pad.sum():,} times of {times[is_pad][0]:g} are taken as padding")
            times, train = times[~is_pad], train[~is_pad]
    recording = replace(
        spike_list(format, neuron[train], times, unit, request).noting(*notes),
        trial=None if trial is None else trial[train],
        n_trials=sizes.get("trial", 1),
        n_neurons=sizes.get("neuron", 1),
    )
    layout = " × ".join(f"{size} {axis}s" for axis, size in sizes.items())
    recording = recording.saying(
        f"read as the trains of {layout} (see {option('axes')})", is_assumed
    )
    neo = {at: each for at, each in enumerate(originals) if hasattr(each, "t_stop")}
    return _as_neo_states(recording, neo, trial, neuron) if neo else recording


def padded_recording(array: np.ndarray, request: Request, unit: str | None) -> Recording:
    if array.ndim > 3 or array.size == 0:
        raise InputError(f"An array of shape {array.shape} cannot hold a train in each row.")
    counts = np.full(array.shape[:-1] or 1, array.shape[-1])
    return trains_recording(
        "padded trains", array.astype(np.float64).ravel(), counts, request, unit
    )


def nested_recording(
    format: str, source: Any, request: Request, unit: str | None = None, axes: Sequence[str] = ()
) -> Recording:
    """Trains in lists or cell arrays, one or two deep."""
    shape, trains = _unnested(source)
    if not trains or len(shape) > 2:
        raise InputError("Trains are read from a list of them, or a list of such lists.")
    carried = [tidy(e.t * 1000) if hasattr(e, "time_support") else carried_ms(e) for e in trains]
    rows = [_plain(train) if ms is None else ms for train, ms in zip(trains, carried, strict=True)]
    if any(ms is not None for ms in carried):
        if any(ms is None and row.size for ms, row in zip(carried, rows, strict=True)):
            raise InputError("Some of its trains carry a unit of time, and others do not.")
        unit = "ms"
    if wide := [row.shape for row in rows if row.size not in (0, max(row.shape, default=1))]:
        raise InputError(f"A train is a list of times, but one has shape {wide[0]}.")
    rows = [np.empty(0) if row.size == 1 and np.isnan(row).all() else row.ravel() for row in rows]
    counts = np.reshape([len(row) for row in rows], shape)
    axes = axes if len(axes) == len(shape) else ()
    return trains_recording(format, np.concatenate(rows), counts, request, unit, axes, trains)


def is_nested(value: Any) -> bool:
    """Whether it holds trains, and not the times of one."""
    if isinstance(value, list | tuple):
        return any(each is None or _is_sequence(each) for each in value[:100])
    return isinstance(value, Mapping) or getattr(value, "dtype", None) == np.dtype(object)


def are_padded_trains(array: np.ndarray) -> bool:
    """Whether, in a sample of the rows, the last axis holds ascending times and then padding."""
    n_rows, width = array.size // array.shape[-1], array.shape[-1]
    if width < 3:
        return False
    places = np.arange(0, n_rows, 1 + array.size // _TIMES_EXAMINED)
    rows = array[np.unravel_index(places, array.shape[:-1])].astype(np.float64)
    if ((rows == 0) | (rows == 1)).all():
        return False
    is_pad = _padding(rows)
    rows[is_pad | np.isinf(rows)] = np.nan
    times, steps = rows[~is_pad], np.diff(rows)[~(is_pad[:, 1:] | is_pad[:, :-1])]
    if not is_pad.any() or len(steps) < max(2, (~is_pad).any(axis=1).sum() / 2):
        return False
    could_be_counts = (times % 1 == 0).all() and times.max() <= width
    return bool((steps >= 0).all() and np.mean(steps > 0) > 0.7 and not could_be_counts)


def scalar_columns(records: Sequence[Mapping[str, Any]]) -> Columns:
    """The numbers and texts that these records hold, such as Neo's annotations."""
    keys = [k for each in records for k, v in each.items() if isinstance(v, str | Real | np.bool_)]
    return {
        names.plain_name(k): as_labels([r.get(k) for r in records]) for k in dict.fromkeys(keys)
    }


def _is_sequence(value: Any) -> bool:
    is_text = isinstance(value, str | bytes)
    return isinstance(value, Sized) and not is_text and getattr(value, "ndim", 1) > 0


def _plain(train: Any) -> np.ndarray:
    return np.empty(0) if train is None else as_array(train).astype(np.float64)


def _padding(rows: np.ndarray) -> np.ndarray:
    """Which entries only fill trains up to one length: a run of one value, at either end."""
    if rows.shape[1] < 2:
        return np.zeros(rows.shape, bool)
    last = rows[:, -1]
    pads = [np.isnan(rows), np.isinf(rows), rows == 0, rows == -1]
    for value in (last.min(), last.max()):  # Such as -999, or the length of the trial.
        if (rows[last == value, -2] == value).any() and (last == value).sum() > 1:
            pads.append(rows == value)
    for is_pad in filter(np.any, pads):
        trailing = np.logical_and.accumulate(is_pad[:, ::-1], axis=1)[:, ::-1]
        if trailing.any() and (is_pad == trailing)[:, 1:].all():
            return trailing
        leading = np.logical_and.accumulate(is_pad, axis=1)
        if leading[:, 1:].any() and (is_pad == leading).all():
            return leading
    return np.zeros(rows.shape, bool)


def _layout(
    shape: tuple[int, ...], own: Sequence[str], request: Request
) -> tuple[dict[str, int], bool]:
    """The size of each axis, and whether their order is a guess."""
    axes, is_assumed = request.axes, False
    if {*axes} <= {"trial", "neuron"} and len(axes) >= len(shape):
        request.use("axes")
    elif request.wants == "neuron" and len(shape) == 1:
        axes = ["trial" if shape[0] > 1 else "neuron"]
    elif not (axes := list(own)):
        by_neuron = request.cuts or request.options.units is not None or shape == (1,)
        axes = ["trial", "neuron"] if len(shape) == 2 else ["neuron" if by_neuron else "trial"]
        is_assumed = max(shape) > 1
    if len(set(axes)) < len(axes):
        raise InputError(f"For trains, {option('axes')} names trial and neuron once at most.")
    if len(axes) > len(shape):
        (n_trains,), stated = shape, [request.use(f"n_{axis}s") or 0 for axis in axes]
        shape = tuple(size or n_trains // max(*stated, 1) for size in stated)
        if not any(stated) or np.prod(shape) != n_trains:
            raise InputError(
                f"Give {option('n_trials')} or {option('n_neurons')}, so that their product is "
                f"its {n_trains} trains."
            )
    return dict(zip(axes, shape, strict=True)), is_assumed


def _unnested(source: Any) -> tuple[tuple[int, ...], list[Any]]:
    """The shape of the nesting, and the trains in order."""
    if isinstance(source, np.ndarray):
        items, shape = list(source.flat), tuple(n for n in source.shape if n != 1) or (1,)
    else:
        items, shape = list(source), (len(source),)
    if not any(map(is_nested, items)):
        return shape, items
    if any(isinstance(item, Mapping) or not hasattr(item, "__len__") for item in items):
        raise InputError("Lists of trains cannot hold dictionaries or single times.")
    shapes, trains = zip(*map(_unnested, items), strict=True)
    if len(set(shapes)) > 1:
        fewest, most = min(map(len, trains)), max(map(len, trains))
        raise InputError(
            f"Its lists hold {fewest} to {most} trains; give an empty one for silence."
        )
    return (*shape, *shapes[0]), [train for inner in trains for train in inner]


def _as_neo_states(
    recording: Recording, trains: Mapping[int, Any], trial: np.ndarray | None, neuron: np.ndarray
) -> Recording:
    """Each trial runs from its `t_start` to its `t_stop`, unless that is merely its last spike."""
    known = list(trains)
    spans_ms = np.array([carried_ms([each.t_start, each.t_stop]) for each in trains.values()])
    is_stated = any(not len(each) or each.max() != each.t_stop for each in trains.values())
    owner = neuron if trial is None or neuron.any() else trial
    records = {owner[at]: {"name": each.name, **each.annotations} for at, each in trains.items()}
    columns = scalar_columns([records.get(at, {}) for at in range(owner.max() + 1)])
    if owner is neuron:
        recording = replace(recording, unit_columns=columns)
    else:
        recording = replace(recording, columns=columns)
    if trial is not None:
        bounds_ms = np.full((recording.n_trials, 2), np.inf)
        np.minimum.at(bounds_ms, trial[known], spans_ms)
        start_ms, stop_ms = np.nan_to_num(bounds_ms[:, 0], posinf=0), bounds_ms[:, 1]
        recording = replace(recording, time_ms=tidy(recording.time_ms - start_ms[recording.trial]))
        longest_ms = float(tidy(spans_ms[:, 1] - start_ms[trial[known]]).max())
        stated = replace(recording, duration_ms=longest_ms, lengths_ms=tidy(stop_ms - start_ms))
    else:
        gaps_ms = [gaps_around(span[np.newaxis]) for span in spans_ms if len(known) == len(neuron)]
        start_ms, stop_ms = spans_ms.min(), spans_ms.max()
        stated = replace(recording, start_ms=start_ms, duration_ms=stop_ms, unit_gaps_ms=gaps_ms)
    return stated if is_stated else recording
