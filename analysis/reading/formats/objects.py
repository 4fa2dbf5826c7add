"""Neo's and pynapple's objects, known by their attributes so that neither is imported."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from lava_rsnn.foundation.errors import InputError

from .. import names
from ..options import Request
from ..recording import Intervals, Recording, gaps_around, spike_list, to_ms
from .trains import nested_recording, scalar_columns

_PYNAPPLE_OWN = ("t", "d", "index", "keys", "start", "end", "type")


def is_neo(source: Any) -> bool:
    """A Block, a Segment, its `spiketrains`, or a list of Segments."""
    first = source[0] if isinstance(source, list | tuple) and source else source
    is_list = type(source).__module__.startswith("neo.") and hasattr(source, "append")
    return is_list or hasattr(source, "segments") or hasattr(first, "spiketrains")


def neo_recording(source: Any, request: Request) -> Recording:
    """A Segment's trains are neurons, and several Segments are trials."""
    segments = (
        [source] if hasattr(source, "spiketrains") else list(getattr(source, "segments", source))
    )
    if segments and not hasattr(segments[0], "spiketrains"):
        return nested_recording("Neo trains", segments, request, axes=["neuron"])
    trials = [list(segment.spiketrains) for segment in segments]
    if not any(trials):
        raise InputError("This Neo object holds no spike trains.")
    trials = [[each.load() if hasattr(each, "load") else each for each in t] for t in trials]
    if len(trials) == 1:
        return nested_recording("Neo trains", trials[0], request, axes=["neuron"])
    recording = nested_recording("Neo trains", _by_unit(trials), request, axes=["trial", "neuron"])
    records = [{"name": segment.name, **segment.annotations} for segment in segments]
    return replace(recording, columns={**recording.columns, **scalar_columns(records)})


def _by_unit(trials: list[list[Any]]) -> list[list[Any]]:
    """Each trial's trains in one order of units, if an annotation names those."""
    for key in (*names.UNIT, "id"):
        keyed = [{train.annotations.get(key): train for train in trains} for trains in trials]
        units = dict.fromkeys(unit for trial in keyed for unit in trial)
        if None not in units and len(units) < sum(map(len, keyed)) == sum(map(len, trials)):
            return [[trial.get(unit) for unit in units] for trial in keyed]
    return trials


def pynapple_members(source: Any) -> dict[str, Any]:
    """The arrays that pynapple would save, with its metadata as plain columns."""
    support = source.time_support
    members = {"type": type(source).__name__, "start": support.start, "end": support.end}
    if not hasattr(source, "keys"):
        return members | {"t": source.t}
    times = [source[key].t for key in source]
    return {
        **{name: source.metadata[name] for name in source.metadata.columns},
        **members,
        "t": np.concatenate([[], *times]),
        "index": np.repeat(list(source), [len(each) for each in times]),
        "keys": list(source),
    }


def pynapple_recording(vectors: Mapping[str, np.ndarray], request: Request) -> Recording:
    """Several epochs of time support are trials. One that only spans the spikes says nothing."""
    kind, times = vectors["type"][0], vectors["t"]
    if kind not in ("Ts", "TsGroup"):
        raise InputError(
            f"A pynapple {kind} holds a signal; spikes are read from a TsGroup or a Ts."
        )
    index = vectors.get("index", np.zeros(len(times), int))
    keys = np.unique(np.r_[vectors.get("keys", index[:1]), index]).astype(np.int64)
    about = {n: v for n, v in vectors.items() if n not in _PYNAPPLE_OWN and len(v) == len(keys)}
    recording = spike_list(
        f"pynapple {kind}",
        np.searchsorted(keys, index),
        times,
        "s",
        request,
        n_neurons=len(keys),
        unit_columns={**about, "id": keys},
        is_session=True,
    )
    support_ms = to_ms(np.c_[vectors["start"], vectors["end"]], 1000)
    if np.isin(support_ms, recording.time_ms).all():
        return recording
    is_cut = len(support_ms) > 1 and not request.cuts
    return replace(
        recording,
        start_ms=support_ms.min(),
        duration_ms=support_ms.max(),
        gaps_ms=gaps_around(support_ms),
        intervals=Intervals("its time support", *support_ms.T) if is_cut else None,
    )
