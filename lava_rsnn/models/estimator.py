"""Any model as a scikit-learn classifier and transformer."""

from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import train_test_split
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d

from lava_rsnn.analysis import Traces, cross_validated_ridge
from lava_rsnn.datasets.trains import is_labelled
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.network.readout import Readout
from lava_rsnn.network.stimuli import as_input, raster_spikes
from lava_rsnn.processes import Circuit, Spikes

from .model import Task
from .settings import Recipe
from .training import assembled, learn_from

_PATH = "recipe__"


class RSNNClassifier(ClassifierMixin, TransformerMixin, BaseEstimator):
    """A recurrent spiking network with a ridge readout, for spike counts (trial, step, channel).

    Every trial given to `fit` is learned from: the readout's penalty is chosen by leave-one-out
    cross-validation. Trials with a blank or NaN label serve STDP alone, and without any labels the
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
        settings = {
            name: parameters.pop(name) for name in list(parameters) if name.startswith(_PATH)
        }
        super().set_params(**parameters)
        if settings:
            dotted = {
                name.removeprefix(_PATH).replace("__", "."): v for name, v in settings.items()
            }
            self.recipe = self._recipe().changed(dotted)
        return self

    def fit(self, X: Any, y: Any = None) -> "RSNNClassifier":
        """Train the network and, given the label of each trial, the readout."""
        stimuli, classes = self._spikes(X), None
        trials = labelled = np.arange(len(stimuli))
        if y is not None:
            y = column_or_1d(y, warn=True)
            if len(y) != len(stimuli):
                raise InputError(f"There are {len(stimuli)} trials, but {len(y)} labels.")
            labelled = np.flatnonzero(is_labelled(y))
            check_classification_targets(y[labelled])
            self.classes_, classes = np.unique(y[labelled], return_inverse=True)
        task = self._task(stimuli[labelled], classes, stimuli[np.setdiff1d(trials, labelled)])
        name = self.model if isinstance(self.model, str) else "custom"
        self.network_: Any = assembled(name, learn_from(task, self.model), task)
        if classes is None:
            self.__dict__.pop("classes_", None)
        else:
            targets = np.eye(len(self.classes_), dtype=np.float32)[classes]
            fit = cross_validated_ridge(self.transform(stimuli[labelled]), targets)
            labels = np.array(self.classes_.tolist())
            readout = Readout(fit.weights, fit.bias, f"ridge, penalty {fit.penalty:g}", labels)
            self.network_ = replace(self.network_, readout=readout)
        return self

    def transform(self, X: Any) -> np.ndarray:
        """The network's states, of shape (trial, window × neuron)."""
        check_is_fitted(self, "network_")
        return self.network_.states(X, self._recipe().backend)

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
        states = self.transform(X)
        if not hasattr(self, "classes_"):
            raise NotFittedError("It was fitted without labels, so it can only transform.")
        return self.network_.readout.scores(states)

    def _recipe(self) -> Recipe:
        return (
            self.recipe if isinstance(self.recipe, Recipe) else Recipe().changed(self.recipe or {})
        )

    def _spikes(self, X: Any) -> Spikes:
        if isinstance(X, Traces):
            X = as_input(X, X.n_neurons, X.dt_ms or self.dt_ms, self.dt_ms)
        stimuli = (
            X.with_step(X.dt_ms or self.dt_ms)
            if isinstance(X, Spikes)
            else raster_spikes(X, self.dt_ms)
        )
        if not stimuli.totals.any():
            raise InputError("The stimuli hold no spikes.")
        return stimuli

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
            recipe=self._recipe(),
            seed=self.seed,
            channel_places=(np.arange(stimuli.n_channels)[:, None] + 0.5) / stimuli.n_channels,
            unlabelled=unlabelled if len(unlabelled) else None,
            start=self.circuit,
        )
