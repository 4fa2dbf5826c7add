"""Our own `Traces`, from their file or from memory, so that the same options apply to both."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from ..recording import Recording, owners


def traces_recording(fields: Mapping[str, Any]) -> Recording:
    counts = np.diff(fields["offsets"])
    return Recording(
        "trace file",
        fields["neuron"],
        fields["time_ms"],
        trial=owners(counts) if len(counts) > 1 else None,
        n_trials=len(counts),
        n_neurons=fields["n_neurons"],
        duration_ms=fields["duration_ms"],
        dt_ms=fields.get("dt_ms"),
        consecutive=fields.get("consecutive", False),
        columns={n: fields[n] for n in ("labels", "stimulus_ids") if fields.get(n) is not None},
        wiring=fields["wiring"],
    )
