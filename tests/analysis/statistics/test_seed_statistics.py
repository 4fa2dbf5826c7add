from itertools import combinations, product

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from lava_rsnn.analysis import (
    Estimate,
    GroupTest,
    InputError,
    accuracy_gap,
    group_test,
    mean_interval,
)
from lava_rsnn.analysis.statistics.seeds import corrected


def networks(rng, per_side, shift=0.0, seed_effect=0.0):
    """Distances between two groups of points, in which point k of each shares seed k."""
    seeds = np.tile(np.arange(per_side), 2)
    points = (
        rng.normal(size=(2 * per_side, 8)) + seed_effect * rng.normal(size=(per_side, 8))[seeds]
    )
    points[per_side:] += shift
    return cdist(points, points), ["a"] * per_side + ["b"] * per_side, list(seeds)


def slow_excess(matrix, groups, seeds):
    pairs = {"aa": [], "ab": [], "bb": []}
    for i, j in combinations(range(len(groups)), 2):
        if seeds[i] != seeds[j]:
            pairs["".join(sorted(groups[i] + groups[j]))].append(matrix[i, j])
    return np.mean(pairs["ab"]) - (np.mean(pairs["aa"]) + np.mean(pairs["bb"])) / 2


def test_mean_interval_is_students():
    values = [0.91, 0.95, 0.93, 0.97]
    estimate = mean_interval(values)
    expected = stats.ttest_1samp(values, 0).confidence_interval()
    assert (estimate.low, estimate.high) == pytest.approx(expected)
    assert f"{estimate:.2f}" == "0.94 (0.90 to 0.98)"


def test_one_seed_gives_no_interval():
    assert f"{mean_interval([0.5]):.1f}" == "0.5"


def test_independent_networks_give_scipys_exact_p_value():
    matrix, groups, _ = networks(np.random.default_rng(0), 4, shift=0.3)

    def statistic(a, b):
        return slow_excess(matrix, ["a" if i in a else "b" for i in range(8)], range(8))

    expected = stats.permutation_test((range(4), range(4, 8)), statistic, alternative="greater")
    result = group_test(matrix, groups)
    assert result.excess.value == pytest.approx(expected.statistic)
    assert result.p_value == pytest.approx(expected.pvalue)


def test_networks_that_share_a_seed_only_swap_with_each_other():
    matrix, groups, seeds = networks(np.random.default_rng(1), 5, shift=0.3, seed_effect=2)
    swaps = [[*s, *("b" if g == "a" else "a" for g in s)] for s in product("ab", repeat=5)]
    null = np.array([slow_excess(matrix, swap, seeds) for swap in swaps])
    expected = np.mean(null >= slow_excess(matrix, groups, seeds) - 1e-12)
    assert group_test(matrix, groups, seeds).p_value == expected


def test_networks_that_share_a_seed_are_never_compared():
    matrix, groups, seeds = networks(np.random.default_rng(2), 4)
    altered = np.where(np.equal.outer(seeds, seeds), 0, matrix)
    assert group_test(altered, groups, seeds) == group_test(matrix, groups, seeds)


@pytest.mark.parametrize(
    ("per_side", "shared", "smallest"),
    [
        (3, False, 1 / 10),
        (4, False, 1 / 35),
        (3, True, 1 / 4),
        (5, True, 1 / 16),
        (6, True, 1 / 32),
    ],
)
def test_a_huge_difference_reaches_the_smallest_p(per_side, shared, smallest):
    matrix, groups, seeds = networks(np.random.default_rng(3), per_side, shift=50)
    result = group_test(matrix, groups, seeds if shared else None)
    assert result.p_value == result.smallest_p == pytest.approx(smallest)
    assert result.differ == (per_side > 2) != result.underpowered
    assert result.excess.low > 0


def test_many_networks_are_relabelled_at_random():
    matrix, groups, _ = networks(np.random.default_rng(4), 30, shift=2)
    assert group_test(matrix, groups).p_value == 1 / 10_000


def test_identical_networks_do_not_differ():
    assert group_test(np.zeros((8, 8)), list("aaaabbbb")).p_value == 1


def test_other_groups_are_ignored():
    matrix, _, _ = networks(np.random.default_rng(5), 3)
    expected = group_test(matrix[2:, 2:], list("aabb"))
    assert group_test(matrix, list("ccaabb"), between=("a", "b")) == expected


@pytest.mark.parametrize(
    ("groups", "seeds", "message"),
    [
        ("aaab", None, "'b' needs at least 2"),
        ("aabc", None, "two groups, not 3"),
        ("aabb", [0, 0, 1, 2], "same seed"),
        ("aabbb", None, "5 group names"),
    ],
)
def test_an_untestable_design_is_refused(groups, seeds, message):
    with pytest.raises(InputError, match=message):
        group_test(1 - np.eye(4), list(groups), seeds)


@pytest.mark.parametrize("shared", [False, True])
@pytest.mark.parametrize("dimensions", [1, 20])
def test_three_seeds_rarely_tell_two_equal_models_apart(shared, dimensions):
    rng, found = np.random.default_rng(0), 0
    for _ in range(300):
        points = shared * rng.normal(size=(3, dimensions)) + rng.normal(size=(2, 3, dimensions))
        matrix = cdist(*[points.reshape(6, -1)] * 2)
        found += group_test(matrix, list("aaabbb"), [0, 1, 2] * 2 if shared else None).differ
    assert found / 300 < 0.05


def test_holm_multiplies_each_p_by_the_number_of_tests_that_are_left():
    tests = [GroupTest(("a", "b"), 1, (1, 1), Estimate(0), p, p, p) for p in (0.04, 0.01, 0.03)]
    assert [test.p_adjusted for test in corrected(tests)] == pytest.approx([0.06, 0.03, 0.06])


def test_accuracy_gaps_rarely_find_a_difference_that_is_only_in_the_test_split():
    rng, found = np.random.default_rng(0), 0
    for _ in range(400):
        easy = rng.random((2, 1, 300)) < 0.9  # Each model has stimuli that it always gets right.
        gap = accuracy_gap(*(easy | (rng.random((2, 5, 300)) < 0.2)))
        found += not gap.low <= 0 <= gap.high
    assert 0.02 < found / 400 < 0.08
