"""Studies at the sizes of the paper's datasets, on generated files: `python -m benchmarks._scale`.

It needs 4 GB of temporary disk.
"""

import os
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from lava_rsnn import Recipe, load_dataset, train

from ._recordings import write_cifar10dvs, write_shd
from .harness import measure_command

SETTINGS = 'repeats = 1\nmodels = ["hrsnn", "mrsnn", "frozen", "input"]\nnetwork.neurons = 1000'


class _EpochDone(Exception):
    pass


def seconds_per_epoch(dataset) -> float:
    """From the start of BPRSNN's first epoch to its end."""
    times = []

    def one_epoch(epochs, description, total):
        if "epochs" not in description:
            yield from epochs
            return
        times.append(time.perf_counter())
        yield epochs[0]
        raise _EpochDone

    with suppress(_EpochDone):
        train("bprsnn", dataset, Recipe().changed({"network.neurons": 1000}), track=one_epoch)
    return time.perf_counter() - times[0]


def main(folder: Path) -> None:
    os.environ["LAVA_RSNN_CACHE"] = str(folder / "cache")
    (folder / "study.toml").write_text(SETTINGS)
    for name, write in ("shd", write_shd), ("cifar10dvs", write_cifar10dvs):
        write(folder / name)
        flags = "--dataset", name, "--data", folder / name, "--out", folder / f"{name}-study"
        study = measure_command("study", folder / "study.toml", *flags)
        dataset = load_dataset(name, path=folder / name)
        print(
            f"{name}: {study.seconds:.0f} s and {study.peak_bytes / 1e9:.2f} GB, with "
            f"{dataset.spikes.channel.nbytes / 1e9:.2f} GB of cached spikes; "
            f"an epoch of BPRSNN takes {seconds_per_epoch(dataset):.0f} s",
            flush=True,
        )


if __name__ == "__main__":
    with TemporaryDirectory() as temporary:
        main(Path(temporary))
