"""What a bare array is: a raster, features, distances, padded trains or rows of spikes."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from scipy import sparse

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.limits import MAX_ARRAY_BYTES, check_limit

from ...traces.rasters import as_array, raster_events
from ...traces.times import carried_ms
from .. import names
from ..options import Request
from ..plausibility import check_counts
from ..recording import Content, Matrix, Recording, step_note
from .trains import are_padded_trains, is_nested, nested_recording, trains_recording

_ORDER = ("trial", "step", "neuron")
_SAMPLE = 20_000


def values_content(
    source: Any, request: Request, unit: str | None = None, axes: Sequence[str] = ()
) -> Content:
    """An array, a tensor, or lists of them. A name may have given the `unit` and the `axes`."""
    if sparse.issparse(source):
        check_limit("bytes of arrays", math.prod(source.shape) * 8, MAX_ARRAY_BYTES)
        source = source.toarray()
    if not hasattr(source, "__len__"):
        raise InputError(f"Neither spikes nor features can be read from a {type(source).__name__}.")
    if is_nested(source):
        return _nested_content(source, request, unit, axes)
    carried = carried_ms(source)
    array = as_array(source) if carried is None else carried
    if array.ndim < 2 and (unit or carried is not None):
        return nested_recording("one train", [source], request, unit, ["neuron"])
    if carried is not None:
        return _padded(array, request, "ms")
    return array_content(array, request, unit)


def _nested_content(
    source: Any, request: Request, unit: str | None, axes: Sequence[str]
) -> Content:
    """Lists are trains, unless they are rasters or make some other array."""
    is_list = isinstance(source, list | tuple)
    items = list(source) if is_list else list(np.ravel(source))
    if (is_list or len(items) in np.shape(source)) and items and all(map(_is_table, items)):
        return _listed_rasters(items, request)
    if is_list and (array := _rectangular(source)) is not None and not _are_trains(array, request):
        return array_content(array, request, unit)
    return nested_recording("lists of trains", source, request, unit, axes)


def array_content(array: np.ndarray, request: Request, unit: str | None = None) -> Content:
    """The options say what it is, or else its shape and its values do."""
    if request.wants == "neuron" and array.size in (0, max(array.shape, default=0)):
        return nested_recording("one train", [array.ravel()], request, unit)
    if array.size == 0 or array.ndim == 0:
        raise InputError(f"The array of shape {array.shape} is empty, or a single number.")
    if request.options.columns and array.ndim <= 2:
        columns = request.options.columns.split(",")
        rows = array.reshape(len(array), -1)
        if len(columns) in rows.shape:
            from .table import listed_spikes

            return listed_spikes(rows if rows.shape[1] == len(columns) else rows.T, request)
    axes, are_counts = names.axis_names(request.options.axes), _are_counts(array)
    if "step" in axes and (are_counts or request.wants != "anything"):
        return raster_recording(array, request)
    is_named = len(axes) == array.ndim > 1 and "trial" in axes and not _reshapes(axes, request)
    if is_named or "feature" in axes:
        if axes.count("trial") != 1 or (len(axes) != array.ndim and axes != ["trial", "feature"]):
            raise InputError(f"An array of shape {array.shape} cannot be ({', '.join(axes)}).")
        request.use("axes")
        return matrix_content("features", np.moveaxis(array, axes.index("trial"), 0), request)
    if axes and "step" not in axes:
        return _padded(array, request, unit)
    return _unnamed(array, are_counts, request, unit)


def _unnamed(array: np.ndarray, are_counts: bool, request: Request, unit: str | None) -> Content:
    if array.ndim == 2 and are_distances(array):
        return matrix_content("distances", array, request)
    if array.size == max(array.shape):
        vector = array.ravel().astype(np.float64)
        is_feature = request.wants == "anything" and array.shape[1:] == (1,) and not request.cuts
        if is_feature or _ascends_as_times_do(vector):
            raise InputError(
                f"This array of shape {array.shape} may be spike times, but names no neuron and "
                f"no unit; give a spike sorter's whole folder, {option('columns', 'time')} for "
                f"one train, or else its {option('axes')}."
            )
        if array.ndim == 1 or (len(array) == 1 and not are_counts):
            return _condensed(vector, request)
    if are_padded_trains(array):
        return _padded(array, request, unit)
    if array.ndim == 2 and are_padded_trains(array.T):
        return _padded(array.T, request, unit)
    if array.ndim == 2 and (might_list_spikes(array) or might_list_spikes(array.T)):
        raise InputError(
            f"This array of shape {array.shape} may list spikes; name its {option('columns')}, "
            f"such as neuron,time, or else its {option('axes')}."
        )
    is_flat = array.ndim == 2 and not request.cuts
    if request.wants == "anything" and (is_flat or not are_counts):
        shape = " × ".join(map(str, array.shape[1:]))
        note = f"read as {len(array)} stimuli with {shape} features (see {option('axes')})"
        return matrix_content("features", array, request).noting(note)
    if request.wants == "spikes" and is_flat and array.shape[0] == array.shape[1]:
        return matrix_content("distances", array, request)
    return raster_recording(array, request)


def raster_recording(array: np.ndarray, request: Request) -> Recording:
    usual = _ORDER[:2] if request.wants == "neuron" else _ORDER[-max(array.ndim, 2) :]
    axes = names.axis_names(given := request.use("axes")) or list(usual)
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
    dt_ms = float((stated_ms := request.use("dt_ms")) or 1)
    if _are_counts(array):
        check_counts(_sample(array).mean(), dt_ms, array.shape)
    counts = array.transpose(sorted(range(array.ndim), key=lambda at: _ORDER.index(axes[at])))
    counts = counts if "trial" in axes else counts[np.newaxis]
    counts = counts.reshape(*counts.shape[:2], -1)
    trial, step, neuron = raster_events(counts)
    shape = " × ".join(f"{size} {axis}s" for size, axis in zip(array.shape, axes, strict=True))
    layout = (f"read as {shape} (see {option('axes')})",)
    return Recording(
        format="raster",
        neuron=neuron,
        time_ms=step * dt_ms,
        trial=trial if len(counts) > 1 else None,
        n_trials=len(counts),
        n_neurons=counts.shape[2],
        duration_ms=counts.shape[1] * dt_ms,
        dt_ms=dt_ms,
        notes=(() if given else layout) + step_note(stated_ms),
        remarks=layout if given else (),
    )


def matrix_content(
    kind: Literal["features", "distances"], array: np.ndarray, request: Request, **fields: Any
) -> Matrix:
    """Distances are checked where they are used. A feature that no stimulus has is left out."""
    if kind == "features" and request.wants != "anything":
        raise InputError("These are features, which only `compare` and `read_contents` take.")
    values = np.array(array, dtype=np.float64).reshape(len(array), -1)
    format = "features" if kind == "features" else "distance matrix"
    matrix = Matrix(format=format, kind=kind, values=values, n_trials=len(values), **fields)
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
    return bool(
        (are_whole & ~are_times & (n_distinct < columns.shape[1])).any() and are_times.any()
    )


def _ascends_as_times_do(vector: np.ndarray) -> bool:
    """Condensed distances fall about once for each stimulus, even between points on a line."""
    n_falls, n_rises = (vector[1:] < vector[:-1]).sum(), (vector[1:] > vector[:-1]).sum()
    return bool(n_rises > 1 and n_falls <= np.sqrt(len(vector)) / 3 and vector.max() != 1)


def _condensed(vector: np.ndarray, request: Request) -> Matrix:
    from scipy.spatial.distance import squareform

    n_stimuli = (1 + math.isqrt(1 + 8 * len(vector))) // 2
    if len(vector) < 3 or math.comb(n_stimuli, 2) != len(vector):
        raise InputError(
            f"An array of shape {vector.shape} is no raster, and has not the length of condensed "
            f"distances; if it is one train, give {option('columns', 'time')}."
        )
    note = f"read as the condensed distances between {n_stimuli} stimuli"
    return matrix_content("distances", squareform(vector, checks=False), request).noting(note)


def _padded(array: np.ndarray, request: Request, unit: str | None) -> Recording:
    if array.ndim > 3 or array.size == 0:
        raise InputError(f"An array of shape {array.shape} cannot hold a train in each row.")
    counts = np.full(array.size // array.shape[-1], array.shape[-1])
    times, shape = array.astype(np.float64).ravel(), array.shape[:-1]
    return trains_recording("padded trains", times, counts, request, shape=shape, unit=unit)


def _listed_rasters(items: list[Any], request: Request) -> Content:
    """A (step, neuron) raster for each trial. They may differ in their numbers of steps."""
    rasters = [as_array(item) for item in items]
    shapes = np.array([raster.shape for raster in rasters])
    varying = np.flatnonzero(np.ptp(shapes, axis=0))
    if len(varying) == 0:
        return array_content(np.stack(rasters), request)
    axes = names.axis_names(request.options.axes) or list(_ORDER)
    if len(varying) > 1 or axes[1:][varying[0] : varying[0] + 1] != ["step"] or axes[0] != "trial":
        raise InputError(
            f"Its arrays, such as one of shape {rasters[0].shape}, may differ only in their steps; "
            f"give their order with {option('axes', 'trial,neuron,step')}."
        )
    padded = [np.pad(each, [(0, n) for n in shapes.max(axis=0) - each.shape]) for each in rasters]
    recording = raster_recording(np.stack(padded), request)
    return replace(recording, lengths_ms=shapes[:, varying[0]] * recording.dt_ms)


def _are_trains(lists: np.ndarray, request: Request) -> bool:
    """Whether lists that happen to be of one length hold spike times."""
    is_named = {"step", "feature"} & {*names.axis_names(request.options.axes)}
    is_other = lists.ndim == 2 and (are_distances(lists) or might_list_spikes(lists))
    if (
        is_named
        or is_other
        or request.options.columns
        or (_are_counts(lists) and lists.mean() <= 2)
    ):
        return False
    return request.wants != "anything" or bool((lists[..., 1:] >= lists[..., :-1]).all())


def _is_table(item: Any) -> bool:
    return getattr(item, "ndim", 0) == 2 and min(item.shape) > 1 and not is_nested(item)


def _rectangular(source: Any) -> np.ndarray | None:
    """Nested lists of plain numbers as an array, if they make one."""
    first = source
    while isinstance(first, list | tuple) and first:
        first = first[0]
    if carried_ms(first) is not None or hasattr(first, "time_support"):
        return None
    try:
        array = as_array([as_array(item) for item in source])
    except InputError:
        return None
    return array if array.size else None


def _reshapes(axes: list[str], request: Request) -> bool:
    """Whether `trial,neuron` says how rows of times are grouped, as it does for lines of text."""
    return "step" not in axes and bool(request.options.n_trials or request.options.n_neurons)


def _sample(array: np.ndarray) -> np.ndarray:
    if array.size <= _SAMPLE:
        return array.ravel().astype(np.float64)
    places = np.sort(np.random.default_rng(0).integers(array.size, size=_SAMPLE))
    return array[np.unravel_index(places, array.shape)].astype(np.float64)


def _are_counts(array: np.ndarray) -> bool:
    """As far as a sample shows. A raster is checked in full when it is read."""
    values = _sample(array)
    return bool((np.isfinite(values) & (values >= 0) & (values == np.floor(values))).all())
