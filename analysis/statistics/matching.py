"""Give sources the same activity, so that what still differs between them is their code.

RTD grows with noise, and fewer neurons or fewer spikes are noisier.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from lava_rsnn.foundation.compiling import kernel

from ..traces.traces import Traces

_MIN_INTERVAL_PAIRS = 30


def matched(sources: Sequence[Traces], seed: Sequence[int]) -> list[Traces]:
    """Each source with as many live neurons as the least, and about as many spikes.

    A source's draw depends on its own spikes and not on its place among the others.
    """
    rngs = [np.random.default_rng([*seed, each.n_spikes]) for each in sources]
    live = [np.flatnonzero(live_neurons(each)) for each in sources]
    size = min(map(len, live))
    drawn = [
        each.select(neurons=np.sort(rng.permutation(own)[:size]))
        for each, own, rng in zip(sources, live, rngs, strict=True)
    ]
    total = min(each.n_spikes for each in drawn)
    return [slowed(each, total / each.n_spikes, rng) for each, rng in zip(drawn, rngs, strict=True)]


def live_neurons(traces: Traces) -> np.ndarray:
    """Which neurons ever fire."""
    return np.bincount(traces.neuron, minlength=traces.n_neurons) > 0


def slowed(traces: Traces, share: float, rng: np.random.Generator) -> Traces:
    """That share of the spikes, in trains that are as regular as they were.

    Dropping spikes at random would make a regular train irregular, and keeping every kth would
    make a Poisson train regular. So each spike goes the first way with a probability of the trains'
    Fano factor, and otherwise the second, which leaves that factor as it is.
    """
    if share >= 1:
        return traces
    starts = np.ones(traces.n_spikes + 1, bool)
    starts[1:-1] = np.diff(traces.neuron) != 0
    starts[traces.offsets] = True
    kept = np.empty(traces.n_spikes, bool)
    _thin(
        starts,
        share,
        _fano_factor(traces.time_ms, starts),
        rng.random((len(kept), 3), np.float32),
        kept,
    )
    offsets = np.append(0, kept.cumsum())[traces.offsets]
    return replace(
        traces, offsets=offsets, neuron=traces.neuron[kept], time_ms=traces.time_ms[kept]
    )


def _fano_factor(time_ms: np.ndarray, starts: np.ndarray) -> float:
    """That of a gamma process with the trains' local variation, which changes of rate leave alone.

    The local variation is Shinomoto's: 0 for a clock, 1 for Poisson, and 3 / (2k + 1) for order k.
    """
    intervals = np.diff(time_ms)
    within = ~starts[1:-2] & ~starts[2:-1] & (intervals[:-1] + intervals[1:] > 0)
    first, second = intervals[:-1][within], intervals[1:][within]
    if len(first) < _MIN_INTERVAL_PAIRS:
        return 1.0
    variation = min(3 * float(np.mean(((first - second) / (first + second)) ** 2)), 1)
    return 2 * variation / (3 - variation)


@kernel
def _thin(
    starts: np.ndarray, share: float, fano: float, luck: np.ndarray, kept: np.ndarray
) -> None:
    credit = 0.0
    for spike in range(len(kept)):
        if starts[spike]:
            credit = luck[spike, 0]
        if luck[spike, 1] < fano:
            kept[spike] = luck[spike, 2] < share
        else:
            credit += share
            kept[spike] = credit >= 1
            credit -= kept[spike]
