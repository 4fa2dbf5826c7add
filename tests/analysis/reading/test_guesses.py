"""A guess is checked, and nothing that the input says is ignored."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from lava_rsnn import load_dataset, read_study, run_study
from lava_rsnn.analysis import InputError, ReadOptions, Traces, read_contents, read_traces

GENERATOR = np.random.default_rng(0)
SAMPLES = np.sort(GENERATOR.integers(0, 30_000, 200)).astype(np.uint64)[:, np.newaxis]
IDS, SECONDS = GENERATOR.integers(0, 10, 1000), np.sort(GENERATOR.uniform(0, 5, 1000))
TRAINS = [[5.5, 20, 31, 47, 90], [12, 60], [3, 8, 75], [44]]


def grid(n_spikes=2, **sizes):
    """A table with spikes for every combination of these columns."""
    rows = list(product(*map(range, sizes.values()), range(n_spikes)))
    table = pd.DataFrame(rows, columns=[*sizes, "time_ms"])
    return table.assign(
        time_ms=table.time_ms * 40 + np.random.default_rng(0).uniform(0, 40, len(rows))
    )


@pytest.mark.parametrize("options", [{}, {"window_ms": 100}, {"axes": "step,neuron"}])
@pytest.mark.parametrize("shape", [(200, 1), (200,), (1, 200)])
def test_a_sorters_times_alone_are_refused(write, shape, options):
    with pytest.raises(InputError, match=r"`columns|`axes`"):
        read_contents([write(SAMPLES.reshape(shape))], ReadOptions(**options))


def test_a_sorters_times_are_spikes_as_a_named_column(write):
    arrays = {"spike_times": SAMPLES, "spike_clusters": IDS[:200]}
    for source, options in [
        (write(arrays), {"dt_ms": 1 / 30}),
        (arrays | {"sample_rate": 30_000}, {}),
        (SAMPLES, {"columns": "time", "dt_ms": 1 / 30}),
    ]:
        np.testing.assert_allclose(
            np.sort(read_traces(source, **options).time_ms), SAMPLES[:, 0] / 30
        )


@pytest.mark.parametrize(
    "source",
    [
        {"i": IDS, "t": SECONDS},
        {"i": IDS, "t": SECONDS * 30},
        {"trial": IDS, "neuron": IDS[::-1], "time": SECONDS / 2.5},
        {"trial": np.arange(20), "neuron": IDS[:20], "time": GENERATOR.uniform(0, 2, 20)},
        [SECONDS[n == IDS] for n in range(10)],
    ],
)
def test_seconds_are_not_taken_for_ms(source):
    with pytest.raises(InputError, match=r"may be in seconds.*`time_unit`"):
        read_traces(source)
    assert read_traces(source, time_unit="s").duration_ms > 1000


def test_microseconds_are_not_taken_for_ms():
    with pytest.raises(InputError, match="may be in µs"):
        read_traces({"i": IDS, "t": (SECONDS * 1e6).round()})


@pytest.mark.parametrize("rate_hz", [0.5, 5, 50, 200])
def test_real_rates_in_ms_pass(rate_hz):
    trains = [GENERATOR.uniform(0, 2000, GENERATOR.poisson(2 * rate_hz)) for _ in range(50)]
    assert read_traces(trains).n_spikes == sum(map(len, trains))


@pytest.mark.parametrize("name", ["a.gdf", "a.dat", "a.txt"])
@pytest.mark.parametrize("columns", ["time,sender", "sender,time"])
@pytest.mark.parametrize("n_rows", [3, 40])
def test_two_columns_of_whole_numbers_need_their_names(write, name, columns, n_rows):
    table = pd.DataFrame({"sender": IDS[:n_rows] % 2 + 1, "time": 100 + 70 * np.arange(n_rows)})
    path = write(table[columns.split(",")].to_csv(sep="\t", header=False, index=False), name)
    with pytest.raises(InputError, match="`columns"):
        read_contents([path])
    traces = read_traces(path, columns=columns, dt_ms=0.1)
    assert (traces.n_neurons, sorted(traces.time_ms)) == (table.sender.max(), list(table.time / 10))


def test_a_step_settles_a_gdf_file_unless_its_times_come_first(write):
    assert read_traces(write("2 100\n1 250\n", "a.gdf"), dt_ms=0.1).time_ms.tolist() == [25, 10]
    assert read_traces(write('"2" "1.25E+2"\n', "a.gdf")).time_ms.tolist() == [125]
    with pytest.raises(InputError, match="`columns"):
        read_traces(write("100 2\n250 1\n300 2\n", "a.gdf"), dt_ms=0.1)


@pytest.mark.parametrize("pad", [0, np.nan, -1, np.inf, -999, 100])
@pytest.mark.parametrize("options", [{}, {"axes": "trial"}])
def test_padding_is_not_spikes(write, pad, options):
    rows = np.array([train + [pad] * (5 - len(train)) for train in TRAINS])
    text = "\n".join(" ".join(map(str, row)) for row in rows)
    for source in [rows, list(rows), write(text), write({"spike_times": rows}, "a.mat")]:
        (traces,) = read_contents([source], ReadOptions(**options))
        assert traces.time_ms.tolist() == [time for train in TRAINS for time in train]
        assert "padding" in " ".join(traces.notes)


@pytest.mark.parametrize(("n_trials", "n_spikes"), [(6, 1), (4, 3), (40, 2), (2, 30)])
def test_a_sessions_clock_is_noticed_however_few_the_spikes(n_trials, n_spikes):
    table = grid(n_spikes, trial=n_trials, neuron=1)
    assert read_traces(table).n_trials == n_trials
    with pytest.raises(InputError, match="follow one another"):
        read_traces(table.assign(time_ms=table.time_ms + 2000 * table.trial))


def test_windows_long_before_the_first_spike_are_refused():
    late = {"neuron": IDS, "time_s": SECONDS + 60}
    with pytest.raises(InputError, match="60 of its 65 trials would be empty"):
        read_traces(late, window_ms=1000)
    assert read_traces(late, window_ms=1000, shift=True).n_trials == 5


def test_tables_read_together_share_one_numbering():
    table = grid(trial=8, neuron=3)
    table["label"] = table.trial % 2
    a, b = read_contents([table[table.trial > 0], table[table.trial < 7]])
    assert a.labels.tolist() == b.labels.tolist() == [0, 1] * 4
    assert np.array_equal(a.select(range(1, 7)).time_ms, b.select(range(1, 7)).time_ms)
    assert "trials 1 to 7 of 0 to 7" in " ".join(a.notes)
    assert [each.n_trials for each in read_contents([table, table[table.trial < 5]])] == [8, 5]


def spike_table(raster, first=0, **columns):
    traces = Traces.from_raster(raster)
    about = {name: values[traces.trial] for name, values in columns.items()}
    spikes = {"trial": traces.trial + first, "neuron": traces.neuron, "time_ms": traces.time_ms}
    return pd.DataFrame(spikes | about)


@pytest.mark.parametrize("first", [0, 1])
@pytest.mark.parametrize("evidence", ["copy", "code", "labels", "n_trials", "first_trial", None])
def test_counting_from_1_is_told_from_a_silent_first_trial_or_refused(evidence, first):
    generator = np.random.default_rng(0)
    classes = generator.integers(0, 4, 60)
    rates = generator.uniform(0, 0.06, (2, 4, 1, 20))[:, classes] if evidence == "code" else 0.03
    a, b = generator.random((2, 60, 100, 20)) < rates
    b = a.copy() if evidence == "copy" else b
    if first == 0:
        a[-1] = b[0] = False
    columns = {"label": classes} if evidence == "labels" else {}
    tables = [spike_table(a, **columns), spike_table(b, first, **columns)]
    if evidence is None:
        with pytest.raises(InputError, match=r"from 1 to .*from 0 to .*`first_trial` for each"):
            read_contents(tables)
        return
    options = {"n_trials": {"n_trials": 60}, "first_trial": {"first_trial": [0, first]}}
    found = read_contents(tables, ReadOptions(**options.get(evidence, {})))
    for traces, raster in zip(found, (a, b), strict=True):
        assert np.diff(traces.offsets).tolist() == raster.sum(axis=(1, 2)).tolist()


def test_a_table_whose_neurons_count_from_1_counts_its_trials_so_too():
    a, b = (spike_table(each) for each in np.random.default_rng(0).random((2, 9, 100, 5)) < 0.05)
    assert [each.n_trials for each in read_contents([a, b + np.array([1, 1, 0])])] == [9, 9]


def test_rows_may_declare_any_number_of_silent_trials(write):
    rows = "".join(f"{trial},,\n" for trial in range(1, 40))
    assert read_traces(write("trial,neuron,time\n0,0,50\n" + rows)).n_trials == 40


@pytest.mark.parametrize("ids", [np.arange(1, 50), np.arange(3, 50), np.arange(1, 50, 3)])
def test_silent_neurons_keep_the_others_in_their_places(ids):
    assert read_traces({"neuron": ids, "time_ms": ids}).neuron.tolist() == ids.tolist()


def test_columns_about_each_spike_split_neither_neurons_nor_trials():
    table = grid(8, trial=3, neuron=6)
    table["channel"] = 2 * table.neuron + np.arange(len(table)) // 2 % 3
    table["condition"] = np.where(table.time_ms < 160, "baseline", "stimulus")
    table["n_spikes"], table["waveform"] = 48, [np.ones(3)] * len(table)
    assert repr(read_traces(table.drop(columns="channel"))).startswith("Traces(3 trials, 6 neurons")
    assert read_traces(table).n_neurons == 6


def test_a_sorters_samples_are_not_taken_for_ms():
    with pytest.raises(InputError, match="in samples"):
        read_traces({"spike_times": (SECONDS * 6e5).round(), "spike_clusters": IDS % 3})


@pytest.mark.parametrize(
    ("source", "options"),
    [
        ({"i": [0], "t_ms": [50]}, {"time_unit": "s"}),
        ({"i": [0], "t_ms": [50]}, {"dt_ms": 0.1}),
        ({"i": [0], "step": [100], "dt_ms": 0.5}, {"dt_ms": 2}),
        (np.arange(60).reshape(1, 60, 1) == 50, {"time_unit": "s"}),
    ],
)
def test_what_a_file_states_takes_precedence_and_is_said_to(source, options):
    traces = read_traces(source, first_trial=0, first_neuron=0, **options)
    assert (traces.time_ms.tolist(), "takes precedence" in traces.notes[-1]) == ([50], True)


def test_a_step_is_refused_where_whole_times_may_or_may_not_be_steps():
    with pytest.raises(InputError, match="`dt_ms` does not apply"):
        read_traces({"i": [0], "t": [50]}, dt_ms=0.1)


def test_a_study_refuses_seconds_in_a_time_column(write, tmp_path):
    table = grid(6, trial=40, neuron=5)
    table = table.assign(time=table.pop("time_ms") / 120, label=table.trial % 2)
    path = write(table.to_csv(index=False))
    with pytest.raises(InputError, match="may be in seconds"):
        run_study(read_study(None, {"data.name": "spikes", "data.path": path}), tmp_path / "out")
    assert not list(tmp_path.glob("out/**/*.h5"))
    dataset = load_dataset("spikes", path=path, reading={"time_unit": "s"})
    assert "its 2000 ms" in dataset.notes[0]


@pytest.mark.parametrize(
    "keys", [("channel", "unit"), ("tetrode", "cluster"), ("area", "neuron"), ("probe", "channel")]
)
def test_a_neuron_may_take_two_columns_to_name(keys):
    table = grid(**dict(zip(keys, (3, 2), strict=True)))
    traces = read_traces(table.sample(frac=1, random_state=0))
    assert (traces.n_neurons, traces.time_ms.tolist()) == (6, table.time_ms.tolist())
    assert read_traces(table, units=f"{keys[0]}=0|2").n_neurons == 4


@pytest.mark.parametrize(
    "keys", [("session", "trial"), ("block", "trial"), ("stimulus", "repeat"), ("label", "trial")]
)
def test_a_trial_may_take_two_columns_to_name(keys):
    table = grid(**dict(zip(keys, (3, 4), strict=True)), neuron=2)
    traces = read_traces(table.sample(frac=1, random_state=0), blocks=keys[0])
    assert (traces.n_trials, traces.time_ms.tolist()) == (12, table.time_ms.tolist())
    assert traces.blocks.tolist() == [0] * 4 + [1] * 4 + [2] * 4
    assert len(set(traces.stimulus_ids)) == (3 if "repeat" in keys else 12)


def test_a_key_of_unknown_name_is_noticed_and_other_columns_do_no_harm():
    table = grid(4, dish=2, trial=3, neuron=2)
    for keyed in [table.sort_values("time_ms"), table[["trial", "neuron", "time_ms", "dish"]]]:
        with pytest.raises(InputError, match="start again for each dish"):
            read_traces(keyed)
    table = grid(trial=3, neuron=4)
    table = table.assign(amplitude=GENERATOR.random(24), channel=table.neuron // 2, i=range(24))
    traces = read_traces(table, duration_ms=80)
    assert (traces.n_trials, traces.n_neurons, traces.notes) == (3, 4, ())


@pytest.mark.parametrize(
    ("neuron", "value"), [("sender", "g_ex"), ("sender", "weights"), ("neuron", "voltage")]
)
def test_samples_of_a_signal_are_not_spikes(write, neuron, value):
    rows = "".join(f"{n}\t{t}.000\t{t * n / 7:.3f}\n" for t in range(1, 20) for n in (1, 2))
    with pytest.raises(InputError, match=f"column {value} says otherwise"):
        read_traces(write(f"{neuron}\ttime_ms\t{value}\n{rows}", "a.dat"))


@pytest.mark.parametrize(
    "ids",
    [
        10_001 + np.arange(50),
        51 + np.arange(50),
        950_000_000 + 7 * np.arange(50),
    ],
)
@pytest.mark.parametrize("options", [{}, {"n_neurons": 50}, {"weights": np.eye(50)}])
def test_ids_are_names_not_positions(ids, options):
    traces = read_traces({"neuron": ids[::-1], "time_ms": np.arange(50)}, **options)
    assert (traces.n_neurons, traces.time_ms.tolist()) == (50, list(range(50))[::-1])


def test_a_step_in_an_archive_needs_its_unit():
    raster = np.ones((2, 3, 4))
    assert read_traces({"x": raster, "dt_s": 0.002}).duration_ms == 6
    with pytest.raises(InputError, match="dt has no unit"):
        read_traces({"x": raster, "dt": 0.002})


def test_only_what_was_assumed_is_noted():
    raster = np.ones((4, 9, 6))
    assert read_traces(raster).notes == ()
    assert "9 trials × 4 steps" in read_traces(raster.swapaxes(0, 1)).notes[0]
    assert "1 ms long" in read_traces(raster, crop_ms=(2, 5)).notes[0]
    assert ["in ms" in note for note in read_traces({"i": [0], "t": [50]}).notes] == [True, False]


@pytest.mark.parametrize(
    "trains", [[[20, 10], [30, 45]], [[10, 10, 40], [10, 20, 30]], [[10], [35]]]
)
def test_trains_of_one_length_are_still_trains(trains):
    assert read_traces(trains).time_ms.tolist() == np.sort(trains).ravel().tolist()


def test_repeats_of_a_stimulus_are_not_merged_into_one_trial():
    table = grid(4, trial=6, neuron=2)
    table["stimulus_id"] = table.trial % 3
    assert read_traces(table).stimulus_ids.tolist() == [0, 1, 2] * 2
    with pytest.raises(InputError, match="needs a trial column"):
        read_traces(table.drop(columns="trial"))
