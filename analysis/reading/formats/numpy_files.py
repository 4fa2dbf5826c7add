"""`.npy` and `.npz` files. Arrays of objects are pickles, and are refused."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from zipfile import ZipFile, is_zipfile

import numpy as np

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.limits import MAX_ARRAY_BYTES, check_limit

from ...traces.rasters import as_array
from ...traces.wiring import Wiring
from .. import names
from ..options import ReadOptions
from ..recording import Recording
from .raster import array_content

WEIGHT_KEYS = ("weights", "input_weights", "readout_weights")


def load_numpy(path: Path) -> np.ndarray | dict[str, np.ndarray]:
    """One array, mapped from the disk, or the named arrays of an archive."""
    try:
        if path.suffix != ".npy" and is_zipfile(path):
            with ZipFile(path) as archive:
                size = sum(member.file_size for member in archive.infolist())
            check_limit("bytes of arrays", size, MAX_ARRAY_BYTES)
        else:
            check_limit("bytes of arrays", path.stat().st_size, MAX_ARRAY_BYTES)
        loaded = np.load(path, mmap_mode="r", allow_pickle=False)
        if isinstance(loaded, np.ndarray):
            return loaded
        with loaded:
            return {name: np.asarray(array) for name, array in loaded.items()}
    except ValueError as error:
        if "object" in str(error).lower():
            raise InputError(
                "It holds Python objects, which are pickled and never opened; save plain arrays."
            ) from error
        raise


def numpy_content(
    loaded: np.ndarray | Mapping[str, np.ndarray], options: ReadOptions
) -> Recording | np.ndarray:
    if isinstance(loaded, np.ndarray):
        if not loaded.dtype.names:
            return array_content(as_array(loaded), options)
        loaded = {name: loaded[name] for name in loaded.dtype.names}
    arrays = {names.plain_name(name): np.asarray(array) for name, array in loaded.items()}
    stated = {name: array.item() for name, array in arrays.items() if array.size == 1}
    options = options.with_values(
        dt_ms=stated.get("dt_ms", options.dt_ms),
        n_trials=stated.get("n_trials", options.n_trials),
        first_trial=0
        if options.first_trial is None and "n_trials" in stated
        else options.first_trial,
    )
    if options.key is None and names.are_spike_columns(n for n in arrays if arrays[n].ndim == 1):
        content: Recording | np.ndarray = _listed_spikes(arrays, options)
    else:
        content = array_content(as_array(arrays[_raster_key(arrays, options)]), options)
    if isinstance(content, np.ndarray):
        return content
    per_trial = {name: a for name, a in arrays.items() if a.shape == (content.n_trials,)}
    per_trial |= {name: arrays[name] for name in ("labels", "stimulus_ids") if name in arrays}
    return replace(
        content,
        n_neurons=content.n_neurons or stated.get("n_neurons"),
        duration_ms=content.duration_ms or stated.get("duration_ms"),
        columns={**per_trial, **content.columns},
        wiring=archive_wiring(arrays) if "weights" in arrays else None,
    )


def archive_wiring(arrays: Mapping[str, np.ndarray]) -> Wiring:
    return Wiring.from_weights(*(arrays.get(key) for key in WEIGHT_KEYS))


def _raster_key(arrays: Mapping[str, np.ndarray], options: ReadOptions) -> str:
    found = [name for name, array in arrays.items() if array.ndim > 1 and name not in WEIGHT_KEYS]
    wanted = options.key and names.plain_name(options.key)
    usual = names.find(found, ("spikes", "raster", "distances"))
    return names.choose("raster or distance matrix", found, wanted or usual, option("key"))


def _listed_spikes(arrays: Mapping[str, np.ndarray], options: ReadOptions) -> Recording:
    import pandas as pd

    from .table import table_recording

    shape = arrays[str(names.find(arrays, names.NEURON))].shape
    columns = {}
    for name, array in arrays.items():
        if array.shape == shape and name not in ("labels", "stimulus_ids"):
            columns[name] = array.astype(np.float64) if array.dtype.kind == "f" else array
        elif name in names.TRIAL or names.find_time([name], names.TIME):
            raise InputError(f"It has {shape[0]} neuron entries, but {array.size} in {name}.")
    return table_recording(pd.DataFrame(columns), options, "arrays of spikes")
