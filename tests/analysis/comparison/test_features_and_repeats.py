import json
import subprocess
import sys

import numpy as np
import pytest
from scipy.spatial.distance import cityblock, pdist, squareform

from lava_rsnn.analysis import InputError, Traces, batched_rtd, compare, feature_distances, rtd

RNG = np.random.default_rng(0)
A, B = RNG.normal(size=(40, 6)), RNG.normal(size=(40, 11))
QUICK = {"permutations": 0, "subsamples": 0}


@pytest.mark.parametrize("distance", ["euclidean", "cosine", "correlation", cityblock])
def test_features_are_compared_by_scipys_distances(distance):
    expected = [squareform(pdist(x, distance)) for x in (A, B)]
    assert feature_distances(A, distance) == pytest.approx(expected[0])
    assert compare([A, B], distance=distance, **QUICK).rtd[0, 1] == pytest.approx(rtd(*expected))


def test_a_function_of_all_responses_and_a_condensed_matrix_serve_too():
    expected = rtd(*(squareform(pdist(x, "chebyshev")) for x in (A, B)))
    result = compare([A, pdist(B, "chebyshev")], distance=lambda x: pdist(x, "chebyshev"), **QUICK)
    assert result.rtd[0, 1] == pytest.approx(expected)


def test_features_stand_beside_spikes():
    rates = 1 / (1 + np.exp(-2 * A @ RNG.normal(size=(6, 50))))
    spikes = Traces.from_raster(RNG.random((40, 100, 50)) < 0.3 * rates[:, None])
    assert compare({"ann": A, "brain": spikes}).pairs[0].chance.related


@pytest.mark.parametrize(
    ("sources", "options"),
    [
        ([A, B], {"distance": "state"}),
        ([A, B], {"tau_ms": 5}),
        ([pdist(A), pdist(B)], {"distance": "cosine"}),
        ([A, B], {"slide_ms": 5}),
    ],
)
def test_an_option_that_no_source_can_use_is_refused(sources, options):
    with pytest.raises(InputError, match=next(iter(options))):
        compare(sources, **options)


def test_beyond_500_stimuli_the_authors_protocol_is_given_too():
    a, b = RNG.normal(size=(2, 700, 3))
    [pair] = compare([a, b], **QUICK).pairs
    assert pair.batched_rtd == pytest.approx(batched_rtd(*map(feature_distances, (a, b))))
    assert pair.batched_rtd < pair.rtd.value


def areas(seed, onset_ms, shown):
    """Two populations that fire at random until the onset, and then by the stimulus."""
    rng = np.random.default_rng(seed)
    stimuli, after = rng.normal(size=(shown.max() + 1, 3)), np.arange(300)[:, None] >= onset_ms
    tuned = (
        np.exp(0.6 * stimuli @ rng.normal(size=(3, 25)) / 3**0.5)[shown, None] for _ in range(2)
    )
    return [
        Traces.from_raster(rng.random((len(shown), 300, 25)) < 0.02 * np.where(after, gain, 1))
        for gain in tuned
    ]


@pytest.mark.parametrize("seed", range(3))
def test_the_curve_leaves_chance_at_the_onset_and_not_before(seed):
    shown = np.tile(np.arange(30), 10)
    result = compare(
        areas(seed, 150, shown), stimulus_ids=shown, crop_ms=(50, 300), slide_ms=50, stride_ms=50
    )
    assert {each.start_ms: each.chance.related for each in result.time_course} == {
        50: False, 100: False, 150: True, 200: True, 250: True,
    }  # fmt: skip
    assert all(each.ceiling > 0 for each in result.time_course)
    assert "first from 150 to 200 ms" in result.answer[0]


def test_unequal_numbers_of_repeats_do_not_make_noise_related():
    shown = np.repeat(np.arange(30), RNG.integers(4, 9, 30))
    results = [
        compare(areas(seed, 999, shown), stimulus_ids=shown, slide_ms=150) for seed in range(5)
    ]
    assert sum(result.pairs[0].chance.related for result in results) <= 1
    assert results[0].answer[0].startswith("Nothing was found over time")
    assert "pooled 4 trials of each stimulus" in " ".join(results[0].notes)


def test_one_command_compares_two_brain_areas_over_time(shared_data):
    [file] = shared_data.glob("nwb_units/sub-4*.nwb")
    options = "--units area=hippocampus* --units area=amygdala* --intervals encoding_table "
    options += "--stimulus-ids stimCategory --crop -500,1500 --slide 500 --json"
    command = [sys.executable, "-m", "lava_rsnn", "compare", file, file, *options.split()]
    results = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert results["names"] == ["area=hippocampus*", "area=amygdala*"]
    assert [each["start_ms"] for each in results["time_course"]] == list(range(-500, 1001, 250))
    assert all(source["noise_ceiling"]["rtd"] is not None for source in results["sources"])
