"""Labelled spike trains: the Spiking Heidelberg Digits (Cramer et al., 2020), and your own."""

from collections.abc import Iterator
from itertools import pairwise
from math import ceil
from pathlib import Path

import numpy as np

from lava_rsnn.analysis import Traces, read_shd, read_traces, shd_labels
from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.processes import Spikes

from .events import Binning, dataset_folder
from .settings import MAX_STIMULUS_MS, DataSettings
from .source import Source, Stimulus, find_files

_SHD_CHANNELS = 700
_SHD_TRIALS_AT_ONCE = 200


def shd_source(settings: DataSettings) -> Source:
    folder = dataset_folder(settings, "SHD", {"train": True}, {"train": False})
    files = [find_files(folder, name)[0] for name in ("shd_train.h5", "shd_test.h5")]
    labels = {path: shd_labels(path) for path in files}
    binning = Binning.of((1, _SHD_CHANNELS, 1), settings)
    recordings = (
        Stimulus(spikes, str(labels[path][i]), f"{path.stem}/{i}", is_test=path == files[1])
        for path in files
        for i, spikes in enumerate(_shd_trials(path, len(labels[path]), binning))
    )
    return Source(recordings, sum(map(len, labels.values())), binning.sensor, files)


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
    binning = Binning.of((1, traces.n_neurons, 1), settings)
    ids = np.arange(traces.n_trials) if traces.stimulus_ids is None else traces.stimulus_ids
    trials = _trials(traces, binning, ceil(traces.duration_ms))
    recordings = map(Stimulus, trials, map(str, traces.labels), map(str, ids))
    return Source(recordings, traces.n_trials, binning.sensor, None, test_share=0.25)


def _shd_trials(path: Path, count: int, binning: Binning) -> Iterator[Spikes]:
    for first in range(0, count, _SHD_TRIALS_AT_ONCE):
        stop = first + _SHD_TRIALS_AT_ONCE
        yield from _trials(read_shd(path, first, stop, duration_ms=MAX_STIMULUS_MS), binning)


def _trials(traces: Traces, binning: Binning, min_steps: int = 1) -> Iterator[Spikes]:
    for start, stop in pairwise(traces.offsets):
        yield binning.spikes(
            traces.time_ms[start:stop], (0, traces.neuron[start:stop], 0), min_steps
        )
