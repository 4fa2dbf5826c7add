"""A study's report: the answer first, then the paper's tables and figures."""

import json

import numpy as np

from lava_rsnn.analysis import LAYER_NAMES, persistence_diagrams, rtd_barcodes, thread_map
from lava_rsnn.study.measuring import PAIRS
from lava_rsnn.study.results import Results
from lava_rsnn.study.verdicts import TITLES, differs
from lava_rsnn.study.views import View, Views

from . import study_figures, study_tables
from .comparison_tables import ensemble_table
from .divergence_figures import barcode_figure
from .layer_figure import layer_figure
from .page import render_page
from .representation_figures import embedding_figure, persistence_figure, raster_figure


def study_page(results: Results, views: Views) -> str:
    first = {model: repeats[0] for model, repeats in views.items()}
    ensembles = results.ensembles
    return render_page(
        "study.html",
        results=results,
        answer=answer(results),
        tables=study_tables,
        figures=study_figures,
        ensembles=ensembles and ensemble_table(ensembles.choice, ensembles.networks),
        settings=json.dumps(results.settings, indent=1, ensure_ascii=False),
        portraits=_portraits(first) if first else {},
    )


def answer(results: Results) -> list[str]:
    """The main findings in plain words, a paragraph each."""
    return [
        paragraph for paragraph in (_on_bottlenecks(results), _on_accuracy(results)) if paragraph
    ]


def _on_bottlenecks(results: Results) -> str:
    cells = [
        each for each in results.divergences if (each.layer, each.way) == ("L3", "wasserstein")
    ]
    if not cells:
        return ""
    if len(results.seeds) < 3:
        return "It takes at least 3 repeats to tell learning rules apart from seeds."
    named = [
        (differs(each.seeds), " and ".join(map(TITLES.__getitem__, each.models))) for each in cells
    ]
    apart, alike = ([name for found, name in named if found == wanted] for wanted in (True, False))
    if not apart:
        return "At the bottleneck, no two models were shown to differ by more than their seeds do."
    text = f"At the bottleneck, these differ by more than their seeds do: {'; '.join(apart)}."
    return text + f" No such difference was shown for {'; '.join(alike)}." * bool(alike)


def _on_accuracy(results: Results) -> str:
    ranked = sorted(results.accuracy.items(), key=lambda item: -np.mean(item[1]))
    listed = ", ".join(f"{TITLES[model]} {np.mean(values):.1%}" for model, values in ranked)
    n_test = len(results.data.test)
    return (
        f"Accuracy on {n_test:,} held-out stimuli, each worth {100 / n_test:.2f} points: {listed}."
    )


def _portraits(first: dict[str, View]) -> dict:
    """Figures of each model's first network. The control joins in where there is room."""
    shown = {model: view for model, view in first.items() if model != "frozen"} or first
    titled = {TITLES[model]: view for model, view in shown.items()}
    bottlenecks = {
        model: view.distances["L3", "wasserstein"]
        for model, view in shown.items()
        if ("L3", "wasserstein") in view.distances
    }
    barcodes = {
        f"{TITLES[a]} against {TITLES[b]}": (bars.births, bars.deaths)
        for pair in PAIRS
        if set(pair) <= bottlenecks.keys()
        for (a, b), bars in zip(
            [pair], rtd_barcodes(*map(bottlenecks.__getitem__, pair)), strict=False
        )
    }
    diagrams = thread_map(persistence_diagrams, [each.matrix for each in bottlenecks.values()])
    embeddings = {
        f"{title}, {layer}": view.embeddings[layer]
        for layer in ("L3", "L5")
        for title, view in titled.items()
        if layer in view.embeddings
    }
    job = next(iter(first.values())).job
    layers = {
        TITLES[model]: ([len(view.layers[name]) for name in LAYER_NAMES], view.layers.connections)
        for model, view in first.items()
    }
    return {
        "stimulus": job.dataset.ids[job.recorded[0]],
        "parameters": study_figures.parameter_figure(
            {m: v.job.network() for m, v in shown.items()}
        ),
        "layers": layer_figure(layers),
        "rasters": raster_figure({t: view.job.traces().select([0]) for t, view in titled.items()}),
        "embeddings": embeddings and embedding_figure(embeddings, job.dataset.labels[job.recorded]),
        "diagrams": diagrams
        and persistence_figure(
            dict(zip(map(TITLES.__getitem__, bottlenecks), diagrams, strict=True)), True
        ),
        "barcodes": barcodes and barcode_figure(barcodes),
    }
