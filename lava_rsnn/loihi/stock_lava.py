"""A fixed-point circuit as stock `LIF` and `Sparse` processes, and a run of them.

Importing this module loads Lava, so `import_lava()` comes first.
"""

import os
from dataclasses import dataclass
from importlib import import_module

import numpy as np
from lava.magma.core.run_conditions import RunSteps
from lava.magma.core.run_configs import Loihi2HwCfg, Loihi2SimCfg
from lava.proc.io.source import RingBuffer
from lava.proc.lif.process import LIF
from lava.proc.sparse.process import Sparse
from lava.utils import loihi
from scipy import sparse

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.progress import Track
from lava_rsnn.processes import Spikes, SpikeSink, supervised

from .fixed_point import FixedPointCircuit, Projection

# Input spikes are graded, since an event sensor can send several on one channel in one step.
_INPUT_MESSAGE_BITS = 24
_OPEN_FILES = 4096


@dataclass(frozen=True, eq=False)
class StockProcesses:
    """The connected processes of a circuit.

    Attributes:
        circuit: What they were built from.
        populations: A `LIF` for each class. Its neurons are those of `circuit.members`.
        inputs: Connect your spikes to the `s_in` of each. They arrive one step later.
        recurrent: The projections between classes.
    """

    circuit: FixedPointCircuit
    populations: list[LIF]
    inputs: list[Sparse]
    recurrent: list[Sparse]

    @classmethod
    def of(cls, circuit: FixedPointCircuit) -> "StockProcesses":
        populations = [_population(circuit, k) for k in range(len(circuit.vth))]
        built = cls(circuit, populations, [], [])
        for projection in circuit.projections():
            synapses = _synapses(projection)
            synapses.a_out.connect(populations[projection.target].a_in)
            if projection.source is None:
                built.inputs.append(synapses)
            else:
                populations[projection.source].s_out.connect(synapses.s_in)
                built.recurrent.append(synapses)
        return built

    def return_to_rest(self) -> None:
        """Between runs, clear all that a stimulus left. Input that is on its way is kept."""
        for population, neurons in zip(self.populations, self.circuit.members, strict=True):
            population.u.set(self.circuit.start_u[neurons])
            population.v.set(self.circuit.start_v[neurons])
        for synapses in self.recurrent:
            synapses.a_buff.set(np.zeros(synapses.a_buff.shape, np.int32))


def check_chip() -> None:
    if not loihi.is_installed():
        raise InputError(
            "Running on a chip needs Intel's lava-loihi extension, which is not installed; "
            "members of the Intel Neuromorphic Research Community can get it."
        )


def simulate_on_lava(
    circuit: FixedPointCircuit, stimuli: Spikes, on_chip: bool, track: Track
) -> Spikes:
    """The response to each stimulus, on Lava's bit-accurate models or on a chip."""
    if on_chip:
        check_chip()
    if os.name == "posix":
        _allow_open_files()
    built = StockProcesses.of(circuit)
    sinks = _connect_host(built, stimuli, on_chip)
    first = built.populations[0]
    with supervised(first, Loihi2HwCfg() if on_chip else Loihi2SimCfg(select_tag="fixed_pt")):
        first.run(RunSteps(1))  # The input runs one step ahead, as a projection delays it.
        for n_steps in track(stimuli.n_steps[stimuli.n_steps > 0], "Lava", len(stimuli)):
            built.return_to_rest()
            first.run(RunSteps(int(n_steps)))
        events = [sink.events() for sink in sinks]

    row = np.concatenate([step for step, _, _ in events]).astype(np.int64) - 1
    neuron = np.concatenate([ids[e[1]] for ids, e in zip(circuit.members, events, strict=True)])
    row, neuron = row[row >= 0], neuron[row >= 0]
    per_step = np.bincount(row, minlength=stimuli.n_steps.sum())
    in_order = neuron[np.lexsort((neuron, row))]
    return Spikes.from_steps(stimuli.n_steps, per_step, in_order, circuit.n_neurons)


def _population(circuit: FixedPointCircuit, k: int) -> LIF:
    neurons = circuit.members[k]
    return LIF(
        shape=(len(neurons),),
        u=circuit.start_u[neurons],
        v=circuit.start_v[neurons],
        du=int(circuit.du[k]),
        dv=int(circuit.dv[k]),
        vth=int(circuit.vth[k]),
        bias_mant=circuit.bias_mant[neurons],
        bias_exp=circuit.bias_exp[neurons],
    )


def _synapses(projection: Projection) -> Sparse:
    mantissas = sparse.csr_matrix(projection.weights, copy=True)
    mantissas.data >>= projection.exponent
    message_bits = _INPUT_MESSAGE_BITS if projection.source is None else 0
    return Sparse(weights=mantissas, weight_exp=projection.exponent, num_message_bits=message_bits)


def _connect_host(built: StockProcesses, stimuli: Spikes, on_chip: bool) -> list[SpikeSink]:
    """Play the stimuli end to end, and record each class. A chip needs an adapter either way."""
    per_step, channel = stimuli.packed()
    raster = np.zeros((stimuli.n_channels, len(per_step) + 1), np.int32)
    np.add.at(raster, (channel, np.repeat(np.arange(len(per_step)), per_step)), 1)
    source = RingBuffer(data=raster).s_out
    outputs = [population.s_out for population in built.populations]
    if on_chip:
        adapters = import_module("lava.proc.embedded_io.spike")
        to_chip = adapters.PyToNxAdapter(shape=source.shape, num_message_bits=_INPUT_MESSAGE_BITS)
        from_chip = [adapters.NxToPyAdapter(shape=port.shape) for port in outputs]
        for port, adapter in zip([source, *outputs], [to_chip, *from_chip], strict=True):
            port.connect(adapter.inp)
        source, outputs = to_chip.out, [adapter.out for adapter in from_chip]
    source.connect([synapses.s_in for synapses in built.inputs])
    sinks = [SpikeSink(shape=port.shape) for port in outputs]
    for port, sink in zip(outputs, sinks, strict=True):
        port.connect(sink.s_in)
    return sinks


def _allow_open_files() -> None:
    """Every channel between processes holds files open, and macOS starts by allowing 256."""
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
    if 0 <= soft < wanted:
        resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))
