"""Exact RTD, from two raw matrices to the value, beside RedZeD, with one thread each."""

from functools import cache, partial
from unittest.mock import patch

import numpy as np
import torch
from scipy.spatial.distance import pdist, squareform

from lava_rsnn import load_dataset, rtd_loss, train
from lava_rsnn.analysis import DISTANCES, rtd
from lava_rsnn.analysis.topology import divergence

from .harness import Comparison, call_isolated, measure
from .peers.persistence import measure_redzed, measure_ripser

PEERS = {
    "RedZeD": partial(call_isolated, ["redzed-tda"], measure_redzed),
    "ripser": measure_ripser,
}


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


KINDS = (
    plane,
    gaussian,
    noisy_copy,
    clusters,
    ring_and_line,
    random_matrices,
    spike_counts,
    eight_levels,
)


def comparisons(quick):
    for n in (64, 256) if quick else (64, 256, 500, 1000):
        # A CPU learns the branches of a small input that is repeated, so those get several draws.
        yield beside("RedZeD", f"mean of {len(KINDS)} kinds of input", n, KINDS * max(512 // n, 1))
    yield loss_beside_rtd(256)
    if quick:
        return
    yield beside("RedZeD", "spike counts, the worst of those kinds", 1000, [spike_counts])
    yield beside("RedZeD", "Gaussian 64-D", 2000, [gaussian])
    yield beside("RedZeD", "real traces, state", 500, [partial(real_traces, "state")])
    yield beside("RedZeD", "real traces, Wasserstein", 1797, [partial(real_traces, "wasserstein")])
    yield beside("ripser", "Gaussian 64-D", 500, [gaussian])
    ours = on_one_thread(rtd, [gaussian(10_000, np.random.default_rng(0))])
    yield Comparison("Gaussian 64-D, N = 10,000, with 1,600 MB of input", ours)


def beside(peer, name, n, kinds):
    rng = np.random.default_rng(0)
    pairs = [kind(n, rng) for kind in kinds]
    ours, theirs = on_one_thread(rtd, pairs), PEERS[peer](pairs)
    agree = np.allclose(ours.result, theirs.result, atol=1e-4)
    return Comparison(f"{name}, N = {n:,}", ours, peer, theirs, agree)


def loss_beside_rtd(n):
    """The loss also computes the distances, which `rtd` is given."""

    def step(a, b):
        loss = rtd_loss(*(torch.from_numpy(each).requires_grad_() for each in (a, b)))
        loss.backward()
        return loss.item()

    batches = np.random.default_rng(0).standard_normal((4, 2, n, 64), dtype=np.float32)
    ours = on_one_thread(step, batches)
    theirs = on_one_thread(rtd, [euclidean(*batch) for batch in batches])
    case = f"`rtd_loss` forwards and backwards, 64 features, N = {n}"
    return Comparison(case, ours, "our `rtd`", theirs, np.allclose(ours.result, theirs.result))


def on_one_thread(function, pairs):
    """The mean time for a pair, and the result of each."""
    with patch.object(divergence, "MIN_STIMULI_FOR_THREADS", np.inf):
        measured = measure(lambda: [function(*pair) for pair in pairs], warm_up=True)
    return measured.times(1 / len(pairs))
