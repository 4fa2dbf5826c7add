import json
import subprocess
import sys

import numpy as np
import pytest
from typer.testing import CliRunner

from lava_rsnn import Recipe, dataset_from_traces, train
from lava_rsnn.analysis import LAYER_NAMES, Traces, Wiring, five_layers, read_traces, read_wiring
from lava_rsnn.cli import app

GENERATOR = np.random.default_rng(0)
WEIGHTS, INPUT, READOUT = (GENERATOR.normal(size=shape) for shape in [(40, 40), (40, 3), (2, 40)])


def run(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False).stdout


def test_info_prints_the_shape_as_it_was_read(tmp_path):
    np.save(tmp_path / "a.npy", np.ones((38, 256)))
    assert "38 steps × 256 neurons" in run("info", tmp_path / "a.npy")
    assert "38 neurons × 256 steps" in run("info", tmp_path / "a.npy", "--axes", "neuron,step")


def test_info_counts_spikes_silence_and_labels(tmp_path):
    (tmp_path / "a.csv").write_text("trial,neuron,time,kind\n0,0,5,[red]\n0,2,6,[red]\n1,,,=1+1\n")
    arguments = ("info", tmp_path / "a.csv", "--duration", 100, "--labels", "kind")
    facts = json.loads(run(*arguments, "--json"))
    assert [facts[f"n_{name}"] for name in ("trials", "neurons", "spikes")] == [2, 3, 2]
    assert (facts["n_silent_trials"], facts["n_silent_neurons"]) == (1, 1)
    assert (facts["silent_share"], facts["rate_hz"]) == pytest.approx((4 / 6, 2 / 0.6))
    assert "=1+1 (1), [red] (1)" in run(*arguments)


def test_info_opens_matrices_and_graphs(tmp_path, shared_data):
    np.save(tmp_path / "a.npy", 1 - np.eye(4))
    assert "distance matrix" in run("info", tmp_path / "a.npy")
    graph = shared_data / "nir_braille/braille_noDelay_bias_zero.nir"
    assert json.loads(run("info", graph, "--json"))["n_neurons"] == 38
    assert len(json.loads(run("layers", graph, "--json"))["L3"]) == 4


def test_layers_are_the_same_from_a_trace_file_and_from_arrays(tmp_path):
    wiring = Wiring.from_weights(WEIGHTS, INPUT, READOUT)
    Traces.from_raster(np.ones((1, 1, 40)), wiring=wiring).save(tmp_path / "a.h5")
    for name, array in {"w": WEIGHTS, "in": INPUT, "out": READOUT}.items():
        np.save(tmp_path / name, array)
    ends = ("--input-weights", tmp_path / "in.npy", "--readout-weights", tmp_path / "out.npy")
    expected = five_layers(WEIGHTS, INPUT, READOUT)
    for arguments in [(tmp_path / "a.h5",), (tmp_path / "w.npy", *ends)]:
        found = json.loads(run("layers", *arguments, "--json"))
        assert [found[name] for name in LAYER_NAMES] == [expected[n].tolist() for n in LAYER_NAMES]
    assert " ".join(map(str, expected.l3)) in run("layers", tmp_path / "a.h5")
    assert "give --input-weights" in run("layers", tmp_path / "w.npy")


def test_layers_hold_no_neuron_that_never_fires(tmp_path):
    raster = np.ones((2, 1, 40))
    raster[..., ::2] = 0
    traces = Traces.from_raster(raster, wiring=Wiring.from_weights(WEIGHTS, INPUT, READOUT))
    traces.save(tmp_path / "a.h5")
    found = json.loads(run("layers", tmp_path / "a.h5", "--json"))
    expected = five_layers(traces.wiring, live=traces.live)
    assert [found[name] for name in LAYER_NAMES] == [expected[n].tolist() for n in LAYER_NAMES]
    assert {neuron % 2 for name in LAYER_NAMES for neuron in found[name]} == {1}
    assert read_wiring(traces).live.tolist() == traces.live.tolist()
    assert read_traces(np.ones((2, 1, 40)), weights=traces).wiring.live is None


def test_a_network_file_gives_its_weights(tmp_path):
    stimuli = Traces.from_raster(GENERATOR.poisson(0.2, (40, 30, 8)), labels=np.arange(40) % 2)
    network = train("frozen", dataset_from_traces(stimuli), Recipe(network={"neurons": 40})).network
    network.save(tmp_path / "network.h5")
    expected = network.layers().l3.tolist()
    assert json.loads(run("layers", tmp_path / "network.h5", "--json"))["L3"] == expected
    assert json.loads(run("info", tmp_path / "network.h5", "--json"))["n_neurons"] == 40
    np.save(tmp_path / "a.npy", np.ones((2, 3, 40)))
    assert "input known" in run("info", tmp_path / "a.npy", "--weights", tmp_path / "network.h5")


def test_a_bad_file_ends_in_one_line_without_loading_lava_or_torch(tmp_path):
    (tmp_path / "a.csv").write_text("trial,neuron,time\n0,100000000000,1\n")
    script = (
        "import sys; sys.modules.update(torch=None, lava=None); "
        "from lava_rsnn.cli import main; main()"
    )
    command = [sys.executable, "-c", script, "info", "a.csv"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith("Error: a.csv: ")
    assert result.stderr.count("\n") == 1


def test_info_describes_features_and_units(tmp_path):
    np.savez(
        tmp_path / "a.npz",
        x=WEIGHTS[:, :7],
        labels=np.arange(40) % 2,
        stimulus_ids=np.arange(40) // 4,
    )
    shown = run("info", tmp_path / "a.npz")
    assert all(
        part in shown for part in ["features  7", "0 (20), 1 (20)", "10 stimuli, with repeats"]
    )
    (tmp_path / "a.csv").write_text("neuron,area,time_ms\n0,IT,5\n1,V4,6\n2,IT,170\n")
    assert "area: IT (2), V4 (1)" in run("info", tmp_path / "a.csv")
    flags = "--units", "area=IT", "--window", 100, "--crop", "-50,80", "--json"
    facts = json.loads(run("info", tmp_path / "a.csv", *flags))
    assert [facts[name] for name in ("n_trials", "n_neurons", "n_spikes", "duration_ms")] == [
        1,
        2,
        1,
        130,
    ]
