import numpy as np
import pytest

from lava_rsnn import on_chip_stdp
from lava_rsnn.analysis import InputError
from lava_rsnn.processes import STDP, Circuit, Neurons, Plasticity, Spikes, learn

N_PRE, N_POST, N_STEPS = 12, 10, 600


def learn_on_lava(synapses, pre, post, select_tag="fixed_pt"):
    from lava.magma.core.run_conditions import RunSteps
    from lava.magma.core.run_configs import Loihi2SimCfg
    from lava.proc.io.source import RingBuffer

    from lava_rsnn.processes import supervised

    # Lava is sent a spike one step before it arrives.
    RingBuffer(data=np.pad(pre, ((0, 1), (0, 0))).T).s_out.connect(synapses.process.s_in)
    RingBuffer(data=np.pad(post, ((1, 0), (0, 0))).T).s_out.connect(synapses.process.s_in_bap)
    with supervised(synapses.process, Loihi2SimCfg(select_tag=select_tag)):
        synapses.process.run(RunSteps(len(pre) + 1))
        return synapses.weights


def test_stock_lava_learns_what_the_engine_learns(lava):
    rng, shape = np.random.default_rng(0), (N_POST, N_PRE)
    start = rng.integers(16, 128, shape) / 256
    rates = {"eta_plus": rng.gamma(4, 0.01, shape), "eta_minus": rng.gamma(4, 0.01, shape)}
    rates["eta_plus"][0, 0] = rates["eta_minus"][0, 0] = 0
    shared = {"tau_plus_ms": 15, "tau_minus_ms": 25, "w_min": 1 / 16, "w_max": 0.5}
    pre = (rng.random((N_STEPS, N_PRE)) < 0.04).astype(int)

    neurons = Neurons.create(N_POST, threshold=rng.uniform(0.6, 1.0, N_POST), tau_synapse_ms=8)
    circuit = Circuit.create(neurons, start, np.zeros((N_POST, N_POST)))
    rule = STDP.create(start.size, **{k: v.ravel("F") for k, v in rates.items()}, **shared)
    learned, post = learn(
        circuit, Spikes.from_raster([pre]), Plasticity(np.arange(len(rule)), rule)
    )
    expected = learned.input_weights.toarray() - start

    synapses = on_chip_stdp(start, **rates, **shared)
    found = learn_on_lava(synapses, pre, post.to_raster()[0]) - start
    np.testing.assert_allclose(synapses.eta_plus, rates["eta_plus"], atol=5e-4)
    assert found[0, 0] == 0
    assert np.linalg.norm(found - expected) < 0.15 * np.linalg.norm(expected)


@pytest.mark.parametrize("select_tag", ["fixed_pt", None])
def test_single_pairs_follow_the_window(lava, select_tag):
    delays = np.array([-12, -4, -1, 0, 1, 4, 12])
    pre, post = np.zeros((30, 1), int), np.zeros((30, len(delays)), int)
    pre[14], post[14 + delays, np.arange(len(delays))] = 1, 1
    taus = {"tau_plus_ms": 5, "tau_minus_ms": 8}
    synapses = on_chip_stdp(np.full((len(delays), 1), 0.5), eta_plus=0.8, eta_minus=0.6, **taus)
    window = np.where(delays >= 0, 0.8 * np.exp(-delays / 5), -0.6 * np.exp(delays / 8))
    found = learn_on_lava(synapses, pre, post, select_tag).ravel()
    np.testing.assert_allclose(found, 0.5 + 0.5 * window, atol=2 / 128)


def test_the_floating_point_model_cannot_be_chosen(lava):
    silence = np.zeros((5, 1), int)
    with pytest.raises(AssertionError, match="floating_pt"):
        learn_on_lava(on_chip_stdp([[0.5]]), silence, silence, "floating_pt")


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"tau_plus_ms": np.full((2, 3), 20)}, "one number for all synapses"),
        ({"w_max": 0.4}, "w_min ≤ w ≤ w_max"),
        ({"eta_plus": np.zeros(3)}, r"shape \(2, 3\)"),
        ({"eta_minus": 2}, "between 0 and 1"),
        ({"dt_ms": 0}, "positive"),
    ],
)
def test_what_the_chip_cannot_learn_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        on_chip_stdp(np.full((2, 3), 0.5), **changes)
