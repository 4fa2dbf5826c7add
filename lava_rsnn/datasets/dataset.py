"""A dataset that is ready to train on."""

from dataclasses import dataclass

import numpy as np

from lava_rsnn.foundation.fingerprints import fingerprint
from lava_rsnn.processes import Spikes

from .cache import Cached
from .settings import DataSettings


@dataclass(frozen=True, eq=False)
class Dataset:
    """Labelled stimuli in steps of 1 ms, and their split.

    Attributes:
        name: What to call it in a report.
        recordings: The stimuli, mapped from the cache rather than loaded.
        train: The numbers of the stimuli to learn from.
        validation: Those on which choices are made.
        test: Those that are held out.
        sensor: The grid of channels, as (rows, columns, polarities).
        settings: How to load it again, unless it came from a Python object.
    """

    name: str
    recordings: Cached
    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray
    sensor: tuple[int, int, int]
    settings: DataSettings | None

    @property
    def spikes(self) -> Spikes:
        return self.recordings.spikes

    @property
    def labels(self) -> np.ndarray:
        """The name of each stimulus's class."""
        return self.recordings.labels

    @property
    def ids(self) -> np.ndarray:
        """A unique name for each stimulus."""
        return self.recordings.ids

    @property
    def fingerprint(self) -> str:
        """A hash of the spikes, the labels and the split."""
        return fingerprint(
            self.recordings.folder.name, self.validation.tolist(), self.test.tolist()
        )

    @property
    def class_names(self) -> np.ndarray:
        return np.unique(self.labels)

    @property
    def classes(self) -> np.ndarray:
        """Each stimulus's place in `class_names`."""
        return np.unique(self.labels, return_inverse=True)[1]

    @property
    def input_rate_hz(self) -> float:
        """The mean rate of a channel over the training stimuli."""
        spikes = self.spikes[self.train]
        return float(1000 * spikes.totals.sum() / (spikes.n_steps.sum() * spikes.n_channels))

    @property
    def channel_places(self) -> np.ndarray:
        """Where each channel lies on the unit line or square, of shape (channel, 1 or 2)."""
        sides = np.array(self.sensor[:2])
        places = (np.indices(self.sensor)[:2].reshape(2, -1).T + 0.5) / sides
        return places[:, sides > 1]

    def sample(self, stimuli: np.ndarray, limit: int) -> np.ndarray:
        """At most `limit` of the `stimuli`, in order, and always the same ones."""
        return np.sort(np.random.default_rng(0).permutation(stimuli)[:limit])
