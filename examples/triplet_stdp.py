"""Put a learning rule of your own into a study: triplet STDP (Pfister and Gerstner, 2006).

    python examples/triplet_stdp.py

A model is a function from a task to a circuit. This one lets the engine run each batch of stimuli,
and then changes the input weights by the spikes that it saw.
"""

import numpy as np
from scipy.signal import lfilter

from lava_rsnn import Task, read_study, run_study
from lava_rsnn.processes import Circuit, Homeostasis, learn

TAU_PLUS_MS, TAU_MINUS_MS, TAU_SLOW_MS = 17, 34, 114


def trace(spikes: np.ndarray, tau_ms: float, dt_ms: float) -> np.ndarray:
    """What is left of the spikes before each step, for an array (stimulus, step, neuron)."""
    decay = np.exp(-dt_ms / tau_ms)
    return lfilter([0, decay], [1, -decay], spikes, axis=1)


def triplet_stdp(task: Task) -> Circuit:
    circuit, rng, dt_ms = task.circuit, np.random.default_rng(task.seed), task.dt_ms
    homeostasis = Homeostasis(task.recipe.network.target_rate_hz)
    plastic = np.flatnonzero(circuit.sources < circuit.n_inputs)
    source, target = circuit.sources[plastic], circuit.targets[plastic]
    delay, rate = circuit.delay_steps[plastic], task.recipe.custom["triplet_rate"]
    budget = np.bincount(target, circuit.weights.data[plastic])[target]

    order = rng.choice(len(task.stimuli), task.recipe.stdp.presentations)
    for batch in task.shown(task.stimuli[order], rng).batches(50):
        circuit, response = learn(circuit, batch, homeostasis=homeostasis)
        pre, post = batch.to_raster().astype(float), response.to_raster().astype(float)
        # A spike potentiates in proportion to the neuron's own recent spikes: hence the triplet.
        bursts, recent = post * trace(post, TAU_SLOW_MS, dt_ms), trace(post, TAU_MINUS_MS, dt_ms)
        change = np.zeros(len(plastic))
        for steps in np.unique(delay):
            arrived = np.pad(pre, ((0, 0), (steps, 0), (0, 0)))[:, : pre.shape[1]]
            up = np.tensordot(
                bursts, arrived + trace(arrived, TAU_PLUS_MS, dt_ms), [(0, 1), (0, 1)]
            )
            down = np.tensordot(recent, arrived, [(0, 1), (0, 1)])
            change += (delay == steps) * (up - down)[target, source] / len(batch)
        weights = circuit.weights.data.copy()
        grown = weights[plastic] * np.exp(rate * np.clip(change, -10, 10))
        weights[plastic] = grown * budget / np.bincount(target, grown)[target]
        circuit = circuit.with_weights(weights)
    return circuit


if __name__ == "__main__":
    changes = {
        "models": ["hrsnn", "frozen"],
        "network.neurons": 100,
        "stdp.presentations": 500,
        "analysis.max_stimuli": 150,
        "custom.triplet_rate": 0.02,
    }
    results = run_study(read_study(changes=changes), "triplet", models={"triplet": triplet_stdp})
    print(results, *results.answer, sep="\n")
