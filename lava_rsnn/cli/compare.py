"""`lava-rsnn compare`."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from lava_rsnn import analysis
from lava_rsnn.analysis import CompareOptions, ReadOptions

from .flags import with_flags
from .terminal import note, print_table, say, track

if TYPE_CHECKING:
    from lava_rsnn.analysis import Comparison

MAX_ROWS_PRINTED = 45
MAX_PAIRS_BESIDE_GROUPS = 15


def _option(panel: str, placeholder: str, text: str, *flags: str) -> Any:
    return typer.Option(*flags, metavar=placeholder, help=text, rich_help_panel=panel)


_STATISTICS, _OUTPUT = "Statistics", "Output"
_GROUPS = _option(_STATISTICS, "A,A,B,B", "Each file's group. By default, its folder.")
_SEEDS = _option(_STATISTICS, "0,1,0,1", "Each file's seed, or none. By default as in a/seed0.h5.")
_JSON = _option(_OUTPUT, "", "Print one JSON object in place of the tables.", "--json")
_OUT = _option(_OUTPUT, "DIR", "Write report.html, JSON, CSV, figures/ and tables/ here.")
_OVERWRITE = _option(_OUTPUT, "", "Replace those files if they exist.", "--overwrite")


@with_flags(CompareOptions, ReadOptions)
def compare(
    files: Annotated[list[str], typer.Argument(help="Spikes, features or distance matrices.")],
    *,
    groups: Annotated[str | None, _GROUPS] = None,
    seeds: Annotated[str | None, _SEEDS] = None,
    as_json: Annotated[bool, _JSON] = False,
    out: Annotated[Path | None, _OUT] = None,
    overwrite: Annotated[bool, _OVERWRITE] = False,
    **options: Any,
) -> None:
    """Find out whether files represent the same stimuli alike, and where they differ."""
    from lava_rsnn.foundation.storage import check_folder
    from lava_rsnn.report.comparison_files import FILE_NAMES, write_comparison

    if out is not None:
        check_folder(out, overwrite, FILE_NAMES)
    comparison = analysis.compare(files, groups=groups, seeds=seeds, track=track, **options)
    if as_json:
        from lava_rsnn.report.comparison_records import results_json

        sys.stdout.write(results_json(comparison) + "\n")
    else:
        _print_summary(comparison)
    if out is not None:
        note(f"Report: {write_comparison(comparison, out, overwrite=overwrite, track=track)}")
    elif not as_json:
        note("Give --out DIR for a report with figures.")


def _print_summary(comparison: "Comparison") -> None:
    """The answer comes last, where a terminal leaves it in view."""
    from lava_rsnn.report import comparison_tables as tables

    say(tables.scope(comparison))
    for text in comparison.notes:
        say(f"Note: {text}.")
    frames = {
        "Sources": tables.sources_table(comparison),
        "What the distance sees": tables.reliability_table(comparison),
    }
    if not comparison.groups or len(comparison.pairs) <= MAX_PAIRS_BESIDE_GROUPS:
        frames["Pairs"] = tables.pairs_table(comparison)
        frames["Other measures"] = tables.variants_table(comparison)
    frames["Groups against seeds"] = tables.groups_table(comparison, brief=True)
    frames["Activity"] = tables.activity_table(comparison.groups)
    frames["Over time"] = tables.time_table(comparison)
    for title, frame in frames.items():
        cut = f": the first {MAX_ROWS_PRINTED}; --json and --out have all {len(frame)}"
        if len(frame):
            print_table(frame.head(MAX_ROWS_PRINTED), title + cut * (len(frame) > MAX_ROWS_PRINTED))
    if choice := comparison.ensemble:
        title = f"Ensembles, on {choice.n_test} held-out stimuli"
        print_table(tables.ensemble_table(choice, comparison.names), title)
    for paragraph in comparison.answer:
        say(f"\n{paragraph}")
