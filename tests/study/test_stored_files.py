"""Files of format version 1 must open whole in every release."""

import json
import shutil
from pathlib import Path

import h5py
import numpy as np
import pytest

from lava_rsnn import read_network, read_results
from lava_rsnn.analysis import InputError

FIXTURES = Path(__file__).parents[1] / "fixtures"


def test_a_version_1_network_opens_whole(tmp_path, pattern_dataset):
    network = read_network(FIXTURES / "network_v1.h5")
    network.save(tmp_path / "again.h5")
    with h5py.File(FIXTURES / "network_v1.h5") as old, h5py.File(tmp_path / "again.h5") as new:
        assert len(old) == 21
        np.testing.assert_equal({name: new[name][()] for name in old}, {n: old[n][()] for n in old})
        assert dict(old.attrs).items() <= dict(new.attrs).items()
    assert np.mean(network.predict(pattern_dataset.spikes) == pattern_dataset.classes) > 0.9


def test_version_1_results_open_whole():
    stored = json.loads((FIXTURES / "results_v1.json").read_bytes())
    assert all(stored.values())
    assert json.loads(read_results(FIXTURES / "results_v1.json").to_json()) == stored


def test_a_newer_network_asks_for_an_upgrade(tmp_path):
    with h5py.File(shutil.copy(FIXTURES / "network_v1.h5", tmp_path), "r+") as file:
        file.attrs["format_version"] = 2
    with pytest.raises(InputError, match=r"format version 2.*upgrade lava-rsnn"):
        read_network(tmp_path / "network_v1.h5")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('{"format_version": 2}', "format version 2.*upgrade lava-rsnn"),
        ('{"format_version": 1}', "not a whole results file"),
        ('{"accuracy": ', "not a whole results file"),
    ],
)
def test_newer_or_broken_results_are_refused(tmp_path, text, message):
    (tmp_path / "results.json").write_text(text)
    with pytest.raises(InputError, match=message):
        read_results(tmp_path / "results.json")
