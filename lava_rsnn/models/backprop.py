"""Training BPRSNN by surrogate-gradient backpropagation through time."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np
import torch

from lava_rsnn.datasets.dataset import Dataset
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.progress import Track
from lava_rsnn.network.network import Network
from lava_rsnn.network.readout import accuracy
from lava_rsnn.processes import Competition, has_lava

from .adam import Adam, Learner
from .blueprint import Blueprint
from .classifier import Classifier, SlayerClassifier
from .fitting import Handover
from .settings import Recipe
from .streams import stream
from .unsupervised import present

_MAX_GRADIENT_NORM = 1.0


def train_backprop(
    blueprint: Blueprint,
    dataset: Dataset,
    recipe: Recipe,
    seed: int,
    after_epoch: Callable[[Network], object],
    track: Track,
) -> tuple[Network, Handover]:
    """Set the thresholds by homeostasis, without competition, then train every synapse."""
    circuit = replace(blueprint.circuit, competition=Competition())
    phases = [(recipe.stdp.warm_up + recipe.stdp.settle, None)]
    circuit = present(circuit, dataset.spikes[dataset.train], phases, recipe, seed)
    blueprint, settings = replace(blueprint, circuit=circuit), recipe.backprop
    rng, classes = stream(seed, "batches"), torch.from_numpy(dataset.classes)

    with one_torch_thread():
        kind = SlayerClassifier if has_lava() else Classifier
        classifier = kind(blueprint, dataset.spikes, len(dataset.class_names), recipe, seed)
        classifier.to(_device(recipe))
        epochs = [
            _batches(dataset, dataset.train, settings.batch_size, rng)
            for _ in range(settings.epochs)
        ]
        learners = [
            Learner(classifier.synapses, settings.learning_rate, _MAX_GRADIENT_NORM),
            Learner(classifier.head.weight, settings.readout_learning_rate),
        ]
        learn_from = classifier.training_step(Adam(learners, sum(map(len, epochs))))
        for batches in track(epochs, "Backpropagation, epochs", len(epochs)):
            for numbers in batches:
                learn_from(numbers, classes[numbers])
            network = Network("bprsnn", *classifier.handed_over(), data=dataset.settings)
            after_epoch(network)

    batches = _batches(dataset, dataset.validation, settings.batch_size, rng)
    with torch.no_grad():
        scores = torch.cat([classifier.eval()(numbers)[0].cpu() for numbers in batches]).numpy()
    order = torch.cat(batches).numpy()
    states = network.states(dataset.spikes[order], recipe.backend)
    truth = dataset.classes[order]
    return network, Handover(
        classifier.trainer, accuracy(scores, truth), network.readout.accuracy(states, truth)
    )


@contextmanager
def one_torch_thread() -> Iterator[None]:
    """The time loop has its own threads, and torch's would make sums depend on their number."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(before)


def _device(recipe: Recipe) -> str:
    if recipe.backend == "cuda" and not torch.cuda.is_available():
        raise InputError("BPRSNN cannot train on the GPU: this build of torch does not see one.")
    return "cuda" if recipe.backend == "cuda" else "cpu"


def _batches(
    dataset: Dataset, stimuli: np.ndarray, size: int, rng: np.random.Generator
) -> list[torch.Tensor]:
    """Random batches of stimuli of roughly equal length, as a batch costs its longest."""
    lengths = dataset.spikes.n_steps[stimuli] * rng.lognormal(0, 0.2, len(stimuli))
    batches = torch.from_numpy(stimuli[np.argsort(lengths)]).split(size)
    return [batches[i] for i in rng.permutation(len(batches))]
