"""A Lava process that turns the spikes of any population into `Traces`."""

import math
from numbers import Integral
from typing import Any

import numpy as np

from lava_rsnn.analysis import Traces, Wiring
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.processes import SpikeSink


class Recorder(SpikeSink):
    """A Lava process that keeps the spikes of any population.

    Make it with the population's `shape`, and connect that one's `s_out` to `s_in`. Run for as long
    as you like, and then call `traces`.
    """

    def traces(
        self,
        steps_per_trial: int | None = None,
        *,
        dt_ms: float = 1.0,
        labels: Any = None,
        stimulus_ids: Any = None,
        wiring: Wiring | None = None,
    ) -> Traces:
        """All spikes so far. This also works after `stop()`.

        Args:
            steps_per_trial: Cut the run into trials of this many steps. By default it is one trial.
            dt_ms: The length of a step.
            labels: The class of each trial.
            stimulus_ids: The stimulus of each trial.
            wiring: The graph of the population, for its five layers.

        Returns:
            The spikes, with the neurons numbered in the flat order of `shape`.
        """
        step, neuron, n_steps = self.events()
        if n_steps == 0:
            raise InputError("The recorder has not run yet.")
        length = n_steps if steps_per_trial is None else steps_per_trial
        if not isinstance(length, Integral) or length < 1 or n_steps % length:
            raise InputError(
                f"The {n_steps} steps recorded are not whole trials of {length} steps."
            )
        trial, step = np.divmod(step, length)
        return Traces.from_events(
            trial,
            neuron,
            step * float(dt_ms),
            n_trials=n_steps // length,
            n_neurons=math.prod(self.shape),
            duration_ms=length * float(dt_ms),
            labels=labels,
            stimulus_ids=stimulus_ids,
            wiring=wiring,
        )
