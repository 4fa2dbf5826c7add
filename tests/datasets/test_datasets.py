import pickle
import shutil

import h5py
import numpy as np
import pytest
from scipy.io import wavfile

from benchmarks._recordings import write_aedat4
from lava_rsnn import dataset_from_tonic, dataset_from_traces, load_dataset, rate_encode
from lava_rsnn.analysis import InputError, Traces
from lava_rsnn.datasets.sound import mel_intensities

EVENT = np.dtype([("x", int), ("y", int), ("t", int), ("p", int)])


def spikes_of(dataset, name):
    _, step, channel = dataset.spikes[[list(dataset.ids).index(name)]].events()
    return list(zip(step.tolist(), channel.tolist(), strict=True))


def write_shd(folder, trials):
    for split, count in ("train", 20), ("test", 6):
        with h5py.File(folder / f"shd_{split}.h5", "w") as file:
            for column, (name, dtype) in enumerate([("times", np.float16), ("units", np.uint16)]):
                ragged = file.create_dataset(f"spikes/{name}", (count,), h5py.vlen_dtype(dtype))
                for i in range(count):
                    ragged[i] = np.array(trials[column], dtype)
            file["labels"] = np.arange(count, dtype=np.uint16) % 2
            file["extra/keys"] = [b"zero", b"one"]
            file["extra/speaker"] = np.zeros(count, np.uint16)


def write_nmnist(folder, events):
    rows = [(x, y, p << 7 | t >> 16, t >> 8 & 255, t & 255) for x, y, t, p in events]
    for split, count in ("Train", 20), ("Test", 6):
        for i in range(count):
            (folder / split / str(i % 2)).mkdir(parents=True, exist_ok=True)
            np.array(rows, np.uint8).tofile(folder / split / str(i % 2) / f"{i:05}.bin")


def test_the_encoder_fires_at_the_rate_asked_for():
    spikes = rate_encode(np.array([[0, 0.25, 1.0]]), 1000, np.random.default_rng(0))
    assert spikes.window_counts(1).ravel().tolist() == [0, 50, 200]


def test_digits_are_split_without_overlap_and_by_class():
    digits = load_dataset()
    everything = np.concatenate([digits.train, digits.validation, digits.test])
    assert sorted(everything) == list(range(1797))
    assert set(np.bincount(digits.classes[digits.test])) <= {44, 45, 46}
    assert set(digits.spikes.n_steps) == {210}


def test_fsdd_has_its_official_test_split(shared_data):
    fsdd = load_dataset("fsdd", path=shared_data / "fsdd")
    assert len(fsdd.test) == 300
    assert {name.rpartition("_")[2] for name in fsdd.ids[fsdd.test]} == set("01234")
    assert len(fsdd.train) + len(fsdd.validation) == 2400


def test_a_tone_lights_its_own_band_and_silence_is_trimmed():
    tone = np.sin(2 * np.pi * 1000 * np.arange(1600) / 8000)
    frames = mel_intensities(np.pad(tone, 4000), 8000, 4000)
    assert 40 <= len(frames) <= 45
    assert frames[20].argmax() == round(65 * np.log1p(1000 / 700) / np.log1p(4000 / 700)) - 1


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("notes.wav", np.arange(800, dtype=np.int16), "not named as FSDD"),
        ("0_a_0.wav", b"RIFF", "not a whole sound"),
    ],
)
def test_a_bad_recording_is_named(tmp_path, name, content, message):
    if isinstance(content, bytes):
        (tmp_path / name).write_bytes(content)
    else:
        wavfile.write(tmp_path / name, 8000, content)
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        load_dataset("fsdd", path=tmp_path)


def test_shd_half_precision_seconds_become_steps(tmp_path):
    write_shd(tmp_path, ([0.25, 0.25, 1.0, 3.0], [7, 7, 699, 1]))
    shd = load_dataset("shd", path=tmp_path)
    assert spikes_of(shd, "shd_test/0") == [(250, 7), (250, 7), (1000, 699), (3000, 1)]
    cut = load_dataset("shd", path=tmp_path, max_duration_ms=500)
    assert spikes_of(cut, "shd_test/0") == [(250, 7), (250, 7)]
    assert all(name.startswith("shd_test") for name in shd.ids[shd.test])
    assert len(shd.test) == 6


def test_a_changed_file_is_read_again_and_an_unchanged_one_is_not(tmp_path):
    write_shd(tmp_path, ([0.25], [7]))
    first = load_dataset("shd", path=tmp_path)

    def no_decoding(items, description, total):
        raise AssertionError(description)

    assert load_dataset("shd", path=tmp_path, track=no_decoding).fingerprint == first.fingerprint
    write_shd(tmp_path, ([0.25], [8]))
    assert load_dataset("shd", path=tmp_path).fingerprint != first.fingerprint


def test_nmnist_events_are_shifted_pooled_and_binned(tmp_path):
    pytest.importorskip("tonic")
    write_nmnist(tmp_path, [(0, 0, 70_000, 0), (1, 1, 70_500, 0), (33, 2, 72_100, 1)])
    nmnist = load_dataset("nmnist", path=tmp_path)
    assert nmnist.sensor == (17, 17, 2)
    assert spikes_of(nmnist, "Train/0/00000") == [(0, 0), (2, (1 * 17 + 16) * 2 + 1)]

    (tmp_path / "Test/0/00000.bin").write_bytes(b"1234567")
    with pytest.raises(InputError, match=r"00000\.bin is cut short"):
        load_dataset("nmnist", path=tmp_path)


def test_the_real_nmnist_has_its_known_events(shared_data):
    pytest.importorskip("tonic")
    from lava_rsnn.datasets.nmnist import read_events

    events = read_events(shared_data / "nmnist/Train/5/00001.bin")
    assert (len(events), events["t"][-1]) == (4681, 305_924)


def test_the_real_aedat4_sample_is_read_and_its_size_checked(shared_data, tmp_path):
    pytest.importorskip("aedat")
    from lava_rsnn.datasets.cifar10dvs import read_events

    sample = shared_data / "tonic_samples/sample.aedat4"
    events = read_events(sample)
    assert (len(events), events["p"].sum()) == (111_954, 55_023)
    (tmp_path / "cat").mkdir()
    shutil.copy(sample, tmp_path / "cat/wide.aedat4")
    with pytest.raises(InputError, match=r"wide\.aedat4 has an event whose y is outside 0 to 127"):
        load_dataset("cifar10dvs", path=tmp_path)


def test_cifar10dvs_is_shifted_and_split_by_class_in_any_file_order(tmp_path):
    pytest.importorskip("aedat")
    events = np.array([(127, 0, 5_000_000, 1), (4, 5, 5_003_000, 0)], EVENT)
    names = [f"{kind}/cifar10_{kind}_{i}.aedat4" for kind in ("cat", "dog") for i in range(30)]
    for folder, order in ("a", names), ("b", names[::-1]):
        for name in order:
            write_aedat4(tmp_path / folder / name, events)
    first, second = (load_dataset("cifar10dvs", path=tmp_path / folder) for folder in "ab")
    assert spikes_of(first, "cat/cifar10_cat_0") == [(0, 31 * 2 + 1), (3, (32 + 1) * 2)]
    assert first.labels[first.test].tolist() == ["cat"] * 3 + ["dog"] * 3
    assert first.ids[first.test].tolist() == second.ids[second.test].tolist()

    (tmp_path / "a" / names[0]).write_bytes(b"#!AER-DAT4.0\r\n")
    with pytest.raises(InputError, match="not a whole AEDAT4"):
        load_dataset("cifar10dvs", path=tmp_path / "a")


def test_any_tonic_dataset_can_be_used(tmp_path):
    tonic = pytest.importorskip("tonic")
    (tmp_path / "SHD").mkdir()
    write_shd(tmp_path / "SHD", ([0.0, 0.5], [3, 4]))
    for split in "train", "test":
        (tmp_path / f"SHD/shd_{split}.h5.zip").touch()
    dataset = dataset_from_tonic(*(tonic.datasets.SHD(tmp_path, train) for train in (True, False)))
    assert spikes_of(dataset, "test/5") == [(0, 3), (500, 4)]
    assert len(dataset.test) == 6


def test_a_file_of_labelled_spikes_gives_the_same_dataset_as_its_traces(patterns, tmp_path):
    patterns.save(tmp_path / "mine.h5")
    from_file = load_dataset("spikes", path=tmp_path / "mine.h5")
    assert from_file.fingerprint == dataset_from_traces(patterns).fingerprint
    assert from_file.spikes.totals.sum() == patterns.n_spikes


def test_an_endless_stimulus_is_refused():
    shape = {"n_trials": 2, "n_neurons": 1, "duration_ms": 1e9}
    with pytest.raises(InputError, match="longer than 60,000"):
        dataset_from_traces(Traces.from_events([0], [0], [5], labels=["a", "b"], **shape))


def test_a_dataset_travels_to_a_worker_without_its_spikes():
    digits = load_dataset()
    message = pickle.dumps(digits)
    assert len(message) < 20_000
    assert np.array_equal(pickle.loads(message).spikes.channel, digits.spikes.channel)


@pytest.mark.parametrize(
    ("name", "path", "message"),
    [
        ("fsdd", "absent", "There is no data folder"),
        ("fsdd", ".", r"holds no file named \*.wav"),
        ("fsdd", None, "FSDD needs `path`"),
        ("digits", ".", "Say with `name`"),
        ("mnist", None, "'name' cannot be 'mnist'"),
    ],
)
def test_a_dataset_that_cannot_be_found_says_why(tmp_path, name, path, message):
    with pytest.raises(InputError, match=message):
        load_dataset(name, path=path and tmp_path / path)
