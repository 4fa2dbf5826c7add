"""Spike trains laid out so that one train meets many others in a vectorised loop.

The Wasserstein and Victor-Purpura distances between two trains take steps that depend only on
how many spikes each has. So each neuron's trains are grouped by spike count, and a group is stored
spike by spike: all its first spikes, then all its second spikes, and so on.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from lava_rsnn.foundation.compiling import compiled, inlined
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.threads import blocks, thread_count, thread_map

from ..traces.traces import Traces
from .matrix import check_stimulus_count

MAX_TRIALS_PER_TASK = 256
MAX_TRAINS_AT_ONCE = 4_000_000


class Trains(NamedTuple):
    """Each neuron's trains, ranked by spike count. All but the last are `[neuron, rank]`."""

    trial: np.ndarray
    n_spikes: np.ndarray
    group_stop: np.ndarray  # The first rank with more spikes.
    first: np.ndarray  # Where the train's first spike is in `time_ms`,
    stride: np.ndarray  # and how far each next one is: the size of its group.
    time_ms: np.ndarray


@inlined
def spike_index(trains: Trains, neuron: int, rank: int, spike: int) -> int:
    return trains.first[neuron, rank] + spike * trains.stride[neuron, rank]


def neuron_blocks(traces: Traces) -> Iterator[Traces]:
    """The population in parts that fit in memory as tables, less any neuron that adds nothing."""
    size = max(MAX_TRAINS_AT_ONCE // traces.n_trials, 1)
    if traces.n_neurons <= size:
        yield traces
    else:
        active = np.flatnonzero(np.bincount(traces.neuron))
        for start, stop in blocks(len(active), size):
            yield traces.select(neurons=active[start:stop])


def time_scale_ms(traces: Traces, tau_ms: float | None) -> float:
    """By default a tenth of the window, so that the unit of time does not matter."""
    if tau_ms is None:
        return traces.duration_ms / 10
    if not tau_ms > 0:
        raise InputError(f"The time scale must be positive, not {tau_ms:g} ms.")
    return tau_ms


def summed_over_neurons(add_rows: Callable, traces: Traces, parameter: float) -> np.ndarray:
    """A symmetric matrix from a kernel that adds each pair of trains to the row of one of them."""
    check_stimulus_count(traces.n_trials)
    total = np.zeros((traces.n_trials, traces.n_trials))
    task_size = min(MAX_TRIALS_PER_TASK, traces.n_trials // thread_count() + 1)
    for part in neuron_blocks(traces):
        add = partial(add_rows, _grouped(part), float(parameter), total)
        thread_map(add, blocks(traces.n_trials, task_size))
    return total + total.T


def _grouped(traces: Traces) -> Trains:
    n_trials, n_neurons = traces.n_trials, traces.n_neurons
    train = traces.trial * np.int64(n_neurons) + traces.neuron
    counts: np.ndarray = np.bincount(train, minlength=n_trials * n_neurons)
    starts = (counts.cumsum() - counts).reshape(n_trials, n_neurons).T
    counts = counts.reshape(n_trials, n_neurons).T
    narrow = counts.astype(np.min_scalar_type(counts.max()), order="C")  # For a radix sort.
    trial = np.argsort(narrow, axis=1, kind="stable")
    count = np.ascontiguousarray(np.take_along_axis(counts, trial, axis=1))
    group_stop, first, stride = np.empty((3, *trial.shape), dtype=np.int64)
    trains = Trains(
        trial.astype(np.uint32), count, group_stop, first, stride, np.empty(traces.n_spikes)
    )
    _fill_groups(trains, np.ascontiguousarray(starts), traces.time_ms)
    return trains


@compiled()
def _fill_groups(trains: Trains, starts: np.ndarray, time_ms: np.ndarray) -> None:
    filled = 0
    for neuron in range(len(starts)):
        counts, stop = trains.n_spikes[neuron], 0
        while stop < len(counts):
            start = stop
            while stop < len(counts) and counts[stop] == counts[start]:
                stop += 1
            for rank in range(start, stop):
                first, source = filled + rank - start, starts[neuron, trains.trial[neuron, rank]]
                trains.group_stop[neuron, rank] = stop
                trains.first[neuron, rank], trains.stride[neuron, rank] = first, stop - start
                for spike in range(counts[rank]):
                    trains.time_ms[first + spike * (stop - start)] = time_ms[source + spike]
            filled += (stop - start) * counts[start]
