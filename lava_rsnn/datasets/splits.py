"""Dividing stimuli into training, validation and test: by a list, by group, or at random."""

from pathlib import Path, PurePosixPath

import numpy as np

from lava_rsnn.foundation.errors import InputError

from .cache import Recordings
from .settings import DataSettings

_GROUP_TEST_SHARE = 0.2


def split(
    recordings: Recordings, settings: DataSettings, asked: str | None
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The numbers of the training, validation and test stimuli.

    `settings` include the dataset's own defaults, and `asked` is the user's own `hold_out`.
    """
    rng, ids, labels = np.random.default_rng(settings.seed), recordings.ids, recordings.labels
    groups = _groups(recordings, settings)
    is_test, test_share = recordings.is_test, settings.test_share or 0.0
    if settings.test_list:
        is_test = _listed(settings.test_list, ids)
    if groups is not None and (asked or settings.groups):
        if settings.test_list:
            _check_apart(settings.test_list, groups[is_test], groups[~is_test])
        elif np.isin(groups[is_test], groups[~is_test]).any():  # The official split mixes them.
            is_test, test_share = np.zeros_like(is_test), test_share or _GROUP_TEST_SHARE
    listed = np.zeros_like(is_test)
    if settings.validation_list:
        listed = _listed(settings.validation_list, ids)
    if (listed & is_test).any():
        raise InputError(f"{ids[listed & is_test][0]} is a validation and a test stimulus.")

    def draw(stimuli: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
        if groups is None:
            drawn = _of_each_class(labels[stimuli], share, rng)
        else:
            drawn = _whole_groups(groups[stimuli], share, rng)
        return stimuli[~drawn], stimuli[drawn]

    known, moved = draw(np.flatnonzero(~is_test & ~listed), test_share)
    test = np.union1d(np.flatnonzero(is_test), moved)
    if listed.any():
        return known, np.flatnonzero(listed), test
    return *draw(known, settings.validation_share), test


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


def _check_apart(path: Path, tested: np.ndarray, others: np.ndarray) -> None:
    for group in np.intersect1d(tested, others):
        raise InputError(f"{path} lists some stimuli of the group {group}, but not all.")


def _listed(path: Path, ids: np.ndarray) -> np.ndarray:
    """Which stimuli a file names. Of a path, the suffix and the kind of slash do not matter."""

    def plain(name: str) -> str:
        name = name.strip().replace("\\", "/").removeprefix("./")
        suffix = PurePosixPath(name).suffix
        return name.removesuffix(suffix) if suffix[1:2].isalpha() else name

    try:
        names = set(map(plain, path.read_text("utf-8-sig").splitlines()))
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path} cannot be read as a list of stimuli in UTF-8.") from error
    listed = np.array([plain(name) in names for name in ids])
    if not listed.any():
        raise InputError(f"{path} names none of the stimuli, whose ids are like {ids[0]}.")
    return listed


def _of_each_class(labels: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    drawn = np.zeros(len(labels), bool)
    for label in np.unique(labels):
        members = np.flatnonzero(labels == label)
        drawn[rng.permutation(members)[: round(share * len(members))]] = True
    return drawn


def _whole_groups(groups: np.ndarray, share: float, rng: np.random.Generator) -> np.ndarray:
    """Groups in a random order, as many as come closest to the share, but at least one."""
    names, sizes = np.unique(groups, return_counts=True)
    order = rng.permutation(len(names))
    count = np.abs(sizes[order].cumsum() - share * len(groups)).argmin() + 1 if share else 0
    return np.isin(groups, names[order[:count]])
