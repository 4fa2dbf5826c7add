"""Cross-barcodes and Representation Topology Divergence (Barannikov et al., ICML 2022)."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.threads import thread_map

from ..distances.matrix import checked_distances
from .barcode import Barcode
from .bars import Bars, cross_bars
from .diagrams import higher_cross_barcode
from .filtration import Filtration
from .spanning import spanning_length

Distances = ArrayLike | Filtration

MIN_STIMULI_FOR_THREADS = 200  # With fewer, waking a thread takes longer than its half of the work.


def cross_barcode(w: Distances, v: Distances, dimension: int = 1) -> Barcode:
    """The barcode of the Vietoris-Rips filtration of `[[0, w], [w, min(w, v)]]`.

    Its bars are the scales at which `v` joins stimuli that `w` keeps apart. Matrices are used as
    they are; a `Filtration` keeps its scale. Above dimension 1 the work is ripser's, and is slow.

    Args:
        w: `(stimulus, stimulus)` distances, or their `Filtration`.
        v: Likewise, with the stimuli in the same order.
        dimension: Of the homology, from 1.

    Returns:
        The bars, each with the stimuli that begin and end it.

    Examples:
        >>> w, v = [[0, 4, 4], [4, 0, 4], [4, 4, 0]], [[0, 1, 4], [1, 0, 4], [4, 4, 0]]
        >>> bars = cross_barcode(w, v)
        >>> bars.births, bars.deaths
        (array([1.]), array([4.]))
    """
    if dimension < 1:
        raise InputError(f"A cross-barcode has dimension 1 or more, not {dimension}.")
    w, v = prepared(w, v, scaled=False)
    if dimension > 1:
        return higher_cross_barcode(w.scaled_matrix(), v.scaled_matrix(), dimension)
    return cross_bars(w, v).barcode()


def rtd_barcodes(w: Distances, v: Distances) -> tuple[Barcode, Barcode]:
    """The two cross-barcodes behind `rtd`, scaled as it scales them.

    Args:
        w: `(stimulus, stimulus)` distances, or their `Filtration`.
        v: Likewise, with the stimuli in the same order.

    Returns:
        What `v` joins and `w` keeps apart, and then the reverse.

    Examples:
        >>> w, v = [[0, 4, 4], [4, 0, 4], [4, 4, 0]], [[0, 1, 4], [1, 0, 4], [4, 4, 0]]
        >>> rtd_barcodes(w, v)
        (Barcode(1 bars, total length 0.75), Barcode(0 bars, total length 0))
    """
    forward, backward = both_directions(*prepared(w, v))
    return forward.barcode(), backward.barcode()


def rtd(w: Distances, v: Distances) -> float:
    """The exact RTD between two matrices of distances over the same stimuli.

    Each is divided by its 0.9 quantile; RTD is the total length of the cross-barcode, averaged
    over both directions. It grows with the number of stimuli, so compare values at equal numbers.

    Args:
        w: `(stimulus, stimulus)` distances, or their `Filtration`.
        v: Likewise, with the stimuli in the same order.

    Returns:
        A value of 0 or more: 0 where both have the same clusters and loops at every scale.

    Examples:
        Both have two pairs of stimuli, but they pair them differently:

        >>> w = [[0, 1, 4, 4], [1, 0, 4, 4], [4, 4, 0, 1], [4, 4, 1, 0]]
        >>> v = [[0, 4, 1, 4], [4, 0, 4, 1], [1, 4, 0, 4], [4, 1, 4, 0]]
        >>> rtd(w, v)
        1.5
    """
    forward, backward = both_directions(*prepared(w, v))
    return (forward.total_length + backward.total_length) / 2


def rtd_lite(w: Distances, v: Distances) -> float:
    """RTD-Lite (Tulchinskii et al. 2025), which sees clusters but no loops.

    It is the length of the minimum spanning tree of `w` less that of `min(w, v)`, scaled and
    averaged over both directions like `rtd`.

    Args:
        w: `(stimulus, stimulus)` distances, or their `Filtration`.
        v: Likewise, with the stimuli in the same order.

    Returns:
        A value of 0 or more.
    """
    w, v = prepared(w, v)
    return (spanning_length(w) + spanning_length(v)) / 2 - spanning_length(w, v)


def symmetric_rtd(w: Distances, v: Distances) -> float:
    """Symmetric RTD (Wang and Hu 2026), which has one barcode and no direction.

    After each matrix is scaled as for `rtd`, it is the total length of the cross-barcode of
    `max(w, v)` against `min(w, v)`. It is not halved, as `rtd` is, so its values are larger.

    Args:
        w: `(stimulus, stimulus)` distances, or their `Filtration`.
        v: Likewise, with the stimuli in the same order.

    Returns:
        A value of 0 or more.
    """
    larger, smaller = (each.scaled_matrix() for each in prepared(w, v))
    for first, second in zip(larger, smaller, strict=True):  # By rows, to spare two more matrices.
        first[:], second[:] = np.maximum(first, second), np.minimum(first, second)
    return cross_bars(*prepared(larger, smaller, scaled=False)).total_length


def batched_rtd(
    w: Distances, v: Distances, batches: int = 10, size: int = 500, seed: int = 0
) -> float:
    """The mean `rtd` of random subsamples, as the code of RTD's authors reports it.

    Each batch is drawn anew, without replacement, and is scaled by its own quantiles. With no more
    than `size` stimuli, every batch is all of them, and the result is `rtd`.

    Args:
        w: `(stimulus, stimulus)` distances, or their `Filtration`.
        v: Likewise, with the stimuli in the same order.
        batches: The number of subsamples.
        size: The number of stimuli in each. Values compare only at equal sizes.
        seed: Chooses the subsamples, which are the same for all matrices of one size.

    Returns:
        The mean over the batches.
    """
    if batches < 1 or size < 2:
        raise InputError(
            f"Batched RTD takes at least 1 batch of at least 2 stimuli, not {batches} of {size}."
        )
    w, v = (each if isinstance(each, Filtration) else checked_distances(each) for each in (w, v))
    check_same_stimuli(len(w), len(v))
    if len(w) <= size:
        return rtd(w, v)
    rng = np.random.default_rng(seed)
    draws = [np.sort(rng.permutation(len(w))[:size]) for _ in range(batches)]
    return float(np.mean(thread_map(lambda draw: rtd(_among(w, draw), _among(v, draw)), draws)))


def prepared(w: Distances, v: Distances, scaled: bool = True) -> tuple[Filtration, Filtration]:
    """Both as filtrations, which must be over the same stimuli."""

    def prepare(given: Distances) -> Filtration:
        return given if isinstance(given, Filtration) else Filtration(given, scaled=scaled)

    if isinstance(w, np.ndarray) and not isinstance(v, Filtration):
        w, v = on_both(prepare, w, v, n_stimuli=math.isqrt(w.size))
    w, v = prepare(w), prepare(v)
    check_same_stimuli(len(w), len(v))
    return w, v


def both_directions(w: Filtration, v: Filtration) -> tuple[Bars, Bars]:
    """The bars of `w` against `v`, and of `v` against `w`."""
    return on_both(lambda pair: cross_bars(*pair), (w, v), (v, w), n_stimuli=len(w))


def on_both(function: Callable, first: Any, second: Any, n_stimuli: int) -> tuple[Any, Any]:
    """`function` of each, on two threads where that pays."""
    if n_stimuli < MIN_STIMULI_FOR_THREADS:
        return function(first), function(second)
    first, second = thread_map(function, [first, second])
    return first, second


def _among(distances: Any, stimuli: np.ndarray) -> Distances:
    if isinstance(distances, Filtration):
        return distances.take(stimuli)
    return distances[np.ix_(stimuli, stimuli)]


def check_same_stimuli(in_w: int, in_v: int) -> None:
    """Refuse two sides with different numbers of stimuli."""
    if in_w != in_v:
        raise InputError(
            f"Both sides must be over the same stimuli, but they have {in_w} and {in_v}."
        )
