import numpy as np
import pytest
import torch

from lava_rsnn.models.time_loop import _EngineLoop, tensor_loop
from lava_rsnn.processes import Backpropagation, Circuit, Neurons, Spikes, Surrogate, import_slayer

WINDOWS, N, INPUTS = 3, 20, 12


def plain_counts(weights, decays, engine, raster):
    """The obvious loop in double precision for one stimulus, with SLAYER's own spike function."""
    fire, circuit = import_slayer().spike.Spike.apply, engine.circuit
    width, scale, recurrent = engine.surrogate
    neurons = {name: torch.tensor(values) for name, values in vars(circuit.neurons).items()}
    trained = torch.tensor(engine.trained)
    weights = torch.tensor(circuit.weights.data).index_put((trained,), weights).double()
    passed = torch.zeros_like(weights).index_fill(0, trained, recurrent)
    voltage = current = spike = torch.zeros(N).double()
    last_spike, counts = torch.full_like(voltage, -99), [0] * WINDOWS
    sent = [torch.zeros(INPUTS + N).double()] * 12
    for step, inputs in enumerate(torch.tensor(raster).double()):
        sent = [torch.cat([inputs, spike]), *sent[:-1]]
        arriving = torch.stack(sent)[circuit.delay_steps.astype(int), circuit.sources]
        arriving = passed * arriving + (1 - passed) * arriving.detach()
        current = (current * decays[1]).index_add(
            0, torch.tensor(circuit.targets), weights * arriving
        )
        voltage = current + (voltage - current) * decays[0]
        free = step - last_spike > neurons["refractory_ms"]
        spike = fire(voltage / neurons["threshold"], 1.0, width, scale, False, 0, 1) * free
        voltage = voltage * (free & (spike == 0))
        last_spike = torch.where(spike > 0, step, last_spike)
        counts[step * WINDOWS // len(raster)] += spike
    return torch.stack(counts)


@pytest.mark.parametrize("loop", [_EngineLoop.apply, tensor_loop], ids=["engine", "tensors"])
@pytest.mark.parametrize(
    ("density", "delayed", "refractory", "recurrent"),
    [(0.2, False, True, 1.0), (1.0, True, False, 0.5), (0.5, True, False, 0.0)],
)
def test_counts_and_gradients_match_a_plain_torch_loop(
    lava, loop, density, delayed, refractory, recurrent
):
    rng = np.random.default_rng(1)
    taus_ms = np.array([rng.uniform(3, 20, N), rng.uniform(2, 10, N)])
    neurons = Neurons.create(
        N,
        tau_membrane_ms=taus_ms[0],
        tau_synapse_ms=taus_ms[1],
        threshold=rng.uniform(0.5, 1.5, N),
        refractory_ms=rng.integers(0, 4, N) * refractory,
    )
    matrix = rng.normal(0.1, 0.6, (N, INPUTS + N)) * (rng.random((N, INPUTS + N)) < density)
    circuit = Circuit.create(
        neurons,
        2 * matrix[:, :INPUTS],
        matrix[:, INPUTS:] / 2,
        input_delays_ms=rng.choice([0, 3, 11], (N, INPUTS)) * delayed,
        recurrent_delays_ms=rng.choice([0, 2, 9], (N, N)) * delayed,
    )
    trained = np.flatnonzero(rng.random(circuit.weights.nnz) < 0.8)
    engine = Backpropagation(circuit, trained, Surrogate(0.5, 0.3, recurrent), WINDOWS)
    rasters = [rng.poisson(0.2, (rng.integers(15, 30), INPUTS)) for _ in range(19)]
    stimuli = Spikes.concatenate(Spikes.from_raster(raster[None]) for raster in rasters)
    weights = torch.tensor(circuit.weights.data[trained], requires_grad=True)
    decays = torch.tensor(np.exp(-1 / taus_ms), dtype=torch.float32, requires_grad=True)
    direction = torch.tensor(rng.normal(size=(19, WINDOWS, N)))

    learned = (weights,) if refractory else (weights, decays)
    ours = loop(weights, None if refractory else decays, engine, stimuli)
    plain = torch.stack([plain_counts(weights, decays, engine, raster) for raster in rasters])
    found, expected = (torch.autograd.grad((c * direction).sum(), learned) for c in (ours, plain))

    assert plain.sum() > 200
    assert torch.equal(ours.double(), plain)
    for gradient, reference in zip(found, expected, strict=True):
        assert (gradient - reference).abs().max() < 1e-4 * reference.abs().max()


def test_the_engine_and_the_tensors_agree_on_rows_of_any_length():
    rng, n = np.random.default_rng(0), 70
    matrix = rng.normal(0.1, 0.5, (n, INPUTS + n)) * (rng.random((n, 1)) < rng.random(INPUTS + n))
    circuit = Circuit.create(Neurons.create(n), matrix[:, :INPUTS], matrix[:, INPUTS:] / 5)
    engine = Backpropagation(circuit, np.arange(circuit.weights.nnz), Surrogate(0.5, 0.3), 1)
    stimuli = Spikes.from_raster(rng.poisson(0.2, (5, 25, INPUTS)))
    weights = torch.tensor(circuit.weights.data, requires_grad=True)
    counts = [loop(weights, None, engine, stimuli) for loop in (_EngineLoop.apply, tensor_loop)]
    found, expected = (torch.autograd.grad(each.square().sum(), weights)[0] for each in counts)
    assert counts[0].sum() > 200
    assert torch.equal(*counts)
    assert (found - expected).abs().max() < 1e-4 * expected.abs().max()
