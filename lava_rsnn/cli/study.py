"""`lava-rsnn study`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .flags import DATA_SPELLINGS, with_flags
from .terminal import note, print_table, say, track

if TYPE_CHECKING:
    from lava_rsnn.study.results import Results


_OUT = typer.Option(metavar="DIR", help="Results, and work to resume.")


@with_flags(also=DATA_SPELLINGS)
def study(
    file: Annotated[
        Path | None, typer.Argument(metavar="[STUDY.toml]", help="Settings. Flags override them.")
    ] = None,
    dataset: Annotated[
        str | None,
        typer.Option(
            metavar="NAME", help="digits (default), speech, fsdd, nmnist, shd, cifar10dvs, spikes."
        ),
    ] = None,
    data: Annotated[
        Path | None, typer.Option(help="The dataset's folder, or your file of labelled spikes.")
    ] = None,
    neurons: Annotated[int | None, typer.Option(metavar="N", help="500 by default.")] = None,
    repeats: Annotated[int | None, typer.Option(metavar="K", help="3 by default.")] = None,
    seed: Annotated[int | None, typer.Option(metavar="S", help="The first repeat's seed.")] = None,
    backend: Annotated[str | None, typer.Option(metavar="NAME", help="cpu, lava or cuda.")] = None,
    workers: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="Jobs at once. By default, one a core.")
    ] = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Run the jobs on this Dask scheduler.")
    ] = None,
    out: Annotated[Path, _OUT] = Path("results"),
) -> None:
    """Train HRSNN, MRSNN, BPRSNN and the controls, and compare their representations."""
    from lava_rsnn.study.settings import read_study

    flags = {
        "data.name": dataset or ("spikes" if data and data.is_file() else None),
        "data.path": data,
        "network.neurons": neurons,
        "repeats": repeats,
        "seed": seed,
        "backend": backend,
    }
    settings = read_study(file, {name: value for name, value in flags.items() if value is not None})

    from lava_rsnn.experiment import run_study
    from lava_rsnn.processes import LAVA_INSTALL, has_lava
    from lava_rsnn.study import paper

    if paper.FOLLOWED in settings.models and not has_lava():
        note(f"Without Lava, BPRSNN trains without its SLAYER wrapper. To add it: {LAVA_INSTALL}")
    _print_summary(run_study(settings, out, workers=workers, scheduler=scheduler, track=track))
    note(f"Report: {out / 'report.html'}")


def _print_summary(results: "Results") -> None:
    """The answer comes last, where a terminal leaves it in view."""
    from lava_rsnn.report import study_tables
    from lava_rsnn.study import paper

    for text in results.data.notes:
        say(f"{results.data.name}: {text}.")
    print_table(study_tables.accuracy_table(results).drop(columns="readout"), "Accuracy")
    if pairs := paper.headline(results):
        matched = " at equal activity" * any(each.code for each in pairs)
        title = f"RTD of the van Rossum distances at L3{matched}, N = {len(results.data.compared)}"
        print_table(study_tables.headline_table(results, brief=True), title)
        say("The last column is the paper's RTD: same seed, with activity as it is.")
    if results.verdicts:
        verdicts = study_tables.verdict_table(results).drop(columns="evidence")
        print_table(verdicts, "The paper's claims; the report has the evidence")
    for paragraph in results.answer:
        say(f"\n{paragraph}")
