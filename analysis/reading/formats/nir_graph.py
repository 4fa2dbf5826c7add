"""A NIR graph as populations and the weights between them."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import nir
import numpy as np

from lava_rsnn.foundation.errors import InputError, option

from ...traces.wiring import Wiring
from ..files import is_nir_file, is_path, naming
from ..names import choose

_WEIGHTED = (nir.Linear, nir.Affine)
_LINKS = (*_WEIGHTED, nir.Scale, nir.Delay, nir.Flatten, nir.Input, nir.Output)


class Chain(NamedTuple):
    """A chain of links. Its `weights` are their product, or `None` if none of them has any."""

    source: str
    target: str
    weights: np.ndarray | None


@dataclass(frozen=True, eq=False)
class FlatGraph:
    """The nodes of a NIR graph, with those of nested graphs under dotted names."""

    nodes: dict[str, Any]
    successors: dict[str, list[str]]
    metadata: dict[str, Any]

    @classmethod
    def of(cls, source: Any) -> "FlatGraph":
        """From a `nir.NIRGraph`, or the path of one."""
        if is_path(source):
            with naming(source):
                if not is_nir_file(Path(source)):
                    raise InputError("This is not a NIR graph.")
                return cls.of(nir.read(source))
        flat = cls({}, defaultdict(list), source.metadata)
        flat._add(source, "")
        return flat

    def projections(self) -> list[Chain]:
        """From each input and population, to the next population or output."""
        targets = {target for group in self.successors.values() for target in group}
        return [
            projection
            for name, node in self.nodes.items()
            if not isinstance(node, _LINKS) or name not in targets
            for projection in self._follow((name,), None)
        ]

    def biases(self) -> list[Chain]:
        """From each `Affine` node, with its bias as the weights' only column."""
        return [
            projection
            for name, node in self.nodes.items()
            if isinstance(node, nir.Affine)
            for projection in self._follow((name,), np.reshape(node.bias, (-1, 1)))
        ]

    def _add(self, graph: nir.NIRGraph, prefix: str) -> None:
        for name, node in graph.nodes.items():
            if isinstance(node, nir.NIRGraph):
                self._add(node, f"{prefix}{name}.")
            else:
                self.nodes[prefix + name] = node
        for source, target in graph.edges:
            inputs = [prefix + port for port in _ports(graph, target, nir.Input)]
            for port in _ports(graph, source, nir.Output):
                self.successors[prefix + port] += inputs

    def _follow(self, chain: tuple[str, ...], weights: np.ndarray | None) -> Iterator[Chain]:
        """Follow the links from the end of `chain`, multiplying their weights, until they stop."""
        for name in self.successors.get(chain[-1], []):
            node, onward = self.nodes[name], weights
            if isinstance(node, (*_WEIGHTED, nir.Scale)):
                weighted = isinstance(node, _WEIGHTED)
                matrix = node.weight if weighted else np.diag(np.ravel(node.scale))
                onward = matrix if weights is None else matrix @ weights
            if not isinstance(node, _LINKS) or not self.successors.get(name):
                yield Chain(chain[0], name, onward)
            elif name not in chain:
                yield from self._follow((*chain, name), onward)


def nir_wiring(graph: Any, population: str | None) -> Wiring:
    """A population is recurrent if a chain of weights leads from it back to it."""
    projections = [(a, b, w) for a, b, w in FlatGraph.of(graph).projections() if w is not None]
    recurrent = sorted({source for source, target, _ in projections if source == target})
    name = choose("recurrent population", recurrent, population, option("population"))
    inputs = [w for source, target, w in projections if target == name != source]
    readouts = [w for source, target, w in projections if source == name != target]
    return Wiring.from_weights(
        sum(w for source, target, w in projections if source == target == name),
        np.hstack(inputs) if inputs else None,
        np.vstack(readouts) if readouts else None,
    )


def _ports(graph: nir.NIRGraph, name: str, kind: type) -> list[str]:
    """An edge to or from a nested graph joins that graph's inputs or outputs."""
    node = graph.nodes.get(name)
    if not isinstance(node, nir.NIRGraph):
        return [name]
    return [f"{name}.{port}" for port, inner in node.nodes.items() if isinstance(inner, kind)]
