import gzip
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
    packed = write(gzip.compress(b"neuron,time\n" + RASTER.tobytes().hex().encode()), "a.csv.gz")
    others = [write(RASTER), write({"spikes": RASTER}), write({"spikes": RASTER}, "a.mat"), packed]
    for path in [tmp_path / "own.h5", shd, *others]:
        whole = path.read_bytes()
        path.write_bytes(whole[: int(kept * len(whole)) + 2 * (kept > 0)])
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
        ({"trial": [0], "neuron": [0, 1], "time": [1, 2]}, "a.npz", "1 trial entries, but 2"),
        ({"a": RASTER, "b": RASTER}, "a.npz", "among a, b with `key`"),
        (RASTER * 10**11, "a.npy", "would have its neurons fire at"),
        (b"PAR1\0\0", "a.parquet", "Parquet or Arrow table, which is not read"),
        (b"NEURALEV\2\3\0", "a.nev", "open it with Neo"),
        (b"RIFF\0\0\0\0WAVE", "a.wav", "none of the formats"),
        (b"PK\5\6" + bytes(18), "a.zip", "ZIP archive"),
        ("# Created by Octave 9\n", "a.mat", "save it with -v7"),
        ('{"t": [1, 2]}', "a.json", "JSON, which is not read"),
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


@pytest.mark.parametrize("error", [TypeError, KeyError, ValueError, AttributeError])
def test_a_bug_of_ours_is_not_called_damage(write, monkeypatch, error):
    def fail(*_):
        raise error("a bug")

    monkeypatch.setattr("lava_rsnn.analysis.reading.formats.arrays.raster_events", fail)
    with pytest.raises(error, match="a bug") as caught:
        read_traces(write(RASTER))
    assert not isinstance(caught.value, InputError)
