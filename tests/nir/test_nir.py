import json
from collections import defaultdict
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import nir
import numpy as np
import pytest
from typer.testing import CliRunner

from lava_rsnn import (
    Recipe,
    as_traces,
    load_dataset,
    nir_input,
    nir_populations,
    read_network,
    read_nir,
    to_nir,
    train,
    write_nir,
)
from lava_rsnn.analysis import (
    LAYER_NAMES,
    FlatGraph,
    InputError,
    compare,
    five_layers,
    read_traces,
    read_wiring,
)
from lava_rsnn.cli import app
from lava_rsnn.processes import Spikes

DT_S = 1e-3


def euler(graph, order, raster, dt_s):
    """NIR's equations, node by node. A node later in `order` is heard as it was a step ago."""
    size = {name: int(node.output_type["output"][0]) for name, node in graph.nodes.items()}
    out, current, voltage = ({name: np.zeros(n) for name, n in size.items()} for _ in range(3))
    record, heard = {name: [] for name in order}, defaultdict(list)
    for out["input"] in raster:
        for name in order:
            node, x = graph.nodes[name], sum(out[a] for a, b in graph.edges if b == name)
            if isinstance(node, nir.Input | nir.Output):
                out[name] = x
                continue
            if isinstance(node, nir.Delay):
                heard[name].insert(0, x)
                steps = enumerate(np.rint(node.delay / dt_s).astype(int))
                out[name] = np.array(
                    [heard[name][d][i] if d < len(heard[name]) else 0 for i, d in steps]
                )
                continue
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


@pytest.fixture(scope="module")
def default_network():
    """But smaller, and with some neurons that never fire."""
    small = {"network.neurons": 100, "stdp.presentations": 100, "network.homeostasis_speed": 0}
    network = train("hrsnn", load_dataset("digits"), Recipe().changed(small)).network
    assert not network.wiring.live.all()
    return network


def delayed(network, seed=0):
    steps = np.random.default_rng(seed).integers(0, 4, network.circuit.weights.nnz)
    return replace(network, circuit=replace(network.circuit, delays_ms=steps))


@pytest.mark.parametrize("dt_ms", [None, 0.1])
@pytest.mark.parametrize("seed", range(3))
def test_a_round_trip_keeps_every_spike(make_network, stimuli, tmp_path, seed, dt_ms):
    network = delayed(make_network(seed), seed) if seed else make_network()
    write_nir(network, tmp_path / "a.nir", dt_ms)
    again = read_nir(tmp_path / "a.nir")
    np.testing.assert_array_equal(again.run(stimuli).to_raster(), network.run(stimuli).to_raster())
    np.testing.assert_array_equal(again.predict(stimuli), network.predict(stimuli))
    assert (again.model, again.circuit.dt_ms) == ("hrsnn", 1)


def test_an_exported_graph_fires_the_same_under_euler_steps(make_network, stimuli):
    network, first = delayed(make_network()), stimuli[[0]]
    flat = FlatGraph(to_nir(network))
    graph = nir.NIRGraph(flat.nodes, list(flat.flow.edges), type_check=False)
    stages = "delay", "linear", "rnn.input", "rnn.delay", "rnn.w_rec", "rnn.lif"
    order = [name for stage in stages for name in flat.nodes if name.startswith(stage)]
    found = euler(graph, order, first.to_raster()[0], DT_S)
    np.testing.assert_array_equal(found["rnn.lif"], network.run(first).to_raster()[0])


@pytest.mark.parametrize("framework", [None, "snntorch", "norse"])
@pytest.mark.parametrize("labels", [range(10), [*"abcdefghi", "é"]])
def test_stimuli_and_classes_mean_the_same_after_a_round_trip(
    default_network, tmp_path, framework, labels
):
    network = default_network.with_classes(labels)
    write_nir(network, tmp_path / "a.nir", framework=framework)
    again, raster = read_nir(tmp_path / "a.nir"), load_dataset("digits").spikes[:20].to_raster()
    assert (again.circuit.dt_ms, again.input_dt_ms) == (network.circuit.dt_ms, 1)
    np.testing.assert_array_equal(again.run(raster).to_raster(), network.run(raster).to_raster())
    assert again.classify(raster).tolist() == network.classify(raster).tolist()
    np.testing.assert_array_equal(nir_input(again, raster), nir_input(network, raster))


@pytest.mark.parametrize("framework", [None, "snntorch"])
def test_a_network_and_its_export_have_the_same_layers(default_network, tmp_path, framework):
    write_nir(default_network, path := tmp_path / "a.nir", framework=framework)
    expected, again = default_network.layers(), read_nir(path)
    printed = json.loads(CliRunner().invoke(app, ["layers", str(path), "--json"]).stdout)
    for found in again.layers(), five_layers(read_wiring(path)), printed:
        for name in LAYER_NAMES:
            assert list(found[name]) == list(expected[name]) != []

    digits = load_dataset("digits")
    ours, imported = (each.record(digits, digits.test[:30]) for each in (default_network, again))
    by_weights = read_traces(
        default_network.run(digits.spikes[digits.test[:30]]).to_raster(),
        dt_ms=ours.dt_ms,
        weights=path,
    )
    for theirs in imported, by_weights:
        assert compare([ours, theirs], layer="L3").pairs[0].rtd.value == 0


def test_a_graph_of_release_0_1_is_read_whole():
    """The figures are those of the network that it was written from."""
    path = Path(__file__).parents[1] / "fixtures" / "graph_v1.nir"
    network = read_nir(path)
    raster = np.arange(4 * 60 * 64).reshape(4, 60, 64) ** 2 % 101 < np.c_[[4, 8, 12, 16]][:, None]
    _, step, neuron = network.run(raster).events()
    assert (len(step), (step * neuron).sum()) == (156, 59641)
    assert network.predict(raster).tolist() == [1, 8, 3, 8]
    assert (network.circuit.dt_ms, network.input_dt_ms, network.data.name) == (1, 1, "digits")
    assert five_layers(read_wiring(path)).l5.tolist() == network.layers().l5.tolist()


def test_an_approximated_network_is_refitted_and_the_cost_is_reported(tmp_path):
    digits = load_dataset("digits")
    changes = {"winner_take_all": True, "refractory_ms": 4, "neurons": 100, "group_size": 10}
    trained = train("frozen", digits, Recipe.parse({"network": changes}))
    trained.network.save(tmp_path / "a.h5")
    flags = ["export", str(tmp_path / "a.h5"), "--target", "nir", "--approximate"]
    printed = CliRunner().invoke(app, flags).stdout

    accuracy = nir.read(tmp_path / "a.nir").metadata["lava_rsnn"]["accuracy"]
    predicted = read_nir(tmp_path / "a.nir").classify(digits.spikes[digits.test])
    assert np.mean(predicted == digits.labels[digits.test]) == accuracy["refitted"]
    assert accuracy["original"] == trained.fit.test_accuracy
    assert accuracy["refitted"] > accuracy["approximated"] + 0.03
    assert all(f"{each:.1%}" in printed for each in accuracy.values())


@pytest.mark.parametrize(
    ("changes", "options", "message"),
    [
        ({}, {"framework": "sinabs"}, "snntorch or norse, not 'sinabs'"),
        ({}, {"framework": "snntorch", "dt_ms": 1}, "steps of 0.1 ms"),
        ({"delays_ms": 1}, {"framework": "norse"}, r"recurrent_delays_ms = \[0\]"),
        ({}, {"framework": "norse"}, "reset to their rest"),
    ],
)
def test_what_a_framework_would_run_differently_is_refused(make_network, changes, options, message):
    network = make_network()
    with pytest.raises(InputError, match=message):
        to_nir(replace(network, circuit=replace(network.circuit, **changes)), **options)


@pytest.mark.parametrize("seed", range(3))
def test_delays_before_and_after_weights_and_in_a_loop_fire_as_under_euler_steps(seed):
    rng = np.random.default_rng(seed)

    def delay(n):
        return nir.Delay(rng.integers(0, 5, n) * DT_S)

    def linear(n_out, n_in):
        return nir.Linear(rng.normal(0.4, 0.6, (n_out, n_in)))

    first, second = (population("CubaLIF", n, rng) for n in (9, 4))
    graph = graph_of(delay(5), linear(9, 5), delay(9), first, delay(9), linear(4, 9), second)
    graph.nodes |= {"wait": delay(9), "loop": nir.Linear(rng.normal(0, 0.4, (9, 9)))}
    graph.edges += [("d", "wait"), ("wait", "loop"), ("loop", "d")]
    assert_runs_as_euler(graph, ["wait", "loop", *"abcdefg"], rng.random((80, 5)) < 0.3, DT_S)


def test_connections_that_skip_layers_are_lined_up(rng):
    sizes = pairwise([5, 9, 6, 4])
    graph = graph_of(*(x for m, n in sizes for x in (affine(n, m, rng), population("LIF", n, rng))))
    graph.nodes |= {"far": affine(4, 5, rng), "near": affine(4, 9, rng)}
    graph.edges += [("input", "far"), ("far", "f"), ("b", "near"), ("near", "f")]
    assert_runs_as_euler(graph, [*"abcde", "far", "near", "f"], rng.random((80, 5)) < 0.3, DT_S)


@pytest.mark.parametrize("axes", [(), (1,), (7, 30)])
def test_loose_shapes_and_tensors_mean_what_exact_arrays_do(rng, stimuli, saved, axes):
    import torch

    first, loop, values = affine(6, 5, rng), affine(6, 6, rng), (0.005, 3.0, 0.1, 1.0)
    exact = graph_of(first, nir.LIF(*(np.full(6, value) for value in values)), recurrent=loop)
    nodes = exact.nodes | {
        "input": nir.Input(np.array([*axes, 5])),
        "a": nir.Affine(torch.tensor(first.weight)[None], torch.tensor(first.bias)),
        "b": nir.LIF(*torch.tensor(values, dtype=float)),
        "output": nir.Output(np.array([*axes, 6])),
    }
    loose = nir.NIRGraph(nodes, exact.edges, type_check=False)
    path = saved(loose)
    nodes["a"].weight = nn_parameter = torch.nn.Parameter(nodes["a"].weight)
    expected = read_nir(exact, 1).run(stimuli).to_raster()
    assert expected.any()
    for source in loose, path:
        np.testing.assert_array_equal(read_nir(source, 1).run(stimuli).to_raster(), expected)
        np.testing.assert_array_equal(read_wiring(source).weights.toarray(), loop.weight)
    assert nodes["a"].weight is nn_parameter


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
        (nir.Delay(np.full(3, -0.002)), 1, "delays of 'a' must be finite, and 0 or more"),
        (nir.Delay(np.full(3, 2.0)), 1, "from 0 to 1,000 steps"),
        (nir.Threshold(np.ones(3)), 1, "'a' is of the type Threshold"),
        (nir.LI(np.ones(3), np.ones(3), np.zeros(3)), 1, "must come last"),
    ],
)
def test_a_graph_that_cannot_be_run_is_refused(rng, extra, dt_ms, message):
    with pytest.raises(InputError, match=message):
        read_nir(graph_of(extra, population("LIF", 3, rng)), dt_ms)


@pytest.mark.parametrize(
    ("node", "edges", "message"),
    [
        (nir.Delay(np.full(3, DT_S)), [("input", "x"), ("x", "b")], "with several delays"),
        (nir.Linear(np.ones((4, 3))), [("input", "x"), ("x", "b")], "sizes differ: 3, 4"),
        (nir.Linear(np.ones((3, 3))), [("a", "x"), ("x", "a")], "loop that has no neurons"),
        (nir.Linear(np.ones((3, 3))), [("x", "b")], "Nothing leads to the node 'x'"),
        (nir.Linear(np.ones((3, 3))), [("a", "y")], "'y', and there is no such node"),
    ],
)
def test_wiring_that_cannot_be_run_is_refused(rng, node, edges, message):
    graph = graph_of(affine(3, 3, rng), population("LIF", 3, rng))
    graph.nodes["x"] = node
    graph.edges += edges
    with pytest.raises(InputError, match=message):
        read_nir(graph, 1)


def test_a_bias_behind_a_delay_is_declared(rng):
    graph = graph_of(affine(3, 3, rng), nir.Delay(np.full(3, DT_S)), population("LIF", 3, rng))
    with pytest.warns(UserWarning, match="bias of 'a' acts from the first step"):
        read_nir(graph, 1)


def test_another_kind_of_file_is_refused(make_network, tmp_path):
    make_network().save(tmp_path / "a.h5")
    with pytest.raises(InputError, match="not a NIR graph"):
        read_nir(tmp_path / "a.h5")


def test_a_refractory_period_is_refused_or_declared(make_network, tmp_path):
    network = make_network(refractory_ms=2)
    with pytest.raises(InputError, match="NIR has no refractory period"):
        to_nir(network)
    with pytest.warns(UserWarning, match="not refitted"):
        assert "inhibition" in to_nir(network, approximate=True).metadata["lava_rsnn"]["changes"]
    with pytest.raises(InputError, match="give `dataset`"):
        write_nir(network, tmp_path / "a.nir", approximate=True)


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
