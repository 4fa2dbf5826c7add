"""A NIR graph of `LIF` and `CubaLIF` nodes as a `Network`."""

from typing import Any

import nir
import numpy as np

from lava_rsnn.analysis import FlatGraph
from lava_rsnn.datasets.settings import DataSettings
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.network.network import Network
from lava_rsnn.network.readout import restored_readout
from lava_rsnn.processes import Circuit, Neurons

from .layout import Layout, Population
from .neurons import neuron_parameters
from .output import output_readout
from .writing import METADATA_KEY, check_size, checked_step_s

_SNNTORCH_STEP_S = 1e-4


def read_nir(source: Any, dt_ms: float | None = None) -> Network:
    """A network that holds every spiking neuron of a graph, in the order of `nir_populations`.

    It predicts the output that is largest on average. A graph from `write_nir` has its own readout.

    Args:
        source: A `nir.NIRGraph`, or the path of one.
        dt_ms: The step that it was trained with. Graphs from here and from snnTorch tell theirs.
    """
    graph = FlatGraph.of(source)
    layout = Layout.of(graph)
    check_size(layout.n_neurons, layout.n_inputs + layout.n_neurons)
    dt_s = _own_step_s(graph, layout) if dt_ms is None else checked_step_s(dt_ms)
    try:
        if own := graph.metadata.get(METADATA_KEY):
            step_ms = own["dt_ms"] * dt_s / graph.metadata["dt"]
            return _restored(own, _circuit(graph, layout, dt_s, step_ms, own["voltage_unit"]))
        return Network(
            "nir", _circuit(graph, layout, dt_s, 1000 * dt_s), *output_readout(graph, layout)
        )
    except (KeyError, ValueError) as error:
        raise InputError(f"This graph cannot be run: {error}") from error


def nir_populations(source: Any) -> dict[str, Population]:
    """Where `read_nir` puts each spiking node: its `neurons`, and their `lag_steps`."""
    return Layout.of(FlatGraph.of(source)).populations


def _own_step_s(graph: FlatGraph, layout: Layout) -> float:
    """NIR has no field for the step. snnTorch's is fixed, and it writes r as τ divided by it."""
    if "dt" in graph.metadata and METADATA_KEY in graph.metadata:
        return float(graph.metadata["dt"])
    nodes = [graph.nodes[name] for name in layout.populations]
    taus_s = [node.tau_mem if isinstance(node, nir.CubaLIF) else node.tau for node in nodes]
    if all(np.allclose(n.r, tau / _SNNTORCH_STEP_S) for n, tau in zip(nodes, taus_s, strict=True)):
        return _SNNTORCH_STEP_S
    raise InputError("This graph does not tell the time step that it was made for: give dt_ms.")


def _circuit(
    graph: FlatGraph, layout: Layout, dt_s: float, step_ms: float, unit: np.ndarray | None = None
) -> Circuit:
    """Our own graphs give the `unit` of each neuron's voltage, so that it rounds as it did."""
    weights, bias = _synapses(graph, layout)
    parts, gains = zip(
        *(
            neuron_parameters(name, graph.nodes[name], bias[place.neurons], place.lag_steps, dt_s)
            for name, place in layout.populations.items()
        ),
        strict=True,
    )
    values = {field: np.concatenate([part[field] for part in parts]) for field in parts[0]}
    if unit is None:
        # NIR's neurons fire above their threshold, and ours at it.
        values["threshold"] = np.nextafter(values["threshold"].astype(np.float32), np.inf)
        unit = np.ones(layout.n_neurons)
    scaled = {name: v * (step_ms if name.endswith("_ms") else unit) for name, v in values.items()}
    weights *= (np.concatenate(gains) * unit)[:, None]
    from_input, recurrent = np.hsplit(weights, [layout.n_inputs])
    return Circuit.create(Neurons(**scaled), from_input, recurrent, dt_ms=step_ms)


def _synapses(graph: FlatGraph, layout: Layout) -> tuple[np.ndarray, np.ndarray]:
    """The weights onto all populations, laid out as a circuit's, and each neuron's summed bias."""
    weights = np.zeros((layout.n_neurons, layout.n_inputs + layout.n_neurons))
    for source, target, matrix in graph.projections():
        if target in layout.populations:
            rows, columns = layout.populations[target].neurons, layout.columns(source)
            weights[np.ix_(rows, columns)] += np.eye(len(rows)) if matrix is None else matrix
    bias = np.zeros(layout.n_neurons)
    for _, target, column in graph.biases():
        if target in layout.populations and column is not None:
            bias[layout.populations[target].neurons] += column.ravel()
    return weights, bias


def _restored(own: dict[str, Any], circuit: Circuit) -> Network:
    return Network(
        own["model"],
        circuit,
        *restored_readout(own),
        data=DataSettings.model_validate_json(own["data"]) if own["data"] else None,
    )
