"""An ensemble of the sources, whose members RTD picks on some stimuli and others then score."""

from collections.abc import Hashable, Sequence

import numpy as np

from lava_rsnn.foundation.errors import InputError, SilentError
from lava_rsnn.foundation.progress import Track

from ..distances.states import population_states
from ..distances.trains import neuron_blocks
from ..statistics.ensembles import EnsembleChoice, choose_ensemble
from ..statistics.ridge import cross_validated_ridge
from ..statistics.similarity import cka_matrix
from ..statistics.stimuli import rtd_matrix
from .alignment import Stimuli
from .representations import Representation

MIN_STIMULI_PER_CLASS = 4


def ensemble_size(n_networks: int, stimuli: Stimuli, asked: int | None) -> int | None:
    """None where no ensemble can be chosen, which is an error only if a size was asked for."""
    size = asked or max(2, min(3, n_networks - 1))
    labels = () if stimuli.labels is None else stimuli.labels[stimuli.labelled]
    if 2 <= len(set(labels)) <= len(labels) / MIN_STIMULI_PER_CLASS and size < n_networks:
        return size
    if asked:
        raise InputError(
            f"Choosing an ensemble of {asked} takes at least {asked + 1} spike files, and labels "
            f"of two or more classes with about {MIN_STIMULI_PER_CLASS} stimuli each."
        )
    return None


def ensemble_of(
    matrices: Sequence[np.ndarray],
    scores: Sequence[np.ndarray],
    classes: np.ndarray,
    validation: np.ndarray,
    size: int,
    seeds: Sequence[Hashable] | None,
) -> EnsembleChoice | None:
    """`choose_ensemble`, from each network's distances between the validation stimuli.

    There is no choice if a network is silent on those.
    """
    try:
        likeness = rtd_matrix(matrices), cka_matrix(matrices)
    except SilentError:
        return None
    numbered = None if seeds is None else np.array([list(seeds).index(seed) for seed in seeds])
    return choose_ensemble(*likeness, scores, classes, validation, size=size, seeds=numbered)


def ensemble_with_readouts(
    networks: Sequence[Representation],
    stimuli: Stimuli,
    size: int,
    seeds: Sequence[Hashable] | None,
    seed: int,
    track: Track,
) -> EnsembleChoice | None:
    """`ensemble_of` sources that bring no readout of their own, on the stimuli that have a label.

    Half of each class fits a ridge readout of all neurons, which scores each of those stimuli when
    it is left out, and each of the others as it stands.
    """
    assert stimuli.labels is not None
    labelled = np.flatnonzero(stimuli.labelled)
    classes = np.unique(stimuli.labels[labelled], return_inverse=True)[1]
    shuffled = np.random.default_rng(seed).permutation(len(classes))
    fitted = np.zeros(len(classes), dtype=bool)
    fitted[shuffled[np.argsort(classes[shuffled], kind="stable")][::2]] = True
    scores = []
    for each in track(networks, "Readouts", len(networks)):
        assert each.network
        parts = [population_states(part).astype(np.float32) for part in neuron_blocks(each.network)]
        states = np.hstack(parts)[labelled]
        fit = cross_validated_ridge(states[fitted], np.eye(classes.max() + 1)[classes[fitted]])
        scores.append(states @ fit.weights.T + fit.bias)
        scores[-1][fitted] = fit.left_out_scores
    among_fitted = np.ix_(labelled[fitted], labelled[fitted])
    matrices = [each.filtration.matrix[among_fitted] for each in networks]
    return ensemble_of(matrices, scores, classes, fitted, size, seeds)
