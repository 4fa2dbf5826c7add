"""The Euclidean distance between population states."""

import numpy as np

from ..states import population_states
from ..traces import Traces
from .matrix import check_stimulus_count, distances_from_products
from .trains import active_neurons


def state_distances(traces: Traces, windows: int = 4) -> np.ndarray:
    """The Euclidean distance between the `population_states` of every two trials."""
    check_stimulus_count(traces.n_trials)
    states = population_states(active_neurons(traces), windows)
    states -= states.mean(axis=0)
    return distances_from_products(states @ states.T)
