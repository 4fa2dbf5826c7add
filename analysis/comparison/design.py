"""What file names say about an experiment: each network's name, group and seed."""

import os
import re
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any

from lava_rsnn.foundation.errors import InputError, option

from ..reading.files import is_path
from ..reading.sources import source_name
from ..statistics.seeds import check_groups

_SEED = re.compile(r"[-_./ ]*(?<![a-z])seed[-_= ]?(\d+)", re.IGNORECASE)


@dataclass(frozen=True)
class Design:
    """One entry per source. `groups` is None if there are none, `seeds` if they are unknown."""

    names: tuple[str, ...]
    groups: tuple[str, ...] | None
    seeds: tuple[Hashable, ...] | None

    @property
    def tested(self) -> list[tuple[str, str]]:
        """Every two groups that have more than one file each."""
        sizes = Counter(self.groups or ())
        return list(combinations([group for group in sizes if sizes[group] > 1], 2))


def design_of(
    sources: Sequence[Any],
    names: Sequence[str] | None = None,
    groups: Sequence[str] | str | None = None,
    seeds: Sequence[Hashable] | str | None = None,
    selections: Sequence[Any] = (),
) -> Design:
    """Check what is given, and read the rest from the paths.

    Names such as `hrsnn/seed0` or `hrsnn_seed0` give a group and a seed. Otherwise the folder is
    the group. Either counts only if it makes at least two groups of at least two files. Where no
    source is a path, the `names` are read in the same way.
    """
    unshared = isinstance(seeds, str) and seeds == "none"
    groups, seeds = _listed(groups), range(len(sources)) if unshared else _listed(seeds)
    for what, given in [("names", names), ("groups", groups), ("seeds", seeds)]:
        if given is not None and len(given) != len(sources):
            raise InputError(f"There are {len(sources)} files, but {len(given)} {what}.")
    found = _short_names(sources)
    if names is not None and not any(map(is_path, sources)):
        found = [str(name) for name in names]
    if names is None and len(set(map(str, selections))) > 1:  # Parts of one file, as a rule.
        parts = zip(found, selections, strict=True)
        names = [
            f"{name} {units}" if len(set(found)) > 1 else str(units or name)
            for name, units in parts
        ]
    names = _numbered_repeats(found if names is None else [str(name) for name in names])
    matches = [match for name in found if (match := _SEED.search(name))]
    if len(matches) == len(found):
        found_seeds = tuple(int(match[1]) for match in matches)
        found_groups = [_SEED.sub("", name, count=1).strip("-_./ ") for name in found]
    else:
        found_seeds, found_groups = None, [Path(name).parent.as_posix() for name in found]
    design = Design(
        tuple(names),
        tuple(map(str, found_groups if groups is None else groups)),
        found_seeds if seeds is None else tuple(seeds),
    )
    if not design.tested and groups is None and seeds is None:
        return Design(design.names, None, None)
    if not design.tested:
        raise InputError(
            f"A test of groups takes two groups of at least two files; see {option('groups')}."
        )
    for two in design.tested:
        check_groups(design.groups or (), design.seeds or range(len(names)), two)
    return design


def _listed(given: Any) -> Any:
    """Text with commas, as on the command line, stands for a list."""
    return [item.strip() for item in given.split(",")] if isinstance(given, str) else given


def _short_names(sources: Sequence[Any]) -> list[str]:
    """Paths without the folders that they all share, and without suffixes that they do not need."""
    paths = {i: Path(os.path.normpath(Path.cwd() / s)) for i, s in enumerate(sources) if is_path(s)}
    if len({path.anchor for path in paths.values()}) == 1:
        shared = os.path.commonpath([path.parent for path in paths.values()])
        paths = {i: path.relative_to(shared) for i, path in paths.items()}
    stems = {i: path.parent / path.stem for i, path in paths.items()}
    short = stems if len(set(stems.values())) == len(set(paths.values())) else paths
    return [short[i].as_posix() if i in short else source_name(s, i) for i, s in enumerate(sources)]


def _numbered_repeats(names: Sequence[str]) -> list[str]:
    unique: list[str] = []
    for name in names:
        numbered = (f"{name} ({copy})" for copy in range(2, len(names) + 2))
        unique.append(next(each for each in (name, *numbered) if each not in unique))
    return unique
