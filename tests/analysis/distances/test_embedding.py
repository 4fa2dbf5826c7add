import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform
from sklearn.datasets import load_digits
from sklearn.manifold import TSNE, trustworthiness

from lava_rsnn.analysis import tsne

DIGITS = squareform(pdist(load_digits().data[:200]))


def test_keeps_neighbours_as_well_as_scikit_learn_and_at_its_scale():
    ours = tsne(DIGITS, seed=0)
    theirs = TSNE(metric="precomputed", init="random", random_state=0).fit_transform(DIGITS)
    trust = [trustworthiness(DIGITS, points, metric="precomputed") for points in (ours, theirs)]
    assert trust[0] > trust[1] - 0.005
    assert pdist(ours).mean() == pytest.approx(pdist(theirs).mean(), rel=0.25)


def test_the_seed_decides_the_result_and_the_unit_does_not():
    assert (tsne(DIGITS, seed=1) == tsne(1024 * DIGITS, seed=1)).all()
    assert (tsne(DIGITS, seed=1) != tsne(DIGITS, seed=2)).any()


@pytest.mark.parametrize(
    "places", [[0], [0, 1], [0, 0, 0], [0, 1, 2], [0] * 150 + [1], [*range(40), 1e9]]
)
def test_degenerate_clouds_give_finite_points(places):
    points = tsne(squareform(pdist(np.c_[places])))
    assert points.shape == (len(places), 2)
    assert np.isfinite(points).all()


def test_equidistant_stimuli_give_finite_points():
    assert np.isfinite(tsne(1 - np.eye(50))).all()
