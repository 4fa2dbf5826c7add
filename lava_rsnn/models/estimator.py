"""Any model as a scikit-learn classifier and transformer."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import train_test_split
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d
from threadpoolctl import threadpool_limits

from lava_rsnn.analysis import Traces, cross_validated_ridge
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.network.network import AnyNetwork
from lava_rsnn.network.readout import Readout
from lava_rsnn.network.stimuli import as_input, raster_spikes
from lava_rsnn.processes import Circuit, Spikes

from .built_in import model_of
from .model import Task, learn_from
from .settings import Recipe
from .training import assembled

_PATH = "recipe__"
_WINDOWS_FOR_TIMING = 4


class RSNNClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """A recurrent spiking network with a ridge readout, for spike counts (trial, step, channel).

    Every trial given to `fit` is learned from. Leave-one-out cross-validation chooses the readout's
    penalty and, unless the recipe sets `readout.windows`, whether it counts spikes in four parts of
    a trial. Trials with a blank or missing label serve STDP alone, and without any labels the
    estimator is only a transformer. `set_params` reaches every setting of the recipe, as in
    `recipe__network__neurons=200`.

    Args:
        model: `"hrsnn"`, `"mrsnn"`, `"bprsnn"`, `"frozen"`, or any other model that `train` takes.
        recipe: A `Recipe`, or changes to the default one under dotted names.
        seed: For every random choice.
        dt_ms: The length of a step of the rasters.
        circuit: Your own network to start from.
        validation_share: The share of the trials on which backpropagation decides when to stop.
            With 0 it makes all of `backprop.epochs`. The readout learns from them either way.

    Attributes:
        network_: The trained `Network`.
        decoder_: What `transform` makes of its spikes.
        classes_: The labels, in the order of `decision_function`.

    Examples:
        >>> labels = np.repeat(["low", "high"], 20)
        >>> rates = np.where((np.arange(10) < 5) == (labels == "low")[:, None, None], 0.2, 0.02)
        >>> rasters = np.random.default_rng(0).random((40, 100, 10)) < rates
        >>> classifier = RSNNClassifier(recipe={"network.neurons": 40})
        >>> classifier.fit(rasters[::2], labels[::2]).score(rasters[1::2], labels[1::2])
        1.0
    """

    def __init__(
        self,
        model: Any = "hrsnn",
        recipe: Recipe | dict[str, Any] | None = None,
        seed: int = 0,
        *,
        dt_ms: float = 1.0,
        circuit: Circuit | None = None,
        validation_share: float = 0.0,
    ) -> None:
        self.model, self.recipe, self.seed = model, recipe, seed
        self.dt_ms, self.circuit, self.validation_share = dt_ms, circuit, validation_share

    def set_params(self, **parameters: Any) -> "RSNNClassifier":
        names = [name for name in parameters if name.startswith(_PATH)]
        changes = {n.removeprefix(_PATH).replace("__", "."): parameters.pop(n) for n in names}
        super().set_params(**parameters)
        if changes:
            self.recipe = Recipe.of(self.recipe).changed(changes)
        return self

    def fit(self, X: Any, y: Any = None) -> "RSNNClassifier":
        """Train the network and, given the label of each trial, the readout."""
        stimuli, names, classes = self._spikes(X), None, None
        labelled = np.ones(len(stimuli), bool)
        if y is not None:
            labelled, labels = _labels(y, len(stimuli))
            names, classes = np.unique(labels, return_inverse=True)
        task = self._task(stimuli[labelled], classes, stimuli[~labelled])
        name = self.model if isinstance(self.model, str) else "custom"
        self.network_ = assembled(name, learn_from(task, model_of(self.model)), task)
        self.decoder_ = self.network_.decoder
        if names is None or classes is None:
            self.__dict__.pop("classes_", None)
        else:
            self.classes_ = names
            self.network_ = self._with_readout(stimuli[labelled], classes, task.recipe)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The network's states, of shape (trial, window × neuron), in the recipe's windows."""
        check_is_fitted(self, "network_")
        network = replace(self.network_, decoder=self.decoder_)
        return network.states(X, Recipe.of(self.recipe).backend)

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """A name for each column of `transform`, such as `window0_neuron7`."""
        check_is_fitted(self, "network_")
        columns = product(range(self.decoder_.windows), self.decoder_.neurons)
        return np.array([f"window{window}_neuron{neuron}" for window, neuron in columns], object)

    def decision_function(self, X: Any) -> np.ndarray:
        """Scores of shape (trial, class); for two classes, the second's less the first's."""
        scores = self._scores(X)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> np.ndarray:
        """The label of each trial."""
        best = self._scores(X).argmax(axis=1)
        return self.classes_[best]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.two_d_array, tags.input_tags.three_d_array = False, True
        return tags

    def _scores(self, X: Any) -> np.ndarray:
        check_is_fitted(self, "network_")
        if not hasattr(self, "classes_"):
            raise NotFittedError("It was fitted without labels, so it can only transform.")
        return self.network_.readout.scores(self.network_.states(X, Recipe.of(self.recipe).backend))

    def _with_readout(self, stimuli: Spikes, classes: np.ndarray, recipe: Recipe) -> AnyNetwork:
        """The decoder and the penalty that do best on each trial when that one is left out."""
        tried = {recipe.readout.windows}
        if "windows" not in recipe.readout.model_fields_set:
            tried.add(_WINDOWS_FOR_TIMING)
        targets = np.eye(len(self.classes_), dtype=np.float32)[classes]
        fits = {}
        for windows in sorted(tried):
            decoder = replace(self.decoder_, windows=windows)
            network = replace(self.network_, decoder=decoder)
            states = network.states(stimuli, recipe.backend)
            with threadpool_limits(1):  # BLAS sums in another order on another number of threads.
                fits[network] = cross_validated_ridge(states, targets)
        network = min(fits, key=lambda each: fits[each].left_out_error(targets))
        fit = fits[network]
        readout = Readout(fit.weights, fit.bias, f"ridge, penalty {fit.penalty:g}", self.classes_)
        return replace(network, readout=readout)

    def _spikes(self, X: Any) -> Spikes:
        if isinstance(X, Traces):
            X = as_input(X, X.n_neurons, X.dt_ms or self.dt_ms, self.dt_ms)
        stimuli = X if isinstance(X, Spikes) else raster_spikes(X, self.dt_ms)
        if not stimuli.totals.any():
            raise InputError("The stimuli hold no spikes.")
        return stimuli.with_step(stimuli.dt_ms or self.dt_ms)

    def _task(self, stimuli: Spikes, classes: np.ndarray | None, unlabelled: Spikes) -> Task:
        train, validation = np.arange(len(stimuli)), np.arange(0)
        if self.validation_share and classes is not None:
            options = {"test_size": self.validation_share, "random_state": self.seed}
            train, validation = train_test_split(train, stratify=classes, **options)
        return Task(
            stimuli=stimuli[train],
            classes=None if classes is None else classes[train],
            validation=stimuli[validation],
            validation_classes=validation if classes is None else classes[validation],
            recipe=Recipe.of(self.recipe),
            seed=self.seed,
            channel_places=(np.arange(stimuli.n_channels)[:, None] + 0.5) / stimuli.n_channels,
            unlabelled=unlabelled if len(unlabelled) else None,
            start=self.circuit,
        )


def _labels(y: Any, n_trials: int) -> tuple[np.ndarray, np.ndarray]:
    """Which trials have a label, and those labels."""
    y = column_or_1d(np.asarray(y, dtype=object), warn=True)
    if len(y) != n_trials:
        raise InputError(f"There are {n_trials} trials, but {len(y)} labels.")
    labelled = ~pd.isna(y) & (np.char.strip(y.astype(str)) != "")
    labels = np.array(y[labelled].tolist())
    check_classification_targets(labels)
    if len(np.unique(labels)) < 2:
        raise InputError("Classifying takes labels of at least two classes.")
    return labelled, labels
