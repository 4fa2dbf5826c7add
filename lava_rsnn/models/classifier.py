"""BPRSNN as a torch module, with and without SLAYER's parts."""

from collections.abc import Callable

import numpy as np
import torch
from torch import nn

from lava_rsnn.network.readout import Decoder, Readout
from lava_rsnn.processes import Circuit, Spikes, Surrogate, import_slayer

from .adam import Adam
from .blueprint import Blueprint
from .settings import Recipe
from .streams import stream
from .time_loop import spike_counts

TrainingStep = Callable[[torch.Tensor, torch.Tensor], object]

# The root's slope is infinite at a count of 0. Backwards, every count is this much higher.
_COUNT_OFFSET = 1.0


class Classifier(nn.Module):
    """The recurrent layer, the decoder and a linear layer. Its input is numbers of `stimuli`."""

    trainer = "torch"

    def __init__(
        self, blueprint: Blueprint, stimuli: Spikes, n_classes: int, recipe: Recipe, seed: int
    ) -> None:
        super().__init__()
        self.start, self.stimuli, self.settings = blueprint.circuit, stimuli, recipe.backprop
        self.decoder = Decoder(recipe.readout.windows, blueprint.read)
        self.target_rate_hz = recipe.network.target_rate_hz
        self.surrogate = Surrogate(self.settings.surrogate_width, self.settings.surrogate_scale)
        # In units of their projection's typical weight, all synapses suit one learning rate.
        self.unit: torch.Tensor
        self.register_buffer("unit", torch.from_numpy(blueprint.typical_weight))
        self.synapses = nn.Parameter(torch.from_numpy(self.start.weights.data) / self.unit)
        # Brings the state of a neuron at the target rate to 1.
        self.gain = float(np.sqrt(1000 * self.decoder.windows / self.target_rate_hz))
        self.rng = stream(seed, "dropout")
        self.head = self.linear_layer(self.decoder.windows * len(blueprint.read), n_classes)
        nn.init.zeros_(self.head.weight)

    def linear_layer(self, n_states: int, n_classes: int) -> nn.Linear:
        return nn.Linear(n_states, n_classes, bias=False)

    def scores(self, states: torch.Tensor) -> torch.Tensor:
        return self.head(states)

    def forward(self, numbers: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Class scores, and the mean squared relative distance of the rates from their target."""
        stimuli = self.stimuli[numbers.cpu().numpy()]
        weights = self.synapses * self.unit
        counts = spike_counts(weights, self.start, stimuli, self.decoder.windows, self.surrogate)
        duration_ms = counts.new_tensor(stimuli.n_steps)[:, None, None]
        rates_hz = 1000 * counts.sum(dim=(0, 1)) / duration_ms.sum()

        read = counts[:, :, self.decoder.neurons]
        smooth = torch.sqrt(read + _COUNT_OFFSET)
        roots = smooth + (torch.sqrt(read) - smooth).detach()
        states = (self.gain * roots / torch.sqrt(duration_ms)).flatten(1) - 1
        if self.training:
            kept = self.rng.random(states.shape, np.float32) >= self.settings.dropout
            states = states * states.new_tensor(kept) / (1 - self.settings.dropout)
        return self.scores(states), (rates_hz / self.target_rate_hz - 1).square().mean()

    def training_step(self, optimiser: Adam) -> TrainingStep:
        """The function that learns from one batch of stimulus numbers and their classes."""

        def step(numbers: torch.Tensor, classes: torch.Tensor) -> None:
            scores, rate_error = self.train()(numbers)
            loss = nn.functional.cross_entropy(scores, classes.to(scores.device))
            optimiser.zero_grad()
            (loss + self.settings.rate_penalty * rate_error).backward()
            optimiser.step()

        return step

    def handed_over(self) -> tuple[Circuit, Decoder, Readout]:
        """What has been learned so far, as the parts of a `Network`."""
        weights = (self.synapses * self.unit).detach().cpu().numpy()
        head = self.head.weight.detach().cpu().flatten(1).numpy()
        readout = Readout(head * self.gain, -head.sum(axis=1), "backpropagation")
        return self.start.with_weights(weights), self.decoder, readout


class SlayerClassifier(Classifier):
    """The same time loop, under a SLAYER synapse and trained by SLAYER's assistant.

    SLAYER's own recurrent block is not used: it passes no gradient through the membrane from one
    step to the next, and has one threshold for all neurons.
    """

    trainer = "slayer"

    def linear_layer(self, n_states: int, n_classes: int) -> nn.Linear:
        return import_slayer().synapse.Dense(n_states, n_classes)

    def scores(self, states: torch.Tensor) -> torch.Tensor:
        return self.head(states[:, :, None])[:, :, 0]

    def training_step(self, optimiser: Adam) -> TrainingStep:
        loss, penalty = nn.functional.cross_entropy, self.settings.rate_penalty
        return import_slayer().utils.Assistant(self, loss, optimiser, lam=penalty).train
