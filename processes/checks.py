"""Checks on what users hand in. The kernels trust whatever has passed them."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse

MAX_STEPS = 2**24
"""The length of a trial, up to which single precision counts steps exactly."""

_LARGEST = float(np.finfo(np.float32).max)


def one_each(name: str, value: ArrayLike, count: int) -> np.ndarray:
    """`value` as `count` finite floats, repeated if it is a scalar."""
    values = np.asarray(value, dtype=np.float64)
    if values.shape not in ((), (count,)):
        raise ValueError(f"{name} must be a scalar or {count} values, not of shape {values.shape}.")
    require(name, values, np.abs(values) <= _LARGEST, "finite in single precision")
    return np.full(count, values)


def require(name: str, values: np.ndarray, valid: np.ndarray, expected: str) -> None:
    """Refuse the first of `values` that is not `valid`."""
    if not np.all(valid):
        raise ValueError(f"{name} must be {expected}, but holds {values[~valid].flat[0]:g}.")


def whole_numbers(name: str, value: ArrayLike, below: int, dtype: type = np.int64) -> np.ndarray:
    """`value` as a contiguous list of integers from 0 up to `below`, copied only if it must be."""
    values = np.asarray(value)
    if values.ndim != 1 or (values.size and values.dtype.kind not in "iu"):
        raise ValueError(
            f"{name} must be a list of integers, not {values.dtype} of shape {values.shape}."
        )
    if values.size and (values.min() < 0 or values.max() >= below):
        require(name, values, (values >= 0) & (values < below), f"from 0 to {below - 1:,}")
    return np.ascontiguousarray(values, dtype)


def check_step(dt_ms: float) -> None:
    if not 0 < dt_ms < np.inf:
        raise ValueError(f"dt_ms must be positive and finite, not {dt_ms}.")


def per_synapse(name: str, value: Any, graph: sparse.csc_array) -> np.ndarray:
    """A scalar or a `[post, pre]` matrix, as one value for each stored entry of `graph`.

    A single row gives one value for each source, and a single column one for each target.
    """
    shape = np.shape(value)
    if shape == ():
        return one_each(name, value, graph.nnz)
    n_post, n_pre = graph.shape
    if shape not in ((n_post, n_pre), (n_post, 1), (1, n_pre)):
        raise ValueError(
            f"{name} must be a scalar or a [post, pre] matrix of shape {graph.shape}, "
            f"not of shape {shape}."
        )
    matrix = sparse.csr_array(value) if sparse.issparse(value) else np.asarray(value)
    entries = graph.tocoo()
    values = matrix[entries.row % shape[0], entries.col % shape[1]] if graph.nnz else []
    return one_each(name, np.ravel(values), graph.nnz)
