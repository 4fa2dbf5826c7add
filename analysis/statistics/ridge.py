"""Ridge regression from states onto classes."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from scipy import linalg

from lava_rsnn.foundation.reprs import short_repr

# For states scaled to a mean squared length of 1. Strongest first, so that it wins a tie.
RIDGE_PENALTIES = (3.0, 1.0, 0.3, 0.1, 0.03, 0.01, 0.001)


@dataclass(frozen=True, eq=False)
class Ridge:
    """Class scores are `states @ weights.T + bias`.

    Attributes:
        weights: Of shape (class, feature).
        bias: One value for each class.
        penalty: On the squared weights.
        left_out_scores: If asked for: each stimulus's scores from the fit to all the others.
    """

    weights: np.ndarray
    bias: np.ndarray
    penalty: float
    left_out_scores: np.ndarray | None

    __repr__ = short_repr

    def left_out_error(self, targets: np.ndarray) -> float:
        """The summed squared error of `left_out_scores`."""
        return float(np.square(self.left_out_scores - targets).sum())


def ridge_fits(
    states: np.ndarray,
    targets: np.ndarray,
    penalties: Iterable[float] = RIDGE_PENALTIES,
    *,
    leave_out: bool = False,
) -> Iterator[Ridge]:
    """A fit for each penalty, from states (stimulus, feature) onto targets (stimulus, class).

    All penalties share the smaller of the two Gram matrices. Leaving a stimulus out has a closed
    form: its residual grows by 1 / (1 − its leverage).
    """
    inputs, mean, scale = standardised(states)
    prior = targets.mean(axis=0)
    dual = len(inputs) < inputs.shape[1]
    gram = inputs @ inputs.T if dual else inputs.T @ inputs
    right = targets - prior if dual else inputs.T @ (targets - prior)
    for penalty in penalties:
        penalised = gram.astype(np.float64)
        penalised.flat[:: len(gram) + 1] += penalty
        factor = linalg.cho_factor(penalised.T, lower=True, overwrite_a=True, check_finite=False)
        solution = linalg.cho_solve(factor, right, check_finite=False).astype(inputs.dtype)
        weights = (solution.T @ inputs if dual else solution.T) / scale
        bias, left_out = prior - weights @ mean, None
        if leave_out:
            against = np.eye(len(gram)) if dual else inputs.T
            solved = linalg.solve_triangular(factor[0], against, lower=True, check_finite=False)
            sizes = np.einsum("ij,ij->j", solved, solved)
            slack = (penalty * sizes if dual else 1 - sizes) - 1 / len(inputs)
            left_out = targets - (targets - states @ weights.T - bias) / slack[:, None]
        yield Ridge(weights, bias, penalty, left_out)


def cross_validated_ridge(states: np.ndarray, targets: np.ndarray) -> Ridge:
    """The fit whose penalty does best on each stimulus when that one is left out."""
    fits = ridge_fits(states, targets, leave_out=True)
    return min(fits, key=lambda fit: fit.left_out_error(targets))


def standardised(states: np.ndarray) -> tuple[np.ndarray, np.ndarray, float]:
    """The states at a mean of 0 and a mean squared length of 1, with their own mean and scale."""
    mean = states.mean(axis=0)
    centred = states - mean
    scale = float(np.sqrt(np.einsum("ij,ij->i", centred, centred).mean())) or 1.0
    centred /= scale
    return centred, mean, scale
