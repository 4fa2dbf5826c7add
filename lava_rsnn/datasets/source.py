"""Labelled recordings before they are cached and split: what each dataset's module provides."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.processes import Spikes


class Stimulus(NamedTuple):
    """One stimulus, whether the official split tests on it, and its speaker or session."""

    spikes: Spikes
    label: Any
    id: str
    is_test: bool = False
    group: str = ""


@dataclass(frozen=True)
class Source:
    """Recordings that are decoded one at a time, and only if they are not cached.

    Attributes:
        recordings: A generator, in an order that does not depend on the file system.
        count: How many it yields.
        sensor: The grid of channels, as (rows, columns, polarities).
        files: What they are read from. The cache is renewed when one of them changes.
        defaults: The dataset's own values for the settings that the user leaves out.
        notes: What was assumed or left out in reading it.
    """

    recordings: Iterable[Stimulus]
    count: int
    sensor: tuple[int, int, int]
    files: list[Path] | None
    defaults: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()


def find_files(folder: Path, pattern: str) -> list[Path]:
    """The matching files at any depth, sorted, without hidden ones such as macOS leaves."""
    if not folder.is_dir():
        raise InputError(f"There is no data folder {folder}.")
    files = sorted(path for path in folder.rglob(pattern) if not path.name.startswith("."))
    if not files:
        raise InputError(f"The data folder {folder} holds no file named {pattern}.")
    return files


def folder_labels(files: list[Path]) -> list[Any]:
    """The name of each file's folder: as numbers if they all are, so that 10 comes after 9."""
    names = [path.parent.name for path in files]
    numbered = all(name.isdecimal() and name == str(int(name)) for name in names)
    return list(map(int, names)) if numbered else list(names)
