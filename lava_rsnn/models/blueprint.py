"""The untrained network that every model of a repeat starts from."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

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
        excitatory: Which synapses run from the input or an excitatory neuron to an excitatory one.
        fixed: Which synapses no rule may change: those of lateral inhibition.
        read: The neurons that the readout sees.
    """

    circuit: Circuit
    typical_weight: np.ndarray
    excitatory: np.ndarray
    fixed: np.ndarray
    read: np.ndarray

    @classmethod
    def of(cls, circuit: Circuit) -> "Blueprint":
        """For a user's own circuit. A projection is the input or the recurrence, of one sign."""
        weights = circuit.weights.data
        projection = 2 * (circuit.sources < circuit.n_inputs) + (weights < 0)
        totals, counts = np.bincount(projection, abs(weights)), np.bincount(projection)
        typical = totals[projection] / counts[projection]
        return cls(
            circuit,
            typical_weight=np.where(typical > 0, typical, 1).astype(np.float32),
            excitatory=weights >= 0,
            fixed=np.zeros(len(weights), bool),
            read=np.arange(circuit.n_neurons),
        )


def draw_blueprint(
    recipe: Recipe, places: np.ndarray, input_rate_hz: float, seed: int
) -> Blueprint:
    """Draw neurons and a graph of fixed in-degrees, for inputs at these places and this rate."""
    settings, n_inputs = recipe.network, len(places)
    neurons = _draw_neurons(recipe, stream(seed, "neurons"))
    n_excitatory = round(settings.excitatory_share * settings.neurons)
    n_driven = n_excitatory // 2 if settings.narrow else n_excitatory
    rng = stream(seed, "graph")
    typical = _draw_graph(settings, places, input_rate_hz, n_excitatory, n_driven, rng)
    # The current of a steady train is its weight × rate / (1 − decay).
    typical.data *= 1 - neurons.constants(settings.step_ms).synapse_decay[typical.indices]
    competing = n_excitatory if settings.winner_take_all and settings.group_size > 1 else 0
    competition = Competition(settings.group_size, competing) if competing else Competition()
    circuit = Circuit(neurons, typical, competition, settings.step_ms)
    from_excitatory = circuit.sources < n_inputs + n_excitatory
    among_excitatory = from_excitatory & (circuit.targets < n_excitatory)
    lateral = among_excitatory & (typical.data < 0)
    weights = typical.data * np.where(lateral, 1, rng.uniform(0, 2, typical.nnz))
    rng = stream(seed, "delays")
    input_ms = rng.choice(settings.input_delays_ms or [0], typical.nnz)
    recurrent_ms = rng.choice(settings.recurrent_delays_ms, typical.nnz) * ~lateral
    delays_ms = np.where(circuit.sources < n_inputs, input_ms, recurrent_ms)
    return Blueprint(
        replace(circuit.with_weights(weights), delays_ms=delays_ms),
        typical_weight=np.abs(typical.data),
        excitatory=among_excitatory & ~lateral,
        fixed=lateral,
        read=np.arange(n_driven, n_excitatory) if settings.narrow else np.arange(settings.neurons),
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
    input_places: np.ndarray,
    input_rate_hz: float,
    n_excitatory: int,
    n_driven: int,
    rng: np.random.Generator,
) -> sparse.csc_array:
    """Every synapse, holding its projection's current divided by in-degree and spikes a step."""
    n_inputs, currents = len(input_places), settings.currents
    inputs, neurons = np.arange(n_inputs), n_inputs + np.arange(settings.neurons)
    excitatory, inhibitory = neurons[:n_excitatory], neurons[n_excitatory:]
    places = _places(settings, input_places, rng)
    from_input = settings.input_share, input_rate_hz
    recurrent = settings.recurrent_share, settings.target_rate_hz

    rows, columns, values = [], [], []
    for sources, targets, current, (share, rate_hz) in (
        (inputs, excitatory[:n_driven], currents.input, from_input),
        (excitatory, excitatory, currents.e_to_e, recurrent),
        (excitatory, inhibitory, currents.e_to_i, recurrent),
        (inhibitory, excitatory, currents.i_to_e, recurrent),
        (inhibitory, inhibitory, currents.i_to_i, recurrent),
    ):
        source, target = _connect(sources, targets, share, places, settings.reach, rng)
        in_degree = max(len(source) / len(targets), 1)
        relays = np.isin(source, excitatory[:n_driven]) & np.isin(target, excitatory[n_driven:])
        weight = current / (in_degree * rate_hz * settings.step_ms / 1000)
        rows.append(target - n_inputs)
        columns.append(source)
        values.append(weight * np.where(relays, settings.relay_gain, 1.0))
    entries = np.concatenate(values), (np.concatenate(rows), np.concatenate(columns))
    graph = sparse.csc_array(entries, (len(neurons), len(places)), np.float32)
    if settings.group_size == 1 or not currents.lateral:
        return graph
    lateral = _lateral_inhibition(settings, n_inputs, n_excitatory)
    graph = sparse.csc_array(graph - graph.multiply(lateral != 0) + lateral, dtype=np.float32)
    graph.eliminate_zeros()
    graph.sum_duplicates()
    return graph


def _lateral_inhibition(
    settings: NetworkSettings, n_inputs: int, n_excitatory: int
) -> sparse.csc_array:
    """Each excitatory neuron inhibits its whole group, itself included."""
    group = np.arange(n_excitatory) // settings.group_size
    members = sparse.csr_array((np.ones(n_excitatory), (np.arange(n_excitatory), group)))
    pairs = (members @ members.T).tocoo()
    size = np.bincount(group)[group[pairs.row]]
    spikes_a_step = size * settings.target_rate_hz * settings.step_ms / 1000
    entries = settings.currents.lateral / spikes_a_step, (pairs.row, n_inputs + pairs.col)
    return sparse.csc_array(entries, (settings.neurons, n_inputs + settings.neurons))


def _places(settings: NetworkSettings, inputs: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Where on the sensor the inputs, then the neurons, lie. A group lies in one place."""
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
