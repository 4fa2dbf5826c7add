"""Named arrays: `.npz` and MATLAB files, dictionaries, and what pynapple saves."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from lava_rsnn.foundation.errors import InputError, option

from ...traces.rasters import as_array
from ...traces.times import carried_ms
from ...traces.traces import PER_TRIAL, as_labels
from ...traces.wiring import Wiring
from .. import names
from ..options import ReadOptions, Request
from ..recording import MS_PER_UNIT, Columns, Content, Recording, as_floats
from .arrays import values_content
from .objects import pynapple_recording
from .trains import is_nested, nested_recording

WEIGHT_KEYS = ("weights", "input_weights", "readout_weights")
_USUAL = ("spikes", "raster", "raster_data", "spike_trains", "distances", "features")
_RATES = ("sample_rate", "sampling_rate", "fs", "sr")
_STEP = ("dt", "bin_size", "bin_width")
_AXIS_HINTS = {"trial": "trial", "neuron": "unit|neuron|clu|uid|area"}
_FACTS = ("n_trials", "n_neurons", "duration_ms", "dt_ms")


def named_content(members: Mapping[Any, Any], request: Request, format: str) -> Content:
    """The spikes are a table's columns, or one of the arrays, or each array is a neuron's."""
    are_objects = [hasattr(v, "t_stop") or hasattr(v, "time_support") for v in members.values()]
    if (len(members) > 1 and all(are_objects)) or not all(isinstance(n, str) for n in members):
        return _named_trains("lists of trains", members, request, ["neuron"])
    arrays = by_plain_name(members, request.options.key)
    vectors = vectors_of(arrays)
    if {"t", "start", "end", "type"} <= vectors.keys():
        return pynapple_recording(vectors, request)
    stated_ms = _take_facts(vectors, request)
    content: Content
    if (name := _chosen(list(members), arrays, vectors, request)) is None:
        keys = sorted(members.keys() - {*_FACTS, *PER_TRIAL}, key=names.counting_order)
        axes = _named_axis(keys) or ([] if "arr_0" in keys else ["neuron"])
        content = _named_trains(format, {key: members[key] for key in keys}, request, axes)
        taken = {*vectors} - {*PER_TRIAL}
    elif columns := _columns(arrays, vectors, name):
        import pandas as pd

        from .table import table_recording

        unit, taken = _unit(vectors, name, request), {name, *columns}
        content = table_recording(pd.DataFrame(columns), request, format, unit)
    else:
        full_names = [each for each in members if names.plain_name(each).endswith(name)]
        axes, taken = _named_axis(full_names) or _named_axis(vectors), {name}
        content = values_content(arrays[name], request, _unit(vectors, name, request), axes)
    taken |= {*_FACTS, *WEIGHT_KEYS}
    content = replace(content, vectors={n: v for n, v in vectors.items() if n not in taken})
    if unopened := ", ".join(name for name, array in arrays.items() if array is None):
        content = content.noting(f"left out {unopened}, as objects are never opened")
    if not isinstance(content, Recording):
        return content
    step = names.find(vectors, _STEP)
    if content.dt_ms and step and not request.use("dt_ms") and vectors[step].tolist() != [1]:
        raise InputError(f"Its {step} has no unit; name it {step}_ms, or give {option('dt_ms')}.")
    is_from_one = format == "MATLAB file" and content.neuron.min(initial=1) > 0
    return replace(
        content,
        first_neuron=1 if is_from_one else content.first_neuron,
        duration_ms=content.duration_ms or stated_ms,
        wiring=archive_wiring(arrays) if "weights" in arrays else None,
    )


def _named_trains(
    format: str, trains: Mapping[Any, Any], request: Request, axes: list[str]
) -> Recording:
    recording = nested_recording(format, list(trains.values()), request, axes=axes)
    ids = {"id": as_labels(list(trains))} if len(trains) == recording.n_neurons else {}
    return replace(recording, unit_columns={**recording.unit_columns, **ids})


def archive_wiring(arrays: Mapping[str, Any]) -> Wiring:
    return Wiring.from_weights(*(arrays.get(key) for key in WEIGHT_KEYS))


def by_plain_name(members: Mapping[Any, Any], struct: str | None = None) -> dict[str, Any]:
    """A field goes by its last name where that is unique, or it is in the chosen `struct`.

    Times that carry a unit are converted, and their name then ends in `_ms`.
    """
    short = {name: _last_name(name) for name in members}
    uses, arrays = Counter(short.values()), {}
    for name, value in members.items():
        is_short = uses[short[name]] == 1 or str(name).startswith(f"{struct}.")
        plain = short[name] if is_short else names.plain_name(name)
        if not is_nested(value) and (carried := carried_ms(value)) is not None:
            plain, value = plain.removesuffix("_ms").removesuffix("_s") + "_ms", carried
        elif hasattr(value, "detach"):
            value = as_array(value)
        elif hasattr(value, "to_numpy"):
            value = value.to_numpy()
        arrays[plain] = value
    return arrays


def vectors_of(arrays: Mapping[str, Any]) -> dict[str, np.ndarray]:
    """The arrays that are lists of numbers or texts, as rows, columns or cells."""
    vectors = {}
    for name, value in arrays.items():
        if value is None or isinstance(value, Mapping):
            continue
        if is_nested(value):
            cells = list(value.flat if isinstance(value, np.ndarray) else value)
            is_flat = not isinstance(value, np.ndarray) or value.size == max(value.shape, default=1)
            if not is_flat or any(is_nested(cell) or np.size(cell) > 1 for cell in cells):
                continue
            value = as_labels([np.ravel(cell)[0] if np.size(cell) else None for cell in cells])
        array = np.asarray(value)
        if array.size in (0, max(array.shape, default=1)) and array.dtype.kind in "biufUSO":
            vectors[name] = (array if array.dtype.kind in "biuf" else as_labels(array)).ravel()
    return vectors


def _take_facts(vectors: Columns, request: Request) -> float | None:
    """Single numbers stand for options. The window, which an option may change, is returned."""
    facts = {n: v.item() for n, v in vectors.items() if v.size == 1 and v.dtype.kind in "iuf"}
    if (step := names.find_time(facts, _STEP)) and step[1] in MS_PER_UNIT:
        facts["dt_ms"] = facts[step[0]] * MS_PER_UNIT[str(step[1])]
    stated = ReadOptions(**{name: facts[name] for name in _FACTS if name in facts})
    for name in stated.model_fields_set - {"duration_ms"}:
        request.stated[name] = value = getattr(stated, name)
        if name != "dt_ms" and (given := getattr(request.options, name)) not in (None, value):
            raise InputError(f"It has {value} {name.removeprefix('n_')}, not {given}.")
    return stated.duration_ms


def _unit(vectors: Columns, name: str, request: Request) -> str | None:
    """The array's name or a text may give its unit, and a sampling rate makes steps of integers."""
    texts = [vectors[key][0] for key in names.TIME_UNIT if len(vectors.get(key, ())) == 1]
    if unit := names.find(names.TIME_UNITS, [*name.split("_")[1:][-1:], *map(str, texts)]):
        return names.TIME_UNITS[unit]
    rate_hz = as_floats(vectors.get(names.find(vectors, _RATES) or "", np.zeros(1)))
    are_samples = name in vectors and not (as_floats(vectors[name]) % 1).any()
    if not (are_samples and rate_hz.size == 1 and rate_hz > 0):
        return None
    request.stated["dt_ms"] = 1000 / float(rate_hz[0])
    return "step"


def _chosen(
    full_names: list[str], arrays: Mapping[str, Any], vectors: Columns, request: Request
) -> str | None:
    """The array that holds the content, or `None` if each holds a train."""
    texts = {n for n, each in vectors.items() if each.dtype.kind == "U"} - {*names.TIME, *_USUAL}
    held = [name for name in arrays if name not in {*WEIGHT_KEYS, *_FACTS, *PER_TRIAL, *texts}]
    key = request.use("key")
    if fields := {_last_name(name) for name in full_names if name.startswith(f"{key}.")}:
        held = [name for name in held if name in fields]
    opened = [name for name in held if arrays[name] is not None]
    tables = [name for name in opened if name not in vectors]
    lists = [name for name in opened if name in vectors and len(vectors[name]) != 1]
    time, _ = names.spike_times(held) or ("", None)
    usual = names.find(held, _USUAL)
    if key and not fields:
        wanted = names.find(held, [names.plain_name(key), _last_name(key)])
        name = names.choose("array", held, wanted or key, option("key"))
    elif time and (time not in vectors or names.are_spike_columns(vectors)):
        name = time
    elif usual and (usual in tables or not (time or tables)):
        name = usual
    elif time and (time.startswith("spike") or not tables):
        name = time
    elif not tables and _are_trains({name: vectors[name] for name in lists}):
        return None
    else:
        what = "array of spikes, features or distances"
        name = names.choose(what, tables or lists or held, None, option("key"))
    if arrays[name] is None:
        raise InputError(
            f"Its {name} is a pickled object, or a MATLAB table or string, and is never opened; "
            "save plain arrays."
        )
    return name


def _are_trains(vectors: Columns) -> bool:
    if len(vectors) < 2 or names.find(vectors, names.NEURON + names.TRIAL):
        return False
    steps = np.concatenate([np.diff(as_floats(each)) for each in vectors.values()])
    return bool((steps > 0).sum() >= 0.9 * len(steps))


def _columns(arrays: Mapping[str, Any], vectors: Columns, name: str) -> Columns:
    """The columns of a table with a row per spike, if the array `name` holds its times."""
    keys = [key for kind in (names.NEURON, names.TRIAL) if (key := names.find(arrays, kind))]
    time = name if names.spike_times([name]) else "time"
    if is_nested(arrays[name]) and not (name in vectors and keys):
        if len(keys) > 1 or any(is_nested(arrays[key]) and key not in vectors for key in keys):
            raise InputError(
                f"Its trains in {name} come with {' and '.join(keys)}; save a column of each, "
                "with a row for each spike, or a (trial, neuron) cell array of trains."
            )
        return {}
    if name not in vectors or not (keys or time == name):
        return {}
    count = len(vectors[name])
    for key in keys:  # A file of one neuron may give its number once.
        size = len(vectors.get(key, ()))
        if size != count and (size != 1 or key in names.TRIAL):
            raise InputError(f"It has {size} {key} entries, but {count} in {name}.")
    columns = {
        n: v for n, v in vectors.items() if len(v) == count and n not in (*PER_TRIAL, *_FACTS)
    }
    columns[time] = columns.pop(name)
    return {n: v.astype(np.float64) if v.dtype.kind == "f" else v for n, v in columns.items()}


def _last_name(name: object) -> str:
    return names.plain_name(str(name).rpartition(".")[2])


def _named_axis(found: Iterable[str]) -> list[str]:
    """What each of a list of trains is, if the names around it say."""
    axes = [axis for axis, hint in _AXIS_HINTS.items() if re.search(hint, " ".join(found).lower())]
    return axes if len(axes) == 1 else []
