import json
import sys
from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest

from lava_rsnn import (
    Recipe,
    as_traces,
    export_loihi,
    load_dataset,
    quantise,
    read_loihi_network,
    read_nir,
    train,
    write_fit,
)
from lava_rsnn.analysis import InputError, read_traces
from lava_rsnn.cli import main
from lava_rsnn.loihi.reference import simulate_fixed
from lava_rsnn.processes import Spikes, simulate
from lava_rsnn.report.fit_page import answer


@pytest.fixture
def command(monkeypatch, capsys):
    def run(*arguments):
        monkeypatch.setattr(sys, "argv", ["lava-rsnn", "export", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, "".join(capsys.readouterr())

    return run


@pytest.fixture
def network_file(digits_network, tmp_path):
    digits_network.save(tmp_path / "seed0.h5")
    return tmp_path / "seed0.h5"


def test_the_command_writes_a_checked_fit_report(lava, command, network_file, tmp_path):
    code, output = command(network_file, "--target", "loihi2", "--classes", 2, "--check", 1)
    assert code == 0
    assert "spikes match the integer reference" in output
    folder = tmp_path / "seed0-loihi2"
    record = json.loads((folder / "fit.json").read_text())
    accuracy = record["accuracy"]
    assert accuracy["refitted"] > accuracy["floating_point"] - 0.03 > 0.8
    assert record["lava_check"]["differing"] == 0 < record["lava_check"]["spikes"]
    assert [each["rtd"] < each["chance"] / 2 for each in record["rtd"]] == [True] * 3
    assert sum(each["neurons"] for each in record["classes"]) == 60
    assert all(width["used"] <= width["available"] for width in record["bits"].values())
    assert record["estimated_cores"] == 2
    assert f"{record['synaptic_operations_per_stimulus']:,.0f}" in (folder / "fit.html").read_text()

    digits = load_dataset("digits")
    predicted = read_loihi_network(folder / "loihi.h5").predict(digits.spikes[digits.test])
    assert np.mean(predicted == digits.classes[digits.test]) == accuracy["refitted"]
    assert read_traces(folder / "fixed_point.h5").n_trials == len(digits.test)


def test_a_default_network_keeps_its_accuracy_and_its_spikes_on_lava(lava):
    digits, small = load_dataset("digits"), {"network.neurons": 100, "stdp.presentations": 200}
    trained = train("hrsnn", digits, Recipe().changed(small))
    fit = export_loihi(trained.network, classes=1)
    assert fit.check.differing == 0 < fit.check.spikes
    assert fit.accuracy.floating_point == trained.fit.test_accuracy
    assert min(fit.accuracy.fixed_point, fit.accuracy.refitted) > trained.fit.test_accuracy - 0.03
    assert fit.network.circuit.dt_ms == trained.network.circuit.dt_ms
    assert fit.network.circuit.delays.max() == trained.network.circuit.delay_steps.max() > 0
    assert fit.network.classes.tolist() == list(range(10))


def test_no_stimulus_is_simulated_twice(digits_network, monkeypatch):
    counts = Counter()

    def counted(simulate):
        def run(circuit, stimuli):
            counts[simulate] += len(stimuli)
            return simulate(circuit, stimuli)

        return run

    for function in simulate, simulate_fixed:
        monkeypatch.setattr(f"lava_rsnn.loihi.fit.{function.__name__}", counted(function))
    digits = load_dataset("digits", augmentation={"drop": 0.1, "readout_stimuli": 2700})
    digits = digits.with_split(digits.train, digits.validation, digits.test[::-1])
    fit = export_loihi(digits_network, digits, check=0)
    assert counts == {simulate: 450, simulate_fixed: 1797 + (1797 - 450)}

    test = np.sort(digits.test)
    unchanged = replace(fit.network, readout=digits_network.readout)
    right = unchanged.predict(digits.spikes[test]) == digits.classes[test]
    assert fit.accuracy.fixed_point == right.mean()
    for traces, network in zip(fit.traces, (digits_network, fit.network), strict=True):
        expected = as_traces(network.run(digits.spikes[test]))
        np.testing.assert_array_equal(traces.time_ms, expected.time_ms)


def test_data_of_other_classes_are_refused(digits_network):
    with pytest.raises(InputError, match=r"classes \['a', .* but digits has \[0, 1,"):
        export_loihi(digits_network.with_classes(list("abcdefghij")))


def test_the_example_study_has_steps_of_1_ms_and_no_delays(digits_network):
    assert (digits_network.circuit.dt_ms, digits_network.circuit.delays_ms) == (1, None)


def test_without_lava_the_report_says_what_was_not_checked(digits_network, monkeypatch, tmp_path):
    for module in ("loihi.fit", "report.fit_page"):
        monkeypatch.setattr(f"lava_rsnn.{module}.has_lava", lambda: False)
    fit = export_loihi(replace(digits_network, model="<b>"))
    page = write_fit(fit, tmp_path).read_text()
    assert "Not checked on Lava" in page
    assert "pip install" in page
    assert "<b>" not in page


def test_a_mismatch_on_lava_is_reported(digits_network, monkeypatch):
    def silent(circuit, stimuli, on_chip, track):
        return Spikes.from_raster(np.zeros((len(stimuli), 1, circuit.n_neurons)))

    monkeypatch.setattr("lava_rsnn.loihi.fit.has_lava", lambda: True)
    monkeypatch.setattr(
        "lava_rsnn.loihi.network.stock_lava", lambda: SimpleNamespace(simulate_on_lava=silent)
    )
    fit = export_loihi(digits_network)
    assert fit.check.differing == fit.check.spikes > 0
    assert "DIFFER" in answer(fit)[-1]


def test_a_network_that_would_overflow_is_scaled_down(digits_network):
    circuit = digits_network.circuit
    sunk = np.where(circuit.targets == 0, -30.0, circuit.weights.data)
    network = replace(digits_network, circuit=circuit.with_weights(sunk))
    digits = load_dataset("digits")
    assert simulate_fixed(quantise(network).circuit, digits.spikes[:100])[1].overflowed
    assert not export_loihi(network, digits, check=0).bits.overflowed


def test_a_network_without_data_asks_for_them(digits_network):
    with pytest.raises(InputError, match="give `dataset`"):
        export_loihi(replace(digits_network, data=None))


def test_data_of_an_unnamed_kind_are_not_taken_for_digits(command, digits_network, tmp_path):
    replace(digits_network, data=None).save(tmp_path / "bare.h5")
    outcome = command(tmp_path / "bare.h5", "--target", "loihi2", "--data", tmp_path)
    assert "give --dataset" in str(outcome)


def test_the_command_writes_a_nir_graph(command, digits_network, network_file, tmp_path):
    assert command(network_file, "--target", "nir")[0] == 0
    again, stimuli = read_nir(tmp_path / "seed0.nir"), load_dataset("digits").spikes[:100]
    np.testing.assert_array_equal(again.states(stimuli), digits_network.states(stimuli))
    assert again.data == digits_network.data


@pytest.mark.parametrize(
    ("target", "name"), [("nir", "seed0.nir"), ("loihi2", "seed0-loihi2/fit.html")]
)
def test_no_file_is_replaced_unasked(command, network_file, tmp_path, target, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    code, output = command(network_file, "--target", target)
    assert (code, (tmp_path / name).read_text()) == (1, "mine")
    assert "--overwrite" in output


def test_the_network_is_never_overwritten(command, network_file):
    code, output = command(network_file, "--target", "nir", "--out", network_file, "--overwrite")
    assert code == 1
    assert "the network itself" in output


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("nir --classes 2", "--classes does not apply"),
        ("nir --dataset digits", "only with --approximate"),
        ("nir --framework keras", "--framework is snntorch or norse"),
        ("loihi2 --framework norse", "--framework does not apply"),
        ("nir --dt 0", "positive number"),
        ("loihi2 --dt 1", "--dt does not apply"),
        ("loihi2 --classes 0", "classes is 1 to 8"),
        ("loihi2 --check -1", "0 or more"),
        ("loihi2 --dataset fsdd --data nowhere", "no data folder"),
    ],
)
def test_bad_flags_end_in_one_sentence(command, network_file, flags, message):
    code, output = command(network_file, "--target", *flags.split())
    assert code == 1
    assert message in output
