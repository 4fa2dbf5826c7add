"""MATLAB files as named arrays. A struct's fields get dotted names, and cells hold objects."""

import warnings
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from scipy import sparse

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.storage import read_dataset

from ...traces.rasters import dense

_DEEPEST = 16


def load_matlab(path: Path) -> dict[str, Any]:
    """Every variable. Instances of classes, such as `table` and `string`, are `None`."""
    from scipy.io import loadmat

    if h5py.is_hdf5(path):
        with h5py.File(path, "r") as file:
            variables = {name: _from_hdf5(file[name]) for name in file if name[0] != "#"}
    else:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # About the variables that it cannot open.
            loaded = loadmat(path, appendmat=False)
        variables = {n: _from_scipy(v) for n, v in loaded.items() if not n.startswith("__")}
    return _flat(variables)


def _from_scipy(value: Any) -> Any:
    if sparse.issparse(value):
        return dense(value)
    if type(value) is not np.ndarray:
        return None
    if value.dtype.names:
        return _struct({name: _cells(value[name], _from_scipy) for name in value.dtype.names})
    if value.dtype.kind == "U":
        return np.char.rstrip(value) if value.size else np.array([""])
    return _cells(value, _from_scipy) if value.dtype == object else value


def _from_hdf5(node: Any, depth: int = 0) -> Any:
    """Version 7.3 stores its axes in reverse, text as UTF-16, and cells as references."""
    kind = np.asarray(node.attrs.get("MATLAB_class", "")).astype(str).item()
    if depth > _DEEPEST:
        raise InputError(f"Its cells and structs are nested over {_DEEPEST} deep.")
    if "MATLAB_sparse" in node.attrs:
        parts = [
            read_dataset(node[n]) if n in node else np.empty(0, int) for n in ("data", "ir", "jc")
        ]
        shape = int(node.attrs["MATLAB_sparse"]), len(parts[2]) - 1
        return dense(sparse.csc_array(tuple(parts), shape))
    if node.attrs.get("MATLAB_empty"):
        return np.array([""]) if kind == "char" else np.empty((0, 0))
    if isinstance(node, h5py.Group):
        fields = {name: _from_hdf5(node[name], depth + 1) for name in node}
        is_array = not any("MATLAB_class" in node[name].attrs for name in node)
        return _struct(fields) if is_array else fields
    if node.attrs.get("MATLAB_object_decode"):
        return None
    values = read_dataset(node).T
    if values.dtype == object:
        return _cells(values, lambda reference: _from_hdf5(node.file[reference], depth + 1))
    if kind == "char":
        lines = np.atleast_2d(values).astype("<u2")
        return np.array([line.tobytes().decode("utf-16-le", "replace").rstrip() for line in lines])
    return values


def _cells(values: np.ndarray, convert: Any) -> np.ndarray:
    cells = np.empty(values.shape, object)
    for index in np.ndindex(values.shape):
        cells[index] = convert(values[index])
    return cells


def _struct(fields: dict[str, np.ndarray]) -> dict[str, Any]:
    """An array of structs is a struct of cell arrays."""
    return {name: cells.item() if cells.size == 1 else cells for name, cells in fields.items()}


def _flat(variables: dict[str, Any], prefix: str = "") -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for name, value in variables.items():
        is_cell = isinstance(value, np.ndarray) and value.dtype == object and value.size
        if is_cell and all(isinstance(cell, dict) for cell in value.flat):
            fields = dict.fromkeys(field for cell in value.flat for field in cell)
            value = {f: _cells(value, lambda cell, f=f: cell.get(f)) for f in fields}
        if isinstance(value, dict):
            flat |= _flat(value, f"{prefix}{name}.")
        else:
            flat[prefix + name] = value
    return flat
