"""N-MNIST (Orchard, Jayawant, Cohen and Thakor, 2015): an event camera watching MNIST."""

from pathlib import Path

import numpy as np

from lava_rsnn.foundation.errors import InputError

from .augmentation import CAMERA
from .downloads import dataset_folder, import_tonic
from .events import Binning
from .settings import DataSettings
from .source import Source, Stimulus, find_files, folder_labels

_BYTES_PER_EVENT = 5


def source(settings: DataSettings) -> Source:
    folder = dataset_folder(settings)
    train, test = (find_files(folder / split, "*.bin") for split in ("Train", "Test"))
    files = train + test
    labels = folder_labels([path.parent.name for path in files])
    binning = Binning.of((34, 34, 2), settings, pool=2)
    recordings = (
        Stimulus(
            binning.camera(read_events(path), path),
            label,
            path.relative_to(folder).with_suffix("").as_posix(),
            is_test=index >= len(train),
        )
        for index, (path, label) in enumerate(zip(files, labels, strict=True))
    )
    return Source(recordings, len(files), binning.sensor, files, {"augmentation": CAMERA})


def read_events(path: Path) -> np.ndarray:
    if path.stat().st_size % _BYTES_PER_EVENT:
        raise InputError(f"{path} is cut short: it ends within an event.")
    tonic = import_tonic()
    return tonic.io.read_mnist_file(str(path), tonic.datasets.NMNIST.dtype)
