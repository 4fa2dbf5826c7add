"""Exporting to Loihi 2, and measuring what it costs."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import partial

import numpy as np

from lava_rsnn.analysis import (
    DISTANCES,
    Divergence,
    Estimate,
    Traces,
    chance_level,
    rtd,
)
from lava_rsnn.datasets.dataset import Dataset
from lava_rsnn.foundation.errors import InputError, SilentError
from lava_rsnn.foundation.progress import Track, untracked
from lava_rsnn.foundation.reprs import short_repr
from lava_rsnn.models.fitting import Fit, fit_readout
from lava_rsnn.network.network import Network
from lava_rsnn.network.portable import portable, with_data
from lava_rsnn.network.stimuli import as_input, as_traces
from lava_rsnn.processes import Circuit, Spikes, has_lava, simulate

from .fixed_point import FixedPointCircuit
from .network import TARGET, LoihiNetwork, Platform, stock_lava
from .quantisation import DEFAULT_CLASSES, quantise_circuit
from .reference import BitsUsed, simulate_fixed
from .resources import NeuronClass, neuron_classes, synaptic_operations

DEFAULT_CHECKED = 2
MAX_COMPARED = 500
_PERMUTATIONS = 19
_STIMULI_AT_ONCE = 1024


@dataclass(frozen=True)
class Accuracies:
    """Test accuracy in floating point, and in fixed point with the old and the refitted readout."""

    floating_point: float
    fixed_point: float
    refitted: float
    n_test: int

    __repr__ = short_repr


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
        bits: The most that any stimulus needed, changed copies included.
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

    def __repr__(self) -> str:
        return (
            f"LoihiFit({self.model} on {self.dataset}: {self.accuracy.floating_point:.1%} in "
            f"floating point, {self.accuracy.refitted:.1%} exported, about {self.cores} cores)"
        )

    @property
    def cores(self) -> int:
        """An estimate of the chip's cores that the network needs."""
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
        check: How many test stimuli to run on stock Lava too, if it is installed; 500 at most.
        chip: Run those on a chip, not on the bit-accurate models.
        approximate: Replace winner-take-all and refractory periods by inhibition, not refuse them.
        track: Shows progress.

    Returns:
        The exported network, and the figures of its report.

    Examples:
        >>> from lava_rsnn import Recipe, load_dataset, train
        >>> digits = load_dataset("digits")
        >>> network = train("frozen", digits, Recipe().changed({"network.neurons": 20})).network
        >>> export_loihi(network, digits, classes=2, check=0)
        LoihiFit(frozen on digits: ...% in floating point, ...% exported, about 2 cores)
    """
    circuit, changes = portable(network.circuit, TARGET, approximate)
    if check < chip:
        raise InputError(f"The number of stimuli to check is {chip:d} or more, not {check}.")
    if chip:
        stock_lava().check_chip()
    network, dataset = with_data(network, dataset, track)
    test, chosen = np.sort(dataset.test), dataset.sample(dataset.test, MAX_COMPARED)
    fixed, weight_error, bits, refit, after = _quantise_to_fit(
        network, circuit, classes, dataset, chosen, track
    )
    exported = LoihiNetwork(fixed, network.decoder, refit.readout, network.input_dt_ms)
    before = _Observer(network, partial(simulate, network.circuit), test, test, chosen)
    for batch in dataset.spikes[test].batches(_STIMULI_AT_ONCE):
        before.states(batch)

    accuracies = [
        network.readout.accuracy(np.concatenate(each.test_states), dataset.classes[test])
        for each in (before, after)
    ]
    original, response = (Spikes.concatenate(each.responses) for each in (before, after))
    recorded = partial(as_traces, labels=dataset.labels[chosen], stimulus_ids=dataset.ids[chosen])
    traces, stimuli = (recorded(original), recorded(response)), dataset.spikes[chosen]
    on_lava = None
    if check and has_lava():
        platform: Platform = "chip" if chip else "lava"
        on_lava = _check(platform, response[:check], exported.run(stimuli[:check], platform, track))

    groups = neuron_classes(fixed)
    changes += _rounding_changes(circuit, fixed, groups, weight_error)
    if network.plasticity:
        changes.append("The weights are frozen: the exported network does not go on learning.")
    return LoihiFit(
        network=exported,
        model=network.model,
        dataset=dataset.name,
        accuracy=Accuracies(accuracies[0], accuracies[1], refit.test_accuracy, len(test)),
        divergences=_divergences(*traces),
        traces=traces,
        classes=groups,
        bits=bits,
        synaptic_operations=synaptic_operations(fixed, stimuli, response),
        check=on_lava,
        changes=changes,
    )


class _Observer:
    """Gives the states of stimuli, and keeps what the report needs, so that none is run twice.

    It is shown the stimuli with these `numbers`, in order, and then any others. Of those in `test`
    it keeps the states, and of those in `chosen` the responses.
    """

    def __init__(
        self,
        network: Network,
        respond: Callable[[Spikes], Spikes],
        numbers: np.ndarray,
        test: np.ndarray,
        chosen: np.ndarray,
    ) -> None:
        self._network, self._respond = network, respond
        self._to_come = np.array([np.isin(numbers, test), np.isin(numbers, chosen)])
        self.test_states: list[np.ndarray] = []
        self.responses: list[Spikes] = []

    def states(self, stimuli: Spikes) -> np.ndarray:
        network, circuit = self._network, self._network.circuit
        stimuli = as_input(stimuli, circuit.n_inputs, circuit.dt_ms, network.input_dt_ms)
        response = self._respond(stimuli)
        states = network.decoder.states(response)
        (in_test, is_chosen), self._to_come = np.hsplit(self._to_come, [len(stimuli)])
        self.test_states.append(states[np.flatnonzero(in_test)])
        self.responses.append(Spikes.concatenate([response[np.flatnonzero(is_chosen)]]))
        return states


def _quantise_to_fit(
    network: Network,
    circuit: Circuit,
    classes: int,
    dataset: Dataset,
    chosen: np.ndarray,
    track: Track,
    spare_bits: int = 0,
) -> tuple[FixedPointCircuit, float, BitsUsed, Fit, _Observer]:
    """Quantise at the finest scale at which no stimulus overflows, and refit the readout."""
    fixed, weight_error = quantise_circuit(circuit, classes, spare_bits)
    used = []

    def respond(stimuli: Spikes) -> Spikes:
        response, bits = simulate_fixed(fixed, stimuli)
        used.append(bits)
        if bits.overflowed:
            raise OverflowError
        return response

    observer = _Observer(network, respond, np.arange(len(dataset.spikes)), dataset.test, chosen)
    kind = network.readout.kind if circuit is network.circuit else ""
    try:
        refit = fit_readout(observer.states, dataset, track, kind)
    except OverflowError:
        spare_bits += used[-1].excess
        return _quantise_to_fit(network, circuit, classes, dataset, chosen, track, spare_bits)
    most = BitsUsed(*np.max([astuple(bits) for bits in used], axis=0).tolist())
    return fixed, weight_error, most, refit, observer


def _check(on: Platform, reference: Spikes, response: Spikes) -> LavaCheck:
    expected, found = (set(zip(*each.events(), strict=True)) for each in (reference, response))
    return LavaCheck(on, len(reference), len(expected), len(expected ^ found))


def _divergences(before: Traces, after: Traces) -> list[Divergence]:
    found, names = [], ("floating point", "fixed point")
    for distance in ("van-rossum", "wasserstein", "state"):
        w, v = (DISTANCES[distance](traces) for traces in (before, after))
        with suppress(SilentError):
            chance = chance_level(w, v, _PERMUTATIONS)
            found.append(Divergence(names, "all", distance, Estimate(rtd(w, v)), chance))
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
