"""Binned recordings on disk, at two bytes a spike, so that no dataset has to fit in memory."""

import os
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from platformdirs import user_cache_path

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.fingerprints import code_fingerprint, fingerprint
from lava_rsnn.foundation.progress import Track
from lava_rsnn.foundation.storage import atomic_path, read_arrays, write_arrays
from lava_rsnn.processes import Spikes

from .settings import DataSettings
from .source import Source

_KIND = "dataset cache"


def cache_folder() -> Path:
    """The environment variable `LAVA_RSNN_CACHE`, or else the user's cache folder."""
    return Path(os.environ.get("LAVA_RSNN_CACHE") or user_cache_path("lava-rsnn")).absolute()


@dataclass(frozen=True, eq=False)
class Cached:
    """A source's recordings. `folder` is named after a hash of all that it holds."""

    folder: Path
    spikes: Spikes
    labels: np.ndarray
    ids: np.ndarray
    is_test: np.ndarray

    @classmethod
    def open(cls, folder: Path) -> "Cached":
        arrays, attributes = read_arrays(folder / "index.h5", _KIND, 1)
        n_steps = arrays["n_steps"]
        # Copy-on-write maps count as writable, so the kernels need no second compilation.
        offsets = np.memmap(folder / "offsets", np.int64, "c")
        channel = np.memmap(folder / "channel", np.uint16, "c")
        first_step = np.cumsum(n_steps) - n_steps
        spikes = Spikes(first_step, n_steps, offsets, channel, attributes["n_channels"])
        return cls(folder, spikes, arrays["labels"], arrays["ids"], arrays["is_test"])

    def __reduce__(self) -> tuple:
        """A worker is sent the folder's name, and maps the files for itself."""
        return Cached.open, (self.folder,)


def cached(source: Source, settings: DataSettings, track: Track) -> Cached:
    """Decode the source, unless the same code has decoded the same files in the same way."""
    root = cache_folder() / "datasets"
    root.mkdir(parents=True, exist_ok=True)
    if source.files is None:
        return Cached.open(_write(source, root, track))
    files = [(str(path), (stat := path.stat()).st_size, stat.st_mtime_ns) for path in source.files]
    preparation = settings.model_dump(mode="json", exclude={"test_share", "validation_share"})
    pointer = (
        root
        / f"{fingerprint(files, preparation, code_fingerprint('lava_rsnn.datasets.loading'))}.txt"
    )
    if not (pointer.exists() and (root / pointer.read_text()).is_dir()):
        with atomic_path(pointer) as draft:
            draft.write_text(_write(source, root, track).name)
    return Cached.open(root / pointer.read_text())


def _write(source: Source, root: Path, track: Track) -> Path:
    with TemporaryDirectory(prefix=".", dir=root) as temporary:
        draft = Path(temporary) / "draft"
        draft.mkdir()
        content, n_spikes, rows = sha256(), 0, []
        with (draft / "offsets").open("wb") as offsets, (draft / "channel").open("wb") as channel:
            offsets.write(np.zeros(1, np.int64).data)
            for spikes, *about in track(source.recordings, "Binning spikes", source.count):
                for file, values in (
                    (offsets, n_spikes + spikes.offsets[1:]),
                    (channel, spikes.channel),
                ):
                    file.write(values.data)
                    content.update(values.data)
                n_spikes += len(spikes.channel)
                rows.append((int(spikes.n_steps[0]), *about))
        if not n_spikes:
            raise InputError("The dataset holds no spikes.")
        index = dict(
            zip(("n_steps", "labels", "ids", "is_test"), zip(*rows, strict=True), strict=True)
        )
        write_arrays(draft / "index.h5", _KIND, 1, index, {"n_channels": spikes.n_channels})
        folder = root / fingerprint(content.hexdigest(), rows, source.sensor)
        with suppress(OSError):  # The same content is there already.
            draft.rename(folder)
    return folder
