"""The trace file: spikes with their window, labels, stimulus ids and the network's graph."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from .errors import InputError
from .readers.recording import Recording, owners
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


def read_trace_file(path: str | os.PathLike[str]) -> Recording:
    arrays, attributes = read_arrays(path, KIND, VERSION)
    offsets, n_spikes = arrays["offsets"], len(arrays["time_ms"])
    if offsets[0] != 0 or offsets[-1] != n_spikes or (np.diff(offsets) < 0).any():
        raise InputError(f"Its offsets do not match its {n_spikes} spikes.")
    return _recording(arrays | attributes, _wiring(arrays) if "weight" in arrays else None)


def traces_recording(traces: Traces) -> Recording:
    """Traces in memory, as if read from their file, so that the same options apply."""
    return _recording(vars(traces), traces.wiring)


def _recording(fields: Mapping[str, Any], wiring: Wiring | None) -> Recording:
    counts = np.diff(fields["offsets"])
    return Recording(
        "trace file",
        fields["neuron"],
        fields["time_ms"],
        trial=owners(counts) if len(counts) > 1 else None,
        n_trials=len(counts),
        n_neurons=fields["n_neurons"],
        duration_ms=fields["duration_ms"],
        columns={n: fields[n] for n in ("labels", "stimulus_ids") if fields.get(n) is not None},
        wiring=wiring,
    )


def _wiring(arrays: dict[str, np.ndarray]) -> Wiring:
    n_neurons = len(arrays["weight_offsets"]) - 1
    weights = sparse.csr_array(
        (arrays["weight"], arrays["weight_pre"], arrays["weight_offsets"]), (n_neurons, n_neurons)
    )
    return Wiring(weights, arrays.get("encoding"), arrays.get("decoding"))
