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
    paragraphs = _on_bottlenecks(results), _on_confound(results), _on_accuracy(results)
    return [paragraph for paragraph in paragraphs if paragraph]


def _on_bottlenecks(results: Results) -> str:
    cells = [
        each for each in results.divergences if (each.layer, each.way) == ("L3", "wasserstein")
    ]
    if not cells:
        return ""
    if len(results.seeds) < 3:
        return "It takes at least 3 repeats to tell learning rules apart from seeds."
    apart = [each.models for each in cells if differs(each.seeds)]
    alike = [each.models for each in cells if not differs(each.seeds)]
    sentences = [
        f"At the bottleneck, {_in_words(apart)}, by more than seeds do." * bool(apart),
        f"There is no evidence that {_in_words(alike)}." * bool(alike),
    ]
    return " ".join(sentences).strip()


def _in_words(pairs: list[tuple[str, str]]) -> str:
    """Such as "BPRSNN differs from MRSNN and HRSNN, and MRSNN from HRSNN"."""
    others: dict[str, list[str]] = {}
    for first, second in pairs:
        others.setdefault(TITLES[first], []).append(TITLES[second])
    clauses = [f"{first} from {' and '.join(rest)}" for first, rest in others.items()]
    return ", and ".join(clauses).replace(" from", " differs from", 1)


def _on_confound(results: Results) -> str:
    cells = [each for each in results.divergences if "bprsnn" in each.models]
    if results.settings["network"]["group_size"] == 1 or not any(differs(d.seeds) for d in cells):
        return ""
    return (
        "BPRSNN also lacks the others' winner-take-all, so its difference need not come from its "
        "learning rule. The setting network.group_size = 1 takes that away from all."
    )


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
    pairs = [pair for pair in PAIRS if set(pair) <= bottlenecks.keys()]
    both_ways = [rtd_barcodes(bottlenecks[a], bottlenecks[b]) for a, b in pairs]
    barcodes = {
        " against ".join(map(TITLES.__getitem__, pair[::order])): (
            bars[way].births,
            bars[way].deaths,
        )
        for way, order in enumerate([1, -1])
        for pair, bars in zip(pairs, both_ways, strict=True)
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
