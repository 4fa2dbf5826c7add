"""Give sources the same activity, so that what still differs between them is their code.

RTD grows with noise, and fewer neurons or fewer spikes are noisier.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lava_rsnn.foundation.compiling import kernel

from ..traces.traces import Traces, train_starts

_MIN_INTERVAL_PAIRS = 30
_QUIET_SHARE = 0.8  # Sources that keep this much of their spikes set the regularity of all.
_RANDOMNESS = np.array([0, 0.1, 0.3, 0.6, 1])
_SPIKES_TRIED = 40_000


def matched(sources: Sequence[Traces], seed: Sequence[int]) -> list[Traces]:
    """Each source with as many live neurons as the least, and about as many spikes.

    A source's draw depends on its own spikes and not on its place among the others.
    """
    rngs = [np.random.default_rng([*seed, each.n_spikes]) for each in sources]
    live = [np.flatnonzero(each.live) for each in sources]
    size = min(map(len, live))
    drawn = [
        each.select(neurons=np.sort(rng.permutation(own)[:size]))
        for each, own, rng in zip(sources, live, rngs, strict=True)
    ]
    total = min(each.n_spikes for each in drawn)
    quiet = [each for each in drawn if total >= _QUIET_SHARE * each.n_spikes]
    variations = [_variation(e.time_ms, train_starts(e.offsets, e.neuron)) for e in quiet]
    target = float(np.mean(variations))
    return [
        _thinned(each, total / each.n_spikes, target, rng)
        for each, rng in zip(drawn, rngs, strict=True)
    ]


def _thinned(traces: Traces, share: float, variation: float, rng: np.random.Generator) -> Traces:
    """That share of the spikes, in trains whose intervals vary as much as `variation` says.

    Dropping spikes at random makes a regular train irregular, and keeping every kth makes a Poisson
    train regular. Neither is a slower train of the same kind, so each spike goes one way or the
    other, at the odds that come closest.
    """
    if share >= 1:
        return traces
    starts, time_ms = train_starts(traces.offsets, traces.neuron), traces.time_ms
    luck = rng.random((traces.n_spikes, 3), np.float32)

    def kept(randomness: float, count: int) -> np.ndarray:
        chosen = np.empty(min(count, len(starts)), bool)
        _thin(starts, share, randomness, luck, chosen)
        return chosen

    def variation_at(randomness: float) -> float:
        spikes = np.flatnonzero(kept(randomness, _SPIKES_TRIED))
        train = starts[:_SPIKES_TRIED].cumsum()[spikes]
        return _variation(time_ms[spikes], np.diff(train, prepend=0) > 0)

    tried = np.array([variation_at(each) for each in _RANDOMNESS])
    if np.isfinite([variation, *tried]).all():
        randomness = np.interp(variation, np.maximum.accumulate(tried), _RANDOMNESS)
    else:  # Too few intervals are left to tell, so keep its own Fano factor, as of a gamma process.
        own = np.fmin(_variation(time_ms, starts), 1)
        randomness = 2 * own / (3 - own)
    chosen = kept(float(randomness), len(starts))
    offsets = np.append(0, chosen.cumsum())[traces.offsets]
    return replace(traces, offsets=offsets, neuron=traces.neuron[chosen], time_ms=time_ms[chosen])


def _variation(time_ms: np.ndarray, starts: np.ndarray) -> float:
    """Shinomoto's local variation, at any rate: 0 for a clock, 1 for Poisson, NaN if unknown."""
    intervals = np.diff(time_ms)
    within = ~starts[1:-1] & ~starts[2:] & (intervals[:-1] + intervals[1:] > 0)
    first, second = intervals[:-1][within], intervals[1:][within]
    if len(first) < _MIN_INTERVAL_PAIRS:
        return np.nan
    return 3 * float(np.mean(((first - second) / (first + second)) ** 2))


@kernel
def _thin(
    starts: np.ndarray, share: float, randomness: float, luck: np.ndarray, kept: np.ndarray
) -> None:
    credit = 0.0
    for spike in range(len(kept)):
        if starts[spike]:
            credit = luck[spike, 0]
        if luck[spike, 1] < randomness:
            kept[spike] = luck[spike, 2] < share
        else:
            credit += share
            kept[spike] = credit >= 1
            credit -= kept[spike]
