"""NWB's `invalid_times` and `obs_intervals`, in files that pynwb wrote."""

from datetime import datetime, timezone

import numpy as np
import pytest

from lava_rsnn.analysis import InputError, compare, describe, read_traces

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
    with pytest.raises(InputError, match=r"a.nwb: Each of its 10 trials .* obs_intervals"):
        read_traces(session(tmp_path / "a.nwb", observed=[(0.2, 0.4)]))
