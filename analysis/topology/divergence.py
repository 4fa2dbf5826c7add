"""Cross-barcodes and Representation Topology Divergence (Barannikov et al., ICML 2022)."""

import numpy as np
from numpy.typing import ArrayLike

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.threads import thread_map

from .barcode import Barcode
from .diagrams import higher_cross_barcode
from .filtration import Filtration
from .spanning import spanning_length
from .sweep import paired_edges

Distances = ArrayLike | Filtration


def cross_barcode(w: Distances, v: Distances, dimension: int = 1) -> Barcode:
    """The barcode of the Vietoris-Rips filtration of `[[0, w], [w, min(w, v)]]`.

    Its bars are the scales at which `v` joins stimuli that `w` keeps apart. Matrices are used as
    they are; a `Filtration` keeps its scale. Above dimension 1 the work is ripser's, and is slow.
    """
    if dimension < 1:
        raise InputError(f"A cross-barcode has dimension 1 or more, not {dimension}.")
    w, v = _prepared(w, v, scaled=False)
    if dimension > 1:
        return higher_cross_barcode(w.scaled_matrix(), v.scaled_matrix(), dimension)
    return _first_cross_barcode(w, v)


def rtd_barcodes(w: Distances, v: Distances) -> tuple[Barcode, Barcode]:
    """The cross-barcodes of `w` against `v` and of `v` against `w`, scaled as for `rtd`."""
    w, v = _prepared(w, v)
    forward, backward = thread_map(lambda pair: _first_cross_barcode(*pair), [(w, v), (v, w)])
    return forward, backward


def rtd(w: Distances, v: Distances) -> float:
    """The exact RTD between two matrices of distances over the same stimuli.

    Each is divided by its 0.9 quantile; RTD is the total length of the cross-barcode, averaged
    over both directions. It grows with the number of stimuli, so compare values at equal numbers.
    """
    forward, backward = rtd_barcodes(w, v)
    return (forward.total_length + backward.total_length) / 2


def rtd_lite(w: Distances, v: Distances) -> float:
    """RTD-Lite (Tulchinskii et al. 2025), which sees clusters but no loops.

    It is the length of the minimum spanning tree of `w` less that of `min(w, v)`, scaled and
    averaged over both directions like `rtd`.
    """
    w, v = _prepared(w, v)
    return (spanning_length(w) + spanning_length(v)) / 2 - spanning_length(w, v)


def _prepared(w: Distances, v: Distances, scaled: bool = True) -> tuple[Filtration, Filtration]:
    def prepare(given: Distances) -> Filtration:
        return given if isinstance(given, Filtration) else Filtration(given, scaled=scaled)

    if not (isinstance(w, Filtration) and isinstance(v, Filtration)):
        w, v = thread_map(prepare, [w, v])
    if len(w) != len(v):
        raise InputError(
            f"Both matrices must be over the same stimuli, but they have {len(w)} and {len(v)}."
        )
    return w, v


def _first_cross_barcode(w: Filtration, v: Filtration) -> Barcode:
    birth_edges, death_edges, by_w = paired_edges(w, v)
    births = v.lengths(birth_edges)
    deaths = np.where(by_w, w.lengths(death_edges), v.lengths(death_edges))
    lasts = deaths.astype(np.float32) > births.astype(np.float32)
    return Barcode(births[lasts], deaths[lasts], birth_edges[lasts], death_edges[lasts])
