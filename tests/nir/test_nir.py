from itertools import pairwise

import nir
import numpy as np
import pytest

from lava_rsnn import as_traces, nir_populations, read_network, read_nir, to_nir, write_nir
from lava_rsnn.analysis import InputError, five_layers
from lava_rsnn.processes import Spikes

DT_S = 1e-3


def euler(graph, order, raster, dt_s):
    """NIR's equations, node by node. A node later in `order` is heard as it was a step ago."""
    size = {name: int(node.output_type["output"][0]) for name, node in graph.nodes.items()}
    out, current, voltage = ({name: np.zeros(n) for name, n in size.items()} for _ in range(3))
    record = {name: [] for name in order}
    for out["input"] in raster:
        for name in order:
            node, x = graph.nodes[name], sum(out[a] for a, b in graph.edges if b == name)
            if isinstance(node, nir.Linear | nir.Affine):
                out[name] = node.weight @ x + getattr(node, "bias", 0)
                continue
            if isinstance(node, nir.CubaLIF):
                x = current[name] = current[name] + dt_s / node.tau_syn * (
                    node.w_in * x - current[name]
                )
            tau = node.tau if isinstance(node, nir.LIF) else node.tau_mem
            v = voltage[name] + dt_s / tau * (node.v_leak - voltage[name] + node.r * x)
            out[name] = v > node.v_threshold
            voltage[name] = np.where(out[name], node.v_reset, v)
            record[name].append(out[name])
    return {name: np.array(steps) for name, steps in record.items() if steps}


def assert_runs_as_euler(graph, order, raster, dt_s):
    found = read_nir(graph, 1000 * dt_s).run(Spikes.from_raster([raster])).to_raster()[0]
    places = nir_populations(graph)
    for name, expected in euler(graph, order, raster, dt_s).items():
        lag, own = places[name].lag_steps, found[:, places[name].neurons]
        assert expected.any()
        assert not own[:lag].any()
        np.testing.assert_array_equal(own[lag:], expected[: len(raster) - lag])


def population(kind, n, rng):
    shared = {
        "r": rng.uniform(2, 4, n),
        "v_leak": rng.uniform(-0.2, 0.5, n),
        "v_threshold": rng.uniform(0.8, 1.2, n),
        "v_reset": rng.uniform(-0.2, 0.1, n),
    }
    taus = rng.uniform(2, 10, (2, n)) * DT_S
    return nir.LIF(taus[0], **shared) if kind == "LIF" else nir.CubaLIF(*taus, w_in=1.5, **shared)


def affine(n_out, n_in, rng):
    return nir.Affine(rng.normal(0.2, 0.5, (n_out, n_in)), rng.normal(0.05, 0.1, n_out))


def graph_of(*nodes, recurrent=None):
    """A chain of nodes named a, b, c and so on, of which b may feed back on itself."""
    named = dict(zip("abcdefgh", nodes, strict=False))
    chain = ["input", *named, "output"]
    edges = list(pairwise(chain))
    if recurrent:
        named["loop"] = recurrent
        edges += [("b", "loop"), ("loop", "b")]
    ends = {
        "input": nir.Input(nodes[0].input_type["input"]),
        "output": nir.Output(nodes[-1].output_type["output"]),
    }
    return nir.NIRGraph(named | ends, edges)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize("dt_ms", [None, 0.1])
@pytest.mark.parametrize("seed", range(3))
def test_a_round_trip_keeps_every_spike(make_network, stimuli, tmp_path, seed, dt_ms):
    network = make_network(seed)
    write_nir(network, tmp_path / "a.nir", dt_ms)
    again = read_nir(tmp_path / "a.nir")
    np.testing.assert_array_equal(again.run(stimuli).to_raster(), network.run(stimuli).to_raster())
    np.testing.assert_array_equal(again.predict(stimuli), network.predict(stimuli))
    assert (again.model, again.circuit.dt_ms) == ("hrsnn", 1)


def test_an_exported_graph_fires_the_same_under_euler_steps(make_network, stimuli):
    network, first = make_network(), stimuli[[0]]
    found = euler(to_nir(network), ["fc", "rnn.w_rec", "rnn.lif"], first.to_raster()[0], DT_S)
    np.testing.assert_array_equal(found["rnn.lif"], network.run(first).to_raster()[0])


@pytest.mark.parametrize("kind", ["LIF", "CubaLIF"])
@pytest.mark.parametrize("seed", range(3))
def test_three_layers_with_biases_fire_as_under_euler_steps(kind, seed):
    rng = np.random.default_rng(seed)
    sizes = pairwise([5, 9, 6, 4])
    nodes = [node for m, n in sizes for node in (affine(n, m, rng), population(kind, n, rng))]
    graph = graph_of(*nodes, recurrent=nir.Affine(rng.normal(0, 0.3, (9, 9)), np.full(9, 0.05)))
    assert [place.lag_steps for place in nir_populations(graph).values()] == [0, 1, 2]
    assert_runs_as_euler(graph, ["a", "loop", *"bcdef"], rng.random((80, 5)) < 0.3, DT_S)


def test_a_neuron_exactly_at_its_threshold_does_not_fire():
    one = np.ones(1)
    graph = graph_of(nir.LIF(tau=2 * DT_S * one, r=2 * one, v_leak=0 * one, v_threshold=one))
    assert_runs_as_euler(graph, ["a"], np.ones((6, 1)), DT_S)


@pytest.mark.parametrize("name", ["bias_zero", "noBias_subtract"])
def test_the_braille_graphs_run_and_can_be_layered_and_saved(shared_data, rng, tmp_path, name):
    path = shared_data / "nir_braille" / f"braille_noDelay_{name}.nir"
    raster = rng.random((256, 12)) < 0.05
    order = ["fc1", "lif1.w_rec", "lif1.lif", "fc2", "lif2"]
    assert_runs_as_euler(nir.read(path), order, raster, 1e-4)

    read_nir(path).save(tmp_path / "braille.h5")
    network, stimulus = read_network(tmp_path / "braille.h5"), Spikes.from_raster([raster])
    outputs = nir_populations(path)["lif2"].neurons
    counts = network.run(stimulus).window_counts(1)[0, 0, outputs]
    assert network.predict(stimulus) == counts.argmax()
    assert as_traces(network.run(stimulus), network.circuit.dt_ms).duration_ms == pytest.approx(
        25.6
    )
    wiring = network.wiring
    assert set(five_layers(wiring.weights, wiring.encoding, wiring.decoding).l5) <= set(outputs)


@pytest.mark.parametrize("integrates", [False, True])
def test_a_linear_output_predicts_what_the_graph_sums_to(rng, tmp_path, integrates):
    last, r = affine(3, 6, rng), np.array([1.0, 2, 3]) if integrates else np.ones(3)
    nodes = [affine(6, 5, rng), population("LIF", 6, rng), last, *[nir.I(r)] * integrates]
    read_nir(graph_of(*nodes), 1).save(tmp_path / "network.h5")
    network = read_network(tmp_path / "network.h5")
    stimuli = Spikes.from_raster(rng.random((4, 80, 5)) < 0.3)
    spikes = network.run(stimuli).to_raster()
    assert spikes.any()
    expected = (r * (spikes @ last.weight.T + last.bias)).mean(axis=1)
    np.testing.assert_allclose(network.readout.scores(network.states(stimuli)), expected, atol=1e-5)


def test_an_output_that_does_not_spike_becomes_the_readout_with_a_warning(rng):
    last = affine(3, 6, rng)
    leaky = nir.LI(np.full(3, 0.01), np.ones(3), np.zeros(3))
    with pytest.warns(UserWarning, match="'d' does not spike"):
        network = read_nir(graph_of(affine(6, 5, rng), population("LIF", 6, rng), last, leaky), 1)
    np.testing.assert_array_equal(network.readout.weights, last.weight)


@pytest.mark.parametrize(
    ("extra", "dt_ms", "message"),
    [
        (nir.Scale(np.ones(3)), None, "give dt_ms"),
        (nir.Scale(np.ones(3)), 50, "at least the step of 50 ms"),
        (nir.Scale(np.full(3, np.nan)), 1, "finite"),
        (nir.Delay(np.full(3, 0.002)), 1, "'a' is a delay"),
        (nir.IF(np.ones(3), np.ones(3)), 1, "'a' is of the type IF"),
        (nir.LI(np.ones(3), np.ones(3), np.zeros(3)), 1, "must come last"),
    ],
)
def test_a_graph_that_cannot_be_run_is_refused(rng, extra, dt_ms, message):
    with pytest.raises(InputError, match=message):
        read_nir(graph_of(extra, population("LIF", 3, rng)), dt_ms)


def test_a_connection_that_skips_a_layer_is_refused(rng):
    graph = graph_of(population("LIF", 3, rng), population("LIF", 3, rng))
    graph.edges.append(("input", "b"))
    with pytest.raises(InputError, match="'b' hears layers at different depths"):
        read_nir(graph, 1)


def test_another_kind_of_file_is_refused(make_network, tmp_path):
    make_network().save(tmp_path / "a.h5")
    with pytest.raises(InputError, match="not a NIR graph"):
        read_nir(tmp_path / "a.h5")


def test_a_refractory_period_is_refused_or_declared(make_network):
    network = make_network(refractory_ms=2)
    with pytest.raises(InputError, match="NIR has no refractory period"):
        to_nir(network)
    assert "inhibition" in to_nir(network, approximate=True).metadata["lava_rsnn"]["changes"]


def test_a_nested_recurrent_graph_runs_as_the_flat_one(rng, stimuli):
    first, neurons, loop = affine(6, 5, rng), population("CubaLIF", 6, rng), affine(6, 6, rng)
    ends = {"input": nir.Input(np.array([6])), "output": nir.Output(np.array([6]))}
    edges = [("input", "lif"), ("lif", "loop"), ("loop", "lif"), ("lif", "output")]
    nested = graph_of(first, nir.NIRGraph(ends | {"lif": neurons, "loop": loop}, edges))
    flat = graph_of(first, neurons, recurrent=loop)
    rasters = [read_nir(graph, 1).run(stimuli).to_raster() for graph in (nested, flat)]
    assert list(nir_populations(nested)) == ["b.lif"]
    np.testing.assert_array_equal(*rasters)


def test_the_deepest_of_several_outputs_gives_the_prediction(rng):
    graph = graph_of(population("LIF", 6, rng), affine(3, 6, rng), population("LIF", 3, rng))
    graph.nodes["probe"] = nir.Output(np.array([6]))
    graph.edges.append(("a", "probe"))
    network = read_nir(graph, 1)
    assert network.decoder.neurons.tolist() == [6, 7, 8]
    np.testing.assert_array_equal(network.readout.weights, np.eye(3))
