"""BPRSNN: the shared network, trained by surrogate-gradient backpropagation through time."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.network.backends import load_backend
from lava_rsnn.network.network import Network
from lava_rsnn.network.readout import Decoder
from lava_rsnn.processes import Circuit, Competition, Spikes, simulate

from .fitting import Handover
from .model import Learned, Model, Task, as_model, learn_from
from .settings import Recipe
from .stdp import network_settings, present


@dataclass(frozen=True)
class BackpropModel(Model):
    """Homeostasis sets the thresholds as for the frozen control, and then Adam trains the weights.

    Attributes:
        reference: A `Network`, or a model to train first, whose states enter the loss by RTD.
        pull: The weight of that RTD, for each stimulus of a batch. Below 0, it pushes away.
    """

    reference: Network | Model | Callable[[Task], Any] | None = None
    pull: float = 0.0
    title: str = ""
    learning: str = "backpropagation"

    def fit(self, task: Task) -> Learned:
        from .descent import descend, reproducible  # torch takes seconds to import.
        from .time_loop import CircuitLayer

        recipe, neurons = task.recipe, task.circuit.neurons
        is_refractory = neurons.constants(task.dt_ms).refractory_steps.any()
        if recipe.backprop.learn_time_constants and is_refractory:
            raise InputError("'backprop.learn_time_constants' needs 'network.refractory_ms' of 0.")
        circuit = present(task, replace(task.circuit, competition=Competition()))
        decoder = Decoder(recipe.readout.windows, task.blueprint.read)
        penalty = partial(self._penalty, self._reference(task), decoder) if self.pull else None
        with reproducible(task.seed):
            layer = CircuitLayer(replace(task.blueprint, circuit=circuit), recipe)
            classifier = descend(layer, task, recipe.backprop.learning_rate, penalty)
            learned = classifier.learned()
            if not len(task.validation):
                return learned
            in_trainer = classifier.validated()[1]
        assert learned.readout
        assert isinstance(learned.neurons, Circuit)
        respond = partial(load_backend(recipe.backend).simulate, learned.neurons)
        states = decoder.states(task.shown(task.validation), respond)
        in_engine = learned.readout.accuracy(states, task.validation_classes)
        return replace(learned, handover=Handover(classifier.trainer, in_trainer, in_engine))

    def depends_on(self, recipe: Recipe, seed: int) -> Any:
        own = network_settings(recipe), recipe.backprop.model_dump(mode="json"), seed
        if self.reference is None or isinstance(self.reference, Network):
            return own
        return own, as_model(self.reference).depends_on(recipe, seed)

    def _reference(self, task: Task) -> Circuit:
        if isinstance(self.reference, Network):
            return self.reference.circuit
        if self.reference is not None:
            unwatched = replace(task, watch=None, after_epoch=lambda learned: None)
            neurons = learn_from(unwatched, as_model(self.reference)).neurons
            if isinstance(neurons, Circuit):
                return neurons
        raise InputError("A pull needs a reference: a Network, or a model that gives a Circuit.")

    def _penalty(self, reference: Circuit, decoder: Decoder, stimuli: Spikes, states: Any) -> Any:
        from lava_rsnn.loss import rtd_loss

        every = Decoder(decoder.windows, np.arange(reference.n_neurons))
        theirs = every.states(stimuli.rebinned(reference.dt_ms), partial(simulate, reference))
        return self.pull * rtd_loss(states, states.new_tensor(theirs)) / len(stimuli)
