"""Arrays and tensors of spike counts."""

from typing import Any

import numpy as np

from .errors import InputError
from .limits import MAX_SPIKES, check_limit


def as_array(values: Any) -> np.ndarray:
    """Numbers from an array, a list or a torch tensor on any device, without importing torch."""
    if hasattr(values, "detach"):
        tensor = values.detach().cpu().to_dense()
        values = tensor.float() if str(tensor.dtype) == "torch.bfloat16" else tensor
    array = np.asarray(values)
    if array.dtype.kind not in "biuf":
        raise InputError(f"An array of numbers is needed, not of {array.dtype}.")
    return array


def raster_events(counts: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The trial, step and neuron of every spike in a raster. A count of 2 gives two spikes."""
    if counts.ndim != 3:
        raise InputError(f"A raster is (trial, step, neuron), but this has shape {counts.shape}.")
    trial, step, neuron = np.unravel_index(np.flatnonzero(counts != 0), counts.shape)
    repeats = counts[trial, step, neuron]
    if (repeats == 1).all():
        return trial, step, neuron
    is_count = np.isfinite(repeats) & (repeats > 0) & (repeats == np.floor(repeats))
    if not is_count.all():
        at = is_count.argmin()
        raise InputError(
            f"A raster holds spike counts, but trial {trial[at]} has {repeats[at]:g} "
            f"at step {step[at]} of neuron {neuron[at]}."
        )
    check_limit("spikes", repeats.sum(dtype=np.float64), MAX_SPIKES)
    repeats = repeats.astype(np.int64)
    return trial.repeat(repeats), step.repeat(repeats), neuron.repeat(repeats)
