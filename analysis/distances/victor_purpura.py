"""The Victor-Purpura distance: the cheapest edit of one spike train into another."""

import numpy as np
from numba import njit

from lava_rsnn.foundation.compiling import compiled

from ..traces.traces import Traces
from .trains import Trains, summed_over_neurons, time_scale_ms


def victor_purpura_distances(traces: Traces, tau_ms: float | None = None) -> np.ndarray:
    """The Victor-Purpura distance between every two trials, summed over neurons.

    Adding or deleting a spike costs 1, and so does moving one by `tau_ms`.

    Args:
        traces: A trial for each stimulus.
        tau_ms: The time scale. By default a tenth of the window.

    Returns:
        Distances of shape (trial, trial).

    Examples:
        >>> early_and_late = Traces.from_raster([[[1], [0]], [[0], [1]]], dt_ms=4)
        >>> victor_purpura_distances(early_and_late, tau_ms=8)
        array([[0. , 0.5],
               [0.5, 0. ]])
    """
    return summed_over_neurons(_add_rows, traces, 1 / time_scale_ms(traces, tau_ms))


@compiled()
def _add_rows(trains: Trains, cost_per_ms: float, out: np.ndarray, trials: tuple[int, int]) -> None:
    """For a range of trials, add the distance to each train of a lower rank."""
    (n_neurons, n_trials), (start, stop) = trains.trial.shape, trials
    table = np.empty((2, ((trains.n_spikes + 1) * trains.stride).max()))
    for neuron in range(n_neurons):
        trial, count = trains.trial[neuron], trains.n_spikes[neuron]
        for rank in range(n_trials):
            if count[rank] == 0 or not start <= trial[rank] < stop:
                continue
            spikes = trains.time_ms[trains.first[neuron, rank] :: trains.stride[neuron, rank]]
            other, sums = 0, out[trial[rank]]
            while other < rank:
                size, m = trains.stride[neuron, other], count[other]
                group = trains.time_ms[trains.first[neuron, other] :][: m * size]
                saved = _savings(spikes[: count[rank]], group, size, cost_per_ms, table)
                for train in range(min(size, rank - other)):
                    sums[trial[other + train]] += count[rank] + m - saved[train]
                other += size


@njit(nogil=True)
def _savings(
    spikes: np.ndarray, group: np.ndarray, size: int, cost_per_ms: float, table: np.ndarray
) -> np.ndarray:
    """For each train of a group, the most that moving spikes saves on deleting and adding all.

    This is the usual table of edits, a row for each of `spikes`, for the whole group at once.
    """
    last, row = table[0, : len(group) + size], table[1, : len(group) + size]
    last[:] = 0
    row[:size] = 0
    for time_ms in spikes:
        above, here = last[size:], row[size:]
        for cell in range(len(group)):
            here[cell] = max(above[cell], last[cell] + 2 - cost_per_ms * abs(group[cell] - time_ms))
        for cell in range(len(group)):
            here[cell] = max(here[cell], row[cell])
        last, row = row, last
    return last[len(group) :]
