"""Statistics whose unit is a stimulus: what would shuffled, or other, stimuli have given?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.progress import Track, untracked
from lava_rsnn.foundation.threads import thread_map

from ..topology.divergence import Distances, rtd
from ..topology.filtration import Filtration
from .seeds import SIGNIFICANCE, Estimate

MIN_STIMULI_FOR_INTERVAL = 20


@dataclass(frozen=True)
class Chance:
    """RTD once one representation's stimuli are shuffled, so that nothing corresponds.

    Attributes:
        level: The mean RTD over the shuffles.
        p_value: The share of shuffles, counting the true order as one, with an RTD as low.
        permutations: The number of shuffles.
    """

    level: float
    p_value: float
    permutations: int

    @property
    def related(self) -> bool:
        """The representations share more than chance. That does not make them the same."""
        return self.p_value <= SIGNIFICANCE


def rtd_matrix(
    distances: Sequence[Distances], track: Track = untracked, description: str = "RTD"
) -> np.ndarray:
    """RTD between every two of the distance matrices."""
    prepared = thread_map(_filtration, distances)
    lower = np.zeros((len(prepared), len(prepared)))
    for row in track(range(1, len(prepared)), description, len(prepared) - 1):
        lower[row, :row] = thread_map(partial(rtd, prepared[row]), prepared[:row])
    return lower + lower.T


def chance_level(w: Distances, v: Distances, permutations: int = 99, seed: int = 0) -> Chance:
    """Test the hypothesis that two representations have nothing in common.

    If so, it would not matter which stimulus of `v` is matched with which of `w`, and the true
    matching would give no lower an RTD than a shuffled one.
    """
    if permutations < 1:
        raise InputError(f"A chance level takes at least 1 permutation, not {permutations}.")
    w, v = _filtration(w), _filtration(v)
    rng = np.random.default_rng(seed)
    orders = [np.arange(len(v)), *(rng.permutation(len(v)) for _ in range(permutations))]
    values = np.array(thread_map(lambda order: rtd(w, v.permuted(order)), orders))
    as_low = values <= values[0] * (1 + 1e-9)
    return Chance(float(values[1:].mean()), float(as_low.mean()), permutations)


def rtd_interval(w: Distances, v: Distances, subsamples: int = 20, seed: int = 0) -> Estimate:
    """RTD, with an interval for its mean over fresh sets of as many stimuli.

    RTD grows with the number of stimuli, so random halves give other values, but their *relative*
    spread carries over: halving doubles the relative variance, and drawing without replacement
    halves it again. Too few stimuli, or a half that is silent, leave the interval out.
    """
    w, v = _filtration(w), _filtration(v)
    value = rtd(w, v)
    if subsamples < 2 or len(w) < MIN_STIMULI_FOR_INTERVAL:
        return Estimate(value)
    rng = np.random.default_rng(seed)
    halves = [np.sort(rng.permutation(len(w))[: len(w) // 2]) for _ in range(subsamples)]
    try:
        values = np.array(thread_map(lambda half: rtd(w.take(half), v.take(half)), halves))
    except InputError:
        return Estimate(value)
    relative_spread = values.std(ddof=1) / values.mean() if values.any() else 0.0
    estimate = Estimate.from_error(value, value * relative_spread, subsamples)
    return replace(estimate, low=max(estimate.low or 0.0, 0.0))


def _filtration(distances: Distances) -> Filtration:
    return distances if isinstance(distances, Filtration) else Filtration(distances)
