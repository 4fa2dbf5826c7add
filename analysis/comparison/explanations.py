"""Where two representations differ: on which stimuli, between which classes, in which layers."""

from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from lava_rsnn.foundation.errors import SilentError
from lava_rsnn.foundation.progress import Track
from lava_rsnn.foundation.reprs import short_repr

from ..layers.five_layers import LAYER_NAMES
from ..statistics.stimuli import rtd_matrix
from ..topology.barcode import Barcode
from ..topology.filtration import Filtration
from .alignment import Stimuli
from .options import CompareOptions
from .representations import Representation, distances_of

BARS_EXPLAINED = 20
MAX_STIMULI_PER_LAYER = 500


@dataclass(frozen=True)
class Bar:
    """Two stimuli that one representation joins at `birth`, and the other only at `death`.

    Attributes:
        close_in: The representation that joins them first.
        apart_in: The one that keeps them apart.
        stimuli: Their ids.
        labels: Their classes, if known.
        birth: Their distance in `close_in`, as a multiple of its 0.9 quantile.
        death: The scale at which the difference is gone.
    """

    close_in: str
    apart_in: str
    stimuli: tuple[str, str]
    labels: tuple[str, str] | None
    birth: float
    death: float

    __repr__ = short_repr

    @property
    def length(self) -> float:
        return self.death - self.birth


@dataclass(frozen=True)
class ClassShare:
    """How much of an RTD is in bars born between two classes, or within one.

    Attributes:
        labels: The two classes, or one class twice.
        share: Their share of the RTD.
        stimulus_share: Their share of the stimuli, since a large class begins more bars.
    """

    labels: tuple[str, str]
    share: float
    stimulus_share: float

    __repr__ = short_repr


@dataclass(frozen=True, eq=False, repr=False)
class LayerDivergences:
    """RTD between every two `(network, layer)`, leaving out layers that are unknown or silent."""

    layers: tuple[tuple[str, str], ...]
    rtd: np.ndarray
    n_stimuli: int

    def __repr__(self) -> str:
        return f"LayerDivergences({len(self.layers)} layers, {self.n_stimuli} stimuli)"


def longest_bars(
    names: tuple[str, str], barcodes: tuple[Barcode, Barcode], stimuli: Stimuli
) -> tuple[Bar, ...]:
    """The longest bars of `rtd_barcodes`, whichever their direction, longest first."""
    bars, labelled = [], stimuli.labelled
    for (apart_in, close_in), barcode in zip([names, names[::-1]], barcodes, strict=True):
        assert barcode.birth_edges is not None
        for bar in np.argsort(-barcode.lengths, kind="stable")[:BARS_EXPLAINED]:
            ends = np.sort(barcode.birth_edges[bar])
            ids = tuple(stimuli.ids[ends].tolist())
            labels = None
            if stimuli.labels is not None and labelled[ends].all():
                labels = tuple(stimuli.labels[ends].tolist())
            birth, death = float(barcode.births[bar]), float(barcode.deaths[bar])
            bars.append(Bar(close_in, apart_in, ids, labels, birth, death))
    return tuple(sorted(bars, key=lambda bar: -bar.length)[:BARS_EXPLAINED])


def class_shares(barcodes: tuple[Barcode, Barcode], stimuli: Stimuli) -> tuple[ClassShare, ...]:
    """The pairs of classes with the largest shares of the RTD, largest first.

    Bars at a stimulus without a label count toward the whole, and toward no pair.
    """
    if stimuli.labels is None:
        return ()
    lengths: dict[tuple[str, str], float] = defaultdict(float)
    for barcode in barcodes:
        classes = np.sort(stimuli.labels[barcode.birth_edges], axis=1).tolist()
        for (first, second), length in zip(classes, barcode.lengths.tolist(), strict=True):
            lengths[first, second] += length
    total = sum(lengths.values())
    largest = sorted(filter(all, lengths), key=lambda labels: -lengths[labels])[:BARS_EXPLAINED]
    return tuple(
        ClassShare(labels, lengths[labels] / total, float(np.isin(stimuli.labels, labels).mean()))
        for labels in largest
    )


def layer_divergences(
    representations: Sequence[Representation], options: CompareOptions, track: Track
) -> LayerDivergences | None:
    """There are 25 times as many pairs of layers as of networks, so fewer stimuli are used."""
    order = np.random.default_rng(options.seed).permutation(len(representations[0].filtration))
    trials = np.sort(order[:MAX_STIMULI_PER_LAYER])
    filtrations = {}
    for each in representations:
        if each.network and each.layers:
            for layer in (name for name in LAYER_NAMES if len(each.layers[name])):
                with suppress(SilentError):
                    traces = each.network.select(trials, each.layers[layer])
                    filtrations[each.name, layer] = Filtration(distances_of(traces, options))
    if not filtrations:
        return None
    matrix = rtd_matrix(list(filtrations.values()), track, "RTD between layers")
    return LayerDivergences(tuple(filtrations), matrix, len(trials))
