"""A study's settings, and the TOML file that holds them."""

import os
from itertools import product
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import tomli
from pydantic import Field, field_validator, model_validator
from pydantic_core import to_jsonable_python

from lava_rsnn.datasets.settings import DataSettings
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.options import Section
from lava_rsnn.models.built_in import MODELS
from lava_rsnn.models.settings import Recipe

MAX_GRID_POINTS = 1000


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
    models: tuple[str, ...] = tuple(MODELS)[:-1]
    """Which models and controls to train. There is also slayer."""
    data: DataSettings = DataSettings()
    analysis: AnalysisSettings = AnalysisSettings()
    sweep: dict[str, list[Any]] = Field(default_factory=dict)
    """Settings to vary, one at a time, each with its list of values."""
    grid: dict[str, list[Any]] = Field(default_factory=dict)
    """Settings to vary together, over every combination of their values."""

    @property
    def seeds(self) -> range:
        return range(self.seed, self.seed + self.repeats)

    @property
    def recipe(self) -> Recipe:
        return Recipe(**{name: getattr(self, name) for name in Recipe.model_fields})

    @property
    def sweep_points(self) -> list[dict[str, Any]]:
        return [{name: value} for name, values in self.sweep.items() for value in values]

    @property
    def grid_points(self) -> list[dict[str, Any]]:
        combinations = product(*self.grid.values()) if self.grid else ()
        return [dict(zip(self.grid, values, strict=True)) for values in combinations]

    @field_validator("models")
    @classmethod
    def _in_usual_order(cls, models: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [name for name in models if name not in MODELS]:
            raise ValueError(f"The setting 'models' takes {', '.join(MODELS)}, not {unknown[0]!r}.")
        return tuple(name for name in MODELS if name in models)

    @field_validator("custom", "sweep", "grid", mode="before")
    @classmethod
    def _fit_for_json(cls, table: Any) -> Any:
        return to_jsonable_python(table, fallback=_as_plain_value)

    @field_validator("sweep", "grid", mode="before")
    @classmethod
    def _with_dotted_names(cls, sweep: Any) -> Any:
        return _flattened(sweep) if isinstance(sweep, dict) else sweep

    @model_validator(mode="after")
    def _check_sweep(self) -> "StudySettings":
        for name, values in [*self.sweep.items(), *self.grid.items()]:
            if name.partition(".")[0] in StudySettings.model_fields.keys() - Recipe.model_fields:
                raise ValueError(f"'{name}' cannot be swept: every point shares data and seeds.")
            if not values:
                raise ValueError(f"The sweep over '{name}' has no values.")
        if prod(map(len, self.grid.values())) > MAX_GRID_POINTS:
            raise ValueError(f"A grid has at most {MAX_GRID_POINTS:,} points.")
        for changes in self.sweep_points + self.grid_points:
            self.recipe.changed(changes)
        return self


def read_study(
    path: str | os.PathLike[str] | None = None, changes: dict[str, Any] | None = None
) -> StudySettings:
    """The settings of a study.

    Args:
        path: A TOML file. Relative paths in it start from its own folder.
        changes: Values under dotted names, which take precedence.

    Returns:
        What `run_study` takes. Their `recipe` is what `train` takes.

    Examples:
        >>> read_study(changes={"repeats": 6, "network.neurons": 200}).network.neurons
        200
    """
    values: dict[str, Any] = {}
    if path is not None:
        try:
            values = tomli.loads(Path(path).read_text(encoding="utf-8-sig"))
        except (tomli.TOMLDecodeError, UnicodeDecodeError) as error:
            raise InputError(f"{path} is not TOML in UTF-8: {error}.") from error
        _anchor_paths(values.get("data"), Path(path).parent)
    return StudySettings.parse(values).changed(changes or {})


def _as_plain_value(value: Any) -> Any:
    if isinstance(value, np.ndarray | np.generic | range):
        return np.asarray(value).tolist()
    raise ValueError(
        f"A study stores its settings, so they are numbers, text or lists, not {value!r}."
    )


def _anchor_paths(data: Any, folder: Path) -> None:
    """A reading option, such as `labels`, may name a column or a file."""
    if not isinstance(data, dict):
        return
    for name in ("path", "test_list", "validation_list"):
        if isinstance(data.get(name), str):
            data[name] = folder / Path(data[name]).expanduser()
    if isinstance(reading := data.get("reading"), dict):
        for name, value in reading.items():
            if isinstance(value, str) and (folder / value).is_file():
                reading[name] = str((folder / value).absolute())


def _flattened(table: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    """TOML reads `network.neurons = ...` as a table within a table."""
    flat: dict[str, Any] = {}
    for name, value in table.items():
        if isinstance(value, dict):
            flat |= _flattened(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = value
    return flat
