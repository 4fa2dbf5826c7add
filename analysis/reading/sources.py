"""One way in for every format: read, number, choose units, cut, settle the window, then label."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.limits import MAX_TRAINS, check_limit

from ..traces.measurements import Measurements
from ..traces.traces import PER_TRIAL, Traces
from .dispatch import read_content
from .files import is_path, naming
from .labels import is_column, per_trial_values
from .names import plain_name
from .numbering import with_first_trial, with_last_trial, with_neurons
from .options import ReadOptions, Request, check_used
from .recording import Content, Matrix, Recording
from .selection import with_chosen_units
from .weights import wiring_of
from .window import in_trials, in_window, is_to_be_cut, shared_window, shifted


def read_traces(source: Any, **options: Any) -> Traces:
    """Spikes from a file or folder in any supported format, or from objects in memory.

    Args:
        source: A path; or a raster, a data frame, a list of trains, or a Neo or pynapple object.
        **options: The fields of `ReadOptions`.

    Returns:
        The spikes. Their `notes` say what was assumed or left out.

    Examples:
        >>> read_traces([[10, 20], [30]], duration_ms=100)
        Traces(2 trials, 1 neurons, 100 ms, 3 spikes)
    """
    (content,) = read_sources([source], ReadOptions(**options))
    if not isinstance(content, Traces):
        raise InputError(
            f"{source_name(source, 0)}: This array is a distance matrix; "
            f"if it is a raster, give its {option('axes')}."
        )
    return content


def read_sources(
    sources: Sequence[Any], options: ReadOptions | None = None, names: Sequence[str] | None = None
) -> list[Traces | np.ndarray]:
    """As `read_contents`, but `Traces` or a bare square matrix of distances for each source."""
    found = [result for result, _ in read_described(sources, options, names, "spikes")]
    return [each if isinstance(each, Traces) else each.values for each in found]


def read_contents(
    sources: Sequence[Any], options: ReadOptions | None = None, names: Sequence[str] | None = None
) -> list[Traces | Measurements]:
    """Read sources that are to be compared with one another.

    Args:
        sources: Whatever `read_traces` takes, features of shape (stimulus, feature), or distances.
        options: How to read them. Each option that is given must apply to at least one source.
        names: What to call each source in messages, where it is not a path.

    Returns:
        `Traces` or `Measurements` for each, whose `notes` say what was assumed or left out.
        Sources that state no window get the same one, and tables share one numbering of trials.
    """
    return [result for result, _ in read_described(sources, options, names, "anything")]


def source_name(source: Any, index: int, names: Sequence[str] | None = None) -> str:
    if is_path(source):
        return str(source)
    return names[index] if names else f"source {index + 1}"


@dataclass(eq=False)
class _Reading:
    name: str
    request: Request
    content: Any


def read_described(
    sources: Sequence[Any],
    options: ReadOptions | None,
    names: Sequence[str] | None,
    wants: Literal["spikes", "anything"],
) -> list[tuple[Traces | Measurements, Content]]:
    """Each source, with the content that says how it was understood."""
    options = options or ReadOptions()
    once = {name for name, value in options if len(sources) > 1 and not isinstance(value, list)}
    read = []
    for index, own in enumerate(options.per_source(len(sources))):
        name, request = (
            source_name(sources[index], index, names),
            Request(own, wants, frozenset(once)),
        )
        with naming(name):
            read.append(_Reading(name, request, read_content(sources[index], request)))
    _settle([source for source in read if isinstance(source.content, Recording)], options)

    labelled: list[dict[str, Any]] = []
    for source in read:
        with naming(source.name):
            if (count := source.request.use("n_trials")) not in (None, source.content.n_trials):
                raise InputError(f"It has {source.content.n_trials} trials, not {count}.")
            labelled.append(per_trial_values(source.content, source.request, [*labelled, {}][0]))
            if (ids := labelled[-1]["stimulus_ids"]) is not None and ids.dtype.kind == "U":
                source.content = source.content.without(ids.ravel() == "", "have no stimulus id")
    all_names = [*dict.fromkeys(source.name for source in read)]
    with naming(", ".join(all_names if len(all_names) <= 3 else [*all_names[:3], "…"])):
        _check_columns_exist(read, options)
        check_used([source.request for source in read])
    _keep_in_step(read, labelled)
    return [(_result(s, values), s.content) for s, values in zip(read, labelled, strict=True)]


def _settle(sources: list[_Reading], options: ReadOptions) -> None:
    def update(change: Callable[..., Recording], chosen: list[_Reading], *shared: Any) -> None:
        for source in chosen:
            with naming(source.name):
                source.content = change(source.content, source.request, *shared)

    def contents(chosen: list[_Reading]) -> list[Recording]:
        return [source.content for source in chosen]

    update(_with_wiring, sources)
    update(with_neurons, sources)
    update(with_first_trial, sources, contents(sources))
    update(with_last_trial, sources, contents(sources))
    update(with_chosen_units, sources)
    update(shifted, sources)
    to_cut = [source for source in sources if is_to_be_cut(source.content, source.request)]
    lengths_ms = [(each.duration_ms or each.latest_ms) - each.start_ms for each in contents(to_cut)]
    update(in_trials, to_cut, max(lengths_ms, default=0))
    whole = [source for source in sources if source not in to_cut]
    update(in_window, whole, *shared_window(contents(whole if options.crop_ms else sources)))


def _with_wiring(recording: Recording, request: Request) -> Recording:
    """Weights from another file do not say which of these neurons fire."""
    wiring = wiring_of(recording.wiring, request)
    return replace(recording, wiring=wiring and replace(wiring, live=None))


def _check_columns_exist(sources: list[_Reading], options: ReadOptions) -> None:
    columns = sorted({name for source in sources for name in source.content.trial_columns})
    listed = f" ({', '.join(columns)})." if columns else "."
    for choice in (getattr(options, name) for name in PER_TRIAL):
        if is_column(choice) and plain_name(choice) not in columns:
            raise InputError(
                f"{choice!r} is neither a file nor a column with a value per trial{listed}"
            )
    if options.align and not any(source.request.used.get("align") for source in sources):
        raise InputError(
            f"{option('align')} needs a column {options.align!r} of the trials{listed}"
        )


def _keep_in_step(sources: list[_Reading], labelled: list[dict[str, Any]]) -> None:
    """Sources that will be matched by position all lose the trials that any of them does.

    If none has ids, the trials that stay keep their row numbers as ids.
    """
    have_ids = [values["stimulus_ids"] is not None for values in labelled]
    if all(have_ids) or len({source.content.n_trials for source in sources}) > 1:
        return
    if not (kept := np.all([source.content.kept for source in sources], axis=0)).all():
        for source, values in zip(sources, labelled, strict=True):
            with naming(source.name):
                source.content = source.content.without(~kept, "another source lacks")
            if not any(have_ids):
                values["stimulus_ids"] = np.arange(len(kept))


def _result(source: _Reading, per_trial: dict[str, Any]) -> Traces | Measurements:
    content = source.content
    result: Traces | Measurements
    with naming(source.name):
        if isinstance(content, Matrix):
            result = Measurements(content.kind, content.values)
        else:
            check_limit(
                "trains (trials × neurons)", content.n_trials * content.n_neurons, MAX_TRAINS
            )
            result = Traces.from_events(
                content.trial_or_zero,
                content.neuron,
                content.time_ms,
                n_trials=content.n_trials,
                n_neurons=content.n_neurons,
                duration_ms=content.duration_ms,
                wiring=content.wiring,
            )
            result = replace(result, dt_ms=content.dt_ms, consecutive=content.consecutive)
        notes = dict.fromkeys([*content.notes, *source.request.overruled()])
        result = replace(result, notes=tuple(notes), **per_trial)
        return result if content.left_out is None else result.select(content.kept)
