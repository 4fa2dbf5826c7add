import numpy as np
import pytest
import torch

from lava_rsnn import BackpropModel, Recipe, TorchModel, dataset_from_traces, read_network, train
from lava_rsnn.analysis import InputError, Traces, rtd, state_distances, write_arrays
from lava_rsnn.models import descent
from lava_rsnn.models.distribution import Distribution
from lava_rsnn.processes import Circuit, Neurons, has_lava


def drawn(recipe, dataset, seed=0):
    return train(lambda task: task.circuit, dataset, recipe, seed).network.circuit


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
    start = drawn(recipe, pattern_dataset, 1)
    for model, each in trained.items():
        circuit = each.network.circuit
        assert np.array_equal(circuit.targets, start.targets)
        assert np.array_equal(circuit.delay_steps, start.delay_steps)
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
    changes = {"network.neurons": 400, "network.group_size": 1, "network.dt_ms": 2}
    circuit, excitatory = drawn(recipe.changed(changes), pattern_dataset), slice(320)
    inputs, recurrent = circuit.input_weights.toarray(), circuit.recurrent_weights.toarray()
    assert set((inputs[excitatory] > 0).sum(axis=1)) == {7}
    assert set((recurrent != 0).sum(axis=1)) == {120}
    assert not recurrent.diagonal().any()
    per_step = inputs.sum(axis=1) * pattern_dataset.input_rate_hz * 2 / 1000
    current = per_step / (1 - np.exp(-2 / circuit.neurons.tau_synapse_ms))
    assert current[excitatory].mean() == pytest.approx(recipe.network.currents.input, rel=0.05)


def test_a_short_reach_wires_neighbouring_inputs(pattern_dataset, recipe):
    circuit = drawn(recipe.changed({"network.reach": 0.01}), pattern_dataset)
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
    monkeypatch.setattr(descent, "has_lava", lambda: False)
    plain = train("bprsnn", pattern_dataset, recipe, seed=1)
    assert plain.handover.trainer == "torch"
    weights = [each.network.circuit.weights.data for each in (plain, trained["bprsnn"])]
    assert np.corrcoef(weights)[0, 1] > 0.999


def test_the_test_split_has_no_say_in_training(trained, patterns, pattern_dataset, recipe):
    raster = pattern_dataset.spikes.to_raster()
    raster[pattern_dataset.test] = 1
    spoilt = dataset_from_traces(Traces.from_raster(raster, labels=patterns.labels))
    for model in ("hrsnn", "bprsnn"):
        again = train(model, spoilt, recipe, seed=1).network.readout
        assert np.array_equal(again.weights, trained[model].network.readout.weights)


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


def test_every_neuron_of_a_group_inhibits_all_of_it_and_no_rule_changes_that(trained):
    groups = np.kron(np.eye(12), np.ones((4, 4))).astype(bool)
    lateral = [
        each.network.circuit.recurrent_weights.toarray()[:48, :48][groups]
        for each in trained.values()
    ]
    assert (lateral[0] < 0).all()
    assert all(np.array_equal(each, lateral[0]) for each in lateral)


def test_backpropagation_that_takes_no_step_leaves_the_frozen_network(
    trained, pattern_dataset, recipe
):
    idle = train(
        "bprsnn", pattern_dataset, recipe.changed({"backprop.learning_rate": 1e-9}), 1
    ).network
    frozen = trained["frozen"].network
    assert np.array_equal(idle.circuit.neurons.threshold, frozen.circuit.neurons.threshold)
    assert idle.circuit.weights.data == pytest.approx(frozen.circuit.weights.data, rel=1e-5)


@pytest.mark.parametrize(("model", "learns"), [("hrsnn", True), ("mrsnn", True), ("frozen", False)])
def test_stdp_strengthens_the_inputs_that_fire_together(model, learns):
    """All channels have one rate, but only the first half fire in volleys."""
    rng = np.random.default_rng(0)
    raster = rng.random((60, 200, 40)) < 0.02
    raster[:, :, :20] = rng.random((60, 200, 1)) < 0.02
    dataset = dataset_from_traces(Traces.from_raster(raster, labels=np.arange(60) % 2))
    changes = {
        "network.neurons": 40,
        "network.input_share": 1,
        "network.delay_span": 0,
        "stdp.eta_plus": 0.005,
    }
    weights = train(model, dataset, Recipe().changed(changes)).network.circuit.input_weights
    assert (weights[:, :20].sum() > 2 * weights[:, 20:].sum()) == learns


@pytest.mark.parametrize(("learning_rate", "learns"), [(0.3, True), (1e-9, False)])
def test_backpropagation_finds_the_few_inputs_that_tell_the_classes_apart(learning_rate, learns):
    """With 200 channels and 20 neurons, a random projection loses the two that matter."""
    rng, labels = np.random.default_rng(0), np.arange(400) % 2
    rates = rng.uniform(0, 0.2, (400, 1, 200))
    rates[:, 0, :2] = 0.3 * np.eye(2)[labels]
    dataset = dataset_from_traces(
        Traces.from_raster(rng.random((400, 60, 200)) < rates, labels=labels)
    )
    changes = {
        "network.neurons": 20,
        "network.input_share": 1,
        "backprop.epochs": 15,
        "backprop.learning_rate": learning_rate,
    }
    assert (train("bprsnn", dataset, Recipe().changed(changes)).fit.test_accuracy > 0.9) == learns


def test_descent_stops_when_validation_does_not_improve_and_keeps_the_best(recipe):
    noise = np.random.default_rng(0).random((200, 40, 24)) < 0.1
    dataset, epochs = dataset_from_traces(Traces.from_raster(noise, labels=np.arange(200) % 4)), []
    patient = recipe.changed({"backprop.epochs": 60, "backprop.patience": 3})
    kept = train("bprsnn", dataset, patient, after_epoch=epochs.append).network.circuit
    assert len(epochs) < 30
    assert np.array_equal(kept.weights.data, epochs[-4].circuit.weights.data)


def test_time_constants_learn_when_asked(trained, pattern_dataset, recipe):
    learned = train(
        "bprsnn", pattern_dataset, recipe.changed({"backprop.learn_time_constants": True}), 1
    )
    taus = [each.network.circuit.neurons.tau_membrane_ms for each in (learned, trained["bprsnn"])]
    assert 0 < np.abs(np.log(taus[0] / taus[1])).mean() < 0.5
    assert learned.handover.in_engine == learned.handover.in_trainer


def test_an_rtd_term_pulls_toward_another_network_or_pushes_away(trained, pattern_dataset, recipe):
    reference, longer = (
        trained["hrsnn"].network,
        recipe.changed({"backprop.epochs": 12, "backprop.patience": 0}),
    )

    def distance(pull):
        network = train(BackpropModel(reference, pull), pattern_dataset, longer, 1).network
        return rtd(
            *(state_distances(each.record(pattern_dataset), 1) for each in (network, reference))
        )

    assert distance(30) < distance(-30)


def test_training_starts_from_a_users_circuit_and_shows_its_weights_as_they_learn(
    pattern_dataset, recipe
):
    rng, seen = np.random.default_rng(0), []
    own = Circuit.create(
        Neurons.create(15), rng.random((15, 24)) / 4, rng.normal(0, 0.05, (15, 15))
    )
    longer = recipe.changed({"stdp.presentations": 250})
    circuit = train(
        "hrsnn", pattern_dataset, longer, circuit=own, watch=seen.append
    ).network.circuit
    assert np.array_equal(circuit.weights.data != own.weights.data, own.weights.data > 0)
    assert len(seen) == 4
    assert np.array_equal(seen[0].weights.data, own.weights.data)
    assert np.array_equal(seen[-1].weights.data, circuit.weights.data)


def test_unlabelled_stimuli_shape_stdp(pattern_dataset, recipe):
    extra = np.random.default_rng(0).random((300, 60, 24)) < np.where(np.arange(24) < 4, 0.3, 0)
    weights = [
        train("hrsnn", pattern_dataset, recipe, unlabelled=each).network.circuit.input_weights
        for each in (None, extra)
    ]
    assert weights[1][:, :4].sum() > 1.02 * weights[0][:, :4].sum()


def test_stock_slayer_blocks_learn_through_the_adapter(lava, pattern_dataset, recipe):
    network = train("slayer", pattern_dataset, recipe).network
    kinds = {
        type(part).__module__.partition(".")[0] for part in network.responder.module.children()
    }
    assert kinds == {"lava"}
    assert np.array_equal(
        network.predict(pattern_dataset.spikes), network.predict(pattern_dataset.spikes)
    )
    assert np.mean(network.classify(pattern_dataset.spikes) == pattern_dataset.labels) > 0.8


@pytest.mark.parametrize(
    ("model", "message"),
    [
        ("hrsn", "A model is one of hrsnn"),
        (lambda task: None, "returns a Circuit"),
        (TorchModel(lambda task: torch.nn.Flatten()), r"spikes \(stimulus, step, neuron\)"),
    ],
)
def test_what_is_not_a_model_is_told_so(pattern_dataset, model, message):
    with pytest.raises(InputError, match=message):
        train(model, pattern_dataset)
