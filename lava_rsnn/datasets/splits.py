"""Dividing stimuli into training, validation and test: by a list, by group, or at random."""

import re
from pathlib import Path, PurePosixPath
from typing import NamedTuple
from unicodedata import normalize

import numpy as np

from lava_rsnn.foundation.errors import InputError

from .cache import Recordings
from .settings import DataSettings
from .sound import SOUND_SUFFIXES

_GROUP_TEST_SHARE = 0.2
_FORMATS = (*SOUND_SUFFIXES, ".bin", ".aedat4")


class Split(NamedTuple):
    """The numbers of the stimuli in each part, and what was left out of the lists."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray
    notes: tuple[str, ...]


def split(
    recordings: Recordings, settings: DataSettings, validation: tuple[str, ...], regroup: bool
) -> Split:
    """Lists come first, then the official split, and what neither settles is drawn.

    Args:
        recordings: The stimuli.
        settings: With the dataset's own defaults filled in.
        validation: The ids of the official validation split.
        regroup: Whether the user asked for whole groups, which then overrule the official split.
    """
    rng, ids, labels = np.random.default_rng(settings.seed), recordings.ids, recordings.labels
    groups, test_share = _groups(recordings, settings), settings.test_share or 0.0
    is_test, is_validation, notes = recordings.is_test, np.isin(ids, validation), list[str]()
    if settings.test_list:
        is_test = _listed(settings.test_list, ids, notes)
    if groups is not None and regroup:
        mixed = np.intersect1d(groups[is_test], groups[~is_test])
        if len(mixed) and settings.test_list:
            raise InputError(
                f"{settings.test_list} lists some stimuli of the group {mixed[0]}, but not all."
            )
        if len(mixed):
            is_test = is_validation = np.zeros_like(is_test)
            test_share = test_share or _GROUP_TEST_SHARE
    if settings.validation_list:
        is_validation = _listed(settings.validation_list, ids, notes)
    if (both := is_validation & is_test).any():
        raise InputError(f"{ids[both][0]} is a validation and a test stimulus.")

    def draw(stimuli: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
        if groups is None:
            drawn = _of_each_class(labels[stimuli], share, rng)
        else:
            drawn = _whole_groups(groups[stimuli], labels[stimuli], share, rng)
        return stimuli[~drawn], stimuli[drawn]

    known, moved = draw(np.flatnonzero(~is_test & ~is_validation), test_share)
    test = np.union1d(np.flatnonzero(is_test), moved)
    if is_validation.any():
        return Split(known, np.flatnonzero(is_validation), test, tuple(notes))
    return Split(*draw(known, settings.validation_share), test, tuple(notes))


def _groups(recordings: Recordings, settings: DataSettings) -> np.ndarray | None:
    """Each stimulus's group, if whole groups are to be held out."""
    if settings.hold_out == "stimuli" or not (settings.hold_out or settings.groups):
        return None
    groups = recordings.groups
    if pattern := settings.groups:
        found = [pattern.search(name) for name in recordings.ids]
        groups = np.array([match[min(pattern.groups, 1)] or "" if match else "" for match in found])
    if (groups == "").any():
        raise InputError(
            f"The stimulus {recordings.ids[groups == ''][0]} has no group to be held out with; "
            "the setting 'data.groups' finds one in each id."
        )
    if len(np.unique(groups)) < 3:
        raise InputError("Holding out whole groups takes three; set 'data.hold_out' to 'stimuli'.")
    return groups


def _listed(path: Path, ids: np.ndarray, notes: list[str]) -> np.ndarray:
    """Which stimuli a file names, a line each. Any lines that name none add to `notes`."""
    try:
        lines = path.read_text("utf-8-sig").splitlines()
    except FileNotFoundError as error:
        raise InputError(f"There is no list of stimuli {path}.") from error
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path} cannot be read as a list of stimuli in UTF-8.") from error
    names, own = [name for name in map(_plain, lines) if name], list(map(_plain, ids))
    listed, unknown = np.isin(own, names), sorted(set(names).difference(own))
    if not listed.any():
        raise InputError(f"{path} names none of the stimuli, whose ids are like {ids[0]}.")
    if unknown:
        notes.append(f"{path.name} names {len(unknown):,} absent stimuli, such as '{unknown[0]}'")
    return listed


def _plain(name: str) -> str:
    """Without what a spreadsheet or another system adds to a path, or the suffix of its format."""
    name = normalize("NFKC", name).strip(" \t,;\"'").replace("\\", "/").removeprefix("./")
    if re.fullmatch(r"\d+\.0+|\d(\.\d+)?[eE]\+\d\d", name) and float(name).is_integer():
        return str(int(float(name)))  # As `numpy.savetxt` writes the numbers of trials.
    suffix = PurePosixPath(name).suffix
    return name.removesuffix(suffix) if suffix.lower() in _FORMATS else name


def _of_each_class(labels: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    drawn = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        drawn[rng.permutation(members)[: round(share * len(members))]] = True
    return drawn


def _whole_groups(
    groups: np.ndarray, labels: np.ndarray, share: float, rng: np.random.Generator
) -> np.ndarray:
    """Where no group has more than one class, each class gives its share of them."""
    if len(set(zip(groups, labels, strict=True))) > len(set(groups)):
        return np.isin(groups, _some_groups(groups, share, rng))
    drawn = [_some_groups(groups[labels == label], share, rng) for label in np.unique(labels)]
    if share and not any(map(len, drawn)):
        raise InputError(
            "Holding out whole groups takes three of each class; set 'data.hold_out' to 'stimuli'."
        )
    return np.isin(groups, [name for names in drawn for name in names])


def _some_groups(groups: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """In a random order, as many as come closest to the share: at least one, but never all."""
    names, sizes = np.unique(groups, return_counts=True)
    order = rng.permutation(len(names))
    count = np.abs(sizes[order].cumsum() - share * len(groups)).argmin() + 1 if share else 0
    return names[order[: min(count, len(names) - 1)]]
