"""A network in Loihi's integers, and its file."""

import os
from dataclasses import dataclass, fields
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Literal, get_args

import numpy as np
from scipy import sparse

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.progress import Track, untracked
from lava_rsnn.foundation.storage import read_arrays, write_arrays
from lava_rsnn.network.network import Network
from lava_rsnn.network.portable import portable
from lava_rsnn.network.readout import Decoder, Readout, restored_readout, stored_readout
from lava_rsnn.processes import Spikes, import_lava

from .fixed_point import FixedPointCircuit
from .quantisation import DEFAULT_CLASSES, quantise_circuit
from .reference import simulate_fixed

if TYPE_CHECKING:
    from .stock_lava import StockProcesses

Platform = Literal["reference", "lava", "chip"]

TARGET = "Stock Lava for Loihi"
KIND = "Loihi network"
FORMAT_VERSION = 1
_ARRAYS = [field.name for field in fields(FixedPointCircuit) if field.name != "weights"]


@dataclass(frozen=True, eq=False)
class LoihiNetwork:
    """A fixed-point circuit for the chip, with the decoder and readout that stay on the host."""

    circuit: FixedPointCircuit
    decoder: Decoder
    readout: Readout

    def run(self, stimuli: Spikes, on: Platform = "reference", track: Track = untracked) -> Spikes:
        """The spikes that each stimulus evokes.

        Args:
            stimuli: The input.
            on: The integer `"reference"`, the bit-accurate models of `"lava"`, or a `"chip"`.
            track: Shows Lava's progress.
        """
        if on not in get_args(Platform):
            raise InputError(f"It runs on one of {', '.join(get_args(Platform))}, not {on!r}.")
        check_channels(stimuli, self.circuit.n_inputs)
        if on == "reference":
            return simulate_fixed(self.circuit, stimuli)[0]
        return stock_lava().simulate_on_lava(self.circuit, stimuli, on == "chip", track)

    def predict(self, stimuli: Spikes, on: Platform = "reference") -> np.ndarray:
        """The class number of each stimulus."""
        states = self.decoder.states(stimuli, lambda batch: self.run(batch, on))
        return self.readout.scores(states).argmax(axis=1)

    def processes(self) -> "StockProcesses":
        """New stock `LIF` and `Sparse` processes, connected, for a Lava script of your own."""
        return stock_lava().StockProcesses.of(self.circuit)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write a file that `read_loihi_network` opens."""
        entries = self.circuit.weights.tocoo()
        arrays, attributes = stored_readout(self.decoder, self.readout)
        arrays |= {name: getattr(self.circuit, name) for name in _ARRAYS} | {
            "synapse_source": entries.col,
            "synapse_target": entries.row,
            "synapse_weight": entries.data,
        }
        attributes["n_inputs"] = self.circuit.n_inputs
        write_arrays(path, KIND, FORMAT_VERSION, arrays, attributes)


def quantise(
    network: Network, classes: int = DEFAULT_CLASSES, *, approximate: bool = False
) -> LoihiNetwork:
    """The network in integers, with its own readout. `export_loihi` also checks it on data."""
    circuit, _ = portable(network.circuit, TARGET, approximate)
    return LoihiNetwork(quantise_circuit(circuit, classes)[0], network.decoder, network.readout)


def read_loihi_network(path: str | os.PathLike[str]) -> LoihiNetwork:
    """Open the `loihi.h5` of an export."""
    arrays, attributes = read_arrays(path, KIND, FORMAT_VERSION)
    try:
        count = len(arrays["neuron_class"])
        entries = arrays["synapse_weight"], (arrays["synapse_target"], arrays["synapse_source"])
        weights = sparse.csc_array(entries, shape=(count, attributes["n_inputs"] + count))
        return LoihiNetwork(
            FixedPointCircuit(**{name: arrays[name] for name in _ARRAYS}, weights=weights),
            *restored_readout(arrays | attributes),
        )
    except (KeyError, ValueError) as error:
        raise InputError(f"{path}: This {KIND} file is damaged ({error}).") from error


def check_channels(stimuli: Spikes, n_inputs: int) -> None:
    if stimuli.n_channels != n_inputs:
        raise InputError(
            f"The network has {n_inputs} inputs, but the data have {stimuli.n_channels} channels."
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
