"""Our own types, from their file or from memory, so that the same options apply to both."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ...traces.measurements import Measurements
from ...traces.traces import PER_TRIAL
from ..options import Request
from ..recording import Columns, Matrix, Recording, owners, spike_list
from .arrays import matrix_content


def traces_recording(fields: Mapping[str, Any], request: Request) -> Recording:
    counts, dt_ms = np.diff(fields["offsets"]), fields.get("dt_ms")
    return spike_list(
        "trace file",
        fields["neuron"],
        fields["time_ms"],
        "ms",
        request,
        trial=owners(counts) if len(counts) > 1 else None,
        n_trials=len(counts),
        n_neurons=fields["n_neurons"],
        duration_ms=fields["duration_ms"],
        dt_ms=dt_ms and request.use("dt_ms", dt_ms),
        consecutive=fields.get("consecutive", False),
        columns=_columns(fields),
        wiring=fields["wiring"],
        notes=fields.get("notes", ()),
    )


def measurements_matrix(source: Measurements, request: Request) -> Matrix:
    columns = _columns(vars(source))
    return matrix_content(source.kind, source.values, request, columns=columns).noting(
        *source.notes
    )


def _columns(fields: Mapping[str, Any]) -> Columns:
    return {name: fields[name] for name in PER_TRIAL if fields.get(name) is not None}
