"""The trace file: spikes with their window, labels, stimulus ids and the network's graph."""

import os

import numpy as np
from scipy import sparse

from .storage import read_arrays, write_arrays
from .traces import Traces
from .wiring import Wiring

KIND = "traces"
VERSION = 1


def write_trace_file(traces: Traces, path: str | os.PathLike[str]) -> None:
    arrays = {
        "offsets": traces.offsets,
        "neuron": traces.neuron,
        "time_ms": traces.time_ms,
        "labels": traces.labels,
        "stimulus_ids": traces.stimulus_ids,
    }
    if wiring := traces.wiring:
        arrays |= {
            "weight_offsets": wiring.weights.indptr,
            "weight_pre": wiring.weights.indices,
            "weight": wiring.weights.data,
            "encoding": wiring.encoding,
            "decoding": wiring.decoding,
        }
    attributes = {"n_neurons": traces.n_neurons, "duration_ms": traces.duration_ms}
    write_arrays(path, KIND, VERSION, arrays, attributes)


def read_trace_file(path: str | os.PathLike[str]) -> Traces:
    arrays, attributes = read_arrays(path, KIND, VERSION)
    counts = np.diff(arrays["offsets"])
    return Traces.from_events(
        np.repeat(np.arange(len(counts), dtype=np.int32), counts),
        arrays["neuron"],
        arrays["time_ms"],
        n_trials=len(counts),
        n_neurons=attributes["n_neurons"],
        duration_ms=attributes["duration_ms"],
        labels=arrays.get("labels"),
        stimulus_ids=arrays.get("stimulus_ids"),
        wiring=_wiring(arrays) if "weight" in arrays else None,
    )


def _wiring(arrays: dict[str, np.ndarray]) -> Wiring:
    n_neurons = len(arrays["weight_offsets"]) - 1
    weights = sparse.csr_array(
        (arrays["weight"], arrays["weight_pre"], arrays["weight_offsets"]), (n_neurons, n_neurons)
    )
    weights.check_format()
    return Wiring(weights, arrays.get("encoding"), arrays.get("decoding"))
