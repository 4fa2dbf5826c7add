"""The units table of an NWB file, with one of its intervals tables as the trials."""

import os

import h5py
import numpy as np

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.storage import read_dataset

from ...traces.rasters import as_array
from ..names import choose, plain_name
from ..options import Request
from ..recording import Intervals, Recording, gaps_around, owners, spike_list, to_ms

_MS = 1000


def nwb_recording(file: h5py.File, request: Request) -> Recording:
    """`spike_times` holds every unit's seconds in turn, and its index says where each ends."""
    units = _units_table(file, request)
    times = read_dataset(units["spike_times"]).ravel()
    counts = np.diff(_ends(units, "spike_times", len(times)), prepend=0)
    neuron, notes = owners(counts), []
    if times.dtype.kind == "f" and (blank := np.isnan(times)).any():
        neuron, times = neuron[~blank], times[~blank]
        notes.append(f"left out {blank.sum():,} spike times that are NaN")
    unit_gaps_ms = []
    if "obs_intervals" in units:
        observed_ms = to_ms(read_dataset(units["obs_intervals"]), _MS).reshape(-1, 2)
        ends = _ends(units, "obs_intervals", len(observed_ms))
        unit_gaps_ms = [gaps_around(own) for own in np.split(observed_ms, ends[:-1])]
    group = file.get("intervals")
    tables = {
        name: table
        for name, table in (group.items() if isinstance(group, h5py.Group) else ())
        if isinstance(table, h5py.Group) and len(table.get("start_time", ()))
    }
    gaps_ms = np.empty((0, 2))
    if "invalid_times" in tables:
        invalid = _intervals(tables["invalid_times"])
        gaps_ms = np.c_[
            invalid.start_ms, invalid.start_ms if invalid.stop_ms is None else invalid.stop_ms
        ]
    name = _table_name(list(tables), request)
    sizes = ", ".join(f"{name} ({len(table['start_time'])})" for name, table in tables.items())
    return spike_list(
        "NWB units",
        neuron,
        times,
        "s",
        request,
        n_neurons=len(counts),
        unit_columns=_electrode_columns(units, len(counts)) | _columns(units, len(counts)),
        is_session=True,
        intervals=_intervals(tables[name]) if name else None,
        gaps_ms=gaps_ms,
        unit_gaps_ms=unit_gaps_ms,
        notes=tuple(notes),
        remarks=(f"tables for {option('intervals')}: {sizes or 'none'}",),
    )


def _units_table(file: h5py.File, request: Request) -> h5py.Group:
    found = ["units"] if "units/spike_times" in file else []
    if not found or request.options.key:
        for place in {"processing", "analysis", "acquisition"} & set(file):
            members: list[str] = []
            file[place].visit(members.append)
            tables = [m.rpartition("/")[0] for m in members if m.endswith("/spike_times_index")]
            found += [f"{place}/{table}" for table in tables]
    wanted = request.use("key")
    return file[choose("units table with spike times", sorted(found), wanted, option("key"))]


def _ends(table: h5py.Group, name: str, n_values: int) -> np.ndarray:
    ends = as_array(read_dataset(table[f"{name}_index"])).astype(np.int64).ravel()
    if (np.diff(ends, prepend=0) < 0).any() or ends.max(initial=0) != n_values:
        raise InputError(f"Its {name}_index does not match its {n_values} values.")
    return ends


def _electrode_columns(units: h5py.Group, n_units: int) -> dict[str, np.ndarray]:
    """What is known of each unit's first electrode, such as its location."""
    table = units.file.get("general/extracellular_ephys/electrodes")
    if "electrodes" not in units or table is None or "id" not in table:
        return {}
    rows, n_rows = read_dataset(units["electrodes"]).astype(np.int64).ravel(), len(table["id"])
    if "electrodes_index" in units:
        ends = _ends(units, "electrodes", len(rows))
        starts = np.r_[0, ends[:-1]]
        rows = np.where(starts < ends, np.r_[rows, -1][starts], -1)
    if len(rows) != n_units:
        return {}
    columns = _columns(table, n_rows)
    columns["electrode"] = columns.pop("id")
    if ((rows < 0) | (rows >= n_rows)).any():
        rows = np.where((rows < 0) | (rows >= n_rows), n_rows, rows)
        columns = {name: np.r_[values.astype(str), [""]] for name, values in columns.items()}
    return {name: values[rows] for name, values in columns.items()}


def _table_name(tables: list[str], request: Request) -> str | None:
    wanted = request.options.intervals
    if wanted is None:
        return "trials" if "trials" in tables and request.options.window_ms is None else None
    if not isinstance(wanted, str) or (wanted not in tables and os.path.lexists(wanted)):
        return None
    wanted = request.use("intervals").removeprefix("intervals/")
    return choose("intervals table", tables, wanted, option("intervals"))


def _intervals(table: h5py.Group) -> Intervals:
    start_ms = to_ms(read_dataset(table["start_time"]), _MS).ravel()
    columns = _columns(table, len(start_ms))
    stop_ms = to_ms(columns["stop_time"], _MS) if "stop_time" in columns else None
    return Intervals(table.name, start_ms, stop_ms, columns, _MS)


def _columns(table: h5py.Group, n_rows: int) -> dict[str, np.ndarray]:
    """The columns that have one number or text in each row."""
    return {
        plain_name(name): read_dataset(column).ravel()
        for name, column in table.items()
        if isinstance(column, h5py.Dataset)
        and column.shape in ((n_rows,), (n_rows, 1))
        and (column.dtype.kind in "biuf" or h5py.check_string_dtype(column.dtype))
        and f"{name}_index" not in table
        and "target" not in column.attrs
        and name != "spike_times_index"
    }
