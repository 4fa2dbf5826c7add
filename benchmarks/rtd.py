"""Exact RTD, from two raw matrices to the value, beside ripser and giotto-ph."""

import numpy as np
from scipy.spatial.distance import pdist, squareform

from lava_rsnn.analysis import rtd

from .harness import Comparison, call_isolated, measure
from .peers.persistence import measure_giotto, measure_ripser


def euclidean(*clouds):
    return [squareform(pdist(cloud)) for cloud in clouds]


def plane(n, rng):
    return euclidean(*rng.random((2, n, 2)))


def gaussian(n, rng):
    return euclidean(*rng.normal(size=(2, n, 64)))


def noisy_copy(n, rng):
    cloud = rng.normal(size=(n, 64))
    return euclidean(cloud, cloud + 0.3 * rng.normal(size=cloud.shape))


def clusters(n, rng):
    centres = 3 * rng.normal(size=(2, 10, 16))
    return euclidean(*centres[:, rng.integers(10, size=n)] + rng.normal(size=(2, n, 16)))


def ring_and_line(n, rng):
    angle = rng.uniform(0, 2 * np.pi, (n, 1))
    return euclidean(np.hstack([np.cos(angle), np.sin(angle)]), angle)


def random_matrices(n, rng):
    return [squareform(rng.random(n * (n - 1) // 2)) for _ in range(2)]


def spike_counts(n, rng):
    return [squareform(pdist(counts, "cityblock")) for counts in rng.poisson(0.5, (2, n, 20))]


def eight_levels(n, rng):
    return [np.ceil(8 * matrix / matrix.max()) for matrix in euclidean(*rng.random((2, n, 3)))]


def eight_random_values(n, rng):
    return [np.ceil(8 * matrix) for matrix in random_matrices(n, rng)]


INPUTS = {
    "uniform 2-D": plane,
    "Gaussian 64-D": gaussian,
    "64-D and a noisy copy": noisy_copy,
    "10 clusters": clusters,
    "ring and line": ring_and_line,
    "random matrices": random_matrices,
    "spike counts, many ties": spike_counts,
    "3-D in 8 levels": eight_levels,
    "8 random values": eight_random_values,
}


def comparisons(quick):
    for name, make in INPUTS.items():
        w, v = make(500, np.random.default_rng(0))
        ours = measure(rtd, w, v, warm_up=True)
        peers = {"ripser": measure_ripser(w, v)}
        peers["giotto-ph"] = call_isolated(["giotto-ph", "scikit-learn<1.6"], measure_giotto, w, v)
        for peer, theirs in peers.items():
            yield Comparison(name, ours, peer, theirs, np.isclose(ours.result, theirs.result))
