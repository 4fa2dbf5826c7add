"""A trained network, however it was trained."""

import os
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike

from lava_rsnn.analysis import Layers, Traces, Wiring, five_layers
from lava_rsnn.datasets.dataset import Dataset
from lava_rsnn.datasets.settings import DataSettings
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.processes import Circuit, Plasticity, Spikes, simulate

from .backends import load_backend
from .file import read_network_file, write_network_file
from .readout import Decoder, Readout, read_out_wiring
from .stimuli import as_input, as_response, as_traces


class Responder(Protocol):
    """Neurons that run outside the engine, such as a torch module.

    To get five layers, it also has a method `weights()`, which returns the recurrent and the input
    weights, both `[post, pre]`.
    """

    n_inputs: int
    n_neurons: int
    dt_ms: float

    def respond(self, stimuli: Spikes) -> Any:
        """`Spikes`, or an array or tensor of spike counts of shape (stimulus, step, neuron)."""


class SpikingClassifier(ABC):
    """Spiking neurons, and what turns their spikes into a class.

    Every method takes stimuli as `Spikes`, as `Traces`, or as an array or tensor of spike counts of
    shape (trial, step, channel), whose step is that of the training data.
    """

    model: str
    decoder: Decoder
    readout: Readout
    input_dt_ms: float | None

    @property
    @abstractmethod
    def _dynamics(self) -> Circuit | Responder: ...

    @abstractmethod
    def _respond(self, stimuli: Spikes, backend: str) -> Spikes: ...

    @abstractmethod
    def _weights(self) -> tuple[Any, Any] | None: ...

    @property
    def classes(self) -> np.ndarray | None:
        """The label that each class number stands for, if known."""
        return self.readout.classes

    def run(self, stimuli: Any, backend: str = "cpu") -> Spikes:
        """The spikes that each stimulus evokes, from rest and without learning."""
        return self._respond(self._input(stimuli), backend)

    def states(self, stimuli: Any, backend: str = "cpu") -> np.ndarray:
        """What the readout sees of each stimulus, of shape (stimulus, window × neuron)."""
        return self.decoder.states(self._input(stimuli), partial(self._respond, backend=backend))

    def predict(self, stimuli: Any, backend: str = "cpu") -> np.ndarray:
        """The class number of each stimulus: its place in `classes`."""
        readout = self.readout.for_stimuli(stimuli)
        return readout.scores(self.states(stimuli, backend)).argmax(axis=1)

    def classify(self, stimuli: Any, backend: str = "cpu") -> np.ndarray:
        """The label of each stimulus, as the training data had them."""
        classes = self.readout.for_stimuli(stimuli).classes
        if classes is None:
            raise InputError("This network does not name its classes: call `with_classes` first.")
        return classes[self.predict(stimuli, backend)]

    def record(
        self, dataset: Dataset | Any, stimuli: np.ndarray | None = None, backend: str = "cpu"
    ) -> Traces:
        """The response as `Traces`, with the labels, the ids and the graph.

        Shorter stimuli are followed by silence, so that every trial is observed for as long.

        Args:
            dataset: A `Dataset`, or the stimuli themselves.
            stimuli: The numbers of those to present. By default a dataset's test split, or all.
            backend: `"cpu"`, `"lava"` or `"cuda"`.
        """
        if isinstance(dataset, Dataset):
            spikes, chosen, id_name = dataset.spikes, dataset.test, "ids"
        else:
            spikes = self._input(dataset)
            chosen, id_name = np.arange(len(spikes)), "stimulus_ids"
        chosen = chosen if stimuli is None else stimuli
        shown, dt_ms = self._input(spikes[chosen]), self._dynamics.dt_ms
        about = (getattr(dataset, name, None) for name in ("labels", id_name))
        labels, ids = (None if each is None else each[chosen] for each in about)
        response = self._respond(shown.rebinned(dt_ms, shown.longest), backend)
        return as_traces(response, dt_ms, labels, ids, self._wiring())

    @property
    def wiring(self) -> Wiring:
        """The graph that `five_layers` reads, with each neuron's input and readout strength."""
        if (wiring := self._wiring()) is None:
            raise InputError(f"The model {self.model} gives no weights to find layers in.")
        return wiring

    def layers(self, synapse_share: float | None = None) -> Layers:
        """The network read as five layers, from that share of its strongest synapses.

        Neurons that never fired for the readout's training stimuli are in no layer.
        """
        return five_layers(self.wiring, synapse_share=synapse_share)

    def _wiring(self) -> Wiring | None:
        weights = self._weights()
        return weights and read_out_wiring(*weights, self.decoder, self.readout)

    def _input(self, stimuli: Any) -> Spikes:
        return as_input(stimuli, self._dynamics.n_inputs, self._dynamics.dt_ms, self.input_dt_ms)

    def __repr__(self) -> str:
        neurons = self._dynamics
        return (
            f"{type(self).__name__}({self.model}: {neurons.n_inputs} inputs, {neurons.n_neurons} "
            f"neurons, {len(self.readout.bias)} classes, steps of {neurons.dt_ms:g} ms)"
        )


@dataclass(frozen=True, eq=False, repr=False)
class Network(SpikingClassifier):
    """A circuit and its readout. It runs on every back end, and can be saved and exported.

    Every method takes stimuli as `Spikes`, as `Traces`, or as spike counts of shape (trial, step,
    channel) in the steps of the training data. A `backend` is `"cpu"`, `"lava"` or `"cuda"`.

    Attributes:
        model: How it was trained, such as `"hrsnn"`.
        circuit: Its neurons and synapses.
        decoder: From its spikes to a state.
        readout: From a state to class scores.
        plasticity: The STDP that it learned by, if any.
        data: What it was trained on, if known.
        input_dt_ms: The step of those data. If unknown, a stimulus's steps are the circuit's.
    """

    model: str
    circuit: Circuit
    decoder: Decoder
    readout: Readout
    plasticity: Plasticity | None = None
    data: DataSettings | None = None
    input_dt_ms: float | None = None

    def voltages(self, stimuli: Any) -> np.ndarray:
        """Each neuron's voltage before any reset, of shape (stimulus, step, neuron).

        It is NaN after the end of a shorter stimulus.
        """
        stimuli, neurons = self._input(stimuli), self.circuit.neurons
        margins = np.full((len(stimuli), stimuli.longest, len(neurons)), np.nan, np.float32)
        simulate(self.circuit, stimuli, margins)
        margins += neurons.threshold.astype(np.float32)
        np.copyto(margins, neurons.reset, where=np.isneginf(margins), casting="same_kind")
        return margins

    def with_classes(self, labels: ArrayLike) -> "Network":
        """The same network, told the labels that it was trained on."""
        return replace(self, readout=self.readout.named(labels))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a network file, which `read_network` opens."""
        write_network_file(vars(self), path)

    @property
    def _dynamics(self) -> Circuit:
        return self.circuit

    def _respond(self, stimuli: Spikes, backend: str) -> Spikes:
        return load_backend(backend).simulate(self.circuit, stimuli)

    def _weights(self) -> tuple[Any, Any]:
        return self.circuit.recurrent_weights, self.circuit.input_weights


@dataclass(frozen=True, eq=False, repr=False)
class ExternalNetwork(SpikingClassifier):
    """A `Responder` and its readout. It runs where the responder does, whatever the back end."""

    model: str
    responder: Responder
    decoder: Decoder
    readout: Readout
    input_dt_ms: float | None = None

    @property
    def _dynamics(self) -> Responder:
        return self.responder

    def _respond(self, stimuli: Spikes, backend: str) -> Spikes:
        return as_response(self.responder.respond(stimuli), stimuli, self.responder.n_neurons)

    def _weights(self) -> tuple[Any, Any] | None:
        return self.responder.weights() if hasattr(self.responder, "weights") else None


AnyNetwork = Network | ExternalNetwork


def read_network(path: str | os.PathLike[str]) -> Network:
    """Open a network, in this or any earlier format.

    Args:
        path: A file written by `Network.save` or by a study.

    Returns:
        The network, with its readout.
    """
    return Network(**read_network_file(path))
