"""Our own times at a tenth of the usual size, at it, and at ten times it.

`python -m benchmarks._growth`. The usual size is 500 stimuli of 100 neurons at 20 Hz for 200 ms,
or a network of 500 neurons. Commands include start-up.
"""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import h5py
import numpy as np
import pandas as pd
import torch
from scipy.io import savemat

from lava_rsnn import Recipe, RSNNClassifier, load_dataset, read_network, rtd_loss, train
from lava_rsnn.analysis import DISTANCES, Traces, Wiring, matched, read_traces, rtd, tsne

from .__main__ import duration, print_row
from .harness import measure, measure_command


def other_formats(folder: Path, traces: Traces) -> dict[str, tuple[Path, dict]]:
    """The same spikes as labs have them, with the options that read each."""
    clock_ms, cut = traces.time_ms + 200 * traces.trial, {"window_ms": 200}
    savemat(
        folder / "spikes.mat",
        {"trial": traces.trial, "neuron": traces.neuron, "time_ms": traces.time_ms},
    )
    with h5py.File(folder / "units.nwb", "w") as file:
        file["units/spike_times"] = clock_ms[np.argsort(traces.neuron, kind="stable")] / 1000
        file["units/spike_times_index"] = np.bincount(traces.neuron).cumsum()
    (folder / "phy").mkdir()
    np.save(folder / "phy/spike_times", (30 * clock_ms).astype(np.uint64))
    np.save(folder / "phy/spike_clusters", traces.neuron)
    (folder / "phy/params.py").write_text("sample_rate = 30000")
    np.savetxt(folder / "pairs.txt", np.c_[clock_ms, traces.neuron], "%.3f %d")
    return {
        "MATLAB": (folder / "spikes.mat", {}),
        "NWB": (folder / "units.nwb", cut),
        "Phy": (folder / "phy", cut),
        "no header": (folder / "pairs.txt", cut | {"columns": "time_ms,neuron"}),
    }


def by_stimuli(folder: Path, count: int):
    rng = np.random.default_rng(count)
    rasters = rng.random((3, count, 200, 100), np.float32) < 0.02
    wiring = Wiring(rng.normal(size=(100, 100)), rng.random(100), rng.random(100))
    files = [folder / f"{i}.h5" for i in range(3)]
    for raster, file in zip(rasters, files, strict=True):
        traces = Traces.from_raster(raster, labels=np.arange(count) % 10, wiring=wiring)
        traces.save(file)
    np.save(folder / "raster.npy", rasters[0])
    table = {"trial": traces.trial, "neuron": traces.neuron, "time": traces.time_ms}
    pd.DataFrame(table).to_csv(folder / "table.csv", index=False)

    others = other_formats(folder, traces)

    yield "`Traces.save`", measure(traces.save, folder / "saved.h5")
    for name in "saved.h5", "raster.npy", "table.csv":
        yield f"`read_traces`, {Path(name).suffix}", measure(read_traces, folder / name)
    for name, (path, options) in others.items():
        yield f"`read_traces`, {name}", measure(partial(read_traces, path, **options), warm_up=True)
    for name, distance in DISTANCES.items():
        distance(traces.select(trials=range(5)))
        if name != "transport" or count <= 500:
            yield f"{name} distances", measure(distance, traces)
    matrices = [DISTANCES["state"](read_traces(file)) for file in files[:2]]
    yield "`rtd`", measure(rtd, *matrices, warm_up=True)
    features = [torch.randn(count, 64, requires_grad=True) for _ in range(2)]
    yield "`rtd_loss`, both ways", measure(lambda: rtd_loss(*features).backward(), warm_up=True)
    yield "`matched`, 3 sources", measure(matched, list(map(read_traces, files)), [0], warm_up=True)
    classifier = RSNNClassifier(recipe={"network.neurons": 200})
    yield "`RSNNClassifier.fit`", measure(classifier.fit, rasters[0], traces.labels, warm_up=True)
    yield "`RSNNClassifier.predict`", measure(classifier.predict, rasters[1])
    yield "`tsne`", measure(tsne, matrices[0], 0)
    yield "`lava-rsnn info`", measure_command("info", files[0])
    yield "`lava-rsnn layers`", measure_command("layers", files[0])
    flags = "--layer", "all", "--out", folder / "report"
    yield (
        "`lava-rsnn compare`, 3 files, with the report",
        measure_command("compare", *files, *flags),
    )
    yield "`lava-rsnn compare`, 7 windows", measure_command("compare", *files[:2], "--slide", 50)
    groups = "--groups", "a,a,a,b,b,b", "--seeds", "none"
    yield "`lava-rsnn compare`, 2 groups of 3", measure_command("compare", *files, *files, *groups)


def by_neurons(folder: Path, count: int):
    digits, recipe = load_dataset(), Recipe().changed({"network.neurons": count})
    trained = measure(train, "hrsnn", digits, recipe)
    network = trained.result.network
    yield "`train`, HRSNN on the digits", trained
    yield "`Network.record`", measure(network.record, digits)
    yield "`Network.layers`", measure(network.layers)
    yield "`Network.save`", measure(network.save, folder / "network.h5")
    yield "`read_network`", measure(read_network, folder / "network.h5")


if __name__ == "__main__":
    for grown, timings in ("stimuli", by_stimuli), ("neurons", by_neurons):
        rows = {}
        for count in 50, 500, 5000:
            with TemporaryDirectory() as temporary:
                for name, measured in timings(Path(temporary), count):
                    rows.setdefault(name, []).append(duration(measured))
        print()
        print_row(grown, "50", "500", "5,000")
        print_row(*["---"] * 4)
        for name, cells in rows.items():
            print_row(name, *cells, *["not run"] * (3 - len(cells)))
