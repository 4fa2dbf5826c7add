import signal
from pathlib import Path

import numpy as np
import pytest

import lava_rsnn
from lava_rsnn import Network, load_dataset, read_study, train
from lava_rsnn.analysis import Traces
from lava_rsnn.network.readout import Decoder, Readout
from lava_rsnn.processes import Circuit, Competition, Neurons, Spikes, has_lava, import_lava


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


@pytest.fixture(scope="session", autouse=True)
def interruptible():
    """A run in the background ignores Ctrl-C, and so would every process that a test starts."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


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


@pytest.fixture
def lava():
    if not has_lava():
        pytest.skip("Lava is not installed")
    import_lava()


@pytest.fixture
def make_network():
    """12 neurons in two classes of decays, which use every parameter that can be exported."""

    def make(seed=0, competition=None, gain=1.0, **changes):
        rng, n = np.random.default_rng(seed), 12
        parameters = {
            "tau_membrane_ms": np.resize([5.0, 12.0], n),
            "tau_synapse_ms": np.resize([4.0, 0.0], n),
            "threshold": rng.uniform(0.7, 2, n),
            "rest": rng.uniform(-0.2, 0.3, n),
            "reset": rng.uniform(-0.3, 0.2, n),
            "refractory_ms": 0,
            "bias": rng.uniform(-0.2, 0.4, n),
            "background": rng.uniform(-0.1, 0.1, n),
        }
        circuit = Circuit.create(
            Neurons.create(n, **parameters | changes),
            rng.uniform(0, 1, (n, 5)) * np.resize([1, 6], n)[:, None],
            gain * rng.normal(0, 0.5, (n, n)) * (rng.random((n, n)) < 0.5),
            competition or Competition(),
        )
        readout = Readout(rng.normal(size=(3, 2 * n)), rng.normal(size=3), "random")
        return Network("hrsnn", circuit, Decoder(2, np.arange(n)), readout)

    return make


@pytest.fixture
def stimuli():
    """Trials of unequal length, with several spikes on some channels in one step."""
    rng = np.random.default_rng(1)
    rasters = (rng.poisson(0.3, (1, n_steps, 5)) for n_steps in (40, 25, 31))
    return Spikes.concatenate(map(Spikes.from_raster, rasters))


@pytest.fixture(scope="session")
def digits_network():
    """A small HRSNN from the shipped study file."""
    recipe = read_study(Path(__file__).parents[1] / "examples" / "loihi.toml").recipe
    small = recipe.changed({"network.neurons": 60, "stdp.presentations": 200})
    return train("hrsnn", load_dataset("digits"), small).network
