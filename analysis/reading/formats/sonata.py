"""SONATA spike reports: `spikes/<population>/timestamps` and `node_ids`, in ms unless stated."""

import h5py
import numpy as np

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.storage import read_dataset

from ..names import TIME_UNITS, choose
from ..options import Request
from ..recording import Recording, spike_list


def sonata_recording(file: h5py.File, request: Request) -> Recording:
    group = file["spikes"]
    if "timestamps" not in group:  # Early reports have no populations, and call nodes `gids`.
        populations = [name for name, each in group.items() if isinstance(each, h5py.Group)]
        wanted = request.use("population")
        group = group[choose("population", populations, wanted, option("population"))]
    nodes = read_dataset(group["node_ids" if "node_ids" in group else "gids"])
    times = read_dataset(group["timestamps"])
    if nodes.shape != times.shape:
        raise InputError(f"It has {nodes.size} node ids but {times.size} timestamps.")
    unit = np.asarray(group["timestamps"].attrs.get("units", "")).astype(str).item().casefold()
    if unit and unit not in TIME_UNITS:
        raise InputError(f"Its time unit {unit!r} is not one of s, ms, us and ns.")
    remarks = (f"read from {group.name}",)
    format = "SONATA spike report"
    return spike_list(
        format, nodes.ravel(), times.ravel(), TIME_UNITS.get(unit), request, remarks=remarks
    )
