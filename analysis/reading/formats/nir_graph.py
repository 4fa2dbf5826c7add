"""A NIR graph as populations, and the weights and delays between them."""

from collections.abc import Iterator
from copy import copy
from pathlib import Path
from typing import Any, NamedTuple

import networkx as nx
import nir
import numpy as np
from scipy import sparse

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.limits import MAX_NEURONS, check_limit

from ...traces.decoding import decoded_wiring
from ...traces.rasters import as_array
from ...traces.wiring import Wiring
from ..files import is_nir_file, is_path, naming
from ..names import choose

_WEIGHTED = (nir.Linear, nir.Affine)


class Chain(NamedTuple):
    """A path along links, with the product of their weights and the sum of their delays."""

    source: str
    target: str
    weights: sparse.csr_array
    delay_s: float = 0.0
    is_weighted: bool = False


class FlatGraph:
    """The nodes of a NIR graph, with those of nested graphs under dotted names.

    Frameworks declare shapes loosely: with batch and time axes, or as one value for a whole layer.
    So a node's size is taken from the weights that it is joined to.

    Attributes:
        nodes: Copies, whose parameters are arrays.
        flow: Their edges.
        sizes: How many values each node sends.
        metadata: The graph's.
    """

    OWN_KEY = "lava_rsnn"
    """Under this key, the metadata of this package's graphs hold the rest of the network."""
    LINKS = (*_WEIGHTED, nir.Scale, nir.Delay, nir.Flatten, nir.Input, nir.Output)

    def __init__(self, graph: nir.NIRGraph) -> None:
        if not isinstance(graph, nir.NIRGraph):
            raise InputError(f"A NIR graph or its path is needed, not {type(graph).__name__}.")
        self.nodes: dict[str, Any] = {}
        self.flow, self.metadata = nx.DiGraph(), graph.metadata
        self._add(graph, "")
        for name in set(self.flow) - set(self.nodes):
            raise InputError(f"An edge leads to or from '{name}', and there is no such node.")
        self._matrices = {
            name: _matrix(name, node.weight)
            for name, node in self.nodes.items()
            if isinstance(node, _WEIGHTED)
        }
        self.sizes = self._sizes()

    @classmethod
    def of(cls, source: Any) -> "FlatGraph":
        """From a `nir.NIRGraph`, or the path of one."""
        if not is_path(source):
            return cls(source)
        with naming(source):
            if not is_nir_file(Path(source)):
                raise InputError("This is not a NIR graph.")
            return cls(nir.read(source, type_check=False))

    def values(self, name: str, parameter: str, default: float | None = None) -> np.ndarray:
        """A node's parameter, as one value for each of its neurons or channels."""
        given = np.ravel(np.asarray(getattr(self.nodes[name], parameter, default), np.float64))
        return np.broadcast_to(given, self.sizes[name])

    def projections(self) -> list[Chain]:
        """From each input and population to the next population or output, one for each delay."""
        return [
            chain
            for name, node in self.nodes.items()
            if not isinstance(node, self.LINKS) or not self.flow.pred[name]
            for chain in self._follow(Chain(name, name, _diagonal(np.ones(self.sizes[name]))))
        ]

    def biases(self) -> list[Chain]:
        """From each `Affine` node, with its bias as the weights' only column."""
        return [
            chain
            for name, node in self.nodes.items()
            if isinstance(node, nir.Affine) and np.any(node.bias)
            for chain in self._follow(
                Chain(name, name, sparse.csr_array(self.values(name, "bias")[:, None]))
            )
        ]

    def _add(self, graph: nir.NIRGraph, prefix: str) -> None:
        for name, node in graph.nodes.items():
            if isinstance(node, nir.NIRGraph):
                self._add(node, f"{prefix}{name}.")
            else:
                self.nodes[prefix + name] = _without_tensors(node)
                self.flow.add_node(prefix + name)
        self.flow.add_edges_from(
            (prefix + start, prefix + end)
            for source, target in graph.edges
            for start in _ports(graph, source, nir.Output)
            for end in _ports(graph, target, nir.Input)
        )

    def _sizes(self) -> dict[str, int]:
        """Ports that are joined without weights between them are all of one size."""
        joined = nx.Graph(((source, "out"), (target, "in")) for source, target in self.flow.edges)
        stated: dict[tuple[str, str], set[int]] = {}
        for name, node in self.nodes.items():
            ports = (name, "out"), (name, "in")
            joined.add_nodes_from(ports)
            if name in self._matrices:
                stated |= {p: {n} for p, n in zip(ports, self._matrices[name].shape, strict=True)}
                stated[name, "out"] |= {np.size(getattr(node, "bias", 0))} - {1}
            elif isinstance(node, self.LINKS) or hasattr(node, "r"):
                joined.add_edge(*ports)
                stated[name, "out"] = {np.size(value) for value in vars(node).values()} - {1}
        sizes: dict[str, int] = {}
        for group in nx.connected_components(joined):
            names = sorted({name for name, _ in group})
            found = {size for port in group for size in stated.get(port, ())}
            if len(found) > 1:
                raise InputError(
                    f"The nodes {', '.join(names)} are joined, but their sizes differ: "
                    f"{', '.join(map(str, sorted(found)))}."
                )
            inputs = [self.nodes[n] for n in names if isinstance(self.nodes[n], nir.Input)]
            axes = [size for node in inputs for size in np.ravel(node.input_type["input"])]
            size = int([1, *axes, *found][-1])
            check_limit(f"values in '{names[0]}'", size, MAX_NEURONS)
            sizes |= {name: size for name, side in group if side == "out"}
        return sizes

    def _follow(self, chain: Chain, passed: tuple[str, ...] = ()) -> Iterator[Chain]:
        """Follow the links from the end of `chain` until they stop."""
        for name in self.flow.succ[chain.target]:
            if name in passed:
                raise InputError(f"The node '{name}' is in a loop that has no neurons.")
            is_link = isinstance(self.nodes[name], self.LINKS)
            for onward in self._through(chain._replace(target=name)):
                if is_link and self.flow.succ[name]:
                    yield from self._follow(onward, (*passed, name))
                else:
                    yield onward

    def _through(self, chain: Chain) -> Iterator[Chain]:
        """The chain after its last node has acted. A delay splits it by its distinct values."""
        name, node = chain.target, self.nodes[chain.target]
        if isinstance(node, nir.Delay):
            delays_s = self.values(name, "delay")
            if not np.all((delays_s >= 0) & np.isfinite(delays_s)):
                raise InputError(f"The delays of '{name}' must be finite, and 0 or more.")
            for delay_s in np.unique(delays_s):
                weights = _diagonal(delays_s == delay_s) @ chain.weights
                yield chain._replace(weights=weights, delay_s=chain.delay_s + delay_s)
        elif isinstance(node, (*_WEIGHTED, nir.Scale)):
            is_scale = isinstance(node, nir.Scale)
            matrix = _diagonal(self.values(name, "scale")) if is_scale else self._matrices[name]
            yield chain._replace(weights=matrix @ chain.weights, is_weighted=True)
        else:
            yield chain


def nir_wiring(source: Any, population: str | None) -> Wiring:
    """A population is recurrent if a chain of weights leads from it back to it."""
    graph = FlatGraph.of(source)
    chains = [chain for chain in graph.projections() if chain.is_weighted]
    loops = sorted({chain.source for chain in chains if chain.source == chain.target})
    name = choose("recurrent population", loops, population, option("population"))
    recurrent = sum(c.weights for c in chains if c.source == c.target == name)
    inputs = [c.weights for c in chains if c.target == name != c.source]
    from_input = sparse.hstack(inputs) if inputs else None
    if own := graph.metadata.get(graph.OWN_KEY):
        unfold = _diagonal(graph.values(name, "r") * own["voltage_unit"])
        weights = [(unfold @ each).astype(np.float32) for each in (recurrent, from_input)]
        readout = own["readout_weights"], own["decoder_neurons"], own["decoder_root"]
        return decoded_wiring(weights[0], weights[1], *readout)
    readouts = [c.weights for c in chains if c.source == name != c.target]
    return Wiring.from_weights(recurrent, from_input, sparse.vstack(readouts) if readouts else None)


def _without_tensors(node: Any) -> Any:
    """`nirtorch` leaves `None` for a module that it has no node for."""
    if node is not None:
        node = copy(node)
        vars(node).update({k: as_array(v) for k, v in vars(node).items() if hasattr(v, "detach")})
    return node


def _matrix(name: str, weight: np.ndarray) -> sparse.csr_array:
    if np.prod(weight.shape[:-2]) != 1:
        raise InputError(f"The weights of '{name}' are of shape {weight.shape}, not a matrix.")
    return sparse.csr_array(weight.reshape(weight.shape[-2:]).astype(np.float64))


def _diagonal(values: np.ndarray) -> sparse.csr_array:
    return sparse.csr_array(sparse.diags(values.astype(np.float64)))


def _ports(graph: nir.NIRGraph, name: str, kind: type) -> list[str]:
    """An edge to or from a nested graph joins that graph's inputs or outputs."""
    node = graph.nodes.get(name)
    if not isinstance(node, nir.NIRGraph):
        return [name]
    return [f"{name}.{port}" for port, inner in node.nodes.items() if isinstance(inner, kind)]
