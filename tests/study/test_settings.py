from pathlib import Path

import numpy as np
import pytest

from lava_rsnn import StudySettings, read_study
from lava_rsnn.analysis import InputError


def read(tmp_path, text, **changes):
    (tmp_path / "study.toml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_study(tmp_path / "study.toml", changes)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[network]\nneurns = 5", "no setting 'network.neurns'; did you mean 'network.neurons'?"),
        ("neurons = 200", "no setting 'neurons'; did you mean 'network.neurons'?"),
        ("[sweep]\nneurons = [100]", "did you mean 'network.neurons'?"),
        ("[sweep]\nnetwork.neurons = [100, 3]", "'network.neurons' cannot be 3"),
        ("[sweep]\ndata.pool = [1]", "'data.pool' cannot be swept"),
        ("repeats = 0", "'repeats' cannot be 0"),
        ("repeats = true", "'repeats' cannot be True"),
        ("network = 5", "'network' cannot be 5: it should be a table"),
        ("network.neurons = 100000000000", "less than or equal to 20000"),
        ("stdp.tau_plus_ms = -1", "'stdp.tau_plus_ms.mean' cannot be -1"),
        ("stdp.tau_plus_ms = nan", "cannot be nan"),
        ("stdp.eta_plus = 2", "cannot exceed 1"),
        ('backend = "tpu"', "it should be 'cpu', 'lava' or 'cuda'"),
        ("repeats = ", "is not TOML"),
        ("repeats = 2".encode("utf-16"), "in UTF-8"),
    ],
)
def test_a_wrong_setting_gets_one_sentence(tmp_path, text, message):
    with pytest.raises(InputError) as error:
        read(tmp_path, text)
    assert message in str(error.value)
    assert "\n" not in str(error.value)


def test_a_file_saved_on_windows_reads_like_a_clean_one(tmp_path):
    assert read(tmp_path, "\ufeffrepeats = 2\r\n[network]\r\nneurons = 80\r\n") == read(
        tmp_path, "repeats = 2\nnetwork.neurons = 80"
    )


def test_flags_override_the_file_and_the_rest_keeps_its_default(tmp_path):
    settings = read(tmp_path, "repeats = 2\nstdp.tau_plus_ms = 5\nstdp.eta_plus.cv = 1", repeats=4)
    default = StudySettings().stdp
    assert settings.repeats == 4
    assert (settings.stdp.tau_plus_ms.mean, settings.stdp.tau_plus_ms.cv) == (
        5,
        default.tau_plus_ms.cv,
    )
    assert (settings.stdp.eta_plus.mean, settings.stdp.eta_plus.cv) == (default.eta_plus.mean, 1)


def test_a_data_path_starts_from_the_file(tmp_path):
    assert read(tmp_path, 'data.path = "spikes"').data.path == tmp_path / "spikes"
    (tmp_path / "y.csv").touch()
    reading = read(tmp_path, 'data.reading = { labels = "y.csv", time_unit = "s" }').data.reading
    assert reading == {"labels": str(tmp_path / "y.csv"), "time_unit": "s"}


@pytest.mark.parametrize("path", sorted((Path(__file__).parents[2] / "examples").glob("*.toml")))
def test_every_example_changes_something(path):
    assert read_study(path) != StudySettings()


def test_a_change_or_a_sweep_leaves_the_rest_of_its_table_as_it_was(tmp_path):
    text = "stdp.eta_plus = { mean = 0.1, cv = 2 }\nstdp.settle = 7\nnetwork.threshold = 3\n"
    settings = read(tmp_path, text + "sweep.stdp.eta_plus = [0.5]", **{"network.threshold.cv": 1})
    swept = settings.recipe.changed(settings.sweep_points[0]).changed({"stdp": {"warm_up": 1}})
    assert (swept.stdp.eta_plus.mean, swept.stdp.eta_plus.cv, swept.stdp.settle) == (0.5, 2, 7)
    assert (swept.network.threshold.mean, swept.network.threshold.cv) == (3, 1)


def test_numpy_values_can_be_swept_and_stored():
    sweep = {"network.neurons": np.arange(40, 61, 20), "custom.k": range(2)}
    stored = read_study(changes={"sweep": sweep, "custom.k": np.int64(3)}).model_dump(mode="json")
    assert stored["sweep"] == {"network.neurons": [40, 60], "custom.k": [0, 1]}
    assert stored["custom"] == {"k": 3}
    with pytest.raises(InputError, match="numbers, text or lists, not <ufunc 'exp'>"):
        read_study(changes={"custom.curve": np.exp})
