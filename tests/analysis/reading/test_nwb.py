"""NWB files that pynwb wrote, with the gaps and oddities of real sessions."""

from datetime import datetime, timezone

import numpy as np
import pytest

from lava_rsnn.analysis import InputError, compare, describe, read_contents, read_traces

pynwb = pytest.importorskip("pynwb")

N_TRIALS = 10
SPIKES_S = np.arange(N_TRIALS) + np.random.default_rng(0).uniform(0.1, 0.9, (2, N_TRIALS))


def session(path, invalid=(), observed=((0.0, 10.0),)):
    """Trials of 1 s. The second of two units is recorded only while `observed`."""
    file = pynwb.NWBFile("spikes", "test", datetime(2020, 1, 1, tzinfo=timezone.utc))
    for times, intervals in zip(SPIKES_S, [[(0.0, 10.0)], observed], strict=True):
        file.add_unit(spike_times=times, obs_intervals=np.array(intervals))
    for trial in range(N_TRIALS):
        file.add_trial(float(trial), trial + 1.0)
    for start, stop in invalid:
        file.add_invalid_time_interval(start, stop)
    with pynwb.NWBHDF5IO(path, "w") as io:
        io.write(file)
    return path


@pytest.mark.parametrize("cut", [{}, {"window_ms": 1000}])
@pytest.mark.parametrize(
    ("gaps", "lost"),
    [
        ({}, []),
        ({"invalid": [(7.2, 7.3), (2.0, 4.0), (2.1, 2.2)]}, [2, 3, 7]),
        ({"observed": [(5.0, 8.5), (1.0, 4.5), (4.5, 5.0)]}, [0, 8, 9]),
    ],
)
def test_a_trial_that_was_not_wholly_observed_is_left_out(tmp_path, gaps, lost, cut):
    path, kept = session(tmp_path / "a.nwb", **gaps), np.delete(np.arange(N_TRIALS), lost)
    traces = read_traces(path, labels=np.arange(N_TRIALS), **cut)
    assert traces.labels.tolist() == kept.tolist()
    np.testing.assert_allclose(traces.time_ms, 1000 * (SPIKES_S % 1).T[kept].ravel(), rtol=1e-5)
    assert any("left out 3 of 10" in note for note in describe(path, **cut).notes) == bool(lost)


def test_files_that_lose_different_trials_stay_aligned(tmp_path):
    files = [session(tmp_path / f"{k}.nwb", invalid=[(k + 0.1, k + 0.2)]) for k in (1, 6)]
    result = compare(files, permutations=0, subsamples=0)
    assert result.stimuli.ids.tolist() == list("02345789")
    assert result.rtd[0, 1] == 0


def test_a_file_with_no_whole_trial_is_refused(tmp_path):
    with pytest.raises(InputError, match=r"a.nwb: None of its 10 trials .* invalid"):
        read_traces(session(tmp_path / "a.nwb", invalid=[(0.2, 9.4)]))


@pytest.mark.parametrize("observed", [np.empty((0, 2)), [(0.2, 0.4)], [(0.0, 3.0)]])
def test_a_unit_that_was_never_or_briefly_observed_costs_only_itself(tmp_path, observed):
    traces = read_traces(session(tmp_path / "a.nwb", observed=observed))
    assert (traces.n_trials, traces.n_neurons, traces.n_spikes) == (10, 1, 10)
    assert traces.notes == ("left out 1 of 2 units, observed in too few trials",)


def test_a_source_matched_by_position_loses_the_same_trials(tmp_path):
    features = np.random.default_rng(0).normal(size=(N_TRIALS, 5))
    spikes, other = read_contents([session(tmp_path / "a.nwb", invalid=[(1.1, 1.2)]), features])
    assert spikes.stimulus_ids.tolist() == other.stimulus_ids.tolist() == [0, *range(2, 10)]
    assert np.array_equal(other.values, np.delete(features, 1, axis=0))


def odd_session(path, spikes=SPIKES_S, stops=None, module=False, **columns):
    file = pynwb.NWBFile("spikes", "test", datetime(2020, 1, 1, tzinfo=timezone.utc))
    units = pynwb.misc.Units(name="units")
    units.add_column("quality", "")
    for times, quality in zip(spikes, ["good", "mua"], strict=True):
        units.add_unit(spike_times=times, quality=quality)
    if module:
        file.create_processing_module("ecephys", "").add(units)
    else:
        file.units = units
    for name in columns:
        file.add_trial_column(name, "")
    for trial in range(N_TRIALS):
        own = {name: values[trial] for name, values in columns.items()}
        file.add_trial(float(trial), (stops or {}).get(trial, trial + 1.0), **own)
    with pynwb.NWBHDF5IO(path, "w") as io:
        io.write(file)
    return path


@pytest.mark.parametrize(
    ("oddity", "n_trials", "note"),
    [
        ({"spikes": np.c_[[-0.0002, np.nan], SPIKES_S]}, 10, "left out 1 spike before time 0"),
        ({"stops": {3: np.nan}}, 9, "left out 1 of 10 trials that have no stop"),
        ({"stops": {3: 3.02}}, 9, "left out 1 of 10 trials that last under 500 ms"),
        ({"stops": {3: 0.0}}, 9, "left out 1 of 10 trials that last under"),
        ({"stimulus_id": [np.nan, *range(9)]}, 9, "that have no stimulus id"),
        ({"module": True}, 10, ""),
    ],
)
def test_one_oddity_costs_only_itself(tmp_path, oddity, n_trials, note):
    traces = read_traces(odd_session(tmp_path / "a.nwb", **oddity))
    assert (traces.n_trials, traces.n_spikes, traces.duration_ms) == (n_trials, 2 * n_trials, 1000)
    assert note in "\n".join(traces.notes)
    assert bool(note) == bool(traces.notes)


def test_trial_columns_give_repeats_blocks_and_events(tmp_path):
    go = np.r_[np.nan, -1, SPIKES_S[0, 2:] - 0.05]
    path = odd_session(tmp_path / "a.nwb", stimulus_id=[7, 9] * 5, run=[*"aaaaabbbbb"], go=go)
    traces = read_traces(path, blocks="run", align="go", crop_ms=(-10, 60), units="quality=good")
    assert (traces.stimulus_ids.tolist(), traces.blocks.tolist()) == ([7, 9] * 4, [*"aaabbbbb"])
    np.testing.assert_allclose(traces.time_ms, [60] * 8)
    assert traces.notes == ("left out 2 of 10 trials that have no go",)


def test_times_that_restart_in_each_trial_are_refused(tmp_path):
    with pytest.raises(InputError, match="9 of its 10 trials would be empty"):
        read_traces(odd_session(tmp_path / "a.nwb", spikes=SPIKES_S % 1))


def test_an_event_that_is_not_on_the_sessions_clock_is_refused(tmp_path):
    with pytest.raises(InputError, match="does not hold times on the clock"):
        read_traces(odd_session(tmp_path / "a.nwb", delay=SPIKES_S[0] % 1), align="delay")
