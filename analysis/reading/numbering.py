"""From the numbers that a file gives its neurons and trials to positions, silent ones included."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.limits import MAX_NEURONS, MAX_TRIALS, check_limit

from .names import STIMULUS_ID, find
from .options import Request
from .recording import Recording, spread

_HIGHEST_ID = 2**32
_TRIALS_COMPARED = 200


def with_neurons(recording: Recording, request: Request) -> Recording:
    """Number the neurons from 0 and count them. The file's own ids become the column `id`."""
    expected = request.use("n_neurons")
    if recording.n_neurons is None:
        wired = recording.wiring.n_neurons if recording.wiring else None
        recording = _from_ids(recording, expected or wired, request)
    elif expected not in (None, recording.n_neurons):
        raise InputError(f"It has {recording.n_neurons} neurons, not {expected}.")
    count = recording.n_neurons or 0
    check_limit("neurons", count, MAX_NEURONS)
    fitting = {name: each for name, each in recording.vectors.items() if len(each) == count}
    columns = {"id": np.arange(count), **fitting, **recording.unit_columns}
    return replace(recording, unit_columns=columns)


def _from_ids(recording: Recording, expected: int | None, request: Request) -> Recording:
    """Ids count from the first, with a gap for each silent neuron, unless they are mere names."""
    neuron = recording.neuron
    if neuron.dtype.kind not in "iu" and (neuron.dtype.kind != "f" or (neuron % 1 != 0).any()):
        raise InputError("Its neuron ids are not all whole numbers.")
    if (highest := neuron.max(initial=0)) > _HIGHEST_ID:
        raise InputError(f"The neuron id {highest:.0f} is over the limit of {_HIGHEST_ID:,}.")
    neuron = neuron.astype(np.int64, copy=False)
    given = 0 if "id" in recording.unit_columns else request.use("first_neuron")
    first = recording.first_neuron if given is None else given
    if (lowest := neuron.min(initial=first)) < first:
        raise InputError(f"It has a neuron {lowest}, but the first is {first}.")
    ids = np.flatnonzero(np.bincount(neuron)) if highest < MAX_NEURONS else np.unique(neuron)
    if given is None and (len(ids) == expected if expected else _are_names(ids - first)):
        if not expected:
            recording = recording.noting(
                f"its {len(ids):,} neuron ids, from {ids[0]} to {ids[-1]}, are taken as names, so "
                f"no silent neuron is counted (see {option('n_neurons')})"
            )
        neuron, columns = np.searchsorted(ids, neuron), {"id": ids, **recording.unit_columns}
        return replace(recording, neuron=neuron, n_neurons=len(ids), unit_columns=columns)
    n_counted = max(int(highest) + 1 - first, 1)
    count = expected or n_counted
    check_limit("neurons", max(count, n_counted), MAX_NEURONS)
    if n_counted > count:
        raise InputError(
            f"It has a neuron {ids[-1]}, but {count} neurons numbered from {first} are expected "
            f"(see {option('first_neuron')})."
        )
    if not expected and count > len(ids):
        recording = recording.noting(
            f"{count - len(ids):,} of the neurons {first} to {first + count - 1} have no spike, "
            "and are taken to be silent"
        )
    columns = {"id": first + np.arange(count), **spread(recording.unit_columns, ids - first, count)}
    return replace(recording, neuron=neuron - first, n_neurons=count, unit_columns=columns)


def _are_names(ids: np.ndarray) -> bool:
    """Whether ids counted from 0 would leave too many neurons silent, in all or at the start."""
    starts_late = len(ids) >= 10 and ids[0] >= 10 * np.diff(ids).mean()
    return bool(starts_late or ids.max(initial=0) > 4 * len(ids) + 20)


def with_first_trial(
    recording: Recording, request: Request, peers: Sequence[Recording]
) -> Recording:
    """Add the silent trials before a table's rows. Its `peers` are the sources read with it."""
    if (lowest := recording.first_trial) is None:
        return recording
    if (first := request.use("first_trial")) is None:
        first = _first_trial(recording, request, _numbered(recording, peers))
    if lowest < first:
        raise InputError(
            f"It has a trial {lowest}, which is before {option('first_trial', first)}."
        )
    return _padded(recording, request, first, recording.n_trials + lowest - first)


def with_last_trial(
    recording: Recording, request: Request, peers: Sequence[Recording]
) -> Recording:
    """Add the silent trials after a table's rows. A trial with no row takes a peer's label."""
    if (first := recording.first_trial) is None:
        return recording
    peers, count = _numbered(recording, peers), recording.n_trials
    expected, leeway = request.use("n_trials"), _leeway(recording, request)
    near = [peer.n_trials for peer in peers if peer.n_trials - count <= leeway]
    recording = _padded(recording, request, first, max(count, expected or max(near, default=0)))
    columns, silent = dict(recording.columns), np.flatnonzero(recording.counts == 0)
    for peer in peers if len(silent) else ():
        for name in columns.keys() & peer.columns.keys():
            blank = silent[(columns[name][silent].astype(str) == "") & (silent < peer.n_trials)]
            if len(blank):
                from .formats.text import words

                filled = columns[name].astype(object)
                filled[blank] = peer.columns[name][blank]
                columns[name] = words(filled)
    return replace(recording, columns=columns)


def _numbered(recording: Recording, peers: Sequence[Recording]) -> list[Recording]:
    """The tables that this one will be matched with by the numbers of its trials."""
    by_id = find(recording.columns, STIMULUS_ID)
    return [] if by_id else [peer for peer in peers if peer.first_trial is not None]


def _leeway(recording: Recording, request: Request) -> int:
    """How many silent trials at either end are believable, given those that it shows."""
    n_silent = int((recording.counts == 0).sum())
    return MAX_TRIALS if request.wants == "neuron" else 1 + n_silent


def _first_trial(recording: Recording, request: Request, peers: Sequence[Recording]) -> int:
    """Trials count from 0 or 1, whichever comes first in any table, unless these differ in it."""
    lowest, highest = recording.first_trial or 0, recording.last_trial
    expected = request.use("n_trials")
    if lowest == 0 or highest < request.stated.get("n_trials", 0):
        return 0
    if lowest == 1 and highest == expected:
        return 1
    earliest = min([recording, *peers], key=lambda each: each.first_trial or 0)
    first = earliest.first_trial or 0
    if first == 0 and request.wants != "neuron":
        if (shown := _first_by_evidence(recording, earliest)) is not None:
            return shown
        if highest > earliest.last_trial and not expected:
            raise InputError(
                f"Its trials run from {lowest} to {highest}, and another table's from 0 to "
                f"{earliest.last_trial}; give {option('first_trial')} for each: 1 where a table "
                "counts from 1, and 0 where its first trial is silent."
            )
    is_open = first == 1 and (expected or 0) > max(each.last_trial for each in [recording, *peers])
    if first > 1 or is_open or (lowest - first > _leeway(recording, request) and not expected):
        raise InputError(
            f"Its trials run from {lowest} to {highest}, so earlier ones may be silent; "
            f"give the number of the first with {option('first_trial')}."
        )
    return first


def _first_by_evidence(table: Recording, other: Recording) -> int | None:
    """Whether a table with no trial 0 counts from 0 or 1, if the `other`, which has one, shows it.

    The evidence is a column, such as the labels, that agrees under just one numbering; or trials
    that are clearly arranged alike under just one; or neurons that count from 1 in it alone.
    """
    overlaps = []
    for first in (0, 1):
        shift = (table.first_trial or 0) - first
        rows = np.arange(min(table.n_trials, other.n_trials - shift))
        overlaps.append((rows, rows + shift))
    if len(overlaps[0][0]) == 0:
        return None
    own, theirs = _facts(table), _facts(other)
    for a, b in [(own[name], theirs[name]) for name in own if name in theirs]:
        agree = [((a[i] == b[j]) | (a[i] == "") | (b[j] == "")).all() for i, j in overlaps]
        if agree[0] != agree[1]:
            return agree.index(True)
    scores = [_likeness(table, other, *rows) for rows in overlaps]
    if max(scores) > max(6, 3 * min(scores)):
        return int(np.argmax(scores))
    silent = [np.flatnonzero(np.bincount(each.neuron) == 0).tolist() for each in (table, other)]
    return 1 if silent == [[0], []] else None


def _facts(table: Recording) -> dict[str, np.ndarray]:
    """What is known of each trial, as text. Summed times tell copies of the same spikes."""
    sums = np.bincount(table.trial_or_zero, table.time_ms, table.n_trials).round(6)
    return {name: values.astype(str) for name, values in {**table.columns, "": sums}.items()}


def _likeness(a: Recording, b: Recording, rows_a: np.ndarray, rows_b: np.ndarray) -> float:
    """How well the similarities between these trials correlate, in standard errors."""
    from scipy.stats import spearmanr

    similarities = []
    for each, rows in (a, rows_a[:_TRIALS_COMPARED]), (b, rows_b[:_TRIALS_COMPARED]):
        spikes = np.c_[each.trial_or_zero, each.neuron, each.time_ms / (each.latest_ms or 1)]
        edges: Any = [
            np.r_[rows, rows[-1] + 1] - 0.5,
            min(each.n_neurons or 1, 500),
            np.arange(5) / 4,
        ]
        counts = np.histogramdd(spikes[spikes[:, 0] <= rows[-1]], edges)[0].reshape(len(rows), -1)
        counts -= counts.mean(axis=0)
        similarities.append((counts @ counts.T)[np.triu_indices(len(rows), 1)])
    if len(rows) < 4 or not all(map(np.ptp, similarities)):
        return 0
    return float(np.arctanh(0.99 * spearmanr(*similarities)[0]) * np.sqrt(len(similarities[0]) - 3))


def _padded(recording: Recording, request: Request, first: int, count: int) -> Recording:
    """With `count` trials numbered from `first`, of which the new ones are silent."""
    check_limit("trials", count, MAX_TRIALS)
    if count == recording.n_trials:
        return recording
    n_before = (recording.first_trial or 0) - first
    if request.use("n_trials") is None:
        recording = recording.noting(
            f"its rows are for trials {recording.first_trial} to {recording.last_trial} of {first} "
            f"to {first + count - 1}, and the others are taken to be silent"
        )
    return replace(
        recording,
        trial=recording.trial_or_zero + n_before,
        n_trials=count,
        first_trial=first,
        columns=spread(recording.columns, n_before + np.arange(recording.n_trials), count),
    )
