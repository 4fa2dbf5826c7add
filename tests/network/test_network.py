from dataclasses import replace

import numpy as np
import pytest
import torch

from lava_rsnn import Recipe, dataset_from_traces, read_network, train
from lava_rsnn.analysis import InputError, Traces, layers_of
from lava_rsnn.processes import Circuit, Neurons, Spikes


@pytest.mark.parametrize("dt_ms", [0.1, 1, 5])
def test_every_form_of_the_training_stimuli_gives_the_same_labels(dt_ms, small_recipe, tmp_path):
    labels, n_steps = np.arange(120) % 12, round(60 / dt_ms)
    rates = dt_ms * np.where(np.arange(12) == labels[:, None, None], 0.4, 0.02)
    raster = np.random.default_rng(0).poisson(rates, (120, n_steps, 12))
    traces = Traces.from_raster(raster, dt_ms, labels=labels)
    dataset = dataset_from_traces(traces)
    train("hrsnn", dataset, Recipe().changed(small_recipe)).network.save(tmp_path / "network.h5")
    network = read_network(tmp_path / "network.h5")
    expected = network.predict(dataset.spikes)
    assert np.mean(expected == labels) > 0.95
    assert network.classes.tolist() == list(range(12))
    for form in (
        raster,
        list(raster),
        torch.tensor(raster),
        traces,
        replace(traces, dt_ms=None),
        Spikes.from_raster(raster),
    ):
        assert np.array_equal(network.predict(form), expected)


def test_voltages_follow_the_closed_form_and_end_with_the_stimulus(make_network):
    neurons = Neurons.create(12, tau_membrane_ms=10, bias=0.5)
    network = replace(
        make_network(), circuit=Circuit.create(neurons, np.zeros((12, 5)), np.zeros((12, 12)))
    )
    voltages = network.voltages([np.zeros((30, 5)), np.zeros((10, 5))])
    assert voltages[0, :, 0] == pytest.approx(0.5 * (1 - np.exp(-np.arange(1, 31) / 10)), abs=1e-6)
    assert np.isnan(voltages[1, 10:]).all()


def test_trials_of_unequal_length_are_all_observed_to_the_end(make_network, stimuli):
    padded = make_network().record(stimuli.to_raster())
    assert np.array_equal(make_network().record(stimuli).time_ms, padded.time_ms)


def test_a_neuron_that_never_fires_is_in_no_layer_by_either_route(pattern_dataset, small_recipe):
    def half_dead(task):
        return task.circuit.with_thresholds(np.where(np.arange(60) % 2, 1e9, 0.2))

    network = train(half_dead, pattern_dataset, Recipe().changed(small_recipe)).network
    for layers in network.layers(), layers_of(network.record(pattern_dataset)):
        assert len(layers.l3) == 6
        assert not any((layers[name] % 2).any() for name in ("L1", "L2", "L3", "L4", "L5"))


def test_stimuli_of_another_width_are_refused(make_network):
    with pytest.raises(InputError, match="5 inputs, but the data have 4 channels"):
        make_network().predict(np.ones((1, 9, 4)))
