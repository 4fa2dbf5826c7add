"""Timing and peak memory, here or in a peer's own environment. Memory is read from Linux."""

import ctypes
import os
import pickle
import re
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

MAX_RUNS = 25
BUDGET_SECONDS = 1.0


@dataclass(frozen=True)
class Measurement:
    """A call's time, the most memory that it added to the process, and what it returned."""

    seconds: float
    peak_bytes: int
    result: Any
    finished: bool = True  # Otherwise it was stopped, and `seconds` is a lower bound.

    def times(self, factor: float) -> "Measurement":
        """The estimate for `factor` times the work. Say so in the peer's name."""
        return replace(self, seconds=self.seconds * factor)


@dataclass(frozen=True)
class Comparison:
    """One row of the table. A case that no peer can run has only the first two fields."""

    case: str
    ours: Measurement
    peer: str = ""
    theirs: Measurement | None = None
    agree: bool | None = None


def measure(function: Callable[..., Any], *arguments: Any, warm_up: bool = False) -> Measurement:
    """The median time of as many calls as fit in a second, and the first one's memory.

    With `warm_up`, a call that is not counted comes first, to compile or import.
    """
    if warm_up:
        function(*arguments)
    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before, times = _peak_bytes(), []
    while len(times) < MAX_RUNS and sum(times) < BUDGET_SECONDS:
        start = time.perf_counter()
        result = function(*arguments)
        times.append(time.perf_counter() - start)
        if len(times) == 1:
            added = _peak_bytes() - before
    return Measurement(statistics.median(times), added, result)


def measure_command(*arguments: object, **environment: str) -> Measurement:
    """One run of `lava-rsnn`, with the most memory that it and its workers held together.

    Pages that several of them map, such as libraries and cached spikes, count once.
    """
    import psutil  # The peers' environments, which import this module too, lack it.

    command = [sys.executable, "-m", "lava_rsnn", *map(str, arguments)]
    start, peak = time.perf_counter(), 0
    with tempfile.TemporaryFile() as output:
        process = psutil.Popen(command, env=os.environ | environment, stdout=output, stderr=output)
        while process.poll() is None:
            with suppress(psutil.Error):
                family = [process, *process.children(recursive=True)]
                peak = max(peak, sum(member.memory_full_info().pss for member in family))
                process.wait(timeout=min(0.5, time.perf_counter() - start))
        seconds = time.perf_counter() - start
        output.seek(0)
        printed = output.read().decode()
    if process.returncode:
        raise RuntimeError(printed)
    return Measurement(seconds, peak, printed)


def call_isolated(
    requirements: Sequence[str], function: Callable[..., Any], *arguments: Any
) -> Any:
    """Call a function of `benchmarks.peers` where only `requirements` are installed, through uv.

    The function does its own timing with `measure`, so that start-up is left out.
    """
    with tempfile.TemporaryDirectory() as folder:
        exchange = Path(folder, "call.pickle")
        exchange.write_bytes(pickle.dumps((function, arguments), protocol=4))
        command = ["uv", "run", "--quiet", "--isolated", "--no-project"]
        command += [f"--python={sys._base_executable}", *(f"--with={r}" for r in requirements)]
        command += ["python", "-m", "benchmarks.harness", str(exchange)]
        environment = os.environ | {"PYTHONPATH": str(Path(__file__).parents[1])}
        subprocess.run(command, check=True, cwd=folder, env=environment, stdout=sys.stderr)
        return pickle.loads(exchange.read_bytes())


def _peak_bytes() -> int:
    return 1024 * int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])


if __name__ == "__main__":
    exchange = Path(sys.argv[1])
    function, arguments = pickle.loads(exchange.read_bytes())
    exchange.write_bytes(pickle.dumps(function(*arguments), protocol=4))
