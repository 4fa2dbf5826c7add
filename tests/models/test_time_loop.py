import numpy as np
import pytest
import torch

from lava_rsnn.models.time_loop import spike_counts, tensor_loop
from lava_rsnn.processes import Circuit, Neurons, Spikes, Surrogate, has_lava, import_slayer

SURROGATE = Surrogate(width=0.5, scale=0.3)
WINDOWS = 3


def plain_counts(weights, circuit, raster):
    """The obvious loop in double precision for one stimulus, with SLAYER's own spike function."""
    fire = import_slayer().spike.Spike.apply
    neurons = {name: torch.tensor(values) for name, values in vars(circuit.neurons).items()}
    places = torch.tensor(circuit.targets).long(), torch.tensor(circuit.sources)
    matrix = torch.zeros(circuit.weights.shape).double().index_put(places, weights.double())
    voltage = current = spike = torch.zeros(circuit.n_neurons).double()
    last_spike = torch.full_like(voltage, -99)
    counts = [0] * WINDOWS
    for step, inputs in enumerate(torch.tensor(raster).double()):
        current = current * torch.exp(-1 / neurons["tau_synapse_ms"])
        current = current + matrix @ torch.cat([inputs, spike])
        voltage = current + (voltage - current) * torch.exp(-1 / neurons["tau_membrane_ms"])
        free = step - last_spike > neurons["refractory_ms"]
        spike = fire(voltage / neurons["threshold"], 1.0, *SURROGATE, False, 0, 1) * free
        voltage = voltage * (free & (spike == 0))
        last_spike = torch.where(spike > 0, step, last_spike)
        counts[step * WINDOWS // len(raster)] += spike
    return torch.stack(counts)


@pytest.mark.skipif(not has_lava(), reason="Lava is not installed")
@pytest.mark.parametrize("loop", [spike_counts, tensor_loop])
@pytest.mark.parametrize("density", [0.2, 1.0])
def test_counts_and_gradients_match_a_plain_torch_loop(loop, density):
    rng = np.random.default_rng(1)
    neurons = Neurons.create(
        20,
        tau_membrane_ms=rng.uniform(3, 20, 20),
        tau_synapse_ms=rng.uniform(2, 10, 20),
        threshold=rng.uniform(0.5, 1.5, 20),
        refractory_ms=rng.integers(0, 4, 20),
    )
    matrix = rng.normal(0.1, 0.6, (20, 32)) * (rng.random((20, 32)) < density)
    circuit = Circuit.create(neurons, 2 * matrix[:, :12], matrix[:, 12:] / 2)
    rasters = [rng.random((rng.integers(15, 30), 12)) < 0.2 for _ in range(35)]
    stimuli = Spikes.concatenate(Spikes.from_raster(raster[None]) for raster in rasters)
    weights = torch.tensor(circuit.weights.data, requires_grad=True)
    direction = torch.tensor(rng.normal(size=(35, WINDOWS, 20)))

    ours = loop(weights, circuit, stimuli, WINDOWS, SURROGATE)
    plain = torch.stack([plain_counts(weights, circuit, raster) for raster in rasters])
    [gradient], [expected] = (
        torch.autograd.grad((c * direction).sum(), weights) for c in (ours, plain)
    )

    assert plain.sum() > 300
    assert torch.equal(ours.double(), plain)
    assert (gradient - expected).abs().max() < 1e-5 * expected.abs().max()
