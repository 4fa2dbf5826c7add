"""Text with no header: one train a line, or a matrix."""

from pathlib import Path

import numpy as np

from lava_rsnn.foundation.errors import InputError, option

from ..options import ReadOptions
from ..recording import Recording, owners
from ..units import to_ms
from .raster import axis_names, raster_recording
from .rows import HEADER_ADVICE, Rows, read_rows


def read_lines(path: Path, options: ReadOptions) -> Recording | np.ndarray:
    rows = read_rows(path)
    if options.axes:
        axes = axis_names(options.axes)
        if "step" in axes:
            return raster_recording(rows.matrix(), options)
        return _trains_recording(rows, axes, options)
    if _is_meant_as_distances(rows):
        return rows.matrix()
    if _might_be_a_table(rows):
        raise InputError(
            f"Its {len(rows.counts)} lines of {rows.counts[0]} numbers are ambiguous: "
            f"{HEADER_ADVICE}; give {option('axes', 'trial')} for one train a line, "
            f"or {option('axes', 'step,neuron')} for a raster."
        )
    is_cut = options.intervals is not None or options.window_ms is not None
    return _trains_recording(rows, ["neuron" if is_cut else "trial"], options)


def _is_meant_as_distances(rows: Rows) -> bool:
    """A zero diagonal or symmetry will do, so that a faulty matrix is reported as one."""
    is_square = len(rows.counts) > 1 and (rows.counts == len(rows.counts)).all()
    diagonal = rows.diagonal()
    if (is_square or len(diagonal) > 2) and not diagonal.any():
        return bool(is_square or rows.counts[0] == rows.counts[1] >= len(rows.counts))
    return bool(is_square) and np.allclose(rows.matrix(), rows.matrix().T, equal_nan=True)


def _might_be_a_table(rows: Rows) -> bool:
    """Trains of equal length are believable if they ascend, and no column could hold ids."""
    if len(rows.counts) <= 3 or (rows.counts[:-1] != rows.counts[0]).any():
        return False
    width = rows.counts[0]
    matrix = rows.values[: width * (len(rows.counts) - 1)].reshape(len(rows.counts) - 1, width)
    has_ids = 1 < width <= 4 and (matrix == np.floor(matrix)).all(axis=0).any()
    return bool(has_ids or (np.diff(matrix) < 0).any())


def _trains_recording(rows: Rows, axes: list[str], options: ReadOptions) -> Recording:
    sizes = {"trial": options.n_trials, "neuron": options.n_neurons}
    stated = [sizes[axis] or 0 for axis in axes]
    counts = _spike_counts(rows, expected=int(np.prod(stated)))
    line, n_trains = owners(counts), len(counts)
    if len(axes) == 1:
        shape = [n_trains]
    elif len(axes) == 2 and any(stated) and n_trains % max(stated) == 0:
        shape = [size or n_trains // max(stated) for size in stated]
    else:
        raise InputError(
            f"Give {option('n_trials')} or {option('n_neurons')}, as a divisor of its {n_trains} "
            f"trains."
        )
    if np.prod(shape) != n_trains:
        raise InputError(f"It has {n_trains} trains, not {shape[0]} × {shape[1]}.")
    index = dict(zip(axes, np.unravel_index(line, shape), strict=True))
    size = dict(zip(axes, shape, strict=True))
    return Recording(
        "one train a line",
        index.get("neuron", np.zeros_like(line)),
        to_ms(rows.values, options.time_unit),
        trial=index.get("trial"),
        n_trials=size.get("trial", 1),
        n_neurons=size.get("neuron", 1),
        unit_assumed=options.time_unit is None,
        notes=(f"{n_trains} trains, one for each {' and '.join(axes)} (see {option('axes')})",),
    )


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
