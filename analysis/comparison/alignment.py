"""Find the stimuli that several recordings share, and where each recording keeps them."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import reduce
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lava_rsnn.foundation.errors import InputError, option

from ..traces.traces import Traces
from .options import MIN_STIMULI

Source = Traces | NDArray


@dataclass(frozen=True, eq=False)
class Stimuli:
    """Stimuli that every source holds.

    Attributes:
        ids: Each one's id as text, or its position where no source has ids.
        labels: Each one's class as text, if any source has labels.
        rows: For each source by name, the trial or matrix row of each stimulus.
        matched_by: "id" or "position".
    """

    ids: NDArray[np.str_]
    labels: NDArray[np.str_] | None
    rows: Mapping[str, NDArray[np.intp]]
    matched_by: str

    def __len__(self) -> int:
        return len(self.ids)

    def at_most(self, count: int, seed: int) -> "Stimuli":
        """A random `count` of the stimuli in their present order, or all if there are no more."""
        kept = np.sort(np.random.default_rng(seed).permutation(len(self))[:count])
        return Stimuli(
            self.ids[kept],
            None if self.labels is None else self.labels[kept],
            {name: rows[kept] for name, rows in self.rows.items()},
            self.matched_by,
        )


def align(sources: Mapping[str, Source]) -> Stimuli:
    """Match by stimulus id if every source has ids, and otherwise by position."""
    for name, source in sources.items():
        if count_stimuli(source) < MIN_STIMULI:
            raise InputError(
                f"A comparison takes at least {MIN_STIMULI} stimuli, and {name} has "
                f"{count_stimuli(source)}; cut a continuous recording with {option('window_ms')} "
                f"or {option('intervals')}."
            )
    ids = _texts_of(sources, "stimulus_ids")
    by_id = len(ids) == len(sources)
    rows = _rows_by_id(ids) if by_id else _rows_by_position(sources, ids)
    positions = np.arange(len(next(iter(rows.values())))).astype(str)
    shared_ids = next((own[rows[name]] for name, own in ids.items()), positions)
    labels = {name: own[rows[name]] for name, own in _texts_of(sources, "labels").items()}
    _check_labels(labels, shared_ids)
    return Stimuli(
        shared_ids, next(iter(labels.values()), None), rows, "id" if by_id else "position"
    )


def count_stimuli(source: Source) -> int:
    return source.n_trials if isinstance(source, Traces) else len(source)


def _texts_of(sources: Mapping[str, Source], attribute: str) -> dict[str, NDArray[np.str_]]:
    """The ids or labels of the sources that have them. 7, 7.0 and "7" are the same."""
    texts = {}
    for name, source in sources.items():
        values = getattr(source, attribute, None)
        if values is not None:
            texts[name] = values.astype(str)
            if values.dtype.kind == "f":
                texts[name] = np.array([text.removesuffix(".0") for text in texts[name]])
    return texts


def _rows_by_id(ids: Mapping[str, NDArray]) -> dict[str, NDArray[np.intp]]:
    shared = reduce(lambda kept, own: kept[np.isin(kept, own)], ids.values())
    if len(shared) < MIN_STIMULI:
        examples = ", ".join(
            f"{name} has {len(own):,} such as '{own[0]}'" for name, own in ids.items()
        )
        raise InputError(f"Only {len(shared)} stimulus ids are in every file: {examples}.")
    orders = {name: np.argsort(own) for name, own in ids.items()}
    return {
        name: order[np.searchsorted(ids[name], shared, sorter=order)]
        for name, order in orders.items()
    }


def _rows_by_position(
    sources: Mapping[str, Source], ids: Mapping[str, NDArray]
) -> dict[str, NDArray[np.intp]]:
    counts = {name: count_stimuli(source) for name, source in sources.items()}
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
    return {name: np.arange(count) for name, count in counts.items()}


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
