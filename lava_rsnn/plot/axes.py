"""What the plots share: colours, literal text, legends and heat maps."""

from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.ticker import MaxNLocator

# Okabe and Ito's palette, which stays distinct in colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")
BLUE, RED = COLOURS[:2]
GREY, PALE = "#8a8f98", "#dfe3e8"

MAX_VECTOR_MARKS = 5000
MAX_NAMED_TICKS = 40
MAX_NUMBERED_SIDE = 12


def axes_or_new(ax: Axes | None) -> Axes:
    if ax is not None:
        return ax
    from matplotlib import pyplot  # It chooses a back end, which the reports do not need.

    return pyplot.subplots(layout="constrained")[1]


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def ink() -> Any:
    """The colour of text in the user's style."""
    return matplotlib.rcParams["text.color"]


def shortened(text: object, width: int) -> str:
    """One line of printable text, cut in the middle to fit."""
    text = "".join(c if c.isprintable() else "\ufffd" for c in str(text))
    return text if len(text) <= width else f"{text[: width // 2 - 1]}…{text[-(width // 2) :]}"


def literal(text: object, width: int = 24) -> str:
    """Shortened text in which `$` starts no formula, and a leading `_` hides no legend entry."""
    text = shortened(text, width)
    text = text.replace("$", r"\$") if matplotlib.rcParams["text.parse_math"] else text
    return "\u200b" * text.startswith("_") + text


def legend(ax: Axes, **options: Any) -> None:
    compact = {"fontsize": "small", "handlelength": 1.4, "handletextpad": 0.5, "columnspacing": 1.2}
    if ax.get_legend_handles_labels()[0]:
        ax.legend(**compact | options)


def whole_ticks(axis: Any, count: int = 5) -> None:
    axis.set_major_locator(MaxNLocator(count, steps=[1, 2, 5, 10], integer=True, min_n_ticks=1))


def name_ticks(axis: Any, names: Sequence[object], places: Any = None) -> None:
    """Names along an axis, thinned out and slanted as their number and length require."""
    every = slice(None, None, 1 + len(names) // (MAX_NAMED_TICKS + 1))
    texts = [literal(name) for name in names[every]]
    is_crowded = axis.axis_name == "x" and len(texts) * max(map(len, texts)) > 24
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_crowded else {}
    places = np.arange(len(names)) if places is None else places
    axis.set_ticks(places[every], texts, fontsize="small", **slant)
    axis.set_tick_params(length=0)


def heat_map(ax: Axes, values: np.ndarray, key: str | None, **options: Any) -> AxesImage:
    """An image, with a colour bar that is titled `key` if there is one."""
    image = ax.imshow(values, interpolation="none", **options)
    if key is not None:
        bar = ax.figure.colorbar(image, cax=ax.inset_axes((1.03, 0, 0.035, 1)))
        bar.set_label(literal(key, 60))
        bar.outline.set_visible(False)  # type: ignore[operator]
    return image


def number_cells(image: AxesImage, texts: Sequence[Sequence[str]]) -> None:
    """Write `texts[row][column]` in each cell of a small image, in a colour that shows."""
    values = np.asarray(image.get_array())
    if max(values.shape) <= MAX_NUMBERED_SIDE:
        is_dark = image.to_rgba(values)[..., :3] @ [0.3, 0.6, 0.1] < 0.5
        for row, column in np.argwhere(np.isfinite(values)).tolist():
            style: dict[str, Any] = {"ha": "center", "va": "center", "size": "small"}
            style["color"] = "white" if is_dark[row, column] else "black"
            image.axes.text(column, row, texts[row][column], in_layout=False, **style)
