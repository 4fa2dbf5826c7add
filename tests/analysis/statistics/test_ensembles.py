import numpy as np
import pytest

from lava_rsnn.analysis import InputError, choose_ensemble

# Models 0 to 2 make the same mistakes, and models 3 and 4 make their own.
FAMILY = np.array([0, 0, 0, 1, 2])
DIVERGENCES = np.not_equal.outer(FAMILY, FAMILY).astype(float)
CLASSES = np.arange(2000) % 4
VALIDATION = np.arange(2000) < 1000


@pytest.fixture
def scores():
    noise = np.random.default_rng(0).normal(size=(3, 2000, 4))[FAMILY]
    return np.eye(4)[CLASSES] * np.array([1.3, 1.2, 1.2, 1, 1])[:, None, None] + noise


def test_diverse_members_beat_the_best_model_and_random_members(scores):
    choice = choose_ensemble(DIVERGENCES, np.ones((5, 5)), scores, CLASSES, VALIDATION)
    assert choice.by_rtd.members == (0, 3, 4)
    assert choice.by_cka.members == (0, 1, 2)
    assert choice.by_rtd.accuracy > choice.random_accuracy > choice.best_single.accuracy
    assert choice.best_single.accuracy == np.mean(scores[0, 1000:].argmax(1) == CLASSES[1000:])


def test_test_stimuli_do_not_sway_the_choice(scores):
    scores[4, ~VALIDATION] = np.eye(4)[CLASSES[~VALIDATION]]
    choice = choose_ensemble(DIVERGENCES, 1 - DIVERGENCES, scores, CLASSES, VALIDATION)
    assert choice.best_single.members == (0,)


def test_a_model_with_larger_scores_gets_no_larger_vote(scores):
    plain = choose_ensemble(DIVERGENCES, 1 - DIVERGENCES, scores, CLASSES, VALIDATION)
    scores[3] *= 1024
    assert choose_ensemble(DIVERGENCES, 1 - DIVERGENCES, scores, CLASSES, VALIDATION) == plain


def test_an_ensemble_of_every_model_is_no_choice(scores):
    with pytest.raises(InputError, match="5 from 5"):
        choose_ensemble(DIVERGENCES, DIVERGENCES, scores, CLASSES, VALIDATION, size=5)
