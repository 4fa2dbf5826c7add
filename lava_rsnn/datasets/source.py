"""Labelled recordings before they are cached and split: what each dataset's module provides."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.processes import Spikes


class Stimulus(NamedTuple):
    """One stimulus, and whether the official split tests on it."""

    spikes: Spikes
    label: str
    id: str
    is_test: bool = False


@dataclass(frozen=True)
class Source:
    """Recordings that are decoded one at a time, and only if they are not cached.

    Attributes:
        recordings: A generator, in an order that does not depend on the file system.
        count: How many it yields.
        sensor: The grid of channels, as (rows, columns, polarities).
        files: What they are read from. The cache is renewed when one of them changes.
        test_share: The default share to hold out, where there is no official test split.
    """

    recordings: Iterable[Stimulus]
    count: int
    sensor: tuple[int, int, int]
    files: list[Path] | None
    test_share: float = 0.0


def find_files(folder: Path, pattern: str) -> list[Path]:
    """The matching files at any depth, sorted, without hidden ones such as macOS leaves."""
    if not folder.is_dir():
        raise InputError(f"There is no data folder {folder}.")
    files = sorted(path for path in folder.rglob(pattern) if not path.name.startswith("."))
    if not files:
        raise InputError(f"The data folder {folder} holds no file named {pattern}.")
    return files
