"""Fitting the readout, whose kind and strength are chosen on validation data."""

import warnings
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression

from lava_rsnn.datasets.dataset import Dataset
from lava_rsnn.network.readout import Readout, accuracy

# Penalties on the weights, for states scaled to a mean squared length of 1. Strongest first,
# because a tie goes to the earlier candidate.
RIDGE_PENALTIES = (3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.001)
LOGISTIC_PENALTIES = (0.1, 0.01, 0.001)


@dataclass(frozen=True, eq=False)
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


@dataclass(frozen=True)
class Handover:
    """BPRSNN's validation accuracy with its own linear layer, in its trainer and in the engine."""

    trainer: str
    in_trainer: float
    in_engine: float


def fit_readout(states: np.ndarray, dataset: Dataset) -> Fit:
    """The best of ridge and logistic regression, given the state of each of a dataset's stimuli."""
    classes, train, validation = dataset.classes, dataset.train, dataset.validation
    held_out = states[validation], classes[validation]
    candidates = (
        (readout, family, penalty)
        for family, penalties in (
            (ridge_readouts, RIDGE_PENALTIES),
            (_logistic, LOGISTIC_PENALTIES),
        )
        for penalty, readout in zip(
            penalties, family(states[train], classes[train], penalties), strict=True
        )
    )
    best, family, penalty = max(candidates, key=lambda candidate: candidate[0].accuracy(*held_out))
    known = np.concatenate([train, validation])
    [readout] = family(states[known], classes[known], (penalty,))
    validation_scores, test_scores = best.scores(held_out[0]), readout.scores(states[dataset.test])
    return Fit(
        readout,
        validation_scores,
        test_scores,
        accuracy(validation_scores, classes[validation]),
        accuracy(test_scores, classes[dataset.test]),
    )


def ridge_readouts(
    states: np.ndarray, classes: np.ndarray, penalties: tuple[float, ...]
) -> Iterator[Readout]:
    """Ridge regression onto one-hot classes. All penalties share the smaller Gram matrix."""
    inputs, mean, scale = _standardised(states)
    targets = np.eye(classes.max() + 1, dtype=np.float32)[classes]
    prior = targets.mean(axis=0)
    dual = len(inputs) < inputs.shape[1]
    gram = inputs @ inputs.T if dual else inputs.T @ inputs
    right = targets - prior if dual else inputs.T @ (targets - prior)
    for penalty in penalties:
        penalised = gram.astype(np.float64)
        penalised.flat[:: len(gram) + 1] += penalty
        factor = linalg.cho_factor(penalised.T, overwrite_a=True, check_finite=False)
        solution = linalg.cho_solve(factor, right, check_finite=False).astype(np.float32)
        weights = (solution.T @ inputs if dual else solution.T) / scale
        yield Readout(weights, prior - weights @ mean, f"ridge, penalty {penalty:g}")


def _logistic(
    states: np.ndarray, classes: np.ndarray, penalties: tuple[float, ...]
) -> Iterator[Readout]:
    inputs, mean, scale = _standardised(states)
    model = LogisticRegression(warm_start=True)
    for penalty in penalties:
        with warnings.catch_warnings():
            # Stopping early is one more regulariser, and validation judges the result.
            warnings.simplefilter("ignore", ConvergenceWarning)
            model.set_params(C=1 / penalty).fit(inputs, classes)
        weights, bias = model.coef_ / scale, model.intercept_
        if len(weights) == 1:
            weights, bias = np.concatenate([-weights, weights]), np.concatenate([-bias, bias])
        yield Readout(weights, bias - weights @ mean, f"logistic, penalty {penalty:g}")


def _standardised(states: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    mean = states.mean(axis=0)
    centred = states - mean
    scale = float(np.sqrt(np.einsum("ij,ij->i", centred, centred).mean())) or 1.0
    centred /= scale
    return centred, mean, scale
