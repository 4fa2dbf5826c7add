"""From a name, a file or a Python object to a cached and split `Dataset`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from lava_rsnn.analysis import Traces
from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.progress import Track, untracked

from . import cifar10dvs, digits, nmnist, sound, trains
from .cache import cached
from .dataset import Dataset
from .downloads import ARCHIVES, download
from .events import Binning
from .settings import Augmentation, DataSettings
from .source import Source, Stimulus
from .splits import split

_SOURCES = {
    "digits": digits.source,
    "speech": sound.speech_source,
    "fsdd": sound.fsdd_source,
    "nmnist": nmnist.source,
    "shd": trains.shd_source,
    "cifar10dvs": cifar10dvs.source,
    "spikes": trains.file_source,
}


def load_dataset(
    name: str | DataSettings = "digits", *, track: Track = untracked, **options: Any
) -> Dataset:
    """A dataset by name, decoded once and then mapped from the cache.

    Args:
        name: `"digits"`, `"speech"`, `"fsdd"`, `"nmnist"`, `"shd"`, `"cifar10dvs"` or `"spikes"`.
        track: Shows progress.
        **options: The `[data]` settings of a study file, such as `path`.

    Returns:
        The stimuli as `Spikes`, with their labels and splits.

    Examples:
        >>> load_dataset("digits")
        Dataset(digits: 10 classes, 64 channels; 1146 training, 201 validation and 450 test stimuli)
    """
    settings = DataSettings.parse({"name": name}) if isinstance(name, str) else name
    # All count as given, so that a network's file keeps them even if a default changes.
    settings = settings.changed(dict(settings) | options)
    if settings.path and not settings.path.exists():
        raise InputError(f"There is no data folder or file {settings.path}.")
    if settings.path and settings.name == "digits":
        raise InputError(
            f"Say with {option('name')} what {settings.path} holds: the digits are built in."
        )
    for binning in ("pool", "max_duration_ms", "dt_ms"):
        if settings.name in ("digits", "speech", "fsdd") and getattr(settings, binning):
            raise InputError(f"The setting 'data.{binning}' does not apply to {settings.name}.")
    if settings.reading and settings.name != "spikes":
        raise InputError("'data.reading' applies only to the dataset 'spikes'.")
    if settings.name in ARCHIVES and not settings.path:
        download(settings.name, track)
    title = settings.path.name if settings.path and settings.name == "spikes" else settings.name
    return _prepare(title, _SOURCES[settings.name](settings), settings, track, reloadable=True)


def dataset_from_traces(
    traces: Traces, name: str = "spikes", *, track: Track = untracked, **options: Any
) -> Dataset:
    """A dataset from labelled spikes. Trials with a blank label are left out.

    Args:
        traces: With `labels`. Where they have `blocks`, whole blocks are held out.
        name: What to call it in a report.
        track: Shows progress.
        **options: The `[data]` settings of a study file. `test_share` is a quarter by default.

    Returns:
        What `train` and `run_study` take.

    Examples:
        >>> raster = np.random.default_rng(0).random((40, 50, 8)) < 0.1
        >>> dataset_from_traces(Traces.from_raster(raster, labels=np.arange(40) % 2))
        Dataset(spikes: 2 classes, 8 channels; 26 training, 4 validation and 10 test stimuli)
    """
    if not isinstance(traces, Traces):
        raise InputError(
            f"Traces are needed, such as `read_traces` gives, not {type(traces).__name__}."
        )
    settings = _of_an_object(options)
    return _prepare(name, trains.traces_source(traces, settings), settings, track)


def dataset_from_tonic(
    train: Any, test: Any = None, *, track: Track = untracked, **options: Any
) -> Dataset:
    """A dataset from tonic's event datasets.

    Args:
        train: Yields `(events, label)`, and has a `sensor_size`.
        test: Likewise. Without it, a tenth of `train` is held out, unless `test_share` differs.
        track: Shows progress.
        **options: The `[data]` settings of a study file.

    Returns:
        What `train` and `run_study` take.
    """
    settings = _of_an_object(options)
    columns, rows, polarities = train.sensor_size
    binning = Binning.of((rows, columns, polarities), settings)
    splits = {"train": train} if test is None else {"train": train, "test": test}

    def recordings() -> Iterator[Stimulus]:
        for part, samples in splits.items():
            for i in range(len(samples)):
                events, label = samples[i]
                name = f"{part}/{i}"
                spikes = binning.camera(events, name)
                yield Stimulus(spikes, np.asarray(label).item(), name, part == "test")

    count = sum(map(len, splits.values()))
    source = Source(recordings(), count, binning.sensor, None, {"test_share": 0.1 * (test is None)})
    return _prepare(type(train).__name__, source, settings, track)


def _prepare(
    name: str, source: Source, settings: DataSettings, track: Track, reloadable: bool = False
) -> Dataset:
    recordings = cached(source, settings, track)
    filled = _with_defaults(settings, source.defaults)
    regroup = bool(settings.hold_out or settings.groups)
    parts = split(recordings, filled, source.validation, regroup)
    dataset = Dataset(
        name=name,
        recordings=recordings,
        train=parts.train,
        validation=parts.validation,
        test=parts.test,
        sensor=source.sensor,
        settings=settings if reloadable else None,
        augmentation=filled.augmentation or Augmentation(),
        notes=source.notes + parts.notes,
    )
    return dataset.checked()


def _with_defaults(settings: DataSettings, defaults: dict[str, Any]) -> DataSettings:
    """A list of test stimuli takes the place of the share that the dataset would draw."""
    own = {name: value for name, value in defaults.items() if getattr(settings, name) is None}
    if settings.test_list or "test_list" in own:
        own.pop("test_share", None)
    return settings.model_copy(update=own)


def _of_an_object(options: dict[str, Any]) -> DataSettings:
    if unused := sorted(options.keys() & {"name", "path", "reading"}):
        raise InputError(f"{option(unused[0])} does not apply to data that are read already.")
    return DataSettings.parse(options)
