"""Spikes for the stages to work on."""

import numpy as np

from lava_rsnn.analysis import Traces


def poisson_traces(n_trials, n_neurons, rate_hz, *, on_grid=True, duration_ms=100):
    """Neurons of log-normal rates, spiking at whole milliseconds or at any time."""
    rng = np.random.default_rng(0)
    chances = rate_hz / 1000 * rng.lognormal(-0.125, 0.5, n_neurons)
    trial, step, neuron = np.nonzero(rng.random((n_trials, duration_ms, n_neurons)) < chances)
    time_ms = step + (0 if on_grid else rng.random(len(step)))
    shape = {"n_trials": n_trials, "n_neurons": n_neurons, "duration_ms": duration_ms}
    return Traces.from_events(trial, neuron, time_ms, **shape)
