"""Optimal transport of a population's activity from neuron to neuron, by POT."""

import numpy as np
from numpy.typing import ArrayLike

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.limits import check_limit
from lava_rsnn.foundation.progress import Track, untracked
from lava_rsnn.foundation.threads import blocks, thread_map

from ..traces.traces import Traces
from .matrix import check_stimulus_count, checked_distances, distances_from_products
from .states import population_states, window_counts

MAX_TRANSPORT_NEURONS = 5_000
TRIALS_PER_STEP = 32
MAX_PIVOTS = 2**40  # POT gives up after 100,000 by default, with a cost that is too high.


def transport_distances(
    traces: Traces, cost: ArrayLike | None = None, track: Track = untracked
) -> np.ndarray:
    """The least cost of moving one trial's spikes between neurons so as to give another's.

    A trial is a distribution over neurons, by their share of its spikes. A silent trial is uniform.

    Args:
        traces: A trial for each stimulus.
        cost: Distances of shape (neuron, neuron). By default `sqrt(2 − 2r)`, where r is the
            correlation of two neurons' states over the trials.
        track: Shows progress.

    Returns:
        Distances of shape (trial, trial).
    """
    from ot.lp.emd_wrap import emd_c  # Importing POT takes seconds.

    check_stimulus_count(traces.n_trials)
    check_limit("neurons for the transport distance", traces.n_neurons, MAX_TRANSPORT_NEURONS)
    is_metric = cost is None
    ground = tuning_distances(traces) if cost is None else checked_distances(cost)
    if len(ground) != traces.n_neurons:
        raise InputError(f"The cost is for {len(ground)} neurons, not {traces.n_neurons}.")
    mass = window_counts(traces, 1).toarray()
    mass[mass.sum(axis=1) == 0] = 1
    mass /= mass.sum(axis=1, keepdims=True)

    def solve(source: np.ndarray, target: np.ndarray) -> float:
        if is_metric:  # Then the mass that both have stays where it is, and the problem shrinks.
            source, target = source - target, target - source
        rows, columns = source > 0, target > 0
        if not (rows.any() and columns.any()):
            return 0.0
        costs = ground[rows].compress(columns, axis=1)
        return emd_c(source[rows], target[columns], costs, MAX_PIVOTS, 1)[1]

    def fill_row(trial: int) -> None:
        distances[trial, :trial] = [solve(mass[trial], other) for other in mass[:trial]]

    distances = np.zeros((traces.n_trials, traces.n_trials))
    steps = blocks(traces.n_trials, TRIALS_PER_STEP)
    for start, stop in track(steps, "Transport", len(steps)):
        thread_map(fill_row, range(start, stop))
    return distances + distances.T


def tuning_distances(traces: Traces) -> np.ndarray:
    """`sqrt(2 − 2r)` between neurons, where r is the correlation of their states over trials.

    A neuron whose count never varies is at distance 1 from those whose count does.
    """
    states = population_states(traces, windows=1)
    tuning = states - states.mean(axis=0)
    tuning /= np.where(np.ptp(states, axis=0) > 0, np.linalg.norm(tuning, axis=0), np.inf)
    return distances_from_products(tuning.T @ tuning)
