"""Which data a study uses, and how they are prepared and split."""

from pathlib import Path
from re import Pattern
from typing import Any, Literal

from pydantic import Field, field_validator

from lava_rsnn.foundation.options import Section

DatasetName = Literal["digits", "speech", "fsdd", "nmnist", "shd", "cifar10dvs", "spikes"]
MAX_STIMULUS_MS = 60_000


class Augmentation(Section):
    """Random changes to the stimuli that a model learns from. Each is drawn anew at every use."""

    stretch: float = Field(default=0.0, ge=0, lt=1)
    """Time runs faster or slower by up to this share."""
    shift: float = Field(default=0.0, ge=0, le=1)
    """The standard deviation of a shift along each side of the sensor, as a share of that side."""
    drop: float = Field(default=0.0, ge=0, lt=1)
    """Up to this share of the spikes is dropped."""
    blank: float = Field(default=0.0, ge=0, lt=1)
    """A patch of up to this share of each side of the sensor is silenced."""
    readout_stimuli: int = Field(default=10_000, ge=0)
    """Changed copies of the training stimuli are added until the readout has about this many."""

    def __bool__(self) -> bool:
        return any((self.stretch, self.shift, self.drop, self.blank))


class DataSettings(Section):
    """The dataset."""

    name: DatasetName = "digits"
    """digits, speech, fsdd, nmnist, shd, cifar10dvs, or spikes for a labelled file of yours."""
    path: Path | None = None
    """The dataset's own folder, or your file. Without it, event datasets are downloaded."""
    pool: int | None = Field(default=None, ge=1)
    """Merge this many neighbouring channels along each side of an event sensor."""
    max_duration_ms: int | None = Field(default=None, ge=1, le=MAX_STIMULUS_MS)
    """Cut event recordings here. By default they are whole."""
    dt_ms: float | None = Field(default=None, ge=0.001)
    """The resolution of event data: 1 ms, or a raster's own step."""
    test_share: float | None = Field(default=None, ge=0, lt=1)
    """The share of the training stimuli that is moved to the test split."""
    validation_share: float = Field(default=0.15, gt=0, lt=1)
    """The share of the remaining training stimuli on which every choice is made."""
    test_list: Path | None = None
    """A text file with the id of each test stimulus on a line, in place of a drawn split."""
    validation_list: Path | None = None
    """Likewise for the validation stimuli."""
    hold_out: Literal["groups", "stimuli"] | None = None
    """Whether a split takes whole groups, such as speakers or sessions, or single stimuli."""
    groups: Pattern[str] | None = None
    """A regular expression that finds a stimulus's group in its id."""
    augmentation: Augmentation | None = None
    """Random changes to the training stimuli. By default, the dataset's own."""
    seed: int = Field(default=0, ge=0)
    """For the splits and the encoder's phases, which all repeats share."""
    reading: dict[str, Any] = Field(default_factory=dict)
    """For spikes: the options of read_traces, such as labels and time_unit."""

    @field_validator("path", "test_list", "validation_list")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()
