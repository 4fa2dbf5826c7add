"""Find the stimuli that several recordings share, and where each recording keeps them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import reduce
from itertools import combinations, pairwise

import numpy as np
from numpy.typing import NDArray

from lava_rsnn.foundation.errors import InputError, option

from ..statistics.stimuli import Shuffles, shuffles
from ..traces.measurements import Measurements
from ..traces.traces import Traces
from .options import MIN_STIMULI

Content = Traces | Measurements


@dataclass(frozen=True, eq=False, repr=False)
class Stimuli:
    """Stimuli that every source holds.

    Attributes:
        ids: Each one's id as text, or its position where no source has ids.
        labels: Each one's class as text, if any source has labels. An empty one is unknown.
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

    @property
    def labelled(self) -> NDArray[np.bool_]:
        """Which of them have a label."""
        return np.zeros(len(self), bool) if self.labels is None else self.labels != ""

    def sample(self, count: int, seed: int) -> NDArray[np.intp]:
        """The places of at most `count` of them, in order. Consecutive ones stay so."""
        rng = np.random.default_rng(seed)
        if self.consecutive and count < len(self):
            return rng.integers(len(self) - count + 1) + np.arange(count)
        return np.sort(rng.permutation(len(self))[:count])

    def take(self, places: NDArray[np.intp]) -> "Stimuli":
        labels = None if self.labels is None else self.labels[places]
        blocks = None if self.blocks is None else self.blocks[places]
        rows = {name: rows[places] for name, rows in self.rows.items()}
        return replace(self, ids=self.ids[places], labels=labels, rows=rows, blocks=blocks)

    def shuffles(self, count: int, seed: int) -> Shuffles:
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
    return Stimuli(
        ids=shared,
        labels=_labels(sources, rows, shared),
        rows=rows,
        matched_by="id" if by_id else "position",
        blocks=_blocks(sources, rows),
        consecutive=any(getattr(source, "consecutive", False) for source in sources.values()),
        notes=notes,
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
        first = np.searchsorted(own[order], shared, "left")
        counts = np.searchsorted(own[order], shared, "right") - first
        repeats = counts.min()
        rows[name] = order[first[:, None] + np.arange(repeats) * counts[:, None] // repeats]
        if (n_own := len(np.unique(own))) > len(shared):
            notes.append(
                f"{name}: left out {n_own - len(shared):,} of {n_own:,} stimuli, which another "
                "source lacks" + " or which have too few repeats" * (n_own < len(own))
            )
        if counts.max() > 1:
            used = f"pooled {repeats} trials" if repeats > 1 else "took the first trial"
            spare = (counts - repeats).sum()
            left_out = f", and left out {spare:,} further trials" if spare else ""
            notes.append(f"{name}: {used} of each stimulus{left_out}")
    return shared, rows, tuple(notes)


def _labels(
    sources: Mapping[str, Content], rows: Mapping[str, NDArray], ids: NDArray
) -> NDArray[np.str_] | None:
    """Those of the source that has the most, once repeats and sources are seen to agree."""
    labels = {}
    for name, of_trials in _texts_of(sources, "labels").items():
        repeats = np.char.strip(of_trials)[rows[name]]
        labels[name] = np.sort(repeats)[:, -1]  # A blank sorts first.
        if (mixed := ((repeats != labels[name][:, None]) & (repeats != "")).any(axis=1)).any():
            raise InputError(
                f"In {name}, the repeats of stimulus {ids[mixed][0]} differ in their labels."
            )
    _check_labels(labels, ids)
    labelled = [own for own in labels.values() if (own != "").any()]
    return max(labelled, key=lambda own: np.count_nonzero(own != ""), default=None)


def _blocks(sources: Mapping[str, Content], rows: Mapping[str, NDArray]) -> NDArray[np.str_] | None:
    """Repeated stimuli are of one block if their repeats were in the same ones."""
    if not (known := _texts_of(sources, "blocks")):
        return None
    name = next(iter(known))
    blocks = np.array([", ".join(each) for each in np.sort(known[name][rows[name]])])
    alone = np.count_nonzero(np.unique(blocks, return_counts=True)[1] == 1)
    if 2 * alone > len(blocks):
        raise InputError(
            f"Stimuli are shuffled within their {option('blocks')}, but in {name}, {alone:,} of "
            f"{len(blocks):,} share theirs with no other."
        )
    return blocks


def _ids_by_position(sources: Mapping[str, Content], ids: Mapping[str, NDArray]) -> NDArray:
    counts = {name: source.n_trials for name, source in sources.items()}
    anonymous = next(name for name in sources if name not in ids)
    for name, count in counts.items():
        if count != counts[anonymous] and name in ids and len(set(ids[name])) < count:
            raise InputError(
                f"{name} has repeats of {len(set(ids[name])):,} stimuli, and {anonymous} has no "
                "stimulus ids to say which of them each of its rows is."
            )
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
    for name, other in combinations(labels, 2):
        known = (labels[name] != "") & (labels[other] != "")
        own, its = labels[name][known], labels[other][known]
        if np.isin(own, its).any():
            disagree = own != its
        else:  # names in one file and numbers in the other must still make the same classes
            disagree = _first_of_class(own) != _first_of_class(its)
        if disagree.any():
            at = disagree.argmax()
            raise InputError(
                f"Stimulus {ids[known][at]} is labelled '{own[at]}' in {name} but '{its[at]}' in "
                f"{other}: the files must hold the same stimuli, in the same order or with the "
                "same ids."
            )


def _first_of_class(labels: NDArray) -> NDArray[np.intp]:
    _, first, classes = np.unique(labels, return_index=True, return_inverse=True)
    return first[classes]
