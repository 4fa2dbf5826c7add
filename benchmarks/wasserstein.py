"""The Wasserstein matrix, beside POT for each pair and SciPy on cumulative counts."""

import numpy as np
import ot
from scipy.spatial.distance import pdist, squareform

from lava_rsnn.analysis import thread_map, wasserstein_distances

from .harness import Comparison, measure
from .spike_inputs import poisson_traces

POT_PAIRS = 40
NEURONS_PER_TASK = 5


def by_cityblock(traces):
    """The area between cumulative distributions, which is a sum for spikes on a grid.

    Blocks of neurons fit in the cache, and keep every thread busy.
    """
    n_steps = int(traces.duration_ms)
    cell = (traces.neuron * traces.n_trials + traces.trial) * n_steps + traces.time_ms.astype(int)
    counts = np.bincount(cell, minlength=traces.n_neurons * traces.n_trials * n_steps)
    counts = counts.reshape(traces.n_neurons, traces.n_trials, n_steps)
    uniform = (np.arange(n_steps) + 0.5) / n_steps

    def areas(block):
        so_far = block.cumsum(axis=2)
        total = so_far[..., -1:]
        return pdist(np.hstack(np.where(total, so_far / total.clip(1), uniform)), "cityblock")

    blocks = np.array_split(counts, traces.n_neurons // NEURONS_PER_TASK)
    return squareform(sum(thread_map(areas, blocks))) / traces.n_neurons


def trains_of(traces, trial):
    """A silent train becomes one spike each millisecond, which is close to uniform."""
    one = traces.select(trials=[trial])
    trains = np.split(one.time_ms, np.searchsorted(one.neuron, np.arange(1, one.n_neurons)))
    return [train if len(train) else np.arange(0.5, one.duration_ms) for train in trains]


def by_pot(first, others):
    def mean_distance(other):
        pairs = zip(first, other, strict=True)
        return np.mean([ot.emd2_1d(a, b, metric="cityblock") for a, b in pairs])

    return [mean_distance(other) for other in others]


def comparisons(quick):
    """The peers only approximate a silent train, hence the tolerance."""
    cases = [(500, 50, True), (500, 10, True), (500, 200, True), (500, 50, False), (2000, 50, True)]
    for n, rate_hz, on_grid in cases[:1] if quick else cases:
        traces = poisson_traces(n, 100, rate_hz, on_grid=on_grid)
        case = (
            f"{n:,} stimuli × 100 neurons, {rate_hz} Hz, {'1 ms grid' if on_grid else 'any time'}"
        )
        ours = measure(wasserstein_distances, traces, warm_up=True)
        first, *others = (trains_of(traces, trial) for trial in range(POT_PAIRS + 1))
        pot = measure(by_pot, first, others).times(n * (n - 1) / 2 / POT_PAIRS)
        agree = np.allclose(ours.result[0, 1 : POT_PAIRS + 1], pot.result, rtol=1e-3)
        yield Comparison(case, ours, f"POT, from {POT_PAIRS} pairs", pot, agree)
        if on_grid:
            scipy = measure(by_cityblock, traces)
            agree = np.allclose(ours.result, scipy.result, rtol=1e-3)
            yield Comparison(case, ours, "SciPy cityblock, threaded", scipy, agree)
