"""Where the populations of a NIR graph lie in one circuit, and how late each one runs.

In a graph, a spike reaches the next layer in its own step. In a circuit it always takes one step.
Each layer after the first therefore runs one step later than the layer before it.
"""

from dataclasses import dataclass

import networkx as nx
import nir
import numpy as np

from lava_rsnn.analysis import FlatGraph
from lava_rsnn.foundation.errors import InputError

SPIKING = (nir.LIF, nir.CubaLIF)
_LINKS = (nir.Input, nir.Output, nir.Linear, nir.Affine, nir.Scale, nir.Flatten, nir.Delay)
_INTEGRATORS = ("LI", "CubaLI", "I")  # By name, as older releases of NIR have no CubaLI.


@dataclass(frozen=True)
class Population:
    """A spiking node: its neurons in the network, and by how many steps their spikes are late."""

    neurons: range
    lag_steps: int


@dataclass(frozen=True)
class Layout:
    """The name and size of a graph's input, and its populations in order."""

    input: str
    n_inputs: int
    populations: dict[str, Population]

    @classmethod
    def of(cls, graph: FlatGraph) -> "Layout":
        flow = nx.DiGraph([(source, target) for source, target, _ in graph.projections()])
        _check_nodes(graph, flow)
        spiking = [name for name, node in graph.nodes.items() if isinstance(node, SPIKING)]
        inputs = [name for name in flow if isinstance(graph.nodes[name], nir.Input)]
        if len(inputs) != 1 or not spiking:
            raise InputError(
                "A graph needs one input and at least one LIF or CubaLIF node, "
                f"and this has {len(inputs)} and {len(spiking)}."
            )
        flow.add_nodes_from(spiking)
        lags = _lags(flow.subgraph([*inputs, *spiking]), inputs[0])
        populations, first = {}, 0
        for name in sorted(spiking, key=lambda name: (lags[name], name)):
            neurons = range(first, first + graph.nodes[name].v_threshold.size)
            populations[name], first = Population(neurons, lags[name]), neurons.stop
        n_inputs = int(np.prod(graph.nodes[inputs[0]].output_type["output"]))
        return cls(inputs[0], n_inputs, populations)

    @property
    def n_neurons(self) -> int:
        return sum(len(population.neurons) for population in self.populations.values())

    def columns(self, name: str) -> range:
        """The columns of the circuit's weights that the input or a population has."""
        if name == self.input:
            return range(self.n_inputs)
        neurons = self.populations[name].neurons
        return range(self.n_inputs + neurons.start, self.n_inputs + neurons.stop)


def _check_nodes(graph: FlatGraph, flow: nx.DiGraph) -> None:
    for name, node in graph.nodes.items():
        kind = type(node).__name__
        if isinstance(node, nir.Delay) and np.any(node.delay):
            raise InputError(f"The node '{name}' is a delay, and a network has no delays.")
        if kind in _INTEGRATORS:
            if any(not isinstance(graph.nodes[n], nir.Output) for n in flow.succ.get(name, ())):
                raise InputError(f"The {kind} node '{name}' does not spike, so it must come last.")
        elif not isinstance(node, (*SPIKING, *_LINKS)):
            raise InputError(
                f"The node '{name}' is of the type {kind}; a network is made of LIF and CubaLIF "
                "nodes, joined by Linear, Affine, Scale and Flatten."
            )


def _lags(flow: nx.DiGraph, input_name: str) -> dict[str, int]:
    """Populations that reach one another form one recurrent layer."""
    layers = nx.condensation(flow)
    layer_of = layers.graph["mapping"]
    lag = {layer_of[input_name]: -1}
    for layer in nx.topological_sort(layers):
        before = {lag[earlier] for earlier in layers.predecessors(layer)}
        if len(before) > 1:
            name = min(layers.nodes[layer]["members"])
            raise InputError(
                f"The node '{name}' hears layers at different depths, and a network has no "
                "delays with which to line their spikes up."
            )
        lag.setdefault(layer, before.pop() + 1 if before else 0)
    return {name: lag[layer] for name, layer in layer_of.items()}
