"""How one network places the test stimuli, at the layers that the paper compares."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.spatial.distance import cdist

from lava_rsnn.analysis import DISTANCES, Filtration, Layers, Traces, tsne
from lava_rsnn.foundation.errors import InputError

from .jobs import Job

Way = Literal["wasserstein", "t-SNE", "state"]
"""The paper's distance directly, the same after t-SNE, or the distance between states."""

COMPARED_LAYERS = ("L3", "L5")
HEADLINE: tuple[str, Way] = ("L3", "wasserstein")


@dataclass(frozen=True, eq=False)
class View:
    """A network's layers, and the distances between stimuli for each layer and way.

    A layer that is too silent to tell stimuli apart has no entry in `distances`.
    """

    job: Job
    layers: Layers
    distances: dict[tuple[str, Way], Filtration]
    embeddings: dict[str, np.ndarray]


Views = dict[str, list[View]]
"""For each model, the view of each repeat."""


def view_of(job: Job, every_way: bool) -> View:
    """The Wasserstein distances, and with `every_way` the other two."""
    traces, layers = job.traces(), job.network().layers()
    distances: dict[tuple[str, Way], Filtration | None] = {}
    embeddings = {}
    for layer in COMPARED_LAYERS:
        direct = distances[layer, "wasserstein"] = distances_in(traces, layers[layer])
        if every_way and direct:
            points = embeddings[layer] = tsne(direct.matrix, job.seed)
            distances[layer, "t-SNE"] = Filtration(cdist(points, points))
            distances[layer, "state"] = distances_in(traces, layers[layer], "state")
    return View(job, layers, {key: each for key, each in distances.items() if each}, embeddings)


def distances_in(
    traces: Traces, neurons: np.ndarray | None = None, distance: str = "wasserstein"
) -> Filtration | None:
    """The distances between stimuli in these neurons, ready for RTD. None if they are silent."""
    if neurons is not None and not len(neurons):
        return None
    matrix = DISTANCES[distance](traces.select(neurons=neurons))
    try:
        return Filtration(matrix)
    except InputError:
        return None
