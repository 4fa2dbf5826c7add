"""What a fixed-point circuit would take of a chip. Only Intel's compiler knows for certain."""

from dataclasses import dataclass

import numpy as np

from lava_rsnn.foundation.reprs import short_repr
from lava_rsnn.processes import Spikes

from .fixed_point import DECAY_UNITY, FixedPointCircuit

CORES_PER_CHIP = 120
NEURONS_PER_CORE = 8192
BYTES_PER_CORE = 192 * 1024

_BYTES_PER_NEURON = 8  # 24 bits each of current and voltage, and 16 of bias.
_BYTES_PER_SYNAPSE = 3  # An 8-bit weight and a 16-bit address.
_BYTES_PER_DELAY = 1  # 6 bits, for each synapse of a projection that has delays.
_BYTES_PER_WAITING_STEP = 2  # A neuron's 16-bit input, for each step that it can lie ahead.


@dataclass(frozen=True)
class NeuronClass:
    """One `LIF` process, the synapses onto it, and the cores that they are estimated to fill."""

    neurons: int
    synapses: int
    longest_delay: int
    du: int
    dv: int
    vth: int
    tau_synapse_ms: float
    tau_membrane_ms: float
    cores: int

    __repr__ = short_repr


def neuron_classes(circuit: FixedPointCircuit) -> list[NeuronClass]:
    """Each class, supposing that no two share a core."""
    neurons = np.bincount(circuit.neuron_class)
    synapses, delayed, longest = np.zeros((3, len(neurons)), int)
    for each in circuit.projections():
        synapses[each.target] += len(each.synapses)
        delayed[each.target] += len(each.synapses) * each.delays.any()
        longest[each.target] = each.delays.max(initial=longest[each.target])
    memory = neurons * (_BYTES_PER_NEURON + longest * _BYTES_PER_WAITING_STEP)
    memory += synapses * _BYTES_PER_SYNAPSE + delayed * _BYTES_PER_DELAY
    cores = np.ceil(np.maximum(neurons / NEURONS_PER_CORE, memory / BYTES_PER_CORE)).astype(int)
    with np.errstate(divide="ignore"):
        taus_ms = -circuit.dt_ms / np.log(1 - np.array([circuit.du + 1, circuit.dv]) / DECAY_UNITY)
    columns = neurons, synapses, longest, circuit.du, circuit.dv, circuit.vth, *taus_ms, cores
    return [NeuronClass(*row) for row in zip(*(each.tolist() for each in columns), strict=True)]


def synaptic_operations(circuit: FixedPointCircuit, stimuli: Spikes, response: Spikes) -> float:
    """The mean number of times that a spike crosses a synapse, for one stimulus."""
    fan_out = np.diff(circuit.weights.indptr).astype(np.int64)
    from_input = fan_out[: circuit.n_inputs][stimuli.packed()[1]].sum()
    from_neurons = fan_out[circuit.n_inputs :][response.packed()[1]].sum()
    return float((from_input + from_neurons) / len(stimuli))
