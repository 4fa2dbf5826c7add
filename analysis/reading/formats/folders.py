"""Folders: the output of Kilosort and Phy, and one neuron a file."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

import numpy as np

from lava_rsnn.foundation.errors import InputError, option

from ...traces.traces import as_labels
from .. import names
from ..files import is_path, load_arrays, naming, open_text
from ..labels import with_occurrence
from ..numbering import with_first_trial, with_last_trial, with_neurons
from ..options import Request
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


def neuron_files(folder: Path, request: Request) -> tuple[list[Path], list[str]]:
    """The files of the most common kind, but for those that options name; and a note on others."""
    if (folder / ".zgroup").exists() or (folder / "zarr.json").exists():
        raise InputError("This is a Zarr store, which is not read; export it to NWB's HDF5.")
    named = {Path(value).resolve() for _, value in request.options if is_path(value)}
    files = [p for p in folder.glob("[!.]*") if p.is_file() and p.resolve() not in named]
    files = [path for path in files if not path.name.lower().startswith(("readme", "licen"))]
    if not files:
        raise InputError("This is not a file, nor a folder that has files in it.")
    files.sort(key=lambda path: names.counting_order(path.name))
    ((suffix, count),) = Counter(path.suffix for path in files).most_common(1)
    note = f"left out {len(files) - count} files that do not end in {suffix}"
    return [path for path in files if path.suffix == suffix], [note] if count < len(files) else []


def stacked(files: Mapping[str, Content], request: Request) -> Recording:
    """One population from files of one neuron each."""
    options = request.options.with_values(n_neurons=None, first_neuron=None)
    own, neurons = replace(request, options=options, wants="neuron"), []
    for name, each in files.items():
        if not isinstance(each, Recording) or len(np.unique(each.neuron)) > 1:
            raise InputError(f"{name}: In a folder, each file must hold the spikes of one neuron.")
        neurons.append(with_neurons(replace(each, neuron=0 * each.neuron, n_neurons=1), own))
    if len({each.dt_ms for each in neurons}) > 1:
        raise InputError("Its files differ in the length of their steps.")
    neurons = [with_first_trial(each, own, neurons) for each in neurons]
    neurons = [with_last_trial(each, own, neurons) for each in neurons]
    rows, notes = _matched_trials(neurons, request)
    trials = []
    for each, kept in zip(neurons, rows, strict=True):
        position = np.full(each.n_trials, -1)
        position[kept] = np.arange(len(kept))
        trials.append(position[each.trial_or_zero])
    first, ends_ms = neurons[0], [each.duration_ms for each in neurons if each.duration_ms]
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
        columns={n: v[rows[0]] for n, v in first.trial_columns.items() if _agree(neurons, rows, n)},
        vectors={},
        unit_columns={**about, "id": as_labels(list(files))},
        duration_ms=max(ends_ms, default=None),
        lengths_ms=np.full(len(rows[0]), min(ends_ms)) if len(set(ends_ms)) > 1 else None,
        unit_assumed=any(each.unit_assumed for each in neurons),
        notes=(*first.notes, *notes),
    )
    population = population.with_spikes(np.concatenate(trials) >= 0)
    return replace(population, trial=None) if all(e.trial is None for e in neurons) else population


def _agree(neurons: list[Recording], rows: list[np.ndarray], name: str) -> bool:
    """Whether every file has this column, with the same values in its `rows`."""
    if not all(name in each.trial_columns for each in neurons):
        return False
    first, *others = (e.trial_columns[name][r] for e, r in zip(neurons, rows, strict=True))
    return all(((each == first) | (each != each)).all() for each in others)


def _matched_trials(
    neurons: list[Recording], request: Request
) -> tuple[list[np.ndarray], list[str]]:
    """Each file's rows. Files of different sessions are joined by the repeats of each stimulus."""
    keys = request.named_columns
    keys += [*names.STIMULUS, *names.LABEL] if request.options.stimulus_ids is None else []
    keys = [key for key in dict.fromkeys(keys) if all(key in e.trial_columns for e in neurons)]
    rows = [np.arange(each.n_trials) for each in neurons]
    if len({*map(len, rows)}) == 1 and all(
        _agree(neurons, rows, name) for name in keys or neurons[0].trial_columns
    ):
        return rows, []
    if not keys:
        raise InputError(
            "Its files differ in their trials; name the column that matches them with "
            f"{option('stimulus_ids')}."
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
