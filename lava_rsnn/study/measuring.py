"""From trained networks to the numbers of Table II and Figures 3 and 4."""

from collections.abc import Iterator
from itertools import product
from typing import get_args

import numpy as np

from lava_rsnn.analysis import (
    Filtration,
    chance_level,
    group_test,
    nearest_neighbour_accuracy,
    rtd,
    rtd_matrix,
)
from lava_rsnn.foundation.progress import Track
from lava_rsnn.foundation.threads import thread_map

from .jobs import Job
from .results import Divergence, Epoch, LayerQuality
from .views import COMPARED_LAYERS, HEADLINE, Views, Way, distances_in

PAIRS = (("bprsnn", "mrsnn"), ("bprsnn", "hrsnn"), ("mrsnn", "hrsnn"), ("hrsnn", "frozen"))
"""The paper's three pairs, and our control."""


def divergences(views: Views, permutations: int, track: Track) -> list[Divergence]:
    """RTD for each pair of models, at every layer and way that all their networks have."""
    keys = list(dict.fromkeys(key for each in views.values() for key in each[0].distances))
    return [
        divergence
        for key in track(keys, "Measuring RTD", len(keys))
        for divergence in _divergences_at(views, key, permutations)
    ]


def _divergences_at(views: Views, key: tuple[str, Way], permutations: int) -> Iterator[Divergence]:
    usable = [
        view
        for repeats in views.values()
        if all(key in view.distances for view in repeats)
        for view in repeats
    ]
    models, seeds = [view.job.model for view in usable], [view.job.seed for view in usable]
    distances = [view.distances[key] for view in usable]
    matrix = rtd_matrix(distances)
    for pair in PAIRS:
        first, second = (np.flatnonzero([each == model for each in models]) for model in pair)
        if len(first) and len(second):
            yield Divergence(
                pair,
                *key,
                same_seed=matrix[first, second].tolist(),
                chance=chance_level(distances[first[0]], distances[second[0]], permutations),
                seeds=group_test(matrix, models, seeds, between=pair) if len(first) > 1 else None,
            )


def layer_qualities(views: Views) -> list[LayerQuality]:
    qualities = []
    for model, repeats in views.items():
        job = repeats[0].job
        labels = job.dataset.labels[job.recorded]
        outputs = [view.job.network().circuit.recurrent_weights.sum(axis=0) for view in repeats]
        for layer in COMPARED_LAYERS:
            accuracy: dict[str, list[float]] = {}
            for view, way in product(repeats, get_args(Way)):
                if distances := view.distances.get((layer, way)):
                    nearest = nearest_neighbour_accuracy(distances.matrix, labels)
                    accuracy.setdefault(way, []).append(nearest)
            inhibitory = [
                float(np.mean(output[view.layers[layer]] < 0))
                for view, output in zip(repeats, outputs, strict=True)
                if len(view.layers[layer])
            ]
            qualities.append(LayerQuality(model, layer, accuracy, inhibitory))
    return qualities


def epochs(views: Views, track: Track) -> list[Epoch]:
    """Each epoch of BPRSNN, against the finished HRSNN of the same repeat."""
    jobs = [view.job for view in views.get("bprsnn", [])]
    references = [view.distances.get(HEADLINE) for view in views.get("hrsnn", [])]
    accuracy = np.array([job.outcome.epoch_accuracy for job in jobs]).T

    def measure(epoch: int) -> Epoch:
        def distance(pair: tuple[Job, Filtration | None]) -> float | None:
            own, reference = distances_in(pair[0].bottleneck_after(epoch)), pair[1]
            return rtd(own, reference) if own and reference else None

        values = thread_map(distance, zip(jobs, references, strict=False))
        return Epoch(accuracy[epoch - 1].tolist(), [value for value in values if value is not None])

    numbers = range(1, len(accuracy) + 1)
    return list(map(measure, track(numbers, "Following the epochs", len(numbers)))) if jobs else []
