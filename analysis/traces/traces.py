"""The spikes of one population, over a set of trials."""

import os
import unicodedata
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.limits import (
    MAX_DURATION_MS,
    MAX_NEURONS,
    MAX_SPIKES,
    MAX_TRIALS,
    check_limit,
)

from .file import write_trace_file
from .rasters import as_array, raster_events
from .times import carried_ms, tidy
from .wiring import Wiring

PER_TRIAL = ("labels", "stimulus_ids", "blocks")


@dataclass(frozen=True, eq=False, repr=False)
class Traces:
    """Spikes sorted by trial, then neuron, then time. Build one with a `from_` method.

    Attributes:
        offsets: Trial `k` holds the spikes from `offsets[k]` up to `offsets[k + 1]` (int64).
        neuron: Each spike's neuron (int32).
        time_ms: Each spike's time since its trial began (float64).
        n_neurons: The size of the population, silent neurons included.
        duration_ms: Every trial was observed over `[0, duration_ms]`.
        labels: The class of each trial, if known. An empty one marks a trial that has none.
        stimulus_ids: The stimulus of each trial, by which two recordings are aligned. Trials
            with the same id are repeats of one stimulus.
        wiring: The graph of the network, if known.
        dt_ms: The step of the raster or simulation that they came from, if any.
        consecutive: Whether the trials are windows of one recording, in order of time.
        blocks: The block of the experiment that each trial is in, if known.
        notes: What was assumed or left out in reading them. These are not stored.
    """

    offsets: np.ndarray
    neuron: np.ndarray
    time_ms: np.ndarray
    n_neurons: int
    duration_ms: float
    labels: np.ndarray | None = None
    stimulus_ids: np.ndarray | None = None
    wiring: Wiring | None = None
    dt_ms: float | None = None
    consecutive: bool = False
    blocks: np.ndarray | None = None
    notes: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        check_per_trial(self)
        if self.wiring is not None and self.wiring.n_neurons != self.n_neurons:
            raise InputError(
                f"The weights are for {self.wiring.n_neurons} neurons, "
                f"but the spikes are from {self.n_neurons}."
            )

    @classmethod
    def from_events(
        cls,
        trial: ArrayLike,
        neuron: ArrayLike,
        time_ms: ArrayLike,
        *,
        n_trials: int,
        n_neurons: int,
        duration_ms: float,
        labels: Any = None,
        stimulus_ids: Any = None,
        wiring: Wiring | None = None,
    ) -> "Traces":
        """From one entry for each spike, in any order.

        Args:
            trial: Each spike's trial, numbered from 0.
            neuron: Each spike's neuron, numbered from 0.
            time_ms: Each spike's time since its trial began. A unit, as Neo's have, is converted.
            n_trials: Silent ones included.
            n_neurons: Silent ones included.
            duration_ms: How long every trial was observed.
            labels: The class of each trial.
            stimulus_ids: The stimulus of each trial.
            wiring: The graph of the network.

        Examples:
            >>> Traces.from_events([0, 1], [2, 0], [3.5, 7], n_trials=2, n_neurons=3, duration_ms=9)
            Traces(2 trials, 3 neurons, 9 ms, 2 spikes)
        """
        _check_shape(n_trials, n_neurons, duration_ms)
        trial, neuron = _indices("trial", trial, n_trials), _indices("neuron", neuron, n_neurons)
        carried = carried_ms(time_ms)
        time_ms = as_array(time_ms).astype(np.float64, copy=False) if carried is None else carried
        if not (trial.ndim == 1 and trial.shape == neuron.shape == time_ms.shape):
            raise InputError(
                "Trials, neurons and times need one entry per spike, but their shapes are "
                f"{trial.shape}, {neuron.shape} and {time_ms.shape}."
            )
        check_limit("spikes", len(time_ms), MAX_SPIKES)
        stimulus_ids = _per_trial("stimulus_ids", stimulus_ids, n_trials)
        _check_window(trial, time_ms, duration_ms, stimulus_ids)
        spikes = _sorted_spikes(trial, neuron, time_ms, int(n_trials), int(n_neurons))
        return cls(*spikes, int(n_neurons), float(duration_ms), labels, stimulus_ids, wiring)

    @classmethod
    def from_raster(
        cls,
        raster: Any,
        dt_ms: float = 1.0,
        *,
        labels: Any = None,
        stimulus_ids: Any = None,
        wiring: Wiring | None = None,
    ) -> "Traces":
        """From spike counts on a grid of steps.

        Args:
            raster: An array or tensor of shape (trial, step, neuron).
            dt_ms: The length of a step. The spikes of step k are at k·dt.
            labels: The class of each trial.
            stimulus_ids: The stimulus of each trial.
            wiring: The graph of the network.

        Examples:
            >>> Traces.from_raster(np.ones((2, 5, 3)), dt_ms=4, labels=["cat", "dog"])
            Traces(2 trials, 3 neurons, 20 ms, 30 spikes)
        """
        counts = as_array(raster)
        trial, step, neuron = raster_events(counts)
        n_trials, n_steps, n_neurons = counts.shape
        traces = cls.from_events(
            trial,
            neuron,
            step * float(dt_ms),
            n_trials=n_trials,
            n_neurons=n_neurons,
            duration_ms=n_steps * float(dt_ms),
            labels=labels,
            stimulus_ids=stimulus_ids,
            wiring=wiring,
        )
        return replace(traces, dt_ms=float(dt_ms))

    @property
    def n_trials(self) -> int:
        """Silent trials included."""
        return len(self.offsets) - 1

    @property
    def n_spikes(self) -> int:
        """Over all trials and neurons."""
        return len(self.time_ms)

    @property
    def trial(self) -> np.ndarray:
        """Each spike's trial (int32)."""
        return np.repeat(np.arange(self.n_trials, dtype=np.int32), np.diff(self.offsets))

    @property
    def live(self) -> np.ndarray:
        """Which neurons ever fire."""
        return np.bincount(self.neuron, minlength=self.n_neurons) > 0

    @property
    def silent_share(self) -> float:
        """The fraction of trains (one neuron in one trial) that hold no spike."""
        n_active = np.count_nonzero(train_starts(self.offsets, self.neuron))
        return 1 - n_active / (self.n_trials * self.n_neurons)

    def select(self, trials: ArrayLike | None = None, neurons: ArrayLike | None = None) -> "Traces":
        """These trials and neurons (indices or masks), renumbered in the order given.

        The wiring describes the whole network, so a choice of neurons has none.

        Examples:
            >>> Traces.from_raster(np.ones((4, 5, 3))).select([0, 2], neurons=[1])
            Traces(2 trials, 1 neurons, 5 ms, 10 spikes)
        """
        chosen = self if trials is None else self._select_trials(trials)
        return chosen if neurons is None else chosen._select_neurons(neurons)

    def crop(self, start_ms: float, stop_ms: float) -> "Traces":
        """The span `[start_ms, stop_ms)` of every trial, with times counted from its start.

        A span that ends with the window also takes a spike at that very time.

        Examples:
            >>> traces = Traces.from_raster([[[1], [0], [1], [1]]], dt_ms=10)
            >>> traces.crop(15, 30).time_ms
            array([5.])
        """
        end_ms = tidy(self.duration_ms)
        if not 0 <= start_ms < stop_ms or tidy(stop_ms) > end_ms:
            raise InputError(
                f"The span from {start_ms:g} to {stop_ms:g} ms is not within the window "
                f"from 0 to {self.duration_ms:g} ms."
            )
        time_ms, length_ms = tidy(self.time_ms - start_ms), float(tidy(stop_ms - start_ms))
        kept = np.flatnonzero((time_ms >= 0) & ((time_ms < length_ms) | (tidy(stop_ms) == end_ms)))
        return replace(
            self,
            offsets=np.searchsorted(kept, self.offsets),
            neuron=self.neuron[kept],
            time_ms=np.minimum(time_ms[kept], length_ms),
            duration_ms=length_ms,
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a trace file, which `read_traces` opens."""
        write_trace_file(vars(self), path)

    def __repr__(self) -> str:
        return (
            f"Traces({self.n_trials} trials, {self.n_neurons} neurons, "
            f"{self.duration_ms:g} ms, {self.n_spikes} spikes)"
        )

    def _select_trials(self, trials: ArrayLike) -> "Traces":
        trials = _choice("trial", trials, self.n_trials)
        counts = np.diff(self.offsets)[trials]
        offsets = np.concatenate([[0], np.cumsum(counts)])
        spikes = np.repeat(self.offsets[trials] - offsets[:-1], counts) + np.arange(offsets[-1])
        return replace(
            self,
            offsets=offsets,
            neuron=self.neuron[spikes],
            time_ms=self.time_ms[spikes],
            consecutive=self.consecutive and bool((np.diff(trials) > 0).all()),
            **per_trial_of(self, trials),
        )

    def _select_neurons(self, neurons: ArrayLike) -> "Traces":
        neurons = _choice("neuron", neurons, self.n_neurons)
        table = _spike_table(self.offsets, self.neuron, self.time_ms, self.n_neurons)
        offsets, neuron, time_ms = _sorted_by_neuron(table[:, neurons])
        return replace(
            self,
            offsets=offsets,
            neuron=neuron,
            time_ms=time_ms,
            n_neurons=len(neurons),
            wiring=None,
        )


_Sorted = tuple[np.ndarray, np.ndarray, np.ndarray]


def _sorted_spikes(
    trial: np.ndarray, neuron: np.ndarray, time_ms: np.ndarray, n_trials: int, n_neurons: int
) -> _Sorted:
    """Group spikes into trains in linear time; sort by time only if some train then needs it."""
    if (trial[1:] < trial[:-1]).any():
        order = np.argsort(trial.astype(np.min_scalar_type(n_trials)), kind="stable")
        trial, neuron, time_ms = trial[order], neuron[order], time_ms[order]
    offsets = np.searchsorted(trial, np.arange(n_trials + 1, dtype=trial.dtype))
    spikes = _sorted_by_neuron(_spike_table(offsets, neuron, time_ms, n_neurons))
    offsets, neuron, time_ms = spikes
    if ((time_ms[1:] < time_ms[:-1]) & ~train_starts(offsets, neuron)[1:]).any():
        order = np.argsort(time_ms)
        return _sorted_spikes(trial[order], neuron[order], time_ms[order], n_trials, n_neurons)
    return spikes


def _spike_table(
    offsets: np.ndarray, neuron: np.ndarray, time_ms: np.ndarray, n_neurons: int
) -> sparse.csr_array:
    """Spike times as a sparse (trial, neuron) table, with an entry for each spike of a train."""
    shape = (len(offsets) - 1, n_neurons)
    return sparse.csr_array((time_ms, neuron, offsets.astype(np.int32)), shape=shape)


def _sorted_by_neuron(table: sparse.csr_array) -> _Sorted:
    """Each change of sparse format is a stable counting sort that keeps repeated entries."""
    if not table.has_sorted_indices:
        table = table.tocsc().tocsr()
    return table.indptr.astype(np.int64), table.indices.astype(np.int32), table.data.copy()


def train_starts(offsets: np.ndarray, neuron: np.ndarray) -> np.ndarray:
    """Which spikes are the first of their train."""
    starts = np.ones(len(neuron) + 1, dtype=bool)
    starts[1:-1] = neuron[1:] != neuron[:-1]
    starts[offsets] = True
    return starts[:-1]


def _check_shape(n_trials: int, n_neurons: int, duration_ms: float) -> None:
    if not (n_trials > 0 and n_neurons > 0 and duration_ms > 0):
        raise InputError(
            "Spikes need at least one trial, one neuron and a positive duration, not "
            f"{n_trials} trials of {n_neurons} neurons over {duration_ms:g} ms."
        )
    check_limit("trials", n_trials, MAX_TRIALS)
    check_limit("neurons", n_neurons, MAX_NEURONS)
    check_limit("milliseconds", duration_ms, MAX_DURATION_MS)


def _check_window(trial: np.ndarray, time_ms: np.ndarray, duration_ms: float, ids: Any) -> None:
    if len(time_ms) and not (time_ms.min() >= 0 and time_ms.max() <= duration_ms):
        spike = np.argmin((time_ms >= 0) & (time_ms <= duration_ms))
        name = trial[spike] if ids is None else ids[trial[spike]]
        raise InputError(
            f"Trial {name} has a spike at {time_ms[spike]:.10g} ms, "
            f"outside the window from 0 to {duration_ms:.10g} ms."
        )


def _indices(what: str, values: ArrayLike, count: int) -> np.ndarray:
    values = as_array(values)
    if values.size and not (
        values.min() >= 0
        and values.max() < count
        and (values.dtype.kind in "iu" or (values == np.floor(values)).all())
    ):
        wrong = values[~((values >= 0) & (values < count) & (values == np.floor(values)))][0]
        raise InputError(f"There is no {what} {wrong}: they are numbered from 0 to {count - 1}.")
    return values.astype(np.int32, copy=False)


def _choice(what: str, chosen: ArrayLike, count: int) -> np.ndarray:
    chosen = as_array(chosen)
    if chosen.dtype == bool:
        if chosen.shape != (count,):
            raise InputError(f"A mask of shape {chosen.shape} cannot choose among {count} {what}s.")
        chosen = np.flatnonzero(chosen)
    if chosen.size == 0:
        raise InputError(f"No {what} was chosen.")
    return _indices(what, chosen.ravel(), count)


def check_per_trial(owner: Any) -> None:
    """Settle the labels, stimulus ids and blocks of a frozen dataclass that has `n_trials`."""
    for name in PER_TRIAL:
        object.__setattr__(owner, name, _per_trial(name, getattr(owner, name), owner.n_trials))


def per_trial_of(owner: Any, trials: np.ndarray) -> dict[str, Any]:
    """The labels, stimulus ids and blocks of these trials."""
    known = {name: getattr(owner, name) for name in PER_TRIAL}
    return {name: values[trials] for name, values in known.items() if values is not None}


def as_labels(values: Any) -> np.ndarray:
    """Numbers as they are, and anything else as NFC text, in which a missing value is empty."""
    kind = values.dtype.kind if type(values) is np.ndarray else None
    if kind in ("b", "i") or (
        kind == "U" and (np.ascontiguousarray(values).view("u4") < 128).all()
    ):
        return values  # Every selection of trials comes through here.
    cells = np.array(values.tolist() if hasattr(values, "tolist") else values, dtype=object)
    if all(isinstance(cell, Real | np.bool_) and cell == cell for cell in cells.flat):
        return np.array(cells.tolist())
    return np.array([as_text(cell) for cell in cells.flat], dtype=str).reshape(cells.shape)


def as_text(cell: object) -> str:
    """A label as text: 7.0 is `7`, and `None`, NaN and pandas' NA are empty."""
    if isinstance(cell, bytes):
        cell = cell.decode("utf-8", "replace")
    if isinstance(cell, str):
        return unicodedata.normalize("NFC", cell)
    if isinstance(cell, float | np.floating) and cell.is_integer():
        return str(int(cell))
    return "" if str(cell) in ("None", "nan", "<NA>", "NaT") else str(cell)


def _per_trial(name: str, values: Any, n_trials: int) -> np.ndarray | None:
    if values is None:
        return None
    values = as_labels(values)
    if values.shape not in ((n_trials,), (n_trials, 1)):
        raise InputError(
            f"There are {n_trials} trials, but the {name.replace('_', ' ')} have shape "
            f"{values.shape}."
        )
    return values.ravel()
