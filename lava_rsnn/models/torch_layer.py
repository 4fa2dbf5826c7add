"""A user's torch module, as a layer to train and as neurons to run."""

from pathlib import Path
from typing import Any

import numpy as np
import torch

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.storage import atomic_path
from lava_rsnn.processes import Spikes

from .descent import SpikingLayer, reproducible, window_counts
from .model import Learned, Task

_STIMULI_AT_ONCE = 128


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
                raster = self.eval()._spikes(batch).cpu().numpy()
                whole = Spikes.from_raster(raster, self.dt_ms)
                parts.append(
                    Spikes(
                        whole.first_step,
                        batch.n_steps,
                        whole.offsets,
                        whole.channel,
                        self.n_neurons,
                        self.dt_ms,
                    )
                )
        return Spikes.concatenate(parts)[np.argsort(order)]

    def weights(self) -> tuple[Any, Any] | None:
        recurrent = getattr(self.module, "recurrent_weights", None)
        return (
            None if recurrent is None else (recurrent, getattr(self.module, "input_weights", None))
        )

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
        return spikes.float()
