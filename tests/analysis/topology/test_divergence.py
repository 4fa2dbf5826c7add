import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from ripser import ripser
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform
from scipy.stats import kendalltau

from lava_rsnn.analysis import (
    Filtration,
    InputError,
    batched_rtd,
    rtd,
    rtd_barcodes,
    rtd_lite,
    symmetric_rtd,
    thread_map,
)
from lava_rsnn.analysis.topology import filtration


def clouds(n, dimension):
    """As in the notebooks of RTD's authors, which use NumPy's old generator."""
    points = np.random.RandomState(7).rand(2, n, dimension)
    return [squareform(pdist(cloud)) for cloud in points]


def scaled(*matrices):
    return [each / np.quantile(each, 0.9) for each in matrices]


def ripser_length(w, v):
    doubled = np.block([[0 * w, w], [w, np.minimum(w, v)]])
    return np.diff(ripser(doubled, distance_matrix=True)["dgms"][1]).sum()


@pytest.mark.parametrize(
    ("n", "dimension", "count", "longest", "totals"),
    [
        (100, 10, 149, 0.368822, [10.814162, 10.893060]),
        (1000, 2, 1219, 0.152576, [61.646601, 61.774979]),
    ],
)
def test_gives_the_reference_values(n, dimension, count, longest, totals):
    w, v = clouds(n, dimension)
    forward, backward = rtd_barcodes(w, v)
    assert len(forward) == count
    assert forward.lengths.max() == pytest.approx(longest, abs=1e-6)
    assert [forward.total_length, backward.total_length] == pytest.approx(totals, abs=1e-5)
    assert rtd(w, v) == rtd(v, w) == pytest.approx(np.mean(totals), abs=1e-5)


def test_rtd_lite_gives_the_reference_value():
    assert rtd_lite(*clouds(100, 10)) == pytest.approx((4.116380 + 4.453002) / 2, abs=1e-6)


def test_rtd_lite_counts_a_repeated_stimulus_as_an_edge_of_length_zero():
    w, v = (pdist(cloud) for cloud in np.random.default_rng(0).integers(5, size=(2, 60, 2)))
    w, v = (each / np.quantile(squareform(each), 0.9) for each in (w, v))
    trees = [linkage(each, "single")[:, 2].sum() for each in (w, v, np.minimum(w, v))]
    assert rtd_lite(squareform(w), squareform(v)) == pytest.approx(np.mean(trees[:2]) - trees[2])


@pytest.mark.parametrize("factor", [1, 3, 1e-60, 1e60])
def test_a_matrix_does_not_diverge_from_a_multiple_of_itself(factor):
    w, _ = clouds(200, 5)
    assert rtd(w, factor * w) == 0
    assert rtd_lite(w, factor * w) == pytest.approx(0, abs=1e-12)


@pytest.mark.parametrize("n", [2, 3, 4, 7, 11, 50, 101, 300])
def test_the_scale_is_the_quantile_of_the_whole_matrix(n):
    w, _ = clouds(n, 3)
    assert Filtration(w).scale == pytest.approx(np.quantile(w, 0.9), rel=1e-12)


def test_the_scale_is_exact_when_the_sample_misleads(monkeypatch):
    monkeypatch.setattr(filtration, "SEARCHED_SHARE", 0.02)
    w, _ = clouds(150, 3)
    assert Filtration(w).scale == pytest.approx(np.quantile(w, 0.9), rel=1e-12)


@pytest.mark.parametrize("rounding", [None, 1])
@pytest.mark.parametrize(("n", "dimension"), [(5, 2), (40, 2), (110, 12)])
def test_symmetric_rtd_equals_ripser_on_the_larger_and_smaller_distances(n, dimension, rounding):
    w, v = (each.round(rounding or 15) for each in clouds(n, dimension))
    expected = ripser_length(np.maximum(*scaled(w, v)), np.minimum(*scaled(w, v)))
    assert symmetric_rtd(w, v) == symmetric_rtd(v, w) == pytest.approx(expected, abs=1e-5)
    order = np.random.default_rng(n).permutation(n)
    prepared = Filtration(v[order][:, order]).permuted(order.argsort())
    assert symmetric_rtd(w, prepared) == pytest.approx(expected, abs=1e-5)
    assert symmetric_rtd(w, 3 * w) == 0


def test_batched_rtd_is_the_mean_of_ripser_over_subsamples_each_with_its_own_scale():
    (w, v), rng, lengths = clouds(90, 4), np.random.default_rng(3), []
    for _ in range(4):
        draw = np.ix_(*[rng.permutation(90)[:30]] * 2)
        pair = scaled(w[draw], v[draw])
        lengths += [ripser_length(*pair), ripser_length(*pair[::-1])]
    for first, second in [(w, v), (Filtration(w), v.tolist())]:
        value = batched_rtd(first, second, batches=4, size=30, seed=3)
        assert value == pytest.approx(np.mean(lengths), abs=1e-5)


def test_a_batch_larger_than_the_stimuli_is_all_of_them():
    assert batched_rtd(*clouds(50, 3)) == rtd(*clouds(50, 3))


@pytest.mark.parametrize("options", [{"batches": 0}, {"size": 1}])
def test_empty_batches_are_refused(options):
    with pytest.raises(InputError, match="at least 1 batch of at least 2"):
        batched_rtd(*clouds(5, 2), **options)


def test_threads_share_a_filtration_while_it_sorts_further_edges():
    angle = np.random.default_rng(0).uniform(0, 2 * np.pi, (250, 1))
    ring, line = (squareform(pdist(x)) for x in (np.c_[np.cos(angle), np.sin(angle)], angle))
    w, v = pickle.loads(pickle.dumps((Filtration(ring), Filtration(line))))
    with ThreadPoolExecutor(8) as pool:
        values = set(pool.map(lambda _: rtd(w, v.permuted(np.arange(250))), range(32)))
    assert values == {rtd(ring, line)}
    assert len(v._stages) > 1


def test_a_prepared_matrix_can_be_permuted_twice_and_then_subsampled():
    w, v = clouds(70, 4)
    first, second, chosen = (np.random.default_rng(seed).permutation(70) for seed in range(3))
    prepared, order = Filtration(v).permuted(first).permuted(second), first[second]
    v = v[order][:, order]
    assert rtd(w, prepared) == pytest.approx(rtd(w, v))
    assert rtd_lite(w, prepared) == pytest.approx(rtd_lite(w, v))
    assert rtd(prepared.take(chosen[:30]), v[chosen[:30]][:, chosen[:30]]) == 0


def test_the_value_is_the_same_on_one_thread_and_for_any_array_layout():
    w, v = clouds(80, 4)
    assert thread_map(lambda each: rtd(each, v), [w, w.T, w.tolist()]) == [rtd(w, v)] * 3


@pytest.mark.parametrize("seed", range(3))
def test_rises_as_one_cluster_is_split_into_more(seed):
    points = np.random.default_rng(seed).normal(size=(300, 2))

    def split(k):
        angle = 2 * np.pi / k * (np.arange(300) * k // 300)
        return squareform(pdist(points + 10 * np.c_[np.cos(angle), np.sin(angle)]))

    counts = range(2, 13)
    assert kendalltau(counts, [rtd(split(1), split(k)) for k in counts]).statistic >= 0.9


def test_a_nearly_silent_layer_is_called_silent():
    w, _ = clouds(50, 2)
    with pytest.raises(InputError, match="layer is silent"):
        rtd(w, squareform(pdist(np.c_[np.arange(50) == 0])))


@pytest.mark.parametrize("function", [rtd, symmetric_rtd, batched_rtd])
def test_different_numbers_of_stimuli_are_refused(function):
    with pytest.raises(InputError, match="5 and 6"):
        function(clouds(5, 2)[0], clouds(6, 2)[0])


@pytest.mark.parametrize("n", [3, 8, 13])
@pytest.mark.parametrize("flaw", [np.nan, np.inf, -1.0, 7.0])
def test_a_flaw_is_found_wherever_it_is(n, flaw):
    """All but the 7, which is only a flaw on the diagonal or on one side of it, are mirrored."""
    v, _ = clouds(n, 2)
    for row, column in np.ndindex(n, n):
        w = v.copy()
        w[column, row], w[row, column] = v[row, column] if flaw == 7 else flaw, flaw
        with pytest.raises(InputError, match="entry"):
            rtd(w, v)


@pytest.mark.parametrize("order", [[0, 1], [0, 1, 1], [1, 2, 3]])
def test_only_a_permutation_permutes(order):
    with pytest.raises(InputError, match="permutation"):
        Filtration(clouds(3, 2)[0]).permuted(order)
