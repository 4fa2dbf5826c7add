"""SONATA spike reports: `spikes/<population>/timestamps` and `node_ids`, in ms unless stated."""

import h5py
import numpy as np

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.storage import read_dataset

from ..names import choose
from ..options import ReadOptions
from ..recording import Recording
from ..units import to_ms


def sonata_recording(file: h5py.File, options: ReadOptions) -> Recording:
    group = file["spikes"]
    if "timestamps" not in group:  # Early reports have no populations, and call nodes `gids`.
        group = group[choose("population", group, options.population, option("population"))]
    nodes = read_dataset(group["node_ids" if "node_ids" in group else "gids"])
    times = read_dataset(group["timestamps"])
    if nodes.shape != times.shape:
        raise InputError(f"It has {nodes.size} node ids but {times.size} timestamps.")
    unit = np.asarray(group["timestamps"].attrs.get("units", "ms")).astype(str).item()
    return Recording(
        "SONATA spike report", nodes, to_ms(times, unit), notes=(f"read from {group.name}",)
    )
