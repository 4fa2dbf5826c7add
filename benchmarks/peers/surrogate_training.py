"""BPRSNN's training step in Spyx, snnTorch and Norse, each written for speed and compiled.

All take dense weights under a mask. The delayed copies of the input stand side by side, so that one
product serves all steps and delays, and it covers only the neurons that hear the input. Weights
are scaled so that every threshold is 1, and v ← β·v + I. Adam's step is 0, so the counts stay
comparable. The gradient also passes through the fixed synapses, which saves a second product.
"""

import os
from typing import NamedTuple

import numpy as np

from ..harness import measure

CHUNK = 8
"""torch.compile unrolls a loop, so it is given this many steps at a time."""


class Problem(NamedTuple):
    """A network and some batches, in plain arrays. Matrices are `[pre, post]`."""

    delays: list[int]
    from_input: np.ndarray  # (delay × input, driven neuron)
    recurrent: np.ndarray
    fixed: np.ndarray
    membrane_decay: np.ndarray
    synapse_decay: np.ndarray
    surrogate: tuple[float, float, float]  # Width, scale, and the factor on the recurrence.
    n_classes: int
    batches: list[tuple]  # Each a raster of (step, stimulus, input), its lengths and its classes.


def by_spyx(problem):
    """Spyx's own layers reset by subtraction, so this is a layer of our own under its `run`."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[: int(os.environ["OMP_NUM_THREADS"])])
    import jax
    import jax.numpy as jnp
    import optax
    import spyx

    (width, scale, passed), n = problem.surrogate, len(problem.recurrent)
    spike = spyx.axn.custom(lambda margin: scale / (2 * width) * jnp.exp(-abs(margin) / width))

    def loss(weights, raster, lengths, classes):
        from_input = weights["input"] * (problem.from_input != 0)
        recurrent = weights["recurrent"] * (problem.recurrent != 0) + problem.fixed
        late = [jnp.pad(raster, ((d, 0), (0, 0), (0, 0)))[: len(raster)] for d in problem.delays]
        drive = jnp.concatenate(late, axis=2).astype(jnp.float32) @ from_input

        def layer(arriving, state):
            current, voltage, fired = state
            held = jax.lax.stop_gradient(fired)
            arriving = jnp.pad(arriving, ((0, 0), (0, n - arriving.shape[1])))
            arriving += (held + passed * (fired - held)) @ recurrent
            current = current * problem.synapse_decay + arriving
            voltage = voltage * problem.membrane_decay * (1 - held) + current
            fired = spike(voltage - 1).astype(jnp.float32)
            return fired, (current, voltage, fired)

        fired, _ = spyx.nn.run(layer, drive, (jnp.zeros((len(lengths), n)),) * 3)
        counts = (fired * (jnp.arange(len(raster))[:, None] < lengths)[..., None]).sum(axis=0)
        scores = jnp.sqrt(counts + 1) @ weights["head"]
        return optax.softmax_cross_entropy_with_integer_labels(scores, classes).mean(), counts

    head = np.random.default_rng(0).normal(0, 0.01, (n, problem.n_classes)).astype(np.float32)
    weights = {"input": problem.from_input, "recurrent": problem.recurrent, "head": head}
    optimiser = optax.chain(optax.clip_by_global_norm(1), optax.adam(0))
    held = [jax.tree.map(jnp.array, weights), optimiser.init(weights)]

    def update(weights, moments, batch):
        gradient, counts = jax.grad(loss, has_aux=True)(weights, *batch)
        changes, moments = optimiser.update(gradient, moments)
        return optax.apply_updates(weights, changes), moments, counts

    update = jax.jit(update, donate_argnums=(0, 1))

    def step(*batch):
        *held[:], counts = jax.block_until_ready(update(*held, batch))
        return np.asarray(counts)

    return _timed(step, problem)


def by_snntorch(problem):
    import snntorch
    import torch

    width, scale, _ = problem.surrogate

    class Spike(torch.autograd.Function):
        @staticmethod
        def forward(ctx, margin):
            ctx.save_for_backward(margin)
            return (margin >= 0).float()

        @staticmethod
        def backward(ctx, of_spike):
            return of_spike * scale / (2 * width) * torch.exp(-ctx.saved_tensors[0].abs() / width)

    def spike(margin):
        return Spike.apply(margin)

    decays = map(torch.tensor, (problem.synapse_decay, problem.membrane_decay))
    layer = snntorch.Synaptic(*decays, spike_grad=spike, reset_mechanism="none")

    def neurons(arriving, fired, current, voltage):
        # Passing the state as arguments would break the compiled graph.
        layer.syn, layer.mem = current, voltage * (1 - fired.detach())
        return layer(arriving)

    return _in_torch(neurons, problem)


def by_norse(problem):
    """Norse keeps its own surrogate gradient, SuperSpike."""
    import torch
    from norse.torch.functional import lif

    leak = 1 - torch.tensor(problem.membrane_decay)
    parameters = lif.LIFParameters(1 - torch.tensor(problem.synapse_decay), leak)

    def neurons(arriving, fired, current, voltage):
        state = lif.LIFFeedForwardState(voltage, current)
        fired, state = lif.lif_feed_forward_step(arriving / leak, state, parameters, dt=1)
        return fired, state.i, state.v

    return _in_torch(neurons, problem)


def _in_torch(neurons, problem):
    import torch
    from torch.nn.functional import cross_entropy, pad

    torch.set_flush_denormal(True)  # Subnormal gradients would slow it down.
    passed, n, fixed = problem.surrogate[2], len(problem.recurrent), torch.tensor(problem.fixed)
    weights = [torch.tensor(w, requires_grad=True) for w in (problem.from_input, problem.recurrent)]
    masks, head = [w.detach() != 0 for w in weights], torch.nn.Linear(n, problem.n_classes)
    optimiser = torch.optim.Adam([*weights, *head.parameters()], lr=0, fused=True)

    @torch.compile(fullgraph=True, dynamic=False)
    def run(drive, running, recurrent, counts, fired, current, voltage):
        for arriving, runs in zip(drive.unbind(), running.unbind(), strict=True):
            sent = torch.lerp(fired.detach(), fired, passed)
            arriving = pad(arriving, (0, n - arriving.shape[1])) + sent @ recurrent
            fired, current, voltage = neurons(arriving, fired, current, voltage)
            counts = counts + fired * runs
        return counts, fired, current, voltage

    def step(raster, lengths, classes):
        raster, steps = torch.from_numpy(raster), len(raster) + -len(raster) % CHUNK
        late = [pad(raster, (0, 0, 0, 0, d, CHUNK))[:steps] for d in problem.delays]
        drive = torch.cat(late, dim=2).float() @ (weights[0] * masks[0])
        recurrent = weights[1] * masks[1] + fixed
        running = (torch.arange(steps)[:, None] < torch.from_numpy(lengths))[..., None].float()
        state = [torch.zeros(len(lengths), n, requires_grad=True) for _ in range(4)]
        for chunk in zip(drive.split(CHUNK), running.split(CHUNK), strict=True):
            state = run(*chunk, recurrent, *state)
        optimiser.zero_grad()
        cross_entropy(head(torch.sqrt(state[0] + 1)), torch.from_numpy(classes)).backward()
        torch.nn.utils.clip_grad_norm_(weights, 1)
        optimiser.step()
        return state[0].detach().numpy()

    return _timed(step, problem)


def _timed(step, problem):
    """All the batches, once they are compiled. The result is their counts."""
    return measure(lambda: np.concatenate([step(*b) for b in problem.batches]), warm_up=True)
