"""Networks of Lava processes against the engine, closed forms and stock Lava."""

from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from scipy import sparse

from lava_rsnn import processes
from lava_rsnn.processes import (
    PER_SYNAPSE,
    STDP,
    Circuit,
    Competition,
    Homeostasis,
    Neurons,
    Plasticity,
    Spikes,
    learn,
    simulate,
)

N_INPUTS, N, TRIALS, STEPS = 7, 12, 3, 50


def learning_case(pairing="nearest", normalise=False, competition=None, longest_delay=0):
    """Dense input and sparse recurrence, all plastic. A trial's first step has no input."""
    rng = np.random.default_rng(0)
    neurons = Neurons.create(
        N,
        tau_membrane_ms=rng.uniform(3, 20, N),
        tau_synapse_ms=rng.uniform(0, 5, N),
        threshold=rng.uniform(0.5, 1.0, N),
        rest=rng.uniform(-0.1, 0.1, N),
        reset=rng.uniform(-0.2, 0, N),
        refractory_ms=rng.integers(0, 4, N),
    )
    recurrent = rng.uniform(-0.3, 0.3, (N, N)) * (rng.random((N, N)) < 0.5)
    circuit = Circuit.create(neurons, rng.uniform(0.1, 0.9, (N, N_INPUTS)), recurrent, competition)
    count = circuit.weights.nnz
    delays_ms = np.random.default_rng(1).integers(0, longest_delay + 1, count)
    circuit = replace(circuit, delays_ms=delays_ms)
    taus, etas = rng.uniform(5, 30, (2, count)), rng.uniform(0, 0.05, (2, count))
    rule = STDP(*taus, *etas, np.full(count, -0.5), rng.uniform(1, 2, count), pairing)
    raster = (rng.random((TRIALS, STEPS, N_INPUTS)) < 0.2).astype(int)
    raster[:, 0] = 0
    return circuit, Plasticity(np.arange(count), rule, normalise), raster


def projection(circuit, rule, columns, form):
    def matrix(values):
        layout = (values, circuit.weights.indices, circuit.weights.indptr)
        return form(sparse.csc_array(layout, circuit.weights.shape)[:, columns])

    return processes.HeterogeneousSTDP(
        weights=matrix(circuit.weights.data),
        delays_ms=matrix(circuit.delay_steps),
        pairing=rule.pairing,
        steps_per_trial=STEPS,
        **{name: matrix(getattr(rule, name)) for name in PER_SYNAPSE},
    )


@pytest.mark.parametrize("longest_delay", [0, 6])
@pytest.mark.parametrize("pairing", ["nearest", "all"])
def test_a_recurrent_learning_network_matches_the_engine(run, feed, listen, pairing, longest_delay):
    circuit, plasticity, raster = learning_case(pairing, False, Competition(3, 6), longest_delay)
    lif = processes.HeterogeneousLIF(
        shape=(N,), steps_per_trial=STEPS, competition=circuit.competition, **vars(circuit.neurons)
    )
    inward = projection(circuit, plasticity.rule, slice(N_INPUTS), sparse.csc_array.toarray)
    recurrent = projection(circuit, plasticity.rule, slice(N_INPUTS, None), sparse.csr_matrix)
    feed(np.concatenate(raster)[1:], inward.s_in)  # A step early, for Lava's delay.
    lif.s_out.connect([recurrent.s_in, recurrent.s_in_bap, inward.s_in_bap])
    lif.a_in.connect_from([inward.a_out, recurrent.a_out])
    spikes = listen(lif.s_out)

    run(lif, 70)
    run(lif, TRIALS * STEPS - 70)

    learned, response = learn(circuit, Spikes.from_raster(raster), plasticity)
    assert response.totals.min() > 20
    np.testing.assert_array_equal(spikes(), np.concatenate(response.to_raster()))
    np.testing.assert_array_equal(inward.weights.get(), learned.input_weights.toarray())
    np.testing.assert_array_equal(recurrent.weights.get().data, learned.recurrent_weights.data)


@pytest.mark.parametrize("longest_delay", [0, 6])
@pytest.mark.parametrize("learns", [False, True])
def test_the_whole_network_as_one_process_matches_the_engine(
    run, feed, listen, learns, longest_delay
):
    circuit, plasticity, raster = learning_case("all", True, Competition(3, 6), longest_delay)
    raster[:, 0, 2] = 2
    rules = {"plasticity": plasticity, "homeostasis": Homeostasis(speed=0.05)} if learns else {}
    network = processes.RecurrentNetwork(circuit, steps_per_trial=STEPS, **rules)
    feed(np.concatenate(raster), network.s_in)
    spikes = listen(network.s_out)

    run(network, TRIALS * STEPS)
    network.stop()

    learned, response = learn(circuit, Spikes.from_raster(raster), **rules)
    np.testing.assert_array_equal(spikes(), np.concatenate(response.to_raster()))
    np.testing.assert_array_equal(network.circuit().weights.data, learned.weights.data)
    np.testing.assert_array_equal(network.threshold.get(), learned.neurons.threshold)


def test_each_step_of_a_batch_is_an_epoch(lava, run):
    circuit, plasticity, raster = learning_case()
    stimuli = Spikes.from_raster(raster)
    batch = processes.BatchNetwork(circuit, stimuli, plasticity=plasticity)
    with pytest.raises(RuntimeError, match="once a run has finished"):
        batch.result()

    run(batch, 1, lava.Loihi1SimCfg())
    for steps in (1, 2):
        for _ in range(steps):
            circuit, response = learn(circuit, stimuli, plasticity)
        np.testing.assert_array_equal(batch.result()[0].weights.data, circuit.weights.data)
        np.testing.assert_array_equal(batch.result()[1].channel, response.channel)
        run(batch, 2)


@pytest.mark.parametrize(
    ("post_step", "change"), [(9, 0.1 * 0.6 * np.exp(-4 / 10)), (2, -0.2 * 0.4 * np.exp(-3 / 30))]
)
def test_one_pair_moves_a_weight_by_the_closed_form(run, feed, post_step, change):
    """The spike is sent in step 4, so it arrives in step 5."""
    synapse = processes.HeterogeneousSTDP(
        weights=[[0.4]], eta_plus=0.1, tau_plus_ms=10, eta_minus=0.2, tau_minus_ms=30
    )
    feed(np.eye(12)[:, [4]], synapse.s_in)
    feed(np.eye(12)[:, [post_step]], synapse.s_in_bap)
    run(synapse, 12)
    assert synapse.weights.get().item() == pytest.approx(0.4 + change, abs=1e-6)


@pytest.mark.parametrize("configuration", ["Loihi1SimCfg", "Loihi2SimCfg"])
@pytest.mark.parametrize("select_tag", [None, "floating_pt"])
def test_our_processes_can_stand_in_for_stock_ones(lava, run, feed, configuration, select_tag):
    """Stock Dense drives our neurons and our synapses drive stock LIF, to the same spikes."""
    rng = np.random.default_rng(1)
    weights, raster = rng.uniform(0, 0.3, (4, 5)), rng.random((60, 5)) < 0.3
    dv, du = 1 - np.exp(-1 / 10), 1 - np.exp(-1 / 5)
    stock = lava.LIF(shape=(4,), du=du, dv=dv, vth=1)
    ours = processes.HeterogeneousLIF(shape=(4,), tau_synapse_ms=5, threshold=dv, refractory_ms=0)
    synapses = processes.HeterogeneousSTDP(weights=weights, eta_plus=0, eta_minus=0)
    dense = lava.Dense(weights=weights)
    sinks = [lava.Sink(shape=(4,), buffer=60) for _ in range(2)]
    feed(raster, [synapses.s_in, dense.s_in])
    synapses.a_out.connect(stock.a_in)
    dense.a_out.connect(ours.a_in)
    stock.s_out.connect([sinks[0].a_in, synapses.s_in_bap])
    ours.s_out.connect(sinks[1].a_in)

    run(stock, 60, getattr(lava, configuration)(select_tag=select_tag))

    assert sinks[0].data.get().sum() > 20
    np.testing.assert_array_equal(sinks[1].data.get(), sinks[0].data.get())


def test_delays_are_those_of_stock_delay_dense(lava, run, feed, listen):
    """Also after new weights are set, and in steps of 4 ms."""
    rng = np.random.default_rng(3)
    weights, steps = rng.uniform(0, 1, (N, 5)), rng.integers(0, 9, (N, 5))
    loop, loop_steps = rng.normal(0, 0.3, (N, N)), rng.integers(0, 4, (N, N))
    raster = rng.random((60, 5)) < 0.3
    neurons = Neurons.create(N, refractory_ms=0)
    delays = {"input_delays_ms": 4 * steps, "recurrent_delays_ms": 4 * loop_steps}
    whole = processes.RecurrentNetwork(Circuit.create(neurons, weights, loop, dt_ms=4, **delays))
    ours = processes.HeterogeneousSTDP(
        weights=0 * weights, delays_ms=4 * steps, dt_ms=4, eta_plus=0, eta_minus=0
    )
    ours.weights.set(weights)
    inward = lava.DelayDense(weights=weights, delays=steps)
    recurrent = lava.DelayDense(weights=loop, delays=loop_steps)
    lif = processes.HeterogeneousLIF(shape=(N,), dt_ms=4, refractory_ms=0)
    sinks = [lava.Sink(shape=(N,), buffer=60) for _ in range(2)]
    feed(raster, [ours.s_in, inward.s_in, whole.s_in])
    ours.a_out.connect(sinks[0].a_in)
    inward.a_out.connect([sinks[1].a_in, lif.a_in])
    recurrent.a_out.connect(lif.a_in)
    lif.s_out.connect([recurrent.s_in, ours.s_in_bap])
    of_whole, of_parts = listen(whole.s_out), listen(lif.s_out)

    run(lif, 60)

    np.testing.assert_allclose(sinks[0].data.get(), sinks[1].data.get(), atol=1e-6)
    assert of_whole().sum() > 50
    np.testing.assert_array_equal(of_whole()[:-1], of_parts()[1:])


def test_plastic_synapses_into_fixed_point_neurons_are_refused(lava, run):
    synapses, neurons = processes.HeterogeneousSTDP(weights=[[0.5]]), lava.LIF(shape=(1,))
    synapses.a_out.connect(neurons.a_in)
    with pytest.raises(ValueError, match=r"LIF is to run in fixed point.*on_chip_stdp"):
        run(neurons, 2, lava.Loihi2SimCfg(select_tag="fixed_pt"))


def test_a_network_can_sit_in_a_loop_with_stock_dense(lava, run, listen):
    rng = np.random.default_rng(2)
    neurons, loop = Neurons.create(N, bias=rng.uniform(1, 2, N)), rng.normal(0, 0.3, (N, N))
    network = processes.RecurrentNetwork(Circuit.create(neurons, loop, np.zeros((N, N))))
    relay = lava.Dense(weights=np.eye(N))
    network.s_out.connect(relay.s_in)
    relay.a_out.connect(network.s_in)
    spikes = listen(network.s_out)
    run(relay, 80)
    closed = Circuit.create(neurons, np.zeros((N, 1)), loop)
    expected = simulate(closed, Spikes.from_raster(np.zeros((1, 80, 1)))).to_raster()[0]
    assert expected.sum() > 20
    np.testing.assert_array_equal(spikes(), expected)


def test_the_cuda_model_agrees_with_the_engine(monkeypatch):
    """In Numba's simulator, which the model's new interpreter takes from the environment."""
    if not find_spec("numba_cuda"):
        pytest.skip("numba-cuda is not installed")
    circuit, plasticity, raster = learning_case()
    stimuli = Spikes.from_raster(raster[:1, :25])
    learned, response = learn(circuit, stimuli, plasticity)
    batch = processes.BatchNetwork(circuit, stimuli, plasticity=plasticity)
    monkeypatch.setenv("NUMBA_ENABLE_CUDASIM", "1")

    on_gpu, gpu_response = batch.run_once("cuda")

    assert response.totals.sum() > 5
    np.testing.assert_array_equal(gpu_response.to_raster(), response.to_raster())
    np.testing.assert_allclose(on_gpu.weights.data, learned.weights.data, atol=1e-5)
