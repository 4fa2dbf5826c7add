"""Write a comparison into a folder, replacing nothing unless asked to."""

import os
from pathlib import Path

from lava_rsnn.analysis import Comparison
from lava_rsnn.foundation.progress import Track, untracked
from lava_rsnn.foundation.storage import atomic_path, check_folder, writing

FILE_NAMES = ("report.html", "results.json", "pairs.csv", "bars.csv")


def write_comparison(
    comparison: Comparison,
    folder: str | os.PathLike[str],
    *,
    overwrite: bool = False,
    track: Track = untracked,
) -> Path:
    """Write `report.html`, `results.json`, `pairs.csv`, `bars.csv`, `figures/` and `tables/`.

    Args:
        comparison: From `compare`.
        folder: Where to write. If any of the files exists there, nothing is written.
        overwrite: Replace them instead, and remove an earlier report's other figures and tables.
        track: Shows progress.

    Returns:
        The path of `report.html`.

    Examples:
        >>> import numpy as np
        >>> from lava_rsnn.analysis import compare
        >>> features = np.random.default_rng(0).normal(size=(2, 20, 5))
        >>> write_comparison(compare(list(features)), "comparison").name
        'report.html'
    """
    # Matplotlib and pandas load here, so that the command can refuse a folder at once.
    from . import comparison_tables
    from .comparison_figures import comparison_figures
    from .comparison_records import bars_csv, pairs_csv, results_json
    from .page import linked_files, render_files

    folder = Path(folder)
    check_folder(folder, overwrite, FILE_NAMES)
    shown = comparison_figures(comparison, track)
    files = render_files(
        "comparison.html", comparison=comparison, tables=comparison_tables, **shown
    )
    for name, text in zip(FILE_NAMES[1:], (results_json, pairs_csv, bars_csv), strict=True):
        files[name] = text(comparison).encode(errors="replace")
    for path in map(folder.joinpath, files):
        check_folder(path.parent, overwrite, (path.name,))
    page = folder / FILE_NAMES[0]
    earlier = linked_files(page.read_bytes()) if page.is_file() else []
    for name, content in files.items():
        with atomic_path(folder / name) as temporary:
            temporary.write_bytes(content)
    with writing(folder):
        for name in set(earlier) - set(files):
            (folder / name).unlink(missing_ok=True)
    return page
