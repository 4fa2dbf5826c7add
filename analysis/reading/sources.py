"""One way in for every format: read, cut into trials, settle the window, then check."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.limits import MAX_NEURONS, MAX_TRAINS, check_limit

from ..traces.traces import Traces
from .cutting import cut, windows
from .dispatch import read_content
from .files import is_path, naming
from .gaps import observed_only
from .labels import is_column, labels_of, stimulus_ids_of
from .names import plain_name
from .options import ReadOptions
from .recording import Recording
from .weights import wiring_of
from .window import check_unit, shared_window, shifted, with_window


def read_traces(source: Any, **options: Any) -> Traces:
    """Spikes from a file in any supported format, or from an array, a tensor or a data frame.

    Args:
        source: A path, or the spikes themselves.
        **options: The fields of `ReadOptions`.
    """
    (content,) = read_sources([source], ReadOptions(**options))
    if not isinstance(content, Traces):
        raise InputError(
            f"{source_name(source, 0)}: A square array is a distance matrix; "
            f"if it is a raster, give its {option('axes')}."
        )
    return content


def read_sources(
    sources: Sequence[Any], options: ReadOptions | None = None, names: Sequence[str] | None = None
) -> list[Traces | np.ndarray]:
    """`Traces` or a square distance matrix for each source, to be compared with one another.

    Sources that state no window all get the same one. `names` stand for arrays in messages.
    """
    return [content for content, _ in read_with_recordings(sources, options, names)]


def source_name(source: Any, index: int, names: Sequence[str] | None = None) -> str:
    if is_path(source):
        return str(source)
    return names[index] if names else f"source {index + 1}"


@dataclass
class _Source:
    name: str
    options: ReadOptions
    recording: Recording


def read_with_recordings(
    sources: Sequence[Any], options: ReadOptions | None, names: Sequence[str] | None = None
) -> list[tuple[Traces | np.ndarray, Recording | None]]:
    """As `read_sources`, each with the recording that says how it was understood."""
    options = options or ReadOptions()
    results: dict[int, tuple[Traces | np.ndarray, Recording | None]] = {}
    spiking: dict[int, _Source] = {}
    for index, own in enumerate(options.per_source(len(sources))):
        name = source_name(sources[index], index, names)
        with naming(name):
            content = read_content(sources[index], own)
            if isinstance(content, np.ndarray):
                results[index] = content, None
            else:
                spiking[index] = _Source(name, own, _with_neurons(content, own))
    if spiking:
        _settle(list(spiking.values()))
    found: list[Traces] = []
    for source in spiking.values():
        with naming(source.name):
            found.append(_traces(source.recording, source.options, found[0] if found else None))
    recordings = [source.recording for source in spiking.values()]
    found = observed_only(found, recordings)
    results.update(zip(spiking, zip(found, recordings, strict=True), strict=True))
    return [results[index] for index in range(len(sources))]


def _settle(sources: list[_Source]) -> None:
    def update(change: Callable[[Recording, ReadOptions], Recording]) -> None:
        for source in sources:
            with naming(source.name):
                source.recording = change(source.recording, source.options)

    update(lambda recording, options: shifted(recording) if options.shift else recording)
    continuous = [each.recording for each in sources if each.recording.trial is None]
    end_ms = max((each.duration_ms or each.latest_ms for each in continuous), default=0)
    update(lambda recording, options: _in_trials(recording, options, end_ms))
    _check_options_were_used(sources)
    window = shared_window([source.recording for source in sources])
    update(lambda recording, options: _in_window(recording, options, *window))


def _with_neurons(recording: Recording, options: ReadOptions) -> Recording:
    """Number the neurons from 0 and count them, silent ones included."""
    wiring = wiring_of(recording.wiring, options)
    neuron, n_neurons = recording.neuron, recording.n_neurons
    if n_neurons is None:
        first = recording.first_neuron if options.first_neuron is None else options.first_neuron
        if len(neuron) and neuron.min() < first:
            raise InputError(f"It has a neuron {neuron.min()}, but the first is {first}.")
        n_seen = int(neuron.max()) + 1 - first if len(neuron) else 0
        check_limit(f"neurons (the highest id is {n_seen - 1 + first})", n_seen, MAX_NEURONS)
        n_neurons = options.n_neurons or (wiring.n_neurons if wiring else max(n_seen, 1))
        if n_seen > n_neurons:
            raise InputError(
                f"It has a neuron {n_seen - 1 + first}, but {n_neurons} neurons numbered from "
                f"{first} are expected (see {option('first_neuron')})."
            )
        neuron = neuron.astype(np.int64) - first if first else neuron
    elif options.n_neurons not in (None, n_neurons):
        raise InputError(f"It has {n_neurons} neurons, not {options.n_neurons}.")
    return replace(recording, neuron=neuron, n_neurons=n_neurons, wiring=wiring)


def _in_trials(recording: Recording, options: ReadOptions, end_ms: float) -> Recording:
    if recording.trial is not None:
        return recording
    if options.window_ms is not None:
        check_unit(recording, max(end_ms, options.window_ms))
        intervals = windows(options.window_ms, recording, end_ms, options.n_trials)
    elif options.intervals is not None:
        from .intervals import read_intervals

        intervals = read_intervals(options, recording.latest_ms)
        check_unit(recording, intervals.start_ms.max(initial=0))
    else:
        return recording
    return replace(cut(recording, intervals, options), consecutive=options.window_ms is not None)


def _in_window(
    recording: Recording, options: ReadOptions, shared_ms: float, origin: str
) -> Recording:
    check_unit(recording, options.duration_ms or recording.duration_ms or shared_ms)
    if options.duration_ms is not None:
        return replace(recording, duration_ms=options.duration_ms)
    return recording if recording.duration_ms else with_window(recording, shared_ms, origin)


def _check_options_were_used(sources: list[_Source]) -> None:
    """A cut or a column may fit only some of the sources, but must fit one."""
    first, recordings = sources[0], [source.recording for source in sources]
    asked = any(s.options.intervals is not None or s.options.window_ms for s in sources)
    if asked and not any(recording.was_cut for recording in recordings):
        raise InputError(f"{first.name}: It has trials already, and cannot be cut again.")
    columns = sorted({name for recording in recordings for name in recording.columns})
    for choice in (first.options.labels, first.options.stimulus_ids):
        if is_column(choice) and plain_name(choice) not in columns:
            raise InputError(
                f"{first.name}: {choice!r} is neither a file nor a column with a value per trial"
                + (f" ({', '.join(columns)})." if columns else ".")
            )


def _traces(recording: Recording, options: ReadOptions, first: Traces | None) -> Traces:
    assert recording.n_neurons is not None
    assert recording.duration_ms is not None
    if options.n_trials not in (None, recording.n_trials):
        raise InputError(f"It has {recording.n_trials} trials, not {options.n_trials}.")
    check_limit("trains (trials × neurons)", recording.n_trials * recording.n_neurons, MAX_TRAINS)
    stimulus_ids = stimulus_ids_of(recording, options.stimulus_ids)
    labels = labels_of(recording, options.labels, stimulus_ids, first)
    if recording.format == "raster" and np.ndim(labels) and len(labels) != recording.n_trials:
        raise InputError(f"There are {len(labels)} labels, but it was {recording.notes[0]}.")
    numbers_in_file = recording.first_trial + np.arange(recording.n_trials)
    traces = Traces.from_events(
        recording.trial_or_zero,
        recording.neuron,
        recording.time_ms,
        n_trials=recording.n_trials,
        n_neurons=recording.n_neurons,
        duration_ms=recording.duration_ms,
        labels=labels,
        stimulus_ids=numbers_in_file if stimulus_ids is None else stimulus_ids,
        wiring=recording.wiring,
    )
    traces = replace(traces, dt_ms=recording.dt_ms, consecutive=recording.consecutive)
    return replace(traces, stimulus_ids=None) if stimulus_ids is None else traces
