"""The network file: HDF5, with one flat array for each parameter."""

import os
from dataclasses import asdict, fields

from scipy import sparse

from lava_rsnn.datasets.settings import DataSettings
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.storage import read_arrays, write_arrays
from lava_rsnn.processes import PER_SYNAPSE, STDP, Circuit, Competition, Neurons, Plasticity

from .network import Network
from .readout import restored_readout, stored_readout

KIND = "network"
FORMAT_VERSION = 1


def write_network(network: Network, path: str | os.PathLike[str]) -> None:
    circuit, plasticity = network.circuit, network.plasticity
    arrays, attributes = stored_readout(network.decoder, network.readout)
    arrays |= asdict(circuit.neurons) | {
        "synapse_start": circuit.weights.indptr,
        "synapse_target": circuit.targets,
        "synapse_weight": circuit.weights.data,
    }
    attributes |= asdict(circuit.competition) | {"model": network.model, "dt_ms": circuit.dt_ms}
    if plasticity:
        arrays |= {name: getattr(plasticity.rule, name) for name in PER_SYNAPSE}
        arrays |= {"plastic_synapses": plasticity.synapses}
        attributes |= {"pairing": plasticity.rule.pairing, "normalise": plasticity.normalise}
    if network.data:
        attributes |= {"data": network.data.model_dump_json()}
    write_arrays(path, KIND, FORMAT_VERSION, arrays, attributes)


def read_network(path: str | os.PathLike[str]) -> Network:
    """Open a file written by `Network.save` or by a study."""
    arrays, attributes = read_arrays(path, KIND, FORMAT_VERSION)
    try:
        return _network(arrays | attributes)
    except (KeyError, ValueError) as error:
        raise InputError(f"{path}: This network file is damaged ({error}).") from error


def _network(stored: dict) -> Network:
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
    return Network(
        stored["model"],
        Circuit(neurons, weights, competition, stored["dt_ms"]),
        *restored_readout(stored),
        plasticity,
        DataSettings.model_validate_json(stored["data"]) if "data" in stored else None,
    )
