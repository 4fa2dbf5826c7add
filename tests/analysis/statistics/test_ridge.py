import numpy as np
import pytest
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, cross_val_predict

from lava_rsnn.analysis import ridge_fits


@pytest.mark.parametrize("n_features", [5, 80])
def test_fits_and_left_out_scores_agree_with_scikit_learn(n_features):
    states, targets = (
        np.random.default_rng(0).random((40, n_features)),
        np.eye(3)[np.arange(40) % 3],
    )
    [fit] = ridge_fits(states, targets, [0.3], leave_out=True)
    theirs = Ridge(0.3 * states.var(axis=0).sum())
    assert states @ fit.weights.T + fit.bias == pytest.approx(
        theirs.fit(states, targets).predict(states)
    )
    assert fit.left_out_scores == pytest.approx(
        cross_val_predict(theirs, states, targets, cv=LeaveOneOut())
    )
