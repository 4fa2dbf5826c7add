"""The studies, tables and figures of docs/findings.md: `python -m benchmarks._findings DATA OUT`.

DATA holds the folders `fsdd` and `nmnist`. Each study goes to a folder of OUT, and resumes there.
"""

import sys
from pathlib import Path

import numpy as np
from scipy.stats import ttest_ind

from lava_rsnn import read_study, run_study
from lava_rsnn.cli.terminal import print_table, say, track
from lava_rsnn.report import study_figures, study_tables
from lava_rsnn.study.verdicts import in_points, pair_title

EXAMPLES = Path(__file__).parents[1] / "examples"
DATASETS = ("fsdd", "nmnist")
WITHOUT_BACKPROP = {"models": ["hrsnn", "mrsnn", "frozen"]}
VARIANTS = {
    "narrow": WITHOUT_BACKPROP | {"network.narrow": True, "sweep": {}},
    "heterogeneity": {
        "models": ["hrsnn"],
        "readout.windows": 1,
        "analysis.method_tests": False,
        "sweep": {
            "heterogeneity.kind": ["none", "neurons", "synapses", "both"],
            "heterogeneity.amount": [2],
        },
    },
    "main": {},
}


def run(data: Path, out: Path, name: str, variant: str):
    settings = read_study(EXAMPLES / f"{name}.toml", {"data.path": data / name} | VARIANTS[variant])
    return run_study(settings, out / f"{name}-{variant}", track=track)


def show(results) -> None:
    print_table(study_tables.accuracy_table(results))
    print_table(study_tables.layer_table(results))
    for way in "wasserstein", "t-SNE":
        print_table(study_tables.divergence_table(results, way))
    for table in study_tables.sweep_table, study_tables.lesion_table, study_tables.stability_table:
        print_table(table(results))
    for verdict in results.verdicts:
        say(f"{verdict.claim}: {verdict.finding}. {verdict.evidence}")
    for point in results.sweep:
        say(f"{point.setting} = {point.value}")
        for model, gap in point.hrsnn_minus.items():
            say(f"  HRSNN minus {model}: {in_points(gap):+.1f}")
        for each in point.divergences:
            say(f"  excess at {each.layer}, {pair_title(each.models)}: {each.seeds.excess:+.1f}")


def show_temporal_against_spatial(temporal, spatial) -> None:
    """RTD at L3 as a share of its chance level, which makes two datasets comparable."""
    for cells in zip(temporal.divergences, spatial.divergences, strict=True):
        if (cells[0].layer, cells[0].way) == ("L3", "wasserstein"):
            shares = [np.array(cell.same_seed) / cell.chance.level for cell in cells]
            low, high = ttest_ind(*shares, equal_var=False).confidence_interval()
            means = " against ".join(f"{share.mean():.2f}" for share in shares)
            say(f"{pair_title(cells[0].models)}: {means} ({low:+.2f} to {high:+.2f})")


def main(data: Path, out: Path) -> None:
    studies = {(name, kind): run(data, out, name, kind) for kind in VARIANTS for name in DATASETS}
    for (name, variant), results in studies.items():
        say(f"\n# {name}, {variant}")
        show(results)
    show_temporal_against_spatial(*(studies[name, "main"] for name in DATASETS))
    for name in DATASETS:
        results = studies[name, "main"]
        study_figures.sweep_figure(results, "network.neurons").savefig(out / f"{name}-neurons.png")
        study_figures.epoch_figure(results).savefig(out / f"{name}-epochs.png")


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
