"""From a model and a dataset to a network with its readout."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from lava_rsnn.datasets.dataset import Dataset
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.progress import Track, untracked
from lava_rsnn.foundation.reprs import short_repr
from lava_rsnn.network.network import AnyNetwork, ExternalNetwork, Network
from lava_rsnn.network.readout import Decoder, Readout
from lava_rsnn.network.stimuli import as_input
from lava_rsnn.processes import Circuit

from .built_in import model_of
from .fitting import Fit, Handover, fit_readout
from .model import Learned, Model, Task, learn_from
from .settings import Recipe


@dataclass(frozen=True, eq=False)
class Trained:
    """A network and its accuracy.

    Attributes:
        network: A `Network` if the model gave a `Circuit`, and otherwise an `ExternalNetwork`.
        fit: Its `readout`, `validation_accuracy` and `test_accuracy`.
        handover: For BPRSNN, its validation accuracy in torch and in the engine, as a check.
    """

    network: AnyNetwork
    fit: Fit
    handover: Handover | None = None

    __repr__ = short_repr


def train(
    model: str | Model | Callable[[Task], Any],
    dataset: Dataset,
    recipe: Recipe | dict[str, Any] | None = None,
    seed: int = 0,
    *,
    circuit: Circuit | None = None,
    unlabelled: Any = None,
    name: str | None = None,
    watch: Callable[[Circuit], object] | None = None,
    after_epoch: Callable[[AnyNetwork], object] | None = None,
    track: Track = untracked,
) -> Trained:
    """Train one model on a dataset's training split, and fit its readout.

    Args:
        model: `"hrsnn"`, `"mrsnn"`, `"bprsnn"`, `"frozen"`, `"slayer"`, `"input"`, or your own.
        dataset: What to learn from, choose on and test on.
        recipe: The settings, or changes to the default ones under dotted names.
        seed: Models with the same seed start from the same neurons and graph.
        circuit: Your own network to start from, in place of one drawn from the recipe.
        unlabelled: More stimuli for STDP and homeostasis, in any form that `Network.run` takes.
        name: What the network calls its model.
        watch: Is given the `Circuit` before STDP and every 100 stimuli of it, or every epoch.
        after_epoch: Is given the network, with its own linear layer, after each epoch of descent.
        track: Shows progress.

    Returns:
        The `network`, and its accuracy in `fit`.

    Examples:
        >>> from lava_rsnn import load_dataset
        >>> small = {"network.neurons": 50, "stdp.presentations": 100}
        >>> train("hrsnn", load_dataset("digits"), small).network
        Network(hrsnn: 64 inputs, 50 neurons, 10 classes, steps of 4 ms)
    """
    if not isinstance(dataset, Dataset):
        raise InputError(
            "Training takes a Dataset, from `load_dataset` or `dataset_from_traces`, not "
            f"{type(dataset).__name__}."
        )
    recipe, spikes = Recipe.of(recipe), dataset.spikes
    name = name or (model if isinstance(model, str) else "custom")
    if watch and recipe.backend != "cpu":
        raise InputError("Weights can be watched as they learn only on the cpu back end.")
    if unlabelled is not None:
        unlabelled = as_input(unlabelled, spikes.n_channels, spikes.dt_ms or 1, spikes.dt_ms)

    def report(learned: Learned) -> None:
        if watch and isinstance(learned.neurons, Circuit):
            watch(learned.neurons)
        if after_epoch:
            after_epoch(assembled(name, learned, task, dataset))

    task = Task(
        stimuli=spikes[dataset.train],
        classes=dataset.classes[dataset.train],
        validation=spikes[dataset.validation],
        validation_classes=dataset.classes[dataset.validation],
        recipe=recipe,
        seed=seed,
        channel_places=dataset.channel_places,
        augment=dataset.augmented,
        unlabelled=unlabelled,
        start=circuit,
        track=track,
        watch=watch,
        after_epoch=report,
    )
    learned = learn_from(task, model_of(model))
    network = assembled(name, learned, task, dataset)
    fit = fit_readout(partial(network.states, backend=recipe.backend), dataset, track)
    return Trained(replace(network, readout=fit.readout), fit, learned.handover)


def assembled(
    name: str, learned: Learned, task: Task, dataset: Dataset | None = None
) -> AnyNetwork:
    """The neurons with their decoder, and with their own linear layer if they have one."""
    neurons, read = learned.neurons, learned.read
    if read is None:
        is_shared = isinstance(neurons, Circuit) and neurons.n_neurons == task.circuit.n_neurons
        read = task.blueprint.read if is_shared else np.arange(neurons.n_neurons)
    decoder = Decoder(task.recipe.readout.windows, read)
    unfitted = Readout(np.zeros((0, decoder.windows * len(read))), np.zeros(0), "none")
    readout = replace(learned.readout or unfitted, classes=dataset.class_names if dataset else None)
    input_dt_ms = task.stimuli.dt_ms
    if not isinstance(neurons, Circuit):
        return ExternalNetwork(name, neurons, decoder, readout, input_dt_ms)
    data = dataset.settings if dataset else None
    return Network(name, neurons, decoder, readout, learned.plasticity, data, input_dt_ms)
