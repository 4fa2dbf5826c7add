"""A study's report: the answer first, then the paper's tables and figures."""

import json

import numpy as np
from matplotlib.figure import Figure

from lava_rsnn.analysis import LAYER_NAMES, Filtration, persistence_diagrams, rtd_barcodes
from lava_rsnn.study.measuring import PAIRS
from lava_rsnn.study.results import Results
from lava_rsnn.study.verdicts import TITLES, differs
from lava_rsnn.study.views import COMPARED_LAYERS, HEADLINE, View, Views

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
    cells = [each for each in results.divergences if (each.layer, each.way) == HEADLINE]
    if not cells:
        return ""
    if len(results.seeds) < 3:
        return "It takes at least 3 repeats to tell learning rules apart from seeds."
    apart = [each.models for each in cells if differs(each.seeds)]
    alike = [each.models for each in cells if not differs(each.seeds)]
    sentences = [
        f"At the bottleneck, {_in_words(apart, 'and')} by more than seeds do." * bool(apart),
        f"There is no evidence that {_in_words(alike, 'or')}." * bool(alike),
    ]
    return " ".join(sentences).strip()


def _in_words(pairs: list[tuple[str, str]], joined_by: str) -> str:
    """Such as "BPRSNN differs from MRSNN and HRSNN, and MRSNN from HRSNN"."""
    others: dict[str, list[str]] = {}
    for first, second in pairs:
        others.setdefault(TITLES[first], []).append(TITLES[second])
    clauses = [f"{first} from " + f" {joined_by} ".join(rest) for first, rest in others.items()]
    return f", {joined_by} ".join(clauses).replace(" from", " differs from", 1)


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
    job = next(iter(first.values())).job
    layers = {
        TITLES[model]: ([len(view.layers[name]) for name in LAYER_NAMES], view.layers.connections)
        for model, view in first.items()
    }
    networks = {model: view.job.network() for model, view in shown.items()}
    rasters = {TITLES[model]: view.job.traces().select([0]) for model, view in shown.items()}
    embeddings = {
        f"{TITLES[model]}, {layer}": view.embeddings[layer]
        for layer in COMPARED_LAYERS
        for model, view in shown.items()
        if layer in view.embeddings
    }
    bottlenecks = {
        m: view.distances[HEADLINE] for m, view in shown.items() if HEADLINE in view.distances
    }
    return {
        "stimulus": job.dataset.ids[job.recorded[0]],
        "parameters": study_figures.parameter_figure(networks),
        "layers": layer_figure(layers),
        "rasters": raster_figure(rasters),
        "embeddings": embeddings and embedding_figure(embeddings, job.dataset.labels[job.recorded]),
        "diagrams": _diagrams(bottlenecks),
        "barcodes": _barcodes(bottlenecks),
    }


def _diagrams(bottlenecks: dict[str, Filtration]) -> Figure | None:
    diagrams = {
        TITLES[model]: persistence_diagrams(each.matrix) for model, each in bottlenecks.items()
    }
    return persistence_figure(diagrams, one_scale=True) if diagrams else None


def _barcodes(bottlenecks: dict[str, Filtration]) -> Figure | None:
    """A column for each pair, and a row for each direction."""
    there, back = {}, {}
    for a, b in PAIRS:
        if a in bottlenecks and b in bottlenecks:
            forward, backward = rtd_barcodes(bottlenecks[a], bottlenecks[b])
            there[f"{TITLES[a]} against {TITLES[b]}"] = forward.births, forward.deaths
            back[f"{TITLES[b]} against {TITLES[a]}"] = backward.births, backward.deaths
    return barcode_figure(there | back) if there else None
