"""Rasters in any axis order, and telling them from distance matrices."""

import re

import numpy as np

from lava_rsnn.foundation.errors import InputError, option

from ...traces.rasters import raster_events
from ..options import ReadOptions
from ..recording import Recording

_ORDER = ("trial", "step", "neuron")
_SYNONYMS = {"batch": "trial", "sample": "trial", "time": "step", "unit": "neuron"}


def array_content(array: np.ndarray, options: ReadOptions) -> Recording | np.ndarray:
    """A square array is a distance matrix unless its axes are named. Any other is a raster."""
    if options.axes is None and array.ndim == 2 and array.shape[0] == array.shape[1] > 0:
        return np.array(array, dtype=np.float64)
    return raster_recording(array, options)


def raster_recording(array: np.ndarray, options: ReadOptions) -> Recording:
    axes = axis_names(options.axes) if options.axes else list(_ORDER[-max(array.ndim, 2) :])
    n_uses = [axes.count(axis) for axis in _ORDER]
    if len(axes) != array.ndim or n_uses[0] > 1 or n_uses[1] != 1 or n_uses[2] < 1:
        raise InputError(
            f"An array of shape {array.shape} cannot be a raster of ({', '.join(axes)}); "
            f"name each of its axes with {option('axes')}."
        )
    if array.size == 0:
        raise InputError(f"The raster of shape {array.shape} is empty.")
    counts = array.transpose(sorted(range(array.ndim), key=lambda at: _ORDER.index(axes[at])))
    counts = counts if "trial" in axes else counts[np.newaxis]
    counts = counts.reshape(*counts.shape[:2], -1)
    trial, step, neuron = raster_events(counts)
    dt_ms = float(options.dt_ms or 1)
    shape = " × ".join(f"{size} {axis}s" for size, axis in zip(array.shape, axes, strict=True))
    return Recording(
        "raster",
        neuron,
        step * dt_ms,
        trial=trial if len(counts) > 1 else None,
        n_trials=len(counts),
        n_neurons=counts.shape[2],
        duration_ms=counts.shape[1] * dt_ms,
        dt_ms=dt_ms,
        notes=(f"read as {shape} (see {option('axes')}), with steps of {dt_ms:g} ms",),
    )


def axis_names(axes: str) -> list[str]:
    words = [word.removesuffix("s") for word in re.findall(r"\w+", axes.lower())]
    names = [_SYNONYMS.get(word, word) for word in words]
    if not names or not set(names) <= set(_ORDER):
        raise InputError(
            f"{option('axes')} lists trial, step and neuron in the file's order, not {axes!r}."
        )
    return names
