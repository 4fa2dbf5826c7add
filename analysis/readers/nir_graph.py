"""The recurrent, input and readout weights of one population in a NIR graph."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import nir
import numpy as np

from ..wiring import Wiring
from .names import choose

_WEIGHTED = (nir.Linear, nir.Affine)
_LINKS = (*_WEIGHTED, nir.Scale, nir.Delay, nir.Flatten, nir.Input, nir.Output)

Nodes = dict[str, Any]
Successors = dict[str, list[str]]


def nir_wiring(graph: Any, population: str | None) -> Wiring:
    """A population is recurrent if a chain of weights leads from it back to it."""
    nodes: Nodes = {}
    successors: Successors = defaultdict(list)
    _flatten(nir.read(graph) if isinstance(graph, Path) else graph, "", nodes, successors)
    targets = {target for group in successors.values() for target in group}
    sources = [name for name in nodes if not isinstance(nodes[name], _LINKS) or name not in targets]
    projections = [
        (source, target, weights)
        for source in sources
        for target, weights in _projections((source,), None, nodes, successors)
    ]
    recurrent = sorted({source for source, target, _ in projections if source == target})
    name = choose("recurrent population", recurrent, population, "--population")
    inputs = [w for source, target, w in projections if target == name != source]
    readouts = [w for source, target, w in projections if source == name != target]
    return Wiring.from_weights(
        sum(w for source, target, w in projections if source == target == name),
        np.hstack(inputs) if inputs else None,
        np.vstack(readouts) if readouts else None,
    )


def _flatten(graph: nir.NIRGraph, prefix: str, nodes: Nodes, successors: Successors) -> None:
    """Gather the nodes of nested graphs, under dotted names."""
    for name, node in graph.nodes.items():
        if isinstance(node, nir.NIRGraph):
            _flatten(node, f"{prefix}{name}.", nodes, successors)
        else:
            nodes[prefix + name] = node
    for source, target in graph.edges:
        for port in _ports(graph, source, nir.Output):
            successors[prefix + port] += [prefix + p for p in _ports(graph, target, nir.Input)]


def _ports(graph: nir.NIRGraph, name: str, kind: type) -> list[str]:
    """An edge to or from a nested graph joins that graph's inputs or outputs."""
    node = graph.nodes.get(name)
    if not isinstance(node, nir.NIRGraph):
        return [name]
    return [f"{name}.{port}" for port, inner in node.nodes.items() if isinstance(inner, kind)]


def _projections(
    chain: tuple[str, ...], weights: np.ndarray | None, nodes: Nodes, successors: Successors
) -> Iterator[tuple[str, np.ndarray]]:
    """Follow the links from the end of `chain`, multiplying their weights, to where they stop."""
    for name in successors.get(chain[-1], []):
        node, onward = nodes[name], weights
        if isinstance(node, (*_WEIGHTED, nir.Scale)):
            matrix = node.weight if isinstance(node, _WEIGHTED) else np.diag(np.ravel(node.scale))
            onward = matrix if weights is None else matrix @ weights
        if not isinstance(node, _LINKS) or not successors.get(name):
            if onward is not None:
                yield name, onward
        elif name not in chain:
            yield from _projections((*chain, name), onward, nodes, successors)
