"""A network's weights, from a NIR graph, a trace file, an array file or an array."""

from pathlib import Path
from typing import Any

from scipy import sparse

from lava_rsnn.foundation.errors import InputError, option

from ..traces.file import read_trace_file
from ..traces.wiring import Wiring
from .files import container, is_nir_file, is_path, naming
from .formats.numpy_files import archive_wiring, load_numpy
from .formats.rows import read_rows
from .names import choose
from .options import ReadOptions


def read_wiring(source: Any, **options: Any) -> Wiring:
    """The graph that `five_layers` needs, from a file, an array, a NIR graph or `Traces`.

    Args:
        source: Holds the recurrent weights, `[post, pre]`.
        **options: `population`, `input_weights` and `readout_weights`, as in `ReadOptions`.
    """
    (reading,) = ReadOptions(**{**options, "weights": [source]}).per_source(1)
    wiring = wiring_of(None, reading)
    assert wiring is not None
    return wiring


def wiring_of(own: Wiring | None, options: ReadOptions) -> Wiring | None:
    """A recording's `own` wiring, with whatever the options put in its place."""
    wiring = own
    if options.weights is not None:
        with naming(options.weights if is_path(options.weights) else "the weights"):
            wiring = _recurrent(options.weights, options.population)
    for name, source in ("input", options.input_weights), ("readout", options.readout_weights):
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


def _recurrent(source: Any, population: str | None) -> Wiring:
    source = Path(source) if is_path(source) else source
    if is_nir_file(source) if is_path(source) else hasattr(source, "edges"):
        from .formats.nir_graph import nir_wiring

        return nir_wiring(source, population)
    if is_path(source):
        source = read_trace_file(source)["wiring"] if container(source) == "hdf5" else _load(source)
    source = getattr(source, "wiring", source)
    if source is None:
        raise InputError("It holds spikes but no weights.")
    if isinstance(source, dict) and "weights" in source:
        return archive_wiring(source)
    return source if isinstance(source, Wiring) else Wiring.from_weights(_only_array(source))


def _load(path: Path) -> Any:
    if container(path) == "text":
        matrix = read_rows(path).matrix()
        return matrix.ravel() if 1 in matrix.shape else matrix
    loaded = load_numpy(path)
    return sparse.load_npz(path) if isinstance(loaded, dict) and "format" in loaded else loaded


def _only_array(loaded: Any) -> Any:
    if isinstance(loaded, dict):
        return loaded[choose("array", loaded, None, "the name weights")]
    return loaded
