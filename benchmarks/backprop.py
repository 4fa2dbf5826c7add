"""A whole epoch of BPRSNN, on speech and at SHD's size, beside compiled trainers.

Our time has the augmentation and the validation in it. A peer's has neither: it is given a few of
an epoch's batches as rasters, and its time is scaled to the steps of them all. The spike counts of
those batches must agree.

`BENCHMARK_SPEECH` names a folder of spoken words, in place of generated data of that size.
`BENCHMARK_PEERS=all` times every peer, and not only the fastest.
"""

import os
from dataclasses import replace
from functools import partial
from importlib.metadata import version

import numba
import numpy as np

from lava_rsnn import Recipe, load_dataset
from lava_rsnn.datasets.augmentation import SOUND, augmented
from lava_rsnn.models.descent import _batches, descend, reproducible
from lava_rsnn.models.model import Task
from lava_rsnn.models.stdp import present
from lava_rsnn.models.time_loop import CircuitLayer
from lava_rsnn.processes import Spikes, simulate

from .harness import Comparison, call_isolated, measure
from .peers import chosen, surrogate_training
from .stdp import agree

TORCH = f"torch=={version('torch')}"
PEERS = {
    "Spyx (JAX)": (["spyx==1.0.0"], surrogate_training.by_spyx),
    "snnTorch, compiled": (
        ["snntorch==1.0.0", TORCH, "numpy", "setuptools"],
        surrogate_training.by_snntorch,
    ),
    "Norse, compiled": (["norse==1.1.0", TORCH, "setuptools"], surrogate_training.by_norse),
}
RECIPE = {
    "network.input_share": 0.3,
    "network.recurrent_share": 0.05,
    "network.reach": 0.3,
    "network.target_rate_hz": 16,
    "network.group_size": 20,
    "stdp.presentations": 0,
    "backprop.recurrent_gradient": 0.3,
    "backprop.epochs": 1,
}
SAMPLED_BATCHES = 3


def comparisons(quick):
    if quick:
        yield from epoch("generated", generated(128, 64, 1_500, 100))
        return
    if folder := os.environ.get("BENCHMARK_SPEECH"):
        yield from epoch("speech", recorded(load_dataset("speech", path=folder)))
    else:
        yield from epoch("speech's size", generated(2_148, 64, 1_500, 500))
    yield from epoch("SHD's size", generated(8_000, 700, 8_000, 1_000, shortest_ms=900))


def recorded(data):
    splits = [(data.spikes[part], data.classes[part]) for part in (data.train, data.validation)]
    recipe = Recipe().changed(RECIPE)
    return Task(*splits[0], *splits[1], recipe, 0, data.channel_places, data.augmented)


def generated(n_stimuli, n_channels, n_spikes, n_neurons, shortest_ms=300):
    """Stimuli of up to 1 s, each four sweeps of pitch over noise, and a fifth more to validate."""
    rng, places = np.random.default_rng(0), np.linspace(0, 1, n_channels)

    def stimulus():
        time = np.linspace(0, 1, rng.integers(shortest_ms, 1000) // 4)[:, None]
        pitch, slope, peak = rng.uniform((0, -0.5, 0.2), (1, 0.5, 0.7), (4, 3)).T[..., None, None]
        off_pitch = (places - pitch - slope * (time - peak)) / 0.1
        rate = 0.1 + np.exp(-(off_pitch**2) - ((time - peak) / 0.2) ** 2).sum(axis=0)
        return Spikes.from_raster(rng.poisson(rate * n_spikes / rate.sum())[None], 4.0)

    numbers = rng.integers(0, 200, n_stimuli)
    spikes, classes = Spikes.concatenate(stimulus() for _ in range(200))[numbers], numbers % 20
    recipe, few = Recipe().changed(RECIPE | {"network.neurons": n_neurons}), slice(n_stimuli // 5)

    def augment(stimuli, rng):
        return augmented(stimuli, (n_channels, 1, 1), SOUND, rng)

    return Task(spikes, classes, spikes[few], classes[few], recipe, 0, places[:, None], augment)


def epoch(name, task):
    """It follows some training, which compiles the kernels and brings the rates up."""
    layer = CircuitLayer(replace(task.blueprint, circuit=present(task, task.circuit)), task.recipe)
    train = partial(descend, layer, learning_rate=task.recipe.backprop.learning_rate)
    rng = np.random.default_rng(0)
    some = rng.permutation(len(task.stimuli))[:1000]
    with reproducible(0):
        train(replace(task, stimuli=task.stimuli[some], classes=task.classes[some]))
        ours = measure(train, task)

    circuit = layer.learned().neurons
    numbers = [each.numpy() for each in _batches(task.stimuli, task.recipe.backprop, rng)]
    batches = [(task.shown(task.stimuli[each], rng), task.classes[each]) for each in numbers]
    whole = [batch for batch in batches if len(batch[0]) == task.recipe.backprop.batch_size]
    sample = whole[:SAMPLED_BATCHES]
    share = work(sample) / work(batches)
    counts = simulate(circuit, Spikes.concatenate(each for each, _ in sample)).window_counts(1)
    case = (
        f"an epoch, {name}: {len(task.stimuli):,} stimuli, {circuit.n_inputs} inputs, "
        f"{circuit.n_neurons:,} neurons, threads: {numba.config.NUMBA_NUM_THREADS}"
    )
    for peer, (requirements, function) in chosen(PEERS):
        theirs = call_isolated(requirements, function, describe(circuit, task, sample))
        same = agree(counts[:, 0], theirs.result, 0.01)
        yield Comparison(
            case, ours, f"{peer}, from {len(sample)} batches", theirs.times(1 / share), same
        )


def work(batches):
    return sum(len(stimuli) * stimuli.longest for stimuli, _ in batches)


def describe(circuit, task, batches):
    """The case in plain arrays, for an environment that lacks this package."""
    constants, settings = circuit.neurons.constants(circuit.dt_ms), task.recipe.backprop
    source, target, n_inputs = circuit.sources, circuit.targets, circuit.n_inputs
    weight = circuit.weights.data * ((1 - constants.membrane_decay) / constants.threshold)[target]
    is_input, is_fixed = source < n_inputs, task.blueprint.fixed
    delays, bundle = np.unique(circuit.delay_steps[is_input], return_inverse=True)
    from_input = np.zeros((len(delays) * n_inputs, target[is_input].max() + 1), np.float32)
    from_input[bundle * n_inputs + source[is_input], target[is_input]] = weight[is_input]
    recurrent = np.zeros((2, circuit.n_neurons, circuit.n_neurons), np.float32)
    within = ~is_input
    recurrent[1 * is_fixed[within], source[within] - n_inputs, target[within]] = weight[within]
    return surrogate_training.Problem(
        delays.tolist(),
        from_input,
        *recurrent,
        constants.membrane_decay,
        constants.synapse_decay,
        (settings.surrogate_width, settings.surrogate_scale, settings.recurrent_gradient),
        task.n_classes,
        [(s.to_raster().swapaxes(0, 1).copy(), s.n_steps, classes) for s, classes in batches],
    )
