from pathlib import Path

import numpy as np
import pytest

from lava_rsnn import Network, load_dataset, read_study, train
from lava_rsnn.processes import Circuit, Competition, Neurons, Spikes, has_lava, import_lava
from lava_rsnn.readout import Decoder, Readout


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
    recipe = read_study(Path(__file__).parents[2] / "examples" / "loihi.toml").recipe
    small = recipe.changed({"network.neurons": 60, "stdp.presentations": 200})
    return train("hrsnn", load_dataset("digits"), small).network
