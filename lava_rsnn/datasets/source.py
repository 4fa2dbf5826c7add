"""Labelled recordings before they are cached and split: what each dataset's module provides."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from glob import glob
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
        validation: The ids of its official validation split, if it has one.
    """

    recordings: Iterable[Stimulus]
    count: int
    sensor: tuple[int, int, int]
    files: list[Path] | None
    defaults: dict[str, Any] = field(default_factory=dict)
    notes: tuple[str, ...] = ()
    validation: tuple[str, ...] = ()


def find_files(folder: Path, pattern: str) -> list[Path]:
    """The matching files at any depth, sorted, without hidden ones such as macOS leaves."""
    if not folder.is_dir():
        raise InputError(f"There is no data folder {folder}.")
    # Unlike `Path.rglob`, this follows linked folders.
    names = glob(f"**/{pattern}", root_dir=folder, recursive=True)  # noqa: PTH207
    files = sorted(folder / name for name in names)
    if not files:
        raise InputError(f"The data folder {folder} holds no file named {pattern}.")
    return files


def folder_labels(names: list[str]) -> list[Any]:
    """The names of folders as labels: as numbers if they all are, so that 10 comes after 9."""
    numbered = all(name.isdecimal() and name == str(int(name)) for name in names)
    return list(map(int, names)) if numbered else list(names)
