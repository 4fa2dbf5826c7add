"""Figures of how representations differ: heat maps and cross-barcodes."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from lava_rsnn.analysis import Estimate

from .canvas import COLOURS, PAGE_WIDTH_IN, panels, shortened, styled

MAX_NUMBERED_ROWS = 16
MAX_NAMED_ROWS = 60
BARS_SHOWN = 40


@styled
def heat_map(matrix: ArrayLike, names: Sequence[str], label: str = "RTD") -> Figure:
    """A square matrix of divergences, on a scale from 0. Missing values are left grey."""
    values = np.asarray(matrix, dtype=float)
    side_in = min(2.6 + 0.36 * len(names), PAGE_WIDTH_IN - 1.2)
    figure = Figure(figsize=(side_in + 1.2, side_in), layout="constrained")
    ax = figure.add_subplot(facecolor="#d8dee4")
    largest = np.nanmax(values, initial=0) or 1
    image = ax.imshow(values, cmap="Blues", vmin=0, vmax=largest, interpolation="none")
    figure.colorbar(image, label=label, shrink=0.7)
    ticks = range(0, len(names), 1 + len(names) // MAX_NAMED_ROWS)
    texts = [shortened(names[tick]) for tick in ticks]
    ax.set_xticks(ticks, texts, rotation=45, ha="right", rotation_mode="anchor")
    ax.set_yticks(ticks, texts)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(False)
    if len(names) <= MAX_NUMBERED_ROWS:
        for row, column in np.argwhere(np.isfinite(values)).tolist():
            value = values[row, column]
            text = f"{value:.2f}" if largest < 10 else f"{value:.1f}"
            colour = "white" if value > 0.6 * largest else "black"
            ax.text(column, row, text, ha="center", va="center", color=colour, in_layout=False)
    return figure


@styled
def barcode_figure(barcodes: Mapping[str, tuple[NDArray, NDArray]]) -> Figure:
    """The longest bars of cross-barcodes, each given as `(births, deaths)` under its title."""
    figure, axes = panels(barcodes, height_in=2.4, share=True)
    for ax, (births, deaths) in zip(axes, barcodes.values(), strict=True):
        longest = np.argsort(births - deaths, kind="stable")[:BARS_SHOWN]
        ax.hlines(-np.arange(len(longest)), births[longest], deaths[longest], color=COLOURS[0])
        total = f"total length {np.sum(deaths - births):.2f}"
        ax.set(yticks=[], xlabel="scaled distance")
        ax.set_ylabel(f"longest {len(longest)} of {len(births):,} bars\n{total}")
        ax.locator_params(axis="x", nbins=5)
    return figure


@styled
def chance_figure(rows: Sequence[tuple[str, Estimate, float]]) -> Figure:
    """Each `(name, RTD, chance level)` on the scale from 0 to chance."""
    names, estimates, levels = zip(*rows, strict=True)
    figure = Figure(figsize=(PAGE_WIDTH_IN, 1.0 + 0.22 * len(rows)), layout="constrained")
    ax = figure.add_subplot()
    places = range(len(rows))
    values, lows, highs = np.array([(e.value, e.low, e.high) for e in estimates], dtype=float).T
    ax.barh(places, levels, height=0.6, color="#d8dee4", label="from 0 to the chance level")
    ax.errorbar(
        values, places, xerr=[values - lows, highs - values], fmt="o", ms=4, label="RTD", zorder=3
    )
    ax.set(xlim=(0, None), ylim=(len(rows) - 0.4, -0.6), yticks=places, yticklabels=names)
    ax.set_xlabel("RTD")
    ax.tick_params(axis="y", length=0)
    figure.legend(loc="outside upper right", ncols=2)
    return figure
