"""Labels, stimulus ids and blocks: from the source's own columns, a file or a sequence."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from lava_rsnn.foundation.errors import InputError

from ..traces.traces import as_labels, as_text
from . import names
from .files import container, is_path, load_arrays, naming, open_text
from .formats.named import by_plain_name, vectors_of
from .options import Request
from .recording import Columns, Content

_HEADERS = {"stimulus_ids": (*names.STIMULUS, "id"), "labels": names.LABEL, "blocks": names.BLOCK}


def is_column(choice: Any) -> bool:
    return isinstance(choice, str) and not os.path.isfile(choice)  # noqa: PTH113


def per_trial_values(content: Content, request: Request, first: dict[str, Any]) -> dict[str, Any]:
    """The `stimulus_ids`, `labels` and `blocks` of a source, given those of the `first` one.

    Listed values are in the order of the first source, and reach the others by their ids.
    """
    found: dict[str, Any] = {}
    for name, headers in _HEADERS.items():
        choice, ids = request.use(name), found.get("stimulus_ids")
        is_file = is_path(choice) and not is_column(choice)
        values, keys = _read(choice, headers, content.n_trials) if is_file else (choice, None)
        if choice is None:
            values = _own(content.trial_columns, name)
        elif is_column(choice):
            values = content.trial_columns.get(names.plain_name(choice))
        elif ids is not None and keys is not None:
            values = _looked_up(values, keys, ids)
        elif ids is not None and first.get("stimulus_ids") is not None:
            values = _looked_up(first[name], first["stimulus_ids"], ids)
        elif is_file and len(values) != content.n_trials:
            raise InputError(
                f"{choice}: It has {len(values)} entries for {content.n_trials} trials."
            )
        found[name] = None if values is None else _fitted(name, values, content)
    return found


def with_occurrence(keys: Iterable[Any]) -> list[tuple[Any, int]]:
    """Each key, with how often it has come before."""
    counters: defaultdict[Any, Iterator[int]] = defaultdict(count)
    return [(key, next(counters[key])) for key in keys]


def _fitted(name: str, values: Any, content: Content) -> np.ndarray:
    values = np.atleast_1d(as_labels(values))
    if len(values) != content.n_trials:
        layouts = [
            line for line in (*content.notes, *content.remarks) if line.startswith("read as")
        ]
        found = f"it was {layouts[0]}" if layouts else f"it has {content.n_trials} trials"
        raise InputError(f"There are {len(values)} {name.replace('_', ' ')}, but {found}.")
    return values


def _own(columns: Columns, name: str) -> np.ndarray | None:
    """A `stimulus` column whose values repeat names classes, not stimuli."""
    spellings = {"stimulus_ids": names.STIMULUS_ID, "labels": names.LABEL, "blocks": ("blocks",)}
    values = columns.get(names.find(columns, spellings[name]) or "")
    if values is None and (stimuli := columns.get("stimulus")) is not None:
        repeats = len(np.unique(stimuli)) < len(stimuli)
        values = stimuli if name == ("labels" if repeats else "stimulus_ids") else None
    return values if values is not None and any(map(as_text, values.flat)) else None


def _looked_up(values: np.ndarray, keys: Any, ids: np.ndarray) -> np.ndarray:
    """The value for each id. Where repeats of a stimulus differ in it, they match in order."""
    have: list[Any] = [as_text(key) for key in np.ravel(keys)]
    wanted: list[Any] = [as_text(each) for each in ids.flat]
    if len(set(zip(have, values.ravel().tolist(), strict=True))) > len(set(have)):
        have, wanted = with_occurrence(have), with_occurrence(wanted)
    rows = {key: row for row, key in enumerate(have)}
    for key, stimulus in zip(wanted, ids.flat, strict=True):
        if key not in rows and as_text(stimulus):
            raise InputError(f"No label or block is given for a trial of the stimulus {stimulus}.")
    return values[[rows.get(key, 0) for key in wanted]]


def _read(path: Any, headers: tuple[str, ...], n_trials: int) -> tuple[np.ndarray, Any]:
    """An array, one value a line or a table's column; and the stimuli that it names, if any."""
    with naming(path):
        if container(path := Path(path)) != "text":
            loaded = load_arrays(path)
            vectors = vectors_of(
                by_plain_name(loaded if isinstance(loaded, dict) else {"": loaded})
            )
            name = names.choose("list of values", vectors, names.find(vectors, headers), "its name")
            return vectors[name], None

        from .formats.text import numbers, read_table, words

        text = open_text(path)
        table = read_table(text, lambda n: len(n) > 1 and bool(names.find(n, headers)), headers)
        if table is None:
            text.seek(0)
            return words(_lines(text.read(), headers, n_trials)), None
        values = words(table[column := names.find(table, headers)])
        stimulus = names.find(table.columns.drop(column), names.STIMULUS)
        keys = words(table[stimulus]) if stimulus else None
        if trial := names.find(table, names.TRIAL[: -len(names.REPEAT)]):
            order = np.argsort(trials := numbers(table, trial))
            if (np.diff(trials[order]) != 1).any():
                raise InputError(f"Its {trial} column must list each trial once, with no gaps.")
            return values[order], None if keys is None else keys[order]
        return values, keys


def _lines(text: str, headers: tuple[str, ...], n_trials: int) -> list[str]:
    """An empty line is a blank value if the number of trials says so, and spacing if not."""
    lines = [line.strip() for line in text.splitlines()]
    if all(line[-1:] in ",;" for line in lines):
        lines = [line.rstrip(",;") for line in lines]
    titled = [at for at, line in enumerate(lines[:100]) if names.plain_name(line) in headers]
    lines = lines[titled[0] + 1 :] if titled and len(lines) > n_trials else lines
    filled = [line for line in lines if line.strip(",;")]
    if filled and any(all(mark in line and line[0] != '"' for line in filled) for mark in "\t;,"):
        raise InputError(f"Give one value a line, or a header with the column {headers[0]}.")
    return [line.strip('"') for line in (lines if len(lines) == n_trials else filled)]
