"""A source that is not spikes: features of each stimulus, or the distances between stimuli."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from lava_rsnn.foundation.reprs import short_repr

from .traces import check_per_trial, per_trial_of


@dataclass(frozen=True, eq=False)
class Measurements:
    """A real-valued array with one row for each trial, and what `Traces` knows of its trials.

    Attributes:
        kind: `"features"`, of shape (trial, feature), or `"distances"`, a square matrix.
        values: The array, in double precision.
        labels: The class of each trial, if known.
        stimulus_ids: The stimulus of each trial, if known.
        blocks: The block of the experiment that each trial is in, if known.
        notes: What was assumed or left out in reading it.
    """

    kind: Literal["features", "distances"]
    values: np.ndarray
    labels: np.ndarray | None = None
    stimulus_ids: np.ndarray | None = None
    blocks: np.ndarray | None = None
    notes: tuple[str, ...] = ()

    __repr__ = short_repr

    def __post_init__(self) -> None:
        check_per_trial(self)

    @property
    def n_trials(self) -> int:
        return len(self.values)

    def select(self, trials: ArrayLike) -> "Measurements":
        """These trials (indices or a mask), in the order given."""
        rows = np.arange(self.n_trials)[np.asarray(trials)]
        values = self.values[np.ix_(rows, rows) if self.kind == "distances" else rows]
        return replace(self, values=values, **per_trial_of(self, rows))
