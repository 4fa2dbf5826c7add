"""Between the forms that spikes come in: rasters, `Traces` and the engine's `Spikes`."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import numpy as np

from lava_rsnn.analysis import Traces, Wiring, as_array
from lava_rsnn.datasets.dataset import Dataset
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
    """From an array or tensor (trial, step, channel), or a sequence of trials of any lengths."""
    if isinstance(raster, Dataset):
        raise InputError("Give a dataset's stimuli, such as `dataset.spikes[dataset.test]`.")
    try:
        if isinstance(raster, list | tuple) or str(getattr(raster, "dtype", "")) == "object":
            return _joined_trials(raster, dt_ms)
        return Spikes.from_raster(as_array(raster), dt_ms)
    except ValueError as error:
        raise InputError(str(error)) from None


def _joined_trials(trials: Iterable[Any], dt_ms: float | None) -> Spikes:
    parts = [
        each if isinstance(each, Spikes) else Spikes.from_raster(as_array(each)[None], dt_ms)
        for each in trials
    ]
    if len(widths := sorted({each.n_channels for each in parts})) != 1:
        found = f"these have from {widths[0]} to {widths[-1]}" if widths else "there is none"
        raise InputError(f"Every trial is (step, channel), with the same channels, but {found}.")
    spikes = Spikes.concatenate(parts)
    if not spikes.n_steps.all():
        raise InputError(f"Trial {spikes.n_steps.argmin()} has no time steps.")
    return spikes


def as_response(response: Any, stimuli: Spikes, n_neurons: int) -> Spikes:
    """What a responder returned, checked. Each trial of a raster is cut to its stimulus."""
    is_raster = not isinstance(response, Spikes)
    if is_raster:
        response = raster_spikes(response, stimuli.dt_ms)
    fits = (len(response), response.n_channels) == (len(stimuli), n_neurons)
    if not fits or (is_raster and (response.n_steps < stimuli.n_steps).any()):
        raise InputError(
            "A response is (stimulus, step, neuron), as long as each stimulus: here "
            f"({len(stimuli)}, {stimuli.longest}, {n_neurons}), not "
            f"({len(response)}, {response.longest}, {response.n_channels})."
        )
    return replace(response, n_steps=stimuli.n_steps) if is_raster else response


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
