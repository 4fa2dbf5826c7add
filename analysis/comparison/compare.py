"""Compare representations from start to end: read, align, measure, test and explain."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
from scipy.spatial.distance import squareform

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.progress import Track, untracked

from ..distances.matrix import MEMORY_BYTES
from ..reading.files import is_path
from ..reading.options import ReadOptions
from ..reading.sources import read_sources
from ..statistics.ensembles import EnsembleChoice
from ..statistics.seeds import Estimate, GroupTest, group_test
from ..statistics.similarity import cka_matrix, rsa_matrix
from ..statistics.stimuli import Chance, chance_level, rtd_interval
from ..topology.barcode import Barcode
from ..topology.divergence import cross_barcode, rtd_barcodes, rtd_lite
from ..traces.traces import Traces
from .alignment import Source, Stimuli, align
from .design import Design, design_of
from .explanations import (
    Bar,
    ClassShare,
    LayerDivergences,
    class_shares,
    layer_divergences,
    longest_bars,
)
from .options import ALL_NEURONS, CompareOptions
from .readout_ensembles import ensemble_size, readout_ensemble
from .representations import Representation, represent

BYTES_PER_DISTANCE = 24  # For each source: its matrix, its sorted edges and its CKA kernel.


@dataclass(frozen=True, eq=False)
class Pair:
    """Two representations, side by side.

    Attributes:
        names: The first and the second.
        rtd: With its interval over sets of stimuli.
        chance: The chance level and its permutation test.
        rtd_lite: The variant that sees only clusters.
        barcodes: What the second joins and the first keeps apart, and then the reverse.
        higher_rtd: As RTD, from the cross-barcodes of `options.dimension` where that is above 1.
        bars: The stimuli behind the longest bars.
        classes: The classes behind most of the RTD.
    """

    names: tuple[str, str]
    rtd: Estimate
    chance: Chance | None
    rtd_lite: float
    barcodes: tuple[Barcode, Barcode]
    higher_rtd: float | None
    bars: tuple[Bar, ...]
    classes: tuple[ClassShare, ...]


@dataclass(frozen=True, eq=False)
class Comparison:
    """All that `compare` found. `rtd`, `cka` and `rsa` are square, in the order of `names`.

    Attributes:
        options: As they were settled: `layer` and `permutations` are never None.
        stimuli: Those that were compared, out of the `n_shared` that every source holds.
        pairs: Every two sources, in the order of `itertools.combinations`.
        group_tests: One for every two groups.
        ensemble: Present for three or more spike files with labels.
        layers: Present where a layer was compared.
    """

    design: Design
    options: CompareOptions
    stimuli: Stimuli
    n_shared: int
    representations: tuple[Representation, ...]
    rtd: np.ndarray
    cka: np.ndarray
    rsa: np.ndarray
    pairs: tuple[Pair, ...]
    group_tests: tuple[GroupTest, ...]
    ensemble: EnsembleChoice | None
    layers: LayerDivergences | None

    @property
    def names(self) -> tuple[str, ...]:
        return self.design.names


def compare(
    sources: Sequence[Any] | Mapping[str, Any],
    *,
    groups: Sequence[str] | None = None,
    seeds: Sequence[Hashable] | None = None,
    track: Track = untracked,
    **settings: Any,
) -> Comparison:
    """Whether the sources represent the same stimuli alike, and if not, where they differ.

    Args:
        sources: Two or more paths, `Traces`, rasters or distance matrices; in a dict, to name them.
        groups: Each source's group. By default read from the paths, as is `seeds`.
        seeds: Each source's seed, where networks of different groups share one.
        track: Shows progress.
        **settings: The fields of `CompareOptions` and of `ReadOptions`.
    """
    reading = ReadOptions(**{n: settings.pop(n) for n in ReadOptions.model_fields if n in settings})
    options = CompareOptions(**settings)
    names = list(sources) if isinstance(sources, Mapping) else None
    sources = [sources] if is_path(sources) else sources
    sources = list(sources.values() if isinstance(sources, Mapping) else sources)
    if len(sources) < 2:
        raise InputError(f"A comparison takes at least two files, not {len(sources)}.")
    design = design_of(sources, names, groups, seeds)
    contents = dict(zip(design.names, read_sources(sources, reading, design.names), strict=True))
    shared = align(contents)
    stimuli = shared.at_most(options.max_stimuli, options.seed)
    options = _settled(options, list(contents.values()), len(stimuli))
    all_spikes = all(isinstance(content, Traces) for content in contents.values())
    size = ensemble_size(len(contents) if all_spikes else 0, stimuli.labels, options.ensemble_size)

    representations = tuple(
        represent(name, contents.pop(name), stimuli, options)
        for name in track(design.names, "Distances", len(design.names))
    )
    todo = list(combinations(representations, 2))
    pairs = tuple(_pair(a, b, stimuli, options) for a, b in track(todo, "RTD", len(todo)))
    rtd = squareform([pair.rtd.value for pair in pairs])
    matrices = [each.filtration.matrix for each in representations]
    ensemble = None
    if size and stimuli.labels is not None:
        ensemble = readout_ensemble(representations, stimuli.labels, size, options.seed, track)
    return Comparison(
        design=design,
        options=options,
        stimuli=stimuli,
        n_shared=len(shared),
        representations=representations,
        rtd=rtd,
        cka=cka_matrix(matrices),
        rsa=rsa_matrix(matrices),
        pairs=pairs,
        group_tests=tuple(
            group_test(rtd, design.groups or (), design.seeds, between=two, seed=options.seed)
            for two in design.tested
        ),
        ensemble=ensemble,
        layers=layer_divergences(representations, options, track),
    )


def _settled(options: CompareOptions, contents: list[Source], n_stimuli: int) -> CompareOptions:
    """Fill in the defaults that depend on the sources, and refuse what would not fit in memory."""
    needed = BYTES_PER_DISTANCE * len(contents) * n_stimuli**2
    if needed > MEMORY_BYTES:
        raise InputError(
            f"{len(contents)} files of {n_stimuli:,} stimuli need about {needed / 1e9:,.0f} GB, "
            f"more than this machine has: subsample them with a lower {option('max_stimuli')}."
        )
    all_graphs = all(getattr(content, "wiring", None) for content in contents)
    return options.with_values(
        layer=options.layer or ("L3" if all_graphs else ALL_NEURONS),
        permutations=options.permutations_for(len(contents), n_stimuli),
    )


def _pair(a: Representation, b: Representation, stimuli: Stimuli, options: CompareOptions) -> Pair:
    w, v, names = a.filtration, b.filtration, (a.name, b.name)
    higher_rtd = chance = None
    if options.dimension > 1:
        higher = cross_barcode(w, v, options.dimension), cross_barcode(v, w, options.dimension)
        higher_rtd = sum(barcode.total_length for barcode in higher) / 2
    if options.permutations:
        chance = chance_level(w, v, options.permutations, options.seed)
    barcodes = rtd_barcodes(w, v)
    return Pair(
        names=names,
        rtd=rtd_interval(w, v, options.subsamples, options.seed),
        chance=chance,
        rtd_lite=rtd_lite(w, v),
        barcodes=barcodes,
        higher_rtd=higher_rtd,
        bars=longest_bars(names, barcodes, stimuli),
        classes=class_shares(barcodes, stimuli),
    )
