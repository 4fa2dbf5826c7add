import pickle
from pathlib import Path

import h5py
import numpy as np
import pytest

from lava_rsnn.analysis import InputError, Traces, read_traces, write_arrays

RASTER = np.random.default_rng(0).poisson(0.2, (5, 40, 6))


class Touches:
    """Creates a file if it is ever unpickled."""

    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return Path.touch, (self.path,)


def test_pickles_are_refused_unopened(write, tmp_path):
    objects = np.array([Touches(tmp_path / "opened")])
    for path in [write(pickle.dumps(objects), "a.npy"), write(objects), write({"x": objects})]:
        with pytest.raises(InputError, match=f"{path.name}: .*pickle"):
            read_traces(path)
    assert not (tmp_path / "opened").exists()


@pytest.mark.parametrize("kept", [0, 0.01, 0.1, 0.5, 0.95])
def test_a_truncated_file_is_named(write, write_shd, tmp_path, kept):
    Traces.from_raster(RASTER).save(tmp_path / "own.h5")
    shd = write_shd([[0.1]], [[1]], [1])
    for path in [tmp_path / "own.h5", shd, write(RASTER), write({"spikes": RASTER})]:
        whole = path.read_bytes()
        path.write_bytes(whole[: int(kept * len(whole))])
        with pytest.raises(InputError, match=f"{path.name}: .*(damaged|empty)"):
            read_traces(path)


@pytest.mark.parametrize(
    ("content", "name", "message"),
    [
        ("trial,neuron,time\n0,100000000000,1\n", "a.csv", "100000000000.*limit"),
        ("trial,neuron,time\n0,0,1\n100000000000,0,1\n", "a.csv", "trials are more than the limit"),
        ("trial,neuron,time\n0,0,1e300\n", "a.csv", "milliseconds are more than the limit"),
        ({"spikes/a/timestamps": [1.0], "spikes/a/node_ids": [10**11]}, "a.h5", "limit"),
        ({"spikes/a/timestamps": [1.0, 2], "spikes/a/node_ids": [1]}, "a.h5", "1 node ids but 2"),
        ({"units/spike_times": [1.0], "units/spike_times_index": [10**11]}, "a.h5", "not match"),
        ("trial,neuron,time\n" + "0,0,1\n" * 999 + "\0" * 99, "a.csv", "NUL bytes"),
        ({"other": [1]}, "a.h5", "not a trace file, NWB"),
        ({"trial": [0], "neuron": [0, 1], "time": [1, 2]}, "a.npz", "2 neuron entries, but 1"),
        ({"a": RASTER, "b": RASTER}, "a.npz", "among a, b with `key`"),
        (RASTER * 10**11, "a.npy", "spikes are more than the limit"),
        (RASTER * 0.37, "a.npy", "spike counts, but trial 0 has 0.37"),
        (np.full((1, 2, 3), np.nan), "a.npy", "trial 0 has nan"),
        (-RASTER, "a.npy", "trial 0 has -1"),
        (np.zeros((0, 5, 3)), "a.npy", "empty"),
        (np.zeros(5), "a.npy", r"shape \(5,\)"),
        (np.eye(5), "a.npy", "if it is a raster, give its `axes`"),
    ],
    ids=lambda value: value[:40] if isinstance(value, str) else "",
)
def test_a_mismatched_or_absurd_file_is_named(write, content, name, message):
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_traces(write(content, name))


@pytest.mark.parametrize(("size", "message"), [(10**11, "limit"), (10**8, "never written")])
def test_a_small_file_cannot_declare_a_huge_array(tmp_path, size, message):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        for name in ("timestamps", "node_ids"):
            file.create_dataset(f"spikes/a/{name}", (size,), "u8", chunks=(1024,))
    with pytest.raises(InputError, match=message):
        read_traces(tmp_path / "a.h5")


def test_a_trace_file_with_false_offsets_is_refused(tmp_path):
    arrays = {"offsets": [0, 10**11], "neuron": [0], "time_ms": [1.0]}
    write_arrays(tmp_path / "a.h5", "traces", 1, arrays, {"n_neurons": 1, "duration_ms": 5})
    with pytest.raises(InputError, match="offsets do not match"):
        read_traces(tmp_path / "a.h5")


def test_a_missing_file_or_a_folder_is_named(tmp_path):
    with pytest.raises(InputError, match=r"a\.h5: There is no such file"):
        read_traces(tmp_path / "a.h5")
    with pytest.raises(InputError, match="not a file"):
        read_traces(tmp_path)
