"""A study's own figures: its answer, the paper's Figures 1, 3 and 4, and grids."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import CenteredNorm
from matplotlib.figure import Figure

from lava_rsnn import plot
from lava_rsnn.analysis import Estimate, mean_interval
from lava_rsnn.network.network import Network
from lava_rsnn.plot.axes import (
    GREY,
    colour,
    heat_map,
    literal,
    name_ticks,
    number_cells,
    whole_ticks,
)
from lava_rsnn.plot.findings import headline
from lava_rsnn.study import paper
from lava_rsnn.study.results import PerRepeat, Results

from .canvas import one_legend, one_scale, panels, styled
from .representation_figures import Chart


def answer_charts(results: Results) -> list[Chart]:
    charts: list[Chart] = [("Accuracy", len(results.models), partial(plot.accuracy, results))]
    if pairs := headline(results):
        title = "RTD between models" + ", at equal activity" * any(each.code for each in pairs)
        charts.insert(0, (title, len(pairs), partial(plot.rtd_groups, results)))
    return charts


@styled()
def parameter_figure(results: Results, networks: Mapping[str, Network]) -> Figure | None:
    """The distributions of synaptic and neuronal parameters, by model. One value is a line."""
    values: dict[str, dict[str, np.ndarray]] = {}
    for model, network in networks.items():
        for title, each in _parameters(network).items():
            values.setdefault(title, {})[model] = each
    if not values:
        return None
    figure, axes = panels(values, 4, 1.3)
    for ax, by_model in zip(axes, values.values(), strict=True):
        low, high = np.quantile(np.concatenate(list(by_model.values())), [0, 0.995])
        first, *others = by_model.values()
        is_shared = 0 < sum(np.array_equal(first, each) for each in others) == len(networks) - 1
        for model, each in by_model.items():
            style = {"color": GREY, "label": "every model"} if is_shared else _style(results, model)
            if np.ptp(each):
                counts, edges = np.histogram(each, 30, (low, high))
                ax.stairs(counts / len(each), edges, **style)
            else:
                ax.axvline(each[0], linestyle="--", linewidth=1, **style)
        ax.set(ylim=(0, None), yticks=[])
        ax.spines["left"].set_visible(False)
        ax.locator_params(axis="x", nbins=3)
    one_legend(figure, axes)
    return figure


def _parameters(network: Network) -> dict[str, np.ndarray]:
    neurons, values = network.circuit.neurons, {}
    if network.plasticity and len(network.plasticity.synapses):
        rule, learned = network.plasticity.rule, network.plasticity.synapses
        values = {
            "τ₊ (ms)": rule.tau_plus_ms,
            "τ₋ (ms)": rule.tau_minus_ms,
            "η₊": rule.eta_plus,
            "η₋": rule.eta_minus,
            "weight / upper bound": network.circuit.weights.data[learned] / rule.w_max,
        }
    values |= {
        "membrane τ (ms)": neurons.tau_membrane_ms,
        "synaptic τ (ms)": neurons.tau_synapse_ms,
        "threshold": neurons.threshold,
    }
    return {name: v[np.isfinite(v)] for name, v in values.items() if np.isfinite(v).any()}


@styled()
def sweep_figure(results: Results, setting: str) -> Figure:
    """RTD in each layer for each pair, and accuracy. A pair has the colours of both its models."""
    points = [point for point in results.sweep if setting in point.changes]
    numeric = all(type(point.changes[setting]) in (int, float) for point in points)
    points.sort(key=lambda point: point.changes[setting] if numeric else 0)
    x = [p.changes[setting] if numeric else str(p.changes[setting]) for p in points]
    layers = list(dict.fromkeys(each.layer for point in points for each in point.divergences))
    titles = ["RTD, all neurons" if layer == "all" else f"RTD at {layer}" for layer in layers]
    figure, axes = panels([*titles, "Accuracy"], 3 if len(layers) == 2 else 2, 2.3)
    for index, model in enumerate(results.models):
        accuracy = [100 * np.array(point.accuracy[model]) for point in points]
        style = _style(results, model) | {"marker": "s"}
        _curve(
            axes[-1], _places(x, index, len(results.models)), accuracy, ls="-" * numeric, **style
        )
    for ax, layer in zip(axes, layers, strict=False):
        cells = [{d.names: d for d in point.divergences if d.layer == layer} for point in points]
        pairs = dict.fromkeys(pair for cell in cells for pair in cell)
        for index, pair in enumerate(pairs):
            first, second = (_style(results, model)["color"] for model in pair)
            style = {"color": first, "mfcalt": second, "fillstyle": "left", "mew": 0, "ms": 5.5}
            style |= {"label": literal(results.pair_title(pair), 40), "gapcolor": second}
            values = [cell[pair].same_seed if pair in cell else [] for cell in cells]
            _curve(ax, _places(x, index, len(pairs)), values, ls="--" * numeric, **style)
        _rtd_axis(ax)
    _percent_axis(axes[-1])
    for ax in axes:
        ax.set_xlabel(literal(setting, 36))
        if not numeric:
            name_ticks(ax.xaxis, x)
    one_legend(figure, [axes[-1], *axes[:-1]])
    return figure


def grid_subject(results: Results) -> str:
    """The model whose gaps to the others are drawn."""
    return paper.SUBJECT if paper.SUBJECT in results.models else next(iter(results.models))


@styled()
def grid_figure(results: Results) -> Figure | None:
    """One model's accuracy less each other's. The last setting runs across, and the rest down."""
    subject, names = grid_subject(results), list(results.grid[0].changes)
    rivals = [model for model in results.models if model != subject]
    if not rivals:
        return None
    places = [[str(point.changes[name]) for name in names] for point in results.grid]
    cells = {(", ".join(p[:-1]), p[-1]): at for p, at in zip(places, results.grid, strict=True)}
    rows, columns = (list(dict.fromkeys(side)) for side in zip(*cells, strict=True))
    titles = [f"{results.titles[subject]} minus {results.titles[rival]}" for rival in rivals]
    across = 2 if len(columns) > 4 or len(rivals) in (1, 2, 4) else 3
    figure, axes = panels(titles, across, min(1 + 0.3 * len(rows), 5))
    limit = max(100 * abs(at.gaps[subject][rival].value) for at in results.grid for rival in rivals)
    style = {"cmap": "RdBu", "norm": CenteredNorm(halfrange=max(limit, 5)), "aspect": "auto"}
    for ax, rival in zip(axes, rivals, strict=True):
        gaps = [[cells[r, column].gaps[subject][rival] * 100 for column in columns] for r in rows]
        values = np.array([[gap.value for gap in row] for row in gaps])
        image = heat_map(ax, values, "points" if ax is axes[-1] else None, **style)
        number_cells(image, [[_starred(gap) for gap in row] for row in gaps])
        name_ticks(ax.xaxis, columns)
        name_ticks(ax.yaxis, rows)
        ax.set(xlabel=literal(names[-1], 36), ylabel="\n".join(map(literal, names[:-1])))
        ax.yaxis.label.set_fontsize(7)
        ax.xaxis.label.set_fontsize(7)
        ax.spines[:].set_visible(False)
    return figure


def _starred(gap: Estimate) -> str:
    return f"{round(gap.value, 1) + 0:+.1f}" + "*" * ((gap.low or 0) > 0 or (gap.high or 0) < 0)


@styled()
def epoch_figure(results: Results) -> Figure:
    """Accuracy by epoch beside the paper's model's, and the RTD between its L3 and each other's."""
    subject = results.titles.get(paper.SUBJECT)
    has_rtd = any(each.rtd for each in results.epochs)
    figure, axes = panels(["Accuracy"] + [f"RTD at L3 to {subject}"] * has_rtd, 2, 2.2)
    for model in results.models:
        if epochs := [each for each in results.epochs if each.model == model]:
            x, style = [each.epoch for each in epochs], _style(results, model)
            _curve(axes[0], x, [100 * np.array(each.accuracy) for each in epochs], **style)
            if has_rtd:
                _curve(axes[1], x, [each.rtd for each in epochs], **style)
    if subject:
        level = 100 * np.mean(results.accuracy[paper.SUBJECT])
        axes[0].axhline(level, linestyle="--", linewidth=1, **_style(results, paper.SUBJECT))
    _percent_axis(axes[0])
    if has_rtd:
        _rtd_axis(axes[1])
    for ax in axes:
        ax.set_xlabel("epoch")
        whole_ticks(ax.xaxis)
    one_scale(axes, "x")
    one_legend(figure, axes)
    return figure


def _style(results: Results, model: str) -> dict[str, Any]:
    """A model has one colour in every figure."""
    index = list(results.models).index(model)
    return {"color": colour(index), "label": literal(results.titles[model])}


def _curve(ax: Axes, x: Sequence, repeats: Sequence[PerRepeat | np.ndarray], **style: Any) -> None:
    """Means over repeats with their 95% intervals."""
    if not any(map(len, repeats)):
        return
    estimates = [mean_interval(values if len(values) else [np.nan]) for values in repeats]
    mean, low, high = np.array([(e.value, e.low, e.high) for e in estimates], dtype=float).T
    style = {"marker": "o", "ms": 3.5, "linewidth": 1.1, **style}
    ax.plot(x, mean, **style)
    ax.vlines(x, low, high, style["color"], linewidth=1, alpha=0.35)


def _places(x: Sequence, index: int, count: int) -> Sequence:
    """Numbers stand where they are. At a named value, the `count` series stand side by side."""
    shift = 0.7 * ((index + 0.5) / count - 0.5)
    return [place + shift for place in range(len(x))] if isinstance(x[0], str) else x


def _rtd_axis(ax: Axes) -> None:
    ax.set(ylabel="RTD", ylim=(0, 1.05 * ax.get_ylim()[1]))


def _percent_axis(ax: Axes) -> None:
    low, high = ax.get_ylim()
    ax.set(ylabel="test accuracy (%)", ylim=(max(low, 0), min(high, 101)))
