from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from lava_rsnn.analysis import InputError, Traces, Wiring, read_traces

SHAPE = {"n_trials": 7, "n_neurons": 9, "duration_ms": 20}


def random_events(seed):
    generator = np.random.default_rng(seed)
    return [generator.integers(0, high, 400) for high in (6, 8, 21)]


def events(traces):
    return list(zip(traces.trial, traces.neuron, traces.time_ms, strict=True))


@pytest.mark.parametrize("arrival", [(), (0,), (2,), (2, 0), (2, 1, 0)])
def test_spikes_are_sorted_whatever_order_they_arrive_in(arrival):
    columns = np.array(random_events(0))
    if arrival:
        columns = columns[:, np.lexsort(columns[list(arrival)])]
    traces = Traces.from_events(*columns, **SHAPE)
    assert events(traces) == sorted(map(tuple, columns.T))
    assert [a.dtype for a in (traces.offsets, traces.neuron, traces.time_ms)] == ["i8", "i4", "f8"]


def test_silent_neurons_and_a_silent_last_trial_are_counted():
    traces = Traces.from_events([0, 0, 0], [1, 1, 2], [20, 0, 5], **SHAPE)
    assert (traces.n_trials, traces.n_neurons, traces.silent_share) == (7, 9, 1 - 2 / 63)
    assert Traces.from_events([], [], [], **SHAPE).silent_share == 1


def test_traces_do_not_change_with_the_arrays_they_came_from():
    neuron, time_ms = np.array([0, 1], np.int32), np.array([1.0, 2.0])
    traces = Traces.from_events([0, 0], neuron, time_ms, **SHAPE)
    neuron[:], time_ms[:] = 5, 5
    assert events(traces) == [(0, 0, 1), (0, 1, 2)]


def test_a_count_of_two_in_a_raster_is_two_spikes():
    traces = Traces.from_raster([[[0, 0], [2, 0], [0, 1]]], dt_ms=0.5)
    assert (events(traces), traces.duration_ms) == ([(0, 0, 0.5), (0, 0, 0.5), (0, 1, 1)], 1.5)


def test_a_large_raster_keeps_every_spike_in_place():
    raster = np.random.default_rng(0).poisson(0.05, (30, 200, 100))
    traces = Traces.from_raster(raster)
    rebuilt = np.zeros_like(raster)
    np.add.at(rebuilt, (traces.trial, traces.time_ms.astype(int), traces.neuron), 1)
    assert np.array_equal(rebuilt, raster)


@pytest.mark.parametrize("seed", range(3))
def test_a_selection_is_renumbered_in_the_order_given(seed):
    traces = Traces.from_events(
        *random_events(seed), **SHAPE, labels=list("abcdefg"), wiring=Wiring(np.eye(9))
    )
    trials, neurons = [6, 2, 0, 2], [8, 5, 1, 5]
    expected = [
        (new_trial, new_neuron, time)
        for new_trial, trial in enumerate(trials)
        for new_neuron, neuron in enumerate(neurons)
        for *train, time in events(traces)
        if train == [trial, neuron]
    ]
    chosen = traces.select(trials, neurons)
    assert events(chosen) == expected
    assert (chosen.labels.tolist(), chosen.wiring) == (list("gcac"), None)
    assert traces.select(traces.labels == "b").wiring is traces.wiring


@pytest.mark.parametrize(
    ("spike", "message"),
    [
        ((3, 0, np.nan), "Trial 3 has a spike at nan"),
        ((3, 0, np.inf), "Trial 3 has a spike at inf"),
        ((3, 0, -0.5), "Trial 3 has a spike at -0.5"),
        ((3, 0, 20.5), "Trial 3 has a spike at 20.5"),
        ((7, 0, 1), "no trial 7"),
        ((0, -1, 1), "no neuron -1"),
        ((0, 1.5, 1), "no neuron 1.5"),
        ((0, 2**32, 1), "no neuron 4294967296"),
    ],
)
def test_a_faulty_spike_is_named(spike, message):
    with pytest.raises(InputError, match=message):
        Traces.from_events(*np.array([(0, 0, 0), spike]).T, **SHAPE)


@pytest.mark.parametrize("span", [(0, 20), (3, 11), (4.5, 20)])
def test_a_crop_counts_time_from_its_start(span):
    traces = Traces.from_events(*random_events(0), **SHAPE, labels=range(7))
    (start, stop), cropped = span, traces.crop(*span)
    inside = [(k, n, t - start) for k, n, t in events(traces) if start <= t < stop + (stop == 20)]
    assert (events(cropped), cropped.duration_ms, cropped.n_trials) == (inside, stop - start, 7)
    with pytest.raises(InputError, match="not within the window"):
        traces.crop(start, 21)


def test_a_crop_on_the_steps_of_a_raster_is_a_slice_of_it():
    raster = np.random.default_rng(0).poisson(1, (3, 30, 2))
    cropped, sliced = (
        Traces.from_raster(raster, 0.1).crop(0.3, 2.3),
        Traces.from_raster(raster[:, 3:23], 0.1),
    )
    np.testing.assert_allclose(events(cropped), events(sliced))
    assert cropped.dt_ms == 0.1


def test_trials_stay_consecutive_only_in_their_order():
    traces = read_traces(np.ones((40, 2)), window_ms=10, stimulus_ids=[1, 2, 1, 2])
    assert [traces.select(k).consecutive for k in ([0, 1, 3], [1, 0], [1, 1])] == [
        True,
        False,
        False,
    ]
    assert traces.select([0, 0, 1]).stimulus_ids.tolist() == [1, 1, 2]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([10, 2], [10, 2]),
        (pd.Series([10, 2], dtype="Int64"), [10, 2]),
        ([0.5, 2], [0.5, 2.0]),
        (["a", None], ["a", ""]),
        (["a", np.nan], ["a", ""]),
        (np.array([3, np.nan]), ["3", ""]),
        (pd.Series([3, None], dtype="Int64"), ["3", ""]),
        (np.array(["e\u0301".encode(), b""]), ["\u00e9", ""]),
    ],
)
def test_labels_keep_their_type_and_blanks_stay_blank(labels, expected):
    found = Traces.from_raster(np.ones((2, 1, 1)), labels=labels).labels.tolist()
    assert repr(found) == repr(expected)


def test_a_trace_file_of_version_2_opens_whole(tmp_path):
    fixture = Path(__file__).parents[1] / "fixtures" / "traces_v2.h5"
    read_traces(fixture).save(tmp_path / "again.h5")
    for traces in map(read_traces, [fixture, tmp_path / "again.h5"]):
        assert events(traces) == [(0, 0, 0.5), (1, 1, 0), (1, 1, 0), (2, 0, 1.5)]
        assert (traces.duration_ms, traces.dt_ms, traces.consecutive) == (2, 0.5, True)
        assert traces.labels.tolist() == ["café", "", "cat"]
        assert (traces.stimulus_ids.tolist(), traces.blocks.tolist()) == ([7, 3, 7], [1, 1, 2])
        assert traces.notes == ()
