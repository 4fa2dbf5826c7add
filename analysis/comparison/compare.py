"""Compare representations from start to end: read, align, measure, test and explain."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace
from math import comb
from typing import Any, get_args

import numpy as np
from scipy.spatial.distance import squareform

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.progress import Track, untracked

from ..distances.matrix import MEMORY_BYTES
from ..reading.files import is_path
from ..reading.options import ReadOptions
from ..reading.sources import read_contents
from ..statistics.similarity import cka_matrix, rsa_matrix
from ..traces.traces import Traces
from .alignment import Content, align
from .design import Design, design_of
from .divergences import group_divergences
from .ensembles import ensemble_size, ensemble_with_readouts
from .explanations import layer_divergences
from .options import ALL_NEURONS, TIMED_DISTANCES, CompareOptions, SpikeDistance
from .pairs import pairs_of
from .representations import represent
from .results import Comparison
from .time_course import time_course

BYTES_PER_DISTANCE = 24  # For each source: its matrix, its sorted edges and its CKA kernel.


def compare(
    sources: Sequence[Any] | Mapping[str, Any],
    *,
    groups: Sequence[str] | str | None = None,
    seeds: Sequence[Hashable] | str | None = None,
    track: Track = untracked,
    **settings: Any,
) -> Comparison:
    """Whether the sources represent the same stimuli alike, and if not, where they differ.

    Args:
        sources: Two or more paths, `Traces`, rasters (trial, step, neuron), features (stimulus,
            feature) or distance matrices, square or condensed; in a dict, to name them.
        groups: Each source's group. By default read from the paths, as is `seeds`.
        seeds: Each source's seed, where networks of different groups share one, or `"none"`.
        track: Shows progress.
        **settings: The fields of `CompareOptions` and of `ReadOptions`.

    Returns:
        The `answer` in words, and the RTD, chance level and tests of all `pairs` and `groups`.

    Examples:
        >>> rng = np.random.default_rng(0)
        >>> stimuli = rng.normal(size=(60, 3))
        >>> first, second = (stimuli @ rng.normal(size=(3, 20)) for _ in range(2))
        >>> compare({"first": first, "second": second}).pairs[0].chance.related
        True
    """
    reading = ReadOptions(**{n: settings.pop(n) for n in ReadOptions.model_fields if n in settings})
    options = CompareOptions(**settings)
    names = list(sources) if isinstance(sources, Mapping) else None
    sources = [sources] if is_path(sources) or isinstance(sources, Traces) else sources
    sources = list(sources.values() if isinstance(sources, Mapping) else sources)
    if len(sources) < 2:
        raise InputError(f"A comparison takes at least two files, not {len(sources)}.")
    selections = [each.units for each in reading.per_source(len(sources))]
    design = design_of(sources, names, groups, seeds, selections)
    contents = dict(zip(design.names, read_contents(sources, reading, design.names), strict=True))
    contents = _in_common_window(contents)
    shared = align(contents)
    stimuli = shared.take(shared.sample(options.max_stimuli, options.seed))
    options = _settled(options, list(contents.values()), len(stimuli))
    all_spikes = all(isinstance(content, Traces) for content in contents.values())
    size = ensemble_size(len(contents) if all_spikes else 0, stimuli, options.ensemble_size)

    representations = tuple(
        represent(name, contents[name], stimuli, options)
        for name in track(design.names, "Distances", len(design.names))
    )
    pairs = pairs_of(representations, stimuli, options, track)
    rtd = squareform([pair.rtd.value for pair in pairs])
    matrices = [each.filtration.matrix for each in representations]
    between_groups, over_time, ensemble = [], [], None
    if design.tested:
        between_groups = group_divergences(
            representations, design, stimuli, options, matrix=rtd, track=track
        )
    if options.slide_ms:
        origin_ms = reading.crop_ms[0] if reading.crop_ms else 0.0
        over_time = time_course(contents, representations, stimuli, options, origin_ms, track)
    if size:
        ensemble = ensemble_with_readouts(
            representations, stimuli, size, design.seeds, options.seed, track
        )
    notes = [f"{name}: {note}" for name, content in contents.items() for note in content.notes]
    notes += [*stimuli.notes, *_on_groups(design, contents, options)]
    return Comparison(
        design=design,
        options=options,
        stimuli=stimuli,
        n_shared=len(shared),
        representations=representations,
        rtd=rtd,
        cka=cka_matrix(matrices),
        rsa=rsa_matrix(matrices),
        pairs=pairs,
        groups=tuple(each for each in between_groups if each.unmatched),
        time_course=tuple(over_time),
        ensemble=ensemble,
        layers=layer_divergences(representations, options, track),
        notes=_merged(notes, design.names),
    )


def _in_common_window(contents: dict[str, Content]) -> dict[str, Content]:
    """A longer trial holds more spikes, so all are cut to the shortest."""
    spikes = {name: each for name, each in contents.items() if isinstance(each, Traces)}
    window_ms = min((each.duration_ms for each in spikes.values()), default=0)
    for name, traces in spikes.items():
        if not np.isclose(traces.duration_ms, window_ms):
            own_ms = traces.duration_ms
            note = f"cut from {own_ms:g} ms to the {window_ms:g} ms that every source has"
            contents[name] = replace(traces.crop(0, window_ms), notes=(*traces.notes, note))
    return contents


def _settled(options: CompareOptions, contents: list[Content], n_stimuli: int) -> CompareOptions:
    """Fill in the defaults that depend on the sources, and refuse what they cannot meet."""
    needed = BYTES_PER_DISTANCE * len(contents) * n_stimuli**2
    if needed > MEMORY_BYTES:
        raise InputError(
            f"{len(contents)} files of {n_stimuli:,} stimuli need about {needed / 1e9:,.0f} GB, "
            f"more than this machine has: subsample them with a lower {option('max_stimuli')}."
        )
    kinds = set(map(_kind, contents))
    if "spikes" not in kinds and (options.tau_ms or options.distance in get_args(SpikeDistance)):
        unused = option("tau_ms") if options.tau_ms else option("distance", options.distance)
        raise InputError(f"{unused} applies to spikes, and no source is spikes.")
    if kinds == {"distances"} and options.distance:
        raise InputError(f"{option('distance')} does not apply: every source is distances already.")
    all_graphs = all(getattr(content, "wiring", None) for content in contents)
    return options.with_values(
        layer=options.layer or ("L3" if all_graphs else ALL_NEURONS),
        distance=options.distance or (TIMED_DISTANCES[0] if "spikes" in kinds else "euclidean"),
        permutations=options.permutations_for(comb(len(contents), 2), n_stimuli),
    )


def _kind(content: Content) -> str:
    return "spikes" if isinstance(content, Traces) else content.kind


def _on_groups(
    design: Design, contents: Mapping[str, Content], options: CompareOptions
) -> list[str]:
    """Notes on groups that are not tested, or not as the others are."""
    kinds: dict[str, list[str]] = {}
    for group, content in zip(design.groups or (), contents.values(), strict=False):
        kinds.setdefault(group, []).append(_kind(content))
    notes = [
        f"the group {name} has one file, so it is in no test of groups"
        for name, own in kinds.items()
        if len(own) == 1
    ]
    for first, second in design.tested:
        if options.match and len({*kinds[first], *kinds[second]}) > 1:
            notes.append(
                f"{first} and {second} are tested unmatched, as their sources are of several "
                "kinds, which alone can make them differ"
            )
    return notes


def _merged(notes: list[str], names: Sequence[str]) -> tuple[str, ...]:
    """What holds for every source is said once."""
    prefix = f"{names[0]}: "
    first = [note.removeprefix(prefix) for note in notes if note.startswith(prefix)]
    common = [text for text in first if all(f"{name}: {text}" in notes for name in names)]
    said = {f"{name}: {text}" for name in names for text in common}
    return (*(f"every source: {text}" for text in common), *(n for n in notes if n not in said))
