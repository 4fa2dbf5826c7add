from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from benchmarks._calibration import drifting, network, one_rate_code, renewal, unequal_trials
from lava_rsnn.analysis import compare

POINTS, NOISE = np.random.default_rng(0).normal(size=(2, 30, 3))
BASE, SIMILAR, UNRELATED = (squareform(pdist(x)) for x in (POINTS, POINTS + NOISE / 5, NOISE))


@pytest.mark.parametrize(
    ("others", "headline"),
    [
        ([3 * BASE], "in the same way"),
        ([SIMILAR], "share more than chance, but are not identical"),
        ([UNRELATED], "no more in common than chance"),
        ([SIMILAR, UNRELATED], "1 of the 3 pairs of sources shares more than chance"),
        ([SIMILAR, BASE], "All 3 pairs of sources share more than chance (p ≤ 0.05, corrected"),
    ],
)
def test_the_headline_says_what_the_test_shows(others, headline):
    assert headline in compare([BASE, *others]).answer[0]


def poisson(rng, rates_hz, duration_ms=200.0, order=1, **fields):
    return replace(renewal(rng, np.asarray(rates_hz, float), order, duration_ms), **fields)


def grouped(first, second, seeds=4, order=1, run=0, **options):
    rng = np.random.default_rng(run)
    stimuli = rng.normal(size=(80, 4))
    sources = [
        network(
            rng,
            stimuli[:, : changes.get("seen", 4)],
            order,
            **{k: v for k, v in changes.items() if k != "seen"},
        )
        for changes in (first, second)
        for _ in range(seeds)
    ]
    return compare(
        sources, groups=["a"] * seeds + ["b"] * seeds, subsamples=0, permutations=19, **options
    )


@pytest.mark.parametrize("order", [1, 16], ids=["Poisson", "regular"])
@pytest.mark.parametrize(
    ("first", "second"), [({}, {"neurons": 120}), ({"rate_hz": 10}, {"rate_hz": 40})]
)
def test_one_code_at_another_size_or_rate_differs_only_in_activity(first, second, order):
    result = grouped(first, second, order=order)
    [groups] = result.groups
    assert groups.conclusion == "not shown"
    assert "no evidence that a and b arrange" in result.answer[0]
    assert "Their activity differs" in result.answer[0]


def test_without_matching_rate_alone_makes_a_difference():
    assert grouped({"rate_hz": 10}, {"rate_hz": 40}, match=False).groups[0].conclusion == "differ"


@pytest.mark.parametrize("second", [{"neurons": 60}, {"rate_hz": 1}])
def test_groups_of_noise_get_no_verdict(second):
    result = grouped({"gain": 0}, {"gain": 0} | second)
    assert result.groups[0].conclusion == "sees nothing"
    assert not result.groups[0].code.differ
    assert result.answer[0].startswith("There is no verdict")


@pytest.mark.parametrize("seeds", [3, 5])
def test_another_code_is_found_at_another_size_and_rate(seeds):
    result = grouped({}, {"seen": 2, "neurons": 60, "rate_hz": 40}, seeds, order=16)
    assert "differ by more than their seeds do" in result.answer[0]


def test_two_seeds_are_too_few_and_are_not_taken_for_no_difference():
    assert "too few seeds" in grouped({}, {"seen": 2}, seeds=2).answer[0]


def test_the_default_distance_sees_a_rate_code():
    rng = np.random.default_rng(0)
    assert all(one_rate_code(rng, 1) for _ in range(5))


@pytest.mark.parametrize("trial", [unequal_trials, drifting])
def test_unequal_trials_and_drift_do_not_make_recordings_related(trial):
    rng = np.random.default_rng(0)
    assert sum(trial(rng, 1) for _ in range(12)) <= 2


def test_slow_drift_does_not_stand_out_by_its_lack_of_a_seam():
    """Shifts that wrap round call a third of these related."""
    rng = np.random.default_rng(0)
    assert sum(drifting(rng, 16, tau=50) for _ in range(40)) <= 4


def test_too_few_windows_for_any_likeness_to_stand_out_are_said_to_be():
    source = network(rng := np.random.default_rng(0), rng.normal(size=(27, 4)), 16)
    windows = replace(source, consecutive=True)
    answer = compare([windows, windows.select(neurons=range(15))]).answer
    assert answer[-1] == "With only 16 other orders to test against, no likeness can stand out."


def test_a_shared_drift_is_still_found():
    assert drifting(np.random.default_rng(0), 16, shared=True)


def test_many_unrelated_pairs_are_corrected_for_their_number():
    rng, raw, corrected = np.random.default_rng(0), 0, 0
    for _ in range(10):
        pairs = compare(list(rng.normal(size=(8, 20, 3))), subsamples=0, permutations=39).pairs
        raw += any(pair.chance.p_value <= 0.05 for pair in pairs)
        corrected += any(pair.chance.related for pair in pairs)
    assert corrected <= 2 < 5 <= raw


def test_blocks_keep_a_change_between_them_from_looking_like_a_code():
    rng, blocks = np.random.default_rng(0), np.arange(60) // 15
    runs = 4 * rng.normal(size=(10, 2, 4, 9))[:, :, blocks] + rng.normal(size=(10, 2, 60, 9))
    assert all(compare(list(run)).pairs[0].chance.related for run in runs)
    assert sum(compare(list(run), blocks=blocks).pairs[0].chance.related for run in runs) <= 2


def test_cka_of_independent_noise_is_near_zero():
    rng = np.random.default_rng(0)
    noise = [poisson(rng, np.full((21, 200), 20)) for _ in range(2)]
    assert abs(compare(noise, distance="state").cka[0, 1]) < 0.2


def test_related_files_rank_above_noise_whose_raw_rtd_is_lower():
    rng = np.random.default_rng(0)
    sources = {"a": POINTS, "b": POINTS + NOISE / 2} | {
        name: rng.normal(size=(30, 5000)) for name in "xy"
    }
    result = compare(sources)
    assert result.rtd[2, 3] < result.rtd[0, 1]
    assert result.answer[1].startswith("The most alike are a and b")


def test_a_lack_of_likeness_is_no_finding_where_the_distance_is_blind():
    rng = np.random.default_rng(1)
    result = compare([poisson(rng, np.full((40, 30), 20)) for _ in range(2)])
    assert not any(each.reliability.sees for each in result.representations)
    assert result.answer[0].startswith("There is no verdict")


def test_sources_are_cut_to_their_common_stimuli_and_window_and_it_is_said():
    rng = np.random.default_rng(1)
    a, b = (
        poisson(rng, np.full((n, 9), 99), ms, stimulus_ids=np.arange(n))
        for n, ms in [(40, 50), (30, 60)]
    )
    result = compare({"a": a, "b": b}, permutations=0)
    assert {each.traces.duration_ms for each in result.representations} == {50}
    assert "a: left out 10 of 40 stimuli" in " ".join(result.notes)
    assert "b: cut from 60 ms" in " ".join(result.notes)


def test_a_handful_of_stimuli_is_said_to_be_too_few():
    assert "only 4 stimuli" in compare([BASE[:4, :4], UNRELATED[:4, :4]]).answer[-1]
