"""Checks on parameters that are given once for all, or once for each neuron or synapse."""

import numpy as np
from numpy.typing import ArrayLike


def one_each(name: str, value: ArrayLike, count: int) -> np.ndarray:
    """`value` as `count` finite floats, repeated if it is a scalar."""
    values = np.asarray(value, dtype=np.float64)
    if values.shape not in ((), (count,)):
        raise ValueError(f"{name} must be a scalar or {count} values, not of shape {values.shape}.")
    require(name, values, np.isfinite(values), "finite")
    return np.full(count, values)


def require(name: str, values: np.ndarray, valid: np.ndarray, expected: str) -> None:
    """Refuse the first of `values` that is not `valid`."""
    if not np.all(valid):
        raise ValueError(f"{name} must be {expected}, but holds {values[~valid].flat[0]:g}.")
