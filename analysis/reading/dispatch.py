"""Hands each source to the reader of its format."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from lava_rsnn.foundation.errors import InputError, option

from ..traces.file import read_trace_file
from ..traces.measurements import Measurements
from ..traces.traces import PER_TRIAL, Traces
from .files import container, is_path, load_arrays, naming, open_text
from .formats.arrays import frame_content, matrix_content, values_content
from .formats.named import named_content
from .formats.nwb import nwb_recording
from .formats.objects import is_neo, neo_recording, pynapple_members
from .formats.shd import shd_recording
from .formats.sonata import sonata_recording
from .options import Request
from .recording import Columns, Content, Recording, owners, spike_list


def read_content(source: Any, request: Request) -> Content:
    """Readers of tables are imported on demand, since pandas is slow to load."""
    if is_path(source):
        return _read_path(Path(source), request)
    if isinstance(source, Traces):
        return _traces_recording(vars(source), request)
    if isinstance(source, Measurements):
        matrix = matrix_content(source.kind, source.values, request)
        return replace(matrix, columns=_per_trial(vars(source))).noting(*source.notes)
    if is_neo(source):
        return neo_recording(source, request)
    if hasattr(source, "time_support"):
        return named_content(pynapple_members(source), request, "pynapple object")
    if hasattr(source, "columns"):
        return frame_content(source, request)
    if fields := getattr(getattr(source, "dtype", None), "names", None):
        source = {name: source[name] for name in fields}
    if isinstance(source, Mapping):
        return named_content(source, request, "named arrays")
    return values_content(source, request)


def _read_path(path: Path, request: Request) -> Content:
    if path.is_dir() or (path.name == "params.py" and path.is_file()):
        return _read_folder(path if path.is_dir() else path.parent, request)
    kind = container(path)
    if kind == "matlab":
        return named_content(dict(load_arrays(path)), request, "MATLAB file")
    if kind == "numpy":
        return read_content(load_arrays(path), request)
    if kind == "hdf5":
        return _read_hdf5(path, request)

    from .formats.lines import text_content

    return text_content(open_text(path), path.name.lower().removesuffix(".gz"), request)


def _read_hdf5(path: Path, request: Request) -> Content:
    with h5py.File(path, "r") as file:
        if "format_version" in file.attrs and "kind" in file.attrs:
            return _traces_recording(read_trace_file(path), request)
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
    from .formats.folders import neuron_files, phy_recording, stacked

    if (folder / "spike_times.npy").is_file():
        return phy_recording(folder, request)
    paths, notes = neuron_files(folder, request)
    neurons = {}
    for path in paths:
        with naming(path.name):
            source = path if path.stat().st_size else np.empty(0)
            neurons[path.stem] = read_content(source, replace(request, wants="neuron", stated={}))
    return stacked(neurons, request).noting(*notes)


def _traces_recording(fields: Mapping[str, Any], request: Request) -> Recording:
    """Our own spikes, from their file or from memory, so that the same options apply to both."""
    counts, dt_ms = np.diff(fields["offsets"]), fields.get("dt_ms")
    recording = spike_list("trace file", fields["neuron"], fields["time_ms"], "ms", request)
    return replace(
        recording,
        trial=owners(counts) if len(counts) > 1 else None,
        n_trials=len(counts),
        n_neurons=fields["n_neurons"],
        duration_ms=fields["duration_ms"],
        dt_ms=dt_ms and request.use("dt_ms", dt_ms),
        consecutive=fields.get("consecutive", False),
        columns=_per_trial(fields),
        wiring=fields["wiring"],
        notes=fields.get("notes", ()),
    )


def _per_trial(fields: Mapping[str, Any]) -> Columns:
    return {name: fields[name] for name in PER_TRIAL if fields.get(name) is not None}
