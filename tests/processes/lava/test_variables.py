import numpy as np
import pytest
from scipy import sparse

from lava_rsnn import processes
from lava_rsnn.processes import Circuit, Homeostasis, Neurons


def small_circuit():
    return Circuit.create(Neurons.create(2), np.array([[9.0], [0.0]]), np.zeros((2, 2)))


def test_neuron_variables_keep_their_shape_and_act_when_set(run, listen):
    bias = np.array([[0.1, 0.2, 0.3], [0.4, 0.5, 0.6]])
    lif = processes.HeterogeneousLIF(shape=(2, 3), bias=bias, threshold=0.9)
    spikes = listen(lif.s_out)
    lif.tau_membrane_ms.set(5)
    run(lif, 5)
    np.testing.assert_allclose(lif.v.get(), bias * (1 - np.exp(-1)), rtol=1e-5)

    lif.threshold.set(0.1, idx=(0, 2))
    lif.v.set(np.array([[0, 0, 0.2], [5, 0, 0]]))
    run(lif, 1)
    lif.stop()

    assert np.argwhere(spikes()).tolist() == [[5, 2], [5, 3]]
    assert lif.threshold.get().tolist() == [[0.9, 0.9, 0.1], [0.9, 0.9, 0.9]]


def test_a_rule_set_between_two_spikes_applies_to_that_pair(run, feed):
    synapses = processes.HeterogeneousSTDP(weights=np.zeros((2, 1)), pairing="all")
    feed(np.eye(8)[:, [0]], synapses.s_in)
    feed(np.eye(8)[:, [6, 6]], synapses.s_in_bap)
    run(synapses, 4)
    synapses.eta_plus.set(np.array([[0.5], [0.25]]))
    synapses.weights.set(0.2)
    run(synapses, 4)
    expected = 0.2 + np.array([[0.5], [0.25]]) * 0.8 * np.exp(-5 / 20)
    np.testing.assert_allclose(synapses.weights.get(), expected, rtol=1e-6)


def test_a_networks_fixed_weights_can_be_set(run, feed, listen):
    network = processes.RecurrentNetwork(small_circuit(), steps_per_trial=10)
    feed(np.ones((10, 1)), network.s_in)
    spikes = listen(network.s_out)
    run(network, 10)
    network.weights.set(-network.weights.get())
    run(network, 10)
    assert spikes()[:10].any()
    assert not spikes()[10:].any()
    with pytest.raises(ValueError, match="only where the network has a synapse"):
        network.weights.set(np.ones((2, 3)))


def test_a_bad_value_is_refused_and_the_run_goes_on(run):
    lif = processes.HeterogeneousLIF(shape=(2,), bias=0.5)
    run(lif, 5)
    with pytest.raises(ValueError, match="tau_membrane_ms must be positive"):
        lif.tau_membrane_ms.set([5, -1])
    run(lif, 5)
    np.testing.assert_allclose(lif.v.get(), 0.5 * (1 - np.exp(-1)), rtol=1e-5)


def test_a_continuous_run_must_be_paused_before_a_variable_is_set(lava):
    lif = processes.HeterogeneousLIF(shape=(2,))
    with lif:
        lif.run(lava.RunContinuous(), lava.Loihi2SimCfg())
        with pytest.raises(RuntimeError, match="pause"):
            lif.bias.set(1)
        lif.pause()
        lif.bias.set(1)
    assert lif.bias.get().tolist() == [1, 1]


def test_a_stock_monitor_follows_the_voltage(lava, run):
    lif, monitor = processes.HeterogeneousLIF(shape=(1,), bias=0.5, name="cell"), lava.Monitor()
    monitor.probe(lif.v, 10)
    run(lif, 10)
    expected = 0.5 * (1 - np.exp(-np.arange(1, 11) / 10))
    np.testing.assert_allclose(monitor.get_data()["cell"]["v"].ravel(), expected, rtol=1e-5)


def test_a_stock_reset_clears_the_voltage(run):
    from lava.proc.io.reset import Reset

    lif, reset = processes.HeterogeneousLIF(shape=(2,), bias=0.5), Reset(interval=10, offset=0)
    reset.connect_var(lif.v)
    run(lif, 14)  # It acts after steps 1 and 11.
    np.testing.assert_allclose(lif.v.get(), 0.5 * (1 - np.exp(-3 / 10)), rtol=1e-5)


HALVES = np.full((2, 3), 0.5)


@pytest.mark.parametrize(
    ("process", "arguments", "message"),
    [
        ("HeterogeneousLIF", {"shape": 3}, "shape must be a tuple"),
        ("HeterogeneousLIF", {"shape": (0,)}, "positive sizes"),
        ("HeterogeneousLIF", {"shape": (3,), "vth": 1}, "no parameter 'vth'.*threshold"),
        ("HeterogeneousLIF", {"shape": (3,), "threshold": [1, 2]}, "scalar or 3 values"),
        ("HeterogeneousLIF", {"shape": (3,), "bias": np.nan}, "bias must be finite"),
        ("HeterogeneousLIF", {"shape": (3,), "dt_ms": 0}, "dt_ms must be positive"),
        ("HeterogeneousLIF", {"shape": (3,), "steps_per_trial": 2.5}, "steps_per_trial"),
        ("HeterogeneousLIF", {"shape": (10**11,)}, "65,536"),
        ("HeterogeneousSTDP", {"weights": np.ones(3)}, r"\[post, pre\] matrix"),
        ("HeterogeneousSTDP", {"weights": HALVES * np.nan}, "finite"),
        ("HeterogeneousSTDP", {"weights": -HALVES}, "between w_min and w_max"),
        ("HeterogeneousSTDP", {"weights": HALVES, "eta_plus": HALVES.T}, r"shape \(2, 3\)"),
        ("HeterogeneousSTDP", {"weights": HALVES, "pairing": "first"}, "'nearest' or 'all'"),
        ("HeterogeneousSTDP", {"weights": sparse.csr_array((2, 70_000))}, "65,536"),
        ("RecurrentNetwork", {"circuit": small_circuit(), "homeostasis": Homeostasis()}, "trial"),
    ],
)
def test_bad_parameters_are_refused_at_once(process, arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        getattr(processes, process)(**arguments)
