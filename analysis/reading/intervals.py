"""A user's own table of trials: a start, usually a stop, and any other columns."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from lava_rsnn.foundation.errors import InputError

from ..traces.rasters import as_array
from ..traces.times import carried_ms
from .files import container, is_path, load_arrays, naming, open_text
from .formats.named import by_plain_name, vectors_of
from .formats.text import numbers, read_table, words
from .names import START, STOP, find_time
from .options import Request
from .plausibility import check_not_seconds
from .recording import Intervals, ms_per_unit, to_ms


def read_intervals(request: Request, recording_ms: float) -> Intervals:
    source = request.use("intervals")
    name = str(source) if is_path(source) else "the intervals"
    with naming(name):
        table = _table(source, request)
        start, stop = find_time(table, START), find_time(table, STOP)
        if start is None:
            raise InputError("A table of intervals needs a header with start and stop.")
        end = stop or find_time(table, ["duration"])
        unit = start[1] or (end and end[1]) or request.use("time_unit")

        def column_ms(column: str, own_unit: str | None) -> np.ndarray:
            values = numbers(table, column, may_lack=True)
            return to_ms(values, ms_per_unit(own_unit or unit, request))

        start_ms = column_ms(*start)
        stop_ms = column_ms(*end) + (0 if stop else start_ms) if end else None
        if unit is None:
            latest_ms = np.nanmax([0, *start_ms, *(() if stop_ms is None else stop_ms)])
            advice = "name the column start_s or start_ms"
            check_not_seconds("The intervals", latest_ms, recording_ms, advice)
        columns = {column: words(table[column]) for column in table}
        return Intervals(name, start_ms, stop_ms, columns, ms_per_unit(unit, request))


def _table(source: Any, request: Request) -> pd.DataFrame:
    if is_path(source):
        if container(path := Path(source)) == "text":
            as_text = request.named_columns
            table = read_table(open_text(path), lambda n: bool(find_time(n, START)), as_text)
            return pd.DataFrame() if table is None else table
        source = load_arrays(path)
    if hasattr(source, "durations"):  # Neo's Epoch
        labels = {"label": source.labels} if len(source.labels) else {}
        times = {"start": source.times, "duration": source.durations}
        source = times | labels | dict(source.array_annotations)
    in_seconds = hasattr(source, "as_dataframe")  # pynapple's IntervalSet
    source = source.as_dataframe() if in_seconds else source
    if isinstance(source, pd.DataFrame | dict):
        vectors = vectors_of(by_plain_name(dict(source.items())))
        if in_seconds or "IntervalSet" in list(vectors.get("type", ())):
            vectors["start_s"] = vectors.pop("start")
        n_trials = len(vectors[start[0]]) if (start := find_time(vectors, START)) else 0
        if (stop := find_time(vectors, STOP)) and start and len(vectors[stop[0]]) != n_trials:
            raise InputError(f"It has {n_trials} starts, but {len(vectors[stop[0]])} stops.")
        return pd.DataFrame({name: each for name, each in vectors.items() if len(each) == n_trials})
    rows = as_array(source) if (carried := carried_ms(source)) is None else carried
    if rows.ndim != 2 or rows.shape[1] != 2:
        raise InputError(f"Intervals are (start, stop) rows in ms, not of shape {rows.shape}.")
    return pd.DataFrame(rows.astype(np.float64), columns=["start_ms", "stop_ms"])
