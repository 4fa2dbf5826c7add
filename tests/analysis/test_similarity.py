import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.stats import kendalltau, spearmanr

from lava_rsnn.analysis import cka_matrix, rsa_matrix, rtd


def test_cka_of_euclidean_distances_is_linear_cka_of_the_points():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 5))
    y = x @ rng.normal(size=(5, 9)) + rng.normal(size=(40, 9))
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    expected = np.linalg.norm(x.T @ y) ** 2 / np.linalg.norm(x.T @ x) / np.linalg.norm(y.T @ y)
    assert cka_matrix([cdist(x, x), cdist(y, y)]) == pytest.approx(
        np.array([[1, expected], [expected, 1]])
    )


def test_rsa_is_spearmans_correlation_with_ties():
    a, b = (pdist(x, "cityblock") for x in np.random.default_rng(1).integers(3, size=(2, 30, 4)))
    assert rsa_matrix([squareform(a), squareform(b)])[0, 1] == pytest.approx(spearmanr(a, b)[0])


def test_equal_distances_correlate_with_nothing():
    assert rsa_matrix([1 - np.eye(4), squareform(np.arange(1.0, 7))])[0, 1] == 0


def test_rtd_follows_the_split_of_a_cluster_and_cka_does_not():
    splits = range(2, 13)
    rtd_taus, cka_taus = [], []
    for seed in range(3):
        points = np.random.default_rng(seed).normal(size=(300, 2))
        whole, split = cdist(points, points), []
        for k in splits:
            angle = 2 * np.pi * (np.arange(300) * k // 300) / k
            split.append(squareform(pdist(points + 10 * np.c_[np.cos(angle), np.sin(angle)])))
        rtd_taus.append(kendalltau(splits, [rtd(whole, matrix) for matrix in split])[0])
        cka_taus.append(kendalltau(splits, 1 - cka_matrix([whole, *split])[0, 1:])[0])
    assert min(rtd_taus) >= 0.9
    assert max(cka_taus) < 0.5
