"""From the numbers that a file gives its neurons and trials to positions, silent ones included."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.limits import MAX_NEURONS, MAX_TRIALS, check_limit

from .names import STIMULUS, find
from .options import Request
from .recording import Recording, spread

_HIGHEST_ID = 2**32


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
    is_compact = len(neuron) and 0 <= neuron.min() <= neuron.max() < MAX_NEURONS
    ids = np.flatnonzero(np.bincount(neuron)) if is_compact else np.unique(neuron)
    given = 0 if "id" in recording.unit_columns else request.use("first_neuron")
    first = (recording.first_neuron or 0) if given is None else given
    if len(ids) and ids[0] < first:
        raise InputError(f"It has a neuron {ids[0]}, but the first is {first}.")
    n_counted = int(ids[-1]) + 1 - first if len(ids) else 1
    is_open = given is None and expected is None and len(ids) >= 10
    if is_open and ids[0] - first >= np.diff(ids).max():  # Too many to be silent, by its gaps.
        first, n_counted = int(ids[0]), int(ids[-1] - ids[0]) + 1
    is_sparse = expected is None and n_counted > 2 * len(ids) + 10
    if given is None and (is_sparse or expected == len(ids)):
        named = replace(
            recording,
            neuron=np.searchsorted(ids, neuron),
            n_neurons=len(ids),
            unit_columns={"id": ids, **recording.unit_columns},
        )
        note = (
            f"its {len(ids):,} neuron ids, from {ids[0]} to {ids[-1]}, are taken as names, so "
            f"no silent neuron is counted (see {option('n_neurons')})"
        )
        return named.noting(note) if is_sparse else named
    count = expected or n_counted
    check_limit("neurons", max(count, n_counted), MAX_NEURONS)
    if n_counted > count:
        raise InputError(
            f"It has a neuron {ids[-1]}, but {count} neurons numbered from {first} are expected "
            f"(see {option('first_neuron')})."
        )
    columns = {"id": first + np.arange(count), **spread(recording.unit_columns, ids - first, count)}
    counted = replace(recording, neuron=neuron - first, n_neurons=count, unit_columns=columns)
    if expected is None and count > len(ids):
        return counted.noting(
            f"{count - len(ids):,} of the neurons {first} to {first + count - 1} have no spike, "
            "and are taken to be silent"
        )
    return counted


def with_trials(recording: Recording, request: Request, peers: Sequence[Recording]) -> Recording:
    """Add the silent trials before and after a table's rows. Its `peers` share one numbering.

    Trials count from 0 or 1, whichever comes first in any of the tables. A number with no row is
    a silent trial.
    """
    if recording.first_trial is None or recording.trial is None:
        return recording
    lowest, highest = recording.first_trial, recording.first_trial + recording.n_trials - 1
    first, expected = request.use("first_trial"), request.use("n_trials")
    n_listed = np.count_nonzero(np.bincount(recording.trial))
    leeway = 1 + recording.n_trials - n_listed
    peers = [] if find(recording.columns, STIMULUS[:2]) else peers
    spans = [
        (p.first_trial, p.first_trial + p.n_trials - 1) for p in peers if p.first_trial is not None
    ]
    if first is None:
        first = min([lowest, *(low for low, _ in spans)])
        first = 0 if highest < request.stated.get("n_trials", 0) else first
        is_open = (expected or 0) > max([highest, *(high for _, high in spans)])
        if first > 1 or (first == 1 and is_open) or (lowest - first > leeway and not expected):
            raise InputError(
                f"Its trials run from {lowest} to {highest}, so earlier ones may be silent; "
                f"give the number of the first with {option('first_trial')}."
            )
    else:
        spans = spans if "first_trial" in request.shared else []
    if lowest < first:
        raise InputError(
            f"It has a trial {lowest}, which is before {option('first_trial', first)}."
        )
    last = max([highest, *(high for _, high in spans if high - highest <= leeway)])
    count = max(highest - first + 1, expected or last - first + 1)
    check_limit("trials", count, MAX_TRIALS)
    if expected is None and count > 2 * n_listed + 10:
        raise InputError(
            f"Only {n_listed} of the trials {first} to {highest} have a row; give "
            f"{option('n_trials')} if the rest are silent, or rename the column to stimulus_id "
            "if these numbers are names."
        )
    if expected is None and count > recording.n_trials:
        recording = recording.noting(
            f"its rows are for trials {lowest} to {highest} of {first} to {first + count - 1}, "
            f"and the others are taken to be silent (see {option('first_trial')})"
        )
    rows = np.arange(lowest, highest + 1) - first
    return replace(
        recording,
        trial=np.asarray(recording.trial) + (lowest - first),
        n_trials=count,
        first_trial=first,
        columns=spread(recording.columns, rows, count),
    )


def with_blanks_filled(recording: Recording, peers: Sequence[Recording]) -> Recording:
    """A trial with no row takes its label from a table that has the same numbering."""
    if recording.first_trial is None or recording.trial is None or not recording.columns:
        return recording
    from .formats.text import words

    columns = dict(recording.columns)
    is_silent = np.bincount(recording.trial, minlength=recording.n_trials) == 0
    for peer in peers:
        if (peer.first_trial, peer.n_trials) == (recording.first_trial, recording.n_trials):
            for name in columns.keys() & peer.columns.keys():
                if (blank := is_silent & (columns[name].astype(str) == "")).any():
                    columns[name] = words(np.where(blank, peer.columns[name], columns[name]))
    return replace(recording, columns=columns)
