"""The comparison again, in a window that slides over the trial."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from lava_rsnn.foundation.errors import InputError, SilentError, option
from lava_rsnn.foundation.limits import check_limit
from lava_rsnn.foundation.progress import Track
from lava_rsnn.foundation.reprs import short_repr

from ..statistics.seeds import Estimate
from ..statistics.stimuli import Chance, chance_levels
from ..topology.divergence import rtd
from ..traces.traces import Traces
from .alignment import Content, Stimuli
from .divergences import Divergence
from .options import CompareOptions
from .representations import Representation, represent

MAX_WINDOWS = 500


@dataclass(frozen=True)
class WindowDivergence(Divergence):
    """Two sources within one window. Its test is corrected for all the windows and pairs.

    Attributes:
        start_ms: Where the window begins, in the time of the trial or of the event aligned to.
        stop_ms: Where it ends.
        ceiling: The mean of the two sources' RTD between halves of their repeats, if they have any.
    """

    start_ms: float
    stop_ms: float
    ceiling: float | None

    __repr__ = short_repr


def time_course(
    contents: Mapping[str, Content],
    whole: Sequence[Representation],
    stimuli: Stimuli,
    options: CompareOptions,
    origin_ms: float,
    track: Track,
) -> list[WindowDivergence]:
    """Every pair in every window in which neither is silent. Features stay as they are."""
    durations_ms = [each.traces.duration_ms for each in whole if each.traces]
    length_ms = float(options.slide_ms or 0)
    if length_ms > min(durations_ms, default=0):
        raise InputError(
            f"{option('slide_ms')} needs spikes, in trials at least as long as the window."
        )
    stride_ms = options.stride_ms or length_ms / 2
    count = int((min(durations_ms) - length_ms) / stride_ms + 1e-9) + 1
    check_limit("windows", count, MAX_WINDOWS)
    cells = []
    for start_ms in track(stride_ms * np.arange(count), "Sliding the window", count):
        found = []
        for each in whole:
            content = contents[each.name]
            with suppress(SilentError):
                if isinstance(content, Traces):
                    content = content.crop(start_ms, min(start_ms + length_ms, content.duration_ms))
                    each = represent(each.name, content, stimuli, options, each.layers)
                found.append(replace(each, network=None, traces=None))
        cells += [(float(origin_ms + start_ms), a, b) for a, b in combinations(found, 2)]
    pairs = [(a.filtration, b.filtration) for _, a, b in cells]
    chances: Sequence[Chance | None] = [None] * len(cells)
    if options.permutations and cells:
        chances = chance_levels(pairs, stimuli.shuffles(options.permutations, options.seed), track)
    return [
        WindowDivergence(
            names=(a.name, b.name),
            layer=str(options.layer),
            distance=options.distance_name,
            rtd=Estimate(rtd(a.filtration, b.filtration)),
            chance=chance,
            start_ms=start,
            stop_ms=start + length_ms,
            ceiling=_ceiling(a, b),
        )
        for (start, a, b), chance in zip(cells, chances, strict=True)
    ]


def _ceiling(*sources: Representation) -> float | None:
    values = [each.ceiling.rtd for each in sources if each.ceiling and each.ceiling.rtd is not None]
    return float(np.mean(values)) if values else None
