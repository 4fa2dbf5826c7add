"""Single neurons and single synapses, for which the equations can be solved by hand."""

import numpy as np
import pytest

from lava_rsnn.processes import (
    STDP,
    Circuit,
    Competition,
    Neurons,
    Plasticity,
    Spikes,
    learn,
    simulate,
)
from lava_rsnn.processes.stdp import half_to_the

RULE = {
    "tau_plus_ms": 12.0,
    "tau_minus_ms": 31.0,
    "eta_plus": 0.3,
    "eta_minus": 0.2,
    "w_min": 0.1,
    "w_max": 0.9,
}


def weight_after(pre_steps, post_steps, weight=0.4, dt_ms=1.0, **rule):
    """Input 0 learns, and is too weak to fire the neuron. Input 1 fires it at once."""
    neuron = Neurons.create(1, tau_membrane_ms=0.01, tau_synapse_ms=0, threshold=5, refractory_ms=0)
    circuit = Circuit.create(neuron, np.array([[weight, 10.0]]), np.zeros((1, 1)), dt_ms=dt_ms)
    raster = np.zeros((1, 60, 2))
    raster[0, pre_steps, 0] = raster[0, post_steps, 1] = 1
    plasticity = Plasticity([0], STDP.create(1, **RULE | rule))
    learned, response = learn(circuit, Spikes.from_raster(raster), plasticity)
    assert response.events()[1].tolist() == post_steps
    return learned.weights.data[0]


@pytest.mark.parametrize("dt_ms", [1.0, 0.25])
@pytest.mark.parametrize("steps", [0, 1, 7, 40])
def test_pre_before_or_with_post_potentiates(steps, dt_ms):
    change = 0.3 * (0.9 - 0.4) * np.exp(-steps * dt_ms / 12)
    assert weight_after([5], [5 + steps], dt_ms=dt_ms) == pytest.approx(0.4 + change, abs=1e-7)


@pytest.mark.parametrize("dt_ms", [1.0, 0.25])
@pytest.mark.parametrize("steps", [1, 7, 40])
def test_post_before_pre_depresses(steps, dt_ms):
    change = -0.2 * (0.4 - 0.1) * np.exp(-steps * dt_ms / 31)
    assert weight_after([5 + steps], [5], dt_ms=dt_ms) == pytest.approx(0.4 + change, abs=1e-7)


@pytest.mark.parametrize(("pairing", "gaps"), [("nearest", [4]), ("all", [4, 9, 10])])
def test_a_spike_pairs_with_the_nearest_or_with_all(pairing, gaps):
    change = 0.3 * (0.9 - 0.4) * np.exp(-np.array(gaps) / 12).sum()
    assert weight_after([0, 1, 6], [10], pairing=pairing) == pytest.approx(0.4 + change, abs=1e-6)


@pytest.mark.parametrize("tau_ms", [1e-300, 20.0, 1e30])
def test_only_a_pair_of_spikes_changes_a_weight_whatever_tau(tau_ms):
    taus = {"tau_plus_ms": tau_ms, "tau_minus_ms": tau_ms}
    assert weight_after([3], [], **taus) == weight_after([], [3], **taus) == np.float32(0.4)
    assert weight_after([3], [3], **taus) == pytest.approx(0.55)


def test_a_full_step_lands_on_the_bound_and_never_past_it():
    for weight in np.random.default_rng(0).uniform(0.1, 0.9, 40):
        highest = weight_after([3], [3], weight, eta_plus=1)
        lowest = weight_after([4], [1, 2, 3], weight, eta_minus=1, pairing="all")
        assert np.float32(0.1) <= lowest < 0.100001
        assert 0.899999 < highest <= np.float32(0.9)


@pytest.mark.parametrize("dt_ms", [1.0, 0.1])
def test_a_constant_current_fires_at_the_closed_form_period(dt_ms):
    rng = np.random.default_rng(0)
    tau, bias, refractory = rng.uniform(5, 30, 20), rng.uniform(1.5, 4, 20), rng.integers(0, 5, 20)
    neurons = Neurons.create(
        20, tau_membrane_ms=tau, bias=bias, refractory_ms=refractory, rest=-0.2, reset=-0.5
    )
    circuit = Circuit.create(neurons, np.zeros((20, 0)), np.zeros((20, 20)), dt_ms=dt_ms)
    raster = simulate(circuit, Spikes.from_raster(np.zeros((1, 3000, 0)))).to_raster()[0]
    period_ms = refractory + tau * np.log((bias - 0.2 + 0.5) / (bias - 0.2 - 1))
    for train, period in zip(raster.T, period_ms, strict=True):
        assert set(np.diff(np.flatnonzero(train))) == {np.ceil(period / dt_ms)}


def test_a_neuron_with_an_endless_refractory_period_fires_once():
    neuron = Neurons.create(1, bias=5, refractory_ms=1e12)
    circuit = Circuit.create(neuron, np.zeros((1, 0)), np.zeros((1, 1)))
    assert simulate(circuit, Spikes.from_raster(np.zeros((1, 99, 0)))).totals == [1]


def test_a_tie_in_a_group_goes_to_the_first_neuron():
    circuit = Circuit.create(
        Neurons.create(5, bias=50), np.zeros((5, 0)), np.zeros((5, 5)), Competition(2, 3)
    )
    assert simulate(circuit, Spikes.from_raster(np.zeros((1, 1, 0)))).channel.tolist() == [
        0,
        2,
        3,
        4,
    ]


def test_the_fast_exponential_keeps_its_stated_error():
    powers = np.linspace(0, 63.999, 20_000, dtype=np.float32)
    values = [half_to_the(power) for power in powers]
    np.testing.assert_allclose(values, 0.5 ** powers.astype(float), rtol=3e-7)
    assert [half_to_the(np.float32(power)) for power in (0, 3, 64, np.inf)] == [1, 0.125, 0, 0]
