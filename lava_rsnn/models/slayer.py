"""A recurrent network of stock SLAYER blocks alone."""

import math

import torch

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.processes import LAVA_INSTALL, has_lava, import_slayer

from .model import Task

_NEURON = {"threshold": 1.0, "tau_grad": 0.5, "scale_grad": 0.3, "requires_grad": True}
_MAX_NEURONS = 256  # Its weights are dense, and its time loop is Python's.


class StockSlayer(torch.nn.Module):
    """A `cuba.Dense` block with learned axonal delays, and a `cuba.Recurrent` block."""

    def __init__(self, task: Task) -> None:
        super().__init__()
        if not has_lava():
            raise InputError(f"The model slayer needs Lava. Add it with: {LAVA_INSTALL}")
        cuba, network = import_slayer().block.cuba, task.recipe.network
        size = min(network.neurons, _MAX_NEURONS)
        neuron = _NEURON | {
            "current_decay": 1 - math.exp(-task.dt_ms / network.tau_synapse_ms.mean),
            "voltage_decay": 1 - math.exp(-task.dt_ms / network.tau_membrane_ms.mean),
            "shared_param": False,
        }
        self.first = cuba.Dense(dict(neuron), task.n_inputs, size, weight_scale=2, delay=True)
        self.loop = cuba.Recurrent(dict(neuron), size, size)

    def forward(self, raster: torch.Tensor) -> torch.Tensor:
        spikes = self.loop(self.first(raster.transpose(1, 2).contiguous()))
        neuron = self.loop.neuron  # It would keep its state for the next batch.
        self.loop.spike_state = raster.new_zeros(1)
        neuron.current_state, neuron.voltage_state = raster.new_zeros(1), raster.new_zeros(1)
        return spikes.transpose(1, 2)

    @property
    def recurrent_weights(self) -> torch.Tensor:
        return self.loop.recurrent_synapse.weight.flatten(1)

    @property
    def input_weights(self) -> torch.Tensor:
        return self.loop.input_synapse.weight.flatten(1)
