"""The other spike distances. Their peers are slow, so they get a few stimuli and are scaled up."""

import itertools

import neo
import numpy as np
import ot
import quantities
from elephant.spike_train_dissimilarity import van_rossum_distance, victor_purpura_distance
from scipy.spatial.distance import squareform

from lava_rsnn.analysis import DISTANCES, population_states, thread_map
from lava_rsnn.analysis.distances.transport import tuning_distances

from .harness import Comparison, measure
from .spike_inputs import poisson_traces

TAU = 10 * quantities.ms
SAMPLED_STIMULI = 40
SAMPLED_NEURONS = 2


def comparisons(quick):
    n = 50 if quick else 200
    traces = poisson_traces(n, 100, 50, on_grid=False)
    sample = traces.select(range(SAMPLED_STIMULI), range(SAMPLED_NEURONS))
    scale = n * (n - 1) / (SAMPLED_STIMULI * (SAMPLED_STIMULI - 1))
    for name, by_elephant in [("van-rossum", van_rossum), ("victor-purpura", victor_purpura)]:
        ours = measure(DISTANCES[name], traces, warm_up=True)
        theirs = measure(by_elephant, as_neo(sample)).times(scale * 100 / SAMPLED_NEURONS)
        agree = np.allclose(DISTANCES[name](sample), theirs.result, atol=1e-6)
        case = f"{name}, {n} stimuli × 100 neurons"
        yield Comparison(case, ours, "Elephant, from a sample", theirs, agree)

    ours = measure(DISTANCES["transport"], traces)
    counts = population_states(traces, windows=1)[:SAMPLED_STIMULI] ** 2
    theirs = measure(by_pot, counts / counts.sum(axis=1, keepdims=True), tuning_distances(traces))
    agree = np.allclose(ours.result[:SAMPLED_STIMULI, :SAMPLED_STIMULI], theirs.result)
    case = f"transport, {n} stimuli × 100 neurons"
    yield Comparison(case, ours, "POT, threaded, from a sample", theirs.times(scale), agree)


def as_neo(traces):
    def train(trial, neuron):
        return neo.SpikeTrain(traces.select([trial], [neuron]).time_ms, traces.duration_ms, "ms")

    trials = range(traces.n_trials)
    return [[train(trial, neuron) for trial in trials] for neuron in range(traces.n_neurons)]


def van_rossum(neurons):
    return np.linalg.norm([van_rossum_distance(trains, TAU) for trains in neurons], axis=0)


def victor_purpura(neurons):
    return sum(victor_purpura_distance(trains, 1 / TAU) for trains in neurons)


def by_pot(mass, cost):
    return squareform(thread_map(lambda ab: ot.emd2(*ab, cost), itertools.combinations(mass, 2)))
