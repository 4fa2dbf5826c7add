"""Files that are either whole or absent: text, and flat, compressed, versioned HDF5."""

import io
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import h5py
import numpy as np
from numpy.typing import ArrayLike

from .errors import InputError, option
from .limits import MAX_ARRAY_BYTES, check_limit

_CHUNK_BYTES = 2**19
_BEST_COMPRESSION = 2000


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a temporary sibling of `path`, which replaces it if the block succeeds."""
    path = Path(path)
    temporary = path.with_name(f".{uuid4().hex}{path.suffix}")
    with writing(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield temporary
            temporary.replace(path)
        finally:
            temporary.unlink(missing_ok=True)


@contextmanager
def writing(path: object) -> Iterator[None]:
    """Turn a failure to write into one sentence that names `path`."""
    try:
        yield
    except OSError as error:
        cause = os.strerror(error.errno) if error.errno else error
        raise InputError(f"{path} could not be written: {cause}.") from error


def write_text(path: Path, text: str) -> None:
    """Write all of it or nothing. A file name that is not valid Unicode becomes question marks."""
    with atomic_path(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace")


def check_folder(folder: Path, overwrite: bool, names: tuple[str, ...]) -> None:
    """Refuse a folder that cannot take the files, so that no work is wasted on it."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{nearest} is not a folder that you can write to.")
    for path in (folder / name for name in names):
        if path.is_dir():
            raise InputError(f"{path} is a folder; choose another place.")
        if os.path.lexists(path) and not overwrite:
            remedy = f"choose another place, or give {option('overwrite', True)}"
            raise InputError(f"{path} exists already; {remedy}.")


def write_arrays(
    path: str | os.PathLike[str],
    kind: str,
    version: int,
    arrays: Mapping[str, ArrayLike | None],
    attributes: Mapping[str, str | int | float | bool],
) -> None:
    """Write arrays of numbers or text, and scalar attributes. `None` arrays are left out."""
    image = io.BytesIO()  # HDF5 itself does not recover from a full disk.
    with h5py.File(image, "w") as file:
        file.attrs.update({**attributes, "kind": kind, "format_version": version})
        for name, values in arrays.items():
            if values is not None:
                _write_array(file, name, np.asarray(values))
    with atomic_path(path) as temporary:
        temporary.write_bytes(image.getbuffer())


def read_arrays(
    path: str | os.PathLike[str], kind: str, version: int
) -> tuple[dict[str, np.ndarray], dict[str, Any]]:
    """The arrays and attributes of a file of this `kind`, in `version` or an older one."""
    try:
        with h5py.File(path, "r") as file:
            attributes = {name: np.asarray(value).tolist() for name, value in file.attrs.items()}
            _check_format(
                path,
                kind,
                version,
                attributes.pop("kind", None),
                attributes.pop("format_version", 0),
            )
            return {name: read_dataset(dataset) for name, dataset in file.items()}, attributes
    except FileNotFoundError as error:
        raise InputError(f"{path}: There is no such file.") from error
    except OSError as error:
        raise InputError(f"{path}: It is damaged, incomplete or not HDF5 ({error}).") from error


def stored_kind(path: str | os.PathLike[str]) -> str | None:
    """The kind of one of our own files. `None` for any other, or one that cannot be opened."""
    try:
        with h5py.File(path, "r") as file:
            return str(file.attrs["kind"])
    except (OSError, KeyError):
        return None


def read_dataset(dataset: h5py.Dataset) -> np.ndarray:
    """A whole dataset of numbers or text, if its size is believable."""
    _check_size(dataset.name, dataset)
    if h5py.check_string_dtype(dataset.dtype):
        return np.asarray(dataset.asstr("utf-8")[()]).astype(str)
    return np.asarray(dataset[()])


def check_sizes(file: h5py.File) -> None:
    """Check every dataset, before another library reads them all."""
    file.visititems(_check_size)


def _check_size(name: str, dataset: h5py.HLObject) -> None:
    if isinstance(dataset, h5py.Dataset):
        check_limit(f"bytes in {name}", dataset.nbytes, MAX_ARRAY_BYTES)
        if dataset.nbytes > _CHUNK_BYTES + _BEST_COMPRESSION * dataset.id.get_storage_size():
            raise InputError(f"{name} declares {dataset.size:,} values that were never written.")


def _check_format(path: object, kind: str, version: int, its_kind: Any, its_version: int) -> None:
    if its_kind != kind:
        found = f"a {its_kind} file" if its_kind else "not one of lava-rsnn's own files"
        raise InputError(f"{path}: A {kind} file is needed, and this is {found}.")
    if its_version > version:
        raise InputError(
            f"{path}: This {kind} file has format version {its_version}, and this lava-rsnn reads "
            f"up to version {version}; upgrade lava-rsnn."
        )


def _write_array(file: h5py.File, name: str, values: np.ndarray) -> None:
    if values.dtype.kind == "U":
        values = np.char.encode(values, "utf-8")
    if values.ndim == 0 or values.size == 0:
        file[name] = values
        return
    rows = int(np.clip(_CHUNK_BYTES // values[:1].nbytes, 1, len(values)))
    chunks = (rows, *values.shape[1:])
    file.create_dataset(
        name, data=values, chunks=chunks, shuffle=True, compression="lzf", fletcher32=True
    )
