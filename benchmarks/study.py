"""The default study from the command line, start to report, and that of `BENCHMARK_SPEECH`."""

import json
import os
from pathlib import Path
from tempfile import TemporaryDirectory

from .harness import Comparison, measure_command


def comparisons(quick):
    flags = ["--neurons", 100, "--repeats", 1] * quick
    with TemporaryDirectory() as folder:
        caches = {"NUMBA_CACHE_DIR": f"{folder}/numba", "LAVA_RSNN_CACHE": f"{folder}/data"}

        def study(out, *more):
            return measure_command("study", "--out", Path(folder, out), *flags, *more, **caches)

        def accuracy(out):
            return json.loads(Path(folder, out, "results.json").read_bytes())["accuracy"]

        yield Comparison("with nothing compiled or cached", study("cold"))
        warm = study("warm")
        yield Comparison("warm", warm)
        yield Comparison("again, with every job stored", study("warm"))
        on_lava = study("lava", "--backend", "lava")
        yield Comparison(
            "warm", warm, "--backend lava", on_lava, accuracy("warm") == accuracy("lava")
        )
        if not quick and (words := os.environ.get("BENCHMARK_SPEECH")):
            yield Comparison("speech", study("speech", "--dataset", "speech", "--data", words))
