"""The studies, tables and figures of docs/findings.md.

    python -m benchmarks._findings DATA OUT [STUDY ...]

DATA holds the folders `speech_commands`, `nmnist` and `fsdd`. Each study goes to a folder of OUT,
and resumes there. They share one store, so no network is trained twice.
"""

import json
import sys
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from scipy.stats import ttest_ind

from examples.adaptive_lif import model as adaptive_lif
from lava_rsnn import MODELS, BackpropModel, Learned, Results, Task, read_study, run_study
from lava_rsnn.cli.terminal import print_table, say, track
from lava_rsnn.report import study_figures, study_tables
from lava_rsnn.report.canvas import styled
from lava_rsnn.study.paper import headline

EXAMPLES = Path(__file__).parents[1] / "examples"
FOLDERS = {"speech": "speech_commands", "nmnist": "nmnist", "fsdd": "fsdd"}
PLAIN = {"sweep": {}, "analysis.method_tests": False}
STDP_ALONE = PLAIN | {"models": ["hrsnn", "mrsnn", "frozen"]}
PULLS = {"pulled": 3, "pulled-hard": 30, "pushed": -3}


def fit_with(model: str, changes: dict[str, object], task: Task) -> Learned:
    return MODELS[model].fit(replace(task, recipe=task.recipe.changed(changes)))


def tuned(dataset: str) -> tuple[str, dict, dict]:
    """Each model with the recipe that `_search` found best for it alone."""
    winners = json.loads((Path(__file__).parent / f"tuned/{dataset}.json").read_text("utf-8"))
    models = {model: partial(fit_with, model, changes) for model, changes in winners.items()}
    return dataset, PLAIN | {"models": []}, models


# Each study is an example file, changes to it, and further models.
STUDIES = {
    "speech": ("speech", {}, {}),
    "nmnist": ("nmnist", {}, {}),
    "fsdd": ("fsdd", PLAIN, {}),
    "speech-tuned": tuned("speech"),
    "nmnist-tuned": tuned("nmnist"),
    "backprop": (
        "speech",
        PLAIN | {"models": ["bprsnn", "slayer"]},
        {"adaptive": adaptive_lif},
    ),
    "pull": (
        "speech",
        PLAIN | {"models": ["hrsnn", "bprsnn"]},
        {name: BackpropModel(MODELS["hrsnn"], pull) for name, pull in PULLS.items()},
    ),
    "grid": (
        "speech",
        STDP_ALONE
        | {
            "network.neurons": 220,
            "grid": {
                "network.input_share": [0.1, 0.23, 1.0],
                "stdp.eta_plus.mean": [0.001, 0.003, 0.01, 0.03],
            },
        },
        {},
    ),
}


def run(data: Path, out: Path, name: str) -> Results:
    example, changes, models = STUDIES[name]
    settings = read_study(
        EXAMPLES / f"{example}.toml", {"data.path": data / FOLDERS[example]} | changes
    )
    for folder in out / "store", out / name:
        folder.mkdir(parents=True, exist_ok=True)
    if not (out / name / "store").exists():
        (out / name / "store").symlink_to("../store")
    return run_study(settings, out / name, models=models, track=track)


def show(results: Results) -> None:
    for table in (
        study_tables.accuracy_table,
        study_tables.gap_table,
        study_tables.headline_table,
        study_tables.activity_table,
        study_tables.membership_table,
        study_tables.lesion_table,
        study_tables.verdict_table,
    ):
        print_table(table(results))
    print_table(study_tables.divergence_table(results, "wasserstein"))
    print_table(study_tables.sweep_table(results, results.sweep + results.grid))


@styled()
def draw(results: Results, stem: Path) -> None:
    figures = {"grid": study_figures.grid_figure(results)} if results.grid else {}
    if results.sweep:
        figures["neurons"] = study_figures.sweep_figure(results, "network.neurons")
        figures["epochs"] = study_figures.epoch_figure(results)
    for name, figure in figures.items():
        figure.savefig(f"{stem}-{name}.png", dpi=130)


def show_temporal_against_spatial(temporal: Results, spatial: Results) -> None:
    """RTD at L3 as a share of its chance level, which makes two datasets comparable."""
    for cells in zip(headline(temporal), headline(spatial), strict=True):
        shares = [np.array(cell.same_seed) / cell.chance.level for cell in cells]
        low, high = ttest_ind(*shares, equal_var=False).confidence_interval()
        means = " against ".join(f"{share.mean():.2f}" for share in shares)
        pair = temporal.pair_title(cells[0].names)
        say(f"{pair}: {means} ({low:+.2f} to {high:+.2f})")


def main(data: str, out: str, *names: str) -> None:
    studies = {}
    for name in names or STUDIES:
        say(f"\n# {name}")
        studies[name] = run(Path(data), Path(out), name)
        show(studies[name])
        draw(studies[name], Path(out, STUDIES[name][0]))
    if {"speech", "nmnist"} <= set(studies):
        show_temporal_against_spatial(studies["speech"], studies["nmnist"])


if __name__ == "__main__":
    main(*sys.argv[1:])
