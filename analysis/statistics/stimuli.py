"""Statistics whose unit is a stimulus: what would shuffled, or other, stimuli have given?"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from lava_rsnn.foundation.errors import InputError, SilentError
from lava_rsnn.foundation.progress import Track, untracked
from lava_rsnn.foundation.reprs import short_repr
from lava_rsnn.foundation.threads import thread_map

from ..topology.divergence import Distances, rtd
from ..topology.filtration import Filtration
from .seeds import SIGNIFICANCE, Estimate

MIN_STIMULI_FOR_INTERVAL = 20
_MIN_MARGIN = 10  # Windows either way, which are the fewest that can give a p below 0.05.


@dataclass(frozen=True)
class Chance:
    """RTD once one representation's stimuli are shuffled, so that nothing corresponds.

    Attributes:
        level: The mean RTD over the shuffles.
        p_value: The share of shuffles, counting the true order as one, with an RTD as low.
        permutations: The number of shuffles.
        p_adjusted: The same, corrected for the other pairs that were tested with this one.
    """

    level: float
    p_value: float
    permutations: int
    p_adjusted: float

    __repr__ = short_repr

    @property
    def related(self) -> bool:
        """The representations share more than chance. That does not make them the same."""
        return self.p_adjusted <= SIGNIFICANCE


def rtd_matrix(
    distances: Sequence[Distances], track: Track = untracked, description: str = "RTD"
) -> np.ndarray:
    """RTD between every two of the distance matrices.

    Args:
        distances: Square matrices over the same stimuli, or their `Filtration`s.
        track: Shows progress.
        description: What the progress is called.

    Returns:
        A square matrix, with a row for each of the `distances`.
    """
    prepared = thread_map(_filtration, distances)
    lower = np.zeros((len(prepared), len(prepared)))
    for row in track(range(1, len(prepared)), description, len(prepared) - 1):
        lower[row, :row] = thread_map(partial(rtd, prepared[row]), prepared[:row])
    return lower + lower.T


class Shuffles(NamedTuple):
    """The true order of the stimuli, and after it those that are as likely if nothing corresponds.

    Attributes:
        whole: Orders of all the stimuli, which give the chance level.
        tested: Those that give p. They are the same, or runs of consecutive windows.
    """

    whole: np.ndarray
    tested: np.ndarray


def shuffles(
    n_stimuli: int,
    count: int,
    seed: int,
    blocks: ArrayLike | None = None,
    consecutive: bool = False,
) -> Shuffles:
    """Up to `count` other orders. With `blocks`, stimuli move only within their own.

    `consecutive` windows resemble their neighbours, so they are shifted and not shuffled. A shift
    that wraps round leaves a seam, which the true order lacks and would stand out by. So the test
    slides the middle of the recording instead (Harris 2021, "A shift test for independence in
    generic time series").
    """
    if count < 1:
        raise InputError(f"A chance level takes at least 1 permutation, not {count}.")
    rng, true = np.random.default_rng(seed), np.arange(n_stimuli)
    if consecutive:
        count = min(count, n_stimuli - 1)
    orders = np.tile(true, (count + 1, 1))
    blocks = np.zeros(n_stimuli) if blocks is None else np.asarray(blocks)
    parts = [true[blocks == block] for block in np.unique(blocks)]
    for members in parts:
        for index in range(1, count + 1):
            shifted = np.roll(members, round(index * len(members) / (count + 1)))
            orders[index, members] = shifted if consecutive else rng.permutation(members)
    return Shuffles(orders, _slides(parts, count) if consecutive else orders)


def _slides(parts: list[np.ndarray], count: int) -> np.ndarray:
    """The middle of each part, as it is and then moved by even steps either way."""
    margins = [max(len(part) // 5, min((len(part) - 1) // 3, _MIN_MARGIN)) for part in parts]
    shares = np.linspace(-1, 1, min(count, 2 * max(margins)) + 1)
    shares = np.r_[0, np.delete(shares, len(shares) // 2)][:, None]
    return np.hstack(
        [
            part[np.arange(margin, len(part) - margin) + np.rint(shares * margin).astype(int)]
            for part, margin in zip(parts, margins, strict=True)
        ]
    )


def chance_level(
    w: Distances,
    v: Distances,
    permutations: int = 99,
    seed: int = 0,
    *,
    blocks: ArrayLike | None = None,
    consecutive: bool = False,
) -> Chance:
    """Test the hypothesis that two representations have nothing in common.

    If so, it would not matter which stimulus of `v` is matched with which of `w`, and the true
    matching would give no lower an RTD than a shuffled one.

    Args:
        w: A square matrix of distances between stimuli.
        v: Another, over the same stimuli.
        permutations: The number of shuffles.
        seed: Draws them.
        blocks: Each stimulus's block of the experiment, to shuffle only within blocks.
        consecutive: Whether the stimuli are windows of one recording, to be shifted instead.

    Returns:
        The mean RTD over the shuffles, and the p of the true matching.

    Examples:
        >>> points = np.random.default_rng(0).random(30)
        >>> w = abs(points[:, None] - points)
        >>> chance_level(w, w**2).p_value
        0.01
    """
    w, v = _filtration(w), _filtration(v)
    return chance_levels([(w, v)], shuffles(len(v), permutations, seed, blocks, consecutive))[0]


def chance_levels(
    pairs: Sequence[tuple[Filtration, Filtration]], orders: Shuffles, track: Track = untracked
) -> list[Chance]:
    """The test of each pair under the same `shuffles`, corrected for the number of pairs.

    The correction is Westfall and Young's: a pair has to stand out further than the most extreme
    of all pairs does in a shuffle. Unlike Bonferroni's, it needs no more shuffles for more pairs.
    """
    found = [_shuffled(w, v, orders) for w, v in track(pairs, "Chance levels", len(pairs))]
    values = np.reshape([tested for _, tested in found], (len(pairs), len(orders.tested)))
    p_values = (values <= values[:, :1] * (1 + 1e-9)).mean(axis=1)
    spread = values.std(axis=1, keepdims=True)
    scores = (values - values.mean(axis=1, keepdims=True)) / np.where(spread > 0, spread, 1)
    adjusted = np.ones(len(pairs))
    ranked = np.argsort(scores[:, 0])
    for rank, pair in enumerate(ranked):
        adjusted[pair] = np.mean(scores[ranked[rank:]].min(axis=0) <= scores[pair, 0] + 1e-9)
    adjusted[ranked] = np.maximum.accumulate(adjusted[ranked])
    return [
        Chance(level, float(p), len(orders.tested) - 1, float(max(p, corrected)))
        for (level, _), p, corrected in zip(found, p_values, adjusted, strict=True)
    ]


def _shuffled(w: Filtration, v: Filtration, orders: Shuffles) -> tuple[float, list[float]]:
    """The chance level, and the RTD in each order that is tested."""
    values = thread_map(lambda order: rtd(w, v.permuted(order)), orders.whole)
    level = float(np.mean(values[1:]))
    if orders.tested is orders.whole:
        return level, values
    try:
        middle = w.take(orders.tested[0])
        return level, thread_map(lambda run: rtd(middle, v.take(run)), orders.tested)
    except SilentError:
        return level, [0.0] * len(orders.tested)  # Ties, so nothing is found.


def rtd_interval(w: Distances, v: Distances, subsamples: int = 20, seed: int = 0) -> Estimate:
    """RTD, with an interval for its mean over fresh sets of as many stimuli.

    RTD grows with the number of stimuli, so random halves give other values, but their *relative*
    spread carries over: halving doubles the relative variance, and drawing without replacement
    halves it again. Too few stimuli, or a half that is silent, leave the interval out.

    Args:
        w: A square matrix of distances between stimuli.
        v: Another, over the same stimuli.
        subsamples: The number of random halves.
        seed: Draws them.

    Returns:
        The RTD as `value`, and the `low` and `high` ends of its 95% interval.
    """
    w, v = _filtration(w), _filtration(v)
    value = rtd(w, v)
    if subsamples < 2 or len(w) < MIN_STIMULI_FOR_INTERVAL:
        return Estimate(value)
    rng = np.random.default_rng(seed)
    halves = [np.sort(rng.permutation(len(w))[: len(w) // 2]) for _ in range(subsamples)]
    try:
        values = np.array(thread_map(lambda half: rtd(w.take(half), v.take(half)), halves))
    except SilentError:
        return Estimate(value)
    relative_spread = values.std(ddof=1) / values.mean() if values.any() else 0.0
    estimate = Estimate.from_error(value, value * relative_spread, subsamples)
    return replace(estimate, low=max(estimate.low or 0.0, 0.0))


def _filtration(distances: Distances) -> Filtration:
    return distances if isinstance(distances, Filtration) else Filtration(distances)
