"""The third stage: a study's report, drawn from its results, traces and networks alone."""

import json
from contextlib import suppress
from pathlib import Path

from lava_rsnn.analysis import (
    LAYER_NAMES,
    Traces,
    layers_of,
    read_traces,
    tsne,
    wasserstein_distances,
)
from lava_rsnn.foundation.errors import SilentError
from lava_rsnn.foundation.progress import Track
from lava_rsnn.network.network import read_network
from lava_rsnn.study import paper
from lava_rsnn.study.results import Results, read_results

from . import study_figures, study_tables
from .comparison_tables import ensemble_table
from .layer_figure import layer_figure
from .page import render_page
from .representation_figures import embedding_figure, raster_figure


def study_files(folder: Path, track: Track) -> dict[str, bytes]:
    """The content of each file to be written, by its path within the study's folder."""
    results = read_results(folder / "results.json")
    ensembles = results.ensembles
    page = render_page(
        "study.html",
        results=results,
        answer=results.answer,
        tables=study_tables,
        figures=study_figures,
        ensembles=ensembles and ensemble_table(ensembles.choice, ensembles.networks),
        settings=json.dumps(results.settings, indent=1, ensure_ascii=False),
        portraits=_first_networks(folder, results),
    )
    return {"report.html": page.encode(errors="replace")}


def _first_networks(folder: Path, results: Results) -> dict:
    def stored(part: str) -> dict[str, Path]:
        paths = {
            t: folder / part / m / f"seed{results.seeds[0]}.h5" for m, t in results.titles.items()
        }
        return {title: path for title, path in paths.items() if path.is_file()}

    traces: dict[str, Traces] = {title: read_traces(p) for title, p in stored("traces").items()}
    networks = {title: read_network(path) for title, path in stored("networks").items()}
    layers = {}
    for title, each in traces.items():
        with suppress(SilentError):
            if each.wiring:
                layers[title] = layers_of(each)
    if not (layers and networks):
        return {}
    embeddings = {
        f"{title}, {layer}": tsne(wasserstein_distances(traces[title].select(neurons=each[layer])))
        for layer in paper.LAYERS
        for title, each in layers.items()
        if len(each[layer])
    }
    sizes = {
        t: ([len(each[n]) for n in LAYER_NAMES], each.connections) for t, each in layers.items()
    }
    return {
        "stimulus": results.data.compared[0],
        "parameters": study_figures.parameter_figure(networks),
        "layers": layer_figure(sizes),
        "rasters": raster_figure(traces),
        "embeddings": embedding_figure(embeddings, next(iter(traces.values())).labels),
        "diagrams": None,
        "barcodes": None,
    }
