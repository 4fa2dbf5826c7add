"""Hands each source to the reader of its format."""

import json
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from lava_rsnn.foundation.errors import InputError, option

from ..traces.file import read_trace_file
from ..traces.measurements import Measurements
from ..traces.traces import Traces
from . import names
from .files import container, is_path, load_arrays, naming, open_text
from .formats.arrays import values_content
from .formats.named import named_content
from .formats.nwb import nwb_recording
from .formats.objects import is_neo, neo_recording, pynapple_members
from .formats.own import measurements_matrix, traces_recording
from .formats.shd import shd_recording
from .formats.sonata import sonata_recording
from .options import Request
from .recording import Content


def read_content(source: Any, request: Request) -> Content:
    """Readers of tables are imported on demand, since pandas is slow to load."""
    if is_path(source):
        return _read_path(Path(source), request)
    if isinstance(source, Traces):
        return traces_recording(vars(source), request)
    if isinstance(source, Measurements):
        return measurements_matrix(source, request)
    if is_neo(source):
        return neo_recording(source, request)
    if hasattr(source, "time_support"):
        return named_content(pynapple_members(source), request, "pynapple object")
    if hasattr(source, "columns"):
        from .formats.table import frame_content

        if not any(
            np.ndim(source[name].iloc[0])
            for name in source
            if len(source) and source[name].ndim == 1
        ):
            return frame_content(source, request)
        source = {"id": source.index, **{name: source[name].to_numpy() for name in source}}
    if fields := getattr(getattr(source, "dtype", None), "names", None):
        source = {name: source[name] for name in fields}
    if isinstance(source, Mapping):
        return named_content(source, request, "named arrays")
    return values_content(source, request)


def _read_path(path: Path, request: Request) -> Content:
    path = path.parent if path.name == "params.py" and path.is_file() else path
    if path.is_dir():
        return _read_folder(path, request)
    kind = container(path)
    if kind == "matlab":
        return named_content(dict(load_arrays(path)), request, "MATLAB file")
    if kind == "numpy":
        return read_content(load_arrays(path), request)
    if kind == "hdf5":
        return _read_hdf5(path, request)
    text = open_text(path)
    if text.read(200).replace(" ", "").replace("\n", "").startswith(("{", "[[")):
        text.seek(0)
        try:
            return read_content(json.load(text), request)
        except (json.JSONDecodeError, RecursionError) as error:
            raise InputError(f"It begins as JSON does, but is not valid JSON: {error}.") from error

    from .formats.lines import text_content

    return text_content(text, path.name.lower().removesuffix(".gz"), request)


def _read_hdf5(path: Path, request: Request) -> Content:
    with h5py.File(path, "r") as file:
        if "format_version" in file.attrs and "kind" in file.attrs:
            return traces_recording(read_trace_file(path), request)
        if "nwb_version" in file.attrs or "units/spike_times" in file:
            return nwb_recording(file, request)
        if isinstance(file.get("spikes"), h5py.Group):
            is_shd = "times" in file["spikes"]
            return shd_recording(file, request) if is_shd else sonata_recording(file, request)
        if "node/type" in file or "layer/0" in file:
            raise InputError(
                f"This network holds weights and no spikes; pass it as {option('weights')}."
            )
    raise InputError("This HDF5 file is not a trace file, NWB, SONATA or in SHD's layout.")


def _read_folder(folder: Path, request: Request) -> Content:
    """A spike sorter's output, or one neuron in each file of the most common kind."""
    from .formats.folders import phy_recording, stacked

    if (folder / "spike_times.npy").is_file():
        return phy_recording(folder, request)
    if (folder / ".zgroup").exists() or (folder / "zarr.json").exists():
        raise InputError("This is a Zarr store, which is not read; export it to NWB's HDF5.")
    named = {Path(value).resolve() for _, value in request.options if is_path(value)}
    files = [p for p in folder.glob("[!.]*") if p.is_file() and p.resolve() not in named]
    files = [path for path in files if not path.name.lower().startswith(("readme", "licen"))]
    if not files:
        raise InputError("This is not a file, nor a folder that has files in it.")
    files.sort(key=lambda path: names.counting_order(path.name))
    ((suffix, count),) = Counter(path.suffix for path in files).most_common(1)
    neurons = {}
    for path in (path for path in files if path.suffix == suffix):
        with naming(path.name):
            source = path if path.stat().st_size else np.empty(0)
            neurons[path.stem] = read_content(source, replace(request, wants="neuron", stated={}))
    note = f"left out {len(files) - count} files that do not end in {suffix}"
    return stacked(neurons, request).noting(*[note] * (count < len(files)))
