"""What every reader returns: spikes as the file has them, before any window is settled."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from ..traces.wiring import Wiring


@dataclass(frozen=True, eq=False)
class Recording:
    """One entry per spike, in any order. `None` stands for what the file does not state.

    Attributes:
        format: The kind of file, in words.
        trial: `None` in a continuous recording.
        first_trial: The number that the file gives to trial 0, for messages.
        first_neuron: The number that the format gives to the first neuron.
        dt_ms: The step of a raster.
        consecutive: Whether the trials are windows of one recording, each following the last.
        columns: Whatever the file holds per trial, by `plain_name`.
        unit_assumed: Whether the times were taken to be in ms, for want of a unit.
        gaps_ms: `(start, stop)` rows of the times at which some neuron was not being recorded.
        observed: After a cut, whether each trial is clear of those gaps.
        notes: How the file was understood, for `info` to show.
    """

    format: str
    neuron: np.ndarray
    time_ms: np.ndarray
    trial: np.ndarray | None = None
    n_trials: int = 1
    n_neurons: int | None = None
    first_trial: int = 0
    first_neuron: int = 0
    duration_ms: float | None = None
    dt_ms: float | None = None
    consecutive: bool = False
    columns: Mapping[str, np.ndarray] = field(default_factory=dict)
    wiring: Wiring | None = None
    unit_assumed: bool = False
    was_cut: bool = False
    gaps_ms: np.ndarray | None = None
    observed: np.ndarray | None = None
    notes: tuple[str, ...] = ()

    @property
    def trial_or_zero(self) -> np.ndarray:
        return np.zeros(len(self.time_ms), np.int32) if self.trial is None else self.trial

    @cached_property
    def latest_ms(self) -> float:
        """The last finite spike time."""
        return float(self.time_ms.max(initial=0, where=np.isfinite(self.time_ms)))


def owners(counts: np.ndarray) -> np.ndarray:
    """The group of each entry, for consecutive groups of these sizes."""
    return np.repeat(np.arange(len(counts), dtype=np.int32), counts)
