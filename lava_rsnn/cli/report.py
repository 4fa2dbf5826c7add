"""`lava-rsnn report`."""

from pathlib import Path
from typing import Annotated

import typer

from .terminal import note, track


def report(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="The folder of a finished study.")],
) -> None:
    """Draw a study's report, figures and tables again, from what it stored."""
    from lava_rsnn.experiment import write_report

    note(f"Report: {write_report(folder, track=track)}")
