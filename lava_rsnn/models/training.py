"""Training each model, from one blueprint to one kind of result."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import get_args

import numpy as np

from lava_rsnn.backends import load_backend
from lava_rsnn.datasets.dataset import Dataset
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.progress import Track, untracked
from lava_rsnn.network.network import Network
from lava_rsnn.network.readout import Decoder

from .blueprint import draw_blueprint
from .fitting import Fit, Handover, fit_readout
from .settings import NetworkModel, Recipe
from .unsupervised import draw_plasticity, train_unsupervised


@dataclass(frozen=True, eq=False)
class Trained:
    """A network and its accuracy. Only BPRSNN has a `handover`."""

    network: Network
    fit: Fit
    handover: Handover | None = None


def train(
    model: NetworkModel,
    dataset: Dataset,
    recipe: Recipe | None = None,
    seed: int = 0,
    *,
    after_epoch: Callable[[Network], object] = lambda network: None,
    track: Track = untracked,
) -> Trained:
    """Train `"hrsnn"`, `"mrsnn"`, `"bprsnn"` or `"frozen"`, and fit its readout.

    Models with the same `seed` start from the same neurons and graph. `after_epoch` is given
    BPRSNN as it stands after each epoch.
    """
    if model not in get_args(NetworkModel):
        raise InputError(f"The model is one of {', '.join(get_args(NetworkModel))}, not {model!r}.")
    recipe = recipe or Recipe()
    blueprint = draw_blueprint(recipe, dataset, seed)
    plasticity = handover = None
    if model == "bprsnn":
        from .backprop import train_backprop

        network, handover = train_backprop(blueprint, dataset, recipe, seed, after_epoch, track)
        circuit = network.circuit
    else:
        if model != "frozen":
            plasticity = draw_plasticity(blueprint, recipe, model == "hrsnn", seed)
        stimuli = dataset.spikes[dataset.train]
        circuit = train_unsupervised(blueprint.circuit, plasticity, stimuli, recipe, seed)

    decoder = Decoder(recipe.readout.windows, blueprint.read)
    states = decoder.states(dataset.spikes, partial(load_backend(recipe.backend).simulate, circuit))
    fit = fit_readout(states, dataset)
    network = Network(model, circuit, decoder, fit.readout, plasticity, dataset.settings)
    return Trained(network, fit, handover)


def fit_input_control(dataset: Dataset, recipe: Recipe | None = None) -> Fit:
    """The `input` control: the same decoder and readout on the stimuli, with no network."""
    decoder = Decoder((recipe or Recipe()).readout.windows, np.arange(dataset.spikes.n_channels))
    return fit_readout(decoder.states(dataset.spikes), dataset)
