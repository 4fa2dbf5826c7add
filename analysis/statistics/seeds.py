"""Statistics whose unit is a trained network: what would other seeds have given?"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, product
from math import comb, prod

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.special import stdtr, stdtrit

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.reprs import short_repr

SIGNIFICANCE = 0.05
MAX_RELABELLINGS = 10_000


@dataclass(frozen=True)
class Estimate:
    """A value and its 95% interval. The ends are None where the data cannot give one."""

    value: float
    low: float | None = None
    high: float | None = None

    __repr__ = short_repr

    @classmethod
    def from_error(
        cls, value: float, standard_error: float, n_samples: int, n_tests: int = 1
    ) -> "Estimate":
        """Student's t interval from `n_samples`, widened to hold for `n_tests` at once."""
        margin = float(stdtrit(n_samples - 1, 1 - SIGNIFICANCE / 2 / n_tests) * standard_error)
        return cls(value, value - margin, value + margin)

    def __mul__(self, factor: float) -> "Estimate":
        """In other units, for a `factor` above 0."""
        ends = (None if end is None else factor * end for end in (self.low, self.high))
        return Estimate(factor * self.value, *ends)

    def __format__(self, spec: str) -> str:
        """`f"{estimate:.1f}"` gives `12.0 (11.2 to 12.8)`."""
        if self.low is None or self.high is None:
            return format(self.value, spec)
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


@dataclass(frozen=True)
class GroupTest:
    """Whether networks of two groups lie further apart than networks of one group do.

    Attributes:
        groups: The two groups' names.
        between: Mean RTD between a network of one group and a network of the other.
        within: Mean RTD inside each group: its seed floor.
        excess: `between` less the mean of `within`, with a jackknife interval over seeds
            where each group has at least three networks.
        p_value: How often dealing out the group names at random gives as large an excess.
        smallest_p: The least that `p_value` could have been with this many networks.
        p_adjusted: What the verdict rests on. It is `p_value`, or the jackknife's own p where that
            is lower and `p_value` is at its least; corrected for the other pairs that were tested.
    """

    groups: tuple[str, str]
    between: float
    within: tuple[float, float]
    excess: Estimate
    p_value: float
    smallest_p: float
    p_adjusted: float

    __repr__ = short_repr

    @property
    def differ(self) -> bool:
        """The groups differ by more than seeds do."""
        return self.p_adjusted <= SIGNIFICANCE

    @property
    def underpowered(self) -> bool:
        """There are too few networks for any result at all to be significant."""
        return self.excess.low is None and self.smallest_p > SIGNIFICANCE


def mean_interval(values: ArrayLike, n_tests: int = 1) -> Estimate:
    """The mean of one value per seed, with its t interval. Pass differences for a paired test.

    Args:
        values: One for each seed.
        n_tests: Widens the interval to hold for this many at once.

    Returns:
        The mean as `value`, and the `low` and `high` ends of its 95% interval.
    """
    values = np.asarray(values, dtype=float)
    if values.size < 2:
        return Estimate(float(values.mean()))
    standard_error = values.std(ddof=1) / np.sqrt(values.size)
    return Estimate.from_error(float(values.mean()), standard_error, values.size, n_tests)


def group_test(
    divergences: ArrayLike,
    groups: Sequence[str],
    seeds: Sequence[Hashable] | None = None,
    *,
    between: tuple[str, str] | None = None,
    seed: int = 0,
) -> GroupTest:
    """Test the hypothesis that a network's group makes no difference to its representation.

    If so, the group names could be dealt out in any other way, and the excess of the RTD between
    groups over the RTD within them (the energy statistic) would be as large. Networks that share a
    seed are alike whatever their group, so their RTD is left out, and they only swap names with
    each other. Where no other way of dealing is as extreme, that test can say no more, and a
    one-sided t test on the jackknife takes over. So three networks a side can show a difference.

    Args:
        divergences: The square matrix of RTD between networks.
        groups: Each network's group.
        seeds: Each network's seed. By default no two share one.
        between: The two groups to test, where there are more.
        seed: Draws the relabellings when there are too many to try them all.

    Returns:
        The RTD between and within the groups, and whether they `differ`.

    Examples:
        >>> places = np.array([0.0, 0.2, 0.1, 5.0, 5.3, 5.1])
        >>> group_test(abs(places[:, None] - places), list("aaabbb")).differ
        True
    """
    matrix = np.asarray(divergences, dtype=float)
    seeds = range(len(groups)) if seeds is None else seeds
    if matrix.shape != (len(groups), len(seeds)) or len(groups) != len(seeds):
        raise InputError(
            f"An RTD matrix of shape {matrix.shape} does not go with {len(groups)} group names "
            f"and {len(seeds)} seeds."
        )
    names = between or tuple(dict.fromkeys(groups))
    if len(names) != 2:
        raise InputError(f"A group test takes two groups, not {len(names)}.")
    check_groups(groups, seeds, names)
    members = [index for index, group in enumerate(groups) if group in names]
    matrix = matrix[np.ix_(members, members)]
    if not np.isfinite(matrix).all():
        raise InputError("The RTD matrix holds a value that is not a finite number.")
    first = np.array([groups[index] == names[0] for index in members])
    seed_ids = np.array([list(seeds).index(seeds[index]) for index in members])

    across, *within = _mean_divergences(matrix, first[None], seed_ids)
    relabellings = _relabellings(first, seed_ids, np.random.default_rng(seed))
    excess = float(_excess(matrix, first[None], seed_ids)[0])
    as_large = _excess(matrix, relabellings, seed_ids) >= excess - 1e-9 * matrix.max()
    same_split = (relabellings == first).all(axis=1) | (relabellings != first).all(axis=1)
    estimate, jackknife_p = _jackknife(excess, matrix, first, seed_ids)
    p_value, smallest_p = float(as_large.mean()), float(same_split.mean())
    return GroupTest(
        groups=(names[0], names[1]),
        between=float(across[0]),
        within=(float(within[0][0]), float(within[1][0])),
        excess=estimate,
        p_value=p_value,
        smallest_p=smallest_p,
        p_adjusted=min(p_value, jackknife_p) if p_value == smallest_p else p_value,
    )


def corrected(tests: Sequence[GroupTest]) -> list[GroupTest]:
    """Holm's correction: the chance of even one false difference among them stays below 5%."""
    p_values = np.array([test.p_adjusted for test in tests])
    order = np.argsort(p_values, kind="stable")
    p_values[order] = np.maximum.accumulate(p_values[order] * np.arange(len(tests), 0, -1))
    return [
        replace(test, p_adjusted=min(p, 1.0))
        for test, p in zip(tests, p_values.tolist(), strict=True)
    ]


def accuracy_gap(first: NDArray, second: NDArray) -> Estimate:
    """The mean of `first − second`, each of shape (seed, stimulus) and true where it was right.

    Seeds alone would make the gap look certain whenever a small test split happens to favour one
    model. So the variances of the mean over seeds and over stimuli are added, with Welch's degrees
    of freedom. That counts their interaction twice, and errs on the wide side.
    """
    gaps = first.astype(float) - second
    if min(gaps.shape) < 2:
        return Estimate(float(gaps.mean()))
    counts = np.array(gaps.shape)
    variances = np.array([gaps.mean(axis=1).var(ddof=1), gaps.mean(axis=0).var(ddof=1)]) / counts
    if not variances.any():
        return Estimate(*[float(gaps.mean())] * 3)
    freedom = variances.sum() ** 2 / (variances**2 / (counts - 1)).sum()
    return Estimate.from_error(float(gaps.mean()), np.sqrt(variances.sum()), round(freedom) + 1)


def check_groups(groups: Sequence[str], seeds: Sequence[Hashable], names: Sequence[str]) -> None:
    """Refuse a group in `names` that lacks two networks from different seeds."""
    for name in names:
        own_seeds = [seed for group, seed in zip(groups, seeds, strict=True) if group == name]
        if len(own_seeds) < 2:
            raise InputError(
                f"Group {name!r} needs at least 2 networks to show how much seeds differ, "
                f"and has {len(own_seeds)}."
            )
        if len(set(own_seeds)) < len(own_seeds):
            raise InputError(f"Two networks of group {name!r} have the same seed.")


def _mean_divergences(matrix: NDArray, first: NDArray, seed_ids: NDArray) -> list[NDArray]:
    """Means across the groups, within the first and within the second, for each row of `first`."""
    compared = seed_ids[:, None] != seed_ids
    a, b = first.astype(float), (~first).astype(float)
    return [
        (rows @ (matrix * compared) * columns).sum(axis=1) / (rows @ compared * columns).sum(axis=1)
        for rows, columns in [(a, b), (a, a), (b, b)]
    ]


def _excess(matrix: NDArray, first: NDArray, seed_ids: NDArray) -> NDArray:
    across, within_first, within_second = _mean_divergences(matrix, first, seed_ids)
    return across - (within_first + within_second) / 2


def _relabellings(first: NDArray, seed_ids: NDArray, rng: np.random.Generator) -> NDArray:
    """Every way to deal out the names, or a sample of them; the true one is always included."""
    shared = np.bincount(seed_ids)[seed_ids] > 1
    blocks = np.where(shared, seed_ids, -1)
    strata = [np.flatnonzero(blocks == block) for block in np.unique(blocks)]
    count = prod(comb(len(stratum), int(first[stratum].sum())) for stratum in strata)
    if count > MAX_RELABELLINGS:
        rows = np.tile(first, (MAX_RELABELLINGS, 1))
        for stratum in strata:
            rows[1:, stratum] = rng.permuted(rows[1:, stratum], axis=1)
        return rows
    rows = np.zeros((count, len(first)), dtype=bool)
    choices = product(*(combinations(stratum, first[stratum].sum()) for stratum in strata))
    for row, choice in zip(rows, choices, strict=True):
        row[list(sum(choice, ()))] = True
    return rows


def _jackknife(
    excess: float, matrix: NDArray, first: NDArray, seed_ids: NDArray
) -> tuple[Estimate, float]:
    """An interval and a p, from how much the excess moves when one seed at a time is left out."""
    smaller_group = int(min(first.sum(), (~first).sum()))
    if smaller_group < 3:
        return Estimate(excess), 1.0
    kept = [seed_ids != left_out for left_out in np.unique(seed_ids)]
    excesses = [_excess(matrix[np.ix_(k, k)], first[None, k], seed_ids[k])[0] for k in kept]
    error = float(np.sqrt((len(kept) - 1) * np.var(excesses)))
    p_value = stdtr(len(first) - 2, -excess / error) if error else excess <= 0
    return Estimate.from_error(excess, error, smaller_group), float(p_value)
