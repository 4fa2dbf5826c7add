"""What commands show: results on stdout; progress, notes and errors on stderr.

Names and labels come from users' files, so no text is read as markup or as a control code.
"""

from __future__ import annotations

import time
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, TypeVar

from rich import box, progress
from rich.console import Console
from rich.table import Table
from rich.text import Text

if TYPE_CHECKING:
    import pandas as pd

Item = TypeVar("Item")

LOG_EVERY_S = 10.0
UNWRAPPED_WIDTH = 1000

_stdout = Console(markup=False, emoji=False, highlight=False)
_stderr = Console(markup=False, emoji=False, highlight=False, stderr=True)


def say(text: str = "") -> None:
    """Print a line of the result."""
    _stdout.print(_literal(text), soft_wrap=not _stdout.is_terminal)


def note(text: str) -> None:
    """Print a line that is no part of the result."""
    _stderr.print(_literal(text), soft_wrap=True)


def print_table(frame: pd.DataFrame, title: str = "") -> None:
    """Print a frame's columns, without its index. Format the numbers first."""
    from lava_rsnn.report.tables import numeric_columns

    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column, is_numeric in zip(frame.columns, numeric_columns(frame), strict=True):
        table.add_column(
            _literal(column), justify="right" if is_numeric else "left", overflow="fold"
        )
    for row in frame.itertuples(index=False):
        table.add_row(*map(_literal, row))
    console = _stdout if _stdout.is_terminal else Console(width=UNWRAPPED_WIDTH)
    console.print()
    if title:
        console.print(_literal(title), style="bold")
    console.print(table)


def track(items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
    """The `Track` of the command line: a bar on a terminal, and an occasional line in a log."""
    if not _stderr.is_terminal:
        return _log_progress(items, description, total)
    return _show_progress(items, description, total)


_bars = progress.Progress(
    progress.TextColumn("{task.description}", markup=False),
    progress.BarColumn(),
    progress.MofNCompleteColumn(),
    progress.TimeRemainingColumn(),
    console=_stderr,
    transient=True,
    redirect_stdout=False,
)


def _show_progress(items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
    """Loops inside loops share one display, which closes with the last of them."""
    _bars.start()
    task = _bars.add_task(_literal(description).plain, total=total)
    try:
        for item in items:
            yield item
            _bars.advance(task)
    finally:
        _bars.remove_task(task)
        if not _bars.tasks:
            _bars.stop()


def _log_progress(items: Iterable[Item], description: str, total: int) -> Iterator[Item]:
    note(f"{description}...")
    logged_at = time.monotonic()
    for done, item in enumerate(items, start=1):
        yield item
        if time.monotonic() - logged_at > LOG_EVERY_S:
            note(f"{description}: {done} of {total}")
            logged_at = time.monotonic()


def _literal(value: object) -> Text:
    return Text("".join(c if c.isprintable() or c == "\n" else repr(c)[1:-1] for c in str(value)))
