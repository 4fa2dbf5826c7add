"""What every reader returns: the content as the file has it, before trials are settled."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np

from lava_rsnn.foundation.errors import InputError, option

from ..traces.times import tidy
from ..traces.traces import PER_TRIAL, as_labels
from ..traces.wiring import Wiring
from .options import Request

Columns = Mapping[str, np.ndarray]
MS_PER_UNIT = {"s": 1e3, "ms": 1.0, "us": 1e-3, "ns": 1e-6}
Self = TypeVar("Self", bound="Content")


@dataclass(frozen=True, eq=False)
class Intervals:
    """Trials on a recording's clock, which may overlap, and what is known about each.

    Attributes:
        ms_per_unit: The unit of the columns that hold the times of events.
        is_closed: Whether the last trial takes a spike at its very end.
    """

    name: str
    start_ms: np.ndarray
    stop_ms: np.ndarray | None
    columns: Columns = field(default_factory=dict)
    ms_per_unit: float = 1.0
    is_closed: bool = False


@dataclass(frozen=True, eq=False, kw_only=True)
class Content:
    """What spikes and other measurements have in common.

    Attributes:
        format: The kind of file, in words.
        columns: Whatever the file holds per trial, by `plain_name`.
        vectors: Its other lists of values. Their lengths will tell what they describe.
        left_out: Which trials are to go, once each has been given its label.
        notes: What was assumed or left out, which every command says.
        remarks: How the file was understood otherwise, for `info` alone.
    """

    format: str
    n_trials: int = 1
    columns: Columns = field(default_factory=dict)
    vectors: Columns = field(default_factory=dict)
    left_out: np.ndarray | None = None
    notes: tuple[str, ...] = ()
    remarks: tuple[str, ...] = ()

    @property
    def kept(self) -> np.ndarray:
        return np.ones(self.n_trials, bool) if self.left_out is None else ~self.left_out

    @property
    def trial_columns(self) -> Columns:
        fitting = {
            n: v for n, v in self.vectors.items() if len(v) == self.n_trials or n in PER_TRIAL
        }
        return {**fitting, **self.columns}

    def noting(self: Self, *notes: str) -> Self:
        return replace(self, notes=(*self.notes, *notes))

    def saying(self: Self, text: str, is_doubtful: bool = False) -> Self:
        """With a note if the matter is doubtful, and otherwise with a remark."""
        return self.noting(text) if is_doubtful else replace(self, remarks=(*self.remarks, text))

    def without(self: Self, trials: np.ndarray, why: str) -> Self:
        """Mark a mask of trials as left out. `why` goes on from "trials that"."""
        if not (trials := trials & self.kept).any():
            return self
        if trials.sum() == self.kept.sum():
            raise InputError(f"None of its {self.n_trials:,} trials is left, as they {why}.")
        note = f"left out {trials.sum():,} of {self.n_trials:,} trials that {why}"
        return replace(self, left_out=trials | ~self.kept).noting(note)


@dataclass(frozen=True, eq=False, kw_only=True)
class Matrix(Content):
    """Features or distances, with a row for each trial."""

    kind: Literal["features", "distances"]
    values: np.ndarray


@dataclass(frozen=True, eq=False, kw_only=True)
class Recording(Content):
    """One entry per spike, in any order. `None` stands for what the file does not state.

    Attributes:
        neuron: Positions, or the file's own ids while `n_neurons` is `None`.
        trial: `None` in a continuous recording.
        first_trial: The number that a table gives to trial 0, if it numbers them.
        first_neuron: The number that the format gives to the first neuron.
        unit_columns: Whatever the file holds per neuron; or per id, in ascending order.
        start_ms: When a continuous recording begins.
        duration_ms: When the recording, or each of its trials, ends.
        lengths_ms: When each trial ends, where that is not the same for all.
        ms_per_unit: The unit of the file's times, and so of its events.
        unit_assumed: Whether the times were taken to be in ms, for want of a unit.
        is_session: Whether the clock is a real session's, on which a spike may come before 0.
        intervals: The file's own trials, still to be cut.
        gaps_ms: `(start, stop)` rows of the times at which nothing was recorded.
        unit_gaps_ms: Such rows for each neuron.
    """

    neuron: np.ndarray
    time_ms: np.ndarray
    trial: np.ndarray | None = None
    n_neurons: int | None = None
    first_trial: int | None = None
    first_neuron: int = 0
    unit_columns: Columns = field(default_factory=dict)
    start_ms: float = 0.0
    duration_ms: float | None = None
    lengths_ms: np.ndarray | None = None
    dt_ms: float | None = None
    ms_per_unit: float = 1.0
    unit_assumed: bool = False
    is_session: bool = False
    consecutive: bool = False
    intervals: Intervals | None = None
    gaps_ms: np.ndarray = field(default_factory=lambda: np.empty((0, 2)))
    unit_gaps_ms: Sequence[np.ndarray] = ()
    wiring: Wiring | None = None

    @property
    def trial_or_zero(self) -> np.ndarray:
        return np.zeros(len(self.time_ms), np.int32) if self.trial is None else self.trial

    @property
    def last_trial(self) -> int:
        return (self.first_trial or 0) + self.n_trials - 1

    @cached_property
    def counts(self) -> np.ndarray:
        """The number of spikes in each trial."""
        return np.bincount(self.trial_or_zero, minlength=self.n_trials)

    @property
    def train(self) -> np.ndarray:
        """A number that the spikes of one neuron in one trial share."""
        return self.neuron.astype(np.int64) * self.n_trials + self.trial_or_zero

    @cached_property
    def latest_ms(self) -> float:
        """The last finite spike time."""
        return float(self.time_ms.max(initial=0, where=np.isfinite(self.time_ms)))

    @cached_property
    def earliest_ms(self) -> float:
        return float(self.time_ms.min(initial=self.latest_ms, where=np.isfinite(self.time_ms)))

    def extents_ms(self) -> tuple[np.ndarray, np.ndarray]:
        """Each trial's first and last spike time. A silent trial's are infinite."""
        first_ms, last_ms = np.full(self.n_trials, np.inf), np.full(self.n_trials, -np.inf)
        finite = np.isfinite(self.time_ms)
        trial, time_ms = self.trial_or_zero[finite], self.time_ms[finite]
        np.minimum.at(first_ms, trial, time_ms)
        np.maximum.at(last_ms, trial, time_ms)
        return first_ms, last_ms

    def with_spikes(self, chosen: np.ndarray) -> "Recording":
        trial = None if self.trial is None else self.trial[chosen]
        return replace(self, neuron=self.neuron[chosen], time_ms=self.time_ms[chosen], trial=trial)

    def with_units(self, mask: np.ndarray) -> "Recording":
        """The wiring describes the whole network, so a choice of units has none."""
        if mask.all():
            return self
        chosen = self.with_spikes(mask[self.neuron])
        return replace(
            chosen,
            neuron=(np.cumsum(mask) - 1)[chosen.neuron],
            n_neurons=int(mask.sum()),
            unit_columns={name: values[mask] for name, values in self.unit_columns.items()},
            unit_gaps_ms=[gaps for gaps, on in zip(self.unit_gaps_ms, mask, strict=False) if on],
            wiring=None,
        )


def spike_list(
    format: str, neuron: np.ndarray, times: Any, unit: str | None, request: Request, **fields: Any
) -> Recording:
    """A recording of `times` in the `unit` that the file states, or else that the options give."""
    unit = request.use("time_unit", unit)
    scale = ms_per_unit(unit, request)
    recording = Recording(
        format=format, neuron=neuron, time_ms=to_ms(times, scale), ms_per_unit=scale, **fields
    )
    if unit == "step":
        recording = replace(recording, dt_ms=request.use("dt_ms"))
        return recording if recording.dt_ms else recording.noting(step_note())
    dt_ms, time_ms = request.options.dt_ms, recording.time_ms
    if dt_ms and (unit or dt_ms == 1 or (time_ms != np.floor(time_ms)).any()):
        request.use("dt_ms", "times, not steps")  # Bare whole numbers could be either.
    if unit is None:
        note = f"its times are taken to be in ms (see {option('time_unit')})"
        return replace(recording, unit_assumed=True).noting(note)
    return recording


def step_note() -> str:
    return f"its steps are taken to be 1 ms long (see {option('dt_ms')})"


def ms_per_unit(unit: str | None, request: Request) -> float:
    return float(request.use("dt_ms") or 1) if unit == "step" else MS_PER_UNIT[unit or "ms"]


def to_ms(times: Any, ms_per_unit: float) -> np.ndarray:
    """Half precision is widened before it is scaled."""
    times = np.asarray(times)
    if times.dtype.kind not in "biuf":
        raise InputError(f"Times must be numbers, not {times.dtype}.")
    times = times.astype(np.float64, copy=False)
    return times if ms_per_unit == 1 else tidy(times * ms_per_unit)


def owners(counts: np.ndarray) -> np.ndarray:
    """The group of each entry, for consecutive groups of these sizes."""
    return np.repeat(np.arange(len(counts), dtype=np.int32), counts)


def spread(columns: Columns, rows: np.ndarray, n_rows: int) -> Columns:
    """Longer columns, with the values at these `rows` and blanks between them."""
    if len(rows) == n_rows:
        return columns
    source = np.full(n_rows, len(rows))
    source[rows] = np.arange(len(rows))
    return {name: as_labels([*v.tolist(), None])[source] for name, v in columns.items()}


def as_floats(values: np.ndarray) -> np.ndarray:
    """A column as numbers, with NaN for whatever is not one."""
    if values.dtype.kind in "biuf":
        return values.astype(np.float64)
    from .formats.text import numbers_or_nan

    return numbers_or_nan(values).to_numpy(np.float64)


def gaps_around(intervals_ms: np.ndarray) -> np.ndarray:
    """All time outside these `(start, stop)` rows, in the same form."""
    start_ms, reach_ms = in_order(intervals_ms)
    gaps_ms = np.c_[reach_ms, np.r_[start_ms, np.inf]]
    return gaps_ms[gaps_ms[:, 0] < gaps_ms[:, 1]]


def in_order(intervals_ms: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted starts, and how far the first 0, 1, 2, … of those intervals reach."""
    known_ms = intervals_ms[~np.isnan(intervals_ms[:, 0])]
    start_ms, stop_ms = known_ms[np.argsort(known_ms[:, 0])].T
    return start_ms, np.maximum.accumulate(np.r_[-np.inf, np.fmax(start_ms, stop_ms)])
