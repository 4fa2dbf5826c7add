"""The Heidelberg layout: ragged `spikes/times` in seconds, `spikes/units` and `labels`."""

import os

import h5py
import numpy as np

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.limits import MAX_SPIKES, MAX_TRIALS, check_limit
from lava_rsnn.foundation.storage import check_sizes, read_dataset

from ...traces.traces import Traces
from ..files import naming
from ..options import ReadOptions, Request
from ..recording import Recording, owners, spike_list


def read_shd(
    path: str | os.PathLike[str],
    start: int = 0,
    stop: int | None = None,
    *,
    duration_ms: float,
    n_neurons: int = 700,
) -> Traces:
    """A range of trials from a file in the layout of the Spiking Heidelberg Digits.

    Only those trials are read, so a dataset of any size can be taken a range at a time.

    Args:
        path: The HDF5 file.
        start: The first trial.
        stop: The trial after the last. By default the end of the file.
        duration_ms: The window. Later spikes are dropped.
        n_neurons: The number of channels.

    Returns:
        The spikes, with their labels.
    """
    with naming(path), h5py.File(path, "r") as file:
        rows = range(len(file["spikes/times"]))[start:stop]
        recording = shd_recording(file, Request(ReadOptions()), slice(start, stop))
        spikes = [recording.trial_or_zero, recording.neuron, recording.time_ms]
        if (late := (recording.time_ms > duration_ms) & np.isfinite(recording.time_ms)).any():
            spikes = [column[~late] for column in spikes]
        return Traces.from_events(
            *spikes,
            n_trials=len(rows),
            n_neurons=n_neurons,
            duration_ms=duration_ms,
            labels=recording.columns.get("labels"),
            stimulus_ids=rows,
        )


def shd_labels(path: str | os.PathLike[str]) -> np.ndarray:
    """The label of every trial, without reading any spike."""
    with naming(path), h5py.File(path, "r") as file:
        return read_dataset(file["labels"]).astype(np.int64)


def shd_recording(file: h5py.File, request: Request, rows: slice = slice(None)) -> Recording:
    n_trials = len(file["spikes/times"])
    check_limit("trials", n_trials, MAX_TRIALS)
    check_sizes(file)
    for name in ("spikes/units", "labels"):
        if name in file and len(file[name]) != n_trials:
            raise InputError(
                f"It has {n_trials} rows of spikes/times, {len(file[name])} of {name}."
            )
    times, units = file["spikes/times"][rows], file["spikes/units"][rows]
    if len(times) == 0:
        raise InputError("It has no trials to read.")
    if np.ndim(times[0]) != 1 or np.ndim(units[0]) != 1:
        raise InputError("In SHD's layout, spikes/times and spikes/units hold an array a trial.")
    counts = np.array([len(row) for row in times])
    check_limit("spikes", int(counts.sum()), MAX_SPIKES)
    if (differs := counts != [len(row) for row in units]).any():
        trial = range(n_trials)[rows][differs.argmax()]
        raise InputError(f"Trial {trial} has different numbers of times and units.")
    request.stated["first_neuron"] = request.use("first_neuron") or 0
    return spike_list(
        "SHD-layout HDF5",
        np.concatenate(units),
        np.concatenate(times),
        "s",
        request,
        trial=owners(counts),
        n_trials=len(counts),
        columns={
            name.removeprefix("extra/"): file[name][rows]
            for name in ("labels", "extra/speaker")
            if name in file
        },
    )
