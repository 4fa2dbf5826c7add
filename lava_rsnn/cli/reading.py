"""The flags that say how to read a file, shared by `compare`, `info` and `layers`."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, get_origin

import typer

_PANEL = "Reading files"
_PER_FILE_PANEL = "Reading files: give once for all files, or once for each"

# A field of ReadOptions: its flag, type, placeholder and help. A list is one value per file.
_FLAGS: dict[str, tuple[str, Any, str, str]] = {
    "duration_ms": ("--duration", float, "MS", "The window of every trial."),
    "dt_ms": ("--dt", list[float], "MS", "The length of a raster's step; 1 if not given."),
    "time_unit": (
        "--time-unit",
        list[str],
        "UNIT",
        "One of s, ms and us, for a file that names none.",
    ),
    "axes": ("--axes", list[str], "ORDER", "If not trial,step,neuron; Lava's is neuron,step."),
    "key": ("--key", list[str], "NAME", "The array to read from an .npz file."),
    "population": ("--population", list[str], "NAME", "In a SONATA report or a NIR graph."),
    "n_trials": ("--trials", int, "N", "The number of trials, silent ones included."),
    "n_neurons": ("--neurons", list[int], "N", "The number of neurons, silent ones included."),
    "first_trial": ("--first-trial", list[int], "N", "The number of a table's first trial."),
    "first_neuron": ("--first-neuron", list[int], "N", "The number of the first neuron."),
    "intervals": ("--intervals", list[str], "TABLE", "Cut into trials by a file or NWB table."),
    "window_ms": ("--window", float, "MS", "Cut into consecutive trials of this length."),
    "shift": ("--shift", bool, "", "Count each trial's time from its first spike."),
    "labels": ("--labels", str, "COLUMN|FILE", "The class of each trial."),
    "stimulus_ids": ("--stimulus-ids", str, "COLUMN|FILE", "A unique name for each trial."),
    "weights": (
        "--weights",
        list[str],
        "FILE",
        "A network file, a NIR graph or a (post, pre) array.",
    ),
    "input_weights": ("--input-weights", list[str], "FILE", "A (neuron, input) array."),
    "readout_weights": ("--readout-weights", list[str], "FILE", "An (output, neuron) array."),
}

Command = Callable[..., None]


def with_read_options(command: Command, fields: tuple[str, ...] = tuple(_FLAGS)) -> Command:
    """Show a command's `reading` parameter as flags, and gather them into `ReadOptions`."""

    @functools.wraps(command)
    def with_flags(**arguments: Any) -> None:
        from lava_rsnn.analysis import ReadOptions

        if arguments.get("weights"):
            arguments["weights"] = [network_or_path(path) for path in arguments["weights"]]
        given = {field: _once_or_each(arguments.pop(field)) for field in fields}
        command(**arguments, reading=ReadOptions(**given))

    own = [p for p in inspect.signature(command).parameters.values() if p.name != "reading"]
    parameters = [*own, *map(_parameter, fields)]
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    with_flags.__annotations__ = {p.name: p.annotation for p in parameters}
    return with_flags


def network_or_path(path: str | Path) -> Any:
    """A network file is opened here, because the analysis knows nothing of networks."""
    from lava_rsnn.analysis import stored_kind

    if stored_kind(path) != "network":
        return path

    from lava_rsnn.network_file import read_network

    return read_network(path)


def _parameter(field: str) -> inspect.Parameter:
    flag, kind, placeholder, text = _FLAGS[field]
    panel = _PER_FILE_PANEL if get_origin(kind) is list else _PANEL
    option = typer.Option(
        flag, metavar=placeholder, help=text, rich_help_panel=panel, show_default=False
    )
    return inspect.Parameter(
        field,
        inspect.Parameter.KEYWORD_ONLY,
        default=False if kind is bool else None,
        annotation=Annotated[kind, option],
    )


def _once_or_each(value: Any) -> Any:
    if isinstance(value, list) and len(value) < 2:
        return value[0] if value else None
    return value
