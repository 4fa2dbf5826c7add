"""The network file: HDF5, with one flat array for each parameter."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import asdict, fields
from typing import Any

import numpy as np
from scipy import sparse

from lava_rsnn.analysis import read_traces
from lava_rsnn.datasets.settings import DataSettings
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.storage import read_arrays, write_arrays
from lava_rsnn.processes import PER_SYNAPSE, STDP, Circuit, Competition, Neurons, Plasticity

from .readout import Readout, restored_input_step, restored_readout, stored_readout

KIND = "network"
FORMAT_VERSION = 2
_SHD_CLASSES = 20


def write_network_file(network: Mapping[str, Any], path: str | os.PathLike[str]) -> None:
    """Store the fields of a `Network`."""
    circuit, plasticity = network["circuit"], network["plasticity"]
    arrays, attributes = stored_readout(
        network["decoder"], network["readout"], network["input_dt_ms"]
    )
    arrays |= asdict(circuit.neurons) | {
        "synapse_start": circuit.weights.indptr,
        "synapse_target": circuit.targets,
        "synapse_weight": circuit.weights.data,
        "synapse_delay_ms": circuit.delays_ms,
    }
    attributes |= asdict(circuit.competition) | {"model": network["model"], "dt_ms": circuit.dt_ms}
    if plasticity:
        arrays |= {name: getattr(plasticity.rule, name) for name in PER_SYNAPSE}
        arrays |= {"plastic_synapses": plasticity.synapses}
        attributes |= {"pairing": plasticity.rule.pairing, "normalise": plasticity.normalise}
    if network["data"]:
        attributes |= {"data": network["data"].model_dump_json(exclude_unset=True)}
    write_arrays(path, KIND, FORMAT_VERSION, arrays, attributes)


def read_network_file(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The fields of a `Network`."""
    arrays, attributes = read_arrays(path, KIND, FORMAT_VERSION)
    try:
        return _network(arrays | attributes)
    except (KeyError, ValueError) as error:
        raise InputError(f"{path}: This network file is damaged ({error}).") from error


def _network(stored: dict) -> dict[str, Any]:
    neurons = Neurons(*(stored[field.name] for field in fields(Neurons)))
    weights = sparse.csc_array(
        (stored["synapse_weight"], stored["synapse_target"], stored["synapse_start"]),
        shape=(len(neurons), len(stored["synapse_start"]) - 1),
    )
    weights.check_format()
    competition = Competition(stored["group_size"], stored["n_competing"])
    plasticity = None
    if "plastic_synapses" in stored:
        rule = STDP(**{name: stored[name] for name in (*PER_SYNAPSE, "pairing")})
        plasticity = Plasticity(stored["plastic_synapses"], rule, stored["normalise"])
    decoder, readout = restored_readout(stored)
    data = DataSettings.model_validate_json(stored["data"]) if "data" in stored else None
    delays_ms = stored.get("synapse_delay_ms")
    return {
        "model": stored["model"],
        "circuit": Circuit(neurons, weights, competition, stored["dt_ms"], delays_ms),
        "decoder": decoder,
        "readout": _with_known_classes(readout, data) if readout.text_order and data else readout,
        "plasticity": plasticity,
        "data": data,
        "input_dt_ms": restored_input_step(stored),
    }


def _with_known_classes(readout: Readout, data: DataSettings) -> Readout:
    """Version 1 does not store the classes, but its data may tell them."""
    with suppress(InputError):
        if data.name == "shd":
            return readout.named(range(_SHD_CLASSES))
        if data.name in ("digits", "fsdd", "nmnist"):
            return readout.named(range(10))
        if data.name == "spikes":
            return readout.named(np.asarray(read_traces(data.path, **data.reading).labels))
    return readout
