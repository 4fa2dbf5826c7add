"""The synapses inside a Lava process: their state, and the variables that expose it."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from scipy import sparse

from ...checks import per_synapse
from ...circuit import Circuit, Plasticity
from ...engines.prepared import Learning, PreparedCircuit
from ...engines.synapses import stored_order
from ...homeostasis import Homeostasis
from ...stdp import PER_SYNAPSE
from .variables import SharedVar, apply_change, shared

SYNAPSE_VARIABLES = ("weights", *PER_SYNAPSE)


class Connections:
    """A circuit and its learning rules in shared memory, with `[post, pre]` matrices to match.

    The matrices have the layout of `graph`, which stores the same synapses as the circuit.
    """

    def __init__(
        self,
        circuit: Circuit,
        plasticity: Plasticity,
        homeostasis: Homeostasis | None,
        graph: sparse.csc_array,
        dense: bool = False,
    ) -> None:
        self._circuit, self._plasticity, self._homeostasis = circuit, plasticity, homeostasis
        self._graph, self._dense, self._plastic = graph, dense, plasticity.synapses
        self._stored = self._plastic[stored_order(circuit, self._plastic)]
        self._values = {name: shared(getattr(plasticity.rule, name)) for name in PER_SYNAPSE}
        self._values["weights"] = shared(graph.data.astype(np.float32))
        self.prepared, self.learning = map(shared, self._build(**self._values))
        self.depth = self.prepared.bundles.depth

    def circuit(self) -> Circuit:
        """The circuit with its present weights."""
        return self._circuit.with_weights(self._weights())

    def variables(self) -> dict[str, SharedVar]:
        shape = self._graph.shape
        return {
            name: SharedVar(shape, partial(self._read, name), partial(self._write, name))
            for name in SYNAPSE_VARIABLES
        }

    def _weights(self) -> np.ndarray:
        weights = self._values["weights"].copy()
        weights[self._stored] = self.learning.synapses.weight
        return weights

    def _build(self, weights: np.ndarray, **parameters: Any) -> tuple[Any, Any]:
        circuit = self._circuit.with_weights(weights)
        plasticity = replace(self._plasticity, rule=replace(self._plasticity.rule, **parameters))
        return PreparedCircuit.of(circuit, plasticity), Learning.of(
            circuit, plasticity, self._homeostasis
        )

    def _read(self, name: str) -> Any:
        """The rule's parameters read 0 at a synapse that does not learn."""
        if name == "weights":
            values = self._weights().astype(np.float64)
        else:
            values = np.zeros(self._graph.nnz)
            values[self._plastic] = self._values[name]
        graph = self._graph
        matrix = sparse.csc_array((values, graph.indices, graph.indptr), graph.shape, copy=True)
        return matrix.toarray(order="C") if self._dense else matrix

    def _write(self, name: str, value: Any) -> None:
        values = per_synapse(name, value, self._graph)
        if name != "weights":
            values = values[self._plastic]
        elif np.shape(value) == self._graph.shape and _has_more_entries(value, values):
            raise ValueError("A weight can be set only where the network has a synapse.")
        present = self._values | {"weights": self._weights()}
        before, after = self._build(**present), self._build(**present | {name: values})
        apply_change((self.prepared, self.learning), before, after)
        self._values[name][:] = values


def _has_more_entries(matrix: Any, values: np.ndarray) -> bool:
    return sparse.csc_array(matrix).count_nonzero() > np.count_nonzero(values)
