"""What a file holds, and how it was understood."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from lava_rsnn.foundation.errors import option

from ..traces.traces import Traces
from ..traces.wiring import Wiring
from .files import is_nir_file, is_path, naming
from .options import ReadOptions
from .sources import read_with_recordings
from .weights import read_wiring


@dataclass(frozen=True)
class Description:
    """The facts that `lava-rsnn info` prints. Those that do not apply are `None`.

    Attributes:
        format: The kind of file, in words.
        silent_share: The fraction of trains (one neuron in one trial) that hold no spike.
        label_counts: The number of trials with each label.
        columns: What `labels` and `stimulus_ids` can name.
        notes: What was assumed in reading it, and which option changes that.
    """

    format: str
    n_trials: int | None = None
    n_neurons: int | None = None
    n_spikes: int | None = None
    duration_ms: float | None = None
    rate_hz: float | None = None
    silent_share: float | None = None
    n_silent_trials: int | None = None
    n_silent_neurons: int | None = None
    label_counts: dict[str, int] | None = None
    has_stimulus_ids: bool = False
    n_synapses: int | None = None
    has_input_weights: bool = False
    has_readout_weights: bool = False
    columns: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()


def describe(source: Any, **options: Any) -> Description:
    """Describe spikes, distances, a network or a NIR file, with the options of `ReadOptions`."""
    reading = ReadOptions(**options)
    if hasattr(source, "wiring") and not isinstance(source, Traces):
        return Description("network", **_wiring_facts(read_wiring(source, **options)))
    if is_path(source):
        with naming(source):
            if is_nir_file(Path(source)):
                return Description("NIR graph", **_wiring_facts(read_wiring(source, **options)))
    ((content, recording),) = read_with_recordings([source], reading)
    if isinstance(content, np.ndarray):
        note = (
            f"a square array is read as distances between trials; a raster needs {option('axes')}"
        )
        return Description("distance matrix", n_trials=len(content), notes=(note,))
    assert recording is not None
    notes = recording.notes
    if recording.trial is None:
        notes += (
            f"this is one continuous trial; cut it with {option('window_ms')} or "
            f"{option('intervals')}",
        )
    return Description(
        recording.format,
        **(_wiring_facts(content.wiring) | _spike_facts(content)),
        columns=tuple(sorted(recording.columns)),
        notes=notes,
    )


def _spike_facts(traces: Traces) -> dict[str, Any]:
    label_counts = None
    if traces.labels is not None:
        labels, counts = np.unique(traces.labels, return_counts=True)
        label_counts = dict(zip(map(str, labels.tolist()), counts.tolist(), strict=True))
    observed_s = traces.n_trials * traces.n_neurons * traces.duration_ms / 1000
    spikes_per_neuron = np.bincount(traces.neuron, minlength=traces.n_neurons)
    return {
        "n_trials": traces.n_trials,
        "n_neurons": traces.n_neurons,
        "n_spikes": traces.n_spikes,
        "duration_ms": traces.duration_ms,
        "rate_hz": traces.n_spikes / observed_s,
        "silent_share": float(traces.silent_share),
        "n_silent_trials": int((np.diff(traces.offsets) == 0).sum()),
        "n_silent_neurons": int((spikes_per_neuron == 0).sum()),
        "label_counts": label_counts,
        "has_stimulus_ids": traces.stimulus_ids is not None,
    }


def _wiring_facts(wiring: Wiring | None) -> dict[str, Any]:
    if wiring is None:
        return {}
    return {
        "n_neurons": wiring.n_neurons,
        "n_synapses": int(wiring.weights.count_nonzero()),
        "has_input_weights": wiring.encoding is not None,
        "has_readout_weights": wiring.decoding is not None,
    }
