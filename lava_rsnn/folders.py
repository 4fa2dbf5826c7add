"""A command's output folder: the check before any work, and writing text into it."""

import os
from pathlib import Path

from lava_rsnn.analysis import InputError, atomic_path


def check_folder(folder: Path, overwrite: bool, names: tuple[str, ...]) -> None:
    """Refuse a folder that cannot take the files, so that no work is wasted on it."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{nearest} is not a folder that you can write to.")
    for path in (folder / name for name in names):
        if path.is_dir():
            raise InputError(f"{path} is a folder; choose another --out.")
        if os.path.lexists(path) and not overwrite:
            raise InputError(f"{path} exists already; choose another --out, or give --overwrite.")


def write_text(path: Path, text: str) -> None:
    """Write all of it or nothing. A file name that is not valid Unicode becomes question marks."""
    with atomic_path(path) as temporary:
        temporary.write_text(text, encoding="utf-8", errors="replace")
