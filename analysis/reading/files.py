"""Tells files apart by their content, and puts the file's name on whatever goes wrong."""

import gzip
import io
import os
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal, TextIO
from zipfile import ZipFile

import h5py
import numpy as np

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.limits import MAX_ARRAY_BYTES, MAX_TEXT_BYTES, check_limit
from lava_rsnn.foundation.storage import check_sizes

from .formats.matlab import load_matlab

_PEEK_BYTES = 4096
_GZIP = b"\x1f\x8b"
_PARSERS = ("h5py", "zipfile", "gzip", "nir", "scipy.io", "numpy.lib.npyio", "numpy.lib._npyio")
_PICKLE = "a pickle, which is never opened; save arrays with numpy.save"
_BINARY = "It has NUL bytes, so it is not text, and is in none of the formats that are read."
_NOT_READ: dict[tuple[bytes | str, ...], str] = {
    (b"\x80", ".pkl", ".pickle", ".pt", ".pth"): _PICKLE,
    (".xlsx", ".xls", ".ods"): "a spreadsheet, which is not read; save it as CSV",
    (b"PAR1", b"ARROW1"): "a Parquet or Arrow table, which is not read; pass its data frame",
    (".json",): "JSON, which is not read; load it, and pass its lists",
    (b"SQLite",): "an SQLite database, which is not read; save its table as CSV",
    (".rds", ".rdata", ".rda"): "an R file, which is not read; save its table as CSV",
    (b"# Created by Octave",): "Octave's text format, which is not read; save it with -v7",
    (b"#!AER-DAT",): "an event camera's AEDAT file, which is not read as spike trains",
    (b"BZh", b"\xfd7zXZ", b"7z\xbc", b"\x28\xb5\x2f\xfd", ".tar", ".tgz"): "an archive; unpack it",
    (b"NEURALEV", b"BREVENTS", b"PLEX", b"NEX1", b"NEX5", ".pl2", ".nix", ".smr", ".ntt", ".nse"): (
        "a recording system's own format, which is not read; open it with Neo, and pass the Block"
    ),
}


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


@contextmanager
def naming(name: object) -> Iterator[None]:
    """Begin each `InputError` with `name`, and make one of a parser's failure to read the file."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(f"{name}: "):
            raise
        raise InputError(f"{name}: {error}") from error.__cause__
    except MemoryError as error:
        raise InputError(f"{name}: It declares more data than fits in memory.") from error
    except PermissionError as error:
        raise InputError(f"{name}: You do not have permission to read it.") from error
    except Exception as error:
        frames = traceback.walk_tb(error.__traceback__)
        modules = [f"{frame.f_globals.get('__name__')}." for frame, _ in frames]
        if not any(module.startswith(_PARSERS) for module in modules):
            raise
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{name}: It is damaged or incomplete ({cause}).") from error


def container(path: Path) -> Literal["hdf5", "numpy", "matlab", "text"]:
    if not path.is_file():
        raise InputError("This is not a file." if path.exists() else "There is no such file.")
    with path.open("rb") as file:
        head, suffix = file.read(_PEEK_BYTES), path.suffix.lower()
    if not head:
        raise InputError("The file is empty.")
    if head.startswith(b"MATLAB") and b"MAT-file" in head[:20]:
        return "matlab"
    if head.startswith(b"\x89HDF") or h5py.is_hdf5(path):
        return "hdf5"
    for marks, what in _NOT_READ.items():
        if suffix in marks or head.startswith(tuple(m for m in marks if isinstance(m, bytes))):
            raise InputError(f"This is {what}.")
    if b"\x93NUMPY".startswith(head[:6]) or head.startswith((b"PK\3", b"PK\5")):
        return "numpy"
    if b"\0\0\0" not in head or head.startswith(_GZIP):
        return "text"
    if suffix == ".mat":  # Version 4 has no signature.
        return "matlab"
    raise InputError(_BINARY)


def is_nir_file(path: Path) -> bool:
    if container(path) != "hdf5":
        return False
    with h5py.File(path, "r") as file:
        if "node/type" not in file:
            return False
        check_sizes(file)
        return True


def open_text(path: Path) -> TextIO:
    """The text of a file, gzipped or not, in UTF-8, UTF-16 or Windows-1252."""
    from bs4 import UnicodeDammit

    check_limit("bytes of text", path.stat().st_size, MAX_TEXT_BYTES)
    if (data := path.read_bytes()).startswith(_GZIP):
        with gzip.open(path) as file:
            check_limit("bytes of text", file.seek(MAX_TEXT_BYTES + 1), MAX_TEXT_BYTES)
        data = gzip.decompress(data)
    text = str(UnicodeDammit(data, user_encodings=["utf-8", "windows-1252"]).unicode_markup)
    if "\0" in text:
        raise InputError(_BINARY)
    return io.TextIOWrapper(io.BytesIO(text.encode("utf-8", "replace")), "utf-8")


def load_arrays(path: Path) -> np.ndarray | dict[str, Any]:
    """One array mapped from the disk, or named arrays, with `None` for any that is not opened."""
    kind = container(path)
    if kind not in ("numpy", "matlab"):
        raise InputError("Arrays are read from NumPy and MATLAB files, and this is neither.")
    check_limit("bytes of arrays", path.stat().st_size, MAX_ARRAY_BYTES)
    if kind == "matlab":
        return load_matlab(path)
    loaded = _unless_pickled(lambda: np.load(path, mmap_mode="r", allow_pickle=False))
    if isinstance(loaded, np.lib.npyio.NpzFile):
        with loaded as archive:
            _check_archive(archive.zip)
            loaded = {name: _unless_pickled(archive.__getitem__, name) for name in archive}
    if loaded is None or (isinstance(loaded, dict) and all(a is None for a in loaded.values())):
        raise InputError(
            "It holds Python objects, which are pickled and never opened; save plain arrays."
        )
    return loaded


def _check_archive(archive: ZipFile | None) -> None:
    members = archive.infolist() if archive else []
    if not members or not all(member.filename.endswith(".npy") for member in members):
        is_torch = any(member.filename.endswith(".pkl") for member in members)
        raise InputError(f"This is {_PICKLE if is_torch else 'a ZIP archive; unpack it'}.")
    check_limit("bytes of arrays", sum(member.file_size for member in members), MAX_ARRAY_BYTES)


def _unless_pickled(load: Any, *arguments: str) -> Any:
    """What NumPy loads, or `None` where it would have to unpickle."""
    try:
        return load(*arguments)
    except ValueError as error:
        if "object" not in str(error).lower():
            raise
        return None
