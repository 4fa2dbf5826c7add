"""Exact RTD, from two raw matrices to the value, beside ripser and giotto-ph."""

from functools import cache, partial

import numpy as np
from scipy.spatial.distance import pdist, squareform

from lava_rsnn import load_dataset, train
from lava_rsnn.analysis import DISTANCES, rtd

from .harness import Comparison, call_isolated, measure
from .peers.persistence import load_giotto, load_ripser, measure_rtd

GIOTTO = ["giotto-ph", "scikit-learn<1.6"]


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


@cache
def bottlenecks():
    """The spikes in L3 of HRSNN and of MRSNN, for all 1,797 digits."""
    digits, both = load_dataset("digits"), []
    for model in ("hrsnn", "mrsnn"):
        network = train(model, digits).network
        traces = network.record(digits, np.arange(len(digits.labels)))
        both.append(traces.select(neurons=network.layers().l3))
    return both


def real_traces(distance, n, rng):
    trials = rng.permutation(bottlenecks()[0].n_trials)[:n]
    return [DISTANCES[distance](traces.select(trials=trials)) for traces in bottlenecks()]


INPUTS = {
    "uniform 2-D": plane,
    "Gaussian 64-D": gaussian,
    "64-D and a noisy copy": noisy_copy,
    "10 clusters": clusters,
    "ring and line": ring_and_line,
    "random matrices": random_matrices,
    "spike counts, many ties": spike_counts,
    "only 8 distinct values": eight_levels,
    "real traces, Wasserstein": partial(real_traces, "wasserstein"),
    "real traces, state": partial(real_traces, "state"),
}
# At N = 2,000 the peers need minutes for some of these. Each is stopped after so many seconds.
LARGE = {
    "uniform 2-D": 12,
    "Gaussian 64-D": 12,
    "spike counts, many ties": 12,
    "real traces, Wasserstein": 60,
}


def comparisons(quick):
    if quick:
        yield from beside_peers("Gaussian 64-D", 500)
        return
    for name in INPUTS:
        yield from beside_peers(name, 500)
    for name, limit_seconds in LARGE.items():
        yield from beside_peers(name, 2000, limit_seconds)
    for name in ("uniform 2-D", "Gaussian 64-D"):
        ours = measure(rtd, *INPUTS[name](10_000, np.random.default_rng(0)))
        yield Comparison(f"{name}, N = 10,000, with 1,600 MB of input", ours)


def beside_peers(name, n, limit_seconds=60):
    w, v = INPUTS[name](n, np.random.default_rng(0))
    ours = measure(rtd, w, v, warm_up=True)
    peers = {
        "ripser": measure_rtd(load_ripser, w, v, limit_seconds),
        "giotto-ph": call_isolated(GIOTTO, measure_rtd, load_giotto, w, v, limit_seconds),
    }
    for peer, theirs in peers.items():
        agree = np.isclose(ours.result, theirs.result) if theirs.finished else None
        yield Comparison(f"{name}, N = {len(w):,}", ours, peer, theirs, agree)
