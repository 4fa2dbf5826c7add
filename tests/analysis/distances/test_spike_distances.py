import itertools
from dataclasses import replace

import neo
import numpy as np
import ot
import pytest
import quantities
from elephant import spike_train_dissimilarity as elephant
from scipy.spatial.distance import pdist, squareform

from lava_rsnn.analysis import (
    DISTANCES,
    InputError,
    Traces,
    population_states,
    rtd,
    state_distances,
    thread_map,
    transport_distances,
    van_rossum_distances,
    victor_purpura_distances,
    wasserstein_distances,
)
from lava_rsnn.analysis.distances import trains


def random_traces(on_grid, n_trials=12):
    """Rates from none to high. The last trial is silent, and the first two are the same."""
    rng = np.random.default_rng(0)
    counts = rng.poisson([0.005, 0.02, 0, 0.06, 0.2], (n_trials, 100, 5))
    counts[1], counts[-1] = counts[0], 0
    traces = Traces.from_raster(counts)
    return traces if on_grid else replace(traces, time_ms=10 * np.sqrt(traces.time_ms))


def trains_of(traces, neuron):
    own = traces.neuron == neuron
    return [traces.time_ms[own & (traces.trial == trial)] for trial in range(traces.n_trials)]


def by_elephant(distance, traces, parameter):
    """One matrix for each neuron."""
    each = (trains_of(traces, neuron) for neuron in range(traces.n_neurons))
    as_neo = ([neo.SpikeTrain(times, 100, "ms") for times in trials] for trials in each)
    return np.array([distance(trials, parameter) for trials in as_neo])


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ([10, 20], [30], 15),
        ([20, 10], [30], 15),
        ([10, 10, 40], [10], 10),
        ([10], [35], 25),
        ([], [], 0),
        ([], [50], 25),
        ([], [0], 50),
        ([100], [], 50),
        ([25, 75], [], 12.5),
    ],
)
def test_wasserstein_values(first, second, expected):
    trial = [0] * len(first) + [1] * len(second)
    shape = {"n_trials": 2, "n_neurons": 1, "duration_ms": 100}
    traces = Traces.from_events(trial, [0] * len(trial), first + second, **shape)
    np.testing.assert_allclose(wasserstein_distances(traces), [[0, expected], [expected, 0]])


@pytest.mark.parametrize("on_grid", [True, False])
def test_wasserstein_agrees_with_pot(on_grid):
    traces, uniform = random_traces(on_grid), np.arange(0.005, 100, 0.01)
    expected = np.zeros(66)
    for neuron in range(5):
        filled = [times if len(times) else uniform for times in trains_of(traces, neuron)]
        expected += [ot.wasserstein_1d(a, b) for a, b in itertools.combinations(filled, 2)]
    np.testing.assert_allclose(wasserstein_distances(traces), squareform(expected) / 5, rtol=1e-6)


@pytest.mark.parametrize("on_grid", [True, False])
@pytest.mark.parametrize("tau_ms", [0.1, 7])
def test_van_rossum_and_victor_purpura_agree_with_elephant(on_grid, tau_ms):
    """Without the repeated trial, for which Elephant may take the root of a negative rounding."""
    traces, tau = random_traces(on_grid, 8).select(trials=range(1, 8)), tau_ms * quantities.ms
    smooth = np.linalg.norm(by_elephant(elephant.van_rossum_distance, traces, tau), axis=0)
    edits = by_elephant(elephant.victor_purpura_distance, traces, 1 / tau).sum(axis=0)
    np.testing.assert_allclose(van_rossum_distances(traces, tau_ms), smooth, atol=1e-6)
    np.testing.assert_allclose(victor_purpura_distances(traces, tau_ms), edits, atol=1e-9)


def test_the_state_distance_is_euclidean():
    traces = random_traces(on_grid=False)
    expected = squareform(pdist(population_states(traces, 3)))
    np.testing.assert_allclose(state_distances(traces, 3), expected, atol=1e-12)


@pytest.mark.parametrize("own_cost", [False, True])
def test_transport_agrees_with_pot(own_cost):
    traces = random_traces(on_grid=True).select(neurons=[0, 1, 3, 4])
    counts = np.array([[len(times) for times in trains_of(traces, n)] for n in range(4)])
    correlated = np.sqrt(2 * squareform(pdist(np.sqrt(counts), "correlation")))
    cost = squareform(pdist(np.c_[:4], "sqeuclidean")) if own_cost else correlated
    mass = [row / row.sum() if row.any() else np.full(4, 0.25) for row in counts.T]
    expected = squareform([ot.emd2(a, b, cost) for a, b in itertools.combinations(mass, 2)])
    found = transport_distances(traces, cost if own_cost else None)
    np.testing.assert_allclose(found, expected, atol=1e-9)


@pytest.mark.parametrize("distance", DISTANCES.values(), ids=DISTANCES)
class TestEveryDistance:
    def test_is_exactly_zero_between_equal_trials(self, distance):
        matrix = distance(random_traces(on_grid=False))
        assert matrix[0, 1] == 0 < matrix[0, 2]
        assert (matrix == matrix.T).all()

    def test_is_zero_for_a_silent_population(self, distance):
        assert distance(Traces.from_raster(np.zeros((3, 10, 2)))).tolist() == [[0] * 3] * 3

    def test_gives_the_same_rtd_in_seconds_as_in_milliseconds(self, distance):
        traces = random_traces(on_grid=True, n_trials=40)
        in_seconds = replace(traces, time_ms=traces.time_ms * 1e-3, duration_ms=0.1)
        assert rtd(distance(traces), distance(in_seconds)) < 1e-9

    def test_does_not_depend_on_threads_or_blocks_of_neurons(self, distance, monkeypatch):
        traces = random_traces(on_grid=False, n_trials=140)
        matrix = distance(traces)
        assert (thread_map(distance, [traces])[0] == matrix).all()
        monkeypatch.setattr(trains, "MAX_TRAINS_AT_ONCE", 300)
        np.testing.assert_allclose(distance(traces), matrix)

    def test_between_two_trials_does_not_depend_on_their_places(self, distance):
        traces, order = random_traces(False, 140), np.random.default_rng(1).permutation(140)
        expected = distance(traces)[order][:, order]
        np.testing.assert_allclose(distance(traces.select(trials=order)), expected, atol=1e-9)


@pytest.mark.parametrize(
    ("distance", "setting", "message"),
    [
        (van_rossum_distances, 0, "positive"),
        (victor_purpura_distances, np.nan, "positive"),
        (state_distances, 0, "at least one window"),
        (transport_distances, np.zeros((3, 3)), "for 3 neurons, not 5"),
    ],
)
def test_bad_settings_are_refused(distance, setting, message):
    with pytest.raises(InputError, match=message):
        distance(random_traces(on_grid=True), setting)
