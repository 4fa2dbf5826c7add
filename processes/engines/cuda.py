"""The engine on an NVIDIA GPU. Nothing of CUDA is imported or started before it is needed."""

import warnings
from importlib.util import find_spec
from typing import Any

import numpy as np

from ..circuit import Circuit, Plasticity
from ..homeostasis import Homeostasis
from ..lif import NeuronState
from ..spikes import Spikes
from .prepared import Learning, PreparedCircuit, after_learning

# A launch is kept small, so that a dataset need not fit in the GPU's memory, and short, so that
# Ctrl-C works and a display's watchdog does not end it.
_BYTES_PER_LAUNCH = 2**27
_LEARNING_STEPS_PER_LAUNCH = 2**13


class NoGPUError(RuntimeError):
    """This machine cannot run CUDA kernels."""


def check_gpu() -> None:
    """Raise `NoGPUError` unless kernels can run. This starts the driver, which a fork breaks."""
    if find_spec("numba_cuda") is None:
        raise NoGPUError(
            'The GPU needs numba-cuda: run `pip install ".[cuda]"` in a clone of lava-rsnn.'
        )
    try:
        from numba import cuda
    except ImportError as error:
        raise NoGPUError(f"numba-cuda is installed, but cannot be imported: {error}") from error
    if not cuda.is_available():
        raise NoGPUError("No NVIDIA GPU with a working driver was found, so use the cpu back end.")


def free_gpu_bytes() -> int:
    """The memory that is not in use on the GPU."""
    from numba import cuda

    return int(
        min(cuda.current_context().get_memory_info().free, 2**50)
    )  # A simulator's is endless.


def simulate_on_gpu(circuit: Circuit, stimuli: Spikes) -> Spikes:
    """`simulate`, with many stimuli at once and a block of threads for each."""
    stimuli = circuit.as_input(stimuli)
    check_gpu()
    prepared = _to_device(PreparedCircuit.of(circuit))
    batches = stimuli.batches(_batch_size(circuit, stimuli))
    return _present(circuit, batches, prepared)


def learn_on_gpu(
    circuit: Circuit,
    stimuli: Spikes,
    plasticity: Plasticity | None = None,
    homeostasis: Homeostasis | None = None,
) -> tuple[Circuit, Spikes]:
    """`learn`, in one block of threads, because each stimulus needs the last one's weights."""
    stimuli = circuit.as_input(stimuli)
    check_gpu()
    prepared = _to_device(PreparedCircuit.of(circuit, plasticity))
    learning = _to_device(Learning.of(circuit, plasticity, homeostasis))
    brief = max(1, _LEARNING_STEPS_PER_LAUNCH // max(stimuli.longest, 1))
    batches = stimuli.batches(min(_batch_size(circuit, stimuli), brief))
    response = _present(circuit, batches, prepared, learning)
    padded_weight = learning.synapses.padded_weight.copy_to_host()
    weight = learning.synapses._replace(padded_weight=padded_weight).weight
    threshold = prepared.constants.threshold.copy_to_host()
    return after_learning(circuit, plasticity, weight, homeostasis, threshold), response


def _depth(circuit: Circuit) -> int:
    """How many steps of the neurons' own spikes have to be remembered."""
    return 1 + int(circuit.delay_steps[circuit.weights.indptr[circuit.n_inputs] :].max(initial=0))


def _batch_size(circuit: Circuit, stimuli: Spikes) -> int:
    state = (22 + 2 * _depth(circuit)) * circuit.n_neurons
    record = stimuli.longest * (circuit.n_neurons // 8 + 24)
    return max(1, _BYTES_PER_LAUNCH // (state + record + 2 * int(stimuli.totals.max(initial=0))))


def _present(
    circuit: Circuit, batches: list[Spikes], prepared: PreparedCircuit, *learning: Learning
) -> Spikes:
    """Launch one kernel for each batch, and fetch the spikes."""
    from numba import cuda

    from . import cuda_kernels as kernels

    n, depth = circuit.n_neurons, _depth(circuit)
    one_state = NeuronState.at_rest(circuit.neurons.constants(circuit.dt_ms))
    responses = [Spikes.from_raster(np.zeros((0, 0, n)), circuit.dt_ms)]
    for batch in batches:
        kernel, blocks = (kernels.learn, 1) if learning else (kernels.simulate, len(batch))
        steps = int(batch.n_steps.sum())
        states = NeuronState(*(cuda.device_array((blocks, len(a)), a.dtype) for a in one_state))
        record: Any = kernels.Record(
            counts=cuda.to_device(np.zeros(steps, np.int32)),
            bits=cuda.device_array((steps, -(-n // 8)), np.uint8),
            latest=cuda.device_array((blocks, depth, n), np.uint16),
        )
        inputs = tuple(map(cuda.to_device, Spikes.concatenate([batch]).arrays))
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "(?s).*Grid size .* under-utilization")
            kernel[blocks, kernels.THREADS](prepared, states, inputs, record, *learning)
            counts = record.counts.copy_to_host().astype(np.int64)
            offsets = cuda.to_device(np.cumsum(counts) - counts)
            neuron = cuda.device_array(int(counts.sum()), np.uint16)
            list_spikes = kernels.list_spikes[steps // kernels.THREADS + 1, kernels.THREADS]
            list_spikes(record.bits, offsets, neuron)
        responses.append(Spikes.from_steps(batch.n_steps, counts, neuron.copy_to_host(), n))
    return Spikes.concatenate(responses)


def _to_device(value: Any) -> Any:
    """A copy of nested named tuples, with their arrays on the GPU."""
    from numba import cuda

    if isinstance(value, np.ndarray):
        return cuda.to_device(value)
    return value._make(map(_to_device, value)) if hasattr(value, "_make") else value
