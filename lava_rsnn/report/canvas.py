"""The look of every figure, a grid of panels to draw on, and a figure as SVG and as PDF."""

import io
import warnings
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from math import ceil
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lava_rsnn.plot.axes import literal

WIDTH_IN = 7.2
"""A journal's page. Half of it is a column, and is what a phone shows."""

_STYLE: dict[str, Any] = {
    "axes.edgecolor": "#57606a",
    "axes.linewidth": 0.6,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 8,
    "axes.titleweight": "bold",
    "axes.titley": 1,  # This spares Matplotlib from laying out every tick to place a title.
    "figure.constrained_layout.hspace": 0.06,
    "figure.constrained_layout.wspace": 0.05,
    "font.size": 8,
    "legend.frameon": False,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "svg.fonttype": "none",
    "svg.hashsalt": "lava-rsnn",
    "text.color": "#1c2128",
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
}
_UNDATED = {"svg": {"Date": None}, "pdf": {"CreationDate": None}}


@contextmanager
def styled() -> Iterator[None]:
    """Our style, whatever the user's is, for a block or for a function that it decorates."""
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # A browser has fonts of its own.
        yield


def panels(
    titles: Collection[str], columns: int, height_in: float, width_in: float = WIDTH_IN
) -> tuple[Figure, list[Axes]]:
    """A figure with a panel for each title, of which at most `columns` go into its width."""
    panel_in, rows = width_in / columns, ceil(len(titles) / columns)
    columns = ceil(len(titles) / rows)
    figure = Figure(figsize=(panel_in * columns, height_in * rows), layout="constrained")
    grid = figure.add_gridspec(rows, columns)
    axes = [figure.add_subplot(grid[index]) for index in range(len(titles))]
    for ax, title in zip(axes, titles, strict=True):
        ax.set_title("\n".join(literal(line, int(13 * panel_in)) for line in title.split("\n")[:2]))
        ax.locator_params(nbins=min(int(2 * panel_in) + 1, 7), steps=[1, 2, 5, 10])
    return figure, axes


def one_legend(figure: Figure, axes: Iterable[Axes], **options: Any) -> None:
    """A legend below the figure, for which it grows, in place of those of its panels."""
    entries: dict[str, Any] = {}
    for ax in axes:
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
        if own := ax.get_legend():
            own.remove()
    if entries:
        room = max(1, int(16 * figure.get_figwidth() / (max(map(len, entries)) + 8)))
        rows = ceil(len(entries) / room)
        figure.set_figheight(figure.get_figheight() + 0.1 + 0.15 * rows)
        options |= {"loc": "outside lower center", "ncols": ceil(len(entries) / rows)}
        options |= {"fontsize": 7, "columnspacing": 1.4}
        for key in figure.legend(list(entries.values()), list(entries), **options).get_lines():
            key.set_markersize(5)


def one_scale(axes: Collection[Axes], *names: str) -> None:
    """Give the panels the same limits along `"x"`, `"y"` or both."""
    for name in names:
        ends = [end for ax in axes for end in getattr(ax, f"get_{name}lim")()]
        for ax in axes:
            ax.set(**{f"{name}lim": (min(ends), max(ends))})


@styled()
def saved(figure: Figure, kind: str) -> bytes:
    """As `"svg"` or `"pdf"`: the same bytes for the same figure. It is laid out only once."""
    if engine := figure.get_layout_engine():
        engine.execute(figure)
        figure.set_layout_engine("none")
        figure.set_layout_engine(None)  # With any engine at all, saving draws twice.
    content = io.BytesIO()
    figure.savefig(content, format=kind, dpi=300, metadata=_UNDATED[kind])
    return content.getvalue()
