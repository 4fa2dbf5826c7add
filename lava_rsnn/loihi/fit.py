"""Exporting to Loihi 2, and measuring what it costs."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from lava_rsnn.analysis import Traces, chance_level, rtd, state_distances, wasserstein_distances
from lava_rsnn.datasets.dataset import Dataset
from lava_rsnn.datasets.loading import load_dataset
from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.progress import Track, untracked
from lava_rsnn.models.fitting import fit_readout
from lava_rsnn.network.network import Network
from lava_rsnn.network.portable import portable
from lava_rsnn.network.readout import Decoder
from lava_rsnn.network.stimuli import as_traces
from lava_rsnn.processes import Circuit, Spikes, has_lava

from .fixed_point import FixedPointCircuit
from .network import TARGET, LoihiNetwork, Platform, check_channels, stock_lava
from .quantisation import DEFAULT_CLASSES, quantise_circuit
from .reference import BitsUsed, simulate_fixed
from .resources import NeuronClass, neuron_classes, synaptic_operations

DEFAULT_CHECKED = 2
MAX_COMPARED = 500
_PERMUTATIONS = 19


@dataclass(frozen=True)
class Accuracies:
    """Test accuracy in floating point, and in fixed point with the old and the refitted readout."""

    floating_point: float
    fixed_point: float
    refitted: float
    n_test: int


@dataclass(frozen=True)
class Divergence:
    """RTD between the float and the fixed-point spikes, and its value for shuffled stimuli."""

    distance: str
    rtd: float
    chance: float


@dataclass(frozen=True)
class LavaCheck:
    """Stock Lava against the integer reference. `differing` spikes are in only one of the two."""

    platform: Platform
    stimuli: int
    spikes: int
    differing: int


@dataclass(frozen=True, eq=False)
class LoihiFit:
    """An exported network, and how well it fits.

    Attributes:
        network: In fixed point, with the refitted readout.
        model: How the original was trained.
        dataset: The name of what it was measured on.
        accuracy: Before and after.
        divergences: On up to 500 test stimuli. A distance that tells none apart is left out.
        traces: The spikes of those stimuli, in floating and in fixed point.
        classes: The `LIF` processes.
        bits: The most that any stimulus of the dataset needed.
        synaptic_operations: The mean for one of the compared stimuli.
        check: The run on Lava, if there was one.
        changes: A sentence for each way in which the export is not the original.
    """

    network: LoihiNetwork
    model: str
    dataset: str
    accuracy: Accuracies
    divergences: list[Divergence]
    traces: tuple[Traces, Traces]
    classes: list[NeuronClass]
    bits: BitsUsed
    synaptic_operations: float
    check: LavaCheck | None
    changes: list[str]

    @property
    def cores(self) -> int:
        """An estimate."""
        return sum(each.cores for each in self.classes)


def export_loihi(
    network: Network,
    dataset: Dataset | None = None,
    *,
    classes: int = DEFAULT_CLASSES,
    check: int = DEFAULT_CHECKED,
    chip: bool = False,
    approximate: bool = False,
    track: Track = untracked,
) -> LoihiFit:
    """Quantise a network, refit its readout on the fixed-point spikes, and measure the result.

    Args:
        network: A trained network.
        dataset: Its data. By default, those that it was trained on.
        classes: The most classes to group the neurons' decays into.
        check: How many test stimuli to run on stock Lava too, if it is installed.
        chip: Run those on a chip, not on the bit-accurate models.
        approximate: Replace winner-take-all and refractory periods by inhibition, not refuse them.
        track: Shows progress.
    """
    circuit, changes = portable(network.circuit, TARGET, approximate)
    if check < chip:
        raise InputError(f"The number of stimuli to check is {chip:d} or more, not {check}.")
    if chip:
        stock_lava().check_chip()
    dataset = _dataset_for(network, dataset, track)
    network = network.with_classes(dataset.class_names) if network.readout.text_order else network
    fixed, weight_error, states, bits = _quantise_to_fit(circuit, classes, network.decoder, dataset)
    refit = fit_readout(
        lambda stimuli: network.decoder.states(
            circuit.as_input(stimuli), lambda s: simulate_fixed(fixed, s)[0]
        ),
        dataset,
    )
    exported = LoihiNetwork(fixed, network.decoder, refit.readout)

    test, truth = dataset.spikes[dataset.test], dataset.classes[dataset.test]
    before = network.readout.accuracy(network.states(test), truth)
    unchanged = network.readout.accuracy(states[dataset.test], truth)
    chosen = dataset.sample(dataset.test, MAX_COMPARED)
    stimuli = dataset.spikes[chosen]
    response = exported.run(stimuli)
    recorded = partial(as_traces, labels=dataset.labels[chosen], stimulus_ids=dataset.ids[chosen])
    traces = recorded(network.run(stimuli), circuit.dt_ms), recorded(response, circuit.dt_ms)
    on_lava = None
    if check and has_lava():
        on_lava = _check(exported, test[:check], "chip" if chip else "lava", track)

    groups = neuron_classes(fixed, circuit.dt_ms)
    changes += _rounding_changes(circuit, fixed, groups, weight_error)
    if network.plasticity:
        changes.append("The weights are frozen: the exported network does not go on learning.")
    return LoihiFit(
        network=exported,
        model=network.model,
        dataset=dataset.name,
        accuracy=Accuracies(before, unchanged, refit.test_accuracy, len(test)),
        divergences=_divergences(*traces),
        traces=traces,
        classes=groups,
        bits=bits,
        synaptic_operations=synaptic_operations(fixed, stimuli, response),
        check=on_lava,
        changes=changes,
    )


def _dataset_for(network: Network, dataset: Dataset | None, track: Track) -> Dataset:
    if dataset is None:
        if network.data is None:
            raise InputError(
                f"This network does not name its data: give {option('dataset')}, and its path."
            )
        dataset = load_dataset(network.data, track=track)
    check_channels(dataset.spikes, network.circuit.n_inputs)
    if len(dataset.class_names) != len(network.readout.bias):
        raise InputError(
            f"The network tells {len(network.readout.bias)} classes apart, "
            f"but {dataset.name} has {len(dataset.class_names)}."
        )
    return dataset


def _quantise_to_fit(
    circuit: Circuit, classes: int, decoder: Decoder, dataset: Dataset, spare_bits: int = 0
) -> tuple[FixedPointCircuit, float, np.ndarray, BitsUsed]:
    """Quantise at the finest scale at which no stimulus overflows, and give all their states."""
    fixed, weight_error = quantise_circuit(circuit, classes, spare_bits)
    used = []

    def respond(stimuli: Spikes) -> Spikes:
        response, bits = simulate_fixed(fixed, stimuli)
        used.append((bits.input, bits.current, bits.voltage))
        return response

    states = decoder.states(circuit.as_input(dataset.spikes), respond)
    bits = BitsUsed(*np.max(used, axis=0).tolist())
    if bits.overflowed:
        return _quantise_to_fit(circuit, classes, decoder, dataset, spare_bits + 1)
    return fixed, weight_error, states, bits


def _check(network: LoihiNetwork, stimuli: Spikes, on: Platform, track: Track) -> LavaCheck:
    expected, found = (
        set(zip(*spikes.events(), strict=True))
        for spikes in (network.run(stimuli), network.run(stimuli, on, track))
    )
    return LavaCheck(on, len(stimuli), len(expected), len(expected ^ found))


def _divergences(before: Traces, after: Traces) -> list[Divergence]:
    found = []
    for name, distances in (("wasserstein", wasserstein_distances), ("state", state_distances)):
        pair = distances(before), distances(after)
        with suppress(InputError):  # RTD is undefined where the stimuli all evoke the same.
            found.append(Divergence(name, rtd(*pair), chance_level(*pair, _PERMUTATIONS).level))
    return found


def _rounding_changes(
    circuit: Circuit, fixed: FixedPointCircuit, classes: list[NeuronClass], weight_error: float
) -> list[str]:
    own = np.array([circuit.neurons.tau_synapse_ms, circuit.neurons.tau_membrane_ms]).T
    shared = np.array([(c.tau_synapse_ms, c.tau_membrane_ms) for c in classes])[fixed.neuron_class]
    moved = np.abs(shared - own) / np.maximum(own, circuit.dt_ms)
    n_synapses = circuit.weights.count_nonzero()
    return [
        f"Neurons take the time constants of their class. The membrane's move by "
        f"{moved[:, 1].mean():.1%} on average, and the synapse's by {moved[:, 0].mean():.1%}.",
        f"Weights are rounded to 8 bits, with an error of {weight_error:.1%} of their norm. "
        f"{n_synapses - fixed.weights.nnz:,} of {n_synapses:,} round to 0, and none is clipped.",
    ]
