"""The trace file: spikes with their window, labels, stimulus ids and the network's graph."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import sparse

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.storage import read_arrays, write_arrays

from .wiring import Wiring

KIND = "traces"
VERSION = 2
_ARRAYS = ("offsets", "neuron", "time_ms", "labels", "stimulus_ids", "blocks")
_ATTRIBUTES = ("n_neurons", "duration_ms", "dt_ms", "consecutive")
_WEIGHTS = ("weight", "weight_pre", "weight_offsets")


def write_trace_file(fields: Mapping[str, Any], path: str | os.PathLike[str]) -> None:
    """Store the fields of `Traces`."""
    arrays = {name: fields[name] for name in _ARRAYS}
    if wiring := fields["wiring"]:
        arrays |= {
            "weight_offsets": wiring.weights.indptr,
            "weight_pre": wiring.weights.indices,
            "weight": wiring.weights.data,
            "encoding": wiring.encoding,
            "decoding": wiring.decoding,
        }
    attributes = {name: fields[name] for name in _ATTRIBUTES if fields[name] is not None}
    write_arrays(path, KIND, VERSION, arrays, attributes)


def read_trace_file(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The fields of `Traces` that the file holds. The spikes themselves are not yet checked."""
    arrays, attributes = read_arrays(path, KIND, VERSION)
    stored = arrays | attributes
    needed = [*_ARRAYS[:3], *_ATTRIBUTES[:2], *(_WEIGHTS if "weight" in arrays else ())]
    if missing := [name for name in needed if name not in stored]:
        raise InputError(f"It is damaged or incomplete: it has no {missing[0]}.")
    if wrong := [
        n for n, a in arrays.items() if n in needed and (a.ndim != 1 or a.dtype.kind not in "iuf")
    ]:
        raise InputError(f"It is damaged: its {wrong[0]} is not a list of numbers.")
    offsets, n_spikes = arrays["offsets"], len(arrays["time_ms"])
    if [*offsets[:1], *offsets[-1:]] != [0, n_spikes] or (np.diff(offsets) < 0).any():
        raise InputError(f"Its offsets do not match its {n_spikes} spikes.")
    fields = {name: stored[name] for name in (*_ARRAYS, *_ATTRIBUTES) if name in stored}
    return fields | {"wiring": _wiring(arrays) if "weight" in arrays else None}


def _wiring(arrays: dict[str, np.ndarray]) -> Wiring:
    n_neurons = len(arrays["weight_offsets"]) - 1
    try:
        weights = sparse.csr_array(tuple(arrays[name] for name in _WEIGHTS), (n_neurons, n_neurons))
        weights.check_format()
    except ValueError as error:
        raise InputError(f"Its weights are damaged ({error}).") from error
    return Wiring(weights, arrays.get("encoding"), arrays.get("decoding"))
