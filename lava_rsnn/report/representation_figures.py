"""The figures that reports share. Most take an entry for each panel, by title, and may get none."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from lava_rsnn import plot
from lava_rsnn.analysis import Barcode, Layers, Traces
from lava_rsnn.plot.findings import Row, rtd_rows
from lava_rsnn.plot.synapses import between_layers

from .canvas import WIDTH_IN, one_legend, one_scale, panels, styled
from .comparison_tables import distance_title

if TYPE_CHECKING:
    from lava_rsnn.loihi.fit import LoihiFit

Chart = tuple[str, int, Callable[..., Axes]]
"""A title, a height in rows, and a function that draws on its `ax`."""

ROW_IN = 0.34


@styled()
def answer_figures(charts: Sequence[Chart]) -> tuple[Figure | None, Figure | None]:
    """The charts two abreast, and again one above another for a phone."""
    if not charts:
        return None, None
    titles, counts, draws = zip(*charts, strict=True)
    heights_in = [0.95 + ROW_IN * count for count in counts]
    wide, wide_axes = panels(titles, min(2, len(charts)), max(heights_in))
    narrow, narrow_axes = panels(titles, 1, float(np.mean(heights_in)), WIDTH_IN / 2)
    narrow_axes[0].get_gridspec().set_height_ratios(np.add(counts, 1))  # type: ignore[union-attr]
    for draw, count, ax, narrow_ax in zip(draws, counts, wide_axes, narrow_axes, strict=True):
        draw(ax=ax)
        draw(ax=narrow_ax)
        if count < max(counts) - 2:  # Its rows keep their height, and leave room below.
            ax.set(box_aspect=ROW_IN * (count + 1) / (0.47 * WIDTH_IN), anchor="N")
    return wide, narrow


def fit_figures(fit: "LoihiFit") -> tuple[Figure | None, Figure | None]:
    """Accuracy before and after an export, and how far the representation moved."""
    accuracy = {
        "floating point": fit.accuracy.floating_point,
        "fixed point, original readout": fit.accuracy.fixed_point,
        "fixed point, refitted readout": fit.accuracy.refitted,
    }
    rows = [
        Row(
            [distance_title(d.distance)],
            d.rtd,
            d.chance.level if d.chance else None,
            None,
            f"{d.relative:.0%} of chance",
        )
        for d in fit.divergences
    ]
    charts: list[Chart] = [("Accuracy", 3, partial(plot.accuracy, accuracy))]
    return answer_figures(
        charts + [("RTD to the original", 3, partial(rtd_rows, rows))] * bool(rows)
    )


def _figure_of(
    entries: Mapping[str, Any],
    draw: Callable[..., Axes],
    columns: int,
    height_in: float,
    *same_scale: str,
    **legend: Any,
) -> Figure | None:
    if not entries:
        return None
    with styled():
        figure, axes = panels(entries, columns, height_in)
        for ax, entry in zip(axes, entries.values(), strict=True):
            draw(entry, ax=ax)
        one_scale(axes, *same_scale)
        one_legend(figure, axes, **legend)
    return figure


def _columns(entries: Mapping[str, Any]) -> int:
    return 4 if len(entries) == 4 or len(entries) > 6 else 3


def raster_figure(traces: Mapping[str, Traces]) -> Figure | None:
    """The spikes of the first trial."""
    return _figure_of(traces, plot.raster, 2 if len(traces) in (2, 4) else 3, 1.7)


def distance_figure(matrices: Mapping[str, np.ndarray], labels: Any) -> Figure | None:
    draw = partial(plot.distances, labels=labels, colorbar=None)
    return _figure_of(matrices, draw, _columns(matrices), WIDTH_IN / _columns(matrices))


def embedding_figure(points: Mapping[str, np.ndarray], labels: Any) -> Figure | None:
    draw, columns = partial(plot.embedding, labels=labels), _columns(points)
    return _figure_of(points, draw, columns, 0.95 * WIDTH_IN / columns, handletextpad=0)


def persistence_figure(diagrams: Mapping[str, Sequence[np.ndarray]]) -> Figure | None:
    return _figure_of(diagrams, plot.persistence, _columns(diagrams), 1.9, "x", "y")


def barcode_figure(pairs: Mapping[tuple[str, str], tuple[Barcode, Barcode]]) -> Figure | None:
    """Each pair's `rtd_barcodes`, with a row for each direction where there are several pairs."""
    barcodes = {
        f"joined in {names[1 - side]}\napart in {names[side]}": both[side]
        for side in (0, 1)
        for names, both in pairs.items()
    }
    return _figure_of(barcodes, plot.barcode, max(len(pairs), 2), 1.9, "x")


def layer_figure(networks: Mapping[str, Layers]) -> Figure | None:
    widest = max((between_layers(each).max() for each in networks.values()), default=0)
    draw, title = partial(plot.layers, widest=widest), f"widest arrow: {widest:,} synapses"
    return _figure_of(networks, draw, 2, 1.8, title=title, title_fontsize=7)


@styled()
def rtd_matrix_figure(matrix: np.ndarray, names: Sequence[str]) -> Figure:
    side_in = min(2.2 + 0.3 * len(names), WIDTH_IN - 0.8)
    figure, [ax] = panels([""], 1, side_in, side_in + 0.8)
    plot.distances(matrix, names=names, colorbar="RTD", ax=ax)
    return figure
