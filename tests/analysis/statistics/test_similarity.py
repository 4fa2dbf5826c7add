import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist, squareform
from scipy.stats import kendalltau, spearmanr

from lava_rsnn.analysis import cka_matrix, compare, rsa_matrix, rtd


def test_cka_of_euclidean_distances_is_linear_cka_of_the_points():
    rng = np.random.default_rng(0)
    x = rng.normal(size=(40, 5))
    y = x @ rng.normal(size=(5, 9)) + rng.normal(size=(40, 9))
    x, y = x - x.mean(axis=0), y - y.mean(axis=0)
    expected = np.linalg.norm(x.T @ y) ** 2 / np.linalg.norm(x.T @ x) / np.linalg.norm(y.T @ y)
    assert cka_matrix([cdist(x, x), cdist(y, y)], debiased=False) == pytest.approx(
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


def test_debiased_cka_is_that_of_the_unbiased_hsic():
    def hsic(a, b):
        n, (k, m) = len(a), (x @ x.T - np.diag(np.square(x).sum(axis=1)) for x in (a, b))
        return np.trace(k @ m) + k.sum() * m.sum() / (n - 1) / (n - 2) - 2 * (k @ m).sum() / (n - 2)

    x, noise = np.random.default_rng(0).normal(size=(2, 25, 40))
    y = x + noise
    expected = hsic(x, y) / np.sqrt(hsic(x, x) * hsic(y, y))
    assert cka_matrix([cdist(x, x), cdist(y, y)])[0, 1] == pytest.approx(expected)


def test_cka_rsa_and_the_noise_ceiling_agree_with_rsatoolbox():
    toolbox = pytest.importorskip("rsatoolbox")
    rng, shown = np.random.default_rng(0), np.tile(np.arange(15), 4)
    stimuli = rng.normal(size=(15, 3))[shown]
    sources = [stimuli @ rng.normal(size=(3, n)) + rng.normal(size=(60, n)) for n in (20, 30)]
    ours = compare(sources, stimulus_ids=shown)

    def rdm(values, trials=slice(None)):
        data = toolbox.data.Dataset(values[trials], obs_descriptors={"shown": shown[trials]})
        return toolbox.rdm.calc_rdm(data, "euclidean", descriptor="shown")

    both, matrices = (
        list(map(rdm, sources)),
        [each.filtration.matrix for each in ours.representations],
    )
    assert ours.rsa[0, 1] == pytest.approx(toolbox.rdm.compare(*both, "spearman").item())
    assert cka_matrix(matrices, debiased=False)[0, 1] == pytest.approx(
        toolbox.rdm.compare(*both, "cosine_cov").item()
    )
    halves = toolbox.rdm.concat(rdm(sources[0], np.arange(60) // 15 % 2 == i) for i in (0, 1))
    lower, _ = toolbox.inference.boot_noise_ceiling(halves, "spearman")
    assert ours.representations[0].ceiling.rsa == pytest.approx(lower)
