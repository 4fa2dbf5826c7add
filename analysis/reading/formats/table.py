"""Tables with one row per spike: text, NEST's and SONATA's, data frames and named arrays."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.limits import MAX_TRIALS, check_limit

from ...traces.times import carried_ms
from ...traces.traces import PER_TRIAL
from .. import names
from ..options import Request
from ..recording import Content, Recording, spike_list
from .text import cleaned, numbers, place, words

_COUNTS = ("count", "counts", "spike", "spikes", "spiked", "n_spikes", "spike_count", "is_spike")
_OF_TRIALS = (*names.TRIAL, *names.TRIAL_GROUP, *names.LABEL, *names.STIMULUS)


def frame_content(frame: pd.DataFrame, request: Request) -> Content:
    """A table of spikes, or else one of numbers with a row for each stimulus."""
    from .arrays import array_content

    is_keyed = {*map(names.plain_name, frame.index.names)} & {*names.NEURON, *_OF_TRIALS}
    table = frame.reset_index() if is_keyed - {*map(names.plain_name, frame)} else frame
    table = table.rename(columns=names.plain_name)
    if table.columns.has_duplicates:
        raise InputError(f"Two columns are named {table.columns[table.columns.duplicated()][0]}.")
    table = table.assign(
        **{name: cleaned(table[name]) for name in table if table[name].dtype.kind == "O"}
    )
    if request.options.columns and not names.are_spike_columns(table):
        return listed_spikes(table, request)
    is_features = "feature" in names.axis_names(request.options.axes)
    if names.spike_times(table) or (names.find(table, names.NEURON) and not is_features):
        return table_recording(table, request)
    known = (*_OF_TRIALS, *named_columns(request), "index", "id")
    about = [name for name in table if name in known or _are_names(table[name])]
    columns = {name: words(table[name]) for name in about}
    if "index" in columns and columns["index"].dtype.kind == "U":
        columns.setdefault("stimulus_id", columns["index"])
    if len(about) == table.shape[1]:
        raise InputError(f"It needs the columns neuron and time, and has {', '.join(table)}.")
    values = [numbers(table, name, may_lack=True) for name in table if name not in about]
    content = array_content(np.array(values).T, request)
    return replace(content, vectors=columns)


def listed_spikes(rows: Any, request: Request) -> Recording:
    """Rows of spikes, whose columns the options name."""
    table, columns = pd.DataFrame(rows), given_columns(request)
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
    trial_name, neuron_name = names.find(table, names.TRIAL), names.find(table, names.NEURON)
    table = table.rename(columns={trial_name: "trial"})
    groups = [name for name in table if name in names.NEURON_GROUP and name != neuron_name]
    table = table.assign(**{name: _one_spelling(table[name]) for name in groups})
    time = names.spike_times(table)
    if time is None or (
        neuron_name is None and {*table} - {time[0], *_OF_TRIALS, *named_columns(request)}
    ):
        raise InputError(f"It needs the columns neuron and time, and has {', '.join(table)}.")
    is_spike = table[[time[0], neuron_name or time[0]]].notna().any(axis=1).to_numpy()
    spikes = table if is_spike.all() else table[is_spike]
    times, unit = numbers(spikes, time[0]), time[1] or stated_unit or unit
    may_be_steps |= neuron_name in names.SORTED_UNIT
    if may_be_steps and not (unit or request.options.time_unit) and request.options.dt_ms:
        unit = None if (times % 1).any() else "step"

    others = [name for name in table if name not in (time[0], neuron_name, "trial")]
    neuron, neuron_keys = _neurons(spikes, neuron_name, others)
    is_nest = neuron_name in ("sender", "senders")
    recording = spike_list(
        "NEST spike recorder" if is_nest else format,
        neuron,
        times,
        unit,
        request,
        n_neurons=None if neuron_name else 1,
        first_neuron=1 if is_nest and neuron.min(initial=1) > 0 else None,
        unit_columns=_unit_columns(spikes, neuron, neuron_keys, others),
        remarks=(f"neurons from {' and '.join(neuron_keys) or 'no column'}, times from {time[0]}",),
    )
    recording = _with_trials(
        recording, table, is_spike, trial_name in names.REPEAT, others, request
    )
    if trial_name is None and recording.trial is not None:
        runs = np.cumsum(np.diff(recording.trial, prepend=0) != 0)
        if _restarts(recording, runs):
            raise InputError("Its stimuli repeat, so it needs a trial column to tell them apart.")
    if len(neuron_keys) > 1:
        recording = recording.noting(f"it takes {' and '.join(neuron_keys)} to name a neuron")
    described = {*recording.columns, *recording.unit_columns}
    for name in others:
        is_expected = name in (
            *_OF_TRIALS,
            *names.NEURON_GROUP,
            *named_columns(request),
            "population",
        )
        recording = _heeding(
            recording, spikes[name], name in described, is_nest and not is_expected
        )
    return recording


def named_columns(request: Request) -> list[str]:
    """The columns that the options may be asking for."""
    choices = [getattr(request.options, name) for name in PER_TRIAL]
    return [names.plain_name(choice) for choice in choices if isinstance(choice, str)]


def given_columns(request: Request) -> list[str]:
    columns = [names.plain_name(name) for name in request.use("columns").split(",")]
    if not names.spike_times(columns) or any(n and columns.count(n) > 1 for n in columns):
        raise InputError(f"{option('columns')} names each column once, and one of them time.")
    return columns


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
    for name in names.UNIT_COLUMNS:
        if name in table and table[name].dtype.kind not in "iuf":
            found = {
                names.TIME_UNITS.get(str(cell).casefold()) for cell in table[name].dropna().unique()
            }
            if found and None not in found:
                if len(found) > 1:
                    raise InputError(f"Its {name} column mixes units of time; use one.")
                return table.drop(columns=name), found.pop()
    return table, None


def _one_spelling(cells: pd.Series) -> pd.Series:
    """A slip of case in one row's area must not split its neuron in two."""
    if cells.dtype.kind != "O":
        return cells
    first: dict[str, Any] = {}
    return cells.map(
        {c: first.setdefault(names.folded(str(c)), c) for c in cells.dropna().unique()}
    )


def _neurons(
    table: pd.DataFrame, name: str | None, others: list[str]
) -> tuple[np.ndarray, list[str]]:
    """Each row's neuron, and the columns that it takes to name one."""
    if name is None:
        return np.zeros(len(table), np.int64), []
    neuron = _ranks(table, name) if _are_names(table[name]) else _whole_numbers(table, name)
    keys = [name]
    for group in reversed([each for each in dict.fromkeys(names.NEURON_GROUP) if each in others]):
        if _varies(table[group], neuron).any():
            neuron, keys = _within(_ranks(table, group), neuron), [group, *keys]
    return neuron, keys


def _unit_columns(
    table: pd.DataFrame, neuron: np.ndarray, keys: list[str], others: list[str]
) -> dict[str, np.ndarray]:
    is_named = bool(keys) and (len(keys) > 1 or _are_names(table[keys[0]]))
    if not (others or is_named) or table.empty:
        return {}
    owner, ids = pd.factorize(neuron, sort=True)
    chosen = [name for name in (*keys, *others) if name not in _OF_TRIALS]
    columns = _constant_columns(table, chosen, owner, len(ids))
    if is_named:
        columns["id"] = _joined([columns[key] for key in keys])
    else:
        columns = {name: values for name, values in columns.items() if name not in (*keys, "id")}
    return columns


def _with_trials(
    recording: Recording,
    table: pd.DataFrame,
    is_spike: np.ndarray,
    are_repeats: bool,
    others: list[str],
    request: Request,
) -> Recording:
    name = "trial" if "trial" in table else names.find(table, names.STIMULUS)
    name = name or _restarting_session(table[is_spike], recording.time_ms)
    if name is None:
        if unread := [column for column in others if "trial" in column]:
            raise InputError(f"Rename the column {unread[0]} to trial, if it numbers the trials.")
        return recording
    first, keys = None, [name]
    if name != "trial" or _are_names(table[name]):
        trial = _ranks(table, name, keep_blocks=True)
    else:
        trial = _whole_numbers(table, name)
        trial = trial - (first := int(trial.min()))
    labelling = dict.fromkeys([*names.STIMULUS, *names.LABEL, *named_columns(request)])
    for group in dict.fromkeys([*reversed(names.TRIAL_GROUP), *labelling]):
        if group in others and group != name and (varies := _varies(table[group], trial)).any():
            n_split = len(np.unique(trial[varies]))
            if group not in names.TRIAL_GROUP and n_split <= max(1, len(np.unique(trial)) / 2):
                row, cells = int(varies.argmax()), table[group]
                other = cells[(trial == trial[row]) & ~varies].dropna().iloc[0]
                raise InputError(
                    f"On {place(table, row)}, the {group} is {cells.iloc[row]!r}, "
                    f"but elsewhere in that trial it is {other!r}."
                )
            trial, keys, first = _within(_ranks(table, group), trial), [group, *keys], None
    n_trials = int(trial.max()) + 1
    check_limit("trials", n_trials, MAX_TRIALS)
    chosen = [n for n in others if n not in recording.unit_columns or n in labelling or n in keys]
    columns = _constant_columns(table, chosen + [name] * (first is None), trial, n_trials)
    if first is None and not names.find(columns, names.STIMULUS[:2]):
        is_pooled = "stimulus" in keys and (are_repeats or bool(names.find(keys, names.REPEAT)))
        columns["stimulus_id"] = _joined(
            [columns[key] for key in (["stimulus"] if is_pooled else keys)]
        )
    return replace(
        recording,
        trial=trial[is_spike],
        n_trials=n_trials,
        first_trial=first,
        columns=columns,
        remarks=(*recording.remarks, f"trials from {' and '.join(keys)}"),
    )


def _restarting_session(table: pd.DataFrame, time_ms: np.ndarray) -> str | None:
    """Sessions whose times overlap each have their own clock, so each is a trial."""
    if name := names.find(table, names.SESSION):
        spans = pd.Series(time_ms).groupby(table[name].to_numpy()).agg(["min", "max"])
        if (np.sort(spans["min"])[1:] < np.sort(spans["max"])[:-1]).any():
            return name
    return None


def _heeding(
    recording: Recording, cells: pd.Series, is_described: bool, is_nest: bool
) -> Recording:
    """Refuse a column which shows that the rows are not spikes, or are of other trains."""
    name, are_numbers = str(cells.name), cells.dtype.kind in "iuf"
    codes, distinct = pd.factorize(cells)
    kinds = {str(each).lower() for each in distinct[:20]}
    is_count = name in _COUNTS and not kinds <= {"1", "1.0", "true"}
    is_event = bool(kinds & {"spike"}) and len(kinds) > 1
    is_value = are_numbers and name != "index"
    is_signal = name == "v_m" or (is_value and is_nest)
    is_sampled = is_value and not is_described and name != "amplitude" and _are_on_a_grid(recording)
    if is_count or is_event or is_signal or is_sampled:
        raise InputError(f"Each row must be one spike, but the column {name} says otherwise.")
    if (
        is_described
        or len(distinct) > len(cells) / 3
        or not _varies(cells, _trains(recording)).any()
    ):
        return recording
    if _restarts(recording, codes + 1):
        raise InputError(
            f"Its trains start again for each {name}; rename that column to session if it tells "
            "trials apart, or to probe if it tells neurons apart."
        )
    return recording.noting(f"its column {name} is not used to tell neurons or trials apart")


def _trains(recording: Recording) -> np.ndarray:
    return _within(recording.trial_or_zero, recording.neuron)


def _are_on_a_grid(recording: Recording) -> bool:
    steps_ms = _steps_ms(recording, _trains(recording))
    return bool(len(steps_ms) >= 5 and steps_ms[0] > 0 and np.allclose(steps_ms, steps_ms[0]))


def _restarts(recording: Recording, part: np.ndarray) -> bool:
    """Whether the times of a train go back, yet ascend within each `part` of it."""
    train = _trains(recording)
    steps_ms = _steps_ms(recording, _within(train, part))
    ascend = 2 * len(steps_ms) >= len(train) and (steps_ms >= 0).all()
    return bool(ascend and (_steps_ms(recording, train) < 0).any())


def _steps_ms(recording: Recording, train: np.ndarray) -> np.ndarray:
    """From each row to the next of its train."""
    order = np.argsort(train, kind="stable")
    with np.errstate(invalid="ignore"):
        return np.diff(recording.time_ms[order])[np.diff(train[order]) == 0]


def _varies(cells: pd.Series, owner: np.ndarray) -> np.ndarray:
    """The rows whose value differs from another of the same owner. Empty cells agree with any."""
    codes, owner = pd.factorize(cells)[0], pd.factorize(owner)[0]
    return (codes >= 0) & (_last_of_each(codes, owner, owner.max(initial=0) + 1)[owner] != codes)


def _last_of_each(codes: np.ndarray, owner: np.ndarray, n_owners: int) -> np.ndarray:
    last = np.full(n_owners, -1)
    last[owner[codes >= 0]] = codes[codes >= 0]
    return last


def _constant_columns(
    table: pd.DataFrame, chosen: Sequence[str], owner: np.ndarray, n_owners: int
) -> dict[str, np.ndarray]:
    """The value for each owner, of the columns that have only one."""
    columns = {}
    for name in chosen:
        codes, distinct = pd.factorize(table[name])
        last = _last_of_each(codes, owner, n_owners)
        if ((codes < 0) | (last[owner] == codes)).all():
            columns[name] = words(np.array([*distinct, None], dtype=object)[last])
    return columns


def _within(outer: np.ndarray, inner: np.ndarray) -> np.ndarray:
    """A number for each pair, in their order."""
    inner, distinct = pd.factorize(inner, sort=True)
    return pd.factorize(outer.astype(np.int64) * len(distinct) + inner, sort=True)[0]


def _joined(columns: list[np.ndarray]) -> np.ndarray:
    rows = zip(*(column.tolist() for column in columns), strict=True)
    return columns[0] if len(columns) == 1 else np.array(["/".join(map(str, r)) for r in rows])


def _are_names(cells: pd.Series) -> bool:
    """Text counts as names only if none of it is a number: `3x` among numbers is a slip."""
    if cells.dtype.kind in "iuf":
        return False
    distinct = pd.Series(cells.unique()).astype(str).str.replace(",", ".")
    return bool(pd.to_numeric(distinct, errors="coerce").isna().all())


def _ranks(table: pd.DataFrame, name: str, keep_blocks: bool = False) -> np.ndarray:
    """Each row's position among the sorted names.

    With `keep_blocks`, a table written one name after another keeps that order.
    """
    codes, distinct = pd.factorize(table[name])
    if (codes < 0).any():
        raise InputError(f"On {place(table, int(codes.argmin()))}, the {name} is empty.")
    found = words(distinct)
    keys = (
        [f"{names.counting_order(word)} {word}" for word in found]
        if found.dtype.kind == "U"
        else found
    )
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
