from pathlib import Path

import h5py
import numpy as np
import pytest

from lava_rsnn.analysis import InputError, atomic_path, read_arrays, read_traces, write_arrays

FIXTURE = Path(__file__).parents[1] / "fixtures" / "traces_v1.h5"


def test_arrays_and_attributes_come_back_as_written(tmp_path):
    arrays = {"a": np.eye(3, dtype="f4"), "text": np.array(["é", ""]), "none": np.zeros((0, 2))}
    attributes = {"name": "é", "count": 3, "share": 0.5, "flag": True}
    write_arrays(tmp_path / "new" / "a.h5", "thing", 1, {**arrays, "absent": None}, attributes)
    read, read_attributes = read_arrays(tmp_path / "new" / "a.h5", "thing", 2)
    np.testing.assert_equal(read, arrays)
    assert (read["a"].dtype, read_attributes) == (np.float32, attributes)


@pytest.mark.parametrize(
    ("kind", "version", "message"),
    [("traces", 3, "version 3.*upgrade lava-rsnn"), ("network", 1, "this is a network file")],
)
def test_a_newer_version_or_another_kind_is_explained(tmp_path, kind, version, message):
    write_arrays(tmp_path / "a.h5", kind, version, {}, {})
    with pytest.raises(InputError, match=f"a.h5: .*{message}"):
        read_traces(tmp_path / "a.h5")


def test_a_flipped_bit_is_noticed(tmp_path):
    path = tmp_path / "a.h5"
    write_arrays(path, "thing", 1, {"a": np.random.default_rng(0).random(100)}, {})
    with h5py.File(path) as file:
        position = file["a"].id.get_chunk_info(0).byte_offset + 50
    content = bytearray(path.read_bytes())
    content[position] ^= 1
    path.write_bytes(content)
    with pytest.raises(InputError, match=r"a\.h5: .*damaged"):
        read_arrays(path, "thing", 1)


def test_a_failed_write_leaves_the_old_file_and_nothing_else(tmp_path):
    def write_half():
        with atomic_path(tmp_path / "a.txt") as temporary:
            temporary.write_text("half")
            raise KeyboardInterrupt

    (tmp_path / "a.txt").write_text("old")
    with pytest.raises(KeyboardInterrupt):
        write_half()
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_trace_file_of_version_1_always_opens_whole(tmp_path):
    read_traces(FIXTURE).save(tmp_path / "again.h5")
    for traces in map(read_traces, [FIXTURE, tmp_path / "again.h5"]):
        assert (traces.n_neurons, traces.duration_ms) == (3, 50)
        assert traces.offsets.tolist() == [0, 3, 4, 4]
        assert traces.neuron.tolist() == [0, 0, 1, 1]
        assert traces.time_ms.tolist() == [10, 10, 0.25, 50]
        assert traces.labels.tolist() == ["cat", "café", "cat"]
        assert traces.stimulus_ids.tolist() == [7, 3, 11]
        assert traces.wiring.weights.toarray().tolist() == [[0, 0.5, 0], [0, 0, -1], [2, 0, 0]]
        assert traces.wiring.encoding.tolist() == [1, 0, 0]
        assert traces.wiring.decoding.tolist() == [0, 0, 3]
