"""The base of all settings: frozen, checked when made, and wrong in one clear sentence."""

from difflib import get_close_matches
from typing import Any, TypeVar

from pydantic import (
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    field_validator,
    model_validator,
)
from pydantic_core import PydanticCustomError

from lava_rsnn.analysis import InputError

Kind = TypeVar("Kind", bound="Section")


class Section(BaseModel):
    """One table of a study file. What it leaves out keeps its default, at any depth."""

    model_config = ConfigDict(
        frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True
    )

    @classmethod
    def parse(cls: type[Kind], values: dict[str, Any]) -> Kind:
        """From nested dictionaries, with an `InputError` for the first wrong value."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            raise InputError(_explain(cls, error.errors()[0])) from error

    def changed(self: Kind, changes: dict[str, Any]) -> Kind:
        """A copy with new values under dotted names, such as `{"network.neurons": 200}`."""
        return self.parse(with_changes(self.model_dump(), changes))

    @model_validator(mode="before")
    @classmethod
    def _complete_subsections(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        complete = dict(values)
        for name, field in cls.model_fields.items():
            if name in values and isinstance(field.default, Section):
                complete[name] = field.default.completing(values[name])
        return complete

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_truth_as_number(cls, value: Any, about: ValidationInfo) -> Any:
        if (
            isinstance(value, bool)
            and cls.model_fields[str(about.field_name)].annotation is not bool
        ):
            raise PydanticCustomError("truth_value", "Input is not a switch")
        return value

    def completing(self, given: Any) -> Any:
        """What was `given` for a section whose default this is, with the gaps filled."""
        return self.model_dump(exclude_unset=True) | given if isinstance(given, dict) else given


def with_changes(values: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Nested `values` with `changes`, which have dotted names."""
    values = dict(values)
    for name, value in changes.items():
        table, dot, rest = name.partition(".")
        inner = values.get(table)
        values[table] = (
            with_changes(inner if isinstance(inner, dict) else {}, {rest: value}) if dot else value
        )
    return values


def _names(section: type[Section], prefix: str = "") -> list[str]:
    names = []
    for name, field in section.model_fields.items():
        names.append(prefix + name)
        if isinstance(field.default, Section):
            names += _names(type(field.default), f"{prefix}{name}.")
    return names


def _explain(section: type[Section], error: Any) -> str:
    name = ".".join(part for part in error["loc"] if isinstance(part, str))
    if error["type"] == "extra_forbidden":
        known = _names(section)
        elsewhere = [other for other in known if other.endswith("." + name.rpartition(".")[2])]
        close = elsewhere or get_close_matches(name, known, cutoff=0.5)
        return f"There is no setting '{name}'" + (f"; did you mean '{close[0]}'?" if close else ".")
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    expected = "Input should be a table" if error["type"] == "model_type" else error["msg"]
    return f"The setting '{name}' cannot be {error['input']!r}: {expected.replace('Input', 'it')}."
