"""What neurons do during one trial."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lava_rsnn.analysis import Traces, as_array
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.network.stimuli import as_traces
from lava_rsnn.processes import Spikes

from .axes import MAX_VECTOR_MARKS, axes_or_new, colour, ink, legend, whole_ticks


def raster(
    spikes: Traces | Spikes | ArrayLike,
    trial: int = 0,
    *,
    dt_ms: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """A mark for each spike of one trial, by time and neuron.

    Args:
        spikes: `Traces`, `Spikes`, or counts of shape (step, neuron) or (trial, step, neuron).
        trial: Which trial to show.
        dt_ms: The length of a step, for spikes that do not know it. Without it, time is in steps.
        ax: Where to draw.

    Examples:
        >>> counts = np.random.default_rng(0).random((100, 30)) < 0.05
        >>> raster(counts, dt_ms=4).get_xlabel()
        'time (ms)'
    """
    if isinstance(spikes, Traces):
        shown, in_ms = spikes.select([_checked("trial", trial, spikes.n_trials)]), True
    elif isinstance(spikes, Spikes):
        dt_ms = spikes.dt_ms or dt_ms
        shown, in_ms = as_traces(spikes[[_checked("trial", trial, len(spikes))]], dt_ms), False
    else:
        shown, in_ms = Traces.from_raster(_one_trial(spikes, trial)[None], dt_ms or 1), False
    ax = axes_or_new(ax)
    row_pt = 72 * ax.bbox.height / ax.figure.dpi / shown.n_neurons
    ax.plot(
        shown.time_ms,
        shown.neuron,
        "|",
        color=ink(),
        markersize=float(np.clip(0.8 * row_pt, 1.5, 10)),
        markeredgewidth=0.7,
        rasterized=shown.n_spikes > MAX_VECTOR_MARKS,
    )
    ax.set(xlim=(-0.01 * shown.duration_ms, shown.duration_ms), ylim=(-0.5, shown.n_neurons - 0.5))
    ax.set(xlabel="time (ms)" if in_ms or dt_ms else "step", ylabel="neuron")
    whole_ticks(ax.yaxis)
    return ax


def voltages(
    values: ArrayLike,
    trial: int = 0,
    *,
    neurons: Sequence[int] | None = None,
    threshold: ArrayLike | None = None,
    dt_ms: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """The membrane voltage of a few neurons during one trial.

    Args:
        values: Of shape (trial, step, neuron), as `Network.voltages` gives, or (step, neuron).
        trial: Which trial to show.
        neurons: Their indices. By default the first three.
        threshold: One for all or one for each neuron, such as `circuit.neurons.threshold`. It is
            drawn dashed, with a dot wherever the voltage reaches it.
        dt_ms: The length of a step, such as `circuit.dt_ms`. Without it, time is in steps.
        ax: Where to draw.

    Examples:
        >>> ramps = np.arange(50)[:, None] * [0.05, 0.08] % 1.1
        >>> [line.get_label() for line in voltages(ramps).lines]
        ['neuron 0', 'neuron 1']
    """
    shown = _one_trial(values, trial)
    n_steps, count = shown.shape
    given = np.arange(min(count, 3)) if neurons is None else np.ravel(neurons)
    chosen = [_checked("neuron", neuron, count) for neuron in given]
    if threshold is not None and np.shape(threshold) not in ((), (count,)):
        raise InputError(f"There are {count} neurons, but {np.size(threshold)} thresholds.")
    ax, time = axes_or_new(ax), np.arange(n_steps) * (dt_ms or 1)
    for index, neuron in enumerate(chosen):
        voltage, shade = shown[:, neuron], colour(index)
        ax.plot(time, voltage, color=shade, linewidth=1, label=f"neuron {neuron}")
        if threshold is not None:
            level = np.broadcast_to(as_array(threshold), count)[neuron]
            ax.axhline(level, color=shade, linewidth=1, linestyle="--", alpha=0.6)
            ax.plot(time[voltage >= level], voltage[voltage >= level], ".", color=shade)
    ax.set(xlabel="time (ms)" if dt_ms else "step", ylabel="voltage")
    legend(ax)
    return ax


def _one_trial(values: Any, trial: int) -> np.ndarray:
    array = as_array(values)
    if array.ndim not in (2, 3):
        raise InputError(
            f"The shape must be (step, neuron) or (trial, step, neuron), not {array.shape}."
        )
    trials = array if array.ndim == 3 else array[None]
    return trials[_checked("trial", trial, len(trials))]


def _checked(what: str, index: Any, count: int) -> int:
    if index not in range(count):
        raise InputError(f"There is no {what} {index}: they are numbered from 0 to {count - 1}.")
    return int(index)
