"""The untrained network that every model of a repeat starts from."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from lava_rsnn.datasets.dataset import Dataset
from lava_rsnn.processes import Circuit, Competition, Neurons

from .settings import NetworkSettings, Recipe
from .streams import stream

_TARGETS_AT_ONCE = 256


@dataclass(frozen=True, eq=False)
class Blueprint:
    """A circuit, and what training needs to know of how it was laid out.

    Attributes:
        circuit: The excitatory neurons come first.
        typical_weight: For each synapse, the mean size of its projection's weights.
        n_excitatory: How many neurons are excitatory.
        read: The neurons that the readout sees.
    """

    circuit: Circuit
    typical_weight: np.ndarray
    n_excitatory: int
    read: np.ndarray


def draw_blueprint(recipe: Recipe, dataset: Dataset, seed: int) -> Blueprint:
    """Draw neurons and a graph of fixed in-degrees, scaled to the dataset's firing rate."""
    settings = recipe.network
    neurons = _draw_neurons(recipe, stream(seed, "neurons"))
    n_excitatory = round(settings.excitatory_share * settings.neurons)
    n_hearing = n_excitatory // 2 if settings.narrow else n_excitatory
    rng = stream(seed, "graph")

    typical = _draw_graph(settings, dataset, n_excitatory, n_hearing, rng)
    # The current of a steady train is its weight × rate / (1 − decay).
    typical.data *= 1 - neurons.constants(1.0).synapse_decay[typical.indices]
    competition = Competition(settings.group_size, n_excitatory if settings.group_size > 1 else 0)
    circuit = Circuit(neurons, typical, competition)
    return Blueprint(
        circuit.with_weights(typical.data * rng.uniform(0, 2, typical.nnz)),
        np.abs(typical.data),
        n_excitatory,
        np.arange(n_hearing, n_excitatory) if settings.narrow else np.arange(settings.neurons),
    )


def _draw_neurons(recipe: Recipe, rng: np.random.Generator) -> Neurons:
    settings, spread = recipe.network, recipe.heterogeneity.spread("neurons")
    count = settings.neurons
    return Neurons.create(
        count,
        tau_membrane_ms=settings.tau_membrane_ms.draw(count, spread, rng),
        tau_synapse_ms=settings.tau_synapse_ms.draw(count, spread, rng),
        threshold=settings.threshold.draw(count, spread, rng),
        refractory_ms=settings.refractory_ms,
    )


def _draw_graph(
    settings: NetworkSettings,
    dataset: Dataset,
    n_excitatory: int,
    n_hearing: int,
    rng: np.random.Generator,
) -> sparse.csc_array:
    """Every synapse, holding its projection's current divided by in-degree and spikes a step."""
    n_inputs, currents = dataset.spikes.n_channels, settings.currents
    inputs, neurons = np.arange(n_inputs), n_inputs + np.arange(settings.neurons)
    excitatory, inhibitory = neurons[:n_excitatory], neurons[n_excitatory:]
    places = _places(settings, dataset, rng)
    from_input = settings.input_share, dataset.input_rate_hz
    recurrent = settings.recurrent_share, settings.target_rate_hz

    rows, columns, values = [], [], []
    for sources, targets, current, (share, rate_hz) in (
        (inputs, excitatory[:n_hearing], currents.input, from_input),
        (excitatory, excitatory, currents.e_to_e, recurrent),
        (excitatory, inhibitory, currents.e_to_i, recurrent),
        (inhibitory, excitatory, currents.i_to_e, recurrent),
        (inhibitory, inhibitory, currents.i_to_i, recurrent),
    ):
        source, target = _connect(sources, targets, share, places, settings.reach, rng)
        in_degree = max(len(source) / len(targets), 1)
        relays = np.isin(source, excitatory[:n_hearing]) & np.isin(target, excitatory[n_hearing:])
        weight = current / (in_degree * rate_hz / 1000)
        rows.append(target - n_inputs)
        columns.append(source)
        values.append(weight * np.where(relays, settings.relay_gain, 1.0))
    entries = np.concatenate(values), (np.concatenate(rows), np.concatenate(columns))
    return sparse.csc_array(entries, (len(neurons), len(places)), np.float32)


def _places(settings: NetworkSettings, dataset: Dataset, rng: np.random.Generator) -> np.ndarray:
    """Where on the sensor the inputs, then the neurons, lie. Competing neurons lie together."""
    inputs = dataset.channel_places
    group = np.arange(settings.neurons) // settings.group_size
    return np.concatenate([inputs, rng.random((group[-1] + 1, inputs.shape[1]))[group]])


def _connect(
    sources: np.ndarray,
    targets: np.ndarray,
    share: float,
    places: np.ndarray,
    reach: float,
    rng: np.random.Generator,
) -> tuple[np.ndarray, np.ndarray]:
    """Give each target that share of the sources, never itself, with odds exp(−(d / reach)²).

    Each source draws an exponential waiting time at those odds, and the earliest are taken.
    """
    in_degree = min(max(round(share * len(sources)), 1), len(sources) - (sources is targets))
    chosen = []
    for first in range(0, len(targets), _TARGETS_AT_ONCE):
        block = targets[first : first + _TARGETS_AT_ONCE]
        wait = rng.standard_exponential((len(block), len(sources)))
        if reach:
            wait = np.log(wait) + cdist(places[block], places[sources], "sqeuclidean") / reach**2
        wait[block[:, None] == sources] = np.inf
        chosen.append(sources[np.argpartition(wait, in_degree - 1)[:, :in_degree]])
    return np.concatenate(chosen).ravel(), np.repeat(targets, in_degree)
