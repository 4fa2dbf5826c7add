"""Gradient descent on any differentiable spiking layer, through a linear layer on its states."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import deepcopy
from typing import Any

import numpy as np
import torch
from torch import nn

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.network.readout import Readout
from lava_rsnn.processes import Spikes, has_lava, import_slayer

from .model import Learned, Task
from .settings import BackpropSettings
from .streams import stream

# The root's slope is infinite at a count of 0. Backwards, every count is this much higher.
_COUNT_OFFSET = 1.0
_MAX_GRADIENT_NORM = 1.0
_AVERAGED_EPOCHS = 1.5


class SpikingLayer(nn.Module):
    """Its `forward` takes `Spikes`, and gives counts of shape (stimulus, window, neuron)."""

    read: np.ndarray
    """The neurons that the linear layer sees."""

    def parameter_groups(self, learning_rate: float) -> list[dict[str, Any]]:
        return [{"params": list(self.parameters()), "lr": learning_rate}]

    def learned(self) -> Learned:
        """The neurons as they stand."""
        raise NotImplementedError


def window_counts(spikes: torch.Tensor, n_steps: np.ndarray, windows: int) -> torch.Tensor:
    """From (stimulus, step, neuron) to counts in equal windows of each stimulus's own length."""
    window = np.arange(spikes.shape[1]) * windows // n_steps[:, None]
    return spikes.new_tensor(window[:, None] == np.arange(windows)[:, None]) @ spikes


Penalty = Callable[[Spikes, torch.Tensor], torch.Tensor]
"""A further term of the loss, from a batch of stimuli and their states."""


class Classifier(nn.Module):
    """A spiking layer, the decoder and a linear layer. Its input is numbers of training stimuli.

    Where Lava is installed, the linear layer is a SLAYER synapse, and SLAYER's assistant takes each
    step of training.
    """

    def __init__(self, layer: SpikingLayer, task: Task, penalty: Penalty | None) -> None:
        super().__init__()
        self.layer, self.task, self.penalty = layer, task, penalty
        self.settings, windows = task.recipe.backprop, task.recipe.readout.windows
        self.target = task.recipe.network.target_rate_hz * task.dt_ms / 1000  # Spikes a step.
        self.gain = float(np.sqrt(windows / self.target))  # Brings the state at that rate to 1.
        self.dropping, self.changing = (
            stream(task.seed, "dropout"),
            stream(task.seed, "augmentation"),
        )
        self.trainer, shape = (
            "slayer" if has_lava() else "torch",
            (windows * len(layer.read), task.n_classes),
        )
        self.head = (
            import_slayer().synapse.Dense(*shape) if has_lava() else nn.Linear(*shape, bias=False)
        )
        nn.init.zeros_(self.head.weight)

    def forward(self, numbers: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Class scores, and the terms of the loss that need no labels."""
        stimuli = self.task.shown(self.task.stimuli[numbers.cpu().numpy()], self.changing)
        states, rates = self.states(stimuli)
        penalty = self.settings.rate_penalty * (rates / self.target - 1).square().mean()
        if self.penalty:
            penalty = penalty + self.penalty(stimuli, states)
        kept = self.dropping.random(states.shape, np.float32) >= self.settings.dropout
        return self.scores(states * states.new_tensor(kept) / (1 - self.settings.dropout)), penalty

    def states(self, stimuli: Spikes) -> tuple[torch.Tensor, torch.Tensor]:
        """The decoder's states, centred on the target rate, and each neuron's spikes a step."""
        counts = self.layer(stimuli)
        n_steps = counts.new_tensor(stimuli.n_steps)[:, None, None]
        read = counts if len(self.layer.read) == counts.shape[2] else counts[:, :, self.layer.read]
        smooth = torch.sqrt(read + _COUNT_OFFSET)
        roots = smooth + (torch.sqrt(read) - smooth).detach()
        states = (self.gain * roots / torch.sqrt(n_steps)).flatten(1) - 1
        return states, counts.sum(dim=(0, 1)) / n_steps.sum()

    def scores(self, states: torch.Tensor) -> torch.Tensor:
        return (
            self.head(states[:, :, None])[:, :, 0]
            if self.trainer == "slayer"
            else self.head(states)
        )

    @torch.no_grad()
    def validated(self) -> tuple[float, float]:
        """The loss and the accuracy on the validation stimuli."""
        task = self.eval().task
        order = np.argsort(task.validation.n_steps, kind="stable")
        batches = task.shown(task.validation[order]).batches(4 * self.settings.batch_size)
        scores = torch.cat([self.scores(self.states(batch)[0]).cpu() for batch in batches])
        truth = torch.from_numpy(task.validation_classes[order])
        loss = nn.functional.cross_entropy(scores, truth)
        return float(loss), float((scores.argmax(dim=1) == truth).double().mean())

    def learned(self) -> Learned:
        head = self.head.weight.detach().cpu().flatten(1).numpy()
        readout = Readout(head * self.gain, -head.sum(axis=1), "backpropagation")
        return Learned(self.layer.learned().neurons, self.layer.read, readout=readout)


def descend(
    layer: SpikingLayer, task: Task, learning_rate: float, penalty: Penalty | None = None
) -> Classifier:
    """Train with Adam until the validation loss stops falling, and keep the best weights.

    What is validated and kept is a running average of the weights, which takes the place of a
    shrinking step. With nothing to validate on, the step shrinks along a cosine instead.
    """
    if task.classes is None:
        raise InputError("Backpropagation needs labels.")
    settings, rng = task.recipe.backprop, stream(task.seed, "batches")
    classifier = Classifier(layer, task, penalty).to(_device(task))
    head = {"params": [classifier.head.weight], "lr": settings.readout_learning_rate}
    optimiser = torch.optim.Adam([*layer.parameter_groups(learning_rate), head])
    optimiser.register_step_pre_hook(lambda *_: _clip(layer))
    step, classes = _training_step(classifier, optimiser), torch.from_numpy(task.classes)
    n_batches = -(-len(classes) // settings.batch_size)
    watched = bool(settings.patience and len(task.validation))
    schedule = torch.optim.lr_scheduler.CosineAnnealingLR(optimiser, settings.epochs * n_batches)
    average = _Average(classifier, 1 / (_AVERAGED_EPOCHS * n_batches) if watched else 1)
    best_loss, best_epoch, best = np.inf, 0, None
    for epoch in task.track(range(settings.epochs), "Backpropagation, epochs", settings.epochs):
        for numbers in _batches(task.stimuli, settings, rng):
            step(numbers, classes[numbers])
            average.update()
            if not watched:
                schedule.step()
        with average.in_place():
            task.after_epoch(classifier.learned())
            if watched and (loss := classifier.validated()[0]) < best_loss:
                best_loss, best_epoch, best = loss, epoch, deepcopy(classifier.state_dict())
        if watched and epoch - best_epoch >= settings.patience:
            break
    if best:
        classifier.load_state_dict(best)
    return classifier.eval()


@contextmanager
def reproducible(seed: int) -> Iterator[None]:
    """Seed torch, and keep it to one thread, as its sums depend on their number."""
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(before)


class _Average:
    """A running mean of a module's parameters, in which the latest have a weight of `share`."""

    def __init__(self, module: nn.Module, share: float) -> None:
        self.parameters, self.share, self.count = list(module.parameters()), share, 0
        self.means = [each.detach().clone() for each in self.parameters]

    @torch.no_grad()
    def update(self) -> None:
        self.count += 1
        for mean, parameter in zip(self.means, self.parameters, strict=True):
            mean.lerp_(parameter, max(self.share, 4 / (self.count + 3)))

    @contextmanager
    def in_place(self) -> Iterator[None]:
        """Let the means stand in for the parameters."""
        self._swap()
        yield
        self._swap()

    def _swap(self) -> None:
        for index, parameter in enumerate(self.parameters):
            parameter.data, self.means[index] = self.means[index], parameter.data


def _clip(layer: nn.Module) -> None:
    """Over many time steps a gradient can overflow. The layer then passes over that batch."""
    if not nn.utils.clip_grad_norm_(layer.parameters(), _MAX_GRADIENT_NORM).isfinite():
        layer.zero_grad()


def _training_step(classifier: Classifier, optimiser: torch.optim.Optimizer) -> Callable:
    """The function that learns from one batch of stimulus numbers and their classes."""
    loss = nn.functional.cross_entropy
    if classifier.trainer == "slayer":
        return import_slayer().utils.Assistant(classifier, loss, optimiser, lam=1).train

    def step(numbers: torch.Tensor, classes: torch.Tensor) -> None:
        scores, penalty = classifier.train()(numbers)
        optimiser.zero_grad()
        (loss(scores, classes.to(scores.device)) + penalty).backward()
        optimiser.step()

    return step


def _device(task: Task) -> str:
    if task.recipe.backend == "cuda" and not torch.cuda.is_available():
        raise InputError("Backpropagation cannot use the GPU: this build of torch sees none.")
    return "cuda" if task.recipe.backend == "cuda" else "cpu"


def _batches(
    stimuli: Spikes, settings: BackpropSettings, rng: np.random.Generator
) -> list[torch.Tensor]:
    """Random batches of stimuli of roughly equal length, as a batch costs its longest."""
    lengths = stimuli.n_steps * rng.lognormal(0, 0.2, len(stimuli))
    batches = torch.from_numpy(np.argsort(lengths)).split(settings.batch_size)
    return [batches[i] for i in rng.permutation(len(batches))]
