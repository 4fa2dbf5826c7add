"""How often each of `compare`'s tests rejects, with and without a planted effect.

    python benchmarks/_calibration.py [chance] [groups] [shared] [interval]

Simulated networks see stimuli that are points in 6 dimensions. Each neuron fires a Poisson number
of spikes around a time that is a random projection of the stimulus.
"""

import sys

import numpy as np

from lava_rsnn.analysis import (
    Traces,
    chance_level,
    group_test,
    rtd_interval,
    rtd_matrix,
    wasserstein_distances,
)

DIMENSIONS, NEURONS, SPIKES_PER_TRAIN, DURATION_MS = 6, 30, 4, 200
STIMULI = 40
# The planted difference between groups: one of them sees half of the dimensions half as well.
PLANTED = np.array([1, 1, 1, 0.5, 0.5, 0.5])


def draw_tuning(rng):
    return rng.normal(size=(DIMENSIONS, NEURONS)) / np.sqrt(DIMENSIONS)


def distances(rng, stimuli, tuning):
    counts = rng.poisson(SPIKES_PER_TRAIN, size=len(stimuli) * NEURONS)
    trial, neuron = np.divmod(np.repeat(np.arange(len(counts)), counts), NEURONS)
    time_ms = 100 + 30 * (stimuli @ tuning)[trial, neuron] + 15 * rng.normal(size=len(trial))
    traces = Traces.from_events(
        trial,
        neuron,
        time_ms.clip(0, DURATION_MS),
        n_trials=len(stimuli),
        n_neurons=NEURONS,
        duration_ms=DURATION_MS,
    )
    return wasserstein_distances(traces)


def show(what, outcomes):
    rate = np.mean(outcomes)
    error = np.sqrt(rate * (1 - rate) / len(outcomes))
    print(f"{what:<64} {rate:6.1%} ± {error:.1%} in {len(outcomes)} runs", flush=True)


def chance(rng):
    for shared, runs in [(0, 1000), (3, 200), (6, 200)]:
        related = []
        for run in range(runs):
            first, second = rng.normal(size=(2, STIMULI, DIMENSIONS))
            second[:, :shared] = first[:, :shared]
            w, v = (distances(rng, stimuli, draw_tuning(rng)) for stimuli in (first, second))
            related.append(chance_level(w, v, permutations=39, seed=run).related)
        show(f"chance test rejects, {shared} of 6 dimensions shared", related)


def group_rates(rng, per_side, seed_correlation):
    names = ["a"] * per_side + ["b"] * per_side
    seeds = [*range(per_side)] * 2 if seed_correlation else None
    stimuli = rng.normal(size=(STIMULI, DIMENSIONS))
    for case, gain, runs in [("no difference", 1, 500), ("planted", PLANTED, 100)]:
        tests, undeclared = [], []
        for _ in range(runs):
            a, other = (np.array([draw_tuning(rng) for _ in range(per_side)]) for _ in range(2))
            b = seed_correlation * a + np.sqrt(1 - seed_correlation**2) * other
            matrix = rtd_matrix(
                [distances(rng, stimuli, tuning) for tuning in a]
                + [distances(rng, stimuli * gain, tuning) for tuning in b]
            )
            tests.append(group_test(matrix, names, seeds))
            undeclared.append(group_test(matrix, names).differ)
        design = f"{per_side} {'shared' if seeds else 'independent'} seeds, {case}"
        show(f"group test rejects, {design}", [test.differ for test in tests])
        if seeds:
            show("  if the seeds are not declared", undeclared)
        truth = np.mean([test.excess.value for test in tests])
        show("  excess interval covers", [t.excess.low <= truth <= t.excess.high for t in tests])


def groups(rng):
    group_rates(rng, per_side=5, seed_correlation=0)


def shared(rng):
    group_rates(rng, per_side=7, seed_correlation=0.9)


def interval(rng):
    tunings = draw_tuning(rng), draw_tuning(rng)
    for n_stimuli, runs in [(100, 300), (500, 100)]:
        estimates = []
        for run in range(runs):
            stimuli = rng.normal(size=(n_stimuli, DIMENSIONS))
            w, v = (distances(rng, stimuli, tuning) for tuning in tunings)
            estimates.append(rtd_interval(w, v, seed=run))
        truth = np.mean([estimate.value for estimate in estimates])
        covered = [estimate.low <= truth <= estimate.high for estimate in estimates]
        show(f"RTD interval covers, N = {n_stimuli}", covered)


if __name__ == "__main__":
    checks = {check.__name__: check for check in (chance, groups, shared, interval)}
    for name in sys.argv[1:] or checks:
        checks[name](np.random.default_rng(0))
