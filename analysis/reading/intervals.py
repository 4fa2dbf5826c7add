"""A user's own table of trials: a start, usually a stop, and any other columns."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lava_rsnn.foundation.errors import InputError

from ..traces.rasters import as_array
from .cutting import Intervals
from .files import container, is_path, naming
from .formats.numpy_files import load_numpy
from .formats.table import named_columns
from .formats.text import numbers, read_table, words
from .names import START, STOP, find_time, plain_name
from .options import ReadOptions
from .units import check_not_seconds, to_ms


def read_intervals(options: ReadOptions, recording_ms: float) -> Intervals:
    name = str(options.intervals) if is_path(options.intervals) else "the intervals"
    with naming(name):
        table = _table(options.intervals, options)
        start, stop = find_time(table, START), find_time(table, STOP)
        if start is None:
            raise InputError("A table of intervals needs a header with start and stop.")
        unit = start[1] or (stop and stop[1]) or options.time_unit
        start_ms = to_ms(numbers(table, start[0]), unit)
        stop_ms = to_ms(numbers(table, stop[0]), stop[1] or unit) if stop else None
        if unit is None:
            latest_ms = (start_ms if stop_ms is None else stop_ms).max(initial=0)
            advice = "name the column start_s or start_ms"
            check_not_seconds("The intervals", latest_ms, recording_ms, advice)
        others = table.drop(columns=[time[0] for time in (start, stop) if time])
        return Intervals(name, start_ms, stop_ms, {name: words(others[name]) for name in others})


def _table(source: Any, options: ReadOptions) -> pd.DataFrame:
    if is_path(source):
        path = Path(source)
        if container(path) == "text":
            table = read_table(path, lambda n: bool(find_time(n, START)), named_columns(options))
            return pd.DataFrame() if table is None else table
        source = load_numpy(path)
    if isinstance(source, pd.DataFrame | dict):
        return pd.DataFrame(source).rename(columns=plain_name)
    rows = np.asarray(as_array(source), dtype=np.float64)
    if rows.ndim != 2 or rows.shape[1] != 2:
        raise InputError(f"Intervals are (start, stop) rows in ms, not of shape {rows.shape}.")
    return pd.DataFrame(rows, columns=["start_ms", "stop_ms"])
