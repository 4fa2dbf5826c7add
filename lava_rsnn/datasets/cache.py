"""Binned recordings on disk, at two bytes a spike, so that no dataset has to fit in memory."""

import os
import shutil
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
from platformdirs import user_cache_path
from threadpoolctl import threadpool_limits

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.fingerprints import code_fingerprint, fingerprint, folder_fingerprint
from lava_rsnn.foundation.progress import Track
from lava_rsnn.foundation.reprs import short_repr
from lava_rsnn.foundation.storage import read_arrays, write_arrays, write_text, writing
from lava_rsnn.processes import Spikes

from .settings import DataSettings
from .source import Source

_KIND = "dataset cache"
_DECIDE_THE_SPIKES = {"name", "path", "pool", "max_duration_ms", "dt_ms", "seed"}


def cache_folder() -> Path:
    """The environment variable `LAVA_RSNN_CACHE`, or else the user's cache folder."""
    return Path(os.environ.get("LAVA_RSNN_CACHE") or user_cache_path("lava-rsnn")).absolute()


@dataclass(frozen=True, eq=False)
class Recordings:
    """Stimuli, and what is known of each. A `folder` is named after a hash of all that it holds."""

    spikes: Spikes
    labels: np.ndarray
    ids: np.ndarray
    is_test: np.ndarray
    groups: np.ndarray
    folder: Path = field(default=Path(), repr=False)

    __repr__ = short_repr

    @classmethod
    def open(cls, folder: Path) -> "Recordings":
        arrays, attributes = read_arrays(folder / "index.h5", _KIND, 2)
        n_steps = arrays.pop("n_steps")
        # Copy-on-write maps count as writable, so the kernels need no second compilation.
        offsets = np.memmap(folder / "offsets", np.int64, "c")
        channel = np.memmap(folder / "channel", np.uint16, "c")
        spikes = Spikes(np.cumsum(n_steps) - n_steps, n_steps, offsets, channel, **attributes)
        return cls(spikes, **arrays, folder=folder)

    def __reduce_ex__(self, protocol: Any) -> Any:
        """A worker is sent the folder's name, and maps the files for itself."""
        if self.folder.name:
            return Recordings.open, (self.folder,)
        return super().__reduce_ex__(protocol)


def cached(source: Source, settings: DataSettings, track: Track) -> Recordings:
    """Decode the source, unless the same code has decoded the same files in the same way."""
    root = cache_folder() / "datasets"
    if source.files is None:
        return Recordings.open(_write(source, root, track))
    files = [(str(path), (stat := path.stat()).st_size, stat.st_mtime_ns) for path in source.files]
    preparation = settings.model_dump(mode="json", include=_DECIDE_THE_SPIKES)
    key = fingerprint(files, preparation, code_fingerprint("lava_rsnn.datasets.loading"))
    pointer = root / f"{key}.txt"
    if not (pointer.is_file() and _is_whole(root / pointer.read_text(errors="replace"))):
        write_text(pointer, _write(source, root, track).name)
    return Recordings.open(root / pointer.read_text())


def _is_whole(folder: Path) -> bool:
    try:
        return folder_fingerprint(folder) == folder.name
    except (OSError, ValueError):
        return False


def _write(source: Source, root: Path, track: Track) -> Path:
    with writing(root):
        root.mkdir(parents=True, exist_ok=True)
        temporary = TemporaryDirectory(prefix=".", dir=root)
    with temporary, threadpool_limits(1):  # Threads only slow the small products of a recording.
        draft = Path(temporary.name) / "draft"
        n_spikes, rows = 0, []
        _append(draft / "offsets", np.zeros(1, np.int64))
        for spikes, *about in track(source.recordings, "Binning spikes", source.count):
            _append(draft / "offsets", n_spikes + spikes.offsets[1:])
            _append(draft / "channel", spikes.channel)
            n_spikes += len(spikes.channel)
            rows.append((int(spikes.n_steps[0]), *about))
        if not n_spikes:
            raise InputError("The dataset holds no spikes.")
        names = "n_steps", "labels", "ids", "is_test", "groups"
        index = dict(zip(names, zip(*rows, strict=True), strict=True))
        attributes = {"n_channels": spikes.n_channels, "dt_ms": spikes.dt_ms or 1.0}
        write_arrays(draft / "index.h5", _KIND, 2, index, attributes)
        folder = root / folder_fingerprint(draft)
        if not _is_whole(folder):
            shutil.rmtree(folder, ignore_errors=True)
            with suppress(OSError):  # Another process has put the same content there.
                draft.rename(folder)
    return folder


def _append(path: Path, values: np.ndarray) -> None:
    with writing(path):
        path.parent.mkdir(exist_ok=True)
        with path.open("ab") as file:
            file.write(values.data)
