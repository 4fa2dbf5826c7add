"""Run the stages, and print one Markdown table. Exits with 1 if any answers disagree."""

import argparse
import importlib
import os
import platform
import sys
from pathlib import Path

import numba

from .harness import Comparison, Measurement

COLUMNS = "stage|case|ours|peer|peer's time|ratio|our memory|peer's memory|answers agree"


def main() -> int:
    modules = sorted(Path(__file__).parent.glob("[a-z]*.py"))
    stages = [path.stem for path in modules if "\ndef comparisons(" in path.read_text("utf-8")]
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("stages", nargs="*", metavar="STAGE", help=f"any of {', '.join(stages)}")
    parser.add_argument("--quick", action="store_true", help="small inputs only")
    options = parser.parse_args()
    for unknown in set(options.stages) - set(stages):
        parser.error(f"there is no stage {unknown}: choose from {', '.join(stages)}")

    threads = numba.config.NUMBA_NUM_THREADS
    for variable in ("NUMBA_NUM_THREADS", "OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        os.environ[variable] = str(threads)
    print(f"{platform.platform()}, Python {platform.python_version()}, {threads} threads.")
    print("Memory is the most that a call adds to its process, which holds the inputs.\n")
    print_row(*COLUMNS.split("|"))
    print_row(*["---"] * len(COLUMNS.split("|")))
    all_agree = True
    for stage in options.stages or stages:
        for comparison in importlib.import_module(f"benchmarks.{stage}").comparisons(options.quick):
            print_row(stage, *cells(comparison))
            all_agree &= comparison.agree is None or bool(comparison.agree)
    return 0 if all_agree else 1


def cells(row: Comparison) -> list[str]:
    ours, theirs = row.ours, row.theirs
    if theirs is None:
        return [row.case, duration(ours), "", "", "", memory(ours), "", ""]
    bound = "" if theirs.finished else "over "
    ratio = f"{bound}{figure(theirs.seconds / ours.seconds)}×"
    agree = "" if row.agree is None else "yes" if row.agree else "**NO**"
    times = [duration(ours), row.peer, bound + duration(theirs), ratio]
    return [row.case, *times, memory(ours), memory(theirs), agree]


def duration(measured: Measurement) -> str:
    seconds = measured.seconds
    return f"{figure(seconds * 1000)} ms" if seconds < 1 else f"{figure(seconds)} s"


def memory(measured: Measurement) -> str:
    return f"{measured.peak_bytes / 1e6:,.0f} MB" if measured.finished else ""


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def print_row(*texts: str) -> None:
    print("|", " | ".join(texts), "|", flush=True)


if __name__ == "__main__":
    sys.exit(main())
