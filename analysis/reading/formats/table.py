"""Tables with one row per spike: CSV and TSV, SONATA's CSV, data frames and named arrays."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.limits import MAX_TRIALS, check_limit

from .. import names
from ..options import ReadOptions
from ..recording import Recording
from ..units import tidy, to_ms
from .text import numbers, place, words


def table_recording(table: pd.DataFrame, options: ReadOptions, format: str = "table") -> Recording:
    """A row with neither neuron nor time declares a silent trial."""
    table = table.rename(columns=names.plain_name)
    if not names.are_spike_columns(table.columns):
        raise InputError(f"It needs the columns neuron and time, and has {', '.join(table)}.")
    if table.empty:
        raise InputError("The table has a header but no rows.")
    if trial_name := names.find(table.columns, names.TRIAL):
        table = table.rename(columns={trial_name: "trial"})
    table = _one_population(table, options)
    neuron_name = str(names.find(table.columns, names.NEURON))
    time_name, unit = names.find_time(table.columns, names.TIME) or (
        str(names.find(table.columns, names.STEP)),
        "step",
    )
    is_spike = (table[neuron_name].notna() | table[time_name].notna()).to_numpy()
    spikes = table if is_spike.all() else table[is_spike]
    _check_rows_are_spikes(spikes)
    times = numbers(spikes, time_name)
    unit = unit or options.time_unit
    recording = Recording(
        format,
        _neurons(spikes, neuron_name),
        tidy(times * float(options.dt_ms or 1)) if unit == "step" else to_ms(times, unit),
        unit_assumed=unit is None,
        notes=(f"neurons from the column {neuron_name}, times from {time_name} in {unit or 'ms'}",),
    )
    per_trial = table.drop(columns=[neuron_name, time_name])
    return _with_trials(recording, per_trial, is_spike, options)


def named_columns(options: ReadOptions) -> list[str]:
    """The columns that the options may be asking for."""
    choices = (options.labels, options.stimulus_ids)
    return [names.plain_name(choice) for choice in choices if isinstance(choice, str)]


def _one_population(table: pd.DataFrame, options: ReadOptions) -> pd.DataFrame:
    if "population" not in table:
        return table
    populations = {str(name): name for name in table["population"].dropna().unique()}
    chosen = names.choose("population", populations, options.population, option("population"))
    return table[table["population"].isin([populations[chosen]]) | table["population"].isna()]


def _check_rows_are_spikes(table: pd.DataFrame) -> None:
    for name in ("count", "spike", "spikes", "spiked", "v_m"):
        if name in table and (table[name] != 1).any():
            raise InputError(f"Each row must be one spike, but the column {name} says otherwise.")


def _are_names(cells: pd.Series) -> bool:
    """Text counts as names only if none of it is a number: `3x` among numbers is a slip."""
    if cells.dtype.kind in "iuf":
        return False
    distinct = pd.Series(cells.unique()).astype(str)
    return bool(pd.to_numeric(distinct, errors="coerce").isna().all())


def _numbered_names(
    table: pd.DataFrame, name: str, keep_blocks: bool = False
) -> tuple[np.ndarray, np.ndarray]:
    """Each row's position among the sorted names, and those names.

    With `keep_blocks`, a table written one name after another keeps that order.
    """
    codes, distinct = pd.factorize(table[name])
    if (codes < 0).any():
        raise InputError(f"On {place(table, int(codes.argmin()))}, the {name} is empty.")
    found = words(distinct)
    if keep_blocks and (np.diff(codes) >= 0).all():
        return codes, found
    order = np.argsort([_padded(word) for word in found.astype(str)])
    return np.argsort(order)[codes], found[order]


def _padded(word: str) -> str:
    """A key that sorts unit2 before unit10."""
    return re.sub(r"\d+", lambda digits: digits[0].zfill(20), word)


def _whole_numbers(table: pd.DataFrame, name: str) -> np.ndarray:
    values = numbers(table, name)
    wrong = (values < 0) | (values > 2**53)
    if values.dtype.kind == "f":
        wrong |= values != np.floor(values)
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(f"On {place(table, row)}, {values[row]:g} cannot number a {name}.")
    return values.astype(np.int64, copy=False)


def _neurons(table: pd.DataFrame, name: str) -> np.ndarray:
    if _are_names(table[name]):
        return _numbered_names(table, name)[0]
    return _whole_numbers(table, name)


def _with_trials(
    recording: Recording, table: pd.DataFrame, is_spike: np.ndarray, options: ReadOptions
) -> Recording:
    name = "trial" if "trial" in table else names.find(table.columns, names.STIMULUS)
    if name is None:
        if unread := [column for column in table if "trial" in column]:
            raise InputError(f"Rename the column {unread[0]} to trial, if it numbers the trials.")
        return recording
    columns, first = {}, 0
    if name != "trial" or _are_names(table[name]):
        trial, columns["stimulus_id"] = _numbered_names(table, name, keep_blocks=True)
        n_trials = len(columns["stimulus_id"])
    else:
        trial, n_trials, first = _numbered_trials(_whole_numbers(table, name), options)
    for column in {*names.LABEL, *names.STIMULUS, *named_columns(options)} & set(table):
        columns[column] = _per_trial(table, column, trial, n_trials)
    return replace(
        recording, trial=trial[is_spike], n_trials=n_trials, first_trial=first, columns=columns
    )


def _numbered_trials(number: np.ndarray, options: ReadOptions) -> tuple[np.ndarray, int, int]:
    """Each row's trial from 0, the number of trials, and the number that the first one has.

    Trials count from 0 or 1, whichever comes first. A number with no row is a silent trial.
    """
    lowest, highest = int(number.min()), int(number.max())
    first = options.first_trial
    if first is None:
        first = lowest
        if lowest > 1 or (lowest == 1 and (options.n_trials or 0) > highest):
            raise InputError(
                f"Its trials run from {lowest} to {highest}, so earlier ones may be silent; "
                f"give the number of the first with {option('first_trial')}."
            )
    if lowest < first:
        raise InputError(
            f"It has a trial {lowest}, which is before {option('first_trial')} {first}."
        )
    n_trials = highest - first + 1
    check_limit("trials", n_trials, MAX_TRIALS)
    trial = number - first
    n_listed = np.count_nonzero(np.bincount(trial))
    if options.n_trials is None and n_trials > 2 * n_listed + 10:
        raise InputError(
            f"Only {n_listed} of the trials {first} to {highest} have a row; give "
            f"{option('n_trials')} if the "
            "rest are silent, or rename the column to stimulus_id if these numbers are names."
        )
    return trial, max(n_trials, options.n_trials or 0), first


def _per_trial(table: pd.DataFrame, name: str, trial: np.ndarray, n_trials: int) -> np.ndarray:
    """A column that is constant within each trial. Some of a trial's rows may leave it empty."""
    codes, distinct = pd.factorize(table[name])
    filled = codes >= 0
    of_trial = np.full(n_trials, -1)
    of_trial[trial[filled]] = codes[filled]
    if (differs := filled & (of_trial[trial] != codes)).any():
        row = int(differs.argmax())
        raise InputError(
            f"On {place(table, row)}, the {name} is {distinct[codes[row]]!r}, "
            f"but elsewhere in that trial it is {distinct[of_trial[trial[row]]]!r}."
        )
    return words(np.array([*distinct, None], dtype=object)[of_trial])
