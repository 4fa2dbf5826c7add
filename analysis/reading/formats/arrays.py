"""What a bare array is: a raster, features, distances, padded trains or rows of spikes."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from scipy import sparse

from lava_rsnn.foundation.errors import InputError, option

from ...traces.rasters import as_array, dense, raster_events
from ...traces.times import carried_ms
from .. import names
from ..options import Request
from ..plausibility import check_counts
from ..recording import Content, Matrix, Recording, step_note
from .trains import are_padded_trains, is_nested, nested_recording, padded_recording

_ORDER = ("trial", "step", "neuron")
_SAMPLE = 20_000


def values_content(
    source: Any, request: Request, unit: str | None = None, axes: Sequence[str] = ()
) -> Content:
    """An array, a tensor, or lists of them. A name may have given the `unit` and the `axes`."""
    source = dense(source) if sparse.issparse(source) else source
    if not hasattr(source, "__len__"):
        raise InputError(f"Neither spikes nor features can be read from a {type(source).__name__}.")
    if is_nested(source):
        items = list(source.flat if isinstance(source, np.ndarray) else source)
        if items and all(map(_is_raster, items)):
            return _listed_rasters(items, request)
        if (array := _other_than_trains(source, request)) is None:
            return nested_recording("lists of trains", source, request, unit, axes)
        return array_content(array, request, unit)
    carried = carried_ms(source)
    array = as_array(source) if carried is None else carried
    if array.ndim < 2 and (unit or carried is not None):
        return nested_recording("one train", [source], request, unit, ["neuron"])
    if carried is not None:
        return padded_recording(array, request, "ms")
    return array_content(array, request, unit)


def frame_content(frame: Any, request: Request) -> Content:
    """A data frame of spikes, or else one of numbers with a row for each stimulus."""
    from .table import listed_spikes, table_recording
    from .text import are_names, numbers, plain_frame, words

    table = plain_frame(frame)
    if request.options.columns and not names.are_spike_columns(table):
        return listed_spikes(table, request)
    if names.spike_times(table) or (
        names.find(table, names.NEURON) and "feature" not in request.axes
    ):
        return table_recording(table, request)
    known = {*request.trial_columns, "index", "id"}
    columns = {
        name: words(table[name]) for name in table if name in known or are_names(table[name])
    }
    if len(columns) == table.shape[1]:
        raise InputError(f"It needs the columns neuron and time, and has {', '.join(table)}.")
    values = [numbers(table, name, may_lack=True) for name in table if name not in columns]
    if "index" in columns and columns["index"].dtype.kind == "U":
        columns.setdefault("stimulus_id", columns["index"])
    return replace(array_content(np.array(values).T, request), vectors=columns)


def array_content(array: np.ndarray, request: Request, unit: str | None = None) -> Content:
    """The options say what it is, or else its shape and its values do."""
    if request.wants == "neuron" and array.size in (0, max(array.shape, default=0)):
        return nested_recording("one train", [array.ravel()], request, unit)
    if array.size == 0 or array.ndim == 0:
        raise InputError(f"The array of shape {array.shape} is empty, or a single number.")
    if request.options.columns and array.ndim <= 2:
        from .table import listed_spikes

        rows, width = array.reshape(len(array), -1), request.options.columns.count(",") + 1
        if width in rows.shape:
            return listed_spikes(rows if rows.shape[1] == width else rows.T, request)
    if not (axes := request.axes):
        return _unnamed(array, request, unit)
    if "step" in axes and (request.wants != "anything" or _are_counts(array)):
        return _raster(array, request)
    is_regrouped = "step" not in axes and (request.options.n_trials or request.options.n_neurons)
    if "feature" in axes or (len(axes) == array.ndim > 1 and "trial" in axes and not is_regrouped):
        if axes.count("trial") != 1 or (len(axes) != array.ndim and axes != ["trial", "feature"]):
            raise InputError(f"An array of shape {array.shape} cannot be ({', '.join(axes)}).")
        request.use("axes")
        return matrix_content("features", np.moveaxis(array, axes.index("trial"), 0), request)
    return _raster(array, request) if "step" in axes else padded_recording(array, request, unit)


def _unnamed(array: np.ndarray, request: Request, unit: str | None) -> Content:
    if array.ndim == 2 and are_distances(array):
        return matrix_content("distances", array, request)
    is_flat = array.ndim == 2 and not request.cuts
    if array.size == max(array.shape):
        vector = array.ravel().astype(np.float64)
        is_column = is_flat and request.wants == "anything" and array.shape[1] == 1
        if is_column or _ascends_as_times_do(vector):
            raise InputError(
                f"This array of shape {array.shape} may be spike times, but names no neuron and "
                f"no unit; give a spike sorter's whole folder, {option('columns', 'time')} for "
                f"one train, or else its {option('axes')}."
            )
        if array.ndim == 1 or (len(array) == 1 and not _are_counts(array)):
            return _condensed(vector, request)
    for rows in [array, array.T] if array.ndim == 2 else [array]:
        if are_padded_trains(rows):
            return padded_recording(rows, request, unit)
    if might_list_spikes(array) or might_list_spikes(array.T):
        raise InputError(
            f"This array of shape {array.shape} may list spikes; name its {option('columns')}, "
            f"such as neuron,time, or else its {option('axes')}."
        )
    if request.wants == "anything" and (is_flat or not _are_counts(array)):
        shape = " × ".join(map(str, array.shape[1:]))
        note = f"read as {len(array)} stimuli with {shape} features (see {option('axes')})"
        return matrix_content("features", array, request).noting(note)
    if request.wants == "spikes" and is_flat and array.shape[0] == array.shape[1]:
        return matrix_content("distances", array, request)
    return _raster(array, request)


def _raster(array: np.ndarray, request: Request) -> Recording:
    """The usual axes are doubtful if the steps are fewest, and the step if an option is in ms."""
    usual = _ORDER[:2] if request.wants == "neuron" else _ORDER[-max(array.ndim, 2) :]
    axes = names.axis_names(request.use("axes")) or usual
    if (
        len(axes) != array.ndim
        or axes.count("trial") > 1
        or axes.count("step") != 1
        or "feature" in axes
    ):
        raise InputError(
            f"An array of shape {array.shape} cannot be a raster of ({', '.join(axes)}); "
            f"name each of its axes with {option('axes')}."
        )
    request.use("time_unit", "step")
    dt_ms = float((stated_ms := request.use("dt_ms")) or 1)
    if _are_counts(array):
        check_counts(_sample(array).mean(), dt_ms, array.shape)
    counts = array.transpose(sorted(range(array.ndim), key=lambda at: _ORDER.index(axes[at])))
    counts = counts if "trial" in axes else counts[np.newaxis]
    counts = counts.reshape(*counts.shape[:2], -1)
    trial, step, neuron = raster_events(counts)
    recording = Recording(
        format="raster",
        neuron=neuron,
        time_ms=step * dt_ms,
        trial=trial if len(counts) > 1 else None,
        n_trials=len(counts),
        n_neurons=counts.shape[2],
        duration_ms=counts.shape[1] * dt_ms,
        dt_ms=dt_ms,
    )
    shape = " × ".join(f"{size} {axis}s" for size, axis in zip(array.shape, axes, strict=True))
    is_doubtful = not request.axes and counts.shape[1] == min(array.shape)
    recording = recording.saying(f"read as {shape} (see {option('axes')})", is_doubtful)
    is_timed = bool(request.cuts or request.options.crop_ms or request.options.duration_ms)
    return recording if stated_ms else recording.saying(step_note(), is_timed)


def matrix_content(
    kind: Literal["features", "distances"], array: np.ndarray, request: Request
) -> Matrix:
    """Distances are checked where they are used. A feature that no stimulus has is left out."""
    if kind == "features" and request.wants != "anything":
        raise InputError("These are features, which only `compare` and `read_contents` take.")
    values = np.array(array, dtype=np.float64).reshape(len(array), -1)
    format = "features" if kind == "features" else "distance matrix"
    matrix = Matrix(format=format, kind=kind, values=values, n_trials=len(values))
    if kind == "distances" or np.isfinite(values).all():
        return matrix
    blank_columns, blank_rows = (np.asarray(np.isnan(values).all(axis)) for axis in (0, 1))
    if (faulty := ~np.isfinite(values) & ~blank_rows[:, np.newaxis] & ~blank_columns).any():
        row, column = np.unravel_index(faulty.argmax(), faulty.shape)
        raise InputError(f"Feature {column} of stimulus {row} is {values[row, column]:g}.")
    matrix = replace(matrix, values=values[:, ~blank_columns]).without(blank_rows, "are all NaN")
    note = f"left out {blank_columns.sum():,} features that are all NaN"
    return matrix.noting(note) if blank_columns.any() else matrix


def are_distances(array: np.ndarray) -> bool:
    """A diagonal near 0 or symmetry will do, so that a faulty matrix is reported as one."""
    if array.shape[0] != array.shape[1] or len(array) < 2:
        return False
    sizes = np.abs(np.nan_to_num(_sample(array), posinf=0))
    if (np.abs(array.diagonal().astype(np.float64)) <= 0.05 * np.quantile(sizes, 0.6)).all():
        return True
    corner = array[:1000, :1000].astype(np.float64)
    return bool(np.allclose(corner, corner.T, rtol=1e-4, atol=0, equal_nan=True))


def might_list_spikes(rows: np.ndarray) -> bool:
    """Whether, of a few columns, one could hold ids and another times."""
    if rows.ndim != 2 or not 1 < rows.shape[1] <= 4 < len(rows) or not (rows >= 0).all():
        return False
    columns = rows[:_SAMPLE].astype(np.float64).T
    are_whole = (columns == np.floor(columns)).all(axis=1)
    n_distinct = np.array([len(np.unique(column)) for column in columns])
    are_times = ~are_whole | ((columns.max(axis=1) > 50) & (n_distinct > 2 * n_distinct.min()))
    return bool(are_times.any() and (~are_times & (n_distinct < columns.shape[1])).any())


def _ascends_as_times_do(vector: np.ndarray) -> bool:
    """Condensed distances fall about once for each stimulus, even between points on a line."""
    n_falls, n_rises = (vector[1:] < vector[:-1]).sum(), (vector[1:] > vector[:-1]).sum()
    return bool(n_rises > max(1, n_falls + 1) and n_falls <= np.sqrt(len(vector)) / 3)


def _condensed(vector: np.ndarray, request: Request) -> Matrix:
    from scipy.spatial.distance import is_valid_y, squareform

    if len(vector) < 3 or not is_valid_y(vector):
        raise InputError(
            f"An array of shape {vector.shape} is no raster, and has not the length of condensed "
            f"distances; if it is one train, give {option('columns', 'time')}."
        )
    matrix = matrix_content("distances", squareform(vector, checks=False), request)
    return matrix.noting(f"read as the condensed distances between {matrix.n_trials} stimuli")


def _listed_rasters(items: list[Any], request: Request) -> Content:
    """A raster for each trial. They may differ in their numbers of steps."""
    rasters = [as_array(item) for item in items]
    shapes = np.array([raster.shape for raster in rasters])
    if not (varies := np.ptp(shapes, axis=0) > 0).any():
        return array_content(np.stack(rasters), request)
    if [False, *varies] != [axis == "step" for axis in request.axes or _ORDER]:
        raise InputError(
            f"Its arrays, such as one of shape {rasters[0].shape}, may differ only in their steps; "
            f"give their order with {option('axes', 'trial,neuron,step')}."
        )
    padded = [np.pad(each, [(0, n) for n in shapes.max(axis=0) - each.shape]) for each in rasters]
    recording = _raster(np.stack(padded), request)
    return replace(recording, lengths_ms=shapes[:, varies.argmax()] * recording.dt_ms)


def _is_raster(item: Any) -> bool:
    return getattr(item, "ndim", 0) == 2 and min(item.shape) > 1 and not is_nested(item)


def _other_than_trains(lists: Any, request: Request) -> np.ndarray | None:
    """Lists of one length as an array, unless they hold spike times."""
    first = lists
    while isinstance(first, list | tuple) and first:
        first = first[0]
    if first is lists or carried_ms(first) is not None or hasattr(first, "time_support"):
        return None
    try:
        array = as_array([as_array(item) for item in lists])
    except InputError:
        return None
    is_other = array.size and (
        {"step", "feature"} & {*request.axes}
        or request.options.columns
        or (array.ndim == 2 and (are_distances(array) or might_list_spikes(array)))
        or (_are_counts(array) and array.mean() <= 2)
        or (request.wants == "anything" and not (array[..., 1:] >= array[..., :-1]).all())
    )
    return array if is_other else None


def _sample(array: np.ndarray) -> np.ndarray:
    if array.size <= _SAMPLE:
        return array.ravel().astype(np.float64)
    places = np.sort(np.random.default_rng(0).integers(array.size, size=_SAMPLE))
    return array[np.unravel_index(places, array.shape)].astype(np.float64)


def _are_counts(array: np.ndarray) -> bool:
    """As far as a sample shows. A raster is checked in full when it is read."""
    values = _sample(array)
    return bool((np.isfinite(values) & (values >= 0) & (values == np.floor(values))).all())
