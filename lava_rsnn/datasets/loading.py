"""From a name, a file or a Python object to a cached and split `Dataset`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lava_rsnn.analysis import Traces
from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.progress import Track, untracked

from . import cifar10dvs, digits, fsdd, nmnist, trains
from .cache import cached
from .dataset import Dataset
from .events import Binning
from .settings import DataSettings
from .source import Source, Stimulus

_SOURCES = {
    "digits": digits.source,
    "fsdd": fsdd.source,
    "nmnist": nmnist.source,
    "shd": trains.shd_source,
    "cifar10dvs": cifar10dvs.source,
    "spikes": trains.file_source,
}


def load_dataset(
    name: str | DataSettings = "digits", *, track: Track = untracked, **options: Any
) -> Dataset:
    """A dataset by name, such as `load_dataset("fsdd", path="recordings")`.

    The `options` are the `[data]` settings of a study file.
    """
    settings = DataSettings.parse({"name": name}) if isinstance(name, str) else name
    settings = settings.changed(options)
    if settings.path and not settings.path.exists():
        raise InputError(f"There is no data folder or file {settings.path}.")
    if settings.path and settings.name == "digits":
        raise InputError(
            f"Say with {option('name')} what {settings.path} holds: the digits are built in."
        )
    if settings.name in ("digits", "fsdd") and (settings.pool or settings.max_duration_ms):
        raise InputError(f"'data.pool' and 'data.max_duration_ms' do not apply to {settings.name}.")
    if settings.reading and settings.name != "spikes":
        raise InputError("'data.reading' applies only to the dataset 'spikes'.")
    title = settings.path.name if settings.path and settings.name == "spikes" else settings.name
    return _prepare(title, _SOURCES[settings.name](settings), settings, track, reloadable=True)


def dataset_from_traces(
    traces: Traces, name: str = "spikes", *, track: Track = untracked, **options: Any
) -> Dataset:
    """A dataset from labelled spikes. A quarter is held out, unless `test_share` differs."""
    settings = DataSettings.parse(options)
    return _prepare(name, trains.traces_source(traces, settings), settings, track)


def dataset_from_tonic(
    train: Any, test: Any = None, *, track: Track = untracked, **options: Any
) -> Dataset:
    """A dataset from tonic datasets that yield `(events, label)` and have a `sensor_size`.

    Without a `test` set, a tenth of `train` is held out, unless `test_share` differs.
    """
    settings = DataSettings.parse(options)
    columns, rows, polarities = train.sensor_size
    binning = Binning.of((rows, columns, polarities), settings)
    splits = {"train": train} if test is None else {"train": train, "test": test}

    def recordings() -> Iterator[Stimulus]:
        for split, samples in splits.items():
            for i in range(len(samples)):
                events, label = samples[i]
                name = f"{split}/{i}"
                yield Stimulus(binning.camera(events, name), str(label), name, split == "test")

    count = sum(map(len, splits.values()))
    source = Source(recordings(), count, binning.sensor, None, test_share=0.1 * (test is None))
    return _prepare(type(train).__name__, source, settings, track)


def _prepare(
    name: str, source: Source, settings: DataSettings, track: Track, reloadable: bool = False
) -> Dataset:
    recordings = cached(source, settings, track)
    labels, rng = recordings.labels, np.random.default_rng(settings.seed)
    test_share = source.test_share if settings.test_share is None else settings.test_share
    known, moved = _split(np.flatnonzero(~recordings.is_test), labels, test_share, rng)
    train, validation = _split(known, labels, settings.validation_share, rng)
    test = np.union1d(np.flatnonzero(recordings.is_test), moved)

    if len(set(labels)) < 2:
        raise InputError(f"{name} has only one class, so there is nothing to classify.")
    for label in sorted(set(labels) - set(labels[train])):
        raise InputError(f"{name} has no training stimulus of the class '{label}'.")
    if len(validation) < 1 or len(test) < 5:
        raise InputError(
            f"{name} is too small: it leaves {len(validation)} stimuli for validation and "
            f"{len(test)} for testing, and 1 and 5 are needed."
        )
    kept = settings if reloadable else None
    return Dataset(name, recordings, train, validation, test, source.sensor, kept)


def _split(
    stimuli: np.ndarray, labels: np.ndarray, share: float, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """The stimuli that stay, and that share of each class, drawn at random."""
    drawn = np.zeros(len(stimuli), bool)
    for label in np.unique(labels[stimuli]):
        members = np.flatnonzero(labels[stimuli] == label)
        drawn[rng.permutation(members)[: round(share * len(members))]] = True
    return stimuli[~drawn], stimuli[drawn]
