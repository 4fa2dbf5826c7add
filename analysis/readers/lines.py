"""Text with no header: one train a line, or the rows of a matrix."""

import re
from collections.abc import Mapping
from itertools import pairwise
from pathlib import Path

import numpy as np

from ..errors import InputError
from .options import ReadOptions
from .raster import axis_names, raster_recording
from .recording import Recording, owners
from .units import to_ms

Rows = Mapping[int, np.ndarray]

_SEPARATORS = str.maketrans(',;[]"', "     ")
_DECIMAL_COMMA = re.compile(r'\d,\d+"?[ \t;]+"?\d|\d[ \t;]+\d+,\d|"\d+,\d+"')
_HEADER_ADVICE = "a table needs a header with the columns trial, neuron and time"


def read_lines(path: Path, options: ReadOptions) -> Recording | np.ndarray:
    rows, blank_lines = _read_rows(path)
    axes = axis_names(options.axes) if options.axes else None
    if axes and "step" in axes:
        return raster_recording(_as_matrix(rows), options)
    if axes is None and len({len(row) for row in rows.values()}) == 1:
        matrix = _as_matrix(rows)
        if _is_meant_as_distances(matrix):
            return matrix
        if _might_be_a_table(matrix):
            raise InputError(
                f"Its {len(matrix)} lines of {matrix.shape[1]} numbers are ambiguous: "
                f"{_HEADER_ADVICE}; give --axes trial for one train a line, "
                "or --axes step,neuron for a raster."
            )
    is_cut = options.intervals is not None or options.window_ms is not None
    return _trains_recording(rows, blank_lines, axes or ["neuron" if is_cut else "trial"], options)


def read_matrix(path: Path) -> np.ndarray:
    return _as_matrix(_read_rows(path)[0])


def _read_rows(path: Path) -> tuple[Rows, list[int]]:
    """The numbers on each line, by line number, and the blank lines. `-` is a silent train."""
    rows, blank_lines = {}, []
    with path.open(encoding="utf-8-sig") as file:
        for number, line in enumerate(file, 1):
            content = line.partition("#")[0].strip()
            if content.strip(",; \t"):
                rows[number] = _parse_row(content, number)
            elif "#" not in line:
                blank_lines.append(number)
    if not rows:
        raise InputError("There are no numbers in it.")
    return rows, blank_lines


def _parse_row(line: str, number: int) -> np.ndarray:
    if line[0] in ",;":
        raise InputError(
            f"Line {number} starts with an empty cell: {_HEADER_ADVICE}, "
            "and a matrix must have no row or column names."
        )
    if "," in line and (found := _DECIMAL_COMMA.search(line)):
        raise InputError(f"Line {number} has a comma in a number ({found[0]}); write it as 1234.5.")
    cells = line.translate(_SEPARATORS).split()
    try:
        return np.array([] if cells == ["-"] else cells, dtype=float)
    except ValueError:
        raise InputError(
            f"Line {number} ({line[:60]!r}) is not a list of numbers, and {_HEADER_ADVICE}."
        ) from None


def _as_matrix(rows: Rows) -> np.ndarray:
    width = len(next(iter(rows.values())))
    for number, row in rows.items():
        if len(row) != width:
            raise InputError(f"Line {number} has {len(row)} numbers, and the first has {width}.")
    return np.array(list(rows.values()))


def _is_meant_as_distances(matrix: np.ndarray) -> bool:
    """Either sign will do, so that a faulty matrix is reported as one."""
    if not 1 < len(matrix) == matrix.shape[1]:
        return False
    return not matrix.diagonal().any() or np.allclose(matrix, matrix.T, equal_nan=True)


def _might_be_a_table(matrix: np.ndarray) -> bool:
    """Trains of equal length are believable if they ascend, and no column could hold ids."""
    n_lines, width = matrix.shape
    has_ids = 1 < width <= 4 and (matrix == np.floor(matrix)).all(axis=0).any()
    return n_lines > 3 and bool(has_ids or (np.diff(matrix) < 0).any())


def _trains_recording(
    rows: Rows, blank_lines: list[int], axes: list[str], options: ReadOptions
) -> Recording:
    sizes = {"trial": options.n_trials, "neuron": options.n_neurons}
    stated = [sizes[axis] or 0 for axis in axes]
    trains = _trains(rows, blank_lines, expected=int(np.prod(stated)))
    line = owners(np.array([len(train) for train in trains]))
    if len(axes) == 1:
        shape = [len(trains)]
    elif len(axes) == 2 and any(stated) and len(trains) % max(stated) == 0:
        shape = [size or len(trains) // max(stated) for size in stated]
    else:
        raise InputError(f"Give --trials or --neurons, as a divisor of its {len(trains)} trains.")
    if np.prod(shape) != len(trains):
        raise InputError(f"It has {len(trains)} trains, not {shape[0]} × {shape[1]}.")
    index = dict(zip(axes, np.unravel_index(line, shape), strict=True))
    size = dict(zip(axes, shape, strict=True))
    return Recording(
        "one train a line",
        index.get("neuron", np.zeros_like(line)),
        to_ms(np.concatenate(trains), options.time_unit),
        trial=index.get("trial"),
        n_trials=size.get("trial", 1),
        n_neurons=size.get("neuron", 1),
        unit_assumed=options.time_unit is None,
        notes=(f"{len(trains)} trains, one for each {' and '.join(axes)} (see --axes)",),
    )


def _trains(rows: Rows, blank_lines: list[int], expected: int) -> list[np.ndarray]:
    """Blank lines are spacing if they are regular. Otherwise only the expected count can tell."""
    if blank_lines and expected == len(rows) + len(blank_lines):
        return [rows.get(number, np.empty(0)) for number in sorted([*rows, *blank_lines])]
    blanks_above = np.searchsorted(blank_lines, list(rows))
    gaps = {below - above for above, below in pairwise(blanks_above)}
    if len(gaps) > 1 and expected != len(rows):
        raise InputError(
            f"Line {blank_lines[blanks_above[0]]} is blank, which may mean a silent train; "
            "write - for a silent train, or give the number of trains with --trials or --neurons."
        )
    return list(rows.values())
