"""Choose an ensemble of models that represent the stimuli differently, and score it honestly."""

from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lava_rsnn.foundation.errors import InputError

MAX_RANDOM_CHOICES = 200


@dataclass(frozen=True)
class Ensemble:
    """Indices of the models that vote, and the fraction of test stimuli that they get right."""

    members: tuple[int, ...]
    accuracy: float


@dataclass(frozen=True)
class EnsembleChoice:
    """The ensemble that RTD chose, beside the alternatives, all scored on `n_test` stimuli."""

    by_rtd: Ensemble
    by_cka: Ensemble
    best_single: Ensemble
    random_accuracy: float
    random_sd: float
    n_validation: int
    n_test: int


def choose_ensemble(
    divergences: ArrayLike,
    cka: ArrayLike,
    scores: ArrayLike,
    classes: ArrayLike,
    validation: ArrayLike,
    *,
    size: int = 3,
    seed: int = 0,
) -> EnsembleChoice:
    """Start from the best model, and keep adding the one least like those already chosen.

    The choices by RTD, by CKA and at random all start from that model, so they differ only in how
    they find diversity. Members add up their class scores, each scaled to unit spread.

    Args:
        divergences: RTD between models, `(model, model)`, on the validation stimuli.
        cka: CKA between models, likewise.
        scores: `(model, stimulus, class)`, from readouts that were not fitted on that stimulus.
        classes: Each stimulus's true class, as an index into the last axis of `scores`.
        validation: True for the stimuli to choose on. All the others are the test stimuli.
        size: The number of members.
        seed: Draws the random choices when there are too many to try them all.
    """
    scores, classes = np.asarray(scores, dtype=float), np.asarray(classes)
    validation = np.asarray(validation, dtype=bool)
    if not 2 <= size < len(scores):
        raise InputError(f"There is no choosing an ensemble of {size} from {len(scores)} models.")
    if validation.all() or not validation.any():
        raise InputError("Choosing an ensemble needs both validation stimuli and test stimuli.")
    votes = scores - scores.mean(axis=2, keepdims=True)
    spread = votes[:, validation].std(axis=(1, 2), keepdims=True)
    votes /= np.where(spread > 0, spread, 1)

    def scored(members: tuple[int, ...], stimuli: NDArray = ~validation) -> Ensemble:
        correct = votes[list(members)].sum(axis=0).argmax(axis=1) == classes
        return Ensemble(members, float(correct[stimuli].mean()))

    best = max(range(len(votes)), key=lambda model: scored((model,), validation).accuracy)
    others = [model for model in range(len(votes)) if model != best]
    at_random = [scored((best, *rest)).accuracy for rest in _subsets(others, size - 1, seed)]
    return EnsembleChoice(
        by_rtd=scored(_most_diverse(np.asarray(divergences), best, size)),
        by_cka=scored(_most_diverse(1 - np.asarray(cka), best, size)),
        best_single=scored((best,)),
        random_accuracy=float(np.mean(at_random)),
        random_sd=float(np.std(at_random)),
        n_validation=int(validation.sum()),
        n_test=int((~validation).sum()),
    )


def _most_diverse(dissimilarity: NDArray, start: int, size: int) -> tuple[int, ...]:
    """Farthest-first: each new member is the model whose nearest member is farthest away."""
    members = [start]
    while len(members) < size:
        to_nearest = dissimilarity[members].min(axis=0).astype(float)
        to_nearest[members] = -np.inf
        members.append(int(to_nearest.argmax()))
    return tuple(members)


def _subsets(models: list[int], size: int, seed: int) -> list[tuple[int, ...]]:
    if comb(len(models), size) <= MAX_RANDOM_CHOICES:
        return list(combinations(models, size))
    rng = np.random.default_rng(seed)
    return [tuple(rng.choice(models, size, replace=False)) for _ in range(MAX_RANDOM_CHOICES)]
