"""An ensemble from spikes alone: each network gets a linear readout, and RTD picks the members."""

from collections.abc import Sequence

import numpy as np

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.progress import Track

from ..distances.state import state_distances
from ..statistics.ensembles import EnsembleChoice, choose_ensemble
from ..statistics.similarity import centred_kernel, cka_matrix
from ..statistics.stimuli import rtd_matrix
from .representations import Representation

MIN_STIMULI_PER_CLASS = 4
PENALTIES = np.logspace(-3, 2, 11)  # As multiples of the mean squared length of a state.


def ensemble_size(n_networks: int, labels: np.ndarray | None, asked: int | None) -> int | None:
    """None where no ensemble can be chosen, which is an error only if a size was asked for."""
    size = asked or max(2, min(3, n_networks - 1))
    n_classes = 0 if labels is None else len(set(labels))
    labelled = labels is not None and 2 <= n_classes <= len(labels) / MIN_STIMULI_PER_CLASS
    if labelled and size < n_networks:
        return size
    if asked:
        raise InputError(
            f"Choosing an ensemble of {asked} takes at least {asked + 1} spike files, and labels "
            f"of two or more classes with about {MIN_STIMULI_PER_CLASS} stimuli each."
        )
    return None


def readout_ensemble(
    networks: Sequence[Representation],
    labels: np.ndarray,
    size: int,
    seed: int,
    track: Track,
) -> EnsembleChoice | None:
    """Half of each class fits the readouts and chooses the members; the other half scores them.

    There is no choice if a network is silent on the first half.
    """
    classes = np.unique(labels, return_inverse=True)[1]
    shuffled = np.random.default_rng(seed).permutation(len(classes))
    validation = np.zeros(len(classes), dtype=bool)
    validation[shuffled[np.argsort(classes[shuffled], kind="stable")][::2]] = True
    halves = [each.filtration.matrix[np.ix_(validation, validation)] for each in networks]
    try:
        divergences = rtd_matrix(halves)
    except InputError:
        return None
    scores = [
        held_out_scores(centred_kernel(state_distances(each.network)), classes, validation)
        for each in track(networks, "Readouts", len(networks))
        if each.network
    ]
    return choose_ensemble(
        divergences, cka_matrix(halves), scores, classes, validation, size=size, seed=seed
    )


def held_out_scores(kernel: np.ndarray, classes: np.ndarray, fitted: np.ndarray) -> np.ndarray:
    """Ridge regression onto the classes, from the inner products of the states.

    Each `fitted` stimulus is scored by the fit to all the others, which has a closed form and
    also chooses the penalty. The remaining stimuli are scored by the fit to all that are `fitted`.
    """
    targets = np.eye(classes.max() + 1)[classes[fitted]]
    kernel = kernel[:, fitted] / (kernel.diagonal().mean() or 1) + 1  # The 1 is an intercept.
    values, vectors = np.linalg.eigh(kernel[fitted])
    fits = []
    for penalty in PENALTIES:
        shrunk = vectors / (values + penalty)
        weights = shrunk @ (vectors.T @ targets)
        fits.append((weights / (shrunk * vectors).sum(axis=1, keepdims=True), weights))
    left_out_errors, weights = min(fits, key=lambda fit: np.square(fit[0]).sum())
    scores = kernel @ weights
    scores[fitted] = targets - left_out_errors
    return scores
