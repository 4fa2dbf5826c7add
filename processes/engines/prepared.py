"""A circuit and its learning rules as the arrays that kernels work on, on the CPU or the GPU."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ..circuit import Circuit, Plasticity
from ..homeostasis import Homeostasis
from ..lif import NeuronConstants
from ..stdp import PER_SYNAPSE, STDP
from .normalisation import Normalisation
from .plastic_synapses import PlasticSynapses
from .synapses import Bundles, Synapses, stored_order


class PreparedCircuit(NamedTuple):
    """The neurons, and the padded synapses that do not learn."""

    constants: NeuronConstants
    bundles: Bundles
    synapses: Synapses
    groups: tuple[int, int]  # The fields of `Competition`.
    dt_ms: float

    @classmethod
    def of(cls, circuit: Circuit, plasticity: Plasticity | None = None) -> "PreparedCircuit":
        is_fixed = np.ones(circuit.weights.nnz, bool)
        if plasticity is not None:
            circuit.check_plasticity(plasticity)
            is_fixed[plasticity.synapses] = False
        fixed = np.flatnonzero(is_fixed)
        synapses = Synapses.of(circuit, fixed[stored_order(circuit, fixed)])
        return cls(
            circuit.neurons.constants(circuit.dt_ms),
            Bundles.of(circuit),
            synapses.padded(circuit.n_neurons)[0],
            (circuit.competition.group_size, circuit.competition.n_competing),
            float(circuit.dt_ms),
        )


class Learning(NamedTuple):
    """The synapses that learn, and the rules that act between stimuli."""

    synapses: PlasticSynapses
    normalisation: Normalisation
    homeostasis: Homeostasis
    counts: np.ndarray  # Each neuron's spikes in the present stimulus.

    @classmethod
    def of(
        cls, circuit: Circuit, plasticity: Plasticity | None, homeostasis: Homeostasis | None
    ) -> "Learning":
        plasticity = plasticity or Plasticity(np.empty(0, np.int64), STDP.create(0))
        order = stored_order(circuit, plasticity.synapses)
        numbers, rule = plasticity.synapses[order], plasticity.rule
        if circuit.delays_ms is not None:
            rule = replace(rule, **{name: getattr(rule, name)[order] for name in PER_SYNAPSE})
        return cls(
            PlasticSynapses.of(circuit, numbers, rule),
            Normalisation.of(circuit, numbers if plasticity.normalise else numbers[:0]),
            (homeostasis or Homeostasis(speed=0.0)).checked(),
            np.zeros(circuit.n_neurons, np.int64),
        )


def after_learning(
    circuit: Circuit,
    plasticity: Plasticity | None,
    weight: np.ndarray,
    homeostasis: Homeostasis | None,
    threshold: np.ndarray,
) -> Circuit:
    """The circuit with the plastic synapses' new `weight` and the new `threshold`."""
    if plasticity is not None:
        weights = circuit.weights.data.copy()
        weights[plasticity.synapses[stored_order(circuit, plasticity.synapses)]] = weight
        circuit = circuit.with_weights(weights)
    return circuit if homeostasis is None else circuit.with_thresholds(threshold)
