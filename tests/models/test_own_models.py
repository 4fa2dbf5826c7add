"""Models as their users write them."""

from types import SimpleNamespace

import numpy as np
import pytest
import torch
from threadpoolctl import threadpool_limits

from lava_rsnn import BackpropModel, Model, TorchModel, load_dataset, train
from lava_rsnn.analysis import InputError


class Sigmoid(torch.nn.Module):
    """Its spikes are whole only up to rounding, and it keeps its last state, as snnTorch does."""

    def __init__(self):
        super().__init__()
        self.synapses = torch.nn.Linear(24, 30)

    def forward(self, raster):
        self.state = torch.sigmoid(4 * self.synapses(raster))
        return (self.state > 0.7).float() + self.state - self.state.detach()


def responder(respond=lambda stimuli: stimuli.to_raster(), **attributes):
    sizes = {"n_inputs": 24, "n_neurons": 24, "dt_ms": 1.0} | attributes
    return lambda task: SimpleNamespace(respond=respond, **sizes)


@pytest.mark.parametrize("wrap", [lambda module: module, lambda module: lambda task: module])
def test_a_module_that_exists_already_is_left_as_it_is(pattern_dataset, small_recipe, wrap):
    module = Sigmoid()
    module(torch.ones(1, 2, 24))
    before = module.synapses.weight.clone()
    first, second = (train(TorchModel(wrap(module)), pattern_dataset, small_recipe) for _ in "12")
    assert module.training
    assert module.synapses.weight.equal(before)
    assert not first.network.responder.module.synapses.weight.equal(before)
    assert np.array_equal(first.fit.test_scores, second.fit.test_scores)


def test_a_responder_may_return_a_raster_and_have_no_weights(pattern_dataset):
    own, control = (train(model, pattern_dataset) for model in (responder(), "input"))
    assert np.array_equal(own.fit.test_scores, control.fit.test_scores)
    assert own.network.record(pattern_dataset).wiring is None


def test_a_model_may_return_a_network_and_a_function_may_be_a_reference(
    pattern_dataset, small_recipe
):
    frozen = train("frozen", pattern_dataset, small_recipe).network
    by_function, by_network = (
        train(BackpropModel(reference, 3), pattern_dataset, small_recipe).fit.test_scores
        for reference in (lambda task: frozen, frozen)
    )
    assert np.array_equal(by_function, by_network)


def test_the_readout_is_the_same_on_any_number_of_threads():
    digits, scores = load_dataset("digits"), []
    for threads in (1, 2):
        with threadpool_limits(threads):
            scores.append(train("input", digits, {"readout.windows": 4}).fit.test_scores)
    assert np.array_equal(*scores)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"model": Sigmoid()}, r"as `TorchModel\(module\)`"),
        ({"model": Model}, "Model is a class"),
        ({"model": TorchModel(torch.nn.Sigmoid())}, "must return spikes"),
        ({"model": TorchModel(lambda task: None)}, "must return a torch module"),
        ({"model": responder(n_neurons=30)}, r"60, 30\), not \(90, 60, 24\)"),
        ({"model": responder(lambda stimuli: stimuli.to_raster()[:, 1:])}, r"not \(90, 59, 24\)"),
        ({"model": lambda task: SimpleNamespace(respond=id, dt_ms=1)}, "n_inputs, n_neurons"),
        ({"dataset": np.ones((9, 9, 9))}, "takes a Dataset"),
        ({"recipe": "small"}, "a Recipe or a dictionary"),
        ({"circuit": np.eye(3)}, "is a Circuit"),
        ({"seed": None}, "A seed is a whole number"),
    ],
)
def test_a_mistake_is_named(pattern_dataset, arguments, message):
    with pytest.raises(InputError, match=message):
        train(**{"model": "hrsnn", "dataset": pattern_dataset} | arguments)
