"""One source, made ready to compare: its stimuli in the shared order, its layer, its distances."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
from scipy.spatial.distance import squareform

from lava_rsnn.foundation.errors import InputError, SilentError, option
from lava_rsnn.foundation.reprs import short_repr

from ..distances.catalogue import DISTANCES, nearest_neighbour_accuracy
from ..distances.features import feature_distances
from ..distances.matrix import checked_distances
from ..distances.states import population_states
from ..layers.five_layers import Layers, five_layers
from ..statistics.reliability import Reliability, reliability
from ..statistics.similarity import cka_matrix, rsa_matrix
from ..topology.divergence import rtd
from ..topology.filtration import Filtration
from ..traces.rasters import as_array
from ..traces.traces import Traces
from .alignment import Content, Stimuli
from .options import ALL_NEURONS, TIMED_DISTANCES, CompareOptions, FeatureDistance

Responses = Traces | np.ndarray
"""Spikes, or features of shape (stimulus, feature)."""

RELIABILITY_STIMULI = 300
_RELIABILITY_SHUFFLES = 99


@dataclass(frozen=True)
class NoiseCeiling:
    """How alike the odd and the even repeats are. `rtd` is None if either half is silent.

    Two sources are not expected to be more alike than this with as many repeats as a half has.
    """

    rtd: float | None
    cka: float
    rsa: float

    __repr__ = short_repr


@dataclass(frozen=True, eq=False, repr=False)
class Representation:
    """How one network, or one recording, places the stimuli.

    Attributes:
        name: The source's name.
        n_stimuli_read: How many trials the source holds, compared or not.
        filtration: The distances between the compared stimuli; `.matrix` is the square array.
        neighbour_accuracy: The share of stimuli whose nearest neighbour is of their own class.
        network: The spikes of all its neurons, with repeats pooled. None if it is not spikes.
        traces: The spikes of the compared layer.
        features: The compared features, if that is what it is.
        layers: The five layers, where the source has a graph.
        reliability: Between halves of its repeats, or else of its neurons or features.
        ceiling: Present where stimuli were repeated.
        repeats: How many trials were pooled for each stimulus.
    """

    name: str
    n_stimuli_read: int
    filtration: Filtration
    neighbour_accuracy: float | None = None
    network: Traces | None = None
    traces: Traces | None = None
    features: np.ndarray | None = None
    layers: Layers | None = None
    reliability: Reliability | None = None
    ceiling: NoiseCeiling | None = None
    repeats: int = 1

    def __repr__(self) -> str:
        return f"Representation({self.name}: {len(self.filtration)} stimuli)"


def represent(
    name: str,
    source: Content,
    stimuli: Stimuli,
    options: CompareOptions,
    layers: Layers | None = None,
) -> Representation:
    """`options.layer` must be settled, and `layers` may be known. Errors begin with `name`."""
    try:
        found = _represent(name, source, stimuli, options, layers)
    except InputError as error:
        where = name if options.layer == ALL_NEURONS else f"{name}, layer {options.layer}"
        raise type(error)(f"{where}: {error}") from error
    if stimuli.labels is None or (labelled := stimuli.labelled).sum() < 2:
        return found
    distances = found.filtration.matrix[np.ix_(labelled, labelled)]
    accuracy = nearest_neighbour_accuracy(distances, stimuli.labels[labelled])
    return replace(found, neighbour_accuracy=accuracy)


def layers_of(traces: Content) -> Layers:
    """The five layers, among the neurons that fire."""
    if not isinstance(traces, Traces) or traces.wiring is None:
        remedy = f"give {option('weights')}, or {option('layer', ALL_NEURONS)}"
        raise InputError(f"It has no graph to find layers in; {remedy}.")
    return five_layers(traces.wiring, live=traces.live)


def distances_of(responses: Responses, options: CompareOptions) -> np.ndarray:
    """A distance of features sees spikes as population states, and one of spikes is Euclidean."""
    distance: Any = options.distance
    if callable(distance) and not _takes_two(distance):
        matrix = as_array(distance(responses))
        return squareform(matrix) if matrix.ndim == 1 else matrix
    for_features = callable(distance) or distance in get_args(FeatureDistance)
    if not isinstance(responses, Traces):
        return feature_distances(responses, distance if for_features else "euclidean")
    if for_features:
        return feature_distances(population_states(responses), distance)
    time_scale = {"tau_ms": options.tau_ms} if distance in TIMED_DISTANCES else {}
    return DISTANCES[distance](responses, **time_scale)


def _represent(
    name: str, source: Content, stimuli: Stimuli, options: CompareOptions, layers: Layers | None
) -> Representation:
    rows, layer, whole = stimuli.rows[name], str(options.layer), source
    if layer != ALL_NEURONS:
        layers = layers or layers_of(source)
        source = _layer_of(source, layers, layer)
    if not isinstance(source, Traces) and source.kind == "distances":
        if rows.shape[1] > 1:
            raise InputError("Its stimulus ids repeat, and distances cannot be pooled.")
        matrix = checked_distances(source.values)[np.ix_(rows[:, 0], rows[:, 0])]
        return Representation(name, source.n_trials, Filtration(matrix))
    trials = source if isinstance(source, Traces) else source.values
    responses = _pooled(trials, rows)
    filtration = Filtration(distances_of(responses, options))
    if len(filtration) != len(rows):
        raise InputError(f"The distance gave {len(filtration)} rows for {len(rows)} stimuli.")
    found = Representation(name, source.n_trials, filtration, layers=layers, repeats=rows.shape[1])
    if isinstance(whole, Traces) and isinstance(responses, Traces):
        network = responses if source is whole else _pooled(whole, rows)
        found = replace(found, network=network, traces=responses)
    else:
        found = replace(found, features=np.asarray(responses))
    return _with_reliability(found, trials, stimuli, options) if options.permutations else found


def _layer_of(network: Any, layers: Layers, layer: str) -> Traces:
    if len(layers[layer]):
        return network.select(neurons=layers[layer])
    needed = "encoding" if layer in ("L1", "L2") else "decoding"
    if layer == "L3" or getattr(network.wiring, needed) is not None:
        raise SilentError("None of the neurons that could be in this layer fires.")
    flag = option("input_weights" if needed == "encoding" else "readout_weights")
    raise InputError(f"This layer cannot be found without {flag}.")


def _pooled(trials: Responses, rows: np.ndarray) -> Any:
    """For each row of trials, their spikes laid over one another, or their mean features."""
    if not isinstance(trials, Traces):
        return trials[rows].mean(axis=1)
    chosen = trials.select(trials=rows.ravel())
    if rows.shape[1] == 1:
        return chosen
    return Traces.from_events(
        chosen.trial // rows.shape[1],
        chosen.neuron,
        chosen.time_ms,
        n_trials=len(rows),
        n_neurons=chosen.n_neurons,
        duration_ms=chosen.duration_ms,
        wiring=chosen.wiring,
    )


def _with_reliability(
    found: Representation, trials: Responses, stimuli: Stimuli, options: CompareOptions
) -> Representation:
    sample, rows = stimuli.sample(RELIABILITY_STIMULI, options.seed), stimuli.rows[found.name]
    if rows.shape[1] > 1:
        paired = rows[:, : rows.shape[1] // 2 * 2]
        matrices = [distances_of(_pooled(trials, paired[:, i::2]), options) for i in (0, 1)]
        found = replace(found, ceiling=_ceiling(matrices))
        matrices = [matrix[np.ix_(sample, sample)] for matrix in matrices]
    else:
        responses = _pooled(trials, rows[sample])
        live = np.random.default_rng(options.seed).permutation(live_columns(responses))
        if len(live) < 4:
            return found
        matrices = [distances_of(columns(responses, np.sort(live[i::2])), options) for i in (0, 1)]
    orders = stimuli.take(sample).shuffles(_RELIABILITY_SHUFFLES, options.seed).tested
    return replace(found, reliability=reliability(matrices[0], matrices[1], orders))


def live_columns(responses: Responses) -> np.ndarray:
    """The neurons that fire, or the features that vary."""
    if isinstance(responses, Traces):
        return np.flatnonzero(responses.live)
    return np.flatnonzero(np.ptp(responses, axis=0))


def columns(responses: Responses, chosen: np.ndarray) -> Responses:
    """The `chosen` neurons or features."""
    if isinstance(responses, Traces):
        return responses.select(neurons=chosen)
    return responses[:, chosen]


def _ceiling(halves: list[np.ndarray]) -> NoiseCeiling:
    likeness = float(cka_matrix(halves)[0, 1]), float(rsa_matrix(halves)[0, 1])
    try:
        return NoiseCeiling(rtd(*halves), *likeness)
    except SilentError:
        return NoiseCeiling(None, *likeness)


def _takes_two(function: Callable) -> bool:
    """A metric of two rows, rather than a function from all the responses to their distances."""
    parameters = inspect.signature(function).parameters.values()
    positional = [each for each in parameters if each.kind < each.VAR_POSITIONAL]
    return sum(each.default is each.empty for each in positional) == 2
