import itertools

import numpy as np
import pytest
from ripser import ripser
from scipy.spatial.distance import pdist, squareform

from lava_rsnn.analysis import Filtration, InputError, cross_barcode, persistence_diagrams
from lava_rsnn.analysis.topology import filtration, sweep


def on_sphere(n, dimension, rng):
    points = rng.normal(size=(n, dimension + 1))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


KINDS = {
    "plane": lambda n, rng: pdist(rng.random((n, 2))),
    "16-D": lambda n, rng: pdist(rng.normal(size=(n, 16))),
    "ring": lambda n, rng: pdist(on_sphere(n, 1, rng)),
    "outliers": lambda n, rng: pdist(rng.standard_cauchy((n, 3))),
    "duplicates": lambda n, rng: pdist(rng.integers(4, size=(n, 2))),
    "no metric": lambda n, rng: rng.random(n * (n - 1) // 2),
    "ties and zeros": lambda n, rng: rng.integers(6, size=n * (n - 1) // 2).astype(float),
}


def by_definition(w, v, dimension=1):
    doubled = np.block([[0 * w, w], [w, np.minimum(w, v)]])
    return sorted(ripser(doubled, dimension, distance_matrix=True)["dgms"][dimension].tolist())


def bars(barcode):
    return sorted(np.column_stack([barcode.births, barcode.deaths]).astype(np.float32).tolist())


@pytest.mark.parametrize(("first", "second"), list(itertools.product(KINDS, repeat=2)))
def test_equals_ripser_bar_for_bar(first, second):
    rng = np.random.default_rng([list(KINDS).index(kind) for kind in (first, second)])
    for n in (2, 3, 5, 9, 20, 30, 40):
        w, v = (squareform(KINDS[kind](n, rng)) for kind in (first, second))
        assert bars(cross_barcode(w, v)) == by_definition(w, v)


@pytest.mark.parametrize("n", [63, 64, 65, 130])
def test_equals_ripser_where_rows_span_several_words(n):
    w, v = (squareform(pdist(cloud)) for cloud in np.random.default_rng(n).random((2, n, 3)))
    assert bars(cross_barcode(w, v)) == by_definition(w, v)


@pytest.mark.parametrize("kind", KINDS)
def test_equals_ripser_on_nearly_equal_matrices(kind):
    rng = np.random.default_rng(1)
    lengths = KINDS[kind](140, rng)
    w, v = squareform(lengths), squareform(lengths * rng.choice([0.7, 1, 1, 1.3], len(lengths)))
    assert bars(cross_barcode(w, v)) == by_definition(w, v)


@pytest.mark.parametrize("shares", [(0.01, 0.05, 0.2), (0.27, 0.45, 0.7)])
@pytest.mark.parametrize("kind", KINDS)
def test_equals_ripser_wherever_the_stages_of_sorting_end(kind, shares, monkeypatch):
    monkeypatch.setattr(filtration, "MAX_SORTED_WHOLE", 0)
    monkeypatch.setattr(filtration, "STAGE_SHARES", shares)
    rng = np.random.default_rng(4)
    for other, n in itertools.product(KINDS, (2, 7, 35)):
        w, v = (squareform(KINDS[each](n, rng)) for each in (kind, other))
        assert bars(cross_barcode(w, v)) == by_definition(w, v)


@pytest.mark.parametrize("kind", KINDS)
def test_stimuli_far_from_all_others_change_nothing_where_rows_span_several_blocks(kind):
    rng = np.random.default_rng(5)
    lengths = KINDS[kind](70, rng)
    places = np.ix_(*[rng.permutation(1100)[:70]] * 2)
    w, v = [1e6 * (1 - np.eye(1100)) for _ in range(2)]
    for other in (KINDS[kind](70, rng), lengths * rng.uniform(0.7, 1.3, len(lengths))):
        w[places], v[places] = small = squareform(lengths), squareform(other)
        assert bars(cross_barcode(w, v)) == by_definition(*small)


@pytest.mark.parametrize("kind", KINDS)
def test_the_skeleton_is_the_edges_that_no_two_earlier_ones_span(kind):
    """Rounding below the diagonal, where entries do not count, must not matter."""
    n, rng = 130, np.random.default_rng(6)
    lengths = KINDS[kind](n, rng)
    w = squareform(lengths)
    noise = np.tril(rng.uniform(-9e-6, 9e-6, w.shape), -1) * w.max(axis=1).min()
    turn = squareform(lengths.astype(np.float32).argsort(kind="stable").argsort())
    spanned = np.maximum(turn[:, None], turn[None]).min(axis=2) < turn
    skeleton = Filtration(w + noise, scaled=False).skeleton
    found = sorted(np.c_[skeleton >> 16 & 0xFFFF, skeleton & 0xFFFF].tolist())
    assert found == np.argwhere(np.triu(~spanned, 1)).tolist()


def test_a_sweep_that_runs_out_of_room_starts_again(monkeypatch):
    monkeypatch.setattr(sweep, "TERMS_PER_EDGE", 0)
    rng = np.random.default_rng(2)
    w, v = (squareform(KINDS["plane"](60, rng)) for _ in range(2))
    assert bars(cross_barcode(w, v)) == by_definition(w, v)


def test_one_stimulus_has_no_bars():
    assert len(cross_barcode([[0]], [[0]])) == 0


def test_a_bar_names_the_stimuli_that_only_one_side_joins():
    w, v = (squareform(pdist(np.c_[places])) for places in ([0, 1, 10, 11], [0, 1, 3, 2]))
    barcode = cross_barcode(w, v)
    assert bars(barcode) == [[1, 9]]
    assert (barcode.birth_edges.tolist(), barcode.death_edges.tolist()) == ([[1, 3]], [[1, 2]])


def test_each_bar_begins_and_ends_at_the_length_of_its_edges():
    rng = np.random.default_rng(3)
    w, v = (squareform(KINDS["16-D"](50, rng)) for _ in range(2))
    order = rng.permutation(50)
    barcode = cross_barcode(w, Filtration(v, scaled=False).permuted(order))
    v, died = v[order][:, order], tuple(barcode.death_edges.T)
    assert len(barcode) > 20
    assert (barcode.births == v[tuple(barcode.birth_edges.T)]).all()
    assert ((barcode.deaths == w[died]) | (barcode.deaths == v[died])).all()


def test_dimension_two_finds_the_hole_of_a_ring_that_the_other_side_fills():
    angle = np.arange(12) * np.pi / 6
    ring = squareform(pdist(np.c_[np.cos(angle), np.sin(angle)]))
    barcode = cross_barcode(ring, 0 * ring, dimension=2)
    assert bars(barcode) == by_definition(ring, 0 * ring, 2)
    np.testing.assert_allclose(bars(barcode)[0], [2 * np.sin(np.pi / 12), 2**0.5], rtol=1e-6)


@pytest.mark.parametrize(("dimension", "message"), [(0, "1 or more"), (4, "subsample")])
def test_impossible_dimensions_are_refused(dimension, message):
    w = squareform(pdist(np.c_[:200]))
    with pytest.raises(InputError, match=message):
        cross_barcode(w, w, dimension)


def test_a_square_has_one_loop_and_a_repeated_corner_adds_nothing():
    corners = [[0, 0], [0, 1], [1, 0], [1, 1], [1, 1]]
    clusters, loops = persistence_diagrams(squareform(pdist(corners)))
    assert clusters.tolist() == [[0, 1]] * 3 + [[0, np.inf]]
    np.testing.assert_allclose(loops, [[1, 2**0.5]], rtol=1e-6)
