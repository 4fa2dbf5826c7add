import numpy as np
import pandas as pd
import pytest

from lava_rsnn.analysis import (
    InputError,
    ReadOptions,
    read_shd,
    read_sources,
    read_traces,
    shd_labels,
)

HEADER = "trial,neuron,time\n"
CONTINUOUS = "neuron,time\n0,5\n1,100\n0,150\n1,260\n"


def test_files_that_state_no_window_share_one(write):
    early, late = write(HEADER + "0,0,40\n", "a.csv"), write(HEADER + "0,0,243\n", "b.csv")
    assert [each.duration_ms for each in read_sources([early, late])] == [250, 250]
    raster = np.ones((2, 300, 1))
    assert [each.duration_ms for each in read_sources([early, raster, late])] == [300] * 3
    with pytest.raises(InputError, match=r"b.csv: Trial 0 .* 243 ms.*another file.*`duration_ms`"):
        read_sources([raster[:, :100], late])


def test_a_spike_past_the_given_window_is_named(write):
    with pytest.raises(InputError, match=r"spikes.csv: Trial 1 has a spike at 100.5 ms"):
        read_traces(write(HEADER + "0,0,100\n1,0,100.5\n"), duration_ms=100)


def test_seconds_in_one_file_and_ms_in_the_other_agree_or_are_refused(write, events):
    in_ms = write(HEADER + "0,0,29\n1,0,57\n", "ms.csv")
    in_s = write(HEADER + "0,0,0.029\n1,0,0.057\n", "s.csv")
    a, b = read_sources([in_ms, in_s], ReadOptions(time_unit=["ms", "s"]))
    assert (events(a), a.duration_ms) == (events(b), b.duration_ms)
    with pytest.raises(InputError, match=r"/s.csv: .*may be in seconds"):
        read_sources([in_ms, in_s])
    with pytest.raises(InputError, match="may be in seconds"):
        read_traces(in_s, duration_ms=100)


def test_files_keep_their_own_numbers_of_trials_and_neurons(write):
    a, b = read_sources([write(HEADER + "0,8,1\n"), np.ones((3, 5, 2))])
    assert (a.n_trials, a.n_neurons, b.n_trials, b.n_neurons) == (1, 9, 3, 2)


def test_axes_are_in_the_documented_order_unless_given():
    raster = np.zeros((4, 4, 4))
    raster[1, 2, 3] = 1
    usual, other = read_sources([raster] * 2, ReadOptions(axes=[None, "step,neuron,trial"]))
    assert (usual.trial[0], usual.time_ms[0], usual.neuron[0]) == (1, 2, 3)
    assert (other.trial[0], other.time_ms[0], other.neuron[0]) == (3, 1, 2)


def test_an_archive_states_its_step_labels_and_weights(write):
    arrays = {"x": np.ones((2, 3, 4)), "dt_ms": 0.5, "labels": ["a", "b"], "weights": np.eye(4)}
    traces = read_traces(write(arrays))
    assert (traces.duration_ms, traces.labels.tolist()) == (1.5, ["a", "b"])
    assert traces.wiring.weights.nnz == 4


def test_half_precision_seconds_are_widened_before_scaling(write_shd):
    traces = read_traces(write_shd([[1.0, 1.0009765625, 70.0]], [[3, 3, 3]], [1]))
    assert traces.time_ms.tolist() == [1000, 1000.9765625, 70000]


def test_a_range_of_trials_is_read_from_a_dataset(write_shd, events):
    path = write_shd([[0.25], [0.5, 1.5], [], [0.75]], [[1], [2, 3], [], [4]], [9, 8, 7, 6])
    traces = read_shd(path, 1, 3, duration_ms=1000)
    assert events(traces) == [(0, 2, 500)]
    assert (traces.n_neurons, traces.labels.tolist()) == (700, [8, 7])
    assert traces.stimulus_ids.tolist() == [1, 2]
    assert shd_labels(path).tolist() == [9, 8, 7, 6]
    assert read_traces(path, labels="speaker").labels.tolist() == [0, 1, 0, 1]


def test_trials_on_the_session_clock_are_shifted_or_refused():
    trial = np.repeat(np.arange(6), 10)
    table = pd.DataFrame({"trial": trial, "neuron": 0, "time": 5000 + np.arange(60)})
    assert read_traces(table, shift=True).time_ms.tolist() == list(range(10)) * 6
    with pytest.raises(InputError, match="`shift=True`"):
        read_traces(table)


def test_a_fixed_window_gives_each_spike_to_one_trial(write, events):
    traces = read_traces(write(CONTINUOUS), window_ms=100)
    assert events(traces) == [(0, 0, 5), (1, 0, 50), (1, 1, 0), (2, 1, 60)]
    assert read_traces(write(CONTINUOUS), window_ms=100, duration_ms=55).n_spikes == 3
    assert read_traces(write(CONTINUOUS), window_ms=130).n_spikes == 4


def test_recordings_that_state_no_length_are_cut_into_as_many_windows(write):
    sources = [write(CONTINUOUS), write("neuron,time\n0,5\n", "quiet.csv")]
    assert [each.n_trials for each in read_sources(sources, ReadOptions(window_ms=100))] == [3, 3]


def test_intervals_may_overlap_and_bring_their_columns(write, events):
    intervals = write("Start (s);Stop (s);Odour\n0,1;0,2;lime\n0;0,15;rose\n", "trials.csv")
    traces = read_traces(write(CONTINUOUS), intervals=intervals, labels="odour")
    assert events(traces) == [(0, 0, 50), (0, 1, 0), (1, 0, 5)]
    assert (traces.duration_ms, traces.labels.tolist()) == (100, ["lime", "rose"])


@pytest.mark.parametrize(
    ("intervals", "message"),
    [
        ("start,stop\n0,0.1\n0.1,0.2\n", "may be in seconds"),
        ("start,stop\n0,100\n200,150\n", "Trial 1 .* from 200 to 150"),
        ("start\n100\n", "give `duration_ms`"),
        ("start,stop\n900,1000\n", "None of its 4 spikes"),
        ("0,100\n", "header with start and stop"),
    ],
)
def test_faulty_intervals_are_refused(write, intervals, message):
    with pytest.raises(InputError, match=message):
        read_traces(write(CONTINUOUS), intervals=write(intervals, "trials.csv"))


@pytest.mark.parametrize("time", ["inf", "-3"])
def test_cutting_does_not_hide_a_faulty_time(write, time):
    with pytest.raises(InputError, match=f"spike at {time} ms"):
        read_traces(write(f"{CONTINUOUS}0,{time}\n"), window_ms=100)


@pytest.mark.parametrize(
    "content",
    [
        "cat\ndog\n",
        "\ufeffLabel\r\ncat\r\n\r\ndog",
        "trial,label\n1,dog\n0,cat\n",
        "stimulus_id,class\nc,fox\nb,dog\na,cat\n",
        np.array(["cat", "dog"]),
    ],
)
def test_labels_come_from_a_file(write, content):
    path = write(content, "labels.csv" if isinstance(content, str) else "labels.npy")
    traces = read_traces(np.ones((2, 3, 1)), labels=path, stimulus_ids=["a", "b"])
    assert traces.labels.tolist() == ["cat", "dog"]


@pytest.mark.parametrize("labels", [["class 1", "class 2"], ["class a", "b"], ["red fox", "a"]])
@pytest.mark.parametrize("header", ["", "label\n"])
def test_a_label_may_have_spaces(write, header, labels):
    path = write(header + "\n".join(labels), "labels.txt")
    assert read_traces(np.ones((2, 3, 1)), labels=path).labels.tolist() == labels


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\nb\nc\n", "3 entries for 2"),
        ("trial,label\n0,a\n5,b", "no gaps"),
        ("0,a\n1,b", "header"),
    ],
)
def test_a_labels_file_that_does_not_fit_is_refused(write, text, message):
    with pytest.raises(InputError, match=f"labels.csv: .*{message}"):
        read_traces(np.ones((2, 3, 1)), labels=write(text, "labels.csv"))


def test_listed_labels_follow_the_stimuli_of_the_first_source():
    first = read_traces(np.ones((3, 2, 1)), stimulus_ids=[10, 11, 12])
    _, second = read_sources([first, first.select([2, 0, 1])], ReadOptions(labels=list("abc")))
    assert second.labels.tolist() == ["c", "a", "b"]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"labels": [1, 2, 3]}, r"3 labels, but it was read as 2 trials .*`axes`"),
        ({"labels": "missing.txt"}, "neither a file nor a column"),
        ({"crop_ms": (-1, 2)}, "beyond what was recorded, from 0 to 3 ms"),
        ({"crop_ms": (1, 4)}, "beyond what was recorded"),
        ({"crop_ms": "2,1"}, "must start before it stops"),
        ({"crop_ms": 80}, "a start and a stop"),
        ({"align": "go"}, "`align` needs a column 'go'"),
        ({"units": "area=IT"}, "no column 'area'"),
        ({"units": "IT"}, "conditions like"),
        ({"units": "id>x"}, "needs a number"),
        ({"units": "id>9"}, "No unit is left by id>9"),
        ({"units": "id>1", "weights": np.eye(4)}, "need every neuron"),
        ({"n_neurons": 7}, "4 neurons, not 7"),
        ({"n_trials": 7}, "2 trials, not 7"),
        ({"window_ms": 2}, "cannot be cut again"),
        ({"axes": "neuron,step"}, r"shape \(2, 3, 4\) cannot be"),
        ({"axes": "x,y,z"}, "`axes` lists"),
        ({"dt_ms": 0}, "_ms` cannot be"),
        ({"duration_ms": float("nan")}, "_ms` cannot be"),
        ({"time_unit": "min"}, "not one of s, ms"),
        ({"dt_ms": [1, 2]}, "2 values for 1 source"),
        ({"weights": np.eye(3)}, "weights are for 3 neurons, but the spikes are from 4"),
    ],
)
def test_options_that_do_not_fit_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        read_traces(np.ones((2, 3, 4)), **options)
