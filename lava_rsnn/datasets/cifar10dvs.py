"""CIFAR10-DVS (Li, Liu, Ji, Li and Shi, 2017): an event camera watching moving CIFAR-10 images."""

from pathlib import Path

import numpy as np

from lava_rsnn.foundation.errors import InputError

from .augmentation import CAMERA
from .downloads import dataset_folder, import_tonic
from .events import Binning
from .settings import DataSettings
from .source import Source, Stimulus, find_files


def source(settings: DataSettings) -> Source:
    files = find_files(dataset_folder(settings), "*.aedat4")
    binning = Binning.of((128, 128, 2), settings, pool=4)
    recordings = (
        Stimulus(
            binning.camera(read_events(path), path),
            path.parent.name,
            f"{path.parent.name}/{path.stem}",
        )
        for path in files
    )
    defaults = {"test_share": 0.1, "augmentation": CAMERA}
    return Source(recordings, len(files), binning.sensor, files, defaults)


def read_events(path: Path) -> np.ndarray:
    tonic = import_tonic()
    try:
        return tonic.io.read_aedat4(str(path))
    except (RuntimeError, ValueError) as error:
        raise InputError(f"{path} is not a whole AEDAT4 recording ({error}).") from error
