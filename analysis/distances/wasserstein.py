"""The Wasserstein distance between spike trains, each read as a distribution in time."""

import numpy as np
from numba import njit

from ..traces import Traces
from .trains import Trains, summed_over_neurons


def wasserstein_distances(traces: Traces) -> np.ndarray:
    """The earth mover's distance in ms between every two trials, averaged over neurons.

    A train of n spikes has mass 1/n on each, and a silent train is uniform over the window.
    """
    total = summed_over_neurons(_add_rows, traces, traces.duration_ms)
    total /= traces.n_neurons
    return total


@njit(cache=True, nogil=True)
def _add_rows(trains: Trains, duration_ms: float, start: int, stop: int, out: np.ndarray) -> None:
    """For the trials from `start` to `stop`, add the distance to each train of a lower rank."""
    n_neurons, n_trials = trains.trial.shape
    row = np.empty(n_trials)
    for neuron in range(n_neurons):
        trial, count = trains.trial[neuron], trains.count[neuron]
        n_silent = trains.group_stop[neuron, 0] if count[0] == 0 else 0
        for rank in range(n_silent, n_trials):
            if not start <= trial[rank] < stop:
                continue
            spikes = trains.time_ms[trains.first[neuron, rank] :: trains.stride[neuron, rank]]
            spikes = spikes[: count[rank]]
            row[:n_silent] = _to_uniform(spikes, duration_ms) if n_silent else 0
            row[n_silent:rank] = 0
            other = n_silent
            while other < rank:
                end = min(trains.group_stop[neuron, other], rank)
                group = trains.time_ms[trains.first[neuron, other] :]
                _to_group(spikes, group, count[other], trains.stride[neuron, other], row[other:end])
                other = end
            sums = out[trial[rank]]
            for other in range(rank):
                sums[np.uint64(trial[other])] += row[other]


@njit(nogil=True, forceinline=True, _nrt=False)
def _to_group(spikes: np.ndarray, group: np.ndarray, m: int, stride: int, out: np.ndarray) -> None:
    """∫|Q − Q'| over the quantile functions, whose steps of 1/n and 1/m are counted in 1/nm."""
    n = len(spikes)
    i = j = reached = 0
    unit = 1 / (n * m)
    while i < n:
        step = min((i + 1) * m, (j + 1) * n)
        mass, time_ms, others = (step - reached) * unit, spikes[i], group[j * stride :]
        for train in range(len(out)):
            out[train] += mass * abs(others[train] - time_ms)
        i, j, reached = i + (step == (i + 1) * m), j + (step == (j + 1) * n), step


@njit(nogil=True, _nrt=False)
def _to_uniform(spikes: np.ndarray, duration_ms: float) -> float:
    """Each spike spreads over its own share of the window; x|x|/2 is the integral of |x|."""
    share_ms, total = duration_ms / len(spikes), 0.0
    for i in range(len(spikes)):
        low, high = i * share_ms - spikes[i], (i + 1) * share_ms - spikes[i]
        total += high * abs(high) - low * abs(low)
    return total / (2 * duration_ms)
