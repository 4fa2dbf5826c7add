import pickle
from functools import partial

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from lava_rsnn import Recipe, RSNNClassifier, read_network
from lava_rsnn.analysis import InputError
from lava_rsnn.network.stimuli import raster_spikes

CLASSES = np.arange(160) % 20
RASTERS = np.random.default_rng(0).random((160, 40, 20)) < np.where(
    np.arange(20) == CLASSES[:, None, None], 0.6, 0.02
)
LABELS = {"integers": 3 * CLASSES - 7, "strings": np.array([f"word {c}" for c in CLASSES], object)}
SMALL = {
    "network.neurons": 80,
    "network.group_size": 4,
    "stdp.presentations": 100,
    "backprop.epochs": 2,
}


@pytest.fixture(params=LABELS)
def labels(request):
    return LABELS[request.param]


@pytest.mark.parametrize("model", ["hrsnn", "bprsnn"])
def test_it_returns_the_users_labels_and_survives_cloning_pickling_and_saving(
    model, labels, tmp_path
):
    fitted = clone(RSNNClassifier(model, Recipe().changed(SMALL))).fit(RASTERS[:120], labels[:120])
    predicted = fitted.predict(RASTERS[120:])
    assert np.mean(predicted == labels[120:]) > 0.9
    assert np.array_equal(pickle.loads(pickle.dumps(fitted)).predict(RASTERS[120:]), predicted)
    fitted.network_.save(tmp_path / "network.h5")
    assert np.array_equal(read_network(tmp_path / "network.h5").classify(RASTERS[120:]), predicted)


def test_cross_validation_finds_true_labels_and_nothing_in_shuffled_ones(labels):
    shuffled = np.random.default_rng(0).permutation(labels)
    true, false = (
        cross_val_score(RSNNClassifier(recipe=SMALL), RASTERS, y, cv=2) for y in (labels, shuffled)
    )
    assert false.max() < 0.2 < 0.9 < true.min()


def test_a_grid_search_reaches_every_setting(labels):
    grid = {
        "model": ["frozen"],
        "recipe__network__threshold": [1e6, 1],
        "recipe__network__homeostasis_speed": [0],
    }
    search = GridSearchCV(RSNNClassifier(recipe=SMALL), grid, cv=2).fit(RASTERS, labels)
    assert search.best_params_["recipe__network__threshold"] == 1


def test_it_transforms_in_a_pipeline_and_without_labels(labels):
    pipeline = make_pipeline(RSNNClassifier(recipe=SMALL), StandardScaler(), LogisticRegression())
    assert pipeline.fit(RASTERS[:120], labels[:120]).score(RASTERS[120:], labels[120:]) > 0.9
    unlabelled = RSNNClassifier(recipe=SMALL).fit(RASTERS[:120])
    assert np.array_equal(unlabelled.transform(RASTERS), pipeline[0].transform(RASTERS))
    with pytest.raises(NotFittedError, match="without labels"):
        unlabelled.predict(RASTERS)


def test_nothing_is_held_out_so_one_trial_of_each_class_is_enough():
    assert (
        RSNNClassifier(recipe=SMALL)
        .fit(RASTERS[:20], CLASSES[:20])
        .score(RASTERS[:20], CLASSES[:20])
        > 0.9
    )


@pytest.mark.parametrize(
    ("rasters", "message"),
    [
        (RASTERS[:, 0], "trial, step, channel"),
        (RASTERS / 3, "whole numbers"),
        (RASTERS[1:], "159 trials, but 160"),
        (0 * RASTERS, "no spikes"),
        ([RASTERS[0, :0], *RASTERS[1:]], "Trial 0 has no time steps"),
        ([RASTERS[0, :, 1:], *RASTERS[1:]], "from 19 to 20"),
    ],
)
def test_bad_rasters_are_named(rasters, message):
    with pytest.raises(InputError, match=message):
        RSNNClassifier().fit(rasters, CLASSES)


@pytest.mark.parametrize(
    ("names", "missing", "form"),
    [
        (["a", "b"], pd.NA, partial(pd.Series, dtype="string")),
        (["a", "b"], np.nan, list),
        ([10, 2], None, list),
        ([10, 2], pd.NA, partial(pd.Series, dtype="Int64")),
        ([True, False], pd.NA, partial(pd.Series, dtype="boolean")),
    ],
)
def test_a_missing_label_is_no_class_and_the_others_keep_their_type(names, missing, form):
    y = [names[each] if each < 2 else missing for each in CLASSES]
    fitted = RSNNClassifier(recipe=SMALL).fit(RASTERS, form(y))
    assert repr(fitted.classes_.tolist()) == repr(sorted(names))
    assert fitted.predict(RASTERS[:2]).tolist() == names


def test_classes_that_differ_only_in_when_they_fire_are_told_apart():
    late, early_steps = CLASSES % 2 == 1, np.arange(100)[:, None] < 30
    burst = np.where(late[:, None, None], np.roll(early_steps, 30), early_steps)
    rasters = np.random.default_rng(0).random((160, 100, 20)) < 0.1 * burst
    chosen, counted = (
        cross_val_score(RSNNClassifier(recipe=SMALL | changes), rasters, late, cv=2).mean()
        for changes in ({}, {"readout.windows": 1})
    )
    assert counted < 0.8 < 0.95 < chosen


@pytest.mark.parametrize("form", [list, pd.Series, raster_spikes])
def test_trials_of_unequal_length_can_be_cross_validated(form):
    trials = [raster[: 25 + trial % 15] for trial, raster in enumerate(RASTERS)]
    assert cross_val_score(RSNNClassifier(recipe=SMALL), form(trials), CLASSES, cv=2).min() > 0.8


def test_its_states_can_be_a_data_frame():
    fitted = RSNNClassifier(recipe=SMALL).set_output(transform="pandas").fit(RASTERS, CLASSES)
    assert fitted.transform(RASTERS[:3]).columns[7] == "window0_neuron7"
    assert fitted.score(RASTERS, CLASSES) > 0.9


@pytest.mark.parametrize("labels", [0 * CLASSES, np.nan * CLASSES])
def test_it_needs_two_classes(labels):
    with pytest.raises(InputError, match="at least two classes"):
        RSNNClassifier().fit(RASTERS, labels)
