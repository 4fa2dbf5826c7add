import sys
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from scipy import sparse

from lava_rsnn import quantise, read_loihi_network
from lava_rsnn.analysis import InputError, Traces
from lava_rsnn.loihi.quantisation import quantise_circuit
from lava_rsnn.loihi.reference import simulate_fixed
from lava_rsnn.loihi.resources import neuron_classes, synaptic_operations
from lava_rsnn.network.portable import portable
from lava_rsnn.processes import Circuit, Competition, Neurons, Spikes

FIXTURES = Path(__file__).parents[1] / "fixtures"


def slow_twin(circuit, raster):
    """One trial, with the equations of `fixed_point` as they are written."""
    du, dv, vth = (values[circuit.neuron_class] for values in (circuit.du, circuit.dv, circuit.vth))
    u, v, fired = circuit.start_u, circuit.start_v, np.zeros(circuit.n_neurons)
    synapses, sent = circuit.weights.tocoo(), np.zeros((len(raster) + 63, circuit.weights.shape[1]))
    for step, inputs in enumerate(raster):
        sent[step] = np.append(inputs, fired)
        arriving = synapses.data * sent[step - circuit.delays, synapses.col]
        u = np.trunc(u / 4096 * (4095 - du)) + 64 * np.bincount(synapses.row, arriving, len(u))
        v = np.trunc(v / 4096 * (4096 - dv)) + u + circuit.bias_mant * 2.0**circuit.bias_exp
        fired = v > 64 * vth
        v[fired] = 0
        yield fired


def delayed(network, longest=7, seed=0, **changes):
    circuit = replace(network.circuit, **changes)
    steps = np.random.default_rng(seed).integers(0, longest + 1, circuit.weights.nnz)
    return replace(network, circuit=replace(circuit, delays_ms=steps * circuit.dt_ms))


def uneven(network, seed=0):
    """With weights of widely differing sizes, of which the largest are all inhibitory."""
    weights, rng = network.circuit.weights.data, np.random.default_rng(seed)
    factors = np.where(weights < 0, 4, rng.choice([0.01, 1], len(weights)))
    return replace(network, circuit=network.circuit.with_weights(factors * weights))


@pytest.mark.parametrize("longest", [0, 1, 20])
@pytest.mark.parametrize("seed", range(3))
def test_reference_equals_its_slow_twin(make_network, stimuli, seed, longest):
    exported = quantise(delayed(make_network(seed), longest, seed))
    assert exported.circuit.delays.max() == longest
    found = exported.run(stimuli).to_raster()
    for i in range(len(stimuli)):
        expected = list(slow_twin(exported.circuit, stimuli[[i]].to_raster()[0]))
        assert np.any(expected)
        np.testing.assert_array_equal(found[i, : len(expected)], expected)


@pytest.mark.parametrize("longest", [0, 7])
def test_stock_lava_equals_the_reference_without_touching_a_buffer(
    lava, make_network, stimuli, monkeypatch, longest
):
    """Some neurons fire with no input at all, so that empty steps alone would not clear them."""
    from lava.magma.core.process.variable import Var

    names, stock_set = set(), Var.set
    monkeypatch.setattr(Var, "set", lambda var, value: (names.add(var.name), stock_set(var, value)))
    network = delayed(uneven(make_network(bias=np.resize([0, 0.2, 6], 12))), longest)
    exported = quantise(network)
    expected = exported.run(stimuli).to_raster()
    assert expected.sum() > 100
    np.testing.assert_array_equal(exported.run(stimuli, on="lava").to_raster(), expected)
    assert names == {"u", "v", "bias_mant", "bias_exp"}


def test_a_script_can_return_to_rest_between_stimuli_played_end_to_end(lava, make_network, stimuli):
    from lava.magma.core.run_conditions import RunSteps
    from lava.magma.core.run_configs import Loihi2SimCfg
    from lava.proc.io.source import RingBuffer

    from lava_rsnn import Recorder

    exported, raster = quantise(make_network(), 1), stimuli.to_raster()[:, :25].astype(int)
    stock, recorder = exported.processes(), Recorder(shape=(12,))
    RingBuffer(data=np.concatenate(raster).T).s_out.connect([each.s_in for each in stock.inputs])
    stock.populations[0].s_out.connect(recorder.s_in)
    with recorder:
        recorder.run(RunSteps(1), Loihi2SimCfg(select_tag="fixed_pt"))
        for _ in raster:
            stock.return_to_rest()
            recorder.run(RunSteps(25))
    step, neuron, _ = recorder.events()
    expected = np.nonzero(np.concatenate(exported.run(raster).to_raster()))
    np.testing.assert_array_equal((step[step > 0] - 1, neuron[step > 0]), expected)


def test_reference_overflows_as_stock_lava_does(lava, make_network, stimuli):
    exported = quantise(make_network(tau_synapse_ms=500, tau_membrane_ms=20), classes=1)
    weights = exported.circuit.weights.copy()
    weights.data[:] = np.where(weights.indices % 2, 254, -254) << 4
    exported = replace(exported, circuit=replace(exported.circuit, weights=weights))
    expected, bits = simulate_fixed(exported.circuit, stimuli)
    assert bits.current > 24
    assert bits.voltage > 24
    assert bits.overflowed
    found = exported.run(stimuli, on="lava")
    np.testing.assert_array_equal(found.to_raster(), expected.to_raster())


@pytest.mark.parametrize("seed", range(8))
def test_only_stock_processes_are_built_and_lava_alters_no_weight(lava, make_network, seed):
    from lava.utils.weightutils import clip_weights, determine_sign_mode, truncate_weights

    built = quantise(delayed(uneven(make_network(seed, gain=3**seed / 100), seed))).processes()
    for process in (*built.populations, *built.inputs, *built.recurrent):
        assert type(process).__module__ in ("lava.proc.lif.process", "lava.proc.sparse.process")
    for synapses in (*built.inputs, *built.recurrent):
        weights = synapses.weights.init.toarray()
        mode = determine_sign_mode(weights)
        kept = truncate_weights(clip_weights(weights, mode, 8), mode, 8)
        np.testing.assert_array_equal(kept, weights)
        assert 0 <= synapses.proc_params["weight_exp"] <= 7


def test_small_weights_survive_beside_a_neuron_of_very_low_threshold(make_network, stimuli):
    threshold = np.where(np.arange(12) < 2, 0.004, 1)
    network = make_network(gain=0, threshold=threshold, rest=0, reset=0, bias=0, background=0)
    circuit = quantise(network).circuit
    assert len(list(circuit.projections())) == 2 * len(list(circuit.blocks()))
    assert circuit.weights.nnz > 0.9 * network.circuit.weights.nnz


def test_equal_weights_are_not_all_rounded_the_same_way():
    weights = np.append(254, np.full(40, 20.4))[None] / 254
    circuit = Circuit.create(Neurons.create(1, refractory_ms=0), weights, np.zeros((1, 1)))
    whole = quantise_circuit(circuit)[0].weights.data
    assert whole[1:].mean() / whole[0] == pytest.approx(20.4 / 254, rel=2e-3)


@pytest.mark.parametrize("dt_ms", [1, 4])
@pytest.mark.parametrize("seed", range(5))
def test_delays_and_each_parameter_of_a_neuron_are_translated(make_network, stimuli, seed, dt_ms):
    network = delayed(make_network(seed, gain=0), dt_ms=dt_ms)
    before, after = network.run(stimuli), quantise(network).run(stimuli)
    raster = before.to_raster()
    assert np.abs(before.window_counts(1) - after.window_counts(1)).max() <= 1
    assert (raster & after.to_raster()).sum() > 0.9 * raster.sum()


def test_grouped_neurons_keep_their_firing(make_network, stimuli):
    network = make_network(tau_membrane_ms=np.linspace(8, 12, 12), tau_synapse_ms=5)
    exported = quantise(network, classes=3)
    assert exported.circuit.neuron_class.tolist() == sorted(exported.circuit.neuron_class)[::-1]
    taus = [each.tau_membrane_ms for each in neuron_classes(exported.circuit)]
    np.testing.assert_allclose(taus, [11.4, 9.9, 8.5], atol=0.4)
    np.testing.assert_allclose(exported.run(stimuli).totals, network.run(stimuli).totals, rtol=0.05)


def test_spare_bits_lower_the_thresholds(make_network):
    circuit = make_network().circuit
    assert quantise_circuit(circuit, spare_bits=3)[0].vth.max() <= 512
    assert quantise_circuit(circuit)[0].vth.min() > 512


def test_synaptic_operations_count_each_spike_at_each_synapse(make_network, stimuli):
    exported = quantise(make_network())
    response = exported.run(stimuli)
    spikes = np.concatenate([each.to_raster().sum(axis=(0, 1)) for each in (stimuli, response)])
    expected = ((exported.circuit.weights.toarray() != 0) @ spikes).sum() / len(stimuli)
    assert synaptic_operations(exported.circuit, stimuli, response) == pytest.approx(expected)


def test_delays_take_memory_in_the_estimate():
    neurons = Neurons.create(4000, refractory_ms=0)
    weights = np.ones((4000, 1)), sparse.csc_array((4000, 4000))
    circuits = (Circuit.create(neurons, *weights, input_delays_ms=delay) for delay in (0, 62))
    found = [neuron_classes(quantise_circuit(circuit)[0])[0] for circuit in circuits]
    assert [(each.longest_delay, each.cores) for each in found] == [(0, 1), (62, 3)]


def test_stimuli_and_classes_mean_what_they_do_to_the_network(make_network, stimuli, tmp_path):
    network = replace(delayed(make_network(), dt_ms=4), input_dt_ms=1).with_classes(list("abc"))
    exported = quantise(network)
    exported.save(tmp_path / "loihi.h5")
    again, raster = read_loihi_network(tmp_path / "loihi.h5"), stimuli.to_raster()
    coarse = Spikes.from_raster(raster.reshape(3, 10, 4, 5).sum(axis=2), dt_ms=4)
    expected = exported.run(coarse).to_raster()
    assert expected.any()
    for form in raster, Traces.from_raster(raster), Spikes.from_raster(raster, dt_ms=1):
        assert again.run(form).dt_ms == 4
        np.testing.assert_array_equal(again.run(form).to_raster(), expected)
        assert again.classify(form).tolist() == ["abc"[i] for i in exported.predict(coarse)]


@pytest.mark.parametrize(
    ("version", "dt_ms", "longest", "classes", "spikes", "predicted"),
    [
        (1, 1, 0, None, (169, 66410), [1, 8, 3, 8]),
        (2, 4, 15, range(10), (108, 8741), [4, 8, 6, 4]),
    ],
)
def test_each_format_opens_whole(tmp_path, version, dt_ms, longest, classes, spikes, predicted):
    """The figures are those of the release that wrote the file."""
    first = read_loihi_network(FIXTURES / f"loihi_v{version}.h5")
    first.save(tmp_path / "loihi.h5")
    raster = np.arange(4 * 60 * 64).reshape(4, 60, 64) ** 2 % 101 < np.c_[[4, 8, 12, 16]][:, None]
    for network in first, read_loihi_network(tmp_path / "loihi.h5"):
        _, step, neuron = network.run(raster).events()
        assert (len(step), (step * neuron).sum()) == spikes
        assert network.predict(raster).tolist() == predicted
        assert (network.circuit.dt_ms, network.input_dt_ms) == (dt_ms, 1)
        assert network.circuit.delays.max() == longest
        np.testing.assert_array_equal(network.classes, classes)


@pytest.mark.parametrize("part", ["input", "recurrent"])
def test_a_delay_past_62_steps_is_refused_with_its_setting(part):
    def circuit(delay_ms):
        neurons, delays = Neurons.create(1, refractory_ms=0), {f"{part}_delays_ms": delay_ms}
        return Circuit.create(neurons, np.ones((1, 1)), np.ones((1, 1)), dt_ms=2, **delays)

    assert quantise_circuit(circuit(124))[0].delays.max() == 62
    with pytest.raises(InputError, match=f"by 63: keep network.{part}_delays_ms within 124"):
        quantise_circuit(circuit(126))


def test_inhibition_in_place_of_a_mechanism_leaves_the_delays(make_network):
    before = delayed(make_network(refractory_ms=3), dt_ms=2).circuit
    after = portable(before, "", approximate=True)[0]
    old, new = (each.with_weights(each.delay_steps).weights.toarray() for each in (before, after))
    old[:, 5:][np.diag_indices(12)] = 0
    np.testing.assert_array_equal(new, old)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"refractory_ms": 2}, "no refractory period: train with network.refractory_ms = 0"),
        (
            {"competition": Competition(4, 8)},
            "no winner-take-all: .* network.winner_take_all = false",
        ),
        ({"tau_membrane_ms": 1e5}, "12-bit decays"),
        ({"gain": 1e6}, "too many times its thresholds"),
    ],
)
def test_what_the_chip_lacks_is_refused_with_the_setting(make_network, changes, message):
    with pytest.raises(InputError, match=message):
        quantise(make_network(**changes))


@pytest.mark.parametrize("mechanism", [{"refractory_ms": 3}, {"competition": Competition(6, 12)}])
def test_inhibition_comes_closer_than_dropping_a_mechanism(make_network, stimuli, mechanism):
    network = make_network(**mechanism)
    wanted = network.run(stimuli).totals.sum()
    dropped = make_network().run(stimuli).totals.sum()
    replaced = quantise(network, approximate=True).run(stimuli).totals.sum()
    assert abs(replaced - wanted) < 0.7 * abs(dropped - wanted)


def test_stimuli_with_other_channels_are_refused(make_network):
    with pytest.raises(InputError, match="5 inputs, but the data have 4"):
        quantise(make_network()).run(Spikes.from_raster(np.ones((1, 3, 4))))


def test_a_chip_needs_the_extension(lava, make_network, stimuli, monkeypatch):
    monkeypatch.setattr("lava.utils.loihi.is_installed", lambda: False)
    with pytest.raises(InputError, match="needs Intel's lava-loihi"):
        quantise(make_network()).run(stimuli, on="chip")


def test_with_the_extension_the_hardware_configuration_is_used(
    lava, make_network, stimuli, monkeypatch
):
    """Stand-ins for the extension show the wiring and the configuration, and nothing of a chip."""
    from lava.magma.core.process.ports.ports import InPort, OutPort
    from lava.magma.core.process.process import AbstractProcess
    from lava.magma.core.run_configs import Loihi2HwCfg

    from lava_rsnn.loihi import stock_lava

    adapters = []

    class Adapter(AbstractProcess):
        def __init__(self, shape, num_message_bits=0):
            super().__init__()
            self.inp, self.out = InPort(shape), OutPort(shape)
            adapters.append(self)

    def compile_only(process, run_cfg):
        assert isinstance(run_cfg, Loihi2HwCfg)
        raise NotImplementedError

    extension = SimpleNamespace(PyToNxAdapter=Adapter, NxToPyAdapter=Adapter)
    monkeypatch.setitem(sys.modules, "lava.proc.embedded_io.spike", extension)
    monkeypatch.setattr("lava.utils.loihi.is_installed", lambda: True)
    monkeypatch.setattr(stock_lava, "supervised", compile_only)
    with pytest.raises(NotImplementedError):
        quantise(make_network()).run(stimuli, on="chip")
    assert [len(each.out.out_connections) for each in adapters] == [2, 1, 1]
    assert all(each.inp.in_connections for each in adapters)
