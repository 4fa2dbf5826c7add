from functools import partial

import numpy as np
import pytest
from scipy.spatial.distance import pdist
from threadpoolctl import threadpool_limits

from lava_rsnn.analysis import InputError, Traces, align, compare

CLASSES = np.arange(48) % 4
QUICK = {"permutations": 19, "subsamples": 0}


def recording(seed, **about):
    rates = np.where(np.arange(20) % 4 == CLASSES[:, None, None], 0.2, 0.02)
    return Traces.from_raster(np.random.default_rng(seed).random((48, 50, 20)) < rates, **about)


def features(count, n_stimuli=48):
    return list(np.random.default_rng(0).normal(size=(count, n_stimuli, 6)))


def test_a_blank_label_is_no_class_and_contradicts_none():
    blanked = np.where(np.arange(48) % 5, CLASSES, np.nan)
    result = compare([recording(seed, labels=blanked) for seed in range(3)], **QUICK)
    assert result.ensemble.n_validation + result.ensemble.n_test == 38
    assert result.ensemble.best_single.accuracy == 1
    assert all("" not in (each.labels or ()) for p in result.pairs for each in p.bars + p.classes)
    stimuli = align({"some": recording(0, labels=blanked), "all": recording(1, labels=CLASSES)})
    assert stimuli.labels.tolist() == CLASSES.astype(str).tolist()


def test_repeats_may_span_blocks_and_are_shuffled_among_those_of_the_same_ones():
    ids, blocks = np.arange(48) % 12, np.arange(48) // 6
    result = compare([recording(0), recording(1)], stimulus_ids=ids, blocks=blocks, **QUICK)
    assert set(result.stimuli.shuffles(19, 0).whole[:, :6].ravel()) == set(range(6))
    assert result.pairs[0].chance.related


def test_blocks_within_which_nothing_can_move_are_refused():
    with pytest.raises(InputError, match="48 of 48 share theirs with no other"):
        compare([recording(0), recording(1)], blocks=np.arange(48))


def test_groups_are_given_as_on_the_command_line_or_by_the_names():
    typed = compare(features(4), groups="a,a,b,b", seeds="none", **QUICK).design
    names = ["a/seed0", "a/seed1", "b/seed0", "b/seed1"]
    named = compare(dict(zip(names, features(4), strict=True)), **QUICK).design
    assert typed.groups == named.groups == tuple("aabb")
    assert (typed.seeds, named.seeds) == ((0, 1, 2, 3), (0, 1, 0, 1))


def test_groups_that_go_unmatched_or_untested_are_noted():
    result = compare([recording(0), recording(1), *features(3)], groups="a,a,b,b,c", **QUICK)
    assert "the group c has one file" in result.notes[-2]
    assert "a and b are tested unmatched" in result.notes[-1]


def test_the_results_depend_neither_on_threads_nor_on_a_functions_address():
    results = []
    for threads in (1, 2):
        with threadpool_limits(threads):
            distance = partial(pdist, metric="cityblock")
            results.append(compare(features(3, 200), distance=distance, permutations=0))
    assert np.array_equal(results[0].cka, results[1].cka)
    assert results[0].pairs[0].distance == "pdist"
