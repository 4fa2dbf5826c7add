import sys
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from lava_rsnn import quantise, read_loihi_network
from lava_rsnn.analysis import InputError
from lava_rsnn.loihi.quantisation import quantise_circuit
from lava_rsnn.loihi.reference import simulate_fixed
from lava_rsnn.loihi.resources import neuron_classes, synaptic_operations
from lava_rsnn.processes import Competition, Spikes


def slow_twin(circuit, raster):
    """One trial, with the equations of `fixed_point` as they are written."""
    du, dv, vth = (values[circuit.neuron_class] for values in (circuit.du, circuit.dv, circuit.vth))
    u, v, fired = circuit.start_u, circuit.start_v, np.zeros(circuit.n_neurons)
    for inputs in raster:
        u = np.trunc(u / 4096 * (4095 - du)) + 64 * (circuit.weights @ np.append(inputs, fired))
        v = np.trunc(v / 4096 * (4096 - dv)) + u + circuit.bias_mant * 2.0**circuit.bias_exp
        fired = v > 64 * vth
        v[fired] = 0
        yield fired


@pytest.mark.parametrize("seed", range(3))
def test_reference_equals_its_slow_twin(make_network, stimuli, seed):
    exported = quantise(make_network(seed))
    for i in range(len(stimuli)):
        expected = list(slow_twin(exported.circuit, stimuli[[i]].to_raster()[0]))
        assert np.any(expected)
        np.testing.assert_array_equal(exported.run(stimuli[[i]]).to_raster()[0], expected)


def test_stock_lava_equals_the_reference_spike_for_spike(lava, make_network, stimuli):
    exported = quantise(make_network())
    expected = exported.run(stimuli).to_raster()
    assert expected.sum() > 100
    np.testing.assert_array_equal(exported.run(stimuli, on="lava").to_raster(), expected)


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


def test_only_stock_processes_are_built_and_lava_alters_no_weight(lava, make_network):
    from lava.utils.weightutils import clip_weights, determine_sign_mode, truncate_weights

    built = quantise(make_network(gain=20)).processes()
    for process in (*built.populations, *built.inputs, *built.recurrent):
        assert type(process).__module__ in ("lava.proc.lif.process", "lava.proc.sparse.process")
    for synapses in (*built.inputs, *built.recurrent):
        weights = synapses.weights.init.toarray()
        mode = determine_sign_mode(weights)
        kept = truncate_weights(clip_weights(weights, mode, 8), mode, 8)
        np.testing.assert_array_equal(kept, weights)
        assert 0 <= synapses.proc_params["weight_exp"] <= 7


@pytest.mark.parametrize("seed", range(5))
def test_thresholds_rest_reset_bias_and_background_are_translated(make_network, stimuli, seed):
    network = make_network(seed, gain=0)
    before, after = network.run(stimuli), quantise(network).run(stimuli)
    raster = before.to_raster()
    assert np.abs(before.window_counts(1) - after.window_counts(1)).max() <= 1
    assert (raster & after.to_raster()).sum() > 0.9 * raster.sum()


def test_grouped_neurons_keep_their_firing(make_network, stimuli):
    network = make_network(tau_membrane_ms=np.linspace(8, 12, 12), tau_synapse_ms=5)
    exported = quantise(network, classes=3)
    assert exported.circuit.neuron_class.tolist() == sorted(exported.circuit.neuron_class)[::-1]
    taus = [each.tau_membrane_ms for each in neuron_classes(exported.circuit, 1.0)]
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


def test_a_saved_network_fires_and_predicts_the_same(make_network, stimuli, tmp_path):
    exported = quantise(make_network())
    exported.save(tmp_path / "loihi.h5")
    again = read_loihi_network(tmp_path / "loihi.h5")
    np.testing.assert_array_equal(again.run(stimuli).to_raster(), exported.run(stimuli).to_raster())
    np.testing.assert_array_equal(again.predict(stimuli), exported.predict(stimuli))


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"refractory_ms": 2}, "no refractory period: train with network.refractory_ms = 0"),
        ({"competition": Competition(4, 8)}, "no winner-take-all: .* network.group_size = 1"),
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
