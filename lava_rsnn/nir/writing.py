"""A network as a NIR graph: input → `Linear` → recurrent `CubaLIF` → output.

NIR describes continuous time, and the frameworks that read it take forward Euler steps. The time
constants are therefore those whose Euler step is our exact one: 1 − dt/τ = exp(−dt/τ_ours).
Thresholds are 1, `r` is τ_mem/dt and `w_in` is τ_syn/dt, the form that snnTorch requires.
"""

import os
from pathlib import Path
from typing import Any

import nir
import numpy as np

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.storage import atomic_path, check_folder
from lava_rsnn.network.network import Network
from lava_rsnn.network.portable import portable
from lava_rsnn.network.readout import stored_readout

METADATA_KEY = "lava_rsnn"
MAX_WEIGHTS = 2**28
"""NIR has dense matrices only."""


def to_nir(
    network: Network, dt_ms: float | None = None, *, approximate: bool = False
) -> nir.NIRGraph:
    """The graph of a network. Its output is the spikes of all neurons.

    NIR has no node for the decoder, so it and the readout travel in the graph's metadata.

    Args:
        network: What to describe.
        dt_ms: The step that the graph is to be run at, by default the network's own. snnTorch
            always takes 0.1.
        approximate: Replace winner-take-all and refractory periods by inhibition, not refuse them.
    """
    circuit, changes = portable(network.circuit, "NIR", approximate)
    dt_s = checked_step_s(circuit.dt_ms if dt_ms is None else dt_ms)
    check_size(*circuit.weights.shape)
    constants, count = circuit.neurons.constants(circuit.dt_ms), circuit.n_neurons
    leaks = 1 - np.array([constants.synapse_decay, constants.membrane_decay], np.float64)
    if not leaks.all():
        raise InputError("This network has a time constant that is too long to tell from infinity.")
    rest = constants.rest.astype(np.float64)
    unit = constants.threshold - rest
    if unit.min() <= 0:
        raise InputError("A NIR neuron starts below its threshold, and some of these do not.")

    gain = leaks[1] / unit
    weights = gain[:, None] * circuit.weights.toarray()
    from_input, recurrent = np.hsplit(weights, [circuit.n_inputs])
    bias = gain * circuit.neurons.background
    nodes = {
        "input": nir.Input(np.array([circuit.n_inputs])),
        "fc": nir.Affine(from_input, bias) if bias.any() else nir.Linear(from_input),
        "rnn.lif": nir.CubaLIF(
            tau_syn=dt_s / leaks[0],
            tau_mem=dt_s / leaks[1],
            w_in=1 / leaks[0],
            r=1 / leaks[1],
            v_leak=(constants.equilibrium - rest) / unit,
            v_reset=(constants.reset - rest) / unit,
            v_threshold=np.ones(count),
        ),
        "rnn.w_rec": nir.Linear(recurrent),
        "output": nir.Output(np.array([count])),
    }
    edges = [("input", "fc"), ("fc", "rnn.lif"), ("rnn.lif", "output")]
    edges += [("rnn.lif", "rnn.w_rec"), ("rnn.w_rec", "rnn.lif")]
    own = _description(network) | {"voltage_unit": unit, "changes": " ".join(changes)}
    return nir.NIRGraph(nodes, edges, metadata={"dt": dt_s, METADATA_KEY: own})


def write_nir(
    network: Network,
    path: str | os.PathLike[str],
    dt_ms: float | None = None,
    *,
    approximate: bool = False,
    overwrite: bool = False,
) -> nir.NIRGraph:
    """Write the graph of `to_nir`, and return it."""
    path = Path(path)
    check_folder(path.parent, overwrite, (path.name,))
    graph = to_nir(network, dt_ms, approximate=approximate)
    with atomic_path(path) as temporary:
        nir.write(temporary, graph)
    return graph


def checked_step_s(dt_ms: float) -> float:
    if not 0 < dt_ms < np.inf:
        raise InputError(f"The time step must be a positive number of milliseconds, not {dt_ms}.")
    return dt_ms / 1000


def check_size(n_neurons: int, n_sources: int) -> None:
    if n_neurons * n_sources > MAX_WEIGHTS:
        raise InputError(
            f"NIR's weights are dense, and {n_neurons:,} × {n_sources:,} of them are more than "
            f"the limit of {MAX_WEIGHTS:,}."
        )


def _description(network: Network) -> dict[str, Any]:
    arrays, scalars = stored_readout(network.decoder, network.readout)
    return {
        **arrays,
        **scalars,
        "model": network.model,
        "dt_ms": network.circuit.dt_ms,
        "data": network.data.model_dump_json() if network.data else "",
    }
