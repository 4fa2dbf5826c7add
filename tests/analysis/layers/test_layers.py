import networkx
import numpy as np
import pytest
from scipy import sparse

from lava_rsnn.analysis import LAYER_NAMES, InputError, five_layers, thread_map


def random_weights(n, density, seed=0):
    rng = np.random.default_rng(seed)
    return (rng.random((n, n)) < density) * rng.normal(size=(n, n))


def chain(n):
    return np.eye(n, k=-1)


def as_lists(layers):
    return [layers[name].tolist() for name in LAYER_NAMES]


@pytest.mark.parametrize(
    "weights",
    [
        random_weights(80, 0.5),
        random_weights(80, 0.02),
        np.sign(random_weights(80, 0.08)),
        2.0 ** np.round(random_weights(80, 1)) * (random_weights(80, 0.1, seed=1) != 0),
        random_weights(80, 0.1) ** 5,
    ],
    ids=["dense", "disconnected", "equal weights", "equal paths", "wide range"],
)
def test_centrality_agrees_with_networkx(weights):
    layers = five_layers(weights)
    expected = networkx.betweenness_centrality(layers.graph(), weight="length")
    np.testing.assert_allclose(layers.centrality, list(expected.values()), atol=1e-12)
    assert (thread_map(five_layers, [weights])[0].centrality == layers.centrality).all()


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("ends", [(range(10), range(90, 100)), (np.ones(101), np.ones(101))])
def test_a_planted_bridge_lands_in_the_bottleneck(seed, ends):
    community = np.arange(101) // 50
    joined = (community[:, None] == community) | (community[:, None] == 2) | (community == 2)
    assert 100 in five_layers(random_weights(101, 0.3, seed) * joined, *ends).l3


def test_a_chain_is_read_from_its_input_to_its_readout():
    layers = five_layers(chain(5), [0], [4], layer_share=0.2)
    assert as_lists(layers) == [[0], [1], [2], [3], [4]]
    assert (layers.connections == chain(5)).all()
    assert list(layers.graph().edges) == [(0, 1), (1, 2), (2, 3), (3, 4)]


def test_skip_connections_are_all_but_those_to_the_same_or_the_next_layer():
    weights = chain(5)
    weights[4, 0] = 0.01
    skips = five_layers(weights, [0], [4], layer_share=0.2).skip_connections
    assert np.argwhere(skips).tolist() == [[4, 0]]


@pytest.mark.parametrize("strong", [5, -5])
def test_a_strong_synapse_of_either_sign_is_a_short_edge(strong):
    weights = np.zeros((4, 4))
    weights[1, 0] = weights[2, 0] = 1
    weights[3, 1], weights[3, 2] = np.sign(strong), strong
    assert five_layers(weights).l3.tolist() == [2]


def test_unreachable_neurons_rank_last():
    weights = sparse.block_diag([np.zeros((3, 3)), chain(5)])
    assert as_lists(five_layers(weights, [3], [7])) == [[3], [4], [5], [6], [7]]


@pytest.mark.parametrize("weights", [random_weights(120, 0.3), random_weights(120, 0.02) != 0])
def test_renumbering_the_neurons_does_not_change_the_layers(weights):
    order = np.random.default_rng(1).permutation(120)
    inputs, outputs = np.arange(120) < 10, np.arange(120) % 7 + 1.0
    renumbered = five_layers(weights[order][:, order], inputs[order], outputs[order])
    restored = [sorted(order[layer]) for layer in as_lists(renumbered)]
    assert restored == as_lists(five_layers(weights, inputs, outputs))


def test_every_form_of_input_and_readout_gives_the_same_layers():
    weights, mask = random_weights(50, 0.2), np.arange(50) < 4
    matrix = -np.outer(mask, [1, 2, 3])
    expected = as_lists(five_layers(weights, [0, 1, 2, 3], [0, 1, 2, 3]))
    for form in (mask, 0.5 * mask, matrix, sparse.csr_matrix(matrix)):
        assert as_lists(five_layers(sparse.coo_array(weights), form, form.T)) == expected


def test_projections_that_reach_every_neuron_are_cut_to_their_strongest_tenth():
    strength = np.arange(1.0, 101)
    layers = five_layers(random_weights(100, 0.2), strength, strength[::-1])
    assert (layers.l1.tolist(), layers.l5.tolist()) == (list(range(90, 100)), list(range(10)))
    assert len(np.unique(as_lists(layers))) == 50


def test_the_bottleneck_needs_no_input_or_readout():
    layers = five_layers(random_weights(100, 0.2))
    assert [len(layer) for layer in as_lists(layers)] == [0, 0, 10, 0, 0]
    assert layers["l3"].tolist() == sorted(np.argsort(-layers.centrality)[:10])


def test_only_the_strongest_synapses_are_kept_and_the_weights_are_left_alone():
    weights = sparse.csr_array(np.array([[9, 1, 3], [-2, 9, 1e-320], [-7, -1, 9]]))
    kept = five_layers(weights, synapse_share=0.4).synapses
    assert kept.toarray().tolist() == [[0, 0, 1.5], [0, 0, 0], [-1.75, 0, 0]]
    assert weights.nnz == 9


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"weights": np.ones((2, 3))}, "square"),
        ({"weights": np.eye(5)}, "no synapse"),
        ({"weights": np.full((5, 5), np.nan)}, "NaN"),
        ({"encoding": [5]}, "from 0 to 4"),
        ({"encoding": [1, 1, 0, 0, 0]}, "mask as booleans"),
        ({"encoding": np.full(5, np.nan)}, "encoding strengths must be"),
        ({"decoding": np.ones((5, 2))}, r"\(outputs, 5\)"),
        ({"synapse_share": 0}, "synapse share"),
        ({"layer_share": 0.5}, "layer share"),
    ],
)
def test_bad_input_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        five_layers(**{"weights": chain(5)} | arguments)


def test_an_unknown_layer_is_refused():
    with pytest.raises(InputError, match="no layer L6"):
        five_layers(chain(5))["L6"]


def random_network(seed, n=60):
    rng = np.random.default_rng(seed)
    return rng.normal(size=(n, n)), rng.normal(size=(n, 9)), rng.normal(size=(4, n))


def members(layers):
    return [layers[name].tolist() for name in ("L1", "L2", "L3", "L4", "L5")]


@pytest.mark.parametrize("seed", range(3))
def test_folding_thresholds_into_the_weights_changes_no_layer(seed):
    weights, inputs, readout = random_network(seed)
    gain = np.random.default_rng(9).lognormal(0, 2, (60, 1))
    folded = five_layers(gain * weights, gain * inputs, readout)
    assert members(folded) == members(five_layers(weights, inputs, readout))


def test_the_projection_with_the_largest_weights_is_not_handed_the_bottleneck():
    weights = abs(random_network(0, 200)[0])
    weights[:, 160:] *= -20
    weights[160:] *= 20
    assert np.mean(five_layers(weights).l3 >= 160) < 0.5


def test_no_neuron_that_never_fires_is_in_a_layer():
    network, live = random_network(0), np.ones(60, bool)
    live[np.concatenate(members(five_layers(*network)))] = False
    assert all(live[each].all() and each for each in members(five_layers(*network, live=live)))
