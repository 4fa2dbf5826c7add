"""What a text file is: a table, one train a line, or a matrix."""

import math
import re
from typing import TextIO

import numpy as np

from lava_rsnn.foundation.errors import InputError, option

from ...traces.times import tidy
from .. import names
from ..options import Request
from ..recording import Content, Recording
from .arrays import are_distances, array_content, frame_content, matrix_content, might_list_spikes
from .rows import Rows, header_advice, read_rows
from .table import table_recording
from .text import numbers, read_table, read_unnamed
from .trains import are_padded_trains, trains_recording

_GDF_ROW = re.compile(r"^\s*[\d.e+]+[ \t,;]+\d+(\.)?[\d.e+-]*[ \t,;]*(#.*)?$", re.M | re.I)


def text_content(text: TextIO, file_name: str, request: Request) -> Content:
    as_text = request.named_columns
    if (table := read_table(text, _is_header, as_text)) is not None:
        return table_recording(table, request)
    columns = request.options.columns and request.listed_columns()
    if columns and (table := read_unnamed(text, columns, as_text)) is not None:
        return table_recording(table, request, may_be_steps=True)
    if file_name.endswith(".gdf"):
        return _gdf_recording(text, request)
    try:
        rows = read_rows(text)
    except InputError:
        table = read_unnamed(text, None, as_text)
        if table is None or names.find(table, names.NEURON) or names.spike_times(table):
            raise
        return frame_content(table, request)
    return _lines_content(rows, file_name, request)


def _is_header(cells: list[str]) -> bool:
    return names.are_spike_columns(cells) or (len(cells) == 1 and bool(names.spike_times(cells)))


def _gdf_recording(text: TextIO, request: Request) -> Recording:
    """NEST 2 wrote a sender, then a time with a decimal point or a whole number of steps."""
    text.seek(0)
    first = _GDF_ROW.search(text.read(4096).replace('"', ""))
    if first is None or (table := read_unnamed(text, ["sender", "time"])) is None:
        raise InputError("A .gdf file has a sender and a time on each line.")
    sender, time = numbers(table, "sender"), numbers(table, "time")
    has_point = bool(first[1] or (time % 1).any())
    is_time_first = _ascends(sender) and not _ascends(time) and len({*sender}) > len({*time})
    is_settled = not is_time_first and (request.options.dt_ms or request.options.time_unit)
    if (sender % 1).any() or not (has_point or is_settled):
        raise InputError(
            "Its columns are not a sender and then a time with a decimal point; give their order "
            f"with {option('columns', 'sender,time')}, and {option('dt_ms')} for times in steps."
        )
    return table_recording(table, request, unit="ms" if has_point else None, may_be_steps=True)


def _lines_content(rows: Rows, file_name: str, request: Request) -> Content:
    if rows.in_ms:
        counts = _spike_counts(rows, len(rows.lines) + len(rows.blank_lines))
        return trains_recording("Neo's text", tidy(rows.values), counts, request, "ms", ["neuron"])
    if {"step", "feature"} & {*request.axes}:
        return array_content(rows.matrix(), request)
    if not request.axes:
        if _is_meant_as_distances(rows):
            return matrix_content("distances", rows.matrix(), request)
        if _is_one_list(rows, request):
            return array_content(rows.values, request)
        if _might_be_a_table(rows, file_name):
            return _table_of_numbers(rows.matrix(), request)
    by_neuron = request.cuts or request.options.units is not None
    axes = request.axes or ["neuron" if by_neuron else "trial"]
    counts = _spike_counts(rows, math.prod(getattr(request.options, f"n_{a}s") or 0 for a in axes))
    return trains_recording("one train a line", rows.values, counts, request)


def _table_of_numbers(matrix: np.ndarray, request: Request) -> Content:
    """Lines of one length are features unless their numbers could as well be ids and times."""
    if are_padded_trains(matrix) or are_padded_trains(matrix.T):
        return array_content(matrix, request)
    are_whole = (matrix == np.floor(matrix)).all(axis=0)
    is_raster = are_whole.all() and request.cuts
    if request.wants != "anything" or is_raster or (len(are_whole) <= 4 and are_whole.any()):
        raise InputError(
            f"Its {len(matrix)} lines of {matrix.shape[1]} numbers are ambiguous: "
            f"{header_advice()}; give {option('axes', 'trial')} for one train a line, "
            f"{option('axes', 'step,neuron')} for a raster, or "
            f"{option('axes', 'stimulus,feature')}."
        )
    is_numbering = (matrix[0] == np.arange(matrix.shape[1])).all()  # As pandas names its columns.
    return array_content(matrix[1:] if is_numbering else matrix, request)


def _ascends(values: np.ndarray) -> bool:
    return bool((values[1:] >= values[:-1]).all())


def _is_one_list(rows: Rows, request: Request) -> bool:
    """Whether a column of numbers is one train, or a row or column is condensed distances."""
    is_column, count = (rows.counts == 1).all(), len(rows.values)
    if is_column and (request.wants == "neuron" or (count > 3 and _ascends(rows.values))):
        return True
    is_vector = len(rows.counts) == 1 or (is_column and count > 3)
    is_condensed = is_vector and math.sqrt(1 + 8 * count) % 1 == 0 and not _ascends(rows.values)
    return bool(is_condensed and request.wants == "anything" and not request.cuts)


def _is_meant_as_distances(rows: Rows) -> bool:
    if (rows.counts == len(rows.counts)).all():
        return are_distances(rows.matrix())
    diagonal = rows.diagonal()
    is_cut_short = len(diagonal) > 2 and rows.counts[0] == rows.counts[1] >= len(rows.counts)
    return bool(is_cut_short and not diagonal.any())


def _might_be_a_table(rows: Rows, file_name: str) -> bool:
    """Trains of equal length are believable if they ascend, and no column could hold ids."""
    n_rows, width = len(rows.counts), rows.counts[0]
    n_whole = n_rows - (n_rows > 3 and rows.counts[-1] != width)  # The last may be cut short.
    if (rows.counts[:n_whole] != width).any():
        return False
    matrix = rows.values[: width * n_whole].reshape(n_whole, width)
    has_ids = 1 < width <= 4 and (matrix == np.floor(matrix)).all(axis=0).any()
    if n_rows <= 3:
        is_likely = file_name.endswith(".dat") or (
            n_rows == 3 and has_ids and matrix.max(axis=0).min() < 10
        )
        return bool(has_ids and is_likely) or might_list_spikes(matrix.T)
    return bool(has_ids or (matrix[:, 1:] < matrix[:, :-1]).any())


def _spike_counts(rows: Rows, expected: int) -> np.ndarray:
    """Blank lines are spacing if they are regular. Otherwise only the expected count can tell."""
    if expected == len(rows.lines) + len(rows.blank_lines):
        return np.insert(rows.counts, np.searchsorted(rows.lines, rows.blank_lines), 0)
    blanks_above = np.searchsorted(rows.blank_lines, rows.lines)
    if np.diff(blanks_above, 2).any() and expected != len(rows.lines):
        raise InputError(
            f"Line {rows.blank_lines[blanks_above[0]]} is blank, which may mean a silent train; "
            f"write - for a silent train, or give the number of trains with {option('n_trials')} "
            f"or {option('n_neurons')}."
        )
    return rows.counts
