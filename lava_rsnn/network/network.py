"""A trained network, however it was trained."""

import os
from dataclasses import dataclass
from functools import partial

import numpy as np
from scipy import sparse

from lava_rsnn.analysis import Layers, Traces, Wiring, five_layers
from lava_rsnn.backends import BackendName, load_backend
from lava_rsnn.datasets.dataset import Dataset
from lava_rsnn.datasets.settings import DataSettings
from lava_rsnn.processes import Circuit, Plasticity, Spikes

from .readout import Decoder, Readout


@dataclass(frozen=True, eq=False)
class Network:
    """A circuit, and what turns its spikes into a class.

    Attributes:
        model: How it was trained, such as `"hrsnn"`.
        circuit: Its neurons and synapses.
        decoder: From its spikes to a state.
        readout: From a state to class scores.
        plasticity: The STDP that it learned by, if any.
        data: What it was trained on, if known.
    """

    model: str
    circuit: Circuit
    decoder: Decoder
    readout: Readout
    plasticity: Plasticity | None = None
    data: DataSettings | None = None

    def run(self, stimuli: Spikes, backend: BackendName = "cpu") -> Spikes:
        """The spikes that each stimulus evokes, from rest and without learning."""
        return load_backend(backend).simulate(self.circuit, stimuli)

    def states(self, stimuli: Spikes, backend: BackendName = "cpu") -> np.ndarray:
        """What the readout sees of each stimulus."""
        return self.decoder.states(stimuli, partial(self.run, backend=backend))

    def predict(self, stimuli: Spikes, backend: BackendName = "cpu") -> np.ndarray:
        """The class number of each stimulus."""
        return self.readout.scores(self.states(stimuli, backend)).argmax(axis=1)

    def record(
        self, dataset: Dataset, stimuli: np.ndarray | None = None, backend: BackendName = "cpu"
    ) -> Traces:
        """Traces for the numbered `stimuli`, by default the test split, with labels and graph."""
        stimuli = dataset.test if stimuli is None else stimuli
        return as_traces(
            self.run(dataset.spikes[stimuli], backend),
            self.circuit.dt_ms,
            labels=dataset.labels[stimuli],
            stimulus_ids=dataset.ids[stimuli],
            wiring=self.wiring,
        )

    @property
    def wiring(self) -> Wiring:
        """The graph that `five_layers` reads, with each neuron's input and readout strength."""
        circuit, read = self.circuit, self.decoder.neurons
        # A weight means more to a neuron with a low threshold, or a current that lasts.
        constants = circuit.neurons.constants(circuit.dt_ms)
        effect = 1 / ((constants.threshold - constants.reset) * (1 - constants.synapse_decay))
        decoding = np.zeros(circuit.n_neurons)
        decoding[read] = np.linalg.norm(self.readout.weights.reshape(-1, len(read)), axis=0)
        return Wiring(
            sparse.csr_array(circuit.recurrent_weights.multiply(effect[:, None])),
            encoding=np.sqrt(circuit.input_weights.power(2).sum(axis=1)).ravel() * effect,
            decoding=decoding,
        )

    def layers(self, synapse_share: float | None = None) -> Layers:
        """The network read as five layers, from that share of its strongest synapses."""
        wiring = self.wiring
        return five_layers(
            wiring.weights, wiring.encoding, wiring.decoding, synapse_share=synapse_share
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a network file, which `read_network` opens."""
        from .file import write_network

        write_network(self, path)


def as_traces(
    spikes: Spikes,
    dt_ms: float = 1.0,
    labels: np.ndarray | None = None,
    stimulus_ids: np.ndarray | None = None,
    wiring: Wiring | None = None,
) -> Traces:
    """The engine's spikes as `Traces`, over the window of the longest trial."""
    trial, step, neuron = spikes.events()
    return Traces.from_events(
        trial,
        neuron,
        step * dt_ms,
        n_trials=len(spikes),
        n_neurons=spikes.n_channels,
        duration_ms=spikes.n_steps.max(initial=0) * dt_ms,
        labels=labels,
        stimulus_ids=stimulus_ids,
        wiring=wiring,
    )
