"""The engine against a slow twin, which follows the equations with lists of spike times."""

from dataclasses import replace

import numba
import numpy as np
import pytest

from lava_rsnn.processes import (
    STDP,
    Backpropagation,
    Circuit,
    Competition,
    Homeostasis,
    Neurons,
    Plasticity,
    Spikes,
    Surrogate,
    learn,
    simulate,
)
from lava_rsnn.processes.engines import cpu as engine

N_INPUTS = 9
REACH = np.linspace(0, 1, N_INPUTS) ** 0.5  # From no neuron to all of them.


def random_case(seed, pairing="nearest", normalise=False, n=21):
    """Every parameter heterogeneous, trials of unequal length, and some doubled input spikes."""
    rng = np.random.default_rng(seed)
    neurons = Neurons.create(
        n,
        tau_membrane_ms=rng.uniform(2, 20, n),
        tau_synapse_ms=rng.choice([0.0, 3.0, 8.0], n),
        threshold=rng.uniform(0.6, 1.2, n),
        rest=rng.uniform(-0.2, 0.2, n),
        reset=rng.uniform(-0.3, 0.1, n),
        refractory_ms=rng.integers(0, 4, n),
        bias=rng.uniform(0, 0.5, n),
        background=rng.uniform(0, 0.05, n),
    )
    circuit = Circuit.create(
        neurons,
        rng.uniform(0, 0.9, (n, N_INPUTS)) * (rng.random((n, N_INPUTS)) < REACH),
        rng.uniform(-0.4, 0.4, (n, n)) * (rng.random((n, n)) < 0.5),
        Competition(4, 14) if seed % 2 else None,
        dt_ms=rng.choice([0.5, 1.0]),
        input_delays_ms=rng.choice([0, 2, 7], (n, N_INPUTS)) * (seed % 3 > 0),
        recurrent_delays_ms=rng.integers(0, 4, (n, n)) * (seed % 3 > 1),
    )
    chosen = np.flatnonzero((circuit.weights.data > 0) & (rng.random(circuit.weights.nnz) < 0.8))
    k = len(chosen)
    rule = STDP.create(
        k,
        tau_plus_ms=rng.uniform(2, 30, k),
        tau_minus_ms=rng.uniform(2, 30, k),
        eta_plus=rng.uniform(0, 0.05, k),
        eta_minus=rng.uniform(0, 0.05, k),
        w_min=rng.uniform(-0.1, 0, k),
        w_max=rng.uniform(0.9, 1.1, k),
        pairing=pairing,
    )
    stimuli = Spikes.concatenate(
        Spikes.from_raster(rng.poisson(0.15, (1, steps, N_INPUTS))) for steps in (40, 0, 25, 1, 33)
    )
    return circuit, stimuli, Plasticity(chosen, rule, normalise)


class Twin:
    def __init__(self, circuit, plasticity=None, homeostasis=None):
        self.circuit, self.homeostasis = circuit, homeostasis
        self.plasticity = plasticity or Plasticity([], STDP.create(0))
        self.weights = circuit.weights.data.astype(float)
        self.threshold = circuit.neurons.threshold.copy()
        self.sources, self.targets = circuit.sources, circuit.targets

    def present(self, raster):
        cells, dt, n = self.circuit.neurons, self.circuit.dt_ms, self.circuit.n_neurons
        voltage, current, held_for = cells.rest.copy(), np.zeros(n), np.zeros(n)
        with np.errstate(divide="ignore"):
            synapse_decay = np.exp(-dt / cells.tau_synapse_ms)
        self.pre_times = [[] for _ in self.weights]
        sent = np.zeros((len(raster), N_INPUTS + n), int)
        self.post_times = [[] for _ in range(n)]
        response, fired = np.zeros((len(raster), n), int), np.zeros(n, bool)
        for step, inputs in enumerate(raster):
            current = current * synapse_decay + cells.background
            sent[step] = np.concatenate([inputs, fired])
            when = step - self.circuit.delay_steps
            arriving = sent[when.clip(0), self.sources] * (when >= 0)
            for synapse in np.repeat(np.arange(len(when)), arriving):
                current[self.targets[synapse]] += self.weights[synapse]
                self.depress(synapse, step * dt)
            goal = cells.rest + cells.bias + current
            voltage = goal + (voltage - goal) * np.exp(-dt / cells.tau_membrane_ms)
            voltage[held_for > 0] = cells.reset[held_for > 0]
            held_for -= 1
            fired = self.compete(voltage)
            voltage[fired], held_for[fired] = cells.reset[fired], cells.refractory_ms[fired] / dt
            for target in np.flatnonzero(fired):
                self.potentiate(target, step * dt)
            response[step] = fired
        if self.plasticity.normalise:
            self.normalise()
        if self.homeostasis and len(raster):
            target_hz, speed, floor = self.homeostasis
            excess = np.minimum(response.mean(axis=0) * 1000 / dt / target_hz - 1, 10)
            height = (self.threshold - cells.reset) * np.exp(speed * excess)
            self.threshold = cells.reset + np.maximum(height, floor)
        return response

    def compete(self, voltage):
        reset, groups = self.circuit.neurons.reset, self.circuit.competition
        height = (voltage - reset) / (self.threshold - reset)
        fired = height >= 1
        for first in range(0, groups.n_competing, groups.group_size):
            group = np.arange(first, min(first + groups.group_size, groups.n_competing))
            if fired[group].any():
                fired[group] = group == group[height[group].argmax()]
                voltage[group] = reset[group]
        return fired

    def window(self, times, now, tau_ms):
        paired = times if self.plasticity.rule.pairing == "all" else times[-1:]
        return sum(np.exp(-(now - time) / tau_ms) for time in paired)

    def depress(self, synapse, now):
        plastic, rule = self.plasticity.synapses, self.plasticity.rule
        self.pre_times[synapse].append(now)
        for k in np.flatnonzero(plastic == synapse):
            s = plastic[k]
            window = self.window(self.post_times[self.targets[s]], now, rule.tau_minus_ms[k])
            self.weights[s] -= rule.eta_minus[k] * (self.weights[s] - rule.w_min[k]) * window

    def potentiate(self, target, now):
        plastic, rule = self.plasticity.synapses, self.plasticity.rule
        self.post_times[target].append(now)
        for k in np.flatnonzero(self.targets[plastic] == target):
            s = plastic[k]
            window = self.window(self.pre_times[s], now, rule.tau_plus_ms[k])
            self.weights[s] += rule.eta_plus[k] * (rule.w_max[k] - self.weights[s]) * window

    def normalise(self):
        plastic, rule = self.plasticity.synapses, self.plasticity.rule
        pools = 2 * self.targets[plastic] + (self.sources[plastic] >= N_INPUTS)
        for pool in np.unique(pools):
            members = plastic[pools == pool]
            budget = self.circuit.weights.data[members].sum()
            self.weights[members] *= budget / self.weights[members].sum()
        self.weights[plastic] = self.weights[plastic].clip(rule.w_min, rule.w_max)

    def respond(self, stimuli):
        rasters = [self.present(trial.to_raster()[0]) for trial in stimuli.batches(1)]
        return Spikes.concatenate(Spikes.from_raster(raster[None]) for raster in rasters)


def assert_same_spikes(actual, expected):
    assert expected.totals.sum() > 20
    np.testing.assert_array_equal(actual.n_steps, expected.n_steps)
    np.testing.assert_array_equal(actual.events(), expected.events())


@pytest.mark.parametrize("seed", range(6))
def test_simulating_gives_the_twins_spikes(seed):
    circuit, stimuli, _ = random_case(seed, n=[21, 150, 64][seed % 3])
    assert_same_spikes(simulate(circuit, stimuli), Twin(circuit).respond(stimuli))


@pytest.mark.parametrize("pairing", ["nearest", "all"])
@pytest.mark.parametrize(
    ("seed", "n", "normalise", "homeostasis"),
    [
        (0, 21, False, None),
        (1, 21, False, Homeostasis(20, 0.05)),
        (2, 21, True, None),
        (3, 21, True, Homeostasis(500, 0.5, floor=0.6)),
        (5, 70, True, Homeostasis(5)),
    ],
)
def test_learning_gives_the_twins_spikes_weights_and_thresholds(
    seed, n, pairing, normalise, homeostasis
):
    circuit, stimuli, plasticity = random_case(seed, pairing, normalise, n)
    twin = Twin(circuit, plasticity, homeostasis)
    learned, response = learn(circuit, stimuli, plasticity, homeostasis)
    assert_same_spikes(response, twin.respond(stimuli))
    assert np.abs(twin.weights - circuit.weights.data).max() > 0.02
    np.testing.assert_allclose(learned.weights.data, twin.weights, atol=1e-5)
    np.testing.assert_allclose(learned.neurons.threshold, twin.threshold, atol=1e-5)


def test_learning_nothing_is_simulating():
    circuit, stimuli, _ = random_case(1)
    learned, response = learn(circuit, stimuli)
    assert_same_spikes(response, simulate(circuit, stimuli))
    np.testing.assert_array_equal(learned.weights.data, circuit.weights.data)


def test_learning_leaves_its_arguments_unchanged():
    circuit, stimuli, plasticity = random_case(1, normalise=True)
    learn(circuit, stimuli, plasticity, Homeostasis())
    fresh, *_ = random_case(1)
    np.testing.assert_array_equal(circuit.weights.data, fresh.weights.data)
    np.testing.assert_array_equal(circuit.neurons.threshold, fresh.neurons.threshold)


@pytest.mark.parametrize("threads", [1, 2, 7])
def test_a_response_depends_on_neither_threads_nor_other_stimuli(threads, monkeypatch):
    circuit, stimuli, _ = random_case(1)
    alone = Spikes.concatenate(simulate(circuit, trial) for trial in stimuli.batches(1))
    monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
    order = [4, 0, 0, 3, 2, 1, 4]
    assert_same_spikes(simulate(circuit, stimuli[order]), alone[order])


@pytest.mark.parametrize("pairing", ["nearest", "all"])
def test_learning_is_the_same_in_any_batches(pairing, monkeypatch):
    circuit, stimuli, plasticity = random_case(1, pairing)
    at_once, response = learn(circuit, stimuli, plasticity, Homeostasis())
    halfway, _ = learn(circuit, stimuli[:2], plasticity, Homeostasis())
    monkeypatch.setattr(engine, "_SPIKES_PER_BATCH", 1)
    resumed, rest = learn(halfway, stimuli[2:], plasticity, Homeostasis())
    assert_same_spikes(rest, response[2:])
    np.testing.assert_array_equal(resumed.weights.data, at_once.weights.data)
    np.testing.assert_array_equal(resumed.neurons.threshold, at_once.neurons.threshold)


def test_the_order_of_spikes_within_a_step_does_not_matter():
    circuit, stimuli, plasticity = random_case(1, "all")
    trial, step, channel = stimuli.events()
    backwards = channel[np.lexsort((-channel.astype(int), step, trial))]
    reordered = Spikes.from_steps(stimuli.n_steps, stimuli.packed()[0], backwards, N_INPUTS)
    first, second = (learn(circuit, spikes, plasticity)[0] for spikes in (stimuli, reordered))
    np.testing.assert_array_equal(first.weights.data, second.weights.data)


@pytest.mark.parametrize("shape", [(0, 5), (3, 0), (0, 0)])
def test_empty_stimuli_give_an_empty_response(shape):
    circuit, _, plasticity = random_case(0, normalise=True)
    stimuli = Spikes.from_raster(np.zeros((*shape, N_INPUTS)))
    learned, while_learning = learn(circuit, stimuli, plasticity, Homeostasis())
    for response in (simulate(circuit, stimuli), while_learning):
        assert (len(response), response.n_channels, len(response.channel)) == (shape[0], 21, 0)
        assert response.to_raster().size == 0
    np.testing.assert_array_equal(learned.weights.data, circuit.weights.data)


def test_margins_reach_zero_exactly_where_neurons_fire():
    circuit, stimuli, _ = random_case(0)
    margins = np.full((5, 40, 21), -1, np.float32)
    response = simulate(circuit, stimuli, margins)
    np.testing.assert_array_equal(margins >= 0, response.to_raster())
    assert np.isneginf(margins).any()


def test_watching_sees_the_weights_change_and_alters_nothing():
    circuit, stimuli, plasticity = random_case(2, normalise=True)
    seen = []
    watched, _ = learn(circuit, stimuli, plasticity, watch=seen.append, watch_every=2)
    assert len({each.weights.data.tobytes() for each in seen}) == 3
    assert (watched.weights != seen[-1].weights).nnz == 0
    assert (watched.weights != learn(circuit, stimuli, plasticity)[0].weights).nnz == 0


def test_a_delay_postpones_the_response_by_as_much():
    stimulus = Spikes.from_raster(np.eye(30)[None, :, :1])
    first_spikes = [
        simulate(
            Circuit.create(
                Neurons.create(1), np.full((1, 1), 9), np.zeros((1, 1)), input_delays_ms=delay
            ),
            stimulus,
        ).events()[1][0]
        for delay in (0, 7)
    ]
    assert np.diff(first_spikes) == 7


def forward_pass(circuit, stimuli, windows):
    trained = np.arange(0, circuit.weights.nnz, 2)
    engine = Backpropagation(circuit, trained, Surrogate(0.5, 0.3), windows)
    return engine.forward(stimuli, circuit.weights.data[trained])


@pytest.mark.parametrize(("seed", "n", "windows"), [(0, 21, 1), (1, 150, 3), (2, 64, 30)])
def test_the_forward_pass_of_backpropagation_counts_the_engines_spikes(seed, n, windows):
    circuit, stimuli, _ = random_case(seed, n=n)
    circuit, stimuli = replace(circuit, competition=Competition()), stimuli[np.arange(37) % 5]
    expected = simulate(circuit, stimuli).window_counts(windows)
    assert expected.sum() > 200
    np.testing.assert_array_equal(forward_pass(circuit, stimuli, windows).counts(), expected)


def test_a_gradient_is_a_sum_over_stimuli_on_any_threads(monkeypatch):
    circuit, stimuli, _ = random_case(2, n=64)
    stimuli, direction = stimuli[np.arange(37) % 5], np.random.default_rng(0).random((37, 2, 64))

    def gradient(chosen, threads):
        monkeypatch.setattr(numba.config, "NUMBA_NUM_THREADS", threads)
        return forward_pass(circuit, stimuli[chosen], 2).gradient(direction[chosen]).weights

    together = gradient(slice(None), 1)
    np.testing.assert_array_equal(gradient(slice(None), 3), together)
    apart = sum(gradient([trial], 1) for trial in range(37))
    assert np.abs(together - apart).max() < 1e-5 * np.abs(together).max()
