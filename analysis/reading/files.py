"""Tells files apart by their content, and puts the file's name on whatever goes wrong."""

import os
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tokenize import TokenError
from typing import Any, Literal
from zipfile import BadZipFile

import h5py

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.limits import MAX_TEXT_BYTES, check_limit
from lava_rsnn.foundation.storage import check_sizes

_PEEK_BYTES = 4096

# What h5py, NumPy, pandas and NIR raise for a file that is not as its format says.
_DAMAGE = (
    OSError,
    EOFError,
    ValueError,
    TypeError,
    LookupError,
    AttributeError,
    AssertionError,
    OverflowError,
    RuntimeError,
    SyntaxError,
    TokenError,
    BadZipFile,
    zlib.error,
)


def is_path(source: Any) -> bool:
    return isinstance(source, str | os.PathLike)


@contextmanager
def naming(name: object) -> Iterator[None]:
    """Turn any failure to read into an `InputError` that begins with `name`."""
    try:
        yield
    except InputError as error:
        if str(error).startswith(f"{name}: "):
            raise
        raise InputError(f"{name}: {error}") from error.__cause__
    except UnicodeDecodeError as error:
        raise InputError(f"{name}: Its text is not UTF-8; save it as UTF-8.") from error
    except MemoryError as error:
        raise InputError(f"{name}: It declares more data than fits in memory.") from error
    except PermissionError as error:
        raise InputError(f"{name}: You do not have permission to read it.") from error
    except _DAMAGE as error:
        cause = " ".join(str(error).split())[:200]
        raise InputError(f"{name}: It is damaged or incomplete ({cause}).") from error


def container(path: Path) -> Literal["hdf5", "numpy", "text"]:
    if not path.is_file():
        raise InputError("This is not a file." if path.exists() else "There is no such file.")
    with path.open("rb") as file:
        head = file.read(_PEEK_BYTES)
        file.seek(-len(head), os.SEEK_END)
        tail = file.read()
    if not head:
        raise InputError("The file is empty.")
    if head.startswith(b"\x89HDF") or h5py.is_hdf5(path):
        return "hdf5"
    if head.startswith(b"\x80") or path.suffix in (".pkl", ".pickle", ".pt", ".pth"):
        raise InputError("This is a pickle, which is never opened; save arrays with numpy.save.")
    if path.suffix in (".xlsx", ".xls", ".ods"):
        raise InputError("This is a spreadsheet; save it as CSV.")
    if head.startswith((b"\x93", b"PK\3", b"PK\5")):
        return "numpy"
    check_limit("bytes of text", path.stat().st_size, MAX_TEXT_BYTES)
    if b"\0" in head + tail:
        raise InputError("It has NUL bytes, so it is damaged, or not HDF5, NumPy or UTF-8 text.")
    return "text"


def is_nir_file(path: Path) -> bool:
    if container(path) != "hdf5":
        return False
    with h5py.File(path, "r") as file:
        if "node/type" not in file:
            return False
        check_sizes(file)
        return True
