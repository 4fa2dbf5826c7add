"""A circuit's spike counts as a differentiable function of its weights."""

from dataclasses import replace
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from torch import nn

from lava_rsnn.processes import Backpropagation, Spikes, Surrogate, drive, integrate

from .blueprint import Blueprint
from .descent import SpikingLayer, window_counts
from .model import Learned
from .settings import Recipe

_TIME_CONSTANT_RATE = 0.1  # Of the synapses' learning rate, for the logarithm of a time constant.
_TAU_STEPS = 0.25, 1000.0  # The range of a learned time constant.


class CircuitLayer(SpikingLayer):
    """A circuit whose weights, and optionally time constants, are torch parameters.

    Spikes and gradients come from the engine on the CPU, and from `tensor_loop` on other devices.
    """

    def __init__(self, blueprint: Blueprint, recipe: Recipe) -> None:
        super().__init__()
        circuit, settings, trained = (
            blueprint.circuit,
            recipe.backprop,
            np.flatnonzero(~blueprint.fixed),
        )
        surrogate = Surrogate(
            settings.surrogate_width, settings.surrogate_scale, settings.recurrent_gradient
        )
        self.engine = Backpropagation(circuit, trained, surrogate, recipe.readout.windows)
        self.read = blueprint.read
        # In units of their projection's typical weight, all synapses suit one learning rate.
        self.unit: torch.Tensor
        self.register_buffer("unit", torch.from_numpy(blueprint.typical_weight[trained]))
        self.synapses = nn.Parameter(torch.from_numpy(circuit.weights.data[trained]) / self.unit)
        self.log_taus = None
        if settings.learn_time_constants:
            taus_ms = np.array([circuit.neurons.tau_membrane_ms, circuit.neurons.tau_synapse_ms])
            self.log_taus = nn.Parameter(
                torch.tensor(taus_ms / circuit.dt_ms).clamp(*_TAU_STEPS).log().float()
            )

    def forward(self, stimuli: Spikes) -> torch.Tensor:
        weights, taus = self.synapses * self.unit, self._taus()
        loop = _EngineLoop.apply if weights.device.type == "cpu" else tensor_loop
        return loop(weights, None if taus is None else torch.exp(-1 / taus), self.engine, stimuli)

    def parameter_groups(self, learning_rate: float) -> list[dict[str, Any]]:
        rates = (self.synapses, learning_rate), (self.log_taus, _TIME_CONSTANT_RATE * learning_rate)
        return [{"params": [values], "lr": rate} for values, rate in rates if values is not None]

    @torch.no_grad()
    def learned(self) -> Learned:
        circuit = self.engine.circuit
        weights = circuit.weights.data.copy()
        weights[self.engine.trained] = (self.synapses * self.unit).cpu().numpy()
        if (taus := self._taus()) is not None:
            membrane, synapse = circuit.dt_ms * taus.cpu().numpy()
            neurons = replace(circuit.neurons, tau_membrane_ms=membrane, tau_synapse_ms=synapse)
            circuit = replace(circuit, neurons=neurons)
        return Learned(circuit.with_weights(weights))

    def _taus(self) -> torch.Tensor | None:
        return None if self.log_taus is None else self.log_taus.exp().clamp(*_TAU_STEPS)


class _EngineLoop(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any,
        weights: torch.Tensor,
        decays: torch.Tensor | None,
        engine: Backpropagation,
        stimuli: Spikes,
    ) -> torch.Tensor:
        values = None if decays is None else decays.detach().numpy()
        ctx.forward_pass = engine.forward(stimuli, weights.detach().numpy(), values)
        return torch.from_numpy(ctx.forward_pass.counts())

    @staticmethod
    def backward(ctx: Any, of_counts: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        weights, decays = map(torch.from_numpy, ctx.forward_pass.gradient(of_counts.numpy()))
        return weights, decays if decays.numel() else None, None, None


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
    weights: torch.Tensor, decays: torch.Tensor | None, engine: Backpropagation, stimuli: Spikes
) -> torch.Tensor:
    """The same counts from dense tensors on the device of `weights`, which suits a GPU."""

    def tensor(values: np.ndarray) -> torch.Tensor:
        return torch.as_tensor(values, device=weights.device)

    circuit, surrogate = engine.circuit, engine.surrogate
    stimuli, constants = circuit.as_input(stimuli), circuit.neurons.constants(circuit.dt_ms)
    neuron = SimpleNamespace(**{name: tensor(a) for name, a in constants._asdict().items()})
    if decays is not None:
        neuron.membrane_decay, neuron.synapse_decay = decays
    trained, fixed = _matrices(weights, engine)
    raster, n_inputs = tensor(stimuli.to_raster()).to(weights.dtype), circuit.n_inputs
    from_input = raster.new_zeros(*raster.shape[:2], circuit.n_neurons)
    for delay in trained:
        late = nn.functional.pad(raster, (0, 0, delay, 0))[:, : stimuli.longest]
        from_input = from_input + late @ (trained[delay] + fixed[delay])[:n_inputs]
    recurrent_delays = np.unique(circuit.delay_steps[circuit.sources >= n_inputs]).tolist()
    width = surrogate.width * (neuron.threshold - neuron.reset)
    current = held_steps = weights.new_zeros(len(stimuli), circuit.n_neurons)
    voltage = neuron.rest
    spikes: list[torch.Tensor] = []
    for step, arriving in enumerate(from_input.unbind(dim=1)):
        for delay in (delay for delay in recurrent_delays if delay < step):
            sent = spikes[step - 1 - delay]
            damped = torch.lerp(sent.detach(), sent, surrogate.recurrent)
            arriving = (
                arriving
                + damped @ trained[delay][n_inputs:]
                + sent.detach() @ fixed[delay][n_inputs:]
            )
        current = drive(current, arriving, neuron.synapse_decay, neuron.background)
        voltage = integrate(voltage, current, neuron.equilibrium, neuron.membrane_decay)
        free = held_steps <= 0
        spike = _Spike.apply(voltage - neuron.threshold, width, surrogate.scale) * free
        voltage = torch.where(free & (spike == 0), voltage, neuron.reset)
        held_steps = torch.where(spike > 0, neuron.refractory_steps, held_steps - 1)
        spikes.append(spike)
    return window_counts(torch.stack(spikes, dim=1), stimuli.n_steps, engine.windows)


def _matrices(weights: torch.Tensor, engine: Backpropagation) -> list[dict[int, torch.Tensor]]:
    """For each delay, the trained and the fixed weights as dense `[pre, post]` matrices."""
    circuit = engine.circuit
    delays, of_synapse = np.unique(circuit.delay_steps, return_inverse=True)
    places = torch.as_tensor(
        np.array([of_synapse, circuit.sources, circuit.targets]), device=weights.device
    )
    empty = weights.new_zeros(len(delays), *circuit.weights.shape[::-1])
    others = np.setdiff1d(np.arange(circuit.weights.nnz), engine.trained)
    parts = (engine.trained, weights), (others, weights.new_tensor(circuit.weights.data[others]))
    stacks = (empty.index_put(tuple(places[:, chosen]), values) for chosen, values in parts)
    return [dict(zip(delays.tolist(), stack, strict=True)) for stack in stacks]
