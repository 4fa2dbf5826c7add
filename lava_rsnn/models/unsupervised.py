"""Training by STDP: HRSNN, MRSNN, and the frozen control that goes through the same schedule."""

from collections.abc import Sequence

import numpy as np

from lava_rsnn.backends import load_backend
from lava_rsnn.processes import STDP, Circuit, Homeostasis, Plasticity, Spikes

from .blueprint import Blueprint
from .settings import Recipe
from .streams import stream


def draw_plasticity(
    blueprint: Blueprint, recipe: Recipe, heterogeneous: bool, seed: int
) -> Plasticity:
    """STDP for the synapses onto excitatory neurons, from the input and from one another."""
    settings, circuit = recipe.stdp, blueprint.circuit
    n_sources = circuit.n_inputs + (blueprint.n_excitatory if settings.recurrent else 0)
    synapses = np.flatnonzero(
        (circuit.sources < n_sources) & (circuit.targets < blueprint.n_excitatory)
    )
    spread = recipe.heterogeneity.spread("synapses") if heterogeneous else 0.0
    draw = len(synapses), spread, stream(seed, "rule")
    upper_bound = blueprint.typical_weight[synapses] / recipe.network.initial_weight
    rule = STDP.create(
        len(synapses),
        tau_plus_ms=settings.tau_plus_ms.draw(*draw),
        tau_minus_ms=settings.tau_minus_ms.draw(*draw),
        eta_plus=np.minimum(settings.eta_plus.draw(*draw), 1),
        eta_minus=np.minimum(settings.eta_minus.draw(*draw), 1),
        w_max=upper_bound,
        pairing=settings.pairing,
    )
    return Plasticity(synapses, rule, settings.normalise)


def present(
    circuit: Circuit,
    stimuli: Spikes,
    phases: Sequence[tuple[int, Plasticity | None]],
    recipe: Recipe,
    seed: int,
) -> Circuit:
    """Show shuffled stimuli under homeostasis, in phases of (presentations, plasticity)."""
    backend = load_backend(recipe.backend)
    homeostasis = Homeostasis(recipe.network.target_rate_hz, recipe.network.homeostasis_speed)
    rng = stream(seed, "order")
    passes = sum(count for count, _ in phases) // len(stimuli) + 1
    order = np.concatenate([rng.permutation(len(stimuli)) for _ in range(passes)])
    for count, plasticity in phases:
        circuit, _ = backend.learn(circuit, stimuli[order[:count]], plasticity, homeostasis)
        order = order[count:]
    return circuit


def train_unsupervised(
    circuit: Circuit, plasticity: Plasticity | None, stimuli: Spikes, recipe: Recipe, seed: int
) -> Circuit:
    """Warm the thresholds up, learn, and let the thresholds settle."""
    stdp = recipe.stdp
    phases = [(stdp.warm_up, None), (stdp.presentations, plasticity), (stdp.settle, None)]
    return present(circuit, stimuli, phases, recipe, seed)
