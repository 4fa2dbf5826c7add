from pathlib import Path

import numpy as np
import pytest

import lava_rsnn
from lava_rsnn.analysis import Traces


@pytest.fixture(scope="session")
def shared_data():
    """The folder of real recordings, which is kept outside the repository."""
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip(f"the real recordings are not in {folder}")
    return folder


@pytest.fixture(scope="session", autouse=True)
def private_cache(tmp_path_factory):
    """Keeps binned datasets out of the user's own cache."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("LAVA_RSNN_CACHE", str(tmp_path_factory.mktemp("cache")))
        yield


@pytest.fixture(scope="session")
def patterns():
    """Labelled spikes that are easy to learn: each of 3 classes favours a third of the channels."""
    classes = np.arange(90) % 3
    rates = np.where(np.arange(24) // 8 == classes[:, None, None], 0.12, 0.02)
    raster = np.random.default_rng(0).random((90, 60, 24)) < rates
    return Traces.from_raster(raster, labels=np.array(["a", "<script>", "c"])[classes])


@pytest.fixture(scope="session")
def pattern_dataset(patterns, private_cache):
    return lava_rsnn.dataset_from_traces(patterns)


@pytest.fixture(scope="session")
def small_recipe():
    """Settings, under dotted names, that train in a fraction of a second."""
    return {
        "network.neurons": 60,
        "network.group_size": 4,
        "network.input_share": 0.3,
        "network.recurrent_share": 0.3,
        "network.homeostasis_speed": 0.05,
        "stdp.warm_up": 40,
        "stdp.presentations": 60,
        "stdp.settle": 20,
        "backprop.epochs": 2,
    }
