"""A fixed-point circuit as stock `LIF`, `Sparse` and `DelaySparse` processes, and a run of them.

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
from lava.proc.sparse.process import DelaySparse, Sparse
from lava.utils import loihi
from scipy import sparse

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.progress import Track
from lava_rsnn.processes import Spikes, SpikeSink, supervised

from .fixed_point import MAX_BIAS_MANTISSA, MAX_EXPONENT, STATE_BITS, FixedPointCircuit, Projection

# Input spikes are graded, since an event sensor can send several on one channel in one step.
_INPUT_MESSAGE_BITS = 24
_OPEN_FILES = 4096
_HELD_DOWN = {
    "u": -(2 ** (STATE_BITS - 2)),
    "v": 1 - 2 ** (STATE_BITS - 1),
    "bias_mant": -MAX_BIAS_MANTISSA,
    "bias_exp": MAX_EXPONENT,
}


@dataclass(frozen=True, eq=False)
class StockProcesses:
    """The connected processes of a circuit.

    Attributes:
        circuit: What they were built from.
        populations: A `LIF` for each class. Its neurons are those of `circuit.members`.
        inputs: Connect your spikes to the `s_in` of each. They arrive one step later, and
            later still by their delay.
        recurrent: The projections between classes.
    """

    circuit: FixedPointCircuit
    populations: list[LIF]
    inputs: list[Sparse]
    recurrent: list[Sparse]

    def __repr__(self) -> str:
        return (
            f"StockProcesses({len(self.populations)} populations, {len(self.inputs)} input and "
            f"{len(self.recurrent)} recurrent projections)"
        )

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

    @property
    def flush_steps(self) -> int:
        """How many steps `flush` takes."""
        return sum(self.circuit.longest_delays) + 2

    def flush(self) -> None:
        """Before each stimulus, run until no spike is on its way, and bring the neurons to rest.

        The input must be silent meanwhile, but for the last step, which sends the stimulus's first.
        First the delayed input drains. Then the neurons are held down while their own spikes do.
        """
        from_input, recurrent = self.circuit.longest_delays
        self.populations[0].run(RunSteps(from_input + 1))
        self._set(**_HELD_DOWN)
        self.populations[0].run(RunSteps(recurrent + 1))
        self._set(bias_mant=self.circuit.bias_mant, bias_exp=self.circuit.bias_exp)
        self._set(u=self.circuit.start_u, v=self.circuit.start_v)

    def return_to_rest(self) -> None:
        """On the CPU models, come to rest without taking a step. Input on its way is kept."""
        self._set(u=self.circuit.start_u, v=self.circuit.start_v)
        for synapses in self.recurrent:
            synapses.a_buff.set(np.zeros(synapses.a_buff.shape, np.int32))

    def _set(self, **variables: np.ndarray | int) -> None:
        for population, neurons in zip(self.populations, self.circuit.members, strict=True):
            for name, values in variables.items():
                getattr(population, name).set(np.full(self.circuit.n_neurons, values)[neurons])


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
    gap, first = built.flush_steps, built.populations[0]
    starts = np.cumsum(stimuli.n_steps + gap) - stimuli.n_steps
    trial, step, channel = stimuli.events()
    raster = np.zeros((stimuli.n_channels, (stimuli.n_steps + gap).sum() + 1), np.int32)
    np.add.at(raster, (channel, starts[trial] + step - 1), 1)  # A projection takes a step.
    sinks = _connect_host(built, raster, on_chip)
    with supervised(first, Loihi2HwCfg() if on_chip else Loihi2SimCfg(select_tag="fixed_pt")):
        for n_steps in track(stimuli.n_steps, "Lava", len(stimuli)):
            built.flush()
            if n_steps:
                first.run(RunSteps(int(n_steps)))
        events = [sink.events() for sink in sinks]

    time = np.concatenate([step for step, _, _ in events]).astype(np.int64)
    neuron = np.concatenate([ids[e[1]] for ids, e in zip(circuit.members, events, strict=True)])
    trial = np.searchsorted(starts + stimuli.n_steps, time, side="right")
    step = time - starts[trial]
    if np.any((step < 0) & (step >= -1 - circuit.longest_delays[1])):
        raise InputError("These neurons fire even while held down, so stimuli cannot be parted.")
    row, neuron = (time - gap * (trial + 1))[step >= 0], neuron[step >= 0]
    per_step = np.bincount(row, minlength=stimuli.n_steps.sum())
    in_order = neuron[np.lexsort((neuron, row))]
    return Spikes.from_steps(stimuli.n_steps, per_step, in_order, circuit.n_neurons, circuit.dt_ms)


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
    options = {
        "weights": mantissas,
        "weight_exp": projection.exponent,
        "num_message_bits": _INPUT_MESSAGE_BITS if projection.source is None else 0,
    }
    if not projection.delays.any():
        return Sparse(**options)
    delays = mantissas.copy()
    delays.data = projection.delays.astype(int)
    return DelaySparse(delays=delays, **options)


def _connect_host(built: StockProcesses, raster: np.ndarray, on_chip: bool) -> list[SpikeSink]:
    """Play the (channel, step) raster, and record each class. A chip needs adapters for both."""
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
