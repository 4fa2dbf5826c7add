"""A study's folder. Nothing in it is destroyed, and nothing that a study did not write is moved."""

import filecmp
import json
import os
import shutil
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from tempfile import mkdtemp
from typing import NamedTuple

from filelock import FileLock

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.storage import atomic_path, check_folder, write_text, writing

from .results import RESULTS, read_results

_LIST = ".published.json"


class NetworkFile(NamedTuple):
    """The job that a published file comes from, and its name in that job's folder."""

    model: str
    seed: int
    stored: str


def network_files(models: Iterable[str], seeds: Iterable[int]) -> dict[str, NetworkFile]:
    """Each file that a study may publish for a network, by its path within the study's folder."""
    kinds = ("networks", "network.h5"), ("networks", "network.pt"), ("traces", "test.h5")
    return {
        f"{folder}/{model}/seed{seed}{Path(stored).suffix}": NetworkFile(model, seed, stored)
        for model in models
        for seed in seeds
        for folder, stored in kinds
    }


def check_room(out: Path, names: Iterable[str]) -> None:
    """Refuse a folder in which a file of the user's own stands in the way."""
    own = _published(out)
    for name in names:
        check_folder((out / name).parent, True, (Path(name).name,))
        if os.path.lexists(out / name) and name not in own:
            raise InputError(f"{out / name} was not written by a study; choose another folder.")


def publish(out: Path, files: Mapping[str, Path]) -> None:
    """Copy in `results.json` and its networks and traces, under their names.

    If they differ from what is there, all that the earlier study wrote first moves to `earlier/`.
    """
    with writing(out), FileLock(out / "store" / "lock"):
        if all(_same_file(out / name, path) for name, path in files.items()):
            return
        check_room(out, files)
        present = [name for name in _published(out) if (out / name).is_file()]
        write_text(out / _LIST, json.dumps(sorted({*present, *files})))
        if present:
            _move_to_earlier(out, present)
        # `results.json` leaves first and comes last, so it only stands beside its own files.
        for name in sorted(files, key=lambda name: name == RESULTS):
            with atomic_path(out / name) as temporary:
                shutil.copyfile(files[name], temporary)
        write_text(out / _LIST, json.dumps(sorted(files)))


def publish_drawn(out: Path, files: Mapping[str, bytes]) -> None:
    """Write the report, figures and tables, in place of those drawn from the same results."""
    check_room(out, files)
    write_text(out / _LIST, json.dumps(sorted({*_published(out), *files})))
    for name, content in files.items():
        with atomic_path(out / name) as temporary:
            temporary.write_bytes(content)


def is_whole(out: Path) -> bool:
    """Whether every file that was published is still there."""
    return all((out / name).is_file() for name in _published(out))


def _same_file(published: Path, stored: Path) -> bool:
    return published.is_file() and filecmp.cmp(published, stored, shallow=False)


def _move_to_earlier(out: Path, names: list[str]) -> None:
    (out / "earlier").mkdir(exist_ok=True)
    earlier = Path(mkdtemp(prefix=f"{datetime.now():%Y-%m-%d-%H%M%S}-", dir=out / "earlier"))
    shutil.copymode(out, earlier)
    for name in sorted(names, key=lambda name: name != RESULTS):
        os.renames(out / name, earlier / name)


def _published(out: Path) -> list[str]:
    """Without its list, a study's own results tell which files are its own."""
    with suppress(OSError, ValueError):
        return list(json.loads((out / _LIST).read_bytes()))
    with suppress(OSError, InputError):
        results = read_results(out / RESULTS)
        names = [RESULTS, "report.html", *network_files(results.models, results.seeds)]
        return [name for name in names if (out / name).is_file()]
    return []
