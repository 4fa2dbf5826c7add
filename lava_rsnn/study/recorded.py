"""The traces that a study's jobs stored, through the comparison that `compare` makes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, product
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from lava_rsnn.analysis import (
    CompareOptions,
    Design,
    GroupDivergence,
    Layers,
    Representation,
    Stimuli,
    Traces,
    align,
    group_divergences,
    layers_of,
    represent,
    tsne,
    wasserstein_distances,
)
from lava_rsnn.foundation.errors import SilentError
from lava_rsnn.foundation.progress import Track
from lava_rsnn.foundation.threads import thread_map

from . import paper
from .jobs import Jobs
from .results import LayerQuality
from .settings import StudySettings

Represented = dict[str, list[Representation]]
"""For each model, one layer of each repeat under one distance."""


def embedded(traces: Traces) -> np.ndarray:
    """The paper's method: distances in the plane, after t-SNE of the Wasserstein distances."""
    points = tsne(wasserstein_distances(traces))
    return cdist(points, points)


_TESTED = (paper.HEADLINE[1], paper.DISTANCE)
_DISTANCES: dict[str, Any] = {name: name for name in (*_TESTED, "state")} | {"t-SNE": embedded}


@dataclass(frozen=True, eq=False)
class Recorded:
    """Each model's traces and, where all its networks have them, their five layers."""

    settings: StudySettings
    traces: dict[str, list[Traces]]
    layers: dict[str, list[Layers]]

    @classmethod
    def of(cls, jobs: Jobs, settings: StudySettings) -> "Recorded":
        traces, layers = {}, {}
        for name, repeats in jobs.items():
            if repeats[0].model.compared:
                traces[name] = [job.traces() for job in repeats]
                if _have_graphs(traces[name]):
                    with suppress(SilentError):
                        layers[name] = thread_map(layers_of, traces[name])
        return cls(settings, traces, layers)

    def compared(self, track: Track) -> tuple[list[GroupDivergence], list[LayerQuality]]:
        """Every two models, and what is seen in each, for every layer and distance."""
        divergences = []
        qualities = {each: self._make_up(*each) for each in product(self.traces, self._layer_names)}
        views = list(product(self._layer_names, _DISTANCES))
        for layer, distance in track(views, "Measuring RTD", len(views)):
            tested = distance in _TESTED
            seen = self._represented(layer, distance, tested)
            divergences += self._divergences(seen, layer, distance, tested)
            for name, repeats in seen.items():
                _note_what_is_seen(qualities[name, layer], distance, repeats)
        return divergences, list(qualities.values())

    def as_in_figure_3(self) -> Iterator[GroupDivergence]:
        """Every two models by the paper's distance, with no test of their codes."""
        for layer in self._layer_names:
            seen = self._represented(layer, paper.DISTANCE, tested=False)
            yield from self._divergences(seen, layer, paper.DISTANCE, tested=False)

    @property
    def _layer_names(self) -> tuple[str, ...]:
        """A model without recurrent synapses can be compared only over all its neurons."""
        if all(map(_have_graphs, self.traces.values())):
            return paper.LAYERS
        return (*paper.LAYERS, "all")

    @cached_property
    def _stimuli(self) -> Stimuli:
        return align({"": next(iter(self.traces.values()))[0]})

    def _options(self, layer: str, distance: str, shuffled: bool) -> CompareOptions:
        options = CompareOptions.parse({"layer": layer, "distance": _DISTANCES[distance]})
        permutations = self.settings.analysis.permutations if shuffled else 0
        return options.model_copy(update={"permutations": permutations})  # It may be under 19.

    def _represented(self, layer: str, distance: str, tested: bool) -> Represented:
        """The models that have this layer, and of whose networks none is silent in it."""
        options, found = self._options(layer, distance, shuffled=tested), {}

        def of_network(network: tuple[str, int]) -> Representation:
            name, repeat = network
            layers = self.layers[name][repeat] if name in self.layers else None
            return represent("", self.traces[name][repeat], self._stimuli, options, layers)

        for name in self.traces if layer == "all" else self.layers:
            with suppress(SilentError):
                found[name] = thread_map(of_network, product([name], range(self.settings.repeats)))
        return found

    def _divergences(
        self, seen: Represented, layer: str, distance: str, tested: bool
    ) -> list[GroupDivergence]:
        if len(seen) < 2:
            return []
        groups, seeds = zip(*product(seen, self.settings.seeds), strict=True)
        sources, design = list(chain(*seen.values())), Design(groups, groups, seeds)
        options = self._options(layer, distance, shuffled=True)
        found = group_divergences(sources, design, self._stimuli, options, tested=tested)
        return [replace(each, distance=distance) for each in found]

    def _make_up(self, name: str, layer: str) -> LayerQuality:
        """What the layer is made of, in each repeat in which it has neurons."""
        quality = LayerQuality(name, layer, neighbour_accuracy={}, inhibitory_share=[])
        control = self.layers.get(paper.CONTROL) if name != paper.CONTROL else None
        for repeat, layers in enumerate(self.layers.get(name, ()) if layer != "all" else ()):
            if len(neurons := layers[layer]):
                quality.inhibitory_share.append(_inhibitory(self.traces[name][repeat], neurons))
                if control:
                    shared = np.isin(neurons, control[repeat][layer])
                    quality.control_share.append(float(shared.mean()))
        return quality


def _have_graphs(repeats: list[Traces]) -> bool:
    return all(each.wiring and each.wiring.weights.nnz for each in repeats)


def _inhibitory(traces: Traces, neurons: np.ndarray) -> float:
    """The share of these neurons that excite no other."""
    assert traces.wiring
    return float(np.mean((traces.wiring.weights > 0).sum(axis=0)[neurons] == 0))


def _note_what_is_seen(quality: LayerQuality, distance: str, repeats: list[Representation]) -> None:
    """A measure is kept only if every repeat has it."""
    accuracy = [each.neighbour_accuracy for each in repeats if each.neighbour_accuracy is not None]
    reliability = [each.reliability.correlation for each in repeats if each.reliability]
    if len(accuracy) == len(repeats):
        quality.neighbour_accuracy[distance] = accuracy
    if len(reliability) == len(repeats):
        quality.reliability[distance] = reliability
