"""The table of what the export costs, for docs/loihi.md: `python -m benchmarks._export STUDY...`.

Every network of each study is exported to Loihi 2 and to NIR, with the default options. Exits with
1 if a spike differs on Lava, or after the round trip through NIR.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from lava_rsnn import export_loihi, load_dataset, read_network, read_nir, write_nir
from lava_rsnn.cli.terminal import note, say

from .__main__ import print_row

COLUMNS = (
    "data|model|seeds|floating point|fixed point|with the readout refitted|worst seed, refitted"
    "|RTD (by chance)|cores"
)


def measure(path: Path) -> dict:
    network = read_network(path)
    dataset = load_dataset(network.data)
    fit = export_loihi(network, dataset)
    with TemporaryDirectory() as folder:
        write_nir(network, Path(folder, "graph.nir"))
        again = read_nir(Path(folder, "graph.nir"))
    test = dataset.spikes[dataset.test]
    before, after = (each.run(test).packed() for each in (network, again))
    accuracy = fit.accuracy
    note(f"{path}: {accuracy}, {fit.check}")
    return {
        "data": dataset.name,
        "model": network.model,
        "float": 100 * accuracy.floating_point,
        "fixed": 100 * accuracy.fixed_point,
        "refitted": 100 * accuracy.refitted,
        "rtd": fit.divergences[0].rtd.value,
        "chance": fit.divergences[0].chance.level,
        "cores": fit.cores,
        "lava": bool(fit.check and not fit.check.differing),
        "nir": all(map(np.array_equal, before, after)),
    }


def main(studies: list[str]) -> int:
    paths = [path for study in studies for path in sorted(Path(study).glob("networks/*/seed*.h5"))]
    if not paths:
        sys.exit(__doc__)
    table = pd.DataFrame(map(measure, paths))
    print_row(*COLUMNS.split("|"))
    print_row(*["---"] * len(COLUMNS.split("|")))
    for (data, model), seeds in table.groupby(["data", "model"], sort=False):
        mean = seeds.mean(numeric_only=True)
        accuracies = [f"{mean[name]:.1f}" for name in ("float", "fixed", "refitted")]
        worst = f"{(seeds['refitted'] - seeds['float']).min():+.1f}".replace("-", "−")
        rtd = f"{mean['rtd']:.1f} ({mean['chance']:.0f})"
        print_row(data, model, str(len(seeds)), *accuracies, worst, rtd, str(seeds["cores"].max()))
    say(
        f"\nOf {len(table)} networks, {table['lava'].sum()} matched the integer reference spike "
        f"for spike on Lava, and {table['nir'].sum()} fired the same spikes after NIR."
    )
    return int(not table[["lava", "nir"]].all(axis=None))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
