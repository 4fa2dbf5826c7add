"""A circuit's spike counts as a differentiable function of its weights."""

import warnings
from collections.abc import Callable
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from threadpoolctl import ThreadpoolController

from lava_rsnn.foundation.threads import thread_map
from lava_rsnn.processes import (
    Circuit,
    Spikes,
    Surrogate,
    drive,
    integrate,
    simulate,
    weight_gradient,
)

# Gradients are summed over parts of this size in a fixed order, whatever the number of threads.
_STIMULI_PER_THREAD = 32
_DENSE_FROM = 0.3
_THREAD_POOLS = ThreadpoolController()


def spike_counts(
    weights: torch.Tensor, circuit: Circuit, stimuli: Spikes, windows: int, surrogate: Surrogate
) -> torch.Tensor:
    """Counts of shape (stimulus, window, neuron), with `weights` for the circuit's synapses.

    The gradient is that of true backpropagation through time. On the CPU it comes from the
    event-driven engine, and on any other device from `tensor_loop`.
    """
    if circuit.competition.n_competing:
        raise ValueError("Winner-take-all has no gradient: use a circuit without competition.")
    loop = _EngineLoop.apply if weights.device.type == "cpu" else tensor_loop
    return loop(weights, circuit, stimuli, windows, surrogate)


class _EngineLoop(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        weights: torch.Tensor,
        circuit: Circuit,
        stimuli: Spikes,
        windows: int,
        surrogate: Surrogate,
    ) -> torch.Tensor:
        circuit = circuit.with_weights(weights.detach().numpy())
        margins = np.empty((len(stimuli), stimuli.longest, circuit.n_neurons), np.float32)
        response = simulate(circuit, stimuli, margins)
        ctx.forward_pass = circuit, surrogate, stimuli, response, margins
        return torch.from_numpy(response.window_counts(windows))

    @staticmethod
    def backward(ctx: Any, of_counts: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        circuit, surrogate, *per_stimulus = ctx.forward_pass
        per_stimulus.append(of_counts.contiguous().numpy())
        product = _recurrent_product(circuit)

        def gradient(first: int) -> np.ndarray:
            part = (values[first : first + _STIMULI_PER_THREAD] for values in per_stimulus)
            return weight_gradient(circuit, surrogate, product, *part)

        with _THREAD_POOLS.limit(limits=1, user_api="blas"):
            parts = thread_map(gradient, range(0, len(of_counts), _STIMULI_PER_THREAD))
        return torch.from_numpy(np.sum(parts, axis=0)), None, None, None, None


def _recurrent_product(circuit: Circuit) -> Callable[[np.ndarray], np.ndarray]:
    """`x ↦ x @ recurrent_weights`, sparse or dense, whichever is faster."""
    weights = circuit.recurrent_weights
    if weights.nnz > _DENSE_FROM * circuit.n_neurons**2:
        dense = weights.toarray()
        return lambda x: x @ dense
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Sparse (CSR|invariant)")
        transposed = torch.sparse_csr_tensor(
            weights.indptr.astype(np.int32),
            weights.indices.astype(np.int32),
            weights.data,
            weights.shape,
        )
    return lambda x: np.ascontiguousarray((transposed @ torch.from_numpy(x.T.copy())).numpy().T)


class _Spike(torch.autograd.Function):
    """The step function, with the surrogate derivative."""

    @staticmethod
    def forward(ctx: Any, margin: torch.Tensor, width: torch.Tensor, scale: float) -> torch.Tensor:
        ctx.save_for_backward(scale / (2 * width) * torch.exp(-margin.abs() / width))
        return (margin >= 0).to(margin.dtype)

    @staticmethod
    def backward(ctx: Any, of_spike: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        return of_spike * ctx.saved_tensors[0], None, None


def tensor_loop(
    weights: torch.Tensor, circuit: Circuit, stimuli: Spikes, windows: int, surrogate: Surrogate
) -> torch.Tensor:
    """The same counts from dense tensors on the device of `weights`, which suits a GPU."""

    def tensor(values: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(values, device=weights.device)

    constants = circuit.neurons.constants(circuit.dt_ms)._asdict()
    neuron = SimpleNamespace(**{name: tensor(values) for name, values in constants.items()})
    places = tensor(circuit.sources), tensor(circuit.targets.astype(np.int64))
    outgoing = weights.new_zeros(circuit.weights.shape[::-1]).index_put(places, weights)
    from_input, recurrent = outgoing.split([circuit.n_inputs, circuit.n_neurons])
    width = surrogate.width * (neuron.threshold - neuron.reset)

    spike = current = held_steps = weights.new_zeros(len(stimuli), circuit.n_neurons)
    voltage, spikes = neuron.rest, []
    for arriving in (tensor(stimuli.to_raster()).to(weights.dtype) @ from_input).unbind(dim=1):
        arriving = arriving + spike @ recurrent
        current = drive(current, arriving, neuron.synapse_decay, neuron.background)
        voltage = integrate(voltage, current, neuron.equilibrium, neuron.membrane_decay)
        free = held_steps <= 0
        spike = _Spike.apply(voltage - neuron.threshold, width, surrogate.scale) * free
        voltage = torch.where(free & (spike == 0), voltage, neuron.reset)
        held_steps = torch.where(spike > 0, neuron.refractory_steps, held_steps - 1)
        spikes.append(spike)

    window = np.arange(stimuli.longest) * windows // stimuli.n_steps[:, None]
    in_window = tensor(window[:, None] == np.arange(windows)[:, None]).to(weights.dtype)
    return in_window @ torch.stack(spikes, dim=1)
