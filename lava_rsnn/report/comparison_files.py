"""Write a comparison into a folder, replacing nothing unless asked to."""

import os
from pathlib import Path

from lava_rsnn.analysis import Comparison, InputError, Track, atomic_path, untracked

FILE_NAMES = ("report.html", "results.json", "pairs.csv", "bars.csv")


def check_folder(folder: Path, overwrite: bool, names: tuple[str, ...] = FILE_NAMES) -> None:
    """Refuse a folder that cannot take the files, so that no work is wasted on it."""
    nearest = next(path for path in (folder, *folder.absolute().parents) if path.exists())
    if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        raise InputError(f"{nearest} is not a folder that you can write to.")
    for path in (folder / name for name in names):
        if path.is_dir():
            raise InputError(f"{path} is a folder; choose another --out.")
        if os.path.lexists(path) and not overwrite:
            raise InputError(f"{path} exists already; choose another --out, or give --overwrite.")


def write_comparison(
    comparison: Comparison,
    folder: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    track: Track = untracked,
) -> Path:
    """Write `report.html`, `results.json`, `pairs.csv` and `bars.csv`; return the report's path."""
    # Matplotlib and pandas load here, so that `check_folder` answers at once.
    from .comparison_page import comparison_page
    from .comparison_records import bars_csv, pairs_csv, results_json

    folder = Path(folder)
    page = comparison_page(comparison, track)
    texts = page, results_json(comparison), pairs_csv(comparison), bars_csv(comparison)
    check_folder(folder, overwrite)
    for name, text in zip(FILE_NAMES, texts, strict=True):
        with atomic_path(folder / name) as temporary:
            temporary.write_text(text, encoding="utf-8", errors="replace")
    return folder / FILE_NAMES[0]
