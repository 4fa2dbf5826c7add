"""The recurrent layer drawn as a feedforward autoencoder with skip connections."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import FancyArrowPatch
from numpy.typing import ArrayLike

from .canvas import COLOURS, GREY, panels, styled

ROLES = ("encoding", "", "bottleneck", "", "decoding")
ARROWS = {"to the next layer": "#1c2128", "skip, forward": COLOURS[0], "skip, backward": GREY}
NODE_RADIUS_PT = 15
WIDEST_ARROW_PT = 4


@styled
def layer_figure(networks: Mapping[str, tuple[Sequence[int], ArrayLike]]) -> Figure:
    """Five-layer diagrams, each given as `(layer sizes, 5×5 synapse counts [post, pre])`.

    An arrow's width is in proportion to its count, on one scale for all the panels.
    """
    figure, axes = panels(networks, columns=2, height_in=3.0)
    between_layers = [np.asarray(counts) * (1 - np.eye(5)) for _, counts in networks.values()]
    largest = np.max(between_layers)
    for ax, (sizes, _), counts in zip(axes, networks.values(), between_layers, strict=True):
        for post, pre in np.argwhere(counts).tolist():
            _draw_arrow(ax, pre, post, WIDEST_ARROW_PT * counts[post, pre] / largest)
        for layer, size in enumerate(sizes):
            _draw_layer(ax, layer, size)
        ax.set(xlim=(-0.5, 4.5), ylim=(-1.15, 1.15), xticks=range(5), xticklabels=ROLES, yticks=[])
        ax.tick_params(length=0)
        ax.spines[:].set_visible(False)
    figure.legend(
        [Line2D([], [], color=colour, linewidth=2) for colour in ARROWS.values()],
        list(ARROWS),
        title=f"widest arrow: {largest:,.0f} synapses",
        loc="outside lower center",
        ncols=3,
    )
    return figure


def _draw_layer(ax: Axes, layer: int, size: int) -> None:
    colour = COLOURS[1] if ROLES[layer] == "bottleneck" else "#1c2128"
    ax.plot(layer, 0, "o", markersize=2 * NODE_RADIUS_PT, color=colour, zorder=3)
    ax.text(layer, 0, f"L{layer + 1}\n{size}", ha="center", va="center", color="white", size=8)


def _draw_arrow(ax: Axes, pre: int, post: int, width_pt: float) -> None:
    """Straight to the next layer; otherwise an arc, above if forward and below if backward."""
    straight, forward, backward = ARROWS.values()
    is_next = post == pre + 1
    arrow = FancyArrowPatch(
        (pre, 0),
        (post, 0),
        arrowstyle="-|>",
        connectionstyle=f"arc3,rad={0 if is_next else -0.5}",
        color=straight if is_next else forward if post > pre else backward,
        linewidth=width_pt,
        mutation_scale=8,
        shrinkA=NODE_RADIUS_PT,
        shrinkB=NODE_RADIUS_PT,
        joinstyle="miter",
    )
    ax.add_patch(arrow)
