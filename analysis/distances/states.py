"""Population states: one vector for each trial, from its spikes."""

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.limits import MAX_ARRAY_BYTES, check_limit

from ..traces.traces import Traces

# A spike this close below a window's start, in windows, is in it whatever the unit of time.
EDGE_ROUNDING = 1e-9


def states_from_counts(counts: ArrayLike, duration_ms: ArrayLike) -> np.ndarray:
    """`sqrt(count / duration_ms)`, for a trial of that duration.

    The root gives Poisson counts about the same variance at every rate.
    """
    return np.sqrt(np.asarray(counts) / np.asarray(duration_ms))


def population_states(traces: Traces, windows: int = 4) -> np.ndarray:
    """A vector for each trial: `sqrt(count / duration_ms)` of each neuron in each window.

    Args:
        traces: The spikes.
        windows: The number of equal parts of a trial in which spikes are counted.

    Returns:
        States of shape (trial, window × neuron).

    Examples:
        >>> population_states(Traces.from_raster(np.ones((5, 100, 3))), windows=2).shape
        (5, 6)
    """
    n_bytes = 8 * traces.n_trials * windows * traces.n_neurons
    check_limit("bytes of population states", n_bytes, MAX_ARRAY_BYTES)
    return states_from_counts(window_counts(traces, windows).toarray(), traces.duration_ms)


def window_counts(traces: Traces, windows: int) -> sparse.csr_array:
    """Spike counts in equal windows, as a sparse `(trial, window · neuron)` table."""
    if windows < 1:
        raise InputError(f"A state needs at least one window, not {windows}.")
    window = (traces.time_ms * (windows / traces.duration_ms) + EDGE_ROUNDING).astype(np.int64)
    column = np.minimum(window, windows - 1) * traces.n_neurons + traces.neuron
    shape = (traces.n_trials, windows * traces.n_neurons)
    return sparse.csr_array((np.ones(traces.n_spikes), column, traces.offsets.copy()), shape=shape)
