"""Tables with one row per spike: text, NEST's and SONATA's, data frames and named arrays."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.limits import MAX_TRIALS, check_limit

from ...traces.times import carried_ms
from .. import names
from ..options import Request
from ..recording import Recording, spike_list
from .text import are_names, numbers, place, words

_COUNTS = ("count", "counts", "spike", "spikes", "spiked", "is_spike")
_TOTALS = ("n_spikes", "spike_count")  # Harmless where they count a whole unit or trial.
_NEST = "NEST spike recorder"


def listed_spikes(rows: Any, request: Request) -> Recording:
    """Rows of spikes, whose columns the options name."""
    table, columns = pd.DataFrame(rows), request.listed_columns()
    if table.shape[1] != len(columns):
        raise InputError(
            f"It has {table.shape[1]} columns, but {option('columns')} names {len(columns)}."
        )
    table = table.set_axis(columns, axis=1).drop(columns="", errors="ignore")
    return table_recording(table, request, may_be_steps=True)


def table_recording(
    table: pd.DataFrame,
    request: Request,
    format: str = "table",
    unit: str | None = None,
    may_be_steps: bool = False,
) -> Recording:
    """A row with neither neuron nor time declares a silent trial.

    With `may_be_steps`, whole numbers of no stated unit are steps if a step is given.
    """
    if table.empty:
        raise InputError("The table has a header but no rows.")
    table, stated_unit = _with_stated_unit(_one_population(table, request), request)
    neuron_name = names.find(table, names.NEURON)
    time_name, named_unit = names.spike_times(table) or (None, None)
    others = [name for name in table if name not in (time_name, neuron_name)]
    if time_name is None or (neuron_name is None and {*others} - request.trial_columns):
        raise InputError(f"It needs the columns neuron and time, and has {', '.join(table)}.")
    table = table.assign(
        **{
            n: _one_spelling(table[n])
            for n in others
            if n in names.NEURON_GROUP and table[n].dtype.kind == "O"
        }
    )
    is_spike = (table[time_name].notna() | table[neuron_name or time_name].notna()).to_numpy()
    spikes = table if is_spike.all() else table[is_spike]

    times, unit = numbers(spikes, time_name), named_unit or stated_unit or unit
    may_be_steps |= neuron_name in names.SORTED_UNIT
    if may_be_steps and not (unit or request.options.time_unit) and request.options.dt_ms:
        unit = None if (times % 1).any() else "step"
    format = _NEST if neuron_name in ("sender", "senders") else format
    recording = spike_list(format, np.zeros(len(times), int), times, unit, request, n_neurons=1)
    if neuron_name:
        recording = _with_neurons(recording, spikes, neuron_name, others)
    recording = _with_trials(recording, table, is_spike, others, request)
    last_key = time_name if neuron_name in names.CHANNEL else neuron_name or time_name
    leading = table.columns[: table.columns.get_loc(last_key)]
    for name in others:
        if name != names.find(others, names.TRIAL):
            recording = _heeding(recording, spikes[name], name in leading, request)
    return recording.saying(f"times from {time_name}")


def _one_population(table: pd.DataFrame, request: Request) -> pd.DataFrame:
    if "population" not in table:
        return table
    populations = {str(name): name for name in table["population"].dropna().unique()}
    wanted = request.use("population")
    chosen = names.choose("population", populations, wanted, option("population"))
    rows = table["population"].isin([populations[chosen]]) | table["population"].isna()
    return table[rows].drop(columns="population")


def _with_stated_unit(table: pd.DataFrame, request: Request) -> tuple[pd.DataFrame, str | None]:
    """The unit may be in a column or in the type of the times. NEST's offsets count back."""
    if "time_step" in table and "sender" in table:
        if (dt_ms := request.use("dt_ms")) is None:
            raise InputError(
                f"Its times are in steps; give NEST's resolution with {option('dt_ms')}."
            )
        offset_ms = numbers(table, "time_offset") if "time_offset" in table else 0
        table = table.assign(time=numbers(table, "time_step") * dt_ms - offset_ms)
        return table.drop(columns=["time_step", "time_offset"], errors="ignore"), "ms"
    time = names.spike_times(table)
    if time and (carried := carried_ms(table[time[0]])) is not None:
        return table.drop(columns=time[0]).assign(time=carried), "ms"
    for name in names.TIME_UNIT:
        cells = table[name].dropna().unique() if name in table else ()
        units = {names.TIME_UNITS.get(str(cell).casefold()) for cell in cells}
        if units and None not in units:
            if len(units) > 1:
                raise InputError(f"Its {name} column mixes units of time; use one.")
            return table.drop(columns=name), units.pop()
    return table, None


def _one_spelling(cells: pd.Series) -> pd.Series:
    """A slip of case in one row's area must not split its neuron in two."""
    first: dict[str, Any] = {}
    distinct = cells.dropna().unique()
    return cells.map({cell: first.setdefault(names.folded(str(cell)), cell) for cell in distinct})


def _with_neurons(
    recording: Recording, table: pd.DataFrame, name: str, others: list[str]
) -> Recording:
    """A neuron is named by its own column, and by any within which its numbers start again."""
    is_named, keys = are_names(table[name]), [name]
    neuron = _ranks(table, name) if is_named else _whole_numbers(table, name)
    for group in sorted({*others} & {*names.NEURON_GROUP}, key=names.NEURON_GROUP.index)[::-1]:
        if _strays(table[group], neuron).any() and not _is_peak_channel(table[group], neuron):
            neuron, keys, is_named = _within(_ranks(table, group), neuron), [group, *keys], True
    chosen = [n for n in others if n not in (*names.OF_TRIALS, "id")] + [name] * is_named
    columns = {}
    if chosen and len(table):
        columns = _constant_columns(table, chosen, pd.factorize(neuron, sort=True)[0])
    if is_named:
        columns["id"] = _joined([columns[key] for key in keys])
    first = int(recording.format == _NEST and neuron.min(initial=1) > 0)
    recording = replace(
        recording, neuron=neuron, n_neurons=None, first_neuron=first, unit_columns=columns
    )
    return recording.saying(f"neurons from {' and '.join(keys)}", is_doubtful=len(keys) > 1)


def _is_peak_channel(cells: pd.Series, neuron: np.ndarray) -> bool:
    """A unit's spikes may peak on a few channels, but a number that restarts is on most of them."""
    if cells.name not in names.CHANNEL:
        return False
    n_channels = cells.groupby(neuron).nunique()
    return bool(n_channels.max() <= cells.nunique() / 2 and (n_channels > 1).mean() > 0.5)


def _with_trials(
    recording: Recording,
    table: pd.DataFrame,
    is_spike: np.ndarray,
    others: list[str],
    request: Request,
) -> Recording:
    """A trial is named by its own column, and by any within which its numbers start again."""
    name = names.find(others, (*names.TRIAL, *names.STIMULUS))
    if name is None and (session := names.find(others, names.SESSION)):
        name = session if _overlap(table[session][is_spike], recording.time_ms) else None
    if name is None:
        if unread := [column for column in others if "trial" in column]:
            raise InputError(f"Rename the column {unread[0]} to trial, if it numbers the trials.")
        return recording
    first, keys = None, [name]
    if name in names.TRIAL and not are_names(table[name]):
        trial = _whole_numbers(table, name)
        trial = trial - (first := int(trial.min()))
    else:
        trial = _ranks(table, name, keep_blocks=True)
    labelling = [*names.STIMULUS, *names.LABEL, *request.named_columns]
    for group in dict.fromkeys([*reversed(names.TRIAL_GROUP), *labelling]):
        if group in others and group != name and (strays := _strays(table[group], trial)).any():
            if group == "condition" and not _overlap(table[group][is_spike], recording.time_ms):
                continue  # These are the phases of each trial.
            if group not in names.TRIAL_GROUP:
                _check_no_slip(table, group, trial, strays)
            trial, keys, first = _within(_ranks(table, group), trial), [group, *keys], None
    n_trials = int(trial.max()) + 1
    check_limit("trials", n_trials, MAX_TRIALS)
    n_listed = np.count_nonzero(np.bincount(trial))
    if n_trials > 2 * n_listed + 10 and request.wants != "neuron" and not request.use("n_trials"):
        raise InputError(
            f"Only {n_listed} of the trials {first} to {(first or 0) + n_trials - 1} have a row; "
            f"give {option('n_trials')} if the rest are silent, or rename the column to "
            "stimulus_id if these numbers are names."
        )
    chosen = [n for n in others if n not in recording.unit_columns or n in (*labelling, *keys)]
    columns = _constant_columns(table, [n for n in chosen if first is None or n != name], trial)
    if first is None and not names.find(columns, names.STIMULUS_ID):
        are_repeats = "stimulus" in keys and names.find(keys, names.REPEAT)
        columns["stimulus_id"] = _joined(
            [columns[n] for n in (["stimulus"] if are_repeats else keys)]
        )
    recording = replace(
        recording, trial=trial[is_spike], n_trials=n_trials, first_trial=first, columns=columns
    )
    if name not in names.TRIAL:
        runs = np.cumsum(np.diff(trial[is_spike], prepend=0) != 0)
        if _restarts(recording, runs):
            raise InputError("Its stimuli repeat, so it needs a trial column to tell them apart.")
    return recording.saying(f"trials from {' and '.join(keys)}", is_doubtful=len(keys) > 1)


def _check_no_slip(table: pd.DataFrame, name: str, trial: np.ndarray, strays: np.ndarray) -> None:
    """Trials are numbered within each label only if most numbers have several labels."""
    if len(np.unique(trial[strays])) <= max(1, len(np.unique(trial)) / 2):
        row, cells = int(strays.argmax()), table[name]
        other = cells[(trial == trial[row]) & ~strays].dropna().iloc[0]
        raise InputError(
            f"On {place(table, row)}, the {name} is {cells.iloc[row]!r}, "
            f"but elsewhere in that trial it is {other!r}."
        )


def _overlap(parts: pd.Series, time_ms: np.ndarray) -> bool:
    """Whether the bulk of one part's spikes overlaps another's, so that each has its own clock."""
    times = pd.Series(time_ms).groupby(parts.to_numpy())
    return bool((np.sort(times.quantile(0.1))[1:] < np.sort(times.quantile(0.9))[:-1]).any())


def _heeding(
    recording: Recording, cells: pd.Series, is_leading: bool, request: Request
) -> Recording:
    """Refuse a column which shows that the rows are not spikes, or may be of other trains.

    One that `is_leading` stands before the neuron's column, where keys do.
    """
    name, (codes, distinct) = str(cells.name), pd.factorize(cells)
    kinds = {str(each).lower() for each in distinct[:20]}
    is_described = name in recording.columns or name in recording.unit_columns
    is_known = name in {*request.trial_columns, *names.NEURON_GROUP, "index", "amplitude"}
    is_count = name in _COUNTS or (name in _TOTALS and not is_described)
    is_value = cells.dtype.kind in "iuf" and not is_known
    if (
        name == "v_m"
        or (is_count and not kinds <= {"1", "1.0", "true"})
        or kinds > {"spike"}
        or (is_value and recording.format == _NEST)
        or (is_value and not is_described and _is_sampled(recording))
    ):
        raise InputError(f"Each row must be one spike, but the column {name} says otherwise.")
    may_be_key = not is_described and len(distinct) <= len(cells) / 3
    if not (may_be_key and _strays(cells, recording.train).any()):
        return recording
    if (is_leading and not is_known) or _restarts(recording, codes + 1):
        raise InputError(
            f"Its trains may start again for each {name}; rename that column to session if it "
            "tells trials apart, or to probe if it tells neurons apart, or else remove it."
        )
    return recording.noting(f"its column {name} is not used to tell neurons or trials apart")


def _is_sampled(recording: Recording) -> bool:
    steps_ms = _steps_ms(recording, recording.train, slice(100_000))
    return bool(len(steps_ms) >= 5 and steps_ms[0] > 0 and np.allclose(steps_ms, steps_ms[0]))


def _restarts(recording: Recording, part: np.ndarray) -> bool:
    """Whether the times of a train go back, yet ascend within each `part` of it."""
    if not (_steps_ms(recording, recording.train) < 0).any():
        return False
    steps_ms = _steps_ms(recording, _within(recording.train, part))
    return bool(2 * len(steps_ms) >= len(part) and (steps_ms >= 0).all())


def _steps_ms(recording: Recording, train: np.ndarray, rows: slice = slice(None)) -> np.ndarray:
    """From each row to the next of its train."""
    return pd.Series(recording.time_ms[rows]).groupby(train[rows]).diff().dropna().to_numpy()


def _per_owner(cells: pd.Series, owner: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A value for each owner, and the rows that stray from it. Empty cells agree with any."""
    codes, distinct = pd.factorize(cells)
    last = np.full(owner.max(initial=0) + 1, -1)
    last[owner[codes >= 0]] = codes[codes >= 0]
    values = np.r_[np.asarray(distinct, object), [None]]
    return values[last], (codes >= 0) & (last[owner] != codes)


def _strays(cells: pd.Series, owner: np.ndarray) -> np.ndarray:
    is_compact = owner.max(initial=0) < len(owner)
    return _per_owner(cells, owner if is_compact else pd.factorize(owner)[0])[1]


def _constant_columns(
    table: pd.DataFrame, chosen: list[str], owner: np.ndarray
) -> dict[str, np.ndarray]:
    """The value for each owner, of the columns that have only one."""
    found = ((name, *_per_owner(table[name], owner)) for name in chosen)
    return {name: words(values) for name, values, strays in found if not strays.any()}


def _within(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """A number for each pair, in their order."""
    inner, distinct = pd.factorize(inner, sort=True)
    return pd.factorize(outer.astype(np.int64) * len(distinct) + inner, sort=True)[0]


def _joined(columns: list[np.ndarray]) -> np.ndarray:
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return columns[0] if len(columns) == 1 else np.array(["/".join(map(str, r)) for r in rows])


def _ranks(table: pd.DataFrame, name: str, keep_blocks: bool = False) -> np.ndarray:
    """Each row's position among the sorted names.

    With `keep_blocks`, a table written one name after another keeps that order.
    """
    codes, distinct = pd.factorize(table[name])
    if (codes < 0).any():
        raise InputError(f"On {place(table, int(codes.argmin()))}, the {name} is empty.")
    keys = words(distinct)
    if keys.dtype.kind == "U":
        keys = np.array([f"{names.counting_order(word)} {word}" for word in keys])
    ranks = np.unique(keys, return_inverse=True)[1][codes]
    in_blocks = pd.factorize(ranks)[0]
    return in_blocks if keep_blocks and (np.diff(in_blocks) >= 0).all() else ranks


def _whole_numbers(table: pd.DataFrame, name: str) -> np.ndarray:
    values = numbers(table, name)
    wrong = (values < 0) | (values > 2**53)
    if values.dtype.kind == "f":
        wrong |= values != np.floor(values)
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(f"On {place(table, row)}, {values[row]:g} cannot number a {name}.")
    return values.astype(np.int64, copy=False)
