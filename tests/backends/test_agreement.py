"""Every back end gives the spikes and weights of the CPU engine."""

import numpy as np
import pytest

from lava_rsnn import processes
from lava_rsnn.analysis import InputError
from lava_rsnn.network.backends import load_backend
from lava_rsnn.processes import STDP, Circuit, Competition, Homeostasis, Neurons, Plasticity, Spikes

TOLERANCE = {"cpu": 0.0, "lava": 0.0, "cuda": 1e-5}
"""The back ends, and how far their weights and thresholds may differ. Spikes may not."""

N_INPUTS, N_NEURONS = 6, 10


@pytest.fixture(params=TOLERANCE)
def name(request):
    return request.param


@pytest.fixture
def backend(name):
    try:
        return load_backend(name)
    except InputError as absent:
        pytest.skip(str(absent))


def make_circuit(competition=None):
    rng = np.random.default_rng(0)
    neurons = Neurons.create(
        N_NEURONS,
        tau_membrane_ms=rng.uniform(3, 15, N_NEURONS),
        tau_synapse_ms=rng.uniform(0, 6, N_NEURONS),
        threshold=rng.uniform(0.4, 0.9, N_NEURONS),
        rest=rng.uniform(-0.1, 0.1, N_NEURONS),
        reset=rng.uniform(-0.2, 0, N_NEURONS),
        refractory_ms=rng.integers(0, 4, N_NEURONS),
        bias=rng.uniform(0, 0.3, N_NEURONS),
    )
    inputs = rng.uniform(0, 0.9, (N_NEURONS, N_INPUTS)) * (rng.random((N_NEURONS, N_INPUTS)) < 0.7)
    recurrent = rng.normal(0, 0.3, (N_NEURONS, N_NEURONS)) * (rng.random((N_NEURONS,) * 2) < 0.5)
    return Circuit.create(
        neurons,
        inputs,
        recurrent,
        competition,
        dt_ms=0.5,
        input_delays_ms=rng.choice([0, 1, 3], inputs.shape),
        recurrent_delays_ms=rng.choice([0, 1.5], recurrent.shape),
    )


def make_stimuli(lengths=(40, 25, 0, 35)):
    """Trials of unequal length, in which a channel may fire twice in a step."""
    rng = np.random.default_rng(1)
    return Spikes.concatenate(
        Spikes.from_raster(rng.poisson(0.2, (1, n_steps, N_INPUTS))) for n_steps in lengths
    )


def make_plasticity(circuit, pairing="nearest", normalise=False):
    rng = np.random.default_rng(2)
    excitatory = np.flatnonzero(circuit.weights.data > 0)
    count = len(excitatory)
    rule = STDP.create(
        count,
        tau_plus_ms=rng.uniform(5, 30, count),
        tau_minus_ms=rng.uniform(5, 30, count),
        eta_plus=rng.uniform(0, 0.1, count),
        eta_minus=rng.uniform(0, 0.1, count),
        w_max=rng.uniform(1, 2, count),
        pairing=pairing,
    )
    return Plasticity(excitatory, rule, normalise)


def assert_same_spikes(actual, expected):
    assert expected.totals.sum() > 20
    np.testing.assert_array_equal(actual.n_steps, expected.n_steps)
    np.testing.assert_array_equal(actual.to_raster(), expected.to_raster())


@pytest.mark.parametrize("competition", [None, Competition(group_size=3, n_competing=8)])
def test_responses_are_those_of_the_engine(backend, competition):
    circuit, stimuli = make_circuit(competition), make_stimuli()
    assert_same_spikes(backend.simulate(circuit, stimuli), processes.simulate(circuit, stimuli))


@pytest.mark.parametrize(
    ("pairing", "normalise", "homeostasis"),
    [
        ("nearest", False, None),
        ("all", False, None),
        ("nearest", True, Homeostasis(50, 0.05)),
        (None, False, Homeostasis(50, 0.05)),
    ],
)
def test_learning_is_that_of_the_engine(backend, name, pairing, normalise, homeostasis):
    circuit, stimuli = make_circuit(), make_stimuli()
    plasticity = pairing and make_plasticity(circuit, pairing, normalise)
    weights_before = circuit.weights.data.copy()

    learned, response = backend.learn(circuit, stimuli, plasticity, homeostasis)

    expected, expected_response = processes.learn(circuit, stimuli, plasticity, homeostasis)
    assert_same_spikes(response, expected_response)
    close = {"rtol": 0, "atol": TOLERANCE[name]}
    np.testing.assert_allclose(learned.weights.data, expected.weights.data, **close)
    np.testing.assert_allclose(learned.neurons.threshold, expected.neurons.threshold, **close)
    assert np.any(learned.weights.data != weights_before) == bool(plasticity)
    assert np.any(learned.neurons.threshold != circuit.neurons.threshold) == bool(homeostasis)
    np.testing.assert_array_equal(circuit.weights.data, weights_before)


def test_chosen_stimuli_are_answered_in_the_order_given(backend):
    circuit, stimuli = make_circuit(), make_stimuli()
    order = [3, 0, 3]
    expected = processes.simulate(circuit, stimuli)[order]
    assert_same_spikes(backend.simulate(circuit, stimuli[order]), expected)


def test_no_stimuli_give_no_responses(backend):
    response = backend.simulate(make_circuit(), make_stimuli()[:0])
    assert (len(response), response.n_channels) == (0, N_NEURONS)


def test_stimuli_of_another_width_are_refused(backend):
    with pytest.raises(ValueError, match="3 channels, but the network has 6 inputs"):
        backend.simulate(make_circuit(), Spikes.from_raster(np.ones((1, 2, 3))))


def test_weights_outside_their_bounds_are_refused(backend):
    circuit = make_circuit()
    everything = Plasticity(np.arange(circuit.weights.nnz), STDP.create(circuit.weights.nnz))
    with pytest.raises(ValueError, match="between w_min and w_max"):
        backend.learn(circuit, make_stimuli(), everything)
