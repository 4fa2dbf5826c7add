"""The paper's Figures 1, 3 and 4. Bands are 95% intervals of the mean over repeats."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from lava_rsnn.analysis import mean_interval
from lava_rsnn.network.network import Network
from lava_rsnn.study import paper
from lava_rsnn.study.results import PerRepeat, Results

from .canvas import COLOURS, panels, styled
from .study_tables import pair_title


def _colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


@styled
def parameter_figure(networks: dict[str, Network]) -> Figure:
    """Figure 1: the distributions of synaptic and neuronal parameters. One value is a line."""
    values: dict[str, dict[str, np.ndarray]] = {}
    for model, network in networks.items():
        for title, each in _parameters(network).items():
            values.setdefault(title, {})[model] = each
    figure, axes = panels(values, columns=4, height_in=1.9)
    for ax, by_model in zip(axes, values.values(), strict=True):
        low, high = np.quantile(np.concatenate(list(by_model.values())), [0, 0.995])
        for model, each in by_model.items():
            style: dict[str, Any] = {"color": _colour(list(networks).index(model)), "label": model}
            if np.ptp(each):
                counts, edges = np.histogram(each, 30, (low, high))
                ax.stairs(counts / len(each), edges, **style)
            else:
                ax.axvline(each[0], linestyle="--", linewidth=1, **style)
        ax.set_ylim(bottom=0)
        ax.locator_params(nbins=3)
    for ax in axes[::4]:
        ax.set_ylabel("share")
    _legend(figure, axes)
    return figure


def _parameters(network: Network) -> dict[str, np.ndarray]:
    neurons, values = network.circuit.neurons, {}
    if network.plasticity:
        rule = network.plasticity.rule
        values = {
            "τ₊ (ms)": rule.tau_plus_ms,
            "τ₋ (ms)": rule.tau_minus_ms,
            "η₊": rule.eta_plus,
            "η₋": rule.eta_minus,
            "learned w / upper bound": network.circuit.weights.data[network.plasticity.synapses]
            / rule.w_max,
        }
    return values | {
        "membrane τ (ms), shared": neurons.tau_membrane_ms,
        "synaptic τ (ms), shared": neurons.tau_synapse_ms,
        "threshold after training": neurons.threshold,
    }


@styled
def sweep_figure(results: Results, setting: str) -> Figure:
    """Figure 3, for any swept setting: RTD at L3 and L5 for each pair, and accuracy."""
    points = [point for point in results.sweep if setting in point.changes]
    numeric = all(type(point.changes[setting]) in (int, float) for point in points)
    points.sort(key=lambda point: point.changes[setting] if numeric else 0)
    x = [point.changes[setting] if numeric else str(point.changes[setting]) for point in points]
    figure, axes = panels(
        [*(f"RTD at {layer}" for layer in paper.LAYERS), "accuracy"], height_in=3.3
    )
    for ax, layer in zip(axes, paper.LAYERS, strict=False):
        cells = [{d.names: d for d in point.divergences if d.layer == layer} for point in points]
        for index, pair in enumerate(dict.fromkeys(pair for cell in cells for pair in cell)):
            values = [cell[pair].same_seed if pair in cell else [] for cell in cells]
            _band(ax, x, values, pair_title(results, pair), _colour(index))
        ax.set(ylabel=f"RTD, N = {len(results.data.compared)}", ylim=(0, None))
    for index, model in enumerate(results.accuracy):
        accuracy = [point.accuracy[model] for point in points]
        _band(axes[-1], x, accuracy, results.titles[model], _colour(index), factor=100, marker="s")
    axes[-1].set_ylabel("test accuracy (%)")
    for ax in axes:
        ax.set_xlabel(setting)
    _legend(figure, axes)
    return figure


@styled
def epoch_figure(results: Results) -> Figure:
    """Figure 4: BPRSNN's accuracy, and the RTD between its L3 and HRSNN's, by epoch."""
    subject = results.titles.get(paper.SUBJECT)
    figure, axes = panels(["accuracy"] + [f"RTD at L3, to {subject}"] * bool(subject), columns=2)
    for index, (model, title) in enumerate(results.titles.items()):
        epochs = [each for each in results.epochs if each.model == model]
        x = [each.epoch for each in epochs]
        _band(axes[0], x, [each.accuracy for each in epochs], title, _colour(index), factor=100)
        if subject:
            _band(axes[1], x, [each.rtd for each in epochs], title, _colour(index))
    axes[0].set_ylabel("test accuracy (%)")
    for ax in axes:
        ax.set_xlabel("epoch of backpropagation")
        ax.xaxis.set_major_locator(MaxNLocator(integer=True, min_n_ticks=1))
    _legend(figure, axes)
    return figure


def _band(
    ax: Axes,
    x: Sequence,
    repeats: list[PerRepeat],
    label: str,
    colour: str,
    factor: float = 1,
    marker: str = "o",
) -> None:
    """Means over repeats, with a band along numbers or a bar at each category."""
    if not any(repeats):
        return
    estimates = [vars(mean_interval(values or [np.nan])).values() for values in repeats]
    mean, low, high = factor * np.array([list(each) for each in estimates], dtype=float).T
    if isinstance(x[0], str):
        errors = [mean - low, high - mean]
        ax.errorbar(x, mean, errors, fmt=marker, ms=4, capsize=3, color=colour, label=label)
    else:
        ax.plot(x, mean, marker=marker, markersize=4, color=colour, label=label)
        ax.fill_between(x, low, high, color=colour, alpha=0.15, linewidth=0)


def _legend(figure: Figure, axes: list[Axes]) -> None:
    entries: dict[str, Any] = {}
    for ax in axes:
        handles, labels = ax.get_legend_handles_labels()
        entries |= dict(zip(labels, handles, strict=True))
    figure.legend(list(entries.values()), list(entries), loc="outside lower center", ncols=5)
