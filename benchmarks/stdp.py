"""The CPU engine, with heterogeneous STDP and with learning off, beside Brian2's C++.

Each neuron hears 56 of 700 inputs, 80 excitatory and 20 inhibitory neurons, and fires at about
17 Hz. The input and excitatory-to-excitatory synapses learn: 120 of every 156. Our time is the
whole call, set-up included. Each side has one thread. `BENCHMARK_PEERS=all` adds NEST.
"""

import numpy as np
from scipy import sparse

from lava_rsnn.foundation.threads import one_thread
from lava_rsnn.processes import (
    STDP,
    Circuit,
    Homeostasis,
    Neurons,
    Plasticity,
    Spikes,
    learn,
    simulate,
)

from .harness import Comparison, call_isolated, measure
from .peers import chosen
from .peers.brian import measure_brian
from .peers.nest_simulator import measure_nest

PEERS = {
    "Brian2 C++": (["brian2==2.9.0", "numpy==2.2.*", "setuptools"], measure_brian, 0.03),
    "NEST, a like model": (["nest-simulator==3.10.0"], measure_nest, 0.15),
}
N_INPUTS = 700
RATE_HZ = 17
TRIAL_STEPS = 500
STEPS = {1_000: 100_000, 10_000: 20_000}
INPUT_W_MAX, RECURRENT_W_MAX = 0.2, 0.02


def random_input(n_trials, n_steps, rng):
    """Poisson spikes, but none in a trial's first step, where Brian2 returns to rest."""
    raster = rng.random((n_trials, n_steps, N_INPUTS), np.float32) < RATE_HZ / 1000
    raster[:, 0] = False
    return Spikes.from_raster(raster)


def random_network(n, rng):
    """A circuit whose thresholds have settled, and its heterogeneous plasticity."""

    def projection(n_sources, in_degree, largest):
        sources = [rng.choice(n_sources, in_degree, replace=False) for _ in range(n)]
        weights = largest * rng.uniform(0.01, 1, n * in_degree)
        starts = in_degree * np.arange(n + 1)
        return sparse.csr_array((weights, np.concatenate(sources), starts), (n, n_sources))

    excitatory = n * 4 // 5
    recurrent = [projection(excitatory, 80, RECURRENT_W_MAX), projection(n - excitatory, 20, -0.12)]
    neurons = Neurons.create(n, tau_membrane_ms=rng.gamma(16, 10 / 16, n))
    circuit = Circuit.create(
        neurons, projection(N_INPUTS, 56, INPUT_W_MAX), sparse.hstack(recurrent)
    )
    circuit, _ = learn(
        circuit, random_input(40, TRIAL_STEPS, rng), None, Homeostasis(RATE_HZ, 0.02)
    )

    from_input = circuit.sources < N_INPUTS
    within = (circuit.sources < N_INPUTS + excitatory) & (circuit.targets < excitatory)
    learning = np.flatnonzero(from_input | within)
    means = {"tau_plus_ms": 20, "tau_minus_ms": 20, "eta_plus": 0.004, "eta_minus": 0.005}
    drawn = {name: rng.gamma(4, mean / 4, len(learning)) for name, mean in means.items()}
    w_max = np.where(from_input[learning], INPUT_W_MAX, RECURRENT_W_MAX)
    return circuit, Plasticity(learning, STDP.create(len(learning), w_max=w_max, **drawn))


def describe(circuit, stimuli, plasticity=None):
    """The case in plain arrays, for an environment that lacks this package."""
    plastic = np.isin(np.arange(circuit.weights.nnz), plasticity.synapses if plasticity else [])
    from_input = circuit.sources < N_INPUTS
    projections = []
    for learns, is_input in [(True, True), (True, False), (False, True), (False, False)]:
        members = (plastic == learns) & (from_input == is_input)
        if not members.any():
            continue
        projection = {
            "from_input": is_input,
            "source": circuit.sources[members] - (0 if is_input else N_INPUTS),
            "target": circuit.targets[members],
            "w": circuit.weights.data[members],
        }
        if learns:
            rule, k = plasticity.rule, members[plastic]
            projection |= {
                "w_max": INPUT_W_MAX if is_input else RECURRENT_W_MAX,
                "eta_plus": rule.eta_plus[k],
                "eta_minus": rule.eta_minus[k],
                "rate_plus": 1 / rule.tau_plus_ms[k],
                "rate_minus": 1 / rule.tau_minus_ms[k],
            }
        projections.append(projection)
    trial, step, channel = stimuli.events()
    return {
        "threshold": circuit.neurons.threshold,
        "membrane_decay": np.exp(-1 / circuit.neurons.tau_membrane_ms),
        "constants": {"synapse_decay": float(np.exp(-1 / 10)), "refractory_steps": 2},
        "n_inputs": N_INPUTS,
        "input_spikes": (trial * stimuli.longest + step, channel.astype(int)),
        "trial_steps": stimuli.longest,
        "n_steps": int(stimuli.n_steps.sum()),
        "projections": projections,
    }


def agree(ours, theirs, tolerance):
    """Rounding moves a spike now and then, so the mean difference is held to the mean size."""
    return bool(np.abs(ours - theirs).mean() <= tolerance * np.abs(ours).mean())


def comparisons(quick):
    for n, steps in {1_000: 20_000}.items() if quick else STEPS.items():
        rng, size = np.random.default_rng(0), f"{n:,} neurons, {steps:,} steps, threads: 1"
        circuit, plasticity = random_network(n, rng)

        stimuli = random_input(1, steps, rng)
        ours = measure(learn, circuit, stimuli, plasticity, warm_up=True)
        learned, response = ours.result
        before, after = (each.weights.data[plasticity.synapses] for each in (circuit, learned))
        for peer, theirs, same in by_peers(describe(circuit, stimuli, plasticity), response):
            if (weights := theirs.result[1]) is not None:
                same &= agree(after - before, weights - before, 0.1)
            yield Comparison(f"STDP, {size}", ours, peer, theirs, same)

        stimuli = random_input(steps // TRIAL_STEPS, TRIAL_STEPS, rng)
        with one_thread():
            ours = measure(simulate, circuit, stimuli, warm_up=True)
        for peer, theirs, same in by_peers(describe(circuit, stimuli), ours.result):
            yield Comparison(f"learning off, {size}", ours, peer, theirs, same)


def by_peers(network, response):
    """Each peer's name, its measurement, and whether its spike counts agree with ours."""
    for peer, (requirements, function, tolerance) in chosen(PEERS):
        theirs = call_isolated(requirements, function, network)
        counts = response.window_counts(1).sum(axis=(0, 1))
        yield peer, theirs, agree(counts, theirs.result[0], tolerance)
