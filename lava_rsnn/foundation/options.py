"""The base of all settings and options: frozen, checked when made, and wrong in one sentence."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cache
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

from .errors import InputError, option
from .reprs import summary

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

    @classmethod
    def of(cls: type[Kind], given: Any) -> Kind:
        """One as it is, the default for `None`, or that with a dictionary of changes."""
        if isinstance(given, cls):
            return given
        if given is not None and not isinstance(given, dict | Section):
            raise InputError(f"Settings are a {cls.__name__} or a dictionary, not {given!r}.")
        return cls().changed(dict(given or {}))

    def changed(self: Kind, changes: dict[str, Any]) -> Kind:
        """A copy with new values under dotted names, such as `{"network.neurons": 200}`.

        Whatever `changes` leaves out keeps its value, at any depth.
        """
        values = self._given()
        for name, value in changes.items():
            values = _with_change(self, values, name, value)
        return self.parse(values)

    def as_table(self, given: Any) -> Any:
        """What was `given` for a section like this one, with any shorthand spelled out."""
        return given

    def _given(self) -> dict[str, Any]:
        values = {name: getattr(self, name) for name in self.model_fields_set}
        return {name: v._given() if isinstance(v, Section) else v for name, v in values.items()}

    def __repr__(self) -> str:
        """Only what differs from the defaults. `str` gives everything."""
        return summary(self, self._changes())

    def _changes(self, base: Any = None) -> Iterator[tuple[str, Any]]:
        for name, field in type(self).model_fields.items():
            value = getattr(self, name)
            default = getattr(base, name, field.get_default(call_default_factory=True))
            if isinstance(value, Section):
                yield from ((f"{name}.{inner}", each) for inner, each in value._changes(default))
            elif value is not default and (default is None or value != default):
                yield name, value

    @model_validator(mode="before")
    @classmethod
    def _complete_subsections(cls, values: Any) -> Any:
        if not isinstance(values, dict):
            return values
        complete = dict(values)
        for name, field in cls.model_fields.items():
            if name in values and isinstance(field.default, Section):
                table = field.default.as_table(values[name])
                if isinstance(table, dict):
                    complete[name] = field.default._given() | table
        return complete

    @field_validator("*", mode="before")
    @classmethod
    def _refuse_truth_as_number(cls, value: Any, about: ValidationInfo) -> Any:
        is_switch = cls.model_fields[str(about.field_name)].annotation is bool
        if isinstance(value, bool) and not is_switch:
            raise PydanticCustomError("truth_value", "Input is not a switch")
        return value


class Options(Section):
    """The keywords of a function, which are also the flags of a command.

    A field's description is its help, and `flag` says how the command line shows it.
    """

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InputError(_explain(type(self), error.errors()[0])) from None

    def with_values(self: Kind, **values: Any) -> Kind:
        """A checked copy."""
        return type(self)(**self._given() | values)


@dataclass(frozen=True)
class Flag:
    """Annotates a field of `Options` with its form on the command line.

    Attributes:
        placeholder: What stands for its value in the help.
        name: The flag, where it is not the keyword with hyphens.
        kind: The type that the command line parses.
        per_source: Whether it takes one value for all sources, or a list of one for each.
        panel: The heading that it is listed under.
    """

    placeholder: str = ""
    name: str = ""
    kind: type = str
    per_source: bool = False
    panel: str = ""


@cache
def flags_of(options: type[Options]) -> dict[str, Flag]:
    """The fields that the command line has, each with its flag's name filled in."""
    return {
        name: replace(flag, name=flag.name or "--" + name.replace("_", "-"))
        for name, field in options.model_fields.items()
        for flag in field.metadata
        if isinstance(flag, Flag)
    }


def _with_change(section: Any, values: Any, name: str, value: Any) -> dict[str, Any]:
    """The nested `values` of a section, or of a plain table, with one under a dotted `name`."""
    values = dict(values) if isinstance(values, dict) else {}
    name, dot, rest = name.partition(".")
    inner = getattr(section, name, None)
    if dot:
        values[name] = _with_change(inner, values.get(name), rest, value)
    elif isinstance(inner, Section) and isinstance(table := inner.as_table(value), dict):
        for key, each in table.items():
            values[name] = _with_change(inner, values.get(name), key, each)
    else:
        values[name] = value._given() if isinstance(value, Section) else value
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
    noun = "setting"
    spelled: Callable[[str], str] = "'{}'".format
    if issubclass(section, Options):
        noun, spelled, name = "option", option, name.partition(".")[0]
    if error["type"] == "extra_forbidden":
        known = _names(section)
        elsewhere = [other for other in known if other.endswith("." + name.rpartition(".")[2])]
        close = elsewhere or get_close_matches(name, known, cutoff=0.5)
        hint = f"; did you mean {spelled(close[0])}?" if close else "."
        return f"There is no {noun} {spelled(name)}{hint}"
    if error["type"] == "value_error":
        return str(error["ctx"]["error"])
    expected = "Input should be a table" if error["type"] == "model_type" else error["msg"]
    expected = expected.replace("Input", "it")
    return f"The {noun} {spelled(name)} cannot be {error['input']!r}: {expected}."
