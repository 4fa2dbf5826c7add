"""Graphs to and from the real snnTorch, Norse, Sinabs and Rockpool."""

from dataclasses import replace

import nir
import numpy as np
import pytest
import torch
from torch import nn

from lava_rsnn import (
    Recipe,
    load_dataset,
    nir_input,
    nir_populations,
    read_nir,
    to_nir,
    train,
    write_nir,
)
from lava_rsnn.analysis import InputError

pytestmark = pytest.mark.filterwarnings("ignore::DeprecationWarning")
N_INPUTS, N = 5, 8


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


@pytest.fixture
def raster():
    return (torch.rand(3, 60, N_INPUTS) < 0.3).float()


@pytest.fixture(scope="module", params=[(0, 20, 40, 60), (0,)], ids=["delays", "no delays"])
def network_and_stimuli(request):
    """The default network, but smaller."""
    small = {"network.neurons": 60, "stdp.presentations": 100, "stdp.settle": 100}
    recipe = Recipe().changed(small | {"network.input_delays_ms": request.param})
    digits = load_dataset("digits")
    return train("hrsnn", digits, recipe).network, digits.spikes[:4]


def linear(n_in, n_out, scale=1.0, bias=True):
    layer = nn.Linear(n_in, n_out, bias)
    nn.init.normal_(layer.weight, 0.2 * scale, 0.5 * scale)
    return layer


def stepped(module, raster, has_state=True):
    outputs, state = [], None
    for step in torch.as_tensor(raster).unbind(1):
        output, state = module(step, state) if has_state else (module(step), None)
        outputs.append(output)
    return torch.stack(outputs, 1).detach().numpy()


def last_layer(graph, raster, refractory_ms=0, **options):
    """Its spikes here, without their lag."""
    last = list(nir_populations(graph).values())[-1]
    padded = np.pad(raster, ((0, 0), (0, last.lag_steps), (0, 0)))
    network = read_nir(graph, **options)
    neurons = replace(network.circuit.neurons, refractory_ms=refractory_ms)
    network = replace(network, circuit=replace(network.circuit, neurons=neurons))
    return network.run(padded).to_raster()[:, last.lag_steps :, last.neurons]


def assert_same_spikes(found, expected):
    assert 20 < expected.sum() < 0.9 * expected.size
    np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize("framework", ["snntorch", "norse"])
def test_our_export_fires_the_same_spikes_there(network_and_stimuli, tmp_path, framework):
    pytest.importorskip(framework)
    if framework == "snntorch":
        from snntorch.import_nir import import_from_nir as load
    else:
        from norse.torch import from_nir as load
    network, stimuli = network_and_stimuli
    write_nir(network, tmp_path / "a.nir", framework=framework)
    found = stepped(load(nir.read(tmp_path / "a.nir")), nir_input(network, stimuli))
    assert_same_spikes(found, network.run(stimuli).to_raster())


def test_the_plain_export_runs_in_norse_or_else_fails_loudly(network_and_stimuli, tmp_path):
    norse = pytest.importorskip("norse.torch")
    network, stimuli = network_and_stimuli
    graph = write_nir(network, tmp_path / "a.nir")
    inputs = network.circuit.as_input(stimuli).to_raster().astype(np.float32)

    def run():
        return stepped(norse.from_nir(graph, dt=graph.metadata["dt"]), inputs)

    if network.circuit.delays_ms is None:
        assert_same_spikes(run(), network.run(stimuli).to_raster())
    else:
        with pytest.raises(KeyError, match="delay_"):
            run()


def test_rockpool_answers_our_export_with_spikes_and_not_with_currents(network_and_stimuli):
    """They are not the same spikes, as its neurons subtract the threshold."""
    rockpool = pytest.importorskip("rockpool.nn.modules.torch.nir")
    network, stimuli = network_and_stimuli
    module = rockpool.from_nir(to_nir(network, framework="norse"))
    output = module(torch.tensor(nir_input(network, stimuli)))[0].detach()
    assert output.any()
    assert torch.equal(output, output.round().abs())


@pytest.mark.parametrize("kind", ["Leaky", "Synaptic", "RLeaky", "RSynaptic"])
def test_snntorchs_export_fires_the_same_spikes_here(raster, saved, kind):
    """Some of the decays are as training can leave them, outside of 0 to 1."""
    snn = pytest.importorskip("snntorch")
    from snntorch.export_nir import export_to_nir

    is_late = kind == "RSynaptic"  # It cannot reset at once, and so loses the step after a spike.

    def layer():
        decays = {"beta": torch.tensor([-0.02, 0, 0.5, 0.7, 0.8, 0.9, 0.9, 0.95])}
        if "Synaptic" in kind:
            decays["alpha"] = torch.tensor([0.5, 0.6, -0.1, 0, 0.3, 0.7, 1, 1.01])
        recurrence = {"linear_features": N} if kind[0] == "R" else {}
        options = {"reset_mechanism": "zero", "reset_delay": is_late, "init_hidden": True}
        return getattr(snn, kind)(**decays, threshold=torch.ones(N), **options, **recurrence)

    model = nn.Sequential(linear(N_INPUTS, N), layer(), linear(N, N), layer())
    graph = export_to_nir(model, torch.zeros(N_INPUTS))
    expected = stepped(model, raster, has_state=False)
    assert_same_spikes(last_layer(saved(graph), raster, 0.1 * is_late), expected)


@pytest.mark.parametrize("beta", [1, 1.01])
@pytest.mark.filterwarnings("ignore:divide by zero")
def test_snntorchs_neurons_without_a_leak_fire_nearly_the_same(raster, beta):
    snn = pytest.importorskip("snntorch")
    from snntorch.export_nir import export_to_nir

    options = {"reset_mechanism": "zero", "reset_delay": False, "init_hidden": True}
    neurons = snn.Leaky(torch.full((N,), float(beta)), torch.ones(N), **options)
    model = nn.Sequential(linear(N_INPUTS, N), neurons)
    found = last_layer(export_to_nir(model, torch.zeros(N_INPUTS)), raster)
    expected = stepped(model, raster, has_state=False)
    assert (found * expected).sum() > 0.97 * max(expected.sum(), found.sum()) > 20


@pytest.mark.parametrize("dt_ms", [1, 0.5])
@pytest.mark.parametrize("kind", ["LIFCell", "LIFBoxCell"])
def test_norses_export_fires_the_same_spikes_here(raster, saved, kind, dt_ms):
    norse = pytest.importorskip("norse.torch")
    dt = dt_ms / 1000
    parameters = getattr(norse, kind.replace("Cell", "Parameters"))(v_leak=torch.tensor(0.3))
    first, second = (getattr(norse, kind)(parameters, dt=dt) for _ in range(2))
    scale = 3 if kind == "LIFCell" else 20
    model = norse.SequentialState(linear(N_INPUTS, N, scale), first, linear(N, N, scale), second)
    graph, expected = norse.to_nir(model, raster[:, 0], dt=dt), stepped(model, raster)

    with pytest.warns(UserWarning, match="read as Norse's"):
        assert_same_spikes(last_layer(graph, raster, dt_ms=dt_ms), expected)
    path = saved(graph)
    assert_same_spikes(last_layer(path, raster, dt_ms=dt_ms, framework="norse"), expected)
    for step in None, 4:
        with pytest.raises(InputError, match="from Norse"):
            read_nir(path, step)


def test_a_module_that_norse_cannot_export_is_named(raster):
    norse = pytest.importorskip("norse.torch")
    model = norse.SequentialState(linear(N_INPUTS, N), norse.LIFRecurrentCell(N, N))
    with pytest.raises(InputError, match="'1' is empty"):
        read_nir(norse.to_nir(model, raster[:, 0]), 1)


def test_sinabss_export_fires_the_same_spikes_here(raster, saved):
    sinabs = pytest.importorskip("sinabs")
    from sinabs.activation import MembraneReset, SingleSpike

    as_nir = {"spike_fn": SingleSpike, "reset_fn": MembraneReset()}
    neurons = sinabs.layers.LIF(10.0, **as_nir), sinabs.layers.IAF(**as_nir)
    model = nn.Sequential(linear(N_INPUTS, N, 10), neurons[0], linear(N, N), neurons[1])
    expected = model(raster).detach().numpy()
    graph = sinabs.to_nir(model, raster)
    with pytest.warns(UserWarning, match="read as Sinabs's"):
        assert_same_spikes(last_layer(graph, raster), expected)
    assert_same_spikes(last_layer(saved(graph), raster, framework="sinabs"), expected)


@pytest.mark.parametrize("dt_ms", [None, 2])
@pytest.mark.parametrize("kind", ["LIFTorch", "LIFNeuronTorch"])
def test_rockpools_export_fires_each_first_spike_here(raster, saved, kind, dt_ms):
    """After that, Rockpool subtracts the threshold, where NIR resets."""
    modules = pytest.importorskip("rockpool.nn.modules.torch")
    from rockpool.nn.combinators import Sequential
    from rockpool.nn.modules.torch.nir import to_nir as export

    scale = 0.05 if kind == "LIFTorch" else 0.3
    synapses = modules.LinearTorch((N_INPUTS, N), scale * torch.rand(N_INPUTS, N))
    neurons = getattr(modules, kind)(
        N, tau_mem=torch.linspace(0.01, 0.03, N), dt=(dt_ms or 1) / 1000
    )
    model = Sequential(synapses, neurons)
    expected = model(raster)[0].detach().numpy() > 0
    with pytest.warns(UserWarning, match="read as Rockpool's"):
        found = last_layer(saved(export(model)), raster, dt_ms=dt_ms)
    assert np.all(expected.argmax(axis=1) > 0)
    np.testing.assert_array_equal(found.argmax(axis=1), expected.argmax(axis=1))
