"""What a model is: something that learns from a `Task`, and returns neurons that spike."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from numbers import Integral
from typing import Any, Protocol

import numpy as np

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.progress import Track, untracked
from lava_rsnn.foundation.reprs import short_repr
from lava_rsnn.network.network import Network, Responder
from lava_rsnn.network.readout import Readout
from lava_rsnn.processes import Circuit, Plasticity, Spikes

from .blueprint import Blueprint, draw_blueprint
from .fitting import Handover
from .settings import Recipe


@dataclass(frozen=True, eq=False)
class Learned:
    """What a model returns. A bare `Circuit` or `Responder` will do too.

    Attributes:
        neurons: A `Circuit`, which every back end runs and exports, or any `Responder`.
        read: The neurons that the readout is to see. By default all that the recipe has it see.
        plasticity: The STDP that it learned by.
        readout: The linear layer that it trained with, for its learning curve.
        handover: That layer's validation accuracy in torch and in the engine, as a check.
    """

    neurons: Circuit | Responder
    read: np.ndarray | None = None
    plasticity: Plasticity | None = None
    readout: Readout | None = None
    handover: Handover | None = None

    __repr__ = short_repr


@dataclass(frozen=True, eq=False, repr=False)
class Task:
    """All that a model may learn from. The test stimuli are not in it.

    Attributes:
        stimuli: The training stimuli, as the dataset has them. Pass them through `shown`.
        classes: The class number of each, or `None` if there are no labels.
        validation: Stimuli on which to choose, such as when to stop. There may be none.
        validation_classes: Theirs.
        recipe: The settings, with your own under `recipe.custom`.
        seed: For every random choice.
        channel_places: Where each input lies on the unit line or square.
        augment: Makes a randomly changed copy of stimuli.
        unlabelled: More stimuli, for a rule that needs no labels.
        start: The user's own circuit to start from, if any.
        track: Shows progress.
        watch: If set, to be given the circuit from time to time as it learns.
        after_epoch: To be given a `Learned`, with its `readout`, after each pass over the data.
    """

    stimuli: Spikes
    classes: np.ndarray | None
    validation: Spikes
    validation_classes: np.ndarray
    recipe: Recipe
    seed: int
    channel_places: np.ndarray
    augment: Callable[[Spikes, np.random.Generator], Spikes] = lambda stimuli, rng: stimuli
    unlabelled: Spikes | None = None
    start: Circuit | None = None
    track: Track = untracked
    watch: Callable[[Circuit], object] | None = None
    after_epoch: Callable[[Learned], object] = lambda learned: None

    def __repr__(self) -> str:
        return (
            f"Task({self.n_classes} classes, {self.n_inputs} channels; {len(self.stimuli)} "
            f"training and {len(self.validation)} validation stimuli; seed {self.seed})"
        )

    def __post_init__(self) -> None:
        if not isinstance(self.seed, Integral) or self.seed < 0:
            raise InputError(f"A seed is a whole number of 0 or more, not {self.seed!r}.")
        if self.start is not None and not isinstance(self.start, Circuit):
            found = type(self.start).__name__
            raise InputError(f"`circuit` is a Circuit, such as `network.circuit`, not {found}.")
        if self.start and self.start.n_inputs != self.n_inputs:
            raise InputError(
                f"The circuit has {self.start.n_inputs} inputs, but the data have "
                f"{self.n_inputs} channels."
            )
        duration_ms = self.stimuli.n_steps.mean() * (self.stimuli.dt_ms or 1)
        network = self.recipe.network.for_stimuli(duration_ms)
        object.__setattr__(self, "recipe", self.recipe.model_copy(update={"network": network}))

    @property
    def n_inputs(self) -> int:
        return self.stimuli.n_channels

    @property
    def n_classes(self) -> int:
        return 0 if self.classes is None else int(self.classes.max()) + 1

    @property
    def dt_ms(self) -> float:
        """The network's time step."""
        return self.start.dt_ms if self.start else self.recipe.network.step_ms

    @property
    def circuit(self) -> Circuit:
        """The untrained network, which is the same for every model with this seed."""
        return self.blueprint.circuit

    @cached_property
    def blueprint(self) -> Blueprint:
        """That circuit, with the roles of its synapses."""
        if self.start:
            return Blueprint.of(self.start)
        return draw_blueprint(self.recipe, self.channel_places, self.stimuli.rate_hz, self.seed)

    def shown(self, stimuli: Spikes, rng: np.random.Generator | None = None) -> Spikes:
        """Stimuli in the network's steps. With `rng`, the dataset's augmentation comes first."""
        return (self.augment(stimuli, rng) if rng else stimuli).rebinned(self.dt_ms)


class Model(Protocol):
    """A way to train spiking neurons. Subclass this, or give a plain function in place of `fit`.

    Attributes:
        title: Its name in a report, if not the name that it is given to a study under.
        learning: Its rule, in a few words.
        cost: Roughly how long it trains. A study starts the highest first.
        compared: Whether it has a representation of its own, to be compared with the others'.
    """

    title: str = ""
    learning: str = "your own"
    cost: float = 10.0
    compared: bool = True

    def fit(self, task: Task) -> Learned | Circuit | Responder:
        """Learn from the task. The readout is fitted afterwards, as for every other model."""

    def depends_on(self, recipe: Recipe, seed: int) -> Any:
        """The settings that can change the result. A study retrains when they, or its code, do."""
        return recipe.model_dump(mode="json"), seed


@dataclass(frozen=True)
class _Function(Model):
    function: Callable[[Task], Any]

    def fit(self, task: Task) -> Any:
        return self.function(task)


def as_model(given: Any) -> Model:
    """A `Model` from one, from a function of a task, or from any object with such a `fit`."""
    if Model in type(given).__mro__:
        return given
    if isinstance(given, type):
        raise InputError(f"{given.__name__} is a class, and a model is an object made from one.")
    if hasattr(given, "named_parameters"):
        raise InputError("A torch module becomes a model as `TorchModel(module)`.")
    if not callable(fit := getattr(given, "fit", given)):
        raise InputError(f"A model is a Model, or a function of a Task, not {given!r}.")
    return _Function(fit)


def learn_from(task: Task, model: Model) -> Learned:
    """Run a model, and check what it returns."""
    result: Any = model.fit(task)
    if isinstance(result, Network):
        result = Learned(result.circuit, result.decoder.neurons, result.plasticity)
    learned = result if isinstance(result, Learned) else Learned(result)
    if isinstance(learned.neurons, Circuit):
        return learned
    found = type(learned.neurons).__name__
    if not hasattr(learned.neurons, "respond"):
        raise InputError(f"A model returns a Circuit, a Responder or a Learned, not {found}.")
    if absent := [name for name in Responder.__annotations__ if not hasattr(learned.neurons, name)]:
        raise InputError(f"To be a Responder, {found} also needs {', '.join(absent)}.")
    return learned
