"""A study's settings, and the TOML file that holds them."""

import os
from pathlib import Path
from typing import Any, get_args

import tomli
from pydantic import Field, field_validator, model_validator

from lava_rsnn.datasets.settings import DataSettings
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.options import Section, with_changes
from lava_rsnn.models.settings import Recipe
from typing import Literal
Model = Literal["hrsnn", "mrsnn", "bprsnn", "frozen", "input"]


class AnalysisSettings(Section):
    """How the trained networks are compared."""

    max_stimuli: int = Field(default=500, ge=5, le=5000)
    """Of a larger test split, a seeded sample of this size is recorded and compared."""
    permutations: int = Field(default=19, ge=1)
    """Shuffles of the stimuli for each chance level."""
    method_tests: bool = False
    """Also silence L3, and vary the share of synapses that defines it."""


class StudySettings(Recipe):
    """Everything that decides a study's results."""

    repeats: int = Field(default=3, ge=1, le=100)
    """How many seeds each model is trained from."""
    seed: int = Field(default=0, ge=0)
    """The first of those seeds."""
    models: tuple[Model, ...] = Field(default=get_args(Model), min_length=1)
    """Which models and controls to train."""
    data: DataSettings = DataSettings()
    analysis: AnalysisSettings = AnalysisSettings()
    sweep: dict[str, list[Any]] = Field(default_factory=dict)
    """Settings to vary, one at a time, each with its list of values."""

    @property
    def seeds(self) -> range:
        return range(self.seed, self.seed + self.repeats)

    @property
    def recipe(self) -> Recipe:
        return Recipe(**{name: getattr(self, name) for name in Recipe.model_fields})

    @field_validator("models")
    @classmethod
    def _in_usual_order(cls, models: tuple[Model, ...]) -> tuple[Model, ...]:
        return tuple(model for model in get_args(Model) if model in models)

    @field_validator("sweep", mode="before")
    @classmethod
    def _with_dotted_names(cls, sweep: Any) -> Any:
        return _flattened(sweep) if isinstance(sweep, dict) else sweep

    @model_validator(mode="after")
    def _check_sweep(self) -> "StudySettings":
        for name, values in self.sweep.items():
            if name.partition(".")[0] in StudySettings.model_fields.keys() - Recipe.model_fields:
                raise ValueError(f"'{name}' cannot be swept: every point shares data and seeds.")
            if not values:
                raise ValueError(f"The sweep over '{name}' has no values.")
            for value in values:
                self.recipe.changed({name: value})
        return self


def read_study(
    path: str | os.PathLike[str] | None = None, changes: dict[str, Any] | None = None
) -> StudySettings:
    """The settings of a study file, if any, with `changes` that have dotted names.

    Relative paths in the file start from the file's own folder.
    """
    values: dict[str, Any] = {}
    if path is not None:
        try:
            values = tomli.loads(Path(path).read_text(encoding="utf-8-sig"))
        except (tomli.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{path} is not TOML in UTF-8: {error}.") from error
        _anchor_paths(values.get("data"), Path(path).parent)
    return StudySettings.parse(with_changes(values, changes or {}))


def _anchor_paths(data: Any, folder: Path) -> None:
    """A reading option, such as `labels`, may name a column or a file."""
    if not isinstance(data, dict):
        return
    if isinstance(data.get("path"), str):
        data["path"] = folder / Path(data["path"]).expanduser()
    if isinstance(reading := data.get("reading"), dict):
        for name, value in reading.items():
            if isinstance(value, str) and (folder / value).is_file():
                reading[name] = str((folder / value).absolute())


def _flattened(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads `network.neurons = ...` as a table within a table."""
    flat: dict[str, Any] = {}
    for name, value in table.items():
        flat |= (
            _flattened(value, f"{prefix}{name}.")
            if isinstance(value, dict)
            else {prefix + name: value}
        )
    return flat
