"""Flags made from the fields of `Options`, and the files that they may name."""

import functools
import inspect
from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from lava_rsnn.analysis import ReadOptions
from lava_rsnn.foundation.errors import options_spelled
from lava_rsnn.foundation.options import Flag, Options, flags_of

Command = Callable[..., None]

DATA_SPELLINGS = {
    "name": "--dataset",
    "path": "--data",
    **{name: f"the setting 'data.reading.{name}'" for name in ReadOptions.model_fields},
}
"""For the commands that load a dataset, whose reading options are no flags."""


def with_flags(
    *models: type[Options], only: Collection[str] = (), also: Mapping[str, str] | None = None
) -> Callable[[Command], Command]:
    """Give a command the flags of these options. It gets those that were typed, as keywords.

    While it runs, messages spell every option as its flag, and others as `also` says.
    """
    fields = {
        name: (flag, model.model_fields[name].description)
        for model in models
        for name, flag in flags_of(model).items()
        if name in only or not only
    }

    def decorate(command: Command) -> Command:
        own = [p for p in inspect.signature(command).parameters.values() if p.kind != p.VAR_KEYWORD]
        spellings = {p.name: "--" + p.name.replace("_", "-") for p in own}
        spellings |= {name: flag.name for name, (flag, _) in fields.items()}
        spellings |= also or {}

        @functools.wraps(command)
        def with_options(**arguments: Any) -> None:
            if arguments.get("weights"):
                arguments["weights"] = [network_or_path(path) for path in arguments["weights"]]
            values = {name: _once_or_each(arguments.pop(name)) for name in fields}
            typed = {name: value for name, value in values.items() if value is not None}
            with options_spelled(spellings):
                command(**arguments, **typed)

        parameters = [*own, *(_parameter(name, *about) for name, about in fields.items())]
        with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_options.__annotations__ = {p.name: p.annotation for p in parameters}
        return with_options

    return decorate


def network_or_path(path: str | Path) -> Any:
    """A network file is opened here, because the analysis knows nothing of networks."""
    from lava_rsnn.foundation.storage import stored_kind

    if stored_kind(path) != "network":
        return path
    from lava_rsnn.network.network import read_network

    return read_network(path)


def _parameter(name: str, flag: Flag, text: str | None) -> inspect.Parameter:
    option = typer.Option(
        flag.name, metavar=flag.placeholder, help=text, rich_help_panel=flag.panel
    )
    kind = list[flag.kind] if flag.per_source else flag.kind  # type: ignore[name-defined]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=Annotated[kind, option]
    )


def _once_or_each(value: Any) -> Any:
    if isinstance(value, list) and len(value) < 2:
        return value[0] if value else None
    return value
