"""Choose an ensemble of models that represent the stimuli differently, and score it honestly."""

from dataclasses import dataclass, replace
from itertools import combinations
from math import comb

import numpy as np
from numpy.typing import ArrayLike, NDArray

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.reprs import short_repr

from .seeds import Estimate

MAX_RANDOM_CHOICES = 200


@dataclass(frozen=True)
class Ensemble:
    """Indices of the models that vote, and the fraction of test stimuli that they get right."""

    members: tuple[int, ...]
    accuracy: float

    __repr__ = short_repr


@dataclass(frozen=True)
class EnsembleChoice:
    """The ensemble that RTD chose, beside the alternatives, all scored on `n_test` stimuli.

    `gain` is its accuracy less a random choice's, with an interval where there are enough seeds.
    """

    by_rtd: Ensemble
    by_cka: Ensemble
    best_single: Ensemble
    random_accuracy: float
    random_sd: float
    n_validation: int
    n_test: int
    gain: Estimate

    __repr__ = short_repr


def choose_ensemble(
    divergences: ArrayLike,
    cka: ArrayLike,
    scores: ArrayLike,
    classes: ArrayLike,
    validation: ArrayLike,
    *,
    size: int = 3,
    seed: int = 0,
    seeds: ArrayLike | None = None,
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
        seeds: Each model's seed, for a jackknife interval on the gain.

    Returns:
        Each choice, with its accuracy on the test stimuli.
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

    def choose(pool: NDArray) -> EnsembleChoice:
        best = max(pool.tolist(), key=lambda model: scored((model,), validation).accuracy)
        others = [model for model in pool.tolist() if model != best]
        at_random = [scored((best, *rest)).accuracy for rest in _subsets(others, size - 1, seed)]
        by_rtd = scored(_most_diverse(np.asarray(divergences), best, others, size))
        return EnsembleChoice(
            by_rtd=by_rtd,
            by_cka=scored(_most_diverse(1 - np.asarray(cka), best, others, size)),
            best_single=scored((best,)),
            random_accuracy=float(np.mean(at_random)),
            random_sd=float(np.std(at_random)),
            n_validation=int(validation.sum()),
            n_test=int((~validation).sum()),
            gain=Estimate(by_rtd.accuracy - float(np.mean(at_random))),
        )

    choice = choose(np.arange(len(votes)))
    pools = [] if seeds is None else [np.flatnonzero(seeds != each) for each in np.unique(seeds)]
    if len(pools) < 3 or min(map(len, pools)) <= size:
        return choice
    error = np.sqrt((len(pools) - 1) * np.var([choose(pool).gain.value for pool in pools]))
    # The gain moves in steps of one test stimulus, and cannot be known more finely.
    gain = Estimate.from_error(choice.gain.value, max(error, 1 / choice.n_test), len(pools))
    return replace(choice, gain=gain)


def _most_diverse(
    dissimilarity: NDArray, start: int, others: list[int], size: int
) -> tuple[int, ...]:
    """Farthest-first: each new member is the model whose nearest member is farthest away."""
    members = [start]
    while len(members) < size:
        left = [model for model in others if model not in members]
        members.append(left[dissimilarity[np.ix_(members, left)].min(axis=0).argmax()])
    return tuple(members)


def _subsets(models: list[int], size: int, seed: int) -> list[tuple[int, ...]]:
    if comb(len(models), size) <= MAX_RANDOM_CHOICES:
        return list(combinations(models, size))
    rng = np.random.default_rng(seed)
    return [tuple(rng.choice(models, size, replace=False)) for _ in range(MAX_RANDOM_CHOICES)]
