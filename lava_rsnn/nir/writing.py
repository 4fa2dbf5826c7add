"""A network as a NIR graph: input → `Delay` → `Linear` → recurrent `CubaLIF` → output.

NIR describes continuous time, and the frameworks that read it take forward Euler steps. The time
constants are therefore those whose Euler step is our exact one: 1 − dt/τ = exp(−dt/τ_ours).
Thresholds are 1, `r` is τ_mem/dt and `w_in` is τ_syn/dt, the form that snnTorch requires.
"""

import json
import os
import warnings
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import nir
import numpy as np

from lava_rsnn.analysis import FlatGraph
from lava_rsnn.datasets.dataset import Dataset
from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.progress import Track, untracked
from lava_rsnn.foundation.storage import atomic_path, check_folder
from lava_rsnn.models.fitting import fit_readout
from lava_rsnn.network.network import Network
from lava_rsnn.network.portable import portable, with_data
from lava_rsnn.network.readout import stored_readout
from lava_rsnn.network.stimuli import as_input
from lava_rsnn.processes import Circuit
from lava_rsnn.processes.engines.synapses import Bundles

from .frameworks import USUAL_STEP_S

Runner = Literal["snntorch", "norse"]

MAX_WEIGHTS = 2**28
"""NIR has dense matrices only."""


def to_nir(
    network: Network,
    dt_ms: float | None = None,
    *,
    framework: Runner | None = None,
    approximate: bool = False,
) -> nir.NIRGraph:
    """The graph of a network. Its output is the spikes of all neurons.

    NIR has no node for the decoder, so it and the readout travel in the graph's metadata.

    Args:
        network: What to describe.
        dt_ms: The step that the graph is to be run at: by default the framework's, or else the
            network's own.
        framework: `"snntorch"` or `"norse"`, neither of which has a `Delay` node. The graph then
            takes a delayed copy of the input for each delay, as `nir_input` makes them.
        approximate: Replace winner-take-all and refractory periods by inhibition, not refuse them.
            This needs no data, so it leaves the readout as it is; `write_nir` refits it.

    Returns:
        The graph, which `nir.write` saves.

    Examples:
        >>> from lava_rsnn import Recipe, load_dataset, train
        >>> digits = load_dataset("digits")
        >>> network = train("frozen", digits, Recipe().changed({"network.neurons": 20})).network
        >>> to_nir(network).nodes["input"].input_type
        {'input': array([64])}
    """
    circuit, changes = portable(network.circuit, "NIR", approximate)
    if changes:
        changes.append("The readout was not refitted to that, so it may predict far worse.")
        warnings.warn(f"{' '.join(changes)} Use write_nir to refit it.", stacklevel=2)
    return _graph(replace(network, circuit=circuit), dt_ms, framework, changes)


def write_nir(
    network: Network,
    path: str | os.PathLike[str],
    dt_ms: float | None = None,
    *,
    framework: Runner | None = None,
    approximate: bool = False,
    dataset: Dataset | None = None,
    overwrite: bool = False,
    track: Track = untracked,
) -> nir.NIRGraph:
    """Write the graph of `to_nir`, with the readout refitted if anything was approximated.

    Args:
        network: What to describe.
        path: The file.
        dt_ms: As for `to_nir`.
        framework: As for `to_nir`.
        approximate: Replace winner-take-all and refractory periods by inhibition, not refuse them.
        dataset: What to refit on. By default, the data that the network was trained on.
        overwrite: Replace the file if it exists.
        track: Shows progress.

    Returns:
        The graph. After a refit, its `metadata["lava_rsnn"]` tells the `"changes"`, and the test
        `"accuracy"` of the `"original"` network, the `"approximated"` one and the `"refitted"` one.
    """
    path = Path(path)
    check_folder(path.parent, overwrite, (path.name,))
    circuit, changes = portable(network.circuit, "NIR", approximate)
    graph = _graph(replace(network, circuit=circuit), dt_ms, framework, changes)
    if changes:
        network, dataset = with_data(network, dataset, track)
        graph.metadata[FlatGraph.OWN_KEY] |= _refitted(network, circuit, dataset, changes, track)
    with atomic_path(path) as temporary:
        nir.write(temporary, graph)
    return graph


def nir_input(network: Network, stimuli: Any) -> np.ndarray:
    """What to feed a graph that was made for snnTorch or Norse.

    Args:
        network: The original, or what `read_nir` makes of the graph.
        stimuli: In any form that `Network.run` takes.

    Returns:
        Spike counts of shape (stimulus, step, delay × channel) in single precision, on the
        network's steps: all channels at the shortest input delay, then all at the next, and so on.
    """
    circuit = network.circuit
    raster = as_input(stimuli, circuit.n_inputs, circuit.dt_ms, network.input_dt_ms).to_raster()
    copies = [np.pad(raster, ((0, 0), (delay, 0), (0, 0))) for delay in _delays(circuit)[0]]
    return np.concatenate([copy[:, : raster.shape[1]] for copy in copies], 2, dtype=np.float32)


def checked_step_s(dt_ms: float) -> float:
    if not 0 < dt_ms < np.inf:
        raise InputError(f"The time step must be a positive number of milliseconds, not {dt_ms}.")
    return dt_ms / 1000


def _graph(
    network: Network, dt_ms: float | None, framework: Runner | None, changes: list[str]
) -> nir.NIRGraph:
    """snnTorch needs the recurrence nested, and names that sort in the order in which they run."""
    circuit, count = network.circuit, network.circuit.n_neurons
    usual_s = USUAL_STEP_S.get(framework or "", circuit.dt_ms / 1000)
    dt_s = usual_s if dt_ms is None else checked_step_s(dt_ms)
    neurons, unit = _neurons(circuit, dt_s)
    from_input, recurrent = _bundled_weights(circuit, 1 / (neurons.r * unit))
    own = _description(network) | {"voltage_unit": unit, "changes": " ".join(changes)}
    if framework is not None:
        _check_runs_in(framework, neurons, dt_s, list(recurrent))
        own["input_delays"] = np.array(list(from_input))
        from_input = {0: np.hstack(list(from_input.values()))}

    inner = {"input": nir.Input(np.array([count])), "lif": neurons}
    edges = [("input", "lif"), *_links(inner, "lif", "w_rec", "lif", recurrent, dt_s)]
    outer = {"input": nir.Input(np.array([next(iter(from_input.values())).shape[1]]))}
    bias = circuit.neurons.background / (neurons.r * unit)
    outer_edges = _links(outer, "input", "linear", "rnn", from_input, dt_s, bias)
    # Norse returns whatever it ran last, so each edge to an output comes last.
    inner["output"] = nir.Output(np.array([count]))
    outer["rnn"] = nir.NIRGraph(inner, [*edges, ("lif", "output")])
    outer["output"] = nir.Output(np.array([count]))
    metadata = {"dt": dt_s, FlatGraph.OWN_KEY: own}
    return nir.NIRGraph(outer, [*outer_edges, ("rnn", "output")], metadata=metadata)


def _neurons(circuit: Circuit, dt_s: float) -> tuple[nir.CubaLIF, np.ndarray]:
    """The node, and the voltage that its threshold of 1 stands for."""
    constants = circuit.neurons.constants(circuit.dt_ms)
    leaks = 1 - np.array([constants.synapse_decay, constants.membrane_decay], np.float64)
    if not leaks.all():
        raise InputError("This network has a time constant that is too long to tell from infinity.")
    rest = constants.rest.astype(np.float64)
    unit = constants.threshold - rest
    if unit.min() <= 0:
        raise InputError("A NIR neuron starts below its threshold, and some of these do not.")
    return nir.CubaLIF(
        tau_syn=dt_s / leaks[0],
        tau_mem=dt_s / leaks[1],
        w_in=1 / leaks[0],
        r=1 / leaks[1],
        v_leak=(constants.equilibrium - rest) / unit,
        v_reset=(constants.reset - rest) / unit,
        v_threshold=np.ones(circuit.n_neurons),
    ), unit


def _delays(circuit: Circuit) -> list[np.ndarray]:
    """The distinct delays of the input synapses and of the recurrent ones, in steps."""
    bundles = Bundles.of(circuit)
    return np.split(bundles.delay, [bundles.n_input])


def _bundled_weights(circuit: Circuit, gain: np.ndarray) -> list[dict[int, np.ndarray]]:
    """A matrix for each delay, of the input and of the recurrence.

    They are in double precision, so that dividing by the `gain` gives back every weight exactly.
    """
    bundles = Bundles.of(circuit)
    shape = circuit.n_neurons, bundles.first[-1]
    if np.prod(shape) > MAX_WEIGHTS:
        raise InputError(
            f"NIR's weights are dense for each delay, and {shape[0]:,} × {shape[1]:,} of them are "
            f"more than the limit of {MAX_WEIGHTS:,}."
        )
    weights = np.zeros(shape)
    weights[circuit.targets, bundles.rows(circuit)] = gain[circuit.targets] * circuit.weights.data
    pairs = list(zip(bundles.delay.tolist(), np.hsplit(weights, bundles.first[1:-1]), strict=True))
    return [dict(pairs[: bundles.n_input]), dict(pairs[bundles.n_input :])]


def _links(
    nodes: dict[str, Any],
    source: str,
    name: str,
    target: str,
    weights: dict[int, np.ndarray],
    dt_s: float,
    bias: Any = 0,
) -> list[tuple[str, str]]:
    """Add a path from `source` to `target` for each delay, and return the edges."""
    edges = []
    for steps, matrix in weights.items():
        start, link = source, f"{name}_{steps}" if steps else name
        if steps:
            start = f"delay_{steps}"
            nodes[start] = nir.Delay(np.full(matrix.shape[1], steps * dt_s))
            edges.append((source, start))
        nodes[link] = nir.Affine(matrix, bias) if np.any(bias) else nir.Linear(matrix)
        edges, bias = [*edges, (start, link), (link, target)], 0
    return edges


def _check_runs_in(framework: str, neurons: nir.CubaLIF, dt_s: float, recurrent: list[int]) -> None:
    if framework not in ("snntorch", "norse"):
        raise InputError(f"{option('framework')} is snntorch or norse, not {framework!r}.")
    if framework == "snntorch" and not np.isclose(dt_s, USUAL_STEP_S[framework]):
        raise InputError("snnTorch runs every graph in steps of 0.1 ms, so give no other step.")
    if any(recurrent):
        raise InputError(
            f"Recurrent delays cannot run in {framework}: train with "
            "network.recurrent_delays_ms = [0]."
        )
    if neurons.v_leak.any() or neurons.v_reset.any():
        raise InputError(
            f"Only neurons without a bias that reset to their rest run the same in {framework}."
        )


def _refitted(
    network: Network, circuit: Circuit, dataset: Dataset, changes: list[str], track: Track
) -> dict[str, Any]:
    """The metadata of the network with this circuit, and with a readout that is fitted to it."""
    changed = replace(network, circuit=circuit)
    fit = fit_readout(changed.states, dataset, track)
    test, truth = dataset.spikes[dataset.test], dataset.classes[dataset.test]
    before, after = (n.readout.accuracy(n.states(test), truth) for n in (network, changed))
    sentence = (
        f"Accuracy on {len(test):,} test stimuli was {before:.1%}, and is {fit.test_accuracy:.1%} "
        f"with the readout refitted ({after:.1%} with the original one)."
    )
    return _description(replace(changed, readout=fit.readout)) | {
        "changes": " ".join([*changes, sentence]),
        "accuracy": {"original": before, "approximated": after, "refitted": fit.test_accuracy},
    }


def _description(network: Network) -> dict[str, Any]:
    arrays, scalars = stored_readout(network.decoder, network.readout, network.input_dt_ms)
    if "classes" in arrays:  # NIR cannot write an array of text.
        scalars["classes"] = json.dumps(arrays.pop("classes").tolist())
    return {
        **arrays,
        **scalars,
        "model": network.model,
        "dt_ms": network.circuit.dt_ms,
        "data": network.data.model_dump_json() if network.data else "",
    }
