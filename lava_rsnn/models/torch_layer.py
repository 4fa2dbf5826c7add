"""A user's torch module, as a layer to train and as neurons to run."""

from collections.abc import Callable
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
import torch

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.storage import atomic_path
from lava_rsnn.network.stimuli import as_response
from lava_rsnn.processes import Spikes

from .descent import SpikingLayer, reproducible, window_counts
from .model import Learned, Task

_STIMULI_AT_ONCE = 128
_ROUNDING = 0.01  # A surrogate that is added and taken away again leaves a spike not quite whole.


def own_module(build: Callable[[Task], Any], task: Task) -> torch.nn.Module:
    """A copy of the user's module, so that no seed or fold goes on from where another left it."""
    module = build if isinstance(build, torch.nn.Module) else build(task)
    if not isinstance(module, torch.nn.Module):
        raise InputError(f"`build` must return a torch module, not {type(module).__name__}.")
    # Neurons keep their last state, with its gradient, and `deepcopy` refuses such tensors.
    states = {
        id(value): value.detach().clone()
        for part in module.modules()
        for value in (*vars(part).values(), *part.buffers(recurse=False))
        if torch.is_tensor(value) and not value.is_leaf
    }
    return deepcopy(module, states)


class ModuleLayer(SpikingLayer):
    """It is its own `Responder`. `module` is the user's, with what it has learned."""

    def __init__(self, module: torch.nn.Module, task: Task) -> None:
        super().__init__()
        self.module, self.windows = module, task.recipe.readout.windows
        self.n_inputs, self.dt_ms = task.n_inputs, task.dt_ms
        with torch.no_grad():
            self.n_neurons = self.eval()._spikes(task.shown(task.stimuli[:2])).shape[2]
        self.read = np.arange(self.n_neurons)

    def forward(self, stimuli: Spikes) -> torch.Tensor:
        return window_counts(self._spikes(stimuli), stimuli.n_steps, self.windows)

    def learned(self) -> Learned:
        return Learned(self)

    @torch.no_grad()
    def respond(self, stimuli: Spikes) -> Spikes:
        order, parts = np.argsort(stimuli.n_steps, kind="stable"), []
        with reproducible(0):
            for batch in stimuli[order].batches(_STIMULI_AT_ONCE):
                raster = self.eval()._spikes(batch)
                parts.append(as_response(raster.round(), batch, self.n_neurons))
        return Spikes.concatenate(parts)[np.argsort(order)]

    def weights(self) -> tuple[Any, Any] | None:
        if (recurrent := getattr(self.module, "recurrent_weights", None)) is None:
            return None
        return recurrent, getattr(self.module, "input_weights", None)

    def save(self, stem: Path) -> None:
        """Write the module's `state_dict`."""
        with atomic_path(stem.with_suffix(".pt")) as temporary, temporary.open("wb") as file:
            torch.save(self.module.state_dict(), file)

    def _spikes(self, stimuli: Spikes) -> torch.Tensor:
        like = next(self.module.parameters(), torch.zeros(0))
        spikes = self.module(torch.from_numpy(stimuli.to_raster().astype(np.float32)).to(like))
        expected = len(stimuli), stimuli.longest
        if not (torch.is_tensor(spikes) and spikes.ndim == 3 and spikes.shape[:2] == expected):
            found = tuple(spikes.shape) if torch.is_tensor(spikes) else type(spikes).__name__
            raise InputError(
                "The module must return one tensor of spikes (stimulus, step, neuron), "
                f"here ({expected[0]}, {expected[1]}, n), not {found}."
            )
        if not self.training and ((spikes - spikes.round().abs()).abs() > _ROUNDING).any():
            raise InputError("The module must return spikes: whole numbers of 0 or more.")
        return spikes.float()
