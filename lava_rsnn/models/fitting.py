"""Fitting the readout, whose kind and strength are chosen on validation data."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np
import scipy.linalg  # noqa: F401  Its BLAS must be loaded before its threads can be limited.
from threadpoolctl import threadpool_limits

from lava_rsnn.analysis import RIDGE_PENALTIES, ridge_fits, standardised
from lava_rsnn.datasets.dataset import Dataset
from lava_rsnn.foundation.progress import Track, untracked
from lava_rsnn.network.readout import Readout, accuracy
from lava_rsnn.processes import Spikes

# For states scaled to a mean squared length of 1. Strongest first, so that it wins a tie.
LOGISTIC_PENALTIES = (0.1, 0.01, 0.001)
_STIMULI_AT_ONCE = 1024
_MAX_COPIES = 8


@dataclass(frozen=True, eq=False, repr=False)
class Fit:
    """A readout and how it does.

    Attributes:
        readout: Fitted to the training and validation stimuli together.
        validation_scores: Class scores from the same readout before it saw those stimuli.
        test_scores: Class scores on the test stimuli, which play no part in any choice.
        validation_accuracy: The share of `validation_scores` that is right.
        test_accuracy: The share of `test_scores` that is right.
    """

    readout: Readout
    validation_scores: np.ndarray
    test_scores: np.ndarray
    validation_accuracy: float
    test_accuracy: float

    def __repr__(self) -> str:
        accuracy = f"validation {self.validation_accuracy:.1%}, test {self.test_accuracy:.1%}"
        return f"Fit({self.readout.kind}: {accuracy})"


@dataclass(frozen=True)
class Handover:
    """BPRSNN's validation accuracy with its own linear layer, in its trainer and in the engine."""

    trainer: str
    in_trainer: float
    in_engine: float


def fit_readout(
    states_of: Callable[[Spikes], np.ndarray],
    dataset: Dataset,
    track: Track = untracked,
    kind: str = "",
) -> Fit:
    """The best of ridge and logistic regression on the states that a network gives its stimuli.

    The dataset's augmentation adds changed copies, which are the same for every network. A
    refit names the `kind` of the first readout, so that noise does not make the choice anew.
    """
    classes, train, validation = dataset.classes, dataset.train, dataset.validation
    states, of = _states_with_copies(states_of, dataset, track)
    copies = np.arange(len(classes), len(of))
    rows = np.concatenate([train, copies[np.isin(of[copies], train)]])
    # Each stimulus counts once, however many copies it has.
    weight = np.isin(of, train).sum() / len(train)
    held_out = states[validation], classes[validation]
    # More threads are slower at this size, and their rounding could tip the choice.
    with threadpool_limits(1, "blas"):
        candidates = (
            (readout, family, penalty)
            for family in (_ridge, _logistic)
            for readout, penalty in family(states[rows], classes[of[rows]], weight)
        )
        best, family, penalty = max(
            candidates, key=lambda each: (each[0].kind == kind, each[0].accuracy(*held_out))
        )
        rows = np.concatenate([train, validation, copies])
        [(readout, _)] = family(states[rows], classes[of[rows]], weight, (penalty,))
        validation_scores = best.scores(states[validation])
        test_scores = readout.scores(states[dataset.test])
    return Fit(
        replace(readout, classes=dataset.class_names),
        validation_scores,
        test_scores,
        accuracy(validation_scores, classes[validation]),
        accuracy(test_scores, classes[dataset.test]),
    )


def _states_with_copies(
    states_of: Callable[[Spikes], np.ndarray], dataset: Dataset, track: Track
) -> tuple[np.ndarray, np.ndarray]:
    """The states of all stimuli and then of the copies, and the stimulus that each row is of."""
    known, rng = np.concatenate([dataset.train, dataset.validation]), np.random.default_rng(0)
    wanted = dataset.augmentation.readout_stimuli if dataset.augmentation else 0
    copies = np.tile(known, np.clip(round(wanted / len(known)) - 1, 0, _MAX_COPIES))
    originals = dataset.spikes.batches(_STIMULI_AT_ONCE)
    copied = dataset.spikes[copies].batches(_STIMULI_AT_ONCE)
    batches = chain(originals, (dataset.augmented(batch, rng) for batch in copied))
    tracked = track(batches, "States for the readout", len(originals) + len(copied))
    states = [states_of(batch) for batch in tracked]
    return np.concatenate(states), np.concatenate([np.arange(len(dataset.classes)), copies])


def _ridge(
    states: np.ndarray,
    classes: np.ndarray,
    weight: float,
    penalties: tuple[float, ...] = RIDGE_PENALTIES,
) -> Iterator[tuple[Readout, float]]:
    targets = np.eye(classes.max() + 1, dtype=np.float32)[classes]
    fits = ridge_fits(states, targets, [weight * penalty for penalty in penalties])
    for penalty, fit in zip(penalties, fits, strict=True):
        yield Readout(fit.weights, fit.bias, f"ridge, penalty {penalty:g}"), penalty


def _logistic(
    states: np.ndarray,
    classes: np.ndarray,
    weight: float,
    penalties: tuple[float, ...] = LOGISTIC_PENALTIES,
) -> Iterator[tuple[Readout, float]]:
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.linear_model import LogisticRegression

    inputs, mean, scale = standardised(states)
    model = LogisticRegression(warm_start=True)
    for penalty in penalties:
        with warnings.catch_warnings():
            # Stopping early is one more regulariser, and validation judges the result.
            warnings.simplefilter("ignore", ConvergenceWarning)
            model.set_params(C=1 / (weight * penalty)).fit(inputs, classes)
        weights, bias = model.coef_ / scale, model.intercept_
        if len(weights) == 1:
            weights, bias = np.concatenate([-weights, weights]), np.concatenate([-bias, bias])
        yield Readout(weights, bias - weights @ mean, f"logistic, penalty {penalty:g}"), penalty
