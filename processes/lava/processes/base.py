"""What this package's Lava processes and their models have in common."""

from collections.abc import Iterable, Mapping
from numbers import Integral
from typing import Any

import numpy as np
from lava.magma.core.model.py.model import PyLoihiProcessModel
from lava.magma.core.process.process import AbstractProcess
from scipy import sparse

from ...engines.synapses import History
from ..patches.supervision import SupervisedRuntime
from .variables import SharedVar

NO_SPIKES = History(np.zeros(1, np.int64), np.empty(0, np.uint16))


class Process(AbstractProcess):
    """A process whose state is shared with its model, and whose whole network is supervised."""

    _runtime = None  # Lava's destructor reads it, even after a constructor has refused.

    def __init__(
        self,
        variables: Mapping[str, SharedVar] | None = None,
        steps_per_trial: int | None = None,
        **lava_options: Any,
    ) -> None:
        if steps_per_trial is not None and not _is_count(steps_per_trial):
            raise ValueError(f"steps_per_trial must be 1 or more steps, not {steps_per_trial!r}.")
        super().__init__(process=self, **lava_options)
        self.steps_per_trial = steps_per_trial
        for name, variable in (variables or {}).items():
            setattr(self, name, variable)

    @property
    def runtime(self) -> SupervisedRuntime | None:
        return self._runtime

    @runtime.setter
    def runtime(self, runtime: Any) -> None:
        """Lava hands its new runtime to every process, whichever of them was told to run."""
        runtime.__class__ = SupervisedRuntime
        self._runtime = runtime

    def check_not_running(self, action: str) -> None:
        if self.runtime and self.runtime._is_running:
            raise RuntimeError(f"Call pause() or wait() before {action}.")


class ProcessModel(PyLoihiProcessModel):
    """A model that works on the state of `process`, which it inherits when Lava forks."""

    def __init__(self, proc_params: Any) -> None:
        super().__init__(proc_params)
        self.process = proc_params["process"]

    @property
    def step(self) -> int:
        """The present step within its trial, counted from 0."""
        steps_done, length = self.time_step - 1, self.process.steps_per_trial
        return steps_done % length if length else steps_done

    @property
    def ends_trial(self) -> bool:
        return self.step + 1 == self.process.steps_per_trial

    def add_ports_for_polling(self) -> None:
        if self.var_ports:  # Lava's way of finding that there are none takes longer than a step.
            super().add_ports_for_polling()

    def _handle_var_port(self, var_port: Any) -> None:
        """Serve a `Monitor` or another reference port, which looks for an attribute."""
        variable = getattr(self.process, var_port.var_name)
        value = variable.read()
        value = value.toarray() if sparse.issparse(value) else value
        setattr(self, variable.name, value)
        super()._handle_var_port(var_port)
        if getattr(self, variable.name) is not value:
            variable.write(getattr(self, variable.name))


def checked_shape(shape: Any) -> tuple[int, ...]:
    if not (isinstance(shape, tuple | list) and shape and all(map(_is_count, shape))):
        raise ValueError(f"shape must be a tuple of positive sizes, like (100,), not {shape!r}.")
    return tuple(map(int, shape))


def check_names(given: Iterable[str], known: tuple[str, ...]) -> None:
    for name in given:
        if name not in known:
            raise TypeError(f"There is no parameter {name!r}. Choose from {', '.join(known)}.")


def extended(history: History, spikes: np.ndarray, depth: int) -> History:
    """The history with one more step, less what no synapse will need again."""
    offsets, channel = history.offsets[-depth:], history.channel
    kept = np.concatenate([channel[offsets[0] :], spikes])
    return History(np.append(offsets - offsets[0], len(kept)), kept)


def spiking(message: np.ndarray) -> np.ndarray:
    """The channels that carry a spike. As for Lava's `Dense`, that is any value but 0."""
    return np.flatnonzero(message != 0).astype(np.uint16)


def _is_count(value: Any) -> bool:
    return isinstance(value, Integral) and int(value) > 0
