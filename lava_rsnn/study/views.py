"""How one network places the test stimuli, at the layers that the paper compares."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.spatial.distance import cdist

from lava_rsnn.analysis import DISTANCES, Filtration, InputError, Layers, Traces, tsne

from .jobs import Job

Way = Literal["wasserstein", "t-SNE", "state"]
"""The paper's distance directly, the same after t-SNE, or the distance between states."""

COMPARED_LAYERS = ("L3", "L5")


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
    matrices: dict[tuple[str, Way], np.ndarray] = {}
    embeddings = {}
    for layer in COMPARED_LAYERS:
        population = traces.select(neurons=layers[layer])
        direct = matrices[layer, "wasserstein"] = DISTANCES["wasserstein"](population)
        if every_way and filtration_of(direct):
            points = embeddings[layer] = tsne(direct, job.seed)
            matrices[layer, "t-SNE"] = cdist(points, points)
            matrices[layer, "state"] = DISTANCES["state"](population)
    prepared = {key: filtration_of(matrix) for key, matrix in matrices.items()}
    return View(job, layers, {key: each for key, each in prepared.items() if each}, embeddings)


def filtration_of(distances: np.ndarray | Traces) -> Filtration | None:
    """A matrix, or the Wasserstein distances of traces, ready for RTD. None if nearly all are 0."""
    if isinstance(distances, Traces):
        distances = DISTANCES["wasserstein"](distances)
    try:
        return Filtration(distances)
    except InputError:
        return None
