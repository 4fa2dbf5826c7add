"""The Wasserstein distance between spike trains, each read as a distribution in time."""

import numpy as np

from lava_rsnn.foundation.compiling import compiled, inlined

from ..traces.traces import Traces
from .trains import Trains, spike_index, summed_over_neurons


def wasserstein_distances(traces: Traces) -> np.ndarray:
    """The earth mover's distance in ms between every two trials, averaged over neurons.

    A train of n spikes has mass 1/n on each, and a silent train is uniform over the window.

    Args:
        traces: A trial for each stimulus.

    Returns:
        Distances of shape (trial, trial).

    Examples:
        >>> early_and_late = Traces.from_raster([[[1], [0]], [[0], [1]]], dt_ms=4)
        >>> wasserstein_distances(early_and_late)
        array([[0., 4.],
               [4., 0.]])
    """
    total = summed_over_neurons(_add_rows, traces, traces.duration_ms)
    total /= traces.n_neurons
    return total


@compiled()
def _add_rows(trains: Trains, duration_ms: float, out: np.ndarray, trials: tuple[int, int]) -> None:
    """For a range of trials, add the distance to each train of a lower rank.

    Trains of n spikes go together, spike by spike, as their kth spikes all have the same partners.
    """
    (n_neurons, n_trials), (start, stop) = trains.trial.shape, trials
    ranks, rows = np.empty(n_trials + 1, np.int64), np.zeros((stop - start, n_trials))
    partners = np.zeros((3, n_trials))
    for neuron in range(n_neurons):
        trial, count = trains.trial[neuron], trains.n_spikes[neuron]
        group = n_silent = trains.group_stop[neuron, 0] if count[0] == 0 else 0
        while group < n_trials:
            n, n_mine, group_stop = count[group], 0, trains.group_stop[neuron, group]
            for rank in range(group, group_stop):
                ranks[n_mine] = rank
                n_mine += start <= trial[rank] < stop
            for spike in range(n if n_mine else 0):
                _find_partners(trains, neuron, n_silent, group_stop, spike, n, partners)
                for mine in range(n_mine):
                    time_ms = trains.time_ms[spike_index(trains, neuron, ranks[mine], spike)]
                    _add_moves(time_ms, partners, n_silent, ranks[mine], rows[mine])
                    rows[mine, 0] += _to_uniform(time_ms, spike, n, duration_ms) * (n_silent > 0)
            for mine in range(n_mine):
                _flush(rows[mine], n, n_silent, trial[: ranks[mine]], out[trial[ranks[mine]]])
            group = group_stop


@inlined
def _find_partners(
    trains: Trains, neuron: int, start: int, stop: int, spike: int, n: int, partners: np.ndarray
) -> None:
    """Where spike number `spike` of n goes, in each train ranked from `start` to `stop`.

    In one dimension mass moves in order. Those trains have at most n spikes, so this one's mass
    goes to two neighbouring spikes at most: the rows are their times, and the first one's share.
    """
    while start < stop:
        m, size = trains.n_spikes[neuron, start], trains.stride[neuron, start]
        first = spike * m // n
        share = min((first + 1) * n - spike * m, m) / m
        early = np.uint64(spike_index(trains, neuron, start, first))
        late = np.uint64(spike_index(trains, neuron, start, min(first + 1, m - 1)))
        for train in range(np.uint64(size)):
            partners[0, np.uint64(start) + train] = trains.time_ms[early + train]
            partners[1, np.uint64(start) + train] = trains.time_ms[late + train]
            partners[2, np.uint64(start) + train] = share
        start += size


@inlined
def _add_moves(
    time_ms: float, partners: np.ndarray, start: int, stop: int, row: np.ndarray
) -> None:
    for rank in range(np.uint64(start), np.uint64(stop)):
        early, late = abs(partners[0, rank] - time_ms), abs(partners[1, rank] - time_ms)
        row[rank] += late + partners[2, rank] * (early - late)


@inlined
def _to_uniform(time_ms: float, spike: int, n: int, duration_ms: float) -> float:
    """The mean distance from a spike to its own nth of the window: |x| integrates to x|x|/2."""
    part_ms = duration_ms / n
    low, high = spike * part_ms - time_ms, (spike + 1) * part_ms - time_ms
    return (high * abs(high) - low * abs(low)) / (2 * part_ms)


@inlined
def _flush(row: np.ndarray, n: int, n_silent: int, trial: np.ndarray, out: np.ndarray) -> None:
    """Move a row from rank order to trial order. Its first entry stands for every silent train."""
    mass = 1 / n
    for rank in range(n_silent):
        out[trial[rank]] += mass * row[0]
    for rank in range(np.uint64(n_silent), np.uint64(len(trial))):
        out[trial[rank]] += mass * row[rank]
    for rank in range(len(trial)):
        row[rank] = 0
