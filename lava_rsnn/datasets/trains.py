"""Labelled spike trains: the Spiking Heidelberg Digits (Cramer et al., 2020), and your own."""

import re
from collections.abc import Iterator
from itertools import compress, pairwise
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from lava_rsnn.analysis import Traces, read_shd, read_traces, shd_labels
from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.processes import Spikes

from .augmentation import SOUND
from .downloads import dataset_folder
from .events import Binning
from .settings import MAX_STIMULUS_MS, DataSettings
from .source import Source, Stimulus, find_files

_SHD_CHANNELS = 700
_SHD_TRIALS_AT_ONCE = 200


def shd_source(settings: DataSettings) -> Source:
    folder = dataset_folder(settings)
    files = [find_files(folder, name)[0] for name in ("shd_train.h5", "shd_test.h5")]
    labels = {path: shd_labels(path) for path in files}
    binning = Binning.of((1, _SHD_CHANNELS, 1), settings)
    speakers = {path: _shd_speakers(path, len(labels[path])) for path in files}
    recordings = (
        Stimulus(spikes, labels[path][i], f"{path.stem}/{i}", path == files[1], speakers[path][i])
        for path in files
        for i, spikes in enumerate(_shd_trials(path, len(labels[path]), binning))
    )
    defaults = {
        "augmentation": SOUND,
        "hold_out": "groups" if len(set(speakers[files[0]])) > 2 else None,
    }
    return Source(recordings, sum(map(len, labels.values())), binning.sensor, files, defaults)


def file_source(settings: DataSettings) -> Source:
    if settings.path is None:
        raise InputError(
            f"The dataset 'spikes' needs {option('path')}, your file of labelled spikes."
        )
    return traces_source(read_traces(settings.path, **settings.reading), settings)


def traces_source(traces: Traces, settings: DataSettings) -> Source:
    if traces.labels is None:
        raise InputError(
            "Training needs a label for each trial: name a column or a file in the setting "
            "'data.reading.labels'."
        )
    labelled, notes = np.char.strip(traces.labels.astype(str)) != "", traces.notes
    if not labelled.any():
        raise InputError("Every label is blank, so there is nothing to classify.")
    labels = traces.labels[labelled].tolist()
    if n_blank := traces.n_trials - len(labels):
        notes += (f"left out {n_blank:,} of {traces.n_trials:,} trials, which have no label",)
        labels = _as_numbers(labels)
    ids = np.arange(traces.n_trials) if traces.stimulus_ids is None else traces.stimulus_ids
    repeated = len(np.unique(ids)) < len(ids)
    names = [f"{id}/{trial}" if repeated else str(id) for trial, id in enumerate(ids)]
    groups = np.full(traces.n_trials, "")
    if traces.blocks is not None:
        groups = traces.blocks.astype(str)
    elif repeated and len(set(ids[labelled])) > len(set(labels)):
        # Repeats of a stimulus stay on one side of a split, unless the stimuli are the classes.
        groups = ids.astype(str)
    trials = compress(zip(trials_of(traces, settings), names, groups, strict=True), labelled)
    stimuli = (
        Stimulus(spikes, label, name, group=str(group))
        for (spikes, name, group), label in zip(trials, labels, strict=True)
    )
    defaults = {"test_share": 0.25, "hold_out": "groups" if (groups != "").any() else None}
    sensor = Binning.of((1, traces.n_neurons, 1), settings).sensor
    return Source(stimuli, len(labels), sensor, None, defaults, notes)


def trials_of(traces: Traces, settings: DataSettings) -> Iterator[Spikes]:
    """Each trial, binned at the resolution of the settings, or else at its own."""
    settings = settings.changed({"dt_ms": settings.dt_ms or traces.dt_ms})
    return _trials(traces, Binning.of((1, traces.n_neurons, 1), settings), traces.duration_ms)


def _as_numbers(labels: list[str]) -> list[Any]:
    """One blank label among numbers makes text of them all, in which 10 comes before 2."""
    if all(re.fullmatch(r"(0|-?[1-9]\d*)(\.0)?", label) for label in labels):
        return [int(label.removesuffix(".0")) for label in labels]
    if all(re.fullmatch(r"-?(0|[1-9]\d*)(\.\d*[1-9]|\.0)?", label) for label in labels):
        return [float(label) for label in labels]
    return labels


def _shd_speakers(path: Path, count: int) -> list[str]:
    with h5py.File(path, "r") as file:
        if "extra/speaker" not in file:
            return [""] * count
        return list(map(str, file["extra/speaker"][()]))


def _shd_trials(path: Path, count: int, binning: Binning) -> Iterator[Spikes]:
    for first in range(0, count, _SHD_TRIALS_AT_ONCE):
        stop = first + _SHD_TRIALS_AT_ONCE
        yield from _trials(read_shd(path, first, stop, duration_ms=MAX_STIMULUS_MS), binning)


def _trials(traces: Traces, binning: Binning, min_ms: float = 0) -> Iterator[Spikes]:
    for start, stop in pairwise(traces.offsets):
        yield binning.spikes(traces.time_ms[start:stop], (0, traces.neuron[start:stop], 0), min_ms)
