"""Two sources side by side: RTD, its variants and its test, and the stimuli behind it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from lava_rsnn.foundation.progress import Track

from ..statistics.stimuli import Chance, chance_levels, rtd_interval
from ..topology.barcode import Barcode
from ..topology.divergence import batched_rtd, cross_barcode, rtd_barcodes, rtd_lite, symmetric_rtd
from .alignment import Stimuli
from .divergences import Divergence
from .explanations import Bar, ClassShare, class_shares, longest_bars
from .options import CompareOptions
from .representations import Representation

AUTHORS_BATCH = 500


@dataclass(frozen=True, eq=False, repr=False)
class Pair(Divergence):
    """Two sources side by side. The interval of `rtd` is over sets of stimuli.

    Attributes:
        rtd_lite: The variant that sees only clusters.
        symmetric_rtd: From the one cross-barcode of the greater against the lesser distances.
        batched_rtd: For more than 500 stimuli, the RTD authors' mean over 10 batches of 500.
        barcodes: What the second joins and the first keeps apart, and then the reverse.
        higher_rtd: As RTD, from the cross-barcodes of `options.dimension` where that is above 1.
        bars: The stimuli behind the longest bars.
        classes: The classes behind most of the RTD.
    """

    rtd_lite: float
    symmetric_rtd: float
    batched_rtd: float | None
    barcodes: tuple[Barcode, Barcode]
    higher_rtd: float | None
    bars: tuple[Bar, ...]
    classes: tuple[ClassShare, ...]

    def __repr__(self) -> str:
        text = f"{' and '.join(self.names)}: RTD {self.rtd:.2f}"
        if self.chance:
            text += f", chance {self.chance.level:.2f}, p = {self.chance.p_adjusted:.2g}"
        return f"Pair({text})"


def pairs_of(
    sources: Sequence[Representation], stimuli: Stimuli, options: CompareOptions, track: Track
) -> tuple[Pair, ...]:
    """Every two sources, with their tests against chance corrected for their number."""
    todo = list(combinations(sources, 2))
    chances: Sequence[Chance | None] = [None] * len(todo)
    if options.permutations:
        orders = stimuli.shuffles(options.permutations, options.seed)
        chances = chance_levels([(a.filtration, b.filtration) for a, b in todo], orders, track)
    return tuple(
        _pair(a, b, chance, stimuli, options)
        for (a, b), chance in zip(track(todo, "RTD", len(todo)), chances, strict=True)
    )


def _pair(
    a: Representation,
    b: Representation,
    chance: Chance | None,
    stimuli: Stimuli,
    options: CompareOptions,
) -> Pair:
    w, v, names = a.filtration, b.filtration, (a.name, b.name)
    higher_rtd = None
    if options.dimension > 1:
        higher = cross_barcode(w, v, options.dimension), cross_barcode(v, w, options.dimension)
        higher_rtd = sum(barcode.total_length for barcode in higher) / 2
    barcodes = rtd_barcodes(w, v)
    return Pair(
        names=names,
        layer=str(options.layer),
        distance=options.distance_name,
        rtd=rtd_interval(w, v, options.subsamples, options.seed),
        chance=chance,
        rtd_lite=rtd_lite(w, v),
        symmetric_rtd=symmetric_rtd(w, v),
        batched_rtd=batched_rtd(w, v, seed=options.seed) if len(w) > AUTHORS_BATCH else None,
        barcodes=barcodes,
        higher_rtd=higher_rtd,
        bars=longest_bars(names, barcodes, stimuli),
        classes=class_shares(barcodes, stimuli),
    )
