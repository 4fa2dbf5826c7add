"""Any torch module that returns spikes, as a model."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

from lava_rsnn.foundation.reprs import short_repr

from .model import Learned, Model, Task


@dataclass(frozen=True)
class TorchModel(Model):
    """Trains a torch module as BPRSNN is trained, with the settings of `[backprop]`.

    The module's `forward` takes spike counts of shape (stimulus, step, channel), and returns spikes
    of shape (stimulus, step, neuron) with a surrogate gradient. If it has the attributes
    `recurrent_weights` and `input_weights`, both `[post, pre]`, it gets five layers too.

    Attributes:
        build: Makes the module from a `Task`, under the task's seed; or the module itself. It is a
            copy that learns, which ends as the trained network's `responder.module`.
        learning_rate: Adam's step for the module's parameters. With 0, it is used as it is built.
        settings: Changes to the recipe for this model alone, under dotted names.
    """

    build: Callable[[Task], Any]
    learning_rate: float = 0.003
    settings: dict[str, Any] | None = None
    title: str = ""
    learning: str = "backpropagation in torch"

    __repr__ = short_repr

    def fit(self, task: Task) -> Learned:
        from .descent import descend, reproducible  # torch takes seconds to import.
        from .torch_layer import ModuleLayer, own_module

        own = task.recipe.changed(self.settings or {})
        task = replace(task, recipe=own.model_copy(update={"readout": task.recipe.readout}))
        with reproducible(task.seed):
            layer = ModuleLayer(own_module(self.build, task), task)
            if not self.learning_rate:
                return layer.learned()
            return descend(layer, task, self.learning_rate).learned()
