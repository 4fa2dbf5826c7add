"""What a file holds, and how it was understood."""

from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.reprs import short_repr

from ..traces.measurements import Measurements
from ..traces.traces import Traces
from ..traces.wiring import Wiring
from .files import is_path, naming
from .options import ReadOptions
from .recording import Content, Recording
from .selection import summary
from .sources import read_described
from .weights import network_format, read_wiring


@dataclass(frozen=True)
class Description:
    """The facts that `lava-rsnn info` prints. Those that do not apply are `None`.

    Attributes:
        format: The kind of file, in words.
        silent_share: The fraction of trains (one neuron in one trial) that hold no spike.
        label_counts: The number of trials with each label.
        n_stimuli: The number of different stimulus ids.
        columns: What `labels`, `stimulus_ids`, `blocks` and `align` can name.
        unit_columns: What `units` can name, each with its values in words.
        notes: How it was read, what was assumed or left out, and which option changes that.
    """

    format: str
    n_trials: int | None = None
    n_neurons: int | None = None
    n_features: int | None = None
    n_spikes: int | None = None
    duration_ms: float | None = None
    rate_hz: float | None = None
    silent_share: float | None = None
    n_silent_trials: int | None = None
    n_silent_neurons: int | None = None
    label_counts: dict[str, int] | None = None
    has_stimulus_ids: bool = False
    n_stimuli: int | None = None
    n_blocks: int | None = None
    n_synapses: int | None = None
    has_input_weights: bool = False
    has_readout_weights: bool = False
    columns: tuple[str, ...] = ()
    unit_columns: dict[str, str] = field(default_factory=dict)
    notes: tuple[str, ...] = ()

    __repr__ = short_repr


def describe(source: Any, **options: Any) -> Description:
    """How a source is understood, as `lava-rsnn info` prints it.

    Args:
        source: Spikes, features, distances or a network: a path, or an object in memory.
        **options: The fields of `ReadOptions`.

    Returns:
        Its size and rate, the columns that options can name, and what was assumed.

    Examples:
        >>> describe([[10, 20], [30]], duration_ms=100).rate_hz
        15.0
    """
    format = "network" if hasattr(source, "wiring") and not isinstance(source, Traces) else None
    if is_path(source):
        with naming(source):
            format = network_format(Path(source))
    if format:
        return Description(format, **_wiring_facts(read_wiring(source, **options)))
    result, content = _read(source, ReadOptions(**options))
    facts, notes = _trial_facts(result), (*content.remarks, *result.notes)
    if isinstance(content, Recording) and isinstance(result, Traces):
        facts |= _wiring_facts(result.wiring) | _spike_facts(result)
        facts["unit_columns"] = {n: summary(values) for n, values in content.unit_columns.items()}
        if content.trial is None:
            note = f"this is one continuous trial; cut it with {option('window_ms')} or "
            note += option("intervals")
            if content.format == "raster" and not options.get("axes"):
                note += ", or `compare` takes its rows as stimuli and its columns as features"
            notes += (note,)
    elif isinstance(result, Measurements) and result.kind == "features":
        facts["n_features"] = result.values.shape[1]
    columns = tuple(sorted(content.trial_columns))
    return Description(content.format, **facts, columns=columns, notes=notes)


def _read(source: Any, options: ReadOptions) -> tuple[Traces | Measurements, Content]:
    """As spikes if it can be, as `read_traces` does, and otherwise as `compare` does."""
    with suppress(InputError):
        ((result, content),) = read_described([source], options, None, "spikes")
        if isinstance(result, Traces):
            return result, content
    return read_described([source], options, None, "anything")[0]


def _trial_facts(result: Traces | Measurements) -> dict[str, Any]:
    facts: dict[str, Any] = {"n_trials": result.n_trials}
    if result.labels is not None:
        labels, counts = np.unique(result.labels, return_counts=True)
        facts["label_counts"] = dict(zip(map(str, labels.tolist()), counts.tolist(), strict=True))
    if result.stimulus_ids is not None:
        facts |= {"has_stimulus_ids": True, "n_stimuli": len(np.unique(result.stimulus_ids))}
    if result.blocks is not None:
        facts["n_blocks"] = len(np.unique(result.blocks))
    return facts


def _spike_facts(traces: Traces) -> dict[str, Any]:
    observed_s = traces.n_trials * traces.n_neurons * traces.duration_ms / 1000
    return {
        "n_neurons": traces.n_neurons,
        "n_spikes": traces.n_spikes,
        "duration_ms": traces.duration_ms,
        "rate_hz": traces.n_spikes / observed_s,
        "silent_share": float(traces.silent_share),
        "n_silent_trials": int((np.diff(traces.offsets) == 0).sum()),
        "n_silent_neurons": int((~traces.live).sum()),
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
