"""What a file does not say about itself."""

import math
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Any

from ..errors import InputError
from .units import ms_per_unit

_PER_SOURCE = (
    "dt_ms",
    "time_unit",
    "axes",
    "key",
    "population",
    "n_neurons",
    "first_trial",
    "first_neuron",
    "intervals",
    "weights",
    "input_weights",
    "readout_weights",
)


@dataclass(frozen=True, eq=False)
class ReadOptions:
    """How to read spikes. The options marked * also take a list, with one value per source.

    Attributes:
        duration_ms: The window of every trial.
        dt_ms: * The length of a step, where the file does not state it. 1 ms if not given.
        time_unit: * `"s"`, `"ms"`, `"us"` or `"ns"`, where the file does not state it.
        axes: * The order of a raster's axes, such as `"step,trial,neuron"`. For one train a
            line, what a line is: `"trial"`, `"neuron"` or `"trial,neuron"`.
        key: * The array to read from an `.npz` file.
        population: * The population to read from a SONATA report or a NIR graph.
        n_trials: The number of trials, silent ones included.
        n_neurons: * The number of neurons, silent ones included.
        first_trial: * The number that a table gives its first trial.
        first_neuron: * The number that a list of spikes gives its first neuron.
        intervals: * The trials of a continuous recording: the name of an NWB intervals table,
            a table file, a data frame, or an array of `(start, stop)` rows in ms.
        window_ms: Cut a continuous recording into consecutive trials of this length.
        shift: Count each trial's time from its first spike.
        labels: The class of each trial: a column's name, a file or a sequence.
        stimulus_ids: A unique name for each trial, given in the same ways.
        weights: * Recurrent weights `[post, pre]`: an array, or a file such as a NIR graph.
        input_weights: * `[neuron, input]`, or one strength per neuron.
        readout_weights: * `[output, neuron]`, or one strength per neuron.
    """

    duration_ms: float | None = None
    dt_ms: float | None = None
    time_unit: str | None = None
    axes: str | None = None
    key: str | None = None
    population: str | None = None
    n_trials: int | None = None
    n_neurons: int | None = None
    first_trial: int | None = None
    first_neuron: int | None = None
    intervals: Any = None
    window_ms: float | None = None
    shift: bool = False
    labels: Any = None
    stimulus_ids: Any = None
    weights: Any = None
    input_weights: Any = None
    readout_weights: Any = None

    def __post_init__(self) -> None:
        for name in ("duration_ms", "dt_ms", "window_ms"):
            for value in self._values(name):
                if not (isinstance(value, Real) and 0 < float(value) < math.inf):
                    raise InputError(f"{name} must be a positive number, not {value!r}.")
        for name in ("n_trials", "n_neurons", "first_trial", "first_neuron"):
            least = 1 if name.startswith("n_") else 0
            for value in self._values(name):
                if not (isinstance(value, Integral) and least <= int(value) < 2**53):
                    raise InputError(f"{name} must be a whole number from {least}, not {value!r}.")
        for unit in self._values("time_unit"):
            ms_per_unit(unit)
        if self.intervals is not None and self.window_ms is not None:
            raise InputError("A recording is cut by --intervals or by --window, not by both.")

    def per_source(self, n_sources: int) -> list["ReadOptions"]:
        """The options of each source, with every list replaced by that source's entry."""
        lists = {name: getattr(self, name) for name in _PER_SOURCE if self._is_list(name)}
        for name, values in lists.items():
            if len(values) != n_sources:
                raise InputError(
                    f"{name} has {len(values)} values for {n_sources} sources; "
                    "give one value for all, or one for each."
                )
        return [
            replace(self, **{name: values[index] for name, values in lists.items()})
            for index in range(n_sources)
        ]

    def _is_list(self, name: str) -> bool:
        return name in _PER_SOURCE and isinstance(getattr(self, name), list | tuple)

    def _values(self, name: str) -> list[Any]:
        values = getattr(self, name) if self._is_list(name) else [getattr(self, name)]
        return [value for value in values if value is not None]
