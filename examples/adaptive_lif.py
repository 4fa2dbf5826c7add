"""Put a torch network of your own into a study: adaptive LIF neurons.

    python examples/adaptive_lif.py [SPEECH_FOLDER]

Each neuron has an adaptation current that its spikes and its voltage drive. Without a folder of
speech, a small network learns the built-in digits for two epochs.
"""

import sys

import torch
from torch import nn

from lava_rsnn import Task, TorchModel, read_study, run_study


def fire(margin: torch.Tensor) -> torch.Tensor:
    """A step forwards, and a ramp's gradient backwards."""
    ramp = margin.clamp(-0.5, 0.5)
    return (margin > 0).float() + ramp - ramp.detach()


class AdaptiveLIF(nn.Module):
    def __init__(self, task: Task) -> None:
        super().__init__()
        size, self.dt_ms = min(task.recipe.network.neurons, 256), task.dt_ms
        self.input, self.norm = nn.Linear(task.n_inputs, size, bias=False), nn.BatchNorm1d(size)
        self.loop = nn.Linear(size, size, bias=False)
        nn.init.orthogonal_(self.loop.weight)
        # Each row is a share of the way between a parameter's bounds.
        self.shares = nn.Parameter(torch.rand(4, size))

    @property
    def recurrent_weights(self) -> torch.Tensor:
        return self.loop.weight

    @property
    def input_weights(self) -> torch.Tensor:
        return self.input.weight

    def forward(self, raster: torch.Tensor) -> torch.Tensor:
        """From (stimulus, step, channel) to (stimulus, step, neuron)."""
        membrane, adapting, by_voltage, by_spike = self.shares.clamp(0, 1)
        leak = 1 - torch.exp(-self.dt_ms / (30 + 170 * membrane))
        lasting = torch.exp(-self.dt_ms / (200 + 800 * adapting))
        drive = self.norm(self.input(raster).transpose(1, 2)).permute(2, 0, 1)
        voltage = adaptation = spike = torch.zeros_like(drive[0])
        spikes = []
        for current in 2 * drive:
            adaptation = lasting * adaptation + by_voltage * voltage + 2 * by_spike * spike
            goal = current + self.loop(spike) - adaptation
            voltage = torch.lerp(voltage - spike, goal, leak)
            spike = fire(voltage - 1)
            spikes.append(spike)
        return torch.stack(spikes, dim=1)


OWN_SETTINGS = {"network.dt_ms": 10, "backprop.rate_penalty": 0.003, "backprop.dropout": 0.2}
model = TorchModel(AdaptiveLIF, 0.005, OWN_SETTINGS, title="adaptive LIF")

if __name__ == "__main__":
    changes = {
        "network.neurons": 60,
        "backprop.epochs": 2,
        "repeats": 2,
        "analysis.max_stimuli": 99,
    }
    if sys.argv[1:]:
        changes = {"data.name": "speech", "data.path": sys.argv[1]}
    settings = read_study(changes=changes | {"models": ["frozen", "input"]})
    results = run_study(settings, "adaptive", models={"adaptive": model})
    print(results, *results.answer, sep="\n")
