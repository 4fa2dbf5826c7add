"""Between the forms that spikes come in: rasters, `Traces` and the engine's `Spikes`."""

from dataclasses import replace
from typing import Any

import numpy as np

from lava_rsnn.analysis import Traces, Wiring, as_array
from lava_rsnn.datasets.settings import DataSettings
from lava_rsnn.datasets.trains import trials_of
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.processes import Spikes


def as_input(stimuli: Any, n_inputs: int, dt_ms: float, raster_dt_ms: float | None) -> Spikes:
    """Stimuli in any form, on the grid of a network.

    Args:
        stimuli: `Spikes`, `Traces`, or spike counts of shape (trial, step, channel).
        n_inputs: The network's channels.
        dt_ms: Its step.
        raster_dt_ms: The step of the data that it learned from, which a bare raster is taken to
            have. With `None` the network's own step is nominal, and steps are taken one for one.
    """
    if isinstance(stimuli, Traces):
        resolution = DataSettings(dt_ms=stimuli.dt_ms or raster_dt_ms or dt_ms)
        stimuli = Spikes.concatenate(trials_of(stimuli, resolution))
    elif not isinstance(stimuli, Spikes):
        stimuli = raster_spikes(stimuli)
    if stimuli.n_channels != n_inputs:
        raise InputError(
            f"The network has {n_inputs} inputs, but the data have {stimuli.n_channels} channels."
        )
    known_ms = raster_dt_ms and (stimuli.dt_ms or raster_dt_ms)
    return stimuli.with_step(known_ms).rebinned(dt_ms)


def raster_spikes(raster: Any, dt_ms: float | None = None) -> Spikes:
    """From an array or tensor (trial, step, channel), or a list of trials of any lengths."""
    try:
        if isinstance(raster, list | tuple):
            return Spikes.concatenate(Spikes.from_raster(as_array(t)[None], dt_ms) for t in raster)
        return Spikes.from_raster(as_array(raster), dt_ms)
    except ValueError as error:
        raise InputError(str(error)) from None


def as_traces(
    spikes: Spikes,
    dt_ms: float | None = None,
    labels: np.ndarray | None = None,
    stimulus_ids: np.ndarray | None = None,
    wiring: Wiring | None = None,
) -> Traces:
    """The engine's spikes as `Traces`, over the window of the longest trial.

    Args:
        spikes: Such as `Network.run` returns.
        dt_ms: The length of a step. By default the spikes' own, or else 1.
        labels: The class of each trial.
        stimulus_ids: The stimulus of each trial.
        wiring: The graph of the network, such as `Network.wiring`.

    Returns:
        The same spikes as times, which the analysis takes.

    Examples:
        >>> as_traces(Spikes.from_raster(np.ones((2, 5, 3)), dt_ms=4))
        Traces(2 trials, 3 neurons, 20 ms, 30 spikes)
    """
    dt_ms = float(dt_ms or spikes.dt_ms or 1)
    trial, step, neuron = spikes.events()
    traces = Traces.from_events(
        trial,
        neuron,
        step * dt_ms,
        n_trials=len(spikes),
        n_neurons=spikes.n_channels,
        duration_ms=spikes.longest * dt_ms,
        labels=labels,
        stimulus_ids=stimulus_ids,
        wiring=wiring,
    )
    return replace(traces, dt_ms=dt_ms)
