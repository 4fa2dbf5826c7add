"""Where the populations of a NIR graph lie in one circuit, and how late each one runs.

In a graph, a spike reaches the next layer in its own step. In a circuit it always takes one step.
Each layer after the first therefore runs one step later than the latest that feeds it,
and a connection that skips layers is delayed to arrive in step.
"""

from dataclasses import dataclass

import networkx as nx
import nir

from lava_rsnn.analysis import FlatGraph
from lava_rsnn.foundation.errors import InputError

SPIKING = (nir.LIF, nir.CubaLIF, nir.IF)
_INTEGRATORS = (nir.LI, nir.CubaLI, nir.I)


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
        flow = nx.DiGraph([(chain.source, chain.target) for chain in graph.projections()])
        _check_nodes(graph, flow)
        spiking = [name for name, node in graph.nodes.items() if isinstance(node, SPIKING)]
        inputs = [name for name in flow if isinstance(graph.nodes[name], nir.Input)]
        if len(inputs) != 1 or not spiking:
            raise InputError(
                "A graph needs one input and at least one LIF, CubaLIF or IF node, "
                f"and this has {len(inputs)} and {len(spiking)}."
            )
        flow.add_nodes_from(spiking)
        lags = _lags(flow.subgraph([*inputs, *spiking]), inputs[0])
        populations, first = {}, 0
        for name in sorted(spiking, key=lambda name: (lags[name], name)):
            neurons = range(first, first + graph.sizes[name])
            populations[name], first = Population(neurons, lags[name]), neurons.stop
        return cls(inputs[0], graph.sizes[inputs[0]], populations)

    @property
    def n_neurons(self) -> int:
        return sum(len(population.neurons) for population in self.populations.values())

    def extra_steps(self, source: str, target: str) -> int:
        """The delay with which spikes from the input or a population reach a later one in step."""
        sent = -1 if source == self.input else self.populations[source].lag_steps
        return max(self.populations[target].lag_steps - sent - 1, 0)


def _check_nodes(graph: FlatGraph, flow: nx.DiGraph) -> None:
    for name, node in graph.nodes.items():
        kind = type(node).__name__
        if node is None:
            raise InputError(
                f"The node '{name}' is empty: its framework cannot export that module."
            )
        if isinstance(node, _INTEGRATORS):
            if any(not isinstance(graph.nodes[n], nir.Output) for n in flow.succ.get(name, ())):
                raise InputError(f"The {kind} node '{name}' does not spike, so it must come last.")
        elif not isinstance(node, (*SPIKING, *graph.LINKS)):
            raise InputError(
                f"The node '{name}' is of the type {kind}; a network is made of LIF, CubaLIF and "
                "IF nodes, joined by Linear, Affine, Scale, Delay and Flatten."
            )
        elif flow.succ.get(name) and not isinstance(node, (*SPIKING, nir.Input)):
            raise InputError(f"Nothing leads to the node '{name}'.")


def _lags(flow: nx.DiGraph, input_name: str) -> dict[str, int]:
    """Populations that reach one another form one recurrent layer."""
    layers = nx.condensation(flow)
    layer_of = layers.graph["mapping"]
    lag = {layer_of[input_name]: -1}
    for layer in nx.topological_sort(layers):
        before = [lag[earlier] for earlier in layers.predecessors(layer)]
        lag.setdefault(layer, max(before, default=-1) + 1)
    return {name: lag[layer] for name, layer in layer_of.items()}
