"""How often each of `compare`'s verdicts says yes, with and without a planted effect.

    python -m benchmarks._calibration [pairs] [groups] [interval]

Stimuli are points in a few dimensions, and a neuron's rate follows a random projection of them.
Trains are Poisson, or regular: gamma processes of order 16. Every figure is of `compare` itself.
"""

import sys
from collections.abc import Callable
from functools import partial
from itertools import product

import numpy as np

from lava_rsnn.analysis import Traces, compare, read_traces, rtd_interval, van_rossum_distances

from .__main__ import print_row

DURATION_MS, STIMULI, DIMENSIONS = 400.0, 100, 4
ORDERS = {"Poisson": 1, "regular": 16}
RUNS, GROUP_RUNS = 200, 100
QUICK = {"subsamples": 0, "permutations": 39}


def renewal(
    rng: np.random.Generator, rates_hz: np.ndarray, order: int, duration_ms: float
) -> Traces:
    """Stationary trains at rates (trial, neuron): every `order`th event of Poisson ones."""
    counts = rng.poisson(order * rates_hz.ravel() * duration_ms / 1000)
    train = np.repeat(np.arange(counts.size), counts)
    time_ms = np.sort(train + rng.random(len(train))) % 1 * duration_ms
    kept = (np.arange(len(train)) + rng.integers(order, size=counts.size)[train]) % order == 0
    n_trials, n_neurons = rates_hz.shape
    sizes = {"n_trials": n_trials, "n_neurons": n_neurons, "duration_ms": duration_ms}
    return Traces.from_events(*np.divmod(train[kept], n_neurons), time_ms[kept], **sizes)


def network(
    rng: np.random.Generator,
    stimuli: np.ndarray,
    order: int,
    neurons: int = 30,
    rate_hz: float = 20,
    gain: float = 0.7,
    tuning: np.ndarray | None = None,
) -> Traces:
    """With a `gain` of 0 it is noise."""
    tuning = rng.normal(size=(stimuli.shape[1], neurons)) if tuning is None else tuning
    rates = np.exp(gain * stimuli @ (tuning / np.linalg.norm(tuning, axis=0)))
    return renewal(rng, rate_hz * rates / rates.mean(), order, DURATION_MS)


def unrelated(rng: np.random.Generator, order: int, count: int = 2) -> bool:
    sources = [network(rng, rng.normal(size=(STIMULI, DIMENSIONS)), order) for _ in range(count)]
    return any(pair.chance.related for pair in compare(sources, **QUICK).pairs)


def unequal_trials(rng: np.random.Generator, order: int) -> bool:
    start_ms = 700.0 * np.arange(STIMULI)
    trials = np.c_[start_ms, start_ms + rng.uniform(400, 600, STIMULI)]
    sessions = [renewal(rng, np.full((1, 30), 20.0), order, 700.0 * STIMULI) for _ in range(2)]
    return compare(sessions, intervals=trials, **QUICK).pairs[0].chance.related


def drifting(
    rng: np.random.Generator, order: int, shared: bool = False, n: int = 100, tau: float = 10
) -> bool:
    """Each neuron's log rate wanders, with a time constant of `tau` windows."""
    kept = 1 - 1 / tau

    def wander() -> np.ndarray:
        path = [rng.normal(size=DIMENSIONS)]
        for _ in range(n - 1):
            path.append(kept * path[-1] + np.sqrt(1 - kept**2) * rng.normal(size=DIMENSIONS))
        return np.array(path)

    def session(path: np.ndarray) -> Traces:
        cut = network(rng, path, order)
        time_ms = cut.trial * DURATION_MS + cut.time_ms
        sizes = {"n_trials": 1, "n_neurons": cut.n_neurons, "duration_ms": n * DURATION_MS}
        whole = Traces.from_events(0 * cut.trial, cut.neuron, time_ms, **sizes)
        return read_traces(whole, window_ms=DURATION_MS)

    first = wander()
    return (
        compare([session(first), session(first if shared else wander())], **QUICK)
        .pairs[0]
        .chance.related
    )


def one_rate_code(rng: np.random.Generator, order: int) -> bool:
    rates = [rng.uniform(20, 80, (4, 60))[np.arange(200) % 4] for _ in range(2)]
    return compare([renewal(rng, r, order, 200.0) for r in rates], **QUICK).pairs[0].chance.related


def groups_differ(
    rng: np.random.Generator,
    order: int,
    seeds: int,
    first: dict,
    second: dict,
    shared: bool = False,
    others: int = 0,
) -> bool:
    """Whether any two codes are said to differ. `seen` stimulus dimensions reach a group."""
    stimuli, sources, groups = rng.normal(size=(STIMULI, DIMENSIONS)), [], []
    tunings = rng.normal(size=(seeds, DIMENSIONS, 30))
    for name, changes in enumerate([first, second, *[first] * others]):
        settings = {key: value for key, value in changes.items() if key != "seen"}
        seen = changes.get("seen", DIMENSIONS)
        for seed in range(seeds):
            tuning = (
                (tunings[seed] + 0.3 * rng.normal(size=tunings[seed].shape))[:seen]
                if shared
                else None
            )
            sources.append(network(rng, stimuli[:, :seen], order, tuning=tuning, **settings))
            groups.append(str(name))
    numbers = [*range(seeds)] * (2 + others) if shared else None
    found = compare(sources, groups=groups, seeds=numbers, subsamples=0, permutations=19)
    return any(each.conclusion == "differ" for each in found.groups)


NOISE = {"gain": 0}
GROUP_CASES = {
    "noise, 30 and 60 neurons": {"first": NOISE, "second": NOISE | {"neurons": 60}},
    "noise, 1 and 20 Hz": {"first": NOISE | {"rate_hz": 1}, "second": NOISE},
    "one code": {"first": {}, "second": {}},
    "one code, shared seeds": {"first": {}, "second": {}, "shared": True},
    "one code, 4 groups": {"first": {}, "second": {}, "others": 2},
    "one code, 30 and 120 neurons": {"first": {}, "second": {"neurons": 120}},
    "one code, 10 and 40 Hz": {"first": {"rate_hz": 10}, "second": {"rate_hz": 40}},
    "planted: 4 and 2 dimensions": {"first": {}, "second": {"seen": 2}},
    "planted: the same, shared seeds": {"first": {}, "second": {"seen": 2}, "shared": True},
    "planted: the same, other size and rate": {
        "first": {},
        "second": {"seen": 2, "neurons": 60, "rate_hz": 40},
    },
}
PAIR_CASES = {
    "unrelated": unrelated,
    "unrelated, any of 10 pairs": partial(unrelated, count=5),
    "unrelated, trials of 400 to 600 ms": unequal_trials,
    "unrelated, drifting, in windows": drifting,
    "unrelated, drifting five times as slowly": partial(drifting, tau=50),
    "planted: one drift, in 100 windows": partial(drifting, shared=True),
    "planted: one drift, in 300 windows": partial(drifting, shared=True, n=300),
    "planted: one rate code": one_rate_code,
}


def share(runs: int, trial: Callable[..., bool], *arguments: object) -> str:
    rng = np.random.default_rng(0)
    return f"{100 * np.mean([trial(rng, *arguments) for _ in range(runs)]):.1f}"


def pairs() -> None:
    for case, trial in PAIR_CASES.items():
        print_row(case, *(share(RUNS, trial, order) for order in ORDERS.values()))


def groups() -> None:
    for case, settings in GROUP_CASES.items():
        trial = partial(groups_differ, **settings)
        designs = product(ORDERS.values(), (3, 6))
        print_row(case, *(share(GROUP_RUNS, trial, order, seeds) for order, seeds in designs))


def interval() -> None:
    rng = np.random.default_rng(0)
    tunings, estimates = rng.normal(size=(2, DIMENSIONS, 30)), []
    for run in range(RUNS):
        stimuli = rng.normal(size=(100, DIMENSIONS))
        w, v = (van_rossum_distances(network(rng, stimuli, 1, tuning=tuning)) for tuning in tunings)
        estimates.append(rtd_interval(w, v, seed=run))
    truth = np.mean([estimate.value for estimate in estimates])
    print(
        f"The RTD interval covers in {np.mean([e.low <= truth <= e.high for e in estimates]):.1%}"
    )


if __name__ == "__main__":
    checks = {check.__name__: check for check in (pairs, groups, interval)}
    for name in sys.argv[1:] or checks:
        checks[name]()
