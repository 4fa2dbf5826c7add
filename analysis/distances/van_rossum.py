"""The van Rossum distance: between spike trains smoothed by a decaying exponential."""

import numpy as np

from lava_rsnn.foundation.compiling import compiled
from lava_rsnn.foundation.threads import blocks, thread_map

from ..traces.traces import Traces
from .matrix import check_stimulus_count, distances_from_products
from .trains import time_scale_ms

TRIALS_PER_TASK = 128


def van_rossum_distances(traces: Traces, tau_ms: float | None = None) -> np.ndarray:
    """The van Rossum distance between every two trials, Euclidean over neurons.

    The inner product of two trains is the sum of `exp(−|Δt| / tau_ms)` over their pairs of spikes,
    so a lone spike is at distance 1 from silence.

    Args:
        traces: A trial for each stimulus.
        tau_ms: The time scale. By default a tenth of the window.

    Returns:
        Distances of shape (trial, trial).

    Examples:
        >>> spike_and_silence = Traces.from_raster([[[1], [0]], [[0], [0]]])
        >>> van_rossum_distances(spike_and_silence).round(2)
        array([[0., 1.],
               [1., 0.]])
    """
    check_stimulus_count(traces.n_trials)
    order = np.argsort(2.0 * traces.neuron + traces.time_ms / traces.duration_ms)
    trial, same_neuron = traces.trial[order], np.diff(traces.neuron[order], prepend=-1) == 0
    gap_ms = np.abs(np.diff(traces.time_ms[order], prepend=0))
    decay = same_neuron * np.exp(-gap_ms / time_scale_ms(traces, tau_ms))
    tasks = blocks(traces.n_trials, TRIALS_PER_TASK)
    columns = thread_map(lambda task: _products(trial, decay, traces.n_trials, *task), tasks)
    products = np.hstack(columns)
    products += products.T
    return distances_from_products(products)


@compiled()
def _products(
    trial: np.ndarray, decay: np.ndarray, n_trials: int, start: int, stop: int
) -> np.ndarray:
    """Each spike meets the smoothed trains of the trials `start` to `stop`, as they are by then.

    `decay` is what is left of those since the spike before. A spike gives half of its product
    with itself, and the transpose gives the other half.
    """
    products = np.zeros((n_trials, stop - start))
    smoothed = np.zeros(stop - start)
    for spike in range(len(trial)):
        row, left = products[trial[spike]], decay[spike]
        for other in range(len(smoothed)):
            smoothed[other] *= left
            row[other] += smoothed[other]
        if start <= trial[spike] < stop:
            row[trial[spike] - start] += 0.5
            smoothed[trial[spike] - start] += 1
    return products
