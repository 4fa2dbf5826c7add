"""A NIR graph of spiking nodes as a `Network`."""

import json
import warnings
from dataclasses import replace
from typing import Any

import numpy as np
from scipy import sparse

from lava_rsnn.analysis import FlatGraph
from lava_rsnn.datasets.settings import DataSettings
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.network.network import Network
from lava_rsnn.network.readout import restored_input_step, restored_readout
from lava_rsnn.processes import Circuit, Neurons

from .frameworks import Framework, origin, step_of
from .layout import Layout, Population
from .neurons import neuron_parameters
from .output import output_readout
from .writing import checked_step_s


def read_nir(
    source: Any, dt_ms: float | None = None, *, framework: Framework | None = None
) -> Network:
    """A network that holds every spiking neuron of a graph, in the order of `nir_populations`.

    It predicts the output that is largest on average. A graph from `write_nir` has its own readout.

    Args:
        source: A `nir.NIRGraph`, or the path of one.
        dt_ms: The step that it was trained with, if the graph does not show it.
        framework: `"snntorch"`, `"norse"`, `"sinabs"` or `"rockpool"`, or `"nir"` for forward Euler
            steps of NIR's own equations. By default, it is recognised from the parameters.

    Returns:
        A network that can be run, saved, read as five layers and exported to Loihi.

    Examples:
        >>> import nir
        >>> ones = np.ones(3)
        >>> neurons = nir.LIF(tau=0.01 * ones, r=5 * ones, v_leak=0 * ones, v_threshold=ones)
        >>> read_nir(nir.NIRGraph.from_list(nir.Linear(np.ones((3, 2))), neurons), dt_ms=1)
        Network(nir: 2 inputs, 3 neurons, 3 classes, steps of 1 ms)
    """
    graph = FlatGraph.of(source)
    layout, given_s = Layout.of(graph), None if dt_ms is None else checked_step_s(dt_ms)
    try:
        framework, dt_s = origin(graph, list(layout.populations), framework, given_s)
        if own := graph.metadata.get(graph.OWN_KEY):
            step_ms = own["dt_ms"] * (dt_s / graph.metadata["dt"])
            return _restored(own, _circuit(graph, layout, framework, dt_s, step_ms, own))
        circuit = _circuit(graph, layout, framework, dt_s, 1000 * dt_s, {})
        return Network("nir", circuit, *output_readout(graph, layout))
    except InputError:
        raise
    except (KeyError, ValueError) as error:
        raise InputError(f"This graph cannot be run: {error}") from error


def nir_populations(source: Any) -> dict[str, Population]:
    """Where `read_nir` puts each spiking node of a graph.

    Args:
        source: A `nir.NIRGraph`, or the path of one.

    Returns:
        For each node by name, its range of `neurons`, and the `lag_steps` that they fire late by.
    """
    return Layout.of(FlatGraph.of(source)).populations


def _circuit(
    graph: FlatGraph, layout: Layout, framework: Framework, dt_s: float, step_ms: float, own: dict
) -> Circuit:
    """Our `own` graphs give the unit of each neuron's voltage, so that it rounds as it did."""
    bias, parts, gains = _biases(graph, layout), [], []
    for name, place in layout.populations.items():
        step = step_of(graph, name, framework, dt_s)
        part, gain = neuron_parameters(graph, name, step, bias[place.neurons], place.lag_steps)
        parts.append(part)
        gains.append(gain)
    values = {field: np.concatenate([part[field] for part in parts]) for field in parts[0]}
    if not own:  # NIR's neurons fire above their threshold, and ours at it.
        values["threshold"] = np.nextafter(values["threshold"].astype(np.float32), np.inf)
    unit = own.get("voltage_unit", 1)
    scaled = {name: v * (step_ms if name.endswith("_ms") else unit) for name, v in values.items()}
    weights, delays = _synapses(graph, layout, dt_s, own.get("input_delays", np.zeros(1, int)))
    circuit = Circuit(Neurons(**scaled), weights, dt_ms=step_ms, delays_ms=delays * step_ms)
    return circuit.with_weights(weights.data * (np.concatenate(gains) * unit)[circuit.targets])


def _synapses(
    graph: FlatGraph, layout: Layout, dt_s: float, input_delays: np.ndarray
) -> tuple[sparse.csc_array, np.ndarray]:
    """The weights onto all populations, laid out as a circuit's, and their delays in steps.

    The graph's input holds one copy of the network's channels for each of the `input_delays`.
    """
    n_inputs = layout.n_inputs // len(input_delays)
    found, values = [np.empty((3, 0), int)], [np.empty(0)]
    for chain in graph.projections():
        if chain.target in layout.populations:
            entries, steps = chain.weights.tocoo(), round(chain.delay_s / dt_s)
            entries.eliminate_zeros()
            delays = np.full(entries.nnz, steps + layout.extra_steps(chain.source, chain.target))
            if chain.source == layout.input:
                copy, columns = np.divmod(entries.col, n_inputs)
                delays += input_delays[copy]
            else:
                columns = n_inputs + layout.populations[chain.source].neurons.start + entries.col
            rows = layout.populations[chain.target].neurons.start + entries.row
            found.append(np.array([rows, columns, delays]))
            values.append(entries.data)
    rows, columns, delays = np.hstack(found)
    shape = layout.n_neurons, n_inputs + layout.n_neurons
    _, first, pair = np.unique(columns * shape[0] + rows, return_index=True, return_inverse=True)
    for clash in np.flatnonzero(delays != delays[first][pair])[:1]:
        name = next(n for n, place in layout.populations.items() if rows[clash] in place.neurons)
        raise InputError(
            f"A neuron of '{name}' receives one source with several delays, and a network has one "
            "synapse for each pair."
        )
    return sparse.csc_array((np.concatenate(values), (rows, columns)), shape), delays[first]


def _biases(graph: FlatGraph, layout: Layout) -> np.ndarray:
    """Each neuron's summed bias."""
    bias = np.zeros(layout.n_neurons)
    for chain in graph.biases():
        if chain.target in layout.populations:
            bias[layout.populations[chain.target].neurons] += chain.weights.toarray().ravel()
            if chain.delay_s:
                warnings.warn(
                    f"The bias of '{chain.source}' acts from the first step, without its delay.",
                    stacklevel=4,
                )
    return bias


def _restored(own: dict[str, Any], circuit: Circuit) -> Network:
    classes = np.array(json.loads(own["classes"])) if "classes" in own else None
    decoder, readout = restored_readout(own)
    return Network(
        own["model"],
        circuit,
        decoder,
        replace(readout, classes=classes),
        data=DataSettings.model_validate_json(own["data"]) if own["data"] else None,
        input_dt_ms=restored_input_step(own),
    )
