"""A dataset that is ready to train on."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property

import numpy as np
from numpy.typing import ArrayLike

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.fingerprints import fingerprint
from lava_rsnn.processes import Spikes

from .augmentation import augmented
from .cache import Recordings
from .settings import Augmentation, DataSettings


class DatasetSpikes(Spikes):
    """Stimuli that bring the classes of their dataset to a readout that does not know its own."""

    class_names: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Dataset:
    """Labelled stimuli, and their split.

    Attributes:
        name: What to call it in a report.
        recordings: The stimuli, mapped from the cache rather than loaded.
        train: The numbers of the stimuli to learn from.
        validation: Those on which choices are made.
        test: Those that are held out.
        sensor: The grid of channels, as (rows, columns, polarities).
        settings: How to load it again, unless it came from a Python object.
        augmentation: How the stimuli are varied for learning.
        notes: What was assumed or left out in reading it.
    """

    name: str
    recordings: Recordings
    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray
    sensor: tuple[int, int, int]
    settings: DataSettings | None
    augmentation: Augmentation = field(default_factory=Augmentation)
    notes: tuple[str, ...] = ()

    def __repr__(self) -> str:
        return (
            f"Dataset({self.name}: {len(self.class_names)} classes, {self.spikes.n_channels} "
            f"channels; {len(self.train)} training, {len(self.validation)} validation and "
            f"{len(self.test)} test stimuli)"
        )

    @cached_property
    def spikes(self) -> Spikes:
        """All the stimuli."""
        spikes = DatasetSpikes.__new__(DatasetSpikes)
        vars(spikes).update(vars(self.recordings.spikes), class_names=self.class_names)
        return spikes

    @property
    def labels(self) -> np.ndarray:
        """Each stimulus's class, as a number or a name."""
        return self.recordings.labels

    @property
    def ids(self) -> np.ndarray:
        """A unique name for each stimulus."""
        return self.recordings.ids

    @property
    def fingerprint(self) -> str:
        """A hash of the spikes, the labels, the split and the augmentation."""
        split = [each.tolist() for each in (self.train, self.validation, self.test)]
        varied = self.augmentation.model_dump()
        return fingerprint(self.recordings.folder.name, self.sensor, split, varied)

    @cached_property
    def class_names(self) -> np.ndarray:
        """The distinct labels, in order."""
        return np.unique(self.labels)

    @cached_property
    def classes(self) -> np.ndarray:
        """Each stimulus's place in `class_names`."""
        return np.unique(self.labels, return_inverse=True)[1]

    @property
    def input_rate_hz(self) -> float:
        """The mean rate of a channel over the training stimuli."""
        return self.spikes[self.train].rate_hz

    @property
    def channel_places(self) -> np.ndarray:
        """Where each channel lies on the unit line or square, of shape (channel, 1 or 2)."""
        sides = np.array(self.sensor[:2])
        places = (np.indices(self.sensor)[:2].reshape(2, -1).T + 0.5) / sides
        return places[:, sides > 1]

    def with_split(self, train: ArrayLike, validation: ArrayLike, test: ArrayLike) -> "Dataset":
        """The same stimuli under a split of your own.

        Args:
            train: The numbers of the stimuli to learn from, or a mask.
            validation: Likewise, those on which choices are made.
            test: Likewise, those that are held out.
        """
        try:
            parts = [np.arange(len(self.ids))[np.asarray(p)] for p in (train, validation, test)]
        except IndexError as error:
            raise InputError(f"A split takes numbers or masks of stimuli: {error}.") from None
        shared = np.flatnonzero(np.bincount(np.concatenate(parts)) > 1)
        if len(shared):
            raise InputError(f"The stimulus {self.ids[shared[0]]} is in the split more than once.")
        changed = replace(self, train=parts[0], validation=parts[1], test=parts[2], settings=None)
        return changed.checked()

    def checked(self) -> "Dataset":
        """Itself, if a model can be trained and scored on it."""
        if len(self.class_names) < 2:
            raise InputError(f"{self.name} has only one class, so there is nothing to classify.")
        if len(unseen := np.setdiff1d(self.class_names, self.labels[self.train])):
            raise InputError(f"{self.name} has no training stimulus of the class '{unseen[0]}'.")
        if len(self.validation) < 1 or len(self.test) < 5:
            raise InputError(
                f"{self.name} is too small: it leaves {len(self.validation)} stimuli for "
                f"validation and {len(self.test)} for testing, and 1 and 5 are needed."
            )
        return self

    def augmented(self, stimuli: Spikes, rng: np.random.Generator) -> Spikes:
        """A randomly changed copy of each of the `stimuli`."""
        return augmented(stimuli, self.sensor, self.augmentation, rng)

    def __getstate__(self) -> dict[str, object]:
        return {each.name: getattr(self, each.name) for each in fields(self)}

    def sample(self, stimuli: np.ndarray, limit: int) -> np.ndarray:
        """At most `limit` of the `stimuli`, in order, and always the same ones."""
        return np.sort(np.random.default_rng(0).permutation(stimuli)[:limit])
