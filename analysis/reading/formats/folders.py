"""Folders: the output of Kilosort and Phy, and one neuron a file."""

import re
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from lava_rsnn.foundation.errors import InputError, option

from ...traces.traces import PER_TRIAL, as_labels
from .. import names
from ..files import load_arrays, naming, open_text
from ..labels import is_column, with_occurrence
from ..numbering import with_blanks_filled, with_neurons, with_trials
from ..options import ReadOptions, Request
from ..recording import Content, Recording, as_floats, spike_list
from .text import read_table, words

_CLUSTER = ("cluster_id", "id")
_SAMPLE_RATE = re.compile(
    r"^sample_rate\s*=\s*(?:float\()?(\d[\d_]*\.?\d*(?:[eE]\+?\d+)?)\)?\s*(#.*)?$", re.M
)


def phy_recording(folder: Path, request: Request) -> Recording:
    """Times are samples. `params.py` is searched for their rate, and never run."""
    has_clusters = (folder / "spike_clusters.npy").is_file()
    samples, clusters = (
        _vector(folder / f"spike_{name}.npy")
        for name in ("times", "clusters" if has_clusters else "templates")
    )
    if len(samples) != len(clusters):
        raise InputError(f"It has {len(samples):,} spike times, but {len(clusters):,} cluster ids.")
    params = folder / "params.py"
    rates = _SAMPLE_RATE.findall(open_text(params).read()) if params.is_file() else []
    if rates and (rate_hz := float(rates[-1][0].replace("_", ""))) and not (samples % 1).any():
        request.stated["dt_ms"] = 1000 / rate_hz
    elif not (request.options.dt_ms or request.options.time_unit):
        raise InputError(
            "Its spike times are not whole samples at a sample_rate that params.py states; give "
            f"the length of a sample with {option('dt_ms')}, or {option('time_unit')}."
        )
    ids, neuron = np.unique(clusters.astype(np.int64), return_inverse=True)
    recording = spike_list(
        "Phy folder",
        neuron,
        samples,
        "step" if "dt_ms" in request.stated or not request.options.time_unit else None,
        request,
        n_neurons=len(ids),
        unit_columns={**_cluster_columns(folder, ids), "id": ids},
        is_session=True,
    )
    return replace(recording, dt_ms=None)


def _vector(path: Path) -> np.ndarray:
    with naming(path.name):
        array = load_arrays(path)
        if isinstance(array, dict) or array.dtype.kind not in "iuf" or array.size != len(array):
            raise InputError("It must hold one number for each spike.")
        return np.ravel(array)


def _cluster_columns(folder: Path, ids: np.ndarray) -> dict[str, np.ndarray]:
    """`cluster_info` sums up the other tables, which take precedence as they may be newer."""
    columns: dict[str, dict[int, object]] = {}
    for path in sorted(
        folder.glob("cluster_*.[tc]sv"), key=lambda p: (p.stem != "cluster_info", p)
    ):
        with naming(path.name):
            table = read_table(open_text(path), lambda cells: bool(names.find(cells, _CLUSTER)))
        if table is not None:
            listed = as_floats(words(table.pop(names.find(table, _CLUSTER)))).tolist()
            for name in table:
                columns.setdefault(name, {}).update(zip(listed, table[name], strict=True))
    return {name: words(map(values.get, ids.tolist())) for name, values in columns.items()}


def stacked(files: Mapping[str, Content], request: Request) -> Recording:
    """One population from files of one neuron each."""
    own = replace(request, options=request.options.with_values(n_neurons=None, first_neuron=None))
    found = [each for each in files.values() if isinstance(each, Recording)]
    neurons = []
    for name, content in files.items():
        with naming(name):
            if not isinstance(content, Recording) or len(np.unique(content.neuron)) > 1:
                raise InputError("In a folder, each file must hold the spikes of one neuron.")
            alone = replace(content, neuron=np.zeros(len(content.neuron), int), n_neurons=1)
            neurons.append(with_neurons(with_trials(alone, own, found), own))
    neurons = [with_blanks_filled(each, neurons) for each in neurons]
    rows, notes = _matched_trials(neurons, list(files), request.options)
    trials = []
    for each, kept in zip(neurons, rows, strict=True):
        position = np.full(each.n_trials, -1)
        position[kept] = np.arange(len(kept))
        trials.append(position[each.trial_or_zero])
    first, ends_ms = neurons[0], [each.duration_ms for each in neurons if each.duration_ms]
    if len({each.dt_ms for each in neurons}) > 1:
        raise InputError("Its files differ in the length of their steps.")
    columns = {
        name: values[rows[0]]
        for name, values in first.trial_columns.items()
        if all(
            _agree(values[rows[0]], each, name, r) for each, r in zip(neurons, rows, strict=True)
        )
    }
    about = {
        name: as_labels([each.unit_columns.get(name, [None])[0] for each in neurons])
        for name in first.unit_columns
    }
    population = replace(
        first,
        format=f"folder of one neuron a file ({first.format})",
        neuron=np.repeat(np.arange(len(neurons)), [len(each.neuron) for each in neurons]),
        time_ms=np.concatenate([each.time_ms for each in neurons]),
        trial=np.concatenate(trials),
        n_trials=len(rows[0]),
        n_neurons=len(neurons),
        first_trial=None,
        columns=columns,
        vectors={},
        unit_columns={**about, "id": as_labels(list(files))},
        duration_ms=max(ends_ms, default=None),
        lengths_ms=np.full(len(rows[0]), min(ends_ms)) if len(set(ends_ms)) > 1 else None,
        unit_assumed=any(each.unit_assumed for each in neurons),
        notes=(*first.notes, *notes),
    )
    population = population.with_spikes(np.concatenate(trials) >= 0)
    return replace(population, trial=None) if all(e.trial is None for e in neurons) else population


def _agree(values: np.ndarray, other: Recording, name: str, rows: np.ndarray) -> bool:
    theirs = other.trial_columns.get(name)
    return theirs is not None and as_labels(theirs[rows]).tolist() == as_labels(values).tolist()


def _matched_trials(
    neurons: list[Recording], files: list[str], options: ReadOptions
) -> tuple[list[np.ndarray], list[str]]:
    """Each file's rows. Files of different sessions are joined by the repeats of each stimulus."""
    first = neurons[0]
    choices = [getattr(options, name) for name in PER_TRIAL]
    keys = [names.plain_name(choice) for choice in choices if is_column(choice)]
    keys += [] if options.stimulus_ids is not None else [*names.STIMULUS, *names.LABEL]
    keys = [key for key in dict.fromkeys(keys) if all(key in e.trial_columns for e in neurons)]
    every = np.arange(first.n_trials)
    differing = [
        name
        for name, each in zip(files, neurons, strict=True)
        if each.n_trials != first.n_trials
        or not all(
            _agree(first.trial_columns[key], each, key, every)
            for key in keys or first.trial_columns
        )
    ]
    if not differing:
        return [every] * len(neurons), []
    if not keys:
        raise InputError(
            f"{files[0]} and {differing[0]} differ in their trials; name the column that matches "
            f"them with {option('stimulus_ids')}."
        )
    places = []
    for each in neurons:
        stimuli = zip(*(as_labels(each.trial_columns[key]).tolist() for key in keys), strict=True)
        places.append({key: row for row, key in enumerate(with_occurrence(stimuli))})
    shared = [key for key in places[0] if all(key in rows for rows in places)]
    if not shared:
        raise InputError(f"No {' and '.join(keys)} is in all of its files.")
    note = (
        f"its files differ in their trials, so the repeats of each {' and '.join(keys)} are "
        f"matched in order, which keeps {len(shared):,} of up to {max(map(len, places)):,}"
    )
    return [np.array([rows[key] for key in shared]) for rows in places], [note]
