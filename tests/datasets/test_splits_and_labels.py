import shutil
from dataclasses import replace

import numpy as np
import pytest
import soundfile

from lava_rsnn import dataset_from_traces, load_dataset
from lava_rsnn.analysis import InputError
from lava_rsnn.datasets.augmentation import augmented
from lava_rsnn.datasets.settings import Augmentation
from lava_rsnn.processes import Spikes


def parts(dataset, values):
    return [
        set(values[each].tolist()) for each in (dataset.train, dataset.validation, dataset.test)
    ]


def are_apart(sets):
    return all(sets) and sum(map(len, sets)) == len(set.union(*sets))


@pytest.fixture
def sounds(tmp_path):
    for word, hz in ("low", 300), ("high", 2000), ("_background_noise_", 50):
        (tmp_path / word).mkdir()
        for take in range(20):
            rate, suffix = [(16000, "wav"), (44100, "flac")][take % 2]
            tone = 0.5 * np.sin(2 * np.pi * hz * np.arange(rate // 10) / rate)
            soundfile.write(tmp_path / word / f"s{take // 2}_nohash_{take}.{suffix}", tone, rate)
    return tmp_path


def test_speech_holds_out_speakers_and_hears_a_tone_alike_at_any_sampling_rate(sounds):
    speech = load_dataset("speech", path=sounds)
    assert speech.class_names.tolist() == ["high", "low"]
    assert are_apart(parts(speech, speech.recordings.groups))
    loudest = speech.spikes.window_counts(1)[:, 0] @ np.arange(64) / speech.spikes.totals
    assert np.ptp(loudest[speech.labels == "high"]) < 4


def test_speech_follows_its_lists_however_they_were_saved(sounds):
    tested = [f"{word}/s{t // 2}_nohash_{t}" for word in ("low", "high") for t in range(4)]
    lines = "".join(name.replace("/", "\\") + ".wav\r\n" for name in tested)
    (sounds / "testing_list.txt").write_text(lines + "\r\n", encoding="utf-8-sig")
    (sounds / "validation_list.txt").write_text("low/s9_nohash_18.wav")
    speech = load_dataset("speech", path=sounds)
    assert {name.partition(".")[0] for name in speech.ids[speech.test]} == set(tested)
    assert speech.ids[speech.validation].tolist() == ["low/s9_nohash_18.wav"]


def test_the_real_speech_commands_keep_their_speakers_apart(shared_data):
    speech = load_dataset("speech", path=shared_data / "speech_commands")
    assert list(map(len, (speech.train, speech.validation, speech.test))) == [2148, 429, 816]
    assert list(map(len, parts(speech, speech.recordings.groups))) == [127, 24, 48]


def test_sessions_and_repeats_of_a_stimulus_stay_on_one_side(patterns):
    groups = np.arange(90) // 9
    for traces, options in [
        (replace(patterns, blocks=groups), {}),
        (replace(patterns, stimulus_ids=groups), {}),
        (
            replace(patterns, stimulus_ids=[f"day{g}-{i}" for i, g in enumerate(groups)]),
            {"groups": r"day(\d+)"},
        ),
    ]:
        assert are_apart(parts(dataset_from_traces(traces, **options), groups))


def test_a_split_of_your_own_is_kept_and_checked(pattern_dataset):
    own = pattern_dataset.with_split(range(60), range(60, 70), np.arange(90) >= 70)
    assert (own.test.tolist(), own.fingerprint != pattern_dataset.fingerprint) == (
        [*range(70, 90)],
        True,
    )
    with pytest.raises(InputError, match="more than once"):
        pattern_dataset.with_split(range(61), range(60, 70), range(70, 90))


@pytest.mark.parametrize("blank", ["", " ", np.nan])
def test_a_blank_label_is_left_out_and_counted(patterns, blank):
    labels = (np.arange(90) % 3).astype(type(blank))
    labels[::7] = blank
    dataset = dataset_from_traces(replace(patterns, labels=labels))
    assert (len(dataset.labels), len(dataset.class_names)) == (77, 3)
    assert dataset.notes == ("left out 13 of 90 trials, which have no label",)


def test_numbers_keep_their_order_though_a_blank_among_them_made_them_text(patterns):
    labels = np.array(["2", "10", "", "1"])[np.arange(90) % 4]
    assert dataset_from_traces(replace(patterns, labels=labels)).class_names.tolist() == [1, 2, 10]


@pytest.mark.parametrize("name", ["channel", "offsets", "index.h5"])
@pytest.mark.parametrize("damage", ["zeroed", "truncated", "missing"])
def test_a_damaged_cache_is_rebuilt(sounds, name, damage):
    whole = load_dataset("speech", path=sounds)
    expected, path = whole.spikes.to_raster(), whole.recordings.folder / name
    content = path.read_bytes()
    path.unlink()
    if damage != "missing":
        path.write_bytes(
            content[: len(content) // 2].ljust(len(content) * (damage == "zeroed"), b"\0")
        )
    assert np.array_equal(load_dataset("speech", path=sounds).spikes.to_raster(), expected)


def test_each_augmentation_changes_what_it_says_and_no_more():
    raster = np.zeros((400, 100, 50))
    raster[:, :, 20:30] = 1
    stimuli, rng = Spikes.from_raster(raster), np.random.default_rng(0)
    stretched, shifted, dropped, blanked = (
        augmented(stimuli, (1, 50, 1), Augmentation(**{name: amount}), rng)
        for name, amount in [("stretch", 0.2), ("shift", 0.04), ("drop", 0.2), ("blank", 0.1)]
    )
    assert (stretched.n_steps.min(), stretched.n_steps.max(), set(stretched.totals)) == (
        81,
        120,
        {1000},
    )
    assert np.std(shifted.window_counts(1)[:, 0].argmax(axis=1)) == pytest.approx(2, rel=0.15)
    assert dropped.totals.mean() == pytest.approx(900, rel=0.01)
    assert set(blanked.totals) == set(range(500, 1001, 100))


def test_a_test_list_is_the_whole_test_split_and_absent_names_are_noted(patterns, tmp_path):
    (tmp_path / "test.csv").write_text("id,\n" + "".join(f'"{n}",\n' for n in range(10)))
    dataset = dataset_from_traces(patterns, test_list=tmp_path / "test.csv")
    assert dataset.test.tolist() == list(range(10))
    assert dataset.notes == ("test.csv names 1 absent stimuli, such as 'id'",)
    np.savetxt(tmp_path / "test.txt", range(5, 15))
    dataset = dataset_from_traces(patterns, test_list=tmp_path / "test.txt")
    assert dataset.test.tolist() == list(range(5, 15))


def test_folders_of_splits_are_not_taken_for_classes(sounds, tmp_path_factory):
    root = tmp_path_factory.mktemp("split")
    for path in sounds.glob("[lh]*/*"):
        part = {"s0": "Test", "s1": "Test", "s2": "val"}.get(path.name[:2], "train")
        (root / part / path.parent.name).mkdir(parents=True, exist_ok=True)
        path.rename(root / part / path.parent.name / path.name)
    speech = load_dataset("speech", path=root)
    assert speech.class_names.tolist() == ["high", "low"]
    assert parts(speech, speech.recordings.groups)[1:] == [{"s2"}, {"s0", "s1"}]


def test_linked_folders_are_read_hidden_ones_are_not_and_other_formats_are_noted(sounds):
    (sounds / "low").rename(sounds / ".low")
    (sounds / "low").symlink_to(sounds / ".low")
    shutil.copytree(sounds / "low", sounds / "high/.ipynb_checkpoints")
    (sounds / "high/phone.m4a").touch()
    speech = load_dataset("speech", path=sounds)
    assert np.bincount(speech.classes).tolist() == [20, 20]
    assert speech.notes == ("left out 1 files of other formats (.m4a)",)


def test_a_try_with_the_folder_above_does_not_stay_in_the_cache(sounds):
    (sounds / "words").mkdir()
    for word in ("low", "high"):
        (sounds / word).rename(sounds / "words" / word)
    (sounds / "_background_noise_").rename(sounds / ".noise")
    with pytest.raises(InputError, match="only one class"):
        load_dataset("speech", path=sounds)
    assert load_dataset("speech", path=sounds / "words").class_names.tolist() == ["high", "low"]


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("n_stimuli", [3, 12])
def test_repeated_stimuli_leave_every_class_in_every_split(patterns, n_stimuli, seed):
    ids = np.arange(90) % n_stimuli
    dataset = dataset_from_traces(replace(patterns, stimulus_ids=ids), seed=seed)
    assert parts(dataset, dataset.classes) == [{0, 1, 2}] * 3
    assert are_apart(parts(dataset, ids)) == (n_stimuli > 3)


def test_blocks_that_are_the_classes_cannot_be_held_out(patterns):
    with pytest.raises(InputError, match=r"set 'data\.hold_out' to 'stimuli'"):
        dataset_from_traces(replace(patterns, blocks=patterns.labels))


def test_fractional_labels_stay_numbers_beside_a_blank(patterns):
    labels = np.array([2.5, 10, np.nan])[np.arange(90) % 3]
    assert dataset_from_traces(replace(patterns, labels=labels)).class_names.tolist() == [2.5, 10]
