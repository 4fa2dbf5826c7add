import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from lava_rsnn.analysis import chance_level, rtd, rtd_interval, rtd_matrix


def distances(points):
    return squareform(pdist(points))


def noisy_pair(rng, n_stimuli):
    points = rng.normal(size=(n_stimuli, 4))
    return distances(points), distances(points + 0.3 * rng.normal(size=points.shape))


def test_rtd_matrix_holds_every_pair():
    matrices = [distances(x) for x in np.random.default_rng(0).normal(size=(4, 30, 3))]
    expected = [[rtd(w, v) for v in matrices] for w in matrices]
    assert rtd_matrix(matrices) == pytest.approx(np.array(expected))


def test_chance_is_the_mean_rtd_of_shuffled_matrices():
    w, v = noisy_pair(np.random.default_rng(1), 40)
    rng = np.random.default_rng(7)
    shuffled = [rtd(w, v[np.ix_(o, o)]) for o in (rng.permutation(40) for _ in range(19))]
    chance = chance_level(w, v, permutations=19, seed=7)
    assert chance.level == pytest.approx(np.mean(shuffled))
    assert (chance.p_value, chance.related) == (0.05, True)


def test_unrelated_representations_get_uniform_p_values():
    clouds = np.random.default_rng(2).normal(size=(100, 2, 15, 3))
    p_values = [chance_level(*map(distances, two), 19, i).p_value for i, two in enumerate(clouds)]
    assert np.mean(p_values) == pytest.approx(0.525, abs=0.08)
    assert np.mean(np.array(p_values) <= 0.05) <= 0.11


def test_shuffles_that_tie_count_against_significance():
    w, _ = noisy_pair(np.random.default_rng(3), 20)
    assert chance_level(w, 1 - np.eye(20)).p_value == 1


def test_the_interval_covers_the_mean_over_fresh_stimuli_without_being_vacuous():
    rng = np.random.default_rng(4)
    estimates = [rtd_interval(*noisy_pair(rng, 60), seed=run) for run in range(40)]
    values = np.array([estimate.value for estimate in estimates])
    assert np.mean([e.low <= values.mean() <= e.high for e in estimates]) >= 0.9
    assert np.mean([e.high - e.value for e in estimates]) < 4 * values.std()


def test_a_matrix_against_itself_has_the_interval_zero():
    w, _ = noisy_pair(np.random.default_rng(5), 30)
    assert f"{rtd_interval(w, w):.1f}" == "0.0 (0.0 to 0.0)"


def test_a_nearly_silent_layer_keeps_its_rtd_and_loses_its_interval():
    w, _ = noisy_pair(np.random.default_rng(6), 30)
    v = distances(np.r_[1, 2, np.zeros(28)][:, None])
    estimate = rtd_interval(w, v)
    assert (estimate.value, estimate.low) == (rtd(w, v), None)
