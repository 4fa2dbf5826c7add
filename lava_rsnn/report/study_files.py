"""The third stage: a study's report, drawn from its results, traces and networks alone."""

import json
import re
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from lava_rsnn.analysis import (
    Filtration,
    layers_of,
    persistence_diagrams,
    read_traces,
    rtd_barcodes,
    tsne,
    wasserstein_distances,
)
from lava_rsnn.foundation.errors import SilentError
from lava_rsnn.foundation.progress import Track
from lava_rsnn.foundation.threads import thread_map
from lava_rsnn.network.network import read_network
from lava_rsnn.plot.findings import headline
from lava_rsnn.study import paper
from lava_rsnn.study.results import Results, read_results

from . import study_figures, study_tables
from .comparison_figures import MAX_PAIRS_EXPLAINED
from .page import render_files


def study_files(folder: Path, track: Track) -> dict[str, bytes]:
    """The content of each file to be written, by its path within the study's folder."""
    results = read_results(folder / "results.json")
    swept = dict.fromkeys(setting for point in results.sweep for setting in point.changes)
    stems = [re.sub(r"[^a-z0-9]+", "-", setting.lower())[:60].strip("-") for setting in swept]
    return render_files(
        "study.html",
        results=results,
        paper=paper,
        headline=headline(results),
        tables=study_tables,
        figures=study_figures,
        sweeps={
            setting: f"sweep-{stem}" + f"-{index}" * (stems.count(stem) > 1)
            for index, (setting, stem) in enumerate(zip(swept, stems, strict=True), 1)
        },
        settings=json.dumps(results.settings, indent=1, ensure_ascii=False),
        **_first_repeat(folder, results, track),
    )


def _first_repeat(folder: Path, results: Results, track: Track) -> dict[str, Any]:
    """What goes into the figures of each model's first network, as far as its files are there."""

    def stored(part: str) -> dict[str, Path]:
        paths = {m: folder / part / m / f"seed{results.seeds[0]}.h5" for m in results.models}
        return {model: path for model, path in paths.items() if path.is_file()}

    titles, layers = results.titles, {}
    traces = {model: read_traces(path) for model, path in stored("traces").items()}
    for model, each in traces.items():
        with suppress(SilentError):
            if each.wiring and each.wiring.weights.nnz:
                layers[model] = layers_of(each)

    @cache
    def seen(model: str, layer: str) -> Filtration | None:
        with suppress(SilentError):
            if layer == "all" and model in traces:
                return Filtration(wasserstein_distances(traces[model]))
            if model in layers and len(neurons := layers[model][layer]):
                return Filtration(wasserstein_distances(traces[model].select(neurons=neurons)))
        return None

    views = [(model, layer) for layer in paper.LAYERS for model in layers]
    views += [(model, "all") for model, each in traces.items() if not each.wiring]
    found = {
        (f"{titles[model]}, {layer}", layer): filtration
        for model, layer in track(views, "Drawing", len(views))
        if (filtration := seen(model, layer))
    }
    points = thread_map(lambda each: tsne(each.matrix), found.values())
    barcodes = {}
    for pair in sorted(headline(results), key=lambda pair: -pair.relative)[:MAX_PAIRS_EXPLAINED]:
        first, second = (seen(model, pair.layer) for model in pair.names)
        if first and second:
            barcodes[tuple(titles[model] for model in pair.names)] = rtd_barcodes(first, second)
    return {
        "networks": {model: read_network(path) for model, path in stored("networks").items()},
        "layers": {titles[model]: each for model, each in layers.items()},
        "rasters": {titles[model]: each for model, each in traces.items()},
        "labels": next((each.labels for each in traces.values()), None),
        "points": {title: each for (title, _), each in zip(found, points, strict=True)},
        "diagrams": {
            title: persistence_diagrams(each)
            for (title, layer), each in found.items()
            if layer not in paper.LAYERS[1:]
        },
        "barcodes": barcodes,
    }
