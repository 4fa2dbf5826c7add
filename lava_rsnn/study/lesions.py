"""Tests of the method itself: does L3 matter to the task, and is it well defined?"""

from dataclasses import replace

import numpy as np
from scipy.optimize import linear_sum_assignment

from lava_rsnn.analysis import Layers
from lava_rsnn.models.streams import stream
from lava_rsnn.network.network import Network, read_network
from lava_rsnn.processes import Spikes

from .jobs import Job
from .results import Lesions

CONTROL_DRAWS = 5
SYNAPSE_SHARES = (0.1, 0.2, 0.5, 1.0)
_UNREACHABLE_THRESHOLD = 1e30


def lesions(repeats: list[Job], layers: list[Layers]) -> Lesions:
    """Silence L3 and its controls in each network of one model, and vary L3's definition."""
    networks = [read_network(job.folder / "network.h5") for job in repeats]
    losses = np.array([_losses(*each) for each in zip(networks, repeats, layers, strict=True)])
    overlap = {
        share: [
            float(np.isin(own.l3, network.layers(synapse_share=share).l3).mean())
            for network, own in zip(networks, layers, strict=True)
        ]
        for share in SYNAPSE_SHARES
    }
    l3, random, matched = losses.T.tolist()
    return Lesions(repeats[0].name, l3, random, matched, overlap)


def _losses(network: Network, job: Job, layers: Layers) -> tuple[float, float, float]:
    dataset, rng = job.dataset, stream(job.seed, "lesions")
    stimuli, classes = dataset.spikes[dataset.test], dataset.classes[dataset.test]
    usual = network.states(dataset.spikes[dataset.validation]).mean(axis=0)
    intact = network.readout.accuracy(network.states(stimuli), classes)

    def mean_loss(choices: list[np.ndarray]) -> float:
        states = (silenced_states(network, neurons, stimuli, usual) for neurons in choices)
        return float(np.mean([intact - network.readout.accuracy(each, classes) for each in states]))

    l3, draws = layers.l3, range(CONTROL_DRAWS)
    at_random = [rng.choice(network.circuit.n_neurons, len(l3), replace=False) for _ in draws]
    matched = [degree_matched(layers, rng) for _ in draws]
    return mean_loss([l3]), mean_loss(at_random), mean_loss(matched)


def silenced_states(
    network: Network, neurons: np.ndarray, stimuli: Spikes, usual: np.ndarray
) -> np.ndarray:
    """The states while `neurons` cannot fire.

    The readout sees their `usual` state, so that it loses what they knew and what they did for the
    others, without a constant offset that any refit would remove.
    """
    threshold = network.circuit.neurons.threshold.copy()
    threshold[neurons] = _UNREACHABLE_THRESHOLD
    states = replace(network, circuit=network.circuit.with_thresholds(threshold)).states(stimuli)
    silent = np.tile(np.isin(network.decoder.neurons, neurons), network.decoder.windows)
    return np.where(silent, usual, states)


def degree_matched(layers: Layers, rng: np.random.Generator) -> np.ndarray:
    """For each neuron of L3, another of the nearest degree in the strong graph, give or take 1."""
    strong = layers.synapses != 0
    degree = strong.sum(axis=0) + strong.sum(axis=1)
    others = np.setdiff1d(np.arange(len(degree)), layers.l3)
    jittered = degree[others] + rng.uniform(-1, 1, len(others))
    return others[linear_sum_assignment(np.abs(degree[layers.l3, None] - jittered))[1]]
