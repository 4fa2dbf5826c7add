import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from lava_rsnn.analysis import DISTANCES, InputError, Traces, nearest_neighbour_accuracy, rtd
from lava_rsnn.analysis.distances.matrix import checked_distances

LINE = squareform(pdist(np.c_[:20]))


@pytest.mark.parametrize(
    ("entry", "value", "message"),
    [
        ((3, 3), 0.5, r"itself, but entry \[3, 3\] is 0.5"),
        ((2, 17), 1, r"symmetric, but entry \[2, 17\] is 1 and entry \[17, 2\] is 15"),
        ((4, 1), np.nan, r"entry \[4, 1\] is nan"),
        ((4, 1), np.inf, r"entry \[4, 1\] is inf"),
        ((4, 1), -np.inf, r"entry \[4, 1\] is -inf"),
        ((0, 9), -2, r"entry \[0, 9\] is -2"),
    ],
)
def test_a_faulty_entry_is_named(entry, value, message):
    matrix = LINE.copy()
    matrix[entry] = value
    with pytest.raises(InputError, match=message):
        rtd(LINE, matrix)


@pytest.mark.parametrize("shape", [(3, 4), (6,), (0, 0), (2, 2, 2)])
def test_only_a_square_matrix_is_accepted(shape):
    with pytest.raises(InputError, match="square"):
        checked_distances(np.zeros(shape))


def test_rounding_is_forgiven():
    rounded = LINE + np.random.default_rng(0).uniform(-1e-12, 1e-12, LINE.shape)
    assert rtd(LINE, rounded) < 1e-9


def test_the_diagonal_that_single_precision_leaves_counts_as_zero():
    torch = pytest.importorskip("torch")
    points = torch.tensor(np.random.default_rng(0).normal(2, 1, (60, 64)), dtype=torch.float32)
    rounded, other = torch.cdist(points, points).numpy(), squareform(pdist(points[:, :9]))
    assert rounded.diagonal().max() > 1e-3
    assert rtd(rounded, other) == rtd(rounded * (1 - np.eye(60)), other)
    assert not checked_distances(rounded).diagonal().any()


def test_a_matrix_too_large_for_memory_is_refused_before_it_is_read():
    with pytest.raises(InputError, match=r"30,000 GB.*subsample"):
        rtd(LINE, np.broadcast_to(np.float32(0), (10**6, 10**6)))


@pytest.mark.parametrize("name", DISTANCES)
def test_too_many_trials_for_memory_are_refused(name):
    traces = Traces.from_events([0], [0], [1], n_trials=10**6, n_neurons=1, duration_ms=5)
    with pytest.raises(InputError, match="`max_stimuli`"):
        DISTANCES[name](traces)


def test_nearest_neighbours_leave_the_stimulus_itself_out():
    distances = squareform(pdist(np.c_[[0, 1, 5, 7]]))
    assert nearest_neighbour_accuracy(distances, list("aabc")) == 0.5


def test_equally_near_neighbours_share_the_vote():
    assert nearest_neighbour_accuracy(np.zeros((6, 6)), [0, 0, 0, 1, 1, 1]) == pytest.approx(2 / 5)
