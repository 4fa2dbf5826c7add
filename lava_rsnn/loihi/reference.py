"""The integer reference: the spikes of Lava's bit-accurate models, from one compiled loop."""

from dataclasses import dataclass

import numpy as np
from numba import njit

from lava_rsnn.foundation.compiling import compiled
from lava_rsnn.foundation.threads import thread_map
from lava_rsnn.processes import Spikes
from lava_rsnn.processes.engines.prepared import PreparedCircuit
from lava_rsnn.processes.engines.synapses import Bundles, History, Synapses, deliver, steps_ago

from .fixed_point import DECAY_UNITY, INPUT_BITS, STATE_BITS, STATE_SHIFT, FixedPointCircuit

_STATE_LIMIT = 2 ** (STATE_BITS - 1)
# Room is reserved for every neuron to fire in every step of a batch.
_SPIKES_PER_BATCH = 2**23


@dataclass(frozen=True)
class BitsUsed:
    """The bits, with the sign, that the largest value of each kind needed before any limit."""

    input: int
    current: int
    voltage: int

    @property
    def excess(self) -> int:
        """How many more bits than there are the worst of them needed."""
        return max(self.input - INPUT_BITS, self.current - STATE_BITS, self.voltage - STATE_BITS, 0)

    @property
    def overflowed(self) -> bool:
        return self.excess > 0


def simulate_fixed(circuit: FixedPointCircuit, stimuli: Spikes) -> tuple[Spikes, BitsUsed]:
    """The response to stimuli of the circuit's step, and how near the integers came to overflow."""
    neurons = np.array(
        [
            DECAY_UNITY - 1 - circuit.du[circuit.neuron_class],
            DECAY_UNITY - circuit.dv[circuit.neuron_class],
            circuit.vth[circuit.neuron_class] << STATE_SHIFT,
            circuit.bias_mant << circuit.bias_exp,
            circuit.start_u,
            circuit.start_v,
        ],
        np.int64,
    )
    graph = PreparedCircuit.of(circuit.graph)

    def respond(batch: Spikes) -> tuple[Spikes, np.ndarray]:
        counts, fired, peaks = _simulate(neurons, graph.bundles, graph.synapses, batch.arrays)
        response = Spikes.from_steps(batch.n_steps, counts, fired, circuit.n_neurons, circuit.dt_ms)
        return response, peaks

    size = max(1, _SPIKES_PER_BATCH // (circuit.n_neurons * max(stimuli.longest, 1)))
    parts, peaks = zip(*thread_map(respond, stimuli.batches(size) or [stimuli]), strict=True)
    bits = [int(peak).bit_length() + 1 for peak in np.stack(peaks).max(axis=0)]
    return Spikes.concatenate(parts), BitsUsed(*bits)


@compiled()
def _simulate(
    neurons: np.ndarray, bundles: Bundles, synapses: Synapses, stimuli: tuple
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The number of spikes in each step, their neurons, and the peaks of `BitsUsed`."""
    first_step, n_steps, offsets, channel = stimuli
    delay, first, n_input = bundles
    n_neurons, peaks = neurons.shape[1], np.zeros(3, np.int64)
    all_ends = ends = np.zeros(n_steps.sum() + 1, np.int64)
    fired = np.empty(n_steps.sum() * n_neurons, np.uint16)
    for trial in range(len(n_steps)):
        u, v, arriving = neurons[4].copy(), neurons[5].copy(), np.zeros(n_neurons)
        rows = offsets[first_step[trial] :]
        for step in range(n_steps[trial]):
            inputs, own = History(rows[: step + 2], channel), History(ends[: step + 1], fired)
            for bundle in range(len(delay)):
                history = inputs if bundle < n_input else own
                spiking = history.channel[steps_ago(history.offsets, delay[bundle])]
                deliver(synapses, spiking, first[bundle], arriving)
            _advance(neurons, arriving, u, v, peaks)
            end = ends[step]
            for i in range(n_neurons):
                if v[i] > neurons[2, i]:
                    v[i], fired[end] = 0, i
                    end += 1
            ends[step + 1] = end
        ends = ends[n_steps[trial] :]
    return all_ends[1:] - all_ends[:-1], fired[: all_ends[-1]].copy(), peaks


@compiled()
def _advance(
    neurons: np.ndarray, arriving: np.ndarray, u: np.ndarray, v: np.ndarray, peaks: np.ndarray
) -> None:
    """One step of every neuron. Past 24 bits the current wraps round, and the voltage stops."""
    u_keeps, v_keeps, bias = neurons[0], neurons[1], neurons[3]
    peak_input, peak_u, peak_v = peaks[0], peaks[1], peaks[2]
    for i in range(len(u)):
        weight = np.int64(arriving[i])
        current = _decayed(u[i], u_keeps[i]) + (weight << STATE_SHIFT)
        peak_input, peak_u = max(peak_input, abs(weight)), max(peak_u, abs(current))
        turns = np.int64(current > _STATE_LIMIT) - np.int64(current <= -_STATE_LIMIT)
        current -= 2 * _STATE_LIMIT * turns
        voltage = _decayed(v[i], v_keeps[i]) + current + bias[i]
        peak_v = max(peak_v, abs(voltage))
        u[i], v[i] = current, min(max(voltage, 1 - _STATE_LIMIT), _STATE_LIMIT - 1)
        arriving[i] = 0
    peaks[0], peaks[1], peaks[2] = peak_input, peak_u, peak_v


@njit(inline="always")
def _decayed(value: int, keeps: int) -> int:
    size = abs(value) * keeps // DECAY_UNITY
    return -size if value < 0 else size
