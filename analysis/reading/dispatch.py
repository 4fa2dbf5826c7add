"""Hands each source to the reader of its format."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from lava_rsnn.foundation.errors import InputError, option

from ..traces.file import read_trace_file
from ..traces.rasters import as_array
from ..traces.traces import Traces
from .files import container, is_path
from .formats.numpy_files import load_numpy, numpy_content
from .formats.nwb import nwb_recording
from .formats.own import traces_recording
from .formats.raster import array_content
from .formats.shd import shd_recording
from .formats.sonata import sonata_recording
from .names import are_spike_columns
from .options import ReadOptions
from .recording import Recording


def read_content(source: Any, options: ReadOptions) -> Recording | np.ndarray:
    """Spikes, or a distance matrix. Tables are imported on demand, since pandas is slow to load."""
    if isinstance(source, Traces):
        return traces_recording(vars(source))
    if is_path(source):
        path = Path(source)
        kind = container(path)
        if kind == "numpy":
            return numpy_content(load_numpy(path), options)
        return _read_hdf5(path, options) if kind == "hdf5" else _read_text(path, options)
    if isinstance(source, np.ndarray | Mapping):
        return numpy_content(source, options)
    if hasattr(source, "columns"):
        from .formats.table import table_recording

        return table_recording(source, options)
    return array_content(as_array(source), options)


def _read_hdf5(path: Path, options: ReadOptions) -> Recording:
    with h5py.File(path, "r") as file:
        if "format_version" in file.attrs:
            return traces_recording(read_trace_file(path))
        if "nwb_version" in file.attrs or "units/spike_times" in file:
            return nwb_recording(file, options)
        if isinstance(file.get("spikes"), h5py.Group):
            is_shd = "times" in file["spikes"]
            return shd_recording(file) if is_shd else sonata_recording(file, options)
        if "node/type" in file:
            raise InputError(
                f"This NIR graph holds weights and no spikes; pass it as {option('weights')}."
            )
    raise InputError("This HDF5 file is not a trace file, NWB, SONATA or in SHD's layout.")


def _read_text(path: Path, options: ReadOptions) -> Recording | np.ndarray:
    from .formats.lines import read_lines
    from .formats.nest import nest_recording, read_gdf
    from .formats.table import named_columns, table_recording
    from .formats.text import read_table

    table = read_table(path, are_spike_columns, named_columns(options))
    if table is None:
        return read_gdf(path, options) if path.suffix == ".gdf" else read_lines(path, options)
    return nest_recording(table, options) if "sender" in table else table_recording(table, options)
