import h5py
import numpy as np
import pytest
from scipy.io import savemat


@pytest.fixture
def write(tmp_path):
    """Save text, bytes, an array or named arrays, and return the path."""

    def write(content, name=None):
        suffix = {dict: "npz", np.ndarray: "npy"}.get(type(content), "csv")
        path = tmp_path / (name or f"spikes.{suffix}")
        path.parent.mkdir(exist_ok=True)
        if isinstance(content, str | bytes):
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        elif path.suffix == ".h5":
            with h5py.File(path, "w") as file:
                file.update(content)
        elif path.suffix == ".mat":
            savemat(path, content)
        elif isinstance(content, dict):
            np.savez(path, **content)
        else:
            np.save(path, content)
        return path

    return write


@pytest.fixture
def write_shd(tmp_path):
    """Save ragged rows of seconds and units as the Heidelberg datasets do."""

    def write_shd(times_s, units, labels, dtype=np.float16):
        with h5py.File(tmp_path / "shd.h5", "w") as file:
            for name, rows, kind in [("times", times_s, dtype), ("units", units, np.uint16)]:
                ragged = file.create_dataset(f"spikes/{name}", len(rows), h5py.vlen_dtype(kind))
                for trial, row in enumerate(rows):
                    ragged[trial] = np.asarray(row, kind)
            file["labels"] = np.asarray(labels, np.uint16)
            file["extra/speaker"] = np.arange(len(labels), dtype=np.uint16) % 2
        return tmp_path / "shd.h5"

    return write_shd


@pytest.fixture
def events():
    """The (trial, neuron, time) of every spike, as a list."""
    return lambda traces: list(zip(traces.trial, traces.neuron, traces.time_ms, strict=True))
