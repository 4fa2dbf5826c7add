"""Write a comparison into a folder, replacing nothing unless asked to."""

import os
from pathlib import Path

from lava_rsnn.analysis import Comparison
from lava_rsnn.foundation.progress import Track, untracked
from lava_rsnn.foundation.storage import check_folder, write_text

FILE_NAMES = ("report.html", "results.json", "pairs.csv", "bars.csv")


def write_comparison(
    comparison: Comparison,
    folder: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    track: Track = untracked,
) -> Path:
    """Write `report.html`, `results.json`, `pairs.csv` and `bars.csv`; return the report's path."""
    # Matplotlib and pandas load here, so that the command can refuse a folder at once.
    from .comparison_page import comparison_page
    from .comparison_records import bars_csv, pairs_csv, results_json

    folder = Path(folder)
    page = comparison_page(comparison, track)
    texts = page, results_json(comparison), pairs_csv(comparison), bars_csv(comparison)
    check_folder(folder, overwrite, FILE_NAMES)
    for name, text in zip(FILE_NAMES, texts, strict=True):
        write_text(folder / name, text)
    return folder / FILE_NAMES[0]
