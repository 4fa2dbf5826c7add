"""Arrays and tensors of spike counts."""

from typing import Any

import numpy as np

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.limits import MAX_ARRAY_BYTES, MAX_SPIKES, check_limit

_BLOCK = 2**18


def as_array(values: Any) -> np.ndarray:
    """Numbers from an array, a list or a torch tensor on any device, without importing torch."""
    if hasattr(values, "detach"):
        tensor = values.detach().cpu().to_dense()
        values = tensor.float() if str(tensor.dtype) == "torch.bfloat16" else tensor
    try:
        array = np.asarray(values)
    except ValueError as error:
        raise InputError("An array is needed, but these rows differ in length.") from error
    if array.dtype.kind not in "biuf":
        raise InputError(f"An array of numbers is needed, not of {array.dtype}.")
    return array


def dense(matrix: Any) -> np.ndarray:
    """A SciPy sparse matrix as an array, if it is sound and within the limit."""
    check_limit("bytes of arrays", np.prod(matrix.shape, dtype=float) * 8, MAX_ARRAY_BYTES)
    matrix = matrix.tocsc()
    try:
        matrix.check_format()
    except ValueError as error:
        raise InputError(f"A sparse matrix in it is damaged ({error}).") from error
    return np.asarray(matrix.toarray())


def raster_events(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The trial, step and neuron of every spike in a raster. A count of 2 gives two spikes."""
    if counts.ndim != 3:
        raise InputError(f"A raster is (trial, step, neuron), but this has shape {counts.shape}.")
    order = np.argsort(np.abs(counts.strides), kind="stable")[::-1]  # As it lies in memory.
    stored = counts.transpose(order)
    flat = stored.reshape(-1)

    def located(places: Any) -> Any:
        outer, last = np.divmod(places, stored.shape[2])
        indices = *np.divmod(outer, stored.shape[1]), last
        return tuple(indices[at] for at in np.argsort(order))

    places, n_spikes = [np.empty(0, np.int64)], 0.0
    for start in range(0, counts.size, _BLOCK):
        block = flat[start : start + _BLOCK]
        place = np.flatnonzero(block != 0)
        values = block[place]
        if (at := _first_faulty(values)) is not None:
            trial, step, neuron = located(start + place[at])
            raise InputError(
                f"A raster holds spike counts, but trial {trial} has {values[at]:g} "
                f"at step {step} of neuron {neuron}."
            )
        n_spikes += values.sum(dtype=np.float64)
        check_limit("spikes", n_spikes, MAX_SPIKES)
        places.append(start + (place if (values == 1).all() else place.repeat(values.astype(int))))
    return located(np.concatenate(places))


def _first_faulty(values: np.ndarray) -> int | None:
    is_count = values > 0
    if values.dtype.kind == "f":
        is_count &= np.isfinite(values) & (values == np.floor(values))
    return None if is_count.all() else int(is_count.argmin())
