"""Labels and stimulus ids: from the recording's own columns, from a file or from a sequence."""

from pathlib import Path
from typing import Any

import numpy as np

from lava_rsnn.foundation.errors import InputError

from ..traces.traces import Traces
from . import names
from .files import container, is_path, naming
from .formats.numpy_files import load_numpy
from .recording import Recording


def is_column(choice: Any) -> bool:
    return isinstance(choice, str) and not Path(choice).is_file()


def stimulus_ids_of(recording: Recording, choice: Any) -> Any:
    """A `stimulus` column whose values repeat names classes, not trials."""
    if choice is not None:
        return _chosen(recording, choice, (*names.STIMULUS, "id"), ids=None)
    name = names.find(recording.columns, names.STIMULUS)
    if name is None or (name == "stimulus" and _repeats(recording.columns[name])):
        return None
    return recording.columns[name]


def labels_of(recording: Recording, choice: Any, ids: Any, first: Traces | None) -> Any:
    """Listed labels are in the order of the `first` source, and reach the others by their ids."""
    if choice is not None:
        if first is None or first.stimulus_ids is None or ids is None or is_column(choice):
            return _chosen(recording, choice, names.LABEL, ids)
        return _looked_up(np.asarray(first.labels), first.stimulus_ids, ids)
    if name := names.find(recording.columns, names.LABEL):
        labels = recording.columns[name]
        return labels if any(labels.astype(str).flat) else None
    stimuli = recording.columns.get("stimulus")
    return stimuli if stimuli is not None and _repeats(stimuli) else None


def _looked_up(values: np.ndarray, keys: np.ndarray, ids: Any) -> np.ndarray:
    rows = {key: row for row, key in enumerate(keys.astype(str))}
    wanted = np.asarray(ids).astype(str)
    if missing := [key for key in wanted if key not in rows]:
        raise InputError(f"No label is given for the stimulus {missing[0]}.")
    return values[[rows[key] for key in wanted]]


def _repeats(values: np.ndarray) -> bool:
    return len(np.unique(values)) < len(values)


def _chosen(recording: Recording, choice: Any, headers: tuple[str, ...], ids: Any) -> Any:
    if is_column(choice):
        return recording.columns.get(names.plain_name(choice))
    if not is_path(choice):
        return choice
    with naming(choice):
        values = _read_list(Path(choice), headers, ids)
        if np.shape(values) != (recording.n_trials,):
            raise InputError(f"It has {np.size(values)} entries for {recording.n_trials} trials.")
        return values


def _read_list(path: Path, headers: tuple[str, ...], ids: Any) -> np.ndarray:
    """An array, one value a line, or a table whose rows follow its trial or stimulus column."""
    if container(path) != "text":
        loaded = load_numpy(path)
        if isinstance(loaded, np.ndarray):
            return np.array(loaded)
        return loaded[names.choose("array", loaded, names.find(loaded, headers), "its name")]

    from .formats.text import numbers, read_table, words

    table = read_table(path, lambda n: bool(names.find(n, headers)), headers)
    if table is None:
        lines = [line for line in path.read_text(encoding="utf-8-sig").splitlines() if line.strip()]
        if lines and any(all(mark in line for line in lines) for mark in "\t;,"):
            raise InputError(f"Give one value a line, or a header with the column {headers[0]}.")
        return words(line.strip().strip('"') for line in lines)
    values = words(table[names.find(table, headers)])
    if ids is not None and (key := names.find(table, names.STIMULUS)):
        return _looked_up(values, words(table[key]), ids)
    if key := names.find(table, names.TRIAL):
        trials = numbers(table, key)
        if (np.diff(np.sort(trials)) != 1).any():
            raise InputError(f"Its {key} column must list each trial once, with no gaps.")
        return values[np.argsort(trials)]
    return values
