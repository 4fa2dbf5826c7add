"""Learning without labels: HRSNN, MRSNN, and the frozen control that follows the same schedule."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from lava_rsnn.network.backends import load_backend
from lava_rsnn.processes import STDP, Circuit, Homeostasis, Plasticity, Spikes

from .model import Learned, Model, Task
from .settings import Recipe
from .streams import stream


@dataclass(frozen=True)
class STDPModel(Model):
    """Homeostasis and, unless `synapses` are `"frozen"`, STDP on the excitatory synapses."""

    synapses: Literal["heterogeneous", "homogeneous", "frozen"]
    title: str = ""
    learning: str = ""
    cost: float = 1.0

    def fit(self, task: Task) -> Learned:
        plasticity = None
        if self.synapses != "frozen":
            plasticity = draw_plasticity(task, self._spread(task.recipe))
        return Learned(present(task, task.circuit, plasticity), plasticity=plasticity)

    def depends_on(self, recipe: Recipe, seed: int) -> Any:
        rule = None if self.synapses == "frozen" else recipe.stdp.model_dump(mode="json")
        return network_settings(recipe), rule, self._spread(recipe), seed

    def _spread(self, recipe: Recipe) -> float:
        return recipe.heterogeneity.spread("synapses") if self.synapses == "heterogeneous" else 0.0


def network_settings(recipe: Recipe) -> Any:
    """All that a network depends on before any synapse learns."""
    schedule = recipe.stdp.warm_up, recipe.stdp.presentations, recipe.stdp.settle
    shared = recipe.model_dump(mode="json", include={"backend", "network", "readout"})
    return shared, recipe.heterogeneity.spread("neurons"), schedule


def draw_plasticity(task: Task, spread: float) -> Plasticity:
    """STDP for the synapses onto excitatory neurons, from the input and from one another."""
    settings, blueprint, circuit = task.recipe.stdp, task.blueprint, task.circuit
    learns = blueprint.excitatory & (settings.recurrent | (circuit.sources < circuit.n_inputs))
    synapses = np.flatnonzero(learns)
    draw = len(synapses), spread, stream(task.seed, "rule")
    upper_bound = blueprint.typical_weight[synapses] / task.recipe.network.initial_weight
    rule = STDP.create(
        len(synapses),
        tau_plus_ms=settings.tau_plus_ms.draw(*draw),
        tau_minus_ms=settings.tau_minus_ms.draw(*draw),
        eta_plus=np.minimum(settings.eta_plus.draw(*draw), 1),
        eta_minus=np.minimum(settings.eta_minus.draw(*draw), 1),
        w_max=np.maximum(upper_bound, circuit.weights.data[synapses]),
        pairing=settings.pairing,
    )
    return Plasticity(synapses, rule, settings.normalise)


def present(task: Task, circuit: Circuit, plasticity: Plasticity | None = None) -> Circuit:
    """Show shuffled stimuli under homeostasis: to warm up, with `plasticity`, and to settle."""
    recipe, stimuli = task.recipe, task.stimuli
    if task.unlabelled is not None:
        stimuli = Spikes.concatenate([stimuli, task.unlabelled])
    learn, stdp = load_backend(recipe.backend).learn, recipe.stdp
    homeostasis = Homeostasis(recipe.network.target_rate_hz, recipe.network.homeostasis_speed)
    phases = [(stdp.warm_up, None), (stdp.presentations, plasticity), (stdp.settle, None)]
    rng, changes = stream(task.seed, "order"), stream(task.seed, "augmentation")
    passes = sum(count for count, _ in phases) // len(stimuli) + 1
    order = np.concatenate([rng.permutation(len(stimuli)) for _ in range(passes)])
    for count, rule in task.track(phases, "Presenting stimuli, phases", len(phases)):
        watching = {}
        if task.watch and rule:
            task.watch(circuit)
            watching["watch"] = task.watch
        shown = task.shown(stimuli[order[:count]], changes)
        circuit, order = learn(circuit, shown, rule, homeostasis, **watching)[0], order[count:]
    return circuit
