"""One training step of a dense recurrent network, beside stock SLAYER and snnTorch.

Each step starts from a dense raster, and is a forward pass, a backward pass and Adam. All three
networks have the same weights and time constants, so they fire at about the same rate.
"""

from importlib.metadata import version

import numpy as np
import torch

from lava_rsnn.models.backprop import one_torch_thread
from lava_rsnn.models.time_loop import spike_counts
from lava_rsnn.processes import Circuit, Neurons, Spikes, Surrogate, import_slayer

from .harness import Comparison, call_isolated, measure
from .peers import surrogate_training
from .peers.surrogate_training import DECAY, N_CLASSES, training_step


def comparisons(quick):
    torch.set_flush_denormal(True)  # Subnormal gradients would slow the peers down.
    batch, steps, inputs, neurons = (16, 50, 100, 64) if quick else (64, 100, 700, 512)
    rng = np.random.default_rng(0)
    raster = (rng.random((batch, steps, inputs)) < 0.02).astype(np.float32)
    from_input = rng.normal(0, 0.4 / np.sqrt(inputs), (neurons, inputs)).astype(np.float32)
    recurrent = rng.normal(0, 0.2 / np.sqrt(neurons), (neurons, neurons)).astype(np.float32)
    problem = raster, from_input, recurrent

    with one_torch_thread():
        ours = measure(by_us(*problem), warm_up=True)
    slayer = measure(by_slayer(*problem), warm_up=True)
    snntorch = call_isolated(
        ["snntorch", f"torch=={version('torch')}", "numpy"],
        surrogate_training.by_snntorch,
        *problem,
    )
    rate_hz = 1000 * ours.result.mean() / steps
    case = f"batch {batch}, {inputs}→{neurons}→{N_CLASSES}, {steps} steps, {rate_hz:.0f} Hz"
    yield Comparison(
        case, ours, "snnTorch", snntorch, np.mean(ours.result == snntorch.result) > 0.99
    )
    alike = np.corrcoef(ours.result.ravel(), slayer.result.ravel())[0, 1] > 0.95
    yield Comparison(case, ours, "stock SLAYER", slayer, alike)


def by_us(raster, from_input, recurrent):
    tau_ms = -1 / np.log(DECAY)
    neurons = Neurons.create(
        len(recurrent), tau_membrane_ms=tau_ms, tau_synapse_ms=tau_ms, refractory_ms=0
    )
    circuit = Circuit.create(neurons, from_input / (1 - DECAY), recurrent / (1 - DECAY))
    weights = torch.tensor(circuit.weights.data, requires_grad=True)

    def counts():
        stimuli = Spikes.from_raster(raster)
        return spike_counts(weights, circuit, stimuli, 1, Surrogate(0.5, 0.3))[:, 0]

    return training_step(counts, [weights], len(recurrent))


def by_slayer(raster, from_input, recurrent):
    """SLAYER computes in fixed point, so its spikes are close to ours rather than equal."""
    neuron = {"threshold": 1, "current_decay": 1 - DECAY, "voltage_decay": 1 - DECAY}
    block = import_slayer().block.cuba.Recurrent(
        neuron, raster.shape[2], len(recurrent), delay_shift=False
    )
    for synapse, weights in (block.input_synapse, from_input), (block.recurrent_synapse, recurrent):
        synapse.pre_hook_fx = None  # No rounding to 8 bits.
        synapse.weight.data = torch.tensor(weights).reshape(synapse.weight.shape)
    spikes = torch.tensor(raster).transpose(1, 2).contiguous()

    def counts():
        block.spike_state = torch.zeros(0)
        block.neuron.current_state.zero_()
        block.neuron.voltage_state.zero_()
        return block(spikes).sum(dim=2)

    return training_step(counts, list(block.parameters()), len(recurrent))
