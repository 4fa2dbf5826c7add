"""A projection whose synapses each follow an STDP rule of their own, as a Lava process."""

from typing import Any

import numpy as np
from lava.magma.core.model.py.ports import PyInPort, PyOutPort
from lava.magma.core.model.py.type import LavaPyType
from lava.magma.core.process.ports.ports import InPort, OutPort
from scipy import sparse

from ...checks import per_synapse
from ...circuit import Circuit, Plasticity
from ...engines.plastic_synapses import forget_spikes, potentiate
from ...engines.stepping import transmit_bundles
from ...lif import Neurons
from ...spikes import MAX_CHANNELS
from ...stdp import PER_SYNAPSE, STDP, Pairing
from ..patches.discovery import model_of
from .base import NO_SPIKES, Process, ProcessModel, check_names, extended, spiking
from .connections import SYNAPSE_VARIABLES, Connections


class HeterogeneousSTDP(Process):
    """Plastic synapses with soft bounds, each with time constants and rates of its own.

    Spikes at `s_in` reach `a_out` one step later, and count as arriving then. Connect the target
    population's spikes to `s_in_bap`. The variables are `weights` and each of the parameters.

    Args:
        weights: A `[post, pre]` matrix. As in Lava, every entry of an array is a synapse, even at
            0; of a SciPy sparse matrix, only the stored entries are.
        delays_ms: How much later than one step a spike arrives, given like a parameter.
        pairing: Whether a spike pairs with its partner's `"nearest"` spike, or with `"all"`.
        dt_ms: The length of a step.
        steps_per_trial: Forget all spikes after every so many steps.
        name: As for any Lava process.
        log_config: As for any Lava process.
        **parameters: Those of `STDP.create`, each a scalar or a matrix like `weights`.
    """

    sends_no_integers = (
        "HeterogeneousSTDP sends it fractions: run with select_tag='floating_pt', or learn in "
        "fixed point with lava_rsnn.on_chip_stdp."
    )

    def __init__(
        self,
        *,
        weights: Any,
        delays_ms: Any = 0.0,
        pairing: Pairing = "nearest",
        dt_ms: float = 1.0,
        steps_per_trial: int | None = None,
        name: str | None = None,
        log_config: Any = None,
        **parameters: Any,
    ) -> None:
        check_names(parameters, PER_SYNAPSE)
        graph = _graph(weights)
        n_post, n_pre = self.shape = graph.shape
        no_recurrence = sparse.csc_array((n_post, n_post))
        circuit = Circuit.create(
            Neurons.create(n_post), graph, no_recurrence, dt_ms=dt_ms, input_delays_ms=delays_ms
        )
        values = {key: per_synapse(key, value, graph) for key, value in parameters.items()}
        rule = STDP.create(graph.nnz, pairing=pairing, **values)
        plasticity = Plasticity(np.arange(graph.nnz), rule)
        dense = not sparse.issparse(weights)
        self._connections = Connections(circuit, plasticity, None, graph, dense)
        variables = self._connections.variables()
        super().__init__(variables, steps_per_trial, name=name, log_config=log_config)
        self.s_in = InPort(shape=(n_pre,))
        self.s_in_bap = InPort(shape=(n_post,))
        self.a_out = OutPort(shape=(n_post,))


def _graph(weights: Any) -> sparse.csc_array:
    shape = np.shape(weights)
    if len(shape) != 2 or 0 in shape:
        raise ValueError(f"weights must be a [post, pre] matrix, not of shape {shape}.")
    if max(shape) > MAX_CHANNELS:
        raise ValueError(f"weights has at most {MAX_CHANNELS:,} rows and columns, not {shape}.")
    if sparse.issparse(weights):
        graph = sparse.csc_array(weights, dtype=np.float32, copy=True)
        graph.sum_duplicates()
    else:
        graph = sparse.csc_array(np.ones(shape, np.float32))
        graph.data[:] = np.ravel(weights, order="F")
    return graph


@model_of(HeterogeneousSTDP, SYNAPSE_VARIABLES)
class HeterogeneousSTDPModel(ProcessModel):
    s_in = LavaPyType(PyInPort.VEC_DENSE, bool)
    s_in_bap = LavaPyType(PyInPort.VEC_DENSE, bool)
    a_out = LavaPyType(PyOutPort.VEC_DENSE, float)

    _in_flight = NO_SPIKES

    def run_spk(self) -> None:
        """Send before receiving, so that a recurrent loop cannot wait on itself."""
        connections = self.process._connections
        bundles, synapses = connections.prepared.bundles, connections.learning.synapses
        arriving = np.zeros(self.a_out.shape)
        transmit_bundles(bundles, synapses, self.step, self._in_flight, NO_SPIKES, arriving)
        self.a_out.send(arriving)
        self._in_flight = extended(self._in_flight, spiking(self.s_in.recv()), connections.depth)
        potentiate(synapses, spiking(self.s_in_bap.recv()), self.step)
        if self.ends_trial:
            self._in_flight = NO_SPIKES
            forget_spikes(synapses)
