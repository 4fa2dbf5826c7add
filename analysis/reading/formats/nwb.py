"""The units table of an NWB file, cut into trials by any of its intervals tables."""

from dataclasses import replace
from pathlib import Path

import h5py
import numpy as np

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.storage import read_dataset

from ..cutting import Intervals, cut
from ..gaps import gaps_around
from ..names import choose, plain_name
from ..options import ReadOptions
from ..recording import Recording, owners
from ..units import to_ms


def nwb_recording(file: h5py.File, options: ReadOptions) -> Recording:
    """`spike_times` holds every unit's seconds in turn, and its index says where each ends."""
    if "units/spike_times" not in file:
        raise InputError("This NWB file has no units table with spike times.")
    times = read_dataset(file["units/spike_times"])
    counts = np.diff(read_dataset(file["units/spike_times_index"]).astype(np.int64), prepend=0)
    if (counts < 0).any() or counts.sum() != len(times):
        raise InputError(f"Its spike_times_index does not match its {len(times)} spike times.")
    recording = Recording(
        "NWB units",
        owners(counts),
        to_ms(times, "s"),
        n_neurons=len(counts),
        gaps_ms=_gaps_ms(file),
    )
    tables = file.get("intervals", {})
    if name := _table_name(list(tables), options):
        recording = cut(recording, _intervals(tables[name]), options)
    sizes = ", ".join(f"{name} ({len(table['start_time'])})" for name, table in tables.items())
    notes = (*recording.notes, f"tables for {option('intervals')}: {sizes or 'none'}")
    return replace(recording, notes=notes)


def _gaps_ms(file: h5py.File) -> np.ndarray:
    """The `invalid_times`, and all time outside any unit's `obs_intervals`."""
    gaps_ms = [np.empty((0, 2))]
    if "intervals/invalid_times" in file:
        invalid = _intervals(file["intervals/invalid_times"])
        gaps_ms.append(np.c_[invalid.start_ms, invalid.stop_ms])
    if "units/obs_intervals" in file:
        observed_ms = to_ms(read_dataset(file["units/obs_intervals"]), "s").reshape(-1, 2)
        ends = read_dataset(file["units/obs_intervals_index"]).astype(np.int64)
        gaps_ms += map(gaps_around, np.split(observed_ms, ends[:-1]))
    return np.concatenate(gaps_ms)


def _table_name(tables: list[str], options: ReadOptions) -> str | None:
    wanted = options.intervals
    if wanted is None:
        return "trials" if "trials" in tables and options.window_ms is None else None
    if not isinstance(wanted, str) or (wanted not in tables and Path(wanted).exists()):
        return None
    return choose("intervals table", tables, wanted.removeprefix("intervals/"), option("intervals"))


def _intervals(table: h5py.Group) -> Intervals:
    columns = {
        plain_name(name): read_dataset(column)
        for name, column in table.items()
        if isinstance(column, h5py.Dataset)
        and column.shape == table["start_time"].shape
        and (column.dtype.kind in "biuf" or h5py.check_string_dtype(column.dtype))
        and f"{name}_index" not in table
        and "target" not in column.attrs
    }
    start_s, stop_s = columns.pop("start_time"), columns.pop("stop_time")
    return Intervals(table.name, to_ms(start_s, "s"), to_ms(stop_s, "s"), columns)
