"""Files of every format version must open whole in every later release."""

import json
import shutil
from collections import Counter
from hashlib import sha256
from pathlib import Path

import h5py
import numpy as np
import pytest

from lava_rsnn import dataset_from_traces, read_network, read_results
from lava_rsnn.analysis import InputError, Traces

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_a_version_1_network_opens_whole(tmp_path, pattern_dataset):
    network = read_network(FIXTURES / "network_v1.h5")
    network.save(tmp_path / "again.h5")
    with h5py.File(FIXTURES / "network_v1.h5") as old, h5py.File(tmp_path / "again.h5") as new:
        assert len(old) == 21
        np.testing.assert_equal({name: new[name][()] for name in old}, {n: old[n][()] for n in old})
        assert (dict(old.attrs) | {"format_version": 2}).items() <= dict(new.attrs).items()
    assert np.mean(network.predict(pattern_dataset.spikes) == pattern_dataset.classes) > 0.9


def test_a_version_1_network_fires_the_spikes_that_it_did():
    raster = np.random.default_rng(0).random((5, 60, 24)) < 0.1
    response = read_network(FIXTURES / "network_v1.h5").run(raster).to_raster()
    assert sha256(response).hexdigest()[:16] == "79e585373f79ddcd"  # From release 0.1.0.


def test_the_classes_of_a_version_1_network_come_out_in_the_right_order(tmp_path):
    labels = np.arange(240) % 20
    rates = np.where(np.arange(20) == labels[:, None, None], 0.6, 0.02)
    traces = Traces.from_raster(
        np.random.default_rng(0).random((240, 40, 20)) < rates, labels=labels
    )
    network, dataset = (
        read_network(FIXTURES / "network_20_classes_v1.h5"),
        dataset_from_traces(traces),
    )
    assert np.array_equal(dataset.class_names[network.predict(dataset.spikes)], labels)
    assert np.array_equal(network.with_classes(labels).predict(traces), labels)
    with pytest.raises(InputError, match="with_classes"):
        network.classify(traces)

    traces.save(tmp_path / "spikes.h5")
    for data in {"name": "shd"}, {"name": "spikes", "path": str(tmp_path / "spikes.h5")}:
        with h5py.File(
            shutil.copy(FIXTURES / "network_20_classes_v1.h5", tmp_path / "n.h5"), "r+"
        ) as file:
            file.attrs["data"] = json.dumps(data)
        assert np.array_equal(read_network(tmp_path / "n.h5").predict(traces), labels)


def leaves(value):
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from leaves(each)
    else:
        yield value


def test_version_1_results_open_whole():
    stored = json.loads((FIXTURES / "results_v1.json").read_bytes())
    assert all(stored.values())
    results = read_results(FIXTURES / "results_v1.json")
    migrated = json.loads(results.to_json())
    for point in stored["sweep"]:
        assert {point.pop("setting"): point.pop("value")} in [
            each.changes for each in results.sweep
        ]
    assert not Counter(leaves(stored | {"format_version": 2})) - Counter(leaves(migrated))
    assert migrated["gaps"]["hrsnn"] == stored["hrsnn_minus"]
    assert results.divergences[0].unmatched.between == stored["divergences"][0]["seeds"]["between"]


def test_version_2_files_open_whole(tmp_path, pattern_dataset):
    stored = json.loads((FIXTURES / "results_v2.json").read_bytes())
    assert all(stored.values())
    assert json.loads(read_results(FIXTURES / "results_v2.json").to_json()) == stored
    network = read_network(FIXTURES / "network_v2.h5")
    network.save(tmp_path / "again.h5")
    with h5py.File(FIXTURES / "network_v2.h5") as old, h5py.File(tmp_path / "again.h5") as new:
        assert {"synapse_delay_ms", "classes"} < set(old)
        np.testing.assert_equal({name: new[name][()] for name in old}, {n: old[n][()] for n in old})
    assert np.mean(network.classify(pattern_dataset.spikes) == pattern_dataset.labels) > 0.9


def test_a_newer_network_asks_for_an_upgrade(tmp_path):
    with h5py.File(shutil.copy(FIXTURES / "network_v1.h5", tmp_path), "r+") as file:
        file.attrs["format_version"] = 3
    with pytest.raises(InputError, match=r"format version 3.*upgrade lava-rsnn"):
        read_network(tmp_path / "network_v1.h5")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format_version": 3}', "format version 3.*upgrade lava-rsnn"),
        ('{"format_version": 1}', "not a whole results file"),
        ('{"accuracy": ', "not a whole results file"),
    ],
)
def test_newer_or_broken_results_are_refused(tmp_path, text, message):
    (tmp_path / "results.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read_results(tmp_path / "results.json")
