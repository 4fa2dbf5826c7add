"""The page that reports a comparison."""

from itertools import zip_longest

import numpy as np
from matplotlib.figure import Figure

from lava_rsnn.analysis import (
    LAYER_NAMES,
    Comparison,
    Pair,
    Representation,
    persistence_diagrams,
    tsne,
)
from lava_rsnn.analysis.comparison import verdicts
from lava_rsnn.foundation.progress import Track, untracked

from . import comparison_tables as tables
from .canvas import shortened
from .divergence_figures import barcode_figure, chance_figure, heat_map
from .layer_figure import layer_figure
from .page import render_page
from .representation_figures import embedding_figure, persistence_figure, raster_figure

# The tables cover everything. Figures stop where a reader would.
MAX_SOURCES_DRAWN = 6
MAX_PAIRS_EXPLAINED = 3
MAX_PAIRS_DRAWN = 45
MAX_STIMULI_DRAWN = 500


def comparison_page(comparison: Comparison, track: Track = untracked) -> str:
    drawn = _drawn_sources(comparison)
    least_alike = sorted(comparison.pairs, key=lambda pair: -pair.relative)
    explained = [pair for pair in least_alike[:MAX_PAIRS_EXPLAINED] if pair.bars]
    labels = comparison.stimuli.labels
    spikes = {each.name: each.traces for each in drawn if each.traces}
    graphs = {
        each.name: ([len(each.layers[name]) for name in LAYER_NAMES], each.layers.connections)
        for each in drawn
        if each.layers
    }
    return render_page(
        "comparison.html",
        comparison=comparison,
        tables=tables,
        verdicts=verdicts,
        guessing=None if labels is None else verdicts.guessing_accuracy(labels),
        against_chance=_against_chance(comparison),
        heat_map=heat_map(comparison.rtd, comparison.names) if len(comparison.pairs) > 3 else None,
        explained=[(pair, _barcodes(pair)) for pair in explained],
        between_layers=_between_layers(comparison, drawn),
        five_layers=layer_figure(graphs) if graphs else None,
        n_drawn=len(drawn),
        rasters=raster_figure(spikes) if spikes else None,
        **_shapes(comparison, drawn, track),
    )


def _drawn_sources(comparison: Comparison) -> list[Representation]:
    """Groups take turns, so that each is shown."""
    groups = comparison.design.groups or comparison.names
    members = [np.flatnonzero(np.array(groups) == group) for group in dict.fromkeys(groups)]
    in_turns = [index for turn in zip_longest(*members) for index in turn if index is not None]
    return [comparison.representations[index] for index in sorted(in_turns[:MAX_SOURCES_DRAWN])]


def _against_chance(comparison: Comparison) -> Figure | None:
    rows = [
        (" and ".join(map(shortened, pair.names)), pair.rtd, pair.chance.level)
        for pair in comparison.pairs
        if pair.chance
    ]
    return chance_figure(rows) if 0 < len(rows) <= MAX_PAIRS_DRAWN else None


def _barcodes(pair: Pair) -> Figure:
    directions = zip([pair.names, pair.names[::-1]], pair.barcodes, strict=True)
    return barcode_figure(
        {
            f"joined in {close}\napart in {apart}": (bars.births, bars.deaths)
            for (apart, close), bars in directions
        }
    )


def _between_layers(comparison: Comparison, drawn: list[Representation]) -> Figure | None:
    if comparison.layers is None:
        return None
    layers, names = comparison.layers.layers, [each.name for each in drawn]
    shown = [index for index, (name, _) in enumerate(layers) if name in names]
    matrix = comparison.layers.rtd[np.ix_(shown, shown)]
    return heat_map(matrix, [" ".join(layers[index]) for index in shown])


def _shapes(comparison: Comparison, drawn: list[Representation], track: Track) -> dict[str, object]:
    """Each representation's embedding and persistence diagram."""
    seed, labels = comparison.options.seed, comparison.stimuli.labels
    sample = np.random.default_rng(seed).permutation(len(comparison.stimuli))[:MAX_STIMULI_DRAWN]
    points, diagrams = {}, {}
    for each in track(drawn, "Figures", len(drawn)):
        distances = each.filtration.matrix[np.ix_(sample, sample)] / each.filtration.scale
        points[each.name] = tsne(distances, seed)
        diagrams[each.name] = persistence_diagrams(distances)
    return {
        "n_points": len(sample),
        "embeddings": embedding_figure(points, None if labels is None else labels[sample]),
        "diagrams": persistence_figure(diagrams, one_scale=True),
    }
