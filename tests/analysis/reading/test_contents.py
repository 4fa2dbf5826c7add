"""Features and distances, and the spans, units and repeats that a comparison asks for."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import pdist, squareform

from lava_rsnn.analysis import InputError, ReadOptions, Traces, read_contents, read_traces

GENERATOR = np.random.default_rng(0)
FEATURES = GENERATOR.normal(size=(12, 7))
COUNTS = GENERATOR.poisson(3, (12, 7))
DISTANCES = squareform(pdist(FEATURES))
RASTER = GENERATOR.poisson(0.2, (1000, 3))


def read(source, **options):
    return read_contents([source], ReadOptions(**options))[0]


def as_text(array, **settings):
    return pd.DataFrame(array).to_csv(**{"header": False, "index": False} | settings)


@pytest.mark.parametrize(
    "values", [FEATURES, COUNTS, COUNTS > 2, FEATURES[:7], FEATURES[:, :2], FEATURES.clip(0)]
)
def test_a_table_of_numbers_is_features(write, values):
    import torch

    named = pd.DataFrame(values * 1).add_prefix("f")
    texts = [as_text(values * 1), named.to_csv(), named.to_csv(index=False)]
    texts.append(texts[-1].replace("\n", ",\n"))
    files = [write(text, f"{k}.csv") for k, text in enumerate(texts)]
    files += [write(values), write({"x": values}), write({"x": values}, "a.mat")]
    for source in [values, values.tolist(), torch.tensor(values), named, *files]:
        content = read(source)
        assert content.kind == "features"
        np.testing.assert_allclose(content.values, values)


def test_whole_numbers_are_a_raster_if_they_are_to_be_cut_or_have_its_axes():
    assert (
        read(RASTER, window_ms=100).n_spikes
        == read(RASTER, axes="step,neuron").n_spikes
        == RASTER.sum()
    )
    spikes, features = read_contents([RASTER, FEATURES], ReadOptions(window_ms=100))
    assert (spikes.consecutive, spikes.dt_ms, features.kind) == (True, 1, "features")


def test_a_psth_is_flattened_and_axes_say_it_outright():
    psth = GENERATOR.random((12, 5, 3))
    assert np.array_equal(read(psth).values, psth.reshape(12, 15))
    assert np.array_equal(
        read(psth.swapaxes(0, 1), axes="time,trial,unit").values, psth.reshape(12, 15)
    )
    assert np.array_equal(read(FEATURES.T, axes="feature,stimulus").values, FEATURES)
    assert read(DISTANCES, axes="stimulus,feature").kind == "features"
    with pytest.raises(InputError, match="These are features"):
        read_traces(FEATURES, axes="stimulus,feature")


def test_distances_may_be_square_condensed_or_faulty(write):
    condensed = pdist(FEATURES)
    for source in [
        DISTANCES,
        condensed,
        write(condensed),
        write(as_text(condensed)),
        write({"d": condensed}, "a.mat"),
    ]:
        assert read(source).kind == "distances"
        np.testing.assert_allclose(read(source).values, DISTANCES)
    for faulty in [
        np.triu(DISTANCES),
        DISTANCES + np.eye(12),
        DISTANCES + 0.002 * GENERATOR.random((12, 12)),
    ]:
        assert read(faulty).kind == "distances"
    assert read(pdist(np.c_[:30])).n_trials == 30
    for times in [np.sort(condensed) / 99, np.sort(condensed.reshape(2, -1)).ravel()]:
        with pytest.raises(InputError, match="may be spike times"):
            read(times)


def test_a_blank_feature_is_left_out_and_a_stray_nan_is_named():
    values = FEATURES.copy()
    values[:, 2] = np.nan
    assert np.array_equal(read(values).values, np.delete(FEATURES, 2, axis=1))
    values[4, 3] = np.nan
    with pytest.raises(InputError, match="Feature 3 of stimulus 4 is nan"):
        read(values)


def test_rows_of_ids_and_times_are_not_taken_for_features():
    rows = np.c_[GENERATOR.integers(0, 9, 50), GENERATOR.uniform(0, 900, 50)]
    for source in (rows, rows.T, rows.round()):
        with pytest.raises(InputError, match="may list spikes"):
            read(source)
        assert read(source, columns="neuron,time").n_spikes == 50


@pytest.mark.parametrize("source", [FEATURES, DISTANCES, np.ones((12, 2, 2))])
def test_labels_ids_and_blocks_apply_to_every_kind(write, source):
    shown, blocks = np.arange(12) % 4, write("block\n" + "a\n" * 6 + "b\n" * 6, "blocks.csv")
    labels = write("stimulus_id,label\n3,d\n2,\n1,b\n0,a\n", "labels.csv")
    for content in read_contents(
        [source] * 2, ReadOptions(stimulus_ids=shown, labels=labels, blocks=blocks)
    ):
        assert content.stimulus_ids.tolist() == shown.tolist()
        assert content.labels.tolist() == ["a", "b", "", "d"] * 3
        assert content.blocks.tolist() == ["a"] * 6 + ["b"] * 6


def test_an_empty_line_is_a_blank_label_where_the_count_says_so(write):
    assert read(np.ones((3, 2, 2)), labels=write("label\n1\n\n2\n")).labels.tolist() == [
        "1",
        "",
        "2",
    ]


def test_unequal_trials_are_cut_to_the_shortest_but_for_an_aborted_one():
    starts, lengths = 100 * np.arange(6), np.array([60, 40, 3, 55, 50, 45])
    intervals = np.c_[starts, starts + lengths]
    traces = read(RASTER, intervals=intervals, labels=[*"abcdef"])
    expected = Traces.from_raster(RASTER.reshape(10, 100, 3)[[0, 1, 3, 4, 5], :40])
    assert (repr(traces), traces.labels.tolist()) == (repr(expected), [*"abdef"])
    assert np.array_equal(traces.time_ms, expected.time_ms)
    assert "1 of 6 trials that last under" in traces.notes[-2]
    assert "40 to 60 ms, and all are cut to the shortest" in traces.notes[-1]
    assert repr(read(RASTER, intervals=intervals, duration_ms=70)).startswith(
        "Traces(6 trials, 3 neurons, 70"
    )
    rasters = [RASTER[start:stop] for start, stop in intervals]
    assert np.array_equal(read(rasters).time_ms, expected.time_ms)


@pytest.mark.parametrize("seed", range(5))
def test_aligning_and_cropping_are_slices_of_a_raster(events, seed):
    generator = np.random.default_rng(seed)
    starts = 100 * np.arange(10)
    cues, (first, last) = (
        starts + generator.integers(0, 50, 10),
        np.sort(generator.choice(240, 2, False) - 90),
    )
    table = pd.DataFrame({"start_ms": starts, "stop_ms": starts + 50, "cue_s": cues / 1000})
    traces = read(RASTER, intervals=table, align="cue", crop_ms=(first, last))
    slices = [
        RASTER[cue + first : cue + last] for cue in cues if cue + first >= 0 and cue + last <= 1000
    ]
    assert events(traces) == events(Traces.from_raster(slices))
    assert (traces.duration_ms, traces.dt_ms) == (last - first, 1)


def test_trials_that_are_apart_already_are_aligned_and_cropped_within_themselves(events):
    table = pd.DataFrame(
        {"trial": [0, 0, 1, 1], "neuron": 0, "time_ms": [-40, 30, 20, 90], "cue": [10, 10, 30, 30]}
    )
    assert events(read(table, crop_ms=(-40, 25))) == [(0, 0, 0), (1, 0, 60)]
    assert events(read(table, align="cue", crop_ms=(-20, 50))) == [(0, 0, 40), (1, 0, 10)]
    with pytest.raises(InputError, match="ends after its window"):
        read(table, crop_ms=(0, 200))
    trials = Traces.from_raster(RASTER.reshape(10, 100, 3))
    assert events(read(trials, crop_ms="20,70")) == events(trials.crop(20, 70))


@pytest.mark.parametrize(
    ("units", "kept"),
    [
        ("area=IT", [0, 2]),
        ("Area = it, snr >= 2", [2]),
        ("area!=IT", [1, 3]),
        ("area=V4|PFC, left,id<3", [1]),
        ("snr<2", [0]),
        ("area=V4|IT,snr>1.5", [1, 2]),
        ("snr==2", [1]),
    ],
)
def test_units_are_chosen_by_their_columns(write, units, kept):
    path = write('neuron,time,area,snr\n0,10,IT,1.5\n1,11,V4,2\n2,12,IT,3\n3,13,"PFC, left",\n')
    traces = read(path, units=units)
    assert (traces.n_neurons, traces.time_ms.tolist()) == (len(kept), [10 + n for n in kept])


def test_units_given_once_spare_only_a_source_that_has_no_columns():
    table = pd.DataFrame({"neuron": [0, 1], "time": 50, "area": ["IT", "V4"]})
    options = ReadOptions(units="area=IT")
    assert [each.n_neurons for each in read_contents([table, np.ones((2, 50, 3))], options)] == [
        1,
        3,
    ]
    with pytest.raises(InputError, match="source 2: Its units have no column 'area'"):
        read_contents([table, table.rename(columns={"area": "site"})], options)
