"""The Euclidean distance between population states."""

import numpy as np

from ..traces.traces import Traces
from .matrix import check_stimulus_count, distances_from_products
from .states import population_states
from .trains import neuron_blocks


def state_distances(traces: Traces, windows: int = 4) -> np.ndarray:
    """The Euclidean distance between the `population_states` of every two trials.

    Args:
        traces: A trial for each stimulus.
        windows: The number of equal parts of a trial in which spikes are counted.

    Returns:
        Distances of shape (trial, trial).
    """
    check_stimulus_count(traces.n_trials)
    products = np.zeros((traces.n_trials, traces.n_trials))
    for part in neuron_blocks(traces):
        states = population_states(part, windows)
        states -= states.mean(axis=0)
        products += states @ states.T
    return distances_from_products(products)
