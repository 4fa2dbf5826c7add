"""A network's weights, from a NIR graph, a lava-dl network, a trace file or an array."""

from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from typing import Any

import h5py
import numpy as np
from scipy import sparse

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.storage import read_dataset

from ..traces.file import read_trace_file
from ..traces.wiring import Wiring
from .files import container, is_nir_file, is_path, load_arrays, naming, open_text
from .formats.named import archive_wiring
from .formats.rows import read_rows
from .names import choose
from .options import ReadOptions, Request, check_used


def read_wiring(source: Any, **options: Any) -> Wiring:
    """The graph that `five_layers` needs, from a file, an array, a NIR graph or `Traces`.

    Args:
        source: Holds the recurrent weights, `[post, pre]`.
        **options: `population`, `input_weights` and `readout_weights`, as in `ReadOptions`.

    Returns:
        The wiring. Where the source holds spikes too, its `live` says which neurons ever fire.

    Examples:
        >>> read_wiring(np.ones((4, 4)), input_weights=np.ones((4, 2)))
        Wiring(4 neurons, 16 synapses)
    """
    if options.get("weights") is not None:
        raise InputError(f"{option('weights')} does not apply to what holds weights itself.")
    request = Request(ReadOptions(**{**options, "weights": [source]}).per_source(1)[0])
    wiring = wiring_of(None, request)
    assert wiring is not None
    with naming(source if is_path(source) else "the weights"):
        check_used([request])
    return wiring


def network_format(path: Path) -> str | None:
    """What a file is, if it holds a network and no spikes."""
    if not path.is_file() or container(path) != "hdf5":
        return None
    with h5py.File(path, "r") as file:
        is_lava_dl = "layer/0" in file
    return "lava-dl network" if is_lava_dl else "NIR graph" if is_nir_file(path) else None


def wiring_of(own: Wiring | None, request: Request) -> Wiring | None:
    """A recording's `own` wiring, with whatever the options put in its place."""
    wiring = own
    if (weights := request.use("weights")) is not None:
        with naming(weights if is_path(weights) else "the weights"):
            wiring = _recurrent(weights, request)
    for name in ("input", "readout"):
        source = request.use(f"{name}_weights")
        if source is None:
            continue
        if wiring is None:
            raise InputError(
                f"Input and readout weights need the recurrent ones; give {option('weights')}."
            )
        with naming(source if is_path(source) else f"the {name} weights"):
            matrix = _only_array(_load(Path(source))) if is_path(source) else source
            wiring = wiring.with_ends(**{f"{name}_weights": matrix})
    return wiring


def _recurrent(source: Any, request: Request) -> Wiring:
    source = Path(source) if is_path(source) else source
    format = network_format(source) if is_path(source) else None
    if format == "lava-dl network":
        return _lava_dl_wiring(source, request.use("population"))
    if format or hasattr(source, "edges"):
        from .formats.nir_graph import nir_wiring

        return nir_wiring(source, request.use("population"))
    if is_path(source):
        is_own = container(source) == "hdf5"
        source = SimpleNamespace(**read_trace_file(source)) if is_own else _load(source)
    if (wiring := getattr(source, "wiring", source)) is None:
        raise InputError("It holds spikes but no weights.")
    if hasattr(source, "offsets"):
        return replace(wiring, live=np.isin(np.arange(wiring.n_neurons), source.neuron))
    source = wiring
    if isinstance(source, dict) and "weights" in source:
        return archive_wiring(source)
    return source if isinstance(source, Wiring) else Wiring.from_weights(_only_array(source))


def _lava_dl_wiring(path: Path, population: str | None) -> Wiring:
    """SLAYER numbers its layers. A recurrent one has a `weight_rec` beside its input `weight`."""
    with h5py.File(path, "r") as file:
        layers = file["layer"]
        order = sorted(filter(str.isdigit, layers), key=int)
        recurrent = [
            name for name in order if isinstance(layers[name].get("weight_rec"), h5py.Dataset)
        ]
        name = choose("recurrent layer", recurrent, population, option("population"))
        later = [layers[each].get("weight") for each in order[order.index(name) + 1 :]]
        readout = next((weight for weight in later if weight is not None), None)
        is_dense = isinstance(readout, h5py.Dataset) and readout.ndim == 2
        return Wiring.from_weights(
            read_dataset(layers[name]["weight_rec"]),
            read_dataset(layers[name]["weight"]),
            read_dataset(readout) if is_dense else None,
        )


def _load(path: Path) -> Any:
    if container(path) == "text":
        matrix = read_rows(open_text(path)).matrix()
        return matrix.ravel() if 1 in matrix.shape else matrix
    loaded = load_arrays(path)
    return sparse.load_npz(path) if isinstance(loaded, dict) and "format" in loaded else loaded


def _only_array(loaded: Any) -> Any:
    if isinstance(loaded, dict):
        return loaded[choose("array", loaded, None, "the name weights")]
    return loaded
