"""One source, made ready to compare: its stimuli in the shared order, its layer, its distances."""

from dataclasses import dataclass

import numpy as np

from lava_rsnn.foundation.errors import InputError, option

from ..distances.catalogue import DISTANCES, nearest_neighbour_accuracy
from ..distances.matrix import checked_distances
from ..layers.five_layers import Layers, five_layers
from ..topology.filtration import Filtration
from ..traces.traces import Traces
from .alignment import Source, Stimuli, count_stimuli
from .options import ALL_NEURONS, CompareOptions


@dataclass(frozen=True, eq=False)
class Representation:
    """How one network, or one recording, places the stimuli.

    Attributes:
        name: The source's name.
        n_stimuli_read: How many stimuli the source holds, compared or not.
        filtration: The distances between the compared stimuli; `.matrix` is the square array.
        neighbour_accuracy: The share of stimuli whose nearest neighbour is of their own class.
        network: The spikes of all its neurons. None for a source that is a distance matrix.
        traces: The spikes of the compared layer.
        layers: The five layers, where the source has a graph.
    """

    name: str
    n_stimuli_read: int
    filtration: Filtration
    neighbour_accuracy: float | None
    network: Traces | None
    traces: Traces | None
    layers: Layers | None


def represent(
    name: str, source: Source, stimuli: Stimuli, options: CompareOptions
) -> Representation:
    """`options.layer` must be settled. Errors begin with `name`."""
    rows, layer = stimuli.rows[name], str(options.layer)
    network = traces = source.select(trials=rows) if isinstance(source, Traces) else None
    layers = None
    try:
        if layer != ALL_NEURONS:
            layers, traces = _layer_of(network, layer)
        if traces is None:
            distances = checked_distances(np.asarray(source))[np.ix_(rows, rows)]
        else:
            distances = distances_of(traces, options)
        filtration = Filtration(distances)
    except InputError as error:
        where = name if layer == ALL_NEURONS else f"{name}, layer {layer}"
        raise InputError(f"{where}: {error}") from error
    labels = stimuli.labels
    accuracy = None if labels is None else nearest_neighbour_accuracy(distances, labels)
    n_read = count_stimuli(source)
    return Representation(name, n_read, filtration, accuracy, network, traces, layers)


def _layer_of(network: Traces | None, layer: str) -> tuple[Layers, Traces]:
    if network is None or network.wiring is None:
        raise InputError(
            f"It has no graph to find layers in; give {option('weights')}, or "
            f"{option('layer', 'all')}."
        )
    layers = five_layers(network.wiring.weights, network.wiring.encoding, network.wiring.decoding)
    if len(layers[layer]) == 0:
        flag = option("input_weights") if layer in ("L1", "L2") else option("readout_weights")
        raise InputError(f"This layer cannot be found without {flag}.")
    return layers, network.select(neurons=layers[layer])


def distances_of(traces: Traces, options: CompareOptions) -> np.ndarray:
    time_scale = {} if options.tau_ms is None else {"tau_ms": options.tau_ms}
    return DISTANCES[options.distance](traces, **time_scale)
