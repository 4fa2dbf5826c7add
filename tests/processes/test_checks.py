"""Kernels check no bounds, so whatever is malformed must be refused before it reaches one."""

import numpy as np
import pytest
from scipy import sparse

from lava_rsnn.processes import (
    STDP,
    Circuit,
    Competition,
    Homeostasis,
    Neurons,
    Plasticity,
    Spikes,
    learn,
    simulate,
)

PAIR = Neurons.create(2)
CIRCUIT = Circuit.create(PAIR, np.full((2, 3), 0.5), np.zeros((2, 2)))
STIMULI = Spikes.from_raster(np.ones((2, 4, 3)))
RULE = STDP.create(1)
UNSORTED = sparse.csc_array(([1.0, 2.0], [1, 0], [0, 2, 2, 2, 2, 2]), (2, 5))

REFUSALS = [
    (lambda: Neurons.create(2, tau_membrane_ms=0), "tau_membrane_ms must be positive"),
    (lambda: Neurons.create(2, tau_synapse_ms=-1), "tau_synapse_ms must be 0 or more"),
    (lambda: Neurons.create(2, refractory_ms=-1), "refractory_ms must be 0 or more"),
    (lambda: Neurons.create(2, bias=[0, np.nan]), "bias must be finite.*nan"),
    (lambda: Neurons.create(2, rest=1e300), "rest must be finite"),
    (lambda: Neurons.create(2, reset=[0, 0, 0]), "reset must be a scalar or 2 values"),
    (lambda: Neurons.create(2, reset=1 - 1e-12), "threshold must be above the reset"),
    (lambda: STDP.create(2, tau_plus_ms=[20, 0]), "tau_plus_ms must be positive"),
    (lambda: STDP.create(2, tau_minus_ms=-3), "tau_minus_ms must be positive.*-3"),
    (lambda: STDP.create(2, eta_plus=1.5), "eta_plus must be between 0 and 1"),
    (lambda: STDP.create(2, eta_minus=-0.1), "eta_minus must be between 0 and 1"),
    (lambda: STDP.create(2, w_max=0), "w_max must be above w_min"),
    (lambda: STDP.create(2, pairing="some"), "pairing must be"),
    (lambda: Competition(0, 2), "group_size must be an integer of 1"),
    (lambda: Competition(2, 1.5), "n_competing must be an integer"),
    (lambda: Circuit(PAIR, CIRCUIT.weights, Competition(2, 3)), "More neurons compete"),
    (lambda: Circuit(PAIR, CIRCUIT.weights, dt_ms=0), "dt_ms must be positive"),
    (lambda: Circuit(PAIR, CIRCUIT.weights.tocsr()), "must be a CSC array"),
    (lambda: Circuit(PAIR, sparse.csc_array((3, 5))), "must be a CSC array of shape"),
    (lambda: Circuit(PAIR, sparse.csc_array((2, 1))), "must be a CSC array of shape"),
    (lambda: Circuit(PAIR, sparse.csc_array(([1.0], [7], [0, 1, 1]), (2, 2))), "must be < 2"),
    (lambda: Circuit.create(PAIR, np.ones((3, 2)), np.ones((2, 2))), r"\[post, pre\]"),
    (lambda: Circuit.create(PAIR, np.ones(2), np.ones((2, 2))), r"\[post, pre\]"),
    (lambda: Circuit.create(PAIR, np.full((2, 1), np.inf), np.ones((2, 2))), "must be finite"),
    (lambda: simulate(Circuit(PAIR, UNSORTED), STIMULI), "stored once, in order"),
    (lambda: CIRCUIT.with_weights(np.ones(7)), "6 weights are needed"),
    (lambda: Plasticity(np.array([1, 0], np.uint8), STDP.create(2)), "increasing order"),
    (lambda: Plasticity([0, 1], RULE), "one for each rule"),
    (lambda: Plasticity([-1], RULE), "synapses must be from 0"),
    (lambda: Plasticity([True], RULE), "synapses must be a list of integers"),
    (lambda: learn(CIRCUIT, STIMULI, Plasticity([6], RULE)), "from 0 to 5, but holds 6"),
    (lambda: learn(CIRCUIT, STIMULI, Plasticity([0], STDP.create(1, w_max=0.4))), "start between"),
    (lambda: learn(CIRCUIT, STIMULI, None, Homeostasis(target_rate_hz=0)), "positive target"),
    (lambda: learn(CIRCUIT, STIMULI, None, Homeostasis(speed=np.nan)), "speed from 0 to 1"),
    (lambda: learn(CIRCUIT, Spikes.from_raster(np.ones((1, 1, 4)))), "4 channels.*3 inputs"),
    (lambda: simulate(CIRCUIT, Spikes.from_raster(np.ones((1, 1, 2)))), "2 channels.*3 inputs"),
    (lambda: simulate(CIRCUIT, STIMULI, np.empty((2, 3, 2), np.float32)), "margins must be"),
    (lambda: simulate(CIRCUIT, STIMULI, np.empty((2, 4, 3), np.float32)), "margins must be"),
    (lambda: Spikes.from_raster(np.ones((4, 3))), r"\(trial, step, channel\)"),
    (lambda: Spikes.from_raster([[[0.5]]]), "whole numbers"),
    (lambda: Spikes.from_raster([[[-1]]]), "whole numbers"),
    (lambda: Spikes.from_raster(np.zeros((1, 1, 65_537))), "0 to 65,536 channels"),
    (lambda: Spikes.from_steps([1], [1], [3], 3), "channel must be from 0 to 2, but holds 3"),
    (lambda: Spikes.from_steps([1], [1], [65_536], 3), "channel must be from 0 to 2"),
    (lambda: Spikes.from_steps([1], [1], [-1], 3), "channel must be from 0 to 2"),
    (lambda: Spikes.from_steps([1], [1], [0.5], 3), "channel must be a list of integers"),
    (lambda: Spikes.from_steps([2], [1], [0], 3), "1 spikes in 1 steps, but there are 1 in 2"),
    (lambda: Spikes.from_steps([1], [1], [0, 1], 3), "but there are 2 in 1"),
    (lambda: Spikes.from_steps([2], [2, -1], [0], 3), "spikes_per_step must be from 0"),
    (lambda: Spikes.from_steps([-1, 2], [0], [], 3), "n_steps must be from 0"),
    (lambda: Spikes([0], [2], [0, 1, 0], [0], 3), "offsets must not decrease"),
    (lambda: Spikes([0], [1], [0, 2], [0], 3), "offsets must be from 0 to 1"),
    (lambda: Spikes([1], [1], [0, 1], [0], 3), "lie within offsets"),
    (lambda: Spikes([0, 0], [1], [0, 1], [0], 3), "lie within offsets"),
    (lambda: Spikes.concatenate([]), "one or more parts"),
    (lambda: Spikes.concatenate([STIMULI, Spikes.from_raster([[[1]]])]), "the same channels"),
    (lambda: STIMULI.window_counts(0), "windows must be 1 or more"),
]


@pytest.mark.parametrize(("call", "message"), REFUSALS, ids=[row[1] for row in REFUSALS])
def test_bad_input_is_refused_by_name(call, message):
    with pytest.raises(ValueError, match=message):
        call()
