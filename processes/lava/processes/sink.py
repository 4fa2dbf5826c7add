"""A Lava process that keeps every spike that it is sent, however long the run."""

import tempfile
from typing import Any

import numpy as np
from lava.magma.core.model.py.ports import PyInPort
from lava.magma.core.model.py.type import LavaPyType
from lava.magma.core.process.ports.ports import InPort

from ..patches.discovery import model_of
from .base import Process, ProcessModel, checked_shape
from .variables import shared

_EVENT = np.dtype([("step", np.uint32), ("neuron", np.uint32)])


class SpikeSink(Process):
    """Notes the step and the flat index of every value other than 0 that reaches `s_in`."""

    def __init__(
        self, *, shape: tuple[int, ...], name: str | None = None, log_config: Any = None
    ) -> None:
        self.shape = checked_shape(shape)
        self._event_file = tempfile.TemporaryFile("a+b", buffering=0)  # noqa: SIM115
        self._n_steps = shared(np.zeros((), np.int64))
        super().__init__(name=name, log_config=log_config)
        self.s_in = InPort(shape=self.shape)

    def events(self) -> tuple[np.ndarray, np.ndarray, int]:
        """Each spike's step and neuron, both from 0, and the number of steps that have run."""
        self.check_not_running("reading the spikes")
        self._event_file.seek(0)
        events = np.fromfile(self._event_file, _EVENT)
        return events["step"], events["neuron"], int(self._n_steps)


@model_of(SpikeSink)
class SpikeSinkModel(ProcessModel):
    s_in = LavaPyType(PyInPort.VEC_DENSE, float)

    def run_spk(self) -> None:
        neuron = np.flatnonzero(self.s_in.recv() != 0)
        events = np.empty(len(neuron), _EVENT)
        events["step"], events["neuron"] = self.step, neuron
        self.process._event_file.write(events)
        self.process._n_steps[...] = self.time_step
