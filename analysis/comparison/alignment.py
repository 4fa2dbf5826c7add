"""Find the stimuli that several recordings share, and where each recording keeps them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lava_rsnn.foundation.errors import InputError, option

from ..statistics.stimuli import shuffles
from ..traces.measurements import Measurements
from ..traces.traces import Traces
from .options import MIN_STIMULI

Content = Traces | Measurements


@dataclass(frozen=True, eq=False, repr=False)
class Stimuli:
    """Stimuli that every source holds.

    Attributes:
        ids: Each one's id as text, or its position where no source has ids.
        labels: Each one's class as text, if any source has labels.
        rows: For each source by name, its trials, of shape (stimulus, repeat).
        matched_by: "id" or "position".
        blocks: Each one's block of the experiment, if known.
        consecutive: Whether they are windows of a recording, each following the last.
        notes: What was left out, and why.
    """

    ids: NDArray[np.str_]
    labels: NDArray[np.str_] | None
    rows: Mapping[str, NDArray[np.intp]]
    matched_by: str
    blocks: NDArray[np.str_] | None = None
    consecutive: bool = False
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.ids)

    def __repr__(self) -> str:
        return f"Stimuli({len(self)}, matched by {self.matched_by})"

    def sample(self, count: int, seed: int) -> NDArray[np.intp]:
        """The places of at most `count` of them, in order. Consecutive ones stay so."""
        rng = np.random.default_rng(seed)
        if self.consecutive and count < len(self):
            return rng.integers(len(self) - count + 1) + np.arange(count)
        return np.sort(rng.permutation(len(self))[:count])

    def take(self, places: NDArray[np.intp]) -> "Stimuli":
        labels, blocks = (
            None if each is None else each[places] for each in (self.labels, self.blocks)
        )
        rows = {name: rows[places] for name, rows in self.rows.items()}
        return replace(self, ids=self.ids[places], labels=labels, rows=rows, blocks=blocks)

    def shuffles(self, count: int, seed: int) -> np.ndarray:
        """Their true order, and `count` that are as likely if nothing corresponds."""
        return shuffles(len(self), count, seed, self.blocks, self.consecutive)


def align(sources: Mapping[str, Content]) -> Stimuli:
    """Match by stimulus id if every source has ids, and otherwise by position.

    Trials with the same id are repeats of one stimulus.
    """
    for name, source in sources.items():
        if source.n_trials < MIN_STIMULI:
            raise InputError(
                f"A comparison takes at least {MIN_STIMULI} stimuli, and {name} has "
                f"{source.n_trials}; cut a continuous recording with {option('window_ms')} or "
                f"{option('intervals')}."
            )
    ids = _texts_of(sources, "stimulus_ids")
    by_id = len(ids) == len(sources)
    if not by_id:
        ids = dict.fromkeys(sources, _ids_by_position(sources, ids))
    shared, rows, notes = _rows_by_id(ids)
    labels, blocks = (
        _of_each_stimulus(sources, what, rows, shared) for what in ("labels", "blocks")
    )
    _check_labels(labels, shared)
    return Stimuli(
        shared,
        next(iter(labels.values()), None),
        rows,
        "id" if by_id else "position",
        next(iter(blocks.values()), None),
        any(getattr(source, "consecutive", False) for source in sources.values()),
        notes,
    )


def _texts_of(sources: Mapping[str, Content], attribute: str) -> dict[str, NDArray[np.str_]]:
    """The ids, labels or blocks of the sources that have them. 7, 7.0 and "7" are the same."""
    texts = {}
    for name, source in sources.items():
        values = getattr(source, attribute, None)
        if values is not None:
            texts[name] = values.astype(str)
            if values.dtype.kind == "f":
                texts[name] = np.array([text.removesuffix(".0") for text in texts[name]])
    return texts


def _rows_by_id(ids: Mapping[str, NDArray]) -> tuple[NDArray, dict[str, NDArray], tuple[str, ...]]:
    """A source's stimuli all get as many repeats, or the rare ones would be the noisiest."""
    usable = {}
    for name, own in ids.items():
        distinct, first, counts = np.unique(own, return_index=True, return_counts=True)
        order = np.argsort(first)
        usable[name] = distinct[order][counts[order] >= np.median(counts) / 2]
    shared = reduce(lambda kept, own: kept[np.isin(kept, own)], usable.values())
    if len(shared) < MIN_STIMULI:
        examples = ", ".join(
            f"{n} has {len(own):,} such as '{own[0]}'" for n, own in usable.items()
        )
        raise InputError(f"Only {len(shared)} stimulus ids are in every file: {examples}.")
    rows, notes = {}, []
    for name, own in ids.items():
        order = np.argsort(own, kind="stable")
        first, end = (np.searchsorted(own[order], shared, side) for side in ("left", "right"))  # type: ignore[call-overload]
        repeats = (end - first).min()
        rows[name] = order[first[:, None] + np.arange(repeats) * (end - first)[:, None] // repeats]
        if (n_own := len(np.unique(own))) > len(shared):
            notes.append(
                f"{name}: left out {n_own - len(shared):,} of {n_own:,} stimuli, which another "
                "source lacks" + " or which have too few repeats" * (n_own < len(own))
            )
        if (end - first).max() > 1:
            spare = (end - first - repeats).sum()
            left_out = f", and left out {spare:,} further trials" * bool(spare)
            notes.append(f"{name}: pooled {repeats} trials of each stimulus{left_out}")
    return shared, rows, tuple(notes)


def _of_each_stimulus(
    sources: Mapping[str, Content], what: str, rows: Mapping[str, NDArray], ids: NDArray
) -> dict[str, NDArray]:
    """The labels or blocks of the sources that have them, on which the repeats must agree."""
    values = {name: own[rows[name]] for name, own in _texts_of(sources, what).items()}
    for name, own in values.items():
        for stimulus in ids[(own != own[:, :1]).any(axis=1)]:
            raise InputError(
                f"In {name}, the repeats of stimulus {stimulus} differ in their {what}."
            )
    return {name: own[:, 0] for name, own in values.items()}


def _ids_by_position(sources: Mapping[str, Content], ids: Mapping[str, NDArray]) -> NDArray:
    counts = {name: source.n_trials for name, source in sources.items()}
    anonymous = next(name for name in sources if name not in ids)
    for name, count in counts.items():
        if count != counts[anonymous]:
            raise InputError(
                f"{anonymous} has {counts[anonymous]:,} stimuli and {name} has {count:,}, "
                f"and {anonymous} has no stimulus ids to match them by; "
                f"if a table's last trials are silent, give {option('n_trials')}."
            )
    for (name, own), (other, its) in pairwise(ids.items()):
        if (own != its).any():
            raise InputError(
                f"{name} and {other} differ in their stimulus ids or their order, "
                f"and {anonymous} has no ids to say which of them it follows."
            )
    return next(iter(ids.values()), np.arange(counts[anonymous]).astype(str))


def _check_labels(labels: Mapping[str, NDArray], ids: NDArray) -> None:
    """Labels that disagree mean that the stimuli are not the same, or not in the same order."""
    for (name, own), (other, its) in pairwise(labels.items()):
        if np.isin(own, its).any():
            disagree = own != its
        else:  # names in one file and numbers in the other must still make the same classes
            disagree = _first_of_class(own) != _first_of_class(its)
        if disagree.any():
            at = disagree.argmax()
            raise InputError(
                f"Stimulus {ids[at]} is labelled '{own[at]}' in {name} but '{its[at]}' in {other}: "
                "the files must hold the same stimuli, in the same order or with the same ids."
            )


def _first_of_class(labels: NDArray) -> NDArray[np.intp]:
    _, first, classes = np.unique(labels, return_index=True, return_inverse=True)
    return first[classes]
