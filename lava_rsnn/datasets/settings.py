"""Which data a study uses, and how they are prepared and split."""

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator

from lava_rsnn.foundation.options import Section

DatasetName = Literal["digits", "fsdd", "nmnist", "shd", "cifar10dvs", "spikes"]
MAX_STIMULUS_MS = 60_000


class DataSettings(Section):
    """The dataset."""

    name: DatasetName = "digits"
    """`digits`, `fsdd`, `nmnist`, `shd`, `cifar10dvs`, or `spikes` for a labelled file of yours."""
    path: Path | None = None
    """The dataset's own folder, or your file. Without it, event datasets are downloaded."""
    pool: int | None = Field(default=None, ge=1)
    """Merge this many neighbouring channels along each side of an event sensor."""
    max_duration_ms: int | None = Field(default=None, ge=1, le=MAX_STIMULUS_MS)
    """Cut event recordings here. By default they are whole."""
    test_share: float | None = Field(default=None, ge=0, lt=1)
    """The share of the training stimuli that is moved to the test split."""
    validation_share: float = Field(default=0.15, gt=0, lt=1)
    """The share of the remaining training stimuli on which every choice is made."""
    seed: int = Field(default=0, ge=0)
    """For the splits and the encoder's phases, which all repeats share."""
    reading: dict[str, Any] = Field(default_factory=dict)
    """For `spikes`: the options of `read_traces`, such as `labels` and `time_unit`."""

    @field_validator("path")
    @classmethod
    def _absolute(cls, path: Path | None) -> Path | None:
        return path and path.expanduser().absolute()
