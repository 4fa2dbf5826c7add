"""The `lava-rsnn` command. Commands import what is slow when they run, so `--help` is quick."""

import os
import sys

import typer

from lava_rsnn.foundation.errors import InputError

from .compare import compare
from .export import export
from .info import info
from .layers import layers
from .report import report
from .study import study
from .terminal import note

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode="rich",
)


@app.callback()
def about() -> None:
    """Train recurrent spiking networks, and measure how their representations differ."""


app.command()(study)
app.command()(report)
app.command()(compare)
app.command()(layers)
app.command()(info)
app.command()(export)


def main() -> None:
    """Run a command. What the user can put right ends in one sentence, not a traceback."""
    os.environ.setdefault("POT_BACKEND_DISABLE_PYTORCH", "1")  # or POT would import torch
    try:
        app(prog_name="lava-rsnn")
    except InputError as error:
        note(f"Error: {error}")
    except OSError as error:
        cause = f"{error.filename}: {error.strerror}." if error.filename else error
        note(f"Error: {cause}")
    except SystemExit as stop:
        if stop.code == 130:  # Typer's answer to Ctrl-C
            note("Interrupted.")
        raise
    sys.exit(1)
