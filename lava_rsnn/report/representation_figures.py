"""Figures of single representations. Each takes one entry per panel, keyed by its title."""

import math
from collections.abc import Mapping, Sequence

import matplotlib
import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike, NDArray

from lava_rsnn.analysis import Traces

from .canvas import COLOURS, GREY, panels, shortened, styled

MAX_COLOURED_CLASSES = 20


@styled
def raster_figure(traces: Mapping[str, Traces], trial: int = 0) -> Figure:
    """The spikes of one trial."""
    figure, axes = panels(traces, height_in=2.4)
    for ax, recording in zip(axes, traces.values(), strict=True):
        spikes = slice(*recording.offsets[trial : trial + 2])
        ax.plot(
            recording.time_ms[spikes],
            recording.neuron[spikes],
            "|",
            color="black",
            markersize=float(np.clip(110 / recording.n_neurons, 1, 8)),
            markeredgewidth=0.7,
            rasterized=True,
        )
        ax.set(xlim=(0, recording.duration_ms), ylim=(-0.5, recording.n_neurons - 0.5))
        ax.set(xlabel="time (ms)", ylabel="neuron")
        ax.locator_params(axis="x", nbins=5)
        ax.yaxis.set_major_locator(MaxNLocator(4, integer=True, min_n_ticks=1))
    return figure


@styled
def embedding_figure(points: Mapping[str, NDArray], labels: ArrayLike | None = None) -> Figure:
    """Stimuli as `(stimulus, 2)` points, coloured by class where there are few enough classes."""
    figure, axes = panels(points, height_in=3.0)
    names, classes = np.unique([] if labels is None else labels, return_inverse=True)
    coloured = 0 < len(names) <= MAX_COLOURED_CLASSES
    palette = matplotlib.colormaps["tab10" if len(names) <= 10 else "tab20"]
    colours = palette(classes) if coloured else COLOURS[0]
    for ax, xy in zip(axes, points.values(), strict=True):
        size = np.clip(4000 / len(xy), 3, 30)
        ax.scatter(xy[:, 0], xy[:, 1], color=colours, s=size, linewidths=0, rasterized=True)
        ax.set(xticks=[], yticks=[])
        ax.set_aspect("equal", adjustable="datalim")
        ax.spines[:].set(visible=True, color="#d8dee4")
    if coloured:
        keys = [Line2D([], [], marker="o", ls="", color=palette(i)) for i in range(len(names))]
        texts = [shortened(name, 16) for name in names]
        room = int(10 * figure.get_figwidth() / (max(map(len, texts)) + 6))
        columns = math.ceil(len(keys) / math.ceil(len(keys) / room))  # Rows of even length.
        legend = figure.legend(
            keys,
            ["class"] * len(keys),
            loc="outside lower center",
            ncols=columns,
            handletextpad=0,
            columnspacing=1,
        )
        # Set afterwards, because a legend leaves out a label that starts with an underscore.
        for entry, text in zip(legend.get_texts(), texts, strict=True):
            entry.set_text(text)
    return figure


@styled
def persistence_figure(
    diagrams: Mapping[str, Sequence[NDArray]], one_scale: bool = False
) -> Figure:
    """Persistence diagrams: `(bar, 2)` births and deaths per dimension. Only finite bars show."""
    figure, axes = panels(diagrams, height_in=3.0)
    finite = [[bars[np.isfinite(bars[:, 1])] for bars in each] for each in diagrams.values()]
    tops = [1.05 * np.vstack(each).max(initial=0) or 1 for each in finite]
    tops = [max(tops)] * len(tops) if one_scale else tops
    for ax, diagram, top in zip(axes, finite, tops, strict=True):
        for bars, name in zip(diagram, ["H0: clusters", "H1: loops", "H2: voids"], strict=False):
            ax.plot(*bars.T, ".", markersize=4, alpha=0.6, label=name, rasterized=True)
        ax.plot([0, top], [0, top], color=GREY, linewidth=0.7, zorder=0)
        ax.set(xlim=(-0.03 * top, top), ylim=(0, top), xlabel="birth", ylabel="death")
        ax.locator_params(nbins=4)
    axes[0].legend(loc="lower right", handletextpad=0, markerscale=2)
    return figure
