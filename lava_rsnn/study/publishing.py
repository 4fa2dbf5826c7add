"""Writing a study's files into its folder, without destroying what an earlier one left there."""

import filecmp
import shutil
from datetime import datetime
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

from filelock import FileLock

from .jobs import Job
from .results import Results

# `results.json` is the first to leave and the last to arrive, so it only stands beside its own.
_PARTS = ("networks", "traces", "report.html", "results.json")


def publish(out: Path, results: Results, page: str, jobs: list[Job]) -> None:
    """Whatever stands in the way moves to `earlier/`, unless it is the same to the byte."""
    with TemporaryDirectory(prefix=".", dir=out / "store") as temporary:
        draft = Path(temporary)
        (draft / "results.json").write_bytes(results.to_json())
        (draft / "report.html").write_text(page, encoding="utf-8")
        for part, stored in ("networks", "network.h5"), ("traces", "traces.h5"):
            (draft / part).mkdir()
            for job in jobs:
                (draft / part / job.model).mkdir(exist_ok=True)
                shutil.copyfile(
                    job.folder / stored, draft / part / job.model / f"seed{job.seed}.h5"
                )

        with FileLock(out / "store" / "lock"):
            if all(_same(draft / part, out / part) for part in _PARTS):
                return
            if present := [part for part in reversed(_PARTS) if (out / part).exists()]:
                (out / "earlier").mkdir(exist_ok=True)
                earlier = Path(
                    mkdtemp(prefix=f"{datetime.now():%Y-%m-%d-%H%M%S}-", dir=out / "earlier")
                )
                shutil.copymode(out, earlier)
                for part in present:
                    (out / part).rename(earlier / part)
            for part in _PARTS:
                (draft / part).rename(out / part)


def _same(new: Path, old: Path) -> bool:
    """Whether `old` is, or holds, all that `new` does."""
    if new.is_dir():
        return old.is_dir() and all(_same(each, old / each.name) for each in new.iterdir())
    return old.is_file() and filecmp.cmp(new, old, shallow=False)
