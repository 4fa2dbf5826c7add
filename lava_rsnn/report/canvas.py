"""The look of every figure, a grid of panels to draw on, and the way into a page."""

import base64
import io
import re
import textwrap
import warnings
from collections.abc import Callable, Collection
from functools import wraps
from math import ceil
from typing import Any, ParamSpec, TypeVar

import matplotlib
from cycler import cycler
from matplotlib.axes import Axes
from matplotlib.figure import Figure

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

# Okabe and Ito's palette, which stays distinct in colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
GREY = "#8a8f98"
PAGE_WIDTH_IN = 9.6

_STYLE: dict[Any, Any] = {
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.constrained_layout.hspace": 0.08,
    "font.size": 9,
    "legend.frameon": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "lava-rsnn",
    "text.parse_math": False,
    "text.usetex": False,
}


def styled(draw: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Decorates a function that makes a figure. Text is literal: `$` never starts a formula."""

    @wraps(draw)
    def draw_in_style(*args: Parameters.args, **kwargs: Parameters.kwargs) -> Result:
        with matplotlib.rc_context(_STYLE):
            return draw(*args, **kwargs)

    return draw_in_style


def panels(
    titles: Collection[str], *, columns: int = 3, height_in: float = 2.6, share: bool = False
) -> tuple[Figure, list[Axes]]:
    """A figure with one titled panel per title, `columns` to the page's width."""
    width_in = PAGE_WIDTH_IN / columns
    columns = min(columns, len(titles))
    rows = ceil(len(titles) / columns)
    figure = Figure(figsize=(width_in * columns, height_in * rows), layout="constrained")
    axes: list[Axes] = []
    for position, title in enumerate(titles, start=1):
        first = axes[0] if share and axes else None
        axes.append(figure.add_subplot(rows, columns, position, sharex=first, sharey=first))
        lines = [textwrap.fill(line, int(11 * width_in), max_lines=2) for line in title.split("\n")]
        # A fixed height spares Matplotlib from laying out every tick to place the title.
        axes[-1].set_title("\n".join(lines[:3]), y=1)
    return figure, axes


def shortened(text: object, width: int = 24) -> str:
    """Text cut in the middle to fit beside an axis."""
    text = str(text)
    return text if len(text) <= width else f"{text[: width // 2 - 1]}…{text[-(width // 2) :]}"


@styled
def data_uri(figure: Figure) -> str:
    """The figure as the `src` of an image. Browsers run nothing inside an image."""
    svg = io.StringIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # the browser's fonts draw the text
        figure.savefig(svg, format="svg", dpi=160, metadata={"Date": None})
    valid_xml = re.sub(r"[\x00-\x08\x0b-\x1f]", "\ufffd", svg.getvalue())
    return "data:image/svg+xml;base64," + base64.b64encode(valid_xml.encode()).decode()
