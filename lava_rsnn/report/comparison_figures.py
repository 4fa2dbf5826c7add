"""What a comparison's page draws. Tables cover everything, and figures stop where readers do."""

from functools import partial
from itertools import zip_longest
from typing import Any

import numpy as np

from lava_rsnn import plot
from lava_rsnn.analysis import Comparison, Representation, persistence_diagrams, tsne
from lava_rsnn.foundation.progress import Track
from lava_rsnn.plot.axes import shortened

from .representation_figures import Chart

MAX_SOURCES_DRAWN = 6
MAX_PAIRS_EXPLAINED = 3
MAX_PAIRS_DRAWN = 15
MAX_CURVES_DRAWN = 6
MAX_STIMULI_DRAWN = 500


def comparison_figures(comparison: Comparison, track: Track) -> dict[str, Any]:
    """What goes into each figure, by its name in the template."""
    drawn, labels, seed = _drawn(comparison), comparison.stimuli.labels, comparison.options.seed
    sample = comparison.stimuli.sample(MAX_STIMULI_DRAWN, seed)
    matrices = {
        each.name: each.filtration.matrix[np.ix_(sample, sample)] / each.filtration.scale
        for each in drawn
    }
    points, diagrams = {}, {}
    for name, matrix in track(matrices.items(), "Figures", len(matrices)):
        points[name], diagrams[name] = tsne(matrix, seed), persistence_diagrams(matrix)
    least_alike = sorted(comparison.pairs, key=lambda pair: -pair.relative)
    return {
        "charts": _charts(comparison),
        "explained": [pair for pair in least_alike[:MAX_PAIRS_EXPLAINED] if pair.bars],
        "rasters": {each.name: each.traces for each in drawn if each.traces},
        "labels": None if labels is None else labels[sample],
        "n_points": len(sample),
        "matrices": matrices,
        "points": points,
        "diagrams": diagrams,
        "layers": {each.name: each.layers for each in drawn if each.layers},
        "between_layers": _between_layers(comparison, list(matrices)),
    }


def _charts(comparison: Comparison) -> dict[str, list[Chart]]:
    """In the order of the answer, so that the first kind is the one to show it."""
    charts: dict[str, list[Chart]] = {}
    if groups := comparison.groups:
        charts["groups"] = [("", len(groups), partial(plot.rtd_groups, groups))]
    if slid := list(dict.fromkeys(each.names for each in comparison.time_course)):
        charts["over-time"] = [
            (
                " – ".join(shortened(name, 20) for name in names),
                5,
                partial(plot.rtd_over_time, comparison, names),
            )
            for names in slid[:MAX_CURVES_DRAWN]
        ]
    if len(comparison.pairs) <= MAX_PAIRS_DRAWN:
        charts["pairs"] = [("", len(comparison.pairs), partial(plot.rtd_pairs, comparison))]
    return charts


def _drawn(comparison: Comparison) -> list[Representation]:
    """Groups take turns, so that each is shown."""
    groups = comparison.design.groups or comparison.names
    members = [np.flatnonzero(np.array(groups) == group) for group in dict.fromkeys(groups)]
    in_turns = [index for turn in zip_longest(*members) for index in turn if index is not None]
    return [comparison.representations[index] for index in sorted(in_turns[:MAX_SOURCES_DRAWN])]


def _between_layers(comparison: Comparison, names: list[str]) -> tuple[Any, list[str]] | None:
    if comparison.layers is None:
        return None
    layers = comparison.layers.layers
    shown = [index for index, (name, _) in enumerate(layers) if name in names]
    return comparison.layers.rtd[np.ix_(shown, shown)], [" ".join(layers[i]) for i in shown]
