"""Named arrays: `.npz` and MATLAB files, dictionaries, and what pynapple saves."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from lava_rsnn.foundation.errors import InputError, option

from ...traces.rasters import as_array
from ...traces.times import carried_ms
from ...traces.traces import PER_TRIAL, as_labels
from ...traces.wiring import Wiring
from .. import names
from ..options import Request
from ..recording import MS_PER_UNIT, Content, Recording, as_floats, owners
from .arrays import values_content
from .objects import pynapple_recording
from .trains import is_nested, nested_recording

WEIGHT_KEYS = ("weights", "input_weights", "readout_weights")
_USUAL = ("spikes", "raster", "raster_data", "spike_trains", "distances", "features")
_RATES = ("sample_rate", "sampling_rate", "fs", "sr")
_STEP = ("dt", "bin_size", "bin_width")
_FACTS = ("n_trials", "n_neurons", "duration_ms", "dt_ms")


def named_content(members: Mapping[Any, Any], request: Request, format: str) -> Content:
    """The spikes are a table's columns, or one of the arrays, or each array is a neuron's."""
    if members and not all(isinstance(name, str) for name in members):
        return nested_recording("lists of trains", members, request, axes=["neuron"])
    key = request.options.key
    arrays = by_plain_name(members, key)
    vectors = vectors_of(arrays)
    if {"t", "start", "end", "type"} <= vectors.keys():
        return pynapple_recording(vectors, request)
    facts = _facts(vectors, request)
    name = _chosen(
        arrays, vectors, request, [n for n in members if key and n.startswith(f"{key}.")]
    )
    time = name and names.find_time([name], [*names.TIME, re.sub("_[^_]+$", "", name)])
    unit = (time and time[1]) or _stated_unit(vectors, name, request)
    content: Content
    if name is None:
        trains = {n: each for n, each in arrays.items() if n not in (*_FACTS, *PER_TRIAL)}
        ordered = dict(sorted(trains.items(), key=lambda item: names.counting_order(item[0])))
        axes = _named_axis(ordered) or ["neuron"] * ("arr_0" not in trains)
        content = nested_recording(format, ordered, request, axes=axes)
    elif (columns := _columns(arrays, vectors, name)) is not None:
        import pandas as pd

        from .table import table_recording

        content = table_recording(pd.DataFrame(columns), request, format, unit)
        vectors = {n: each for n, each in vectors.items() if n not in columns}
    else:
        source, context = arrays[name], [n for n in members if names.plain_name(n).endswith(name)]
        axes = _named_axis(context) or _named_axis(vectors) if is_nested(source) else []
        content = values_content(source, request, unit, axes)
    vectors = {
        n: each for n, each in vectors.items() if n != name and n not in (*_FACTS, *WEIGHT_KEYS)
    }
    content = replace(content, vectors=vectors)
    if unopened := [name for name, array in arrays.items() if array is None]:
        content = content.noting(
            f"left out the objects {', '.join(unopened)}, which are not opened"
        )
    if not isinstance(content, Recording):
        return content
    step = names.find(vectors, _STEP)
    if content.dt_ms and step and not request.use("dt_ms") and vectors[step].tolist() != [1]:
        raise InputError(f"Its {step} has no unit; name it {step}_ms, or give {option('dt_ms')}.")
    is_from_one = format == "MATLAB file" and content.neuron.min(initial=1) > 0
    return replace(
        content,
        first_neuron=1 if is_from_one else content.first_neuron,
        duration_ms=content.duration_ms or facts.get("duration_ms"),
        wiring=archive_wiring(arrays) if "weights" in arrays else None,
    )


def archive_wiring(arrays: Mapping[str, Any]) -> Wiring:
    return Wiring.from_weights(*(arrays.get(key) for key in WEIGHT_KEYS))


def by_plain_name(members: Mapping[Any, Any], struct: str | None = None) -> dict[str, Any]:
    """A field goes by its last name where that is unique, or it is in the chosen `struct`.

    Times that carry a unit are converted, and their name then ends in `_ms`.
    """
    short = {name: names.plain_name(str(name).rpartition(".")[2]) for name in members}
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
            vectors[name] = (
                array.ravel() if array.dtype.kind in "biuf" else as_labels(array.ravel())
            )
    return vectors


def _facts(vectors: Mapping[str, np.ndarray], request: Request) -> dict[str, Any]:
    """Single numbers that stand for options. A step must say its unit."""
    facts = {
        n: each.item() for n, each in vectors.items() if each.size == 1 and each.dtype.kind in "iuf"
    }
    if (step := names.find_time(facts, _STEP)) and step[1] in MS_PER_UNIT:
        facts["dt_ms"] = facts[step[0]] * MS_PER_UNIT[str(step[1])]
    facts = {name: facts[name] for name in _FACTS if name in facts}
    checked = request.options.with_values(**facts)
    request.stated.update({n: getattr(checked, n) for n in facts if n != "duration_ms"})
    return facts


def _stated_unit(
    vectors: Mapping[str, np.ndarray], name: str | None, request: Request
) -> str | None:
    """A text may name the unit, and a sampling rate makes steps of whole numbers."""
    for key in ("time_unit", "time_units", "unit", "units"):
        if len(vectors.get(key, ())) == 1 and (unit := names.TIME_UNITS.get(str(vectors[key][0]))):
            return unit
    rate_hz = as_floats(vectors.get(names.find(vectors, _RATES) or "", np.empty(0)))
    if (
        name in vectors
        and rate_hz.size == 1
        and rate_hz > 0
        and not (as_floats(vectors[str(name)]) % 1).any()
    ):
        request.stated["dt_ms"] = 1000 / float(rate_hz[0])
        return "step"
    return None


def _chosen(
    arrays: Mapping[str, Any],
    vectors: Mapping[str, np.ndarray],
    request: Request,
    fields: list[str],
) -> str | None:
    """The array that holds the content, or `None` if each holds a train."""
    texts = {n for n, each in vectors.items() if each.dtype.kind == "U"} - {*names.TIME, *_USUAL}
    ruled_out = {*WEIGHT_KEYS, *_FACTS, *PER_TRIAL, *texts}
    held = [name for name, each in arrays.items() if each is not None and name not in ruled_out]
    if key := request.use("key"):
        if not fields:
            wanted = names.find(held, map(names.plain_name, (key, key.rpartition(".")[2])))
            return names.choose("array", held, wanted or key, option("key"))
        held = [n for n in held if n in [names.plain_name(f.rpartition(".")[2]) for f in fields]]
    tables = [name for name in held if name not in vectors]
    time = names.spike_times(held)
    if time and (time[0] in tables or names.are_spike_columns(vectors)):
        return time[0]
    if usual := names.find(tables or held, _USUAL):
        return usual
    if time and not tables:
        return time[0]
    lists = [name for name in held if name in vectors and len(vectors[name]) != 1]
    are_trains = not tables and len(lists) > 1 and not names.find(held, names.NEURON + names.TRIAL)
    if (
        are_trains
        and np.mean([0, *np.concatenate([np.diff(as_floats(vectors[n])) <= 0 for n in lists])])
        < 0.1
    ):
        return None
    if not (tables or lists) and any(each is None for each in arrays.values()):
        raise InputError(
            "It holds pickled objects, or MATLAB's tables or strings, which are never opened; "
            "save plain arrays."
        )
    return names.choose(
        "array of spikes, features or distances", tables or lists, None, option("key")
    )


def _columns(
    arrays: Mapping[str, Any], vectors: Mapping[str, np.ndarray], name: str
) -> dict[str, np.ndarray] | None:
    """The columns of a table with a row per spike, if the array `name` holds its times."""
    keys = [key for kind in (names.NEURON, names.TRIAL) if (key := names.find(arrays, kind))]
    time = name if names.spike_times([name]) else "time"
    if name in vectors and not (is_nested(arrays[name]) and not keys):
        if not (keys or names.spike_times([name])):
            return None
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
    if not (is_nested(arrays[name]) and keys):
        return None
    trains = _cells(arrays[name])
    counts = np.array([len(train) for train in trains])
    columns = {time: np.concatenate(trains)}
    for key in keys:  # Each train has one trial and one neuron, or one of them for each spike.
        if key in vectors and len(vectors[key]) == len(trains):
            columns[key] = vectors[key].repeat(counts)
        elif (
            key not in vectors
            and is_nested(arrays[key])
            and [*map(len, cells := _cells(arrays[key]))] == [*counts]
        ):
            columns[key] = np.concatenate(cells)
            columns.setdefault("neuron" if key in names.TRIAL else "trial", owners(counts))
    return columns if len(columns) > 2 else None


def _cells(nested: Any) -> list[np.ndarray]:
    cells = nested.flat if isinstance(nested, np.ndarray) else nested
    return [np.ravel(cell if cell is not None and not is_nested(cell) else []) for cell in cells]


def _named_axis(found: Any) -> list[str]:
    """What each of a list of trains is, if the names around it say."""
    text = " ".join(found).lower()
    axes = [
        axis
        for axis, pattern in [("trial", "trial"), ("neuron", "unit|neuron|clu|uid|area")]
        if re.search(pattern, text)
    ]
    return axes if len(axes) == 1 else []
