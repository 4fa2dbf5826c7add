"""NEST's spike recorder: `sender` and `time_ms`, or `time_step` and `time_offset`."""

from dataclasses import replace
from pathlib import Path

import pandas as pd

from lava_rsnn.foundation.errors import InputError, option

from ..options import ReadOptions
from ..recording import Recording
from .rows import read_rows
from .table import table_recording
from .text import numbers


def nest_recording(table: pd.DataFrame, options: ReadOptions) -> Recording:
    """NEST numbers its nodes from 1, and an offset counts back from the end of its step."""
    if "time_step" in table:
        if options.dt_ms is None:
            raise InputError(
                f"Its times are in steps; give NEST's resolution with {option('dt_ms')}."
            )
        offset_ms = numbers(table, "time_offset") if "time_offset" in table else 0
        table = table.assign(time_ms=numbers(table, "time_step") * options.dt_ms - offset_ms)
    return replace(table_recording(table, options, "NEST spike recorder"), first_neuron=1)


def read_gdf(path: Path, options: ReadOptions) -> Recording:
    """NEST 2 wrote the same two columns with no header."""
    rows = read_rows(path).matrix()
    if rows.shape[1] != 2:
        raise InputError(f"A .gdf file has a sender and a time a line, not {rows.shape[1]} cells.")
    return nest_recording(pd.DataFrame(rows, columns=["sender", "time_ms"]), options)
