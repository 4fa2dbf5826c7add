import numpy as np
import pytest
from sklearn.linear_model import Ridge

from lava_rsnn import Recipe, read_network, train
from lava_rsnn.analysis import InputError, write_arrays
from lava_rsnn.models import backprop
from lava_rsnn.models.blueprint import draw_blueprint
from lava_rsnn.models.distribution import Distribution
from lava_rsnn.models.fitting import fit_readout, ridge_readouts
from lava_rsnn.processes import has_lava


@pytest.fixture(scope="module")
def recipe(small_recipe):
    return Recipe().changed(small_recipe)


@pytest.fixture(scope="module")
def trained(pattern_dataset, recipe):
    models = "hrsnn", "mrsnn", "bprsnn", "frozen"
    return {model: train(model, pattern_dataset, recipe, seed=1) for model in models}


@pytest.mark.parametrize("shape", ["gamma", "lognormal"])
@pytest.mark.parametrize("cv", [0.25, 1.0])
def test_draws_are_positive_with_the_mean_and_spread_asked_for(shape, cv):
    values = Distribution(mean=20, cv=cv, shape=shape).draw(200_000, 1, np.random.default_rng(0))
    assert values.min() > 0
    assert (values.mean(), values.std() / 20) == pytest.approx((20, cv), rel=0.02)


def test_every_model_learns_easy_patterns(trained):
    assert all(each.fit.test_accuracy > 0.9 for each in trained.values())


def test_models_share_neurons_and_graph_and_differ_in_weights(trained, pattern_dataset, recipe):
    start = draw_blueprint(recipe, pattern_dataset, 1).circuit
    for model, each in trained.items():
        circuit = each.network.circuit
        assert np.array_equal(circuit.targets, start.targets)
        assert np.array_equal(circuit.neurons.tau_membrane_ms, start.neurons.tau_membrane_ms)
        assert np.array_equal(circuit.weights.data, start.weights.data) == (model == "frozen")


def test_hrsnn_without_synaptic_heterogeneity_is_mrsnn(trained, pattern_dataset, recipe):
    plain = train("hrsnn", pattern_dataset, recipe.changed({"heterogeneity.kind": "neurons"}), 1)
    weights = [
        each.network.circuit.weights.data for each in (plain, trained["mrsnn"], trained["hrsnn"])
    ]
    assert np.array_equal(weights[0], weights[1])
    assert not np.array_equal(weights[0], weights[2])


def test_in_degrees_are_fixed_and_the_mean_input_current_is_as_set(pattern_dataset, recipe):
    blueprint = draw_blueprint(recipe.changed({"network.neurons": 400}), pattern_dataset, 0)
    circuit, excitatory = blueprint.circuit, slice(blueprint.n_excitatory)
    inputs, recurrent = circuit.input_weights.toarray(), circuit.recurrent_weights.toarray()
    assert set((inputs[excitatory] > 0).sum(axis=1)) == {7}
    assert set((recurrent != 0).sum(axis=1)) == {120}
    assert not recurrent.diagonal().any()
    per_step = inputs.sum(axis=1) * pattern_dataset.input_rate_hz / 1000
    current = per_step / (1 - np.exp(-1 / circuit.neurons.tau_synapse_ms))
    assert current[excitatory].mean() == pytest.approx(recipe.network.currents.input, rel=0.05)


def test_a_short_reach_wires_neighbouring_inputs(pattern_dataset, recipe):
    circuit = draw_blueprint(recipe.changed({"network.reach": 0.01}), pattern_dataset, 0).circuit
    assert {np.ptp(np.flatnonzero(row)) for row in circuit.input_weights.toarray()[:48]} == {6}


def test_a_narrow_network_has_disjoint_encoding_and_decoding_layers(pattern_dataset, recipe):
    layers = train(
        "hrsnn", pattern_dataset, recipe.changed({"network.narrow": True})
    ).network.layers()
    assert layers.l1.max() < 24 <= layers.l5.min()


def test_bprsnn_keeps_its_accuracy_in_the_engine(trained):
    handover = trained["bprsnn"].handover
    assert handover.trainer == ("slayer" if has_lava() else "torch")
    assert handover.in_trainer > 0.9
    assert handover.in_engine == pytest.approx(handover.in_trainer, abs=0.005)


def test_bprsnn_trains_alike_without_slayer(trained, pattern_dataset, recipe, monkeypatch):
    monkeypatch.setattr(backprop, "has_lava", lambda: False)
    plain = train("bprsnn", pattern_dataset, recipe, seed=1)
    assert plain.handover.trainer == "torch"
    weights = [each.network.circuit.weights.data for each in (plain, trained["bprsnn"])]
    assert np.corrcoef(weights)[0, 1] > 0.999


@pytest.mark.parametrize("n_features", [5, 80])
def test_ridge_agrees_with_scikit_learn(n_features):
    rng = np.random.default_rng(0)
    states, classes = rng.random((40, n_features), np.float32), np.arange(40) % 3
    [readout] = ridge_readouts(states, classes, (0.3,))
    expected = Ridge(0.3 * states.var(axis=0).sum()).fit(states, np.eye(3)[classes])
    assert readout.scores(states) == pytest.approx(expected.predict(states), abs=1e-4)


def test_the_test_split_has_no_say_in_the_readout(trained, pattern_dataset):
    states = trained["frozen"].network.states(pattern_dataset.spikes)
    scrambled = states.copy()
    scrambled[pattern_dataset.test] = 7
    readouts = [fit_readout(each, pattern_dataset).readout for each in (states, scrambled)]
    assert np.array_equal(readouts[0].weights, readouts[1].weights)


@pytest.mark.parametrize("model", ["hrsnn", "bprsnn"])
def test_a_saved_network_fires_and_predicts_as_before(trained, pattern_dataset, tmp_path, model):
    network, stimuli = trained[model].network, pattern_dataset.spikes
    network.save(tmp_path / "network.h5")
    opened = read_network(tmp_path / "network.h5")
    assert np.array_equal(opened.run(stimuli).channel, network.run(stimuli).channel)
    assert np.array_equal(opened.predict(stimuli), network.predict(stimuli))
    assert (opened.plasticity is None) == (model == "bprsnn")


def test_a_network_file_that_lacks_arrays_is_called_damaged(tmp_path):
    write_arrays(tmp_path / "network.h5", "network", 1, {}, {})
    with pytest.raises(InputError, match="is damaged"):
        read_network(tmp_path / "network.h5")


def test_an_overflowing_gradient_does_not_spoil_the_weights(pattern_dataset, recipe):
    exploding = recipe.changed({"backprop.surrogate_scale": 1e9})
    with np.errstate(all="ignore"):
        trained = train("bprsnn", pattern_dataset, exploding)
    assert np.isfinite(trained.network.circuit.weights.data).all()
    assert trained.fit.test_accuracy > 0.9
