"""A network in Loihi's integers, and its file."""

import os
from dataclasses import dataclass, replace
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any, Literal, get_args

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.progress import Track, untracked
from lava_rsnn.foundation.storage import read_arrays, write_arrays
from lava_rsnn.network.network import ExternalNetwork, Network
from lava_rsnn.network.portable import portable
from lava_rsnn.network.readout import (
    Decoder,
    Readout,
    restored_input_step,
    restored_readout,
    stored_readout,
)
from lava_rsnn.processes import Spikes, import_lava

from .fixed_point import FixedPointCircuit
from .quantisation import DEFAULT_CLASSES, quantise_circuit
from .reference import simulate_fixed

if TYPE_CHECKING:
    from .stock_lava import StockProcesses

Platform = Literal["reference", "lava", "chip"]

TARGET = "Stock Lava for Loihi"
KIND = "Loihi network"
FORMAT_VERSION = 2
_OF_NEURONS = ("du", "dv", "vth", "neuron_class", "bias_mant", "bias_exp", "start_u", "start_v")


@dataclass(frozen=True, eq=False, repr=False)
class LoihiNetwork:
    """A fixed-point circuit for the chip, with the decoder and readout that stay on the host.

    It takes stimuli in the same forms as a `Network`, and runs `on` the integer `"reference"`, the
    bit-accurate models of `"lava"`, or a `"chip"`.
    """

    circuit: FixedPointCircuit
    decoder: Decoder
    readout: Readout
    input_dt_ms: float | None = None

    def __repr__(self) -> str:
        return (
            f"LoihiNetwork({self.circuit.n_inputs} inputs, {self.circuit.n_neurons} neurons, "
            f"{len(self.readout.bias)} classes, steps of {self.circuit.dt_ms:g} ms)"
        )

    @property
    def classes(self) -> np.ndarray | None:
        """The label that each class number stands for, if known."""
        return self.readout.classes

    def run(self, stimuli: Any, on: Platform = "reference", track: Track = untracked) -> Spikes:
        """The spikes that each stimulus evokes. `track` shows Lava's progress."""
        return self._running(on, track).run(stimuli)

    def predict(self, stimuli: Any, on: Platform = "reference") -> np.ndarray:
        """The class number of each stimulus: its place in `classes`."""
        return self._running(on).predict(stimuli)

    def classify(self, stimuli: Any, on: Platform = "reference") -> np.ndarray:
        """The label of each stimulus, as the training data had them."""
        return self._running(on).classify(stimuli)

    def with_classes(self, labels: ArrayLike) -> "LoihiNetwork":
        """The same network, told the labels that it was trained on."""
        return replace(self, readout=self.readout.named(labels))

    def processes(self) -> "StockProcesses":
        """New stock processes, connected, for a Lava script of your own."""
        return stock_lava().StockProcesses.of(self.circuit)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `read_loihi_network` opens."""
        circuit = self.circuit
        arrays, attributes = stored_readout(self.decoder, self.readout, self.input_dt_ms)
        arrays |= {name: getattr(circuit, name) for name in _OF_NEURONS} | {
            "synapse_source": circuit.graph.sources,
            "synapse_target": circuit.graph.targets,
            "synapse_weight": circuit.weights.data,
            "synapse_delay": circuit.delays,
        }
        attributes |= {"n_inputs": circuit.n_inputs, "dt_ms": circuit.dt_ms}
        write_arrays(path, KIND, FORMAT_VERSION, arrays, attributes)

    def _running(self, on: Platform, track: Track = untracked) -> ExternalNetwork:
        if on not in get_args(Platform):
            raise InputError(f"It runs on one of {', '.join(get_args(Platform))}, not {on!r}.")
        neurons = _OnPlatform(self.circuit, on, track)
        return ExternalNetwork(on, neurons, self.decoder, self.readout, self.input_dt_ms)


class _OnPlatform:
    """A fixed-point circuit as a `Responder`."""

    def __init__(self, circuit: FixedPointCircuit, on: Platform, track: Track) -> None:
        self.circuit, self.on, self.track = circuit, on, track
        self.n_inputs, self.n_neurons = circuit.n_inputs, circuit.n_neurons
        self.dt_ms = circuit.dt_ms

    def respond(self, stimuli: Spikes) -> Spikes:
        if self.on == "reference":
            return simulate_fixed(self.circuit, stimuli)[0]
        return stock_lava().simulate_on_lava(self.circuit, stimuli, self.on == "chip", self.track)

    def weights(self) -> None:
        return None


def quantise(
    network: Network, classes: int = DEFAULT_CLASSES, *, approximate: bool = False
) -> LoihiNetwork:
    """The network in integers, with its own readout. `export_loihi` also checks it on data.

    Args:
        network: A trained network.
        classes: The most classes to group the neurons' decays into.
        approximate: Replace winner-take-all and refractory periods by inhibition, not refuse them.

    Returns:
        The network in fixed point.
    """
    fixed, _ = quantise_circuit(portable(network.circuit, TARGET, approximate)[0], classes)
    return LoihiNetwork(fixed, network.decoder, network.readout, network.input_dt_ms)


def read_loihi_network(path: str | os.PathLike[str]) -> LoihiNetwork:
    """Open the `loihi.h5` of an export, in this or any earlier format.

    Args:
        path: A file from `write_fit`, `LoihiNetwork.save` or `lava-rsnn export`.

    Returns:
        The network in fixed point.
    """
    arrays, attributes = read_arrays(path, KIND, FORMAT_VERSION)
    stored = arrays | attributes
    try:
        return LoihiNetwork(
            _restored_circuit(stored), *restored_readout(stored), restored_input_step(stored)
        )
    except (KeyError, ValueError) as error:
        raise InputError(f"{path}: This {KIND} file is damaged ({error}).") from error


def _restored_circuit(stored: dict[str, Any]) -> FixedPointCircuit:
    """Version 1 has steps of 1 ms, and no delays."""
    count, places = (
        len(stored["neuron_class"]),
        (stored["synapse_target"], stored["synapse_source"]),
    )
    weights, delays = (
        sparse.csc_array((values, places), shape=(count, stored["n_inputs"] + count))
        for values in (stored["synapse_weight"], stored.get("synapse_delay", 0 * places[0]))
    )
    neurons = {name: stored[name] for name in _OF_NEURONS}
    return FixedPointCircuit(
        **neurons, weights=weights, delays=delays.data, dt_ms=stored.get("dt_ms", 1.0)
    )


def require_lava() -> None:
    """Load Lava, or else raise an error with the command that installs it."""
    try:
        import_lava()
    except ModuleNotFoundError as error:
        raise InputError(str(error)) from error


def stock_lava() -> ModuleType:
    require_lava()
    return import_module(".stock_lava", __package__)
