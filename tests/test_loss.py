import numpy as np
import pytest
import torch
from scipy.spatial.distance import pdist, squareform

from lava_rsnn import rtd_loss
from lava_rsnn.analysis import Filtration, InputError, rtd


def features(n, *widths, seed=0):
    rng = np.random.default_rng(seed)
    return [torch.tensor(rng.normal(size=(n, width)), requires_grad=True) for width in widths]


def distances(points):
    return squareform(pdist(points.detach().double().numpy()))


def torch_distances(points):
    return torch.cdist(points, points, compute_mode="donot_use_mm_for_euclid_dist")


def gradients(value, *sides):
    return torch.autograd.grad(value, sides)


@pytest.mark.parametrize("n", [2, 3, 5, 30, 131, 256])
def test_equals_rtd(n):
    a, b = features(n, 3, 37)
    w, v = distances(a), distances(b)
    assert rtd_loss(a, b).shape == ()
    assert rtd_loss(a, b).item() == pytest.approx(rtd(w, v), rel=1e-12)
    assert rtd_loss(torch.tensor(w), torch.tensor(v), precomputed=True).item() == rtd(w, v)


@pytest.mark.parametrize("n", [3, 12, 21, 40])
def test_matches_finite_differences(n):
    """With 40 stimuli the quantile lies between two edges. With the others it is one."""
    assert torch.autograd.gradcheck(lambda a, b: 3 * rtd_loss(a, b), features(n, 2, 5), eps=1e-5)


def test_matches_a_finite_difference_on_a_large_batch():
    (a, b), (step, _) = features(256, 8, 20), features(256, 8, 20, seed=1)
    change = (rtd_loss(a + 1e-6 * step, b) - rtd_loss(a - 1e-6 * step, b)) / 2e-6
    assert (gradients(rtd_loss(a, b), a)[0] * step).sum().item() == pytest.approx(
        change.item(), rel=1e-3
    )


def test_matches_finite_differences_where_duplicates_move_together():
    """Parting two duplicates is a corner of RTD, where no derivative exists."""
    first, second = np.random.default_rng(0).integers(15, size=(2, 30))
    sides = features(15, 2, 3)
    assert torch.autograd.gradcheck(lambda a, b: rtd_loss(a[first], b[second]), sides, eps=1e-5)
    a, b = sides[0][first], sides[1][second]
    assert all(each.isfinite().all() and each.any() for each in gradients(rtd_loss(a, b), a, b))


def test_matrices_give_the_gradient_that_their_points_do_through_a_few_entries():
    a, b = features(120, 4, 6)
    w, v = torch_distances(a), torch_distances(b)
    *through_matrices, by_w = gradients(rtd_loss(w, v, precomputed=True), a, b, w)
    torch.testing.assert_close(through_matrices, gradients(rtd_loss(a, b), a, b))
    assert (by_w == by_w.T).all()
    assert 120 < by_w.count_nonzero() < 10 * 120


def test_a_square_tensor_is_features_unless_told_otherwise():
    w, v = (torch.tensor(distances(each)) for each in features(20, 2, 2))
    assert rtd_loss(w, v).item() == pytest.approx(rtd(distances(w), distances(v)))


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float32])
@pytest.mark.parametrize("precomputed", [False, True])
def test_any_float_type_gives_the_result_for_its_own_values(dtype, precomputed):
    sides = [torch_distances(each) if precomputed else each for each in features(40, 3, 5)]
    a, b = (each.detach().to(dtype).requires_grad_() for each in sides)
    exact = a.double()
    value, expected = (rtd_loss(each, b, precomputed=precomputed) for each in (a, exact))
    torch.testing.assert_close(value, expected.float())
    torch.testing.assert_close(gradients(value, a)[0], gradients(expected, exact)[0].to(dtype))


def test_a_constant_side_may_be_an_array_a_filtration_or_whole_numbers():
    a, b = features(30, 3, 4)
    counts, order = (5 * b).detach().long(), np.random.default_rng(0).permutation(30)
    expected = gradients(rtd_loss(a, counts.double()), a)
    prepared = Filtration(distances(counts[order])).permuted(order.argsort())
    for constant in (counts, counts.numpy(), np.asfortranarray(counts), prepared):
        for pair in ((a, constant), (constant, a)):
            torch.testing.assert_close(gradients(rtd_loss(*pair), a), expected)


def test_neither_units_nor_place_matter():
    a, b = features(30, 3, 4)
    assert rtd_loss(1e-20 * (a + 1e4), b).item() == pytest.approx(rtd_loss(a, b).item())
    (gradient,) = gradients(rtd_loss(a, b), a)
    assert (gradient * a).sum().item() == pytest.approx(0, abs=1e-10)


def test_without_gradients_there_is_only_the_value():
    a, b = features(30, 3, 4)
    with torch.no_grad():
        value = rtd_loss(a, b)
    assert (value.requires_grad, value.item()) == (False, rtd_loss(a, b).item())


@pytest.mark.parametrize("apart", [0, 1])
def test_a_collapsed_batch_counts_as_one_point_and_has_no_gradient(apart):
    """Against one point, stimuli on a line give one bar for each gap, in one direction."""
    line = torch.arange(50.0)[:, None].requires_grad_()
    collapsed = (0.1 + (torch.arange(50) < apart)[:, None]).requires_grad_()
    with pytest.warns(RuntimeWarning, match="collapsed"):
        value = rtd_loss(collapsed, line)
    assert value.item() == pytest.approx(49 / np.quantile(distances(line), 0.9) / 2)
    assert not any(each.any() for each in gradients(value, collapsed, line))


def test_a_batch_of_one_adds_nothing():
    with pytest.warns(RuntimeWarning, match="collapsed"):
        assert rtd_loss(*features(1, 3, 4)).item() == 0


@pytest.mark.parametrize(
    ("a", "options", "message"),
    [
        (torch.ones(()), {}, r"\(stimulus, feature\), not of shape \(\)"),
        (torch.ones(4, 2, 3), {}, r"\(stimulus, feature\), not of shape \(4, 2, 3\)"),
        (torch.ones(0, 2), {}, r"not of shape \(0, 2\)"),
        (torch.eye(5), {}, "have 5 and 4"),
        (torch.eye(4).log(), {}, r"finite, but entry \[0, 1\] is -inf"),
        (torch.eye(4) * 1j, {}, "not of complex64"),
        (torch.ones(4, 2), {"precomputed": True}, "square"),
    ],
)
def test_bad_input_is_named(a, options, message):
    with pytest.raises(InputError, match=message):
        rtd_loss(a, 1 - torch.eye(4), **options)


def test_descent_brings_a_cloud_to_the_shape_of_another():
    a, b = features(60, 2, 2)
    before = rtd_loss(a, b).item()
    for _ in range(300):
        a = a - 0.1 * gradients(rtd_loss(a, b), a)[0]
    assert rtd_loss(a, b).item() < before / 2
