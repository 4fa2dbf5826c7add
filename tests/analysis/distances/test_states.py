import numpy as np

from lava_rsnn.analysis import Traces, population_states, states_from_counts


def test_a_state_is_the_root_of_count_over_duration():
    assert states_from_counts([0, 25, 100], duration_ms=100).tolist() == [0, 0.5, 1]


def test_windows_are_closed_at_their_start_and_the_last_at_both_ends():
    shape = {"n_trials": 2, "n_neurons": 2, "duration_ms": 100}
    traces = Traces.from_events([0] * 5, [0, 0, 0, 1, 1], [0, 49.9, 50, 100, 100], **shape)
    counts = 100 * population_states(traces, windows=2) ** 2
    np.testing.assert_allclose(counts, [[2, 0, 1, 2], [0, 0, 0, 0]])
