"""How one representation arranges the stimuli, and where two disagree."""

from collections.abc import Sequence
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lava_rsnn.analysis import Barcode, as_array, tsne
from lava_rsnn.analysis.traces.traces import as_labels
from lava_rsnn.foundation.errors import InputError

from .axes import (
    BLUE,
    GREY,
    MAX_VECTOR_MARKS,
    axes_or_new,
    colour,
    heat_map,
    legend,
    literal,
    name_ticks,
    number_cells,
    whole_ticks,
)

MAX_CLASSES_NAMED = 20
_FEATURES = {0: "H0: clusters", 1: "H1: loops", 2: "H2: voids"}


def distances(
    matrix: ArrayLike,
    labels: ArrayLike | None = None,
    *,
    names: Sequence[str] | None = None,
    colorbar: str | None = "distance",
    ax: Axes | None = None,
) -> Axes:
    """A square matrix of distances or of RTD, on a scale from 0. The darker, the further apart.

    Args:
        matrix: Of shape (stimulus, stimulus), or (source, source) as `Comparison.rtd` is.
        labels: The class of each row. The rows are then sorted by class.
        names: The name of each row, in place of classes. A small matrix then shows its values.
        colorbar: Its title, or `None` for no bar.
        ax: Where to draw.

    Examples:
        >>> ax = distances([[0, 1, 5], [1, 0, 4], [5, 4, 0]], labels=["cat", "cat", "dog"])
        >>> [text.get_text() for text in ax.get_yticklabels()]
        ['cat', 'dog']
    """
    values = as_array(matrix).astype(float)
    if values.ndim != 2 or not 0 < len(values) == values.shape[1]:
        raise InputError(f"A matrix of distances is square, not of shape {values.shape}.")
    if names is not None and (labels is not None or len(names) != len(values)):
        raise InputError(f"Give {len(values)} names, one for each row, or labels, but not both.")
    classes = _classes(labels, len(values))
    if classes:
        order = np.concatenate(list(classes.values()))
        values = values[np.ix_(order, order)]
    ax, largest = axes_or_new(ax), values[np.isfinite(values)].max(initial=0) or 1
    image = heat_map(ax, values, colorbar, cmap="Blues", vmin=0, vmax=largest)
    sizes = np.array([len(members) for members in classes.values()])
    for axis in ax.xaxis, ax.yaxis:
        if names is not None:
            name_ticks(axis, list(names))
        elif 0 < len(classes) <= MAX_CLASSES_NAMED:
            name_ticks(axis, list(classes), np.cumsum(sizes) - (sizes + 1) / 2)
        else:
            whole_ticks(axis)
    if names is not None:
        number_cells(image, np.char.mod("%.2f" if largest < 10 else "%.1f", values).tolist())
    ax.spines[:].set_visible(False)
    return ax


def embedding(
    points: ArrayLike, labels: ArrayLike | None = None, *, ax: Axes | None = None
) -> Axes:
    """The stimuli as points in the plane, coloured by class if there are up to 20.

    Args:
        points: Of shape (stimulus, 2); or distances, (stimulus, stimulus), to embed by `tsne`.
        labels: The class of each stimulus.
        ax: Where to draw.

    Examples:
        >>> ax = embedding(np.random.default_rng(0).normal(size=(60, 2)), np.arange(60) % 3)
        >>> [text.get_text() for text in ax.get_legend().get_texts()]
        ['0', '1', '2']
    """
    xy = as_array(points)
    if xy.ndim != 2 or not len(xy) or xy.shape[1] not in (2, len(xy)):
        raise InputError(f"This takes (stimulus, 2) points or square distances, not {xy.shape}.")
    classes = _classes(labels, len(xy))
    xy, ax = xy if xy.shape[1] == 2 else tsne(xy), axes_or_new(ax)
    size_pt = float(np.clip(26 * ax.bbox.height / ax.figure.dpi / np.sqrt(len(xy)), 1.2, 6))
    style: dict[str, Any] = {"ms": size_pt, "mew": 0, "rasterized": len(xy) > MAX_VECTOR_MARKS}
    if 0 < len(classes) <= MAX_CLASSES_NAMED:
        palette = matplotlib.colormaps["tab10" if len(classes) <= 10 else "tab20"]
        for index, (name, members) in enumerate(classes.items()):
            ax.plot(*xy[members].T, "o", color=palette(index), label=literal(name, 20), **style)
        legend(ax, markerscale=5 / size_pt, loc="center left", bbox_to_anchor=(1, 0.5))
    else:
        ax.plot(*xy.T, "o", color=BLUE, **style)
    ax.set(xticks=[], yticks=[])
    ax.set_aspect("equal", adjustable="datalim")
    ax.spines[:].set(visible=True, color=GREY, linewidth=0.5)
    return ax


def barcode(bars: Barcode | ArrayLike, *, longest: int = 40, ax: Axes | None = None) -> Axes:
    """The longest bars of a barcode, and the total length of all. Endless bars are left out.

    Args:
        bars: From `cross_barcode`, `rtd_barcodes` or `Pair.barcodes`; or births and deaths of
            shape (bar, 2), such as one dimension of `persistence_diagrams`.
        longest: How many to draw.
        ax: Where to draw.

    Examples:
        >>> barcode([[0.1, 0.5], [0.2, 0.3], [0, np.inf]]).get_ylabel()
        '2 bars, total 0.50'
    """
    births, deaths = _finite(
        np.c_[bars.births, bars.deaths] if isinstance(bars, Barcode) else bars
    ).T
    shown = np.argsort(births - deaths, kind="stable")[:longest]
    ax = axes_or_new(ax)
    ax.hlines(np.arange(len(shown)), births[shown], deaths[shown], color=BLUE, linewidth=1.2)
    ax.set(yticks=[], ylim=(max(len(shown), 10), -1), xlabel="scale")
    ax.set_ylabel(
        f"{len(births):,} bar{'s' * (len(births) != 1)}, total {sum(deaths - births):.2f}"
    )
    return ax


def persistence(diagrams: Sequence[ArrayLike], *, ax: Axes | None = None) -> Axes:
    """A persistence diagram. What lies far above the diagonal lasts over many scales.

    Args:
        diagrams: For each dimension from 0, births and deaths of shape (bar, 2), as
            `persistence_diagrams` returns them. Endless bars are left out.
        ax: Where to draw.

    Examples:
        >>> ax = persistence([[[0, 0.4], [0, np.inf]], [[0.5, 0.9]]])
        >>> [text.get_text() for text in ax.get_legend().get_texts()]
        ['H0: clusters', 'H1: loops']
    """
    finite = [_finite(bars) for bars in diagrams]
    ax = axes_or_new(ax)
    for dimension, bars in enumerate(finite):
        ax.plot(
            *bars.T,
            "o",
            markersize=2.5,
            markeredgewidth=0,
            alpha=0.7,
            color=colour(dimension),
            label=_FEATURES.get(dimension, f"H{dimension}"),
            rasterized=len(bars) > MAX_VECTOR_MARKS,
        )
    top = max((bars.max(initial=0) for bars in finite), default=0) or 1
    ax.update_datalim([(0, 0), (top, top)])
    ax.axline((0, 0), (top, top), color=GREY, linewidth=0.7, zorder=0)
    ax.set(xlabel="birth", ylabel="death")
    legend(ax, loc="lower right", markerscale=2)
    return ax


def _finite(bars: Any) -> np.ndarray:
    array = as_array(bars).astype(float)
    if array.size and array.shape[1:] != (2,):
        raise InputError(f"Bars are births and deaths of shape (bar, 2), not {array.shape}.")
    array = array.reshape(-1, 2)
    return array[np.isfinite(array).all(axis=1)]


def _classes(labels: Any, count: int) -> dict[str, np.ndarray]:
    """The members of each class, with class 2 before class 10 even if the labels are text."""
    if labels is None:
        return {}
    labels = as_labels(labels)
    if labels.shape != (count,):
        raise InputError(f"There are {count} stimuli, but the labels have shape {labels.shape}.")
    names = np.unique(labels).tolist()
    names.sort(key=lambda name: len(name) if isinstance(name, str) and name.isdigit() else np.inf)
    return {str(name) or "no label": np.flatnonzero(labels == name) for name in names}
