"""A network's weights, and the five layers that they make."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle, FancyArrowPatch
from scipy import sparse

from lava_rsnn.analysis import LAYER_NAMES, Layers, as_array
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.processes import Circuit

from .axes import BLUE, GREY, RED, axes_or_new, heat_map, legend, whole_ticks

MAX_PIXELS = 1000
SYNAPSES_FOLLOWED = 40
NODE_RADIUS = 0.27
WIDEST_ARROW_PT = 3.5
_NODE = "#39424e"
_ARROWS = {"to the next layer": _NODE, "skip, forward": BLUE, "skip, backward": "#b4bac2"}


def weights(matrix: Any, *, colorbar: bool = True, ax: Axes | None = None) -> Axes:
    """A weight matrix, with excitation in red and inhibition in blue.

    The colours end at the 99th percentile of the synapses' sizes. Beyond 1,000 rows or columns,
    a pixel is the mean of the synapses in its block.

    Args:
        matrix: `[post, pre]`, dense or sparse; or a `Circuit`, whose inputs stand left of 0.
        colorbar: Whether to add one.
        ax: Where to draw.

    Examples:
        >>> weights(np.random.default_rng(0).normal(size=(20, 30))).images[0].get_size()
        (20, 30)
    """
    n_inputs = matrix.n_inputs if isinstance(matrix, Circuit) else 0
    matrix = matrix.weights if isinstance(matrix, Circuit) else matrix
    matrix = matrix if sparse.issparse(matrix) else as_array(matrix).astype(float)
    if matrix.ndim != 2 or 0 in matrix.shape:
        raise InputError(f"Weights are a matrix, [post, pre], not of shape {matrix.shape}.")
    synapses, (n_post, n_pre) = sparse.coo_array(matrix), matrix.shape
    height, width = min(n_post, MAX_PIXELS), min(n_pre, MAX_PIXELS)
    post, pre = np.array(synapses.coords, np.int64)
    pixel = height * post // n_post * width + width * pre // n_pre
    sums, counts = (np.bincount(pixel, each, height * width) for each in (synapses.data, None))
    pixels = (sums / np.maximum(counts, 1)).reshape(height, width)
    sizes = np.abs(pixels[np.isfinite(pixels) & (pixels != 0)])
    limit = np.quantile(sizes, 0.99) if len(sizes) else 1

    ax = axes_or_new(ax)
    extent = -n_inputs - 0.5, n_pre - n_inputs - 0.5, n_post - 0.5, -0.5
    style = {"cmap": "RdBu_r", "aspect": "auto", "extent": extent}
    heat_map(ax, pixels, "weight" if colorbar else None, vmin=-limit, vmax=limit, **style)
    if n_inputs:
        ax.axvline(-0.5, color=GREY, linewidth=0.8)
    ax.set(xlabel="from neuron" + " (inputs are below 0)" * bool(n_inputs), ylabel="to neuron")
    whole_ticks(ax.xaxis)
    whole_ticks(ax.yaxis)
    return ax


def weight_history(circuits: Sequence[Any], *, ax: Axes | None = None) -> Axes:
    """How the weights that learn move: their median and spread, and 40 of them one by one.

    Args:
        circuits: The `Circuit`s that `train(watch=circuits.append)` collects, or else the weights
            themselves, of shape (snapshot, synapse).
        ax: Where to draw.

    Examples:
        >>> walks = np.random.default_rng(0).normal(size=(10, 200)).cumsum(axis=0)
        >>> weight_history(walks).get_ylabel()
        'weight, of 200 that change'
    """
    history = as_array([c.weights.data if isinstance(c, Circuit) else c for c in circuits])
    if history.ndim < 2 or len(history) < 2:
        raise InputError("A history takes the weights at two or more times.")
    history = history.reshape(len(history), -1)
    changes = (history != history[0]).any(axis=0)
    history = history[:, changes] if changes.any() else history
    followed = np.random.default_rng(0).permutation(history.shape[1])[:SYNAPSES_FOLLOWED]
    low, median, high = np.quantile(history, [0.05, 0.5, 0.95], axis=1)

    ax, time = axes_or_new(ax), np.arange(len(history))
    ax.plot(time, history[:, followed], color=GREY, lw=0.5)[0].set_label("one synapse")
    ax.plot(time, median, color=BLUE, linewidth=2, label="median")
    ax.fill_between(time, low, high, color=BLUE, alpha=0.15, linewidth=0, label="5% to 95%")
    ax.set(xlabel="snapshot", ylabel=f"weight, of {changes.sum():,} that change", xmargin=0)
    whole_ticks(ax.xaxis)
    legend(ax)
    return ax


def layers(found: Layers, *, widest: int | None = None, ax: Axes | None = None) -> Axes:
    """A network as five layers, with their sizes, and arrows for the strong synapses between them.

    Args:
        found: From `five_layers` or `Network.layers`.
        widest: The number of synapses that the widest arrow stands for, to put several plots on
            one scale. By default the most that there are.
        ax: Where to draw.

    Examples:
        >>> from lava_rsnn.analysis import five_layers
        >>> matrix = np.random.default_rng(0).normal(size=(50, 50))
        >>> layers(five_layers(matrix, range(8), range(44, 50))).texts[0].get_text()
        'L1\\n8'
    """
    if not isinstance(found, Layers):
        raise InputError(f"This takes what `five_layers` returns, not a {type(found).__name__}.")
    ax, counts, nodes = axes_or_new(ax), between_layers(found), []
    for place, name in enumerate(LAYER_NAMES):
        fill = RED if name == "L3" else _NODE
        nodes.append(ax.add_patch(Circle((place, 0), NODE_RADIUS, color=fill, zorder=2)))
        text = f"{name}\n{len(found[name])}"
        ax.text(place, 0, text, ha="center", va="center", color="white", size="small")
    straight, forward, backward = _ARROWS.values()
    for post, pre in np.argwhere(counts).tolist():
        arrow = FancyArrowPatch(
            (pre, 0),
            (post, 0),
            arrowstyle="-|>",
            connectionstyle=f"arc3,rad={0 if post == pre + 1 else -0.5}",
            color=straight if post == pre + 1 else forward if post > pre else backward,
            linewidth=WIDEST_ARROW_PT * counts[post, pre] / (widest or counts.max()),
            mutation_scale=7,
            patchA=nodes[pre],
            patchB=nodes[post],
            joinstyle="miter",
            in_layout=False,
        )
        ax.add_artist(arrow)
    for label, shade in _ARROWS.items():
        ax.plot([], [], color=shade, linewidth=2, label=label)
    ax.set(xlim=(-0.4, 4.4), ylim=(-1.1, 1.1), aspect="equal")
    ax.set_axis_off()
    legend(ax, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, frameon=False)
    return ax


def between_layers(found: Layers) -> np.ndarray:
    """The 5×5 counts of strong synapses, `[post, pre]`, without those within a layer."""
    return found.connections * (1 - np.eye(len(LAYER_NAMES), dtype=int))
