"""The same spikes, written in every format."""

from datetime import datetime, timezone

import numpy as np
import pandas as pd
import pytest

from lava_rsnn.analysis import Traces, read_traces, rtd, wasserstein_distances

N_TRIALS, N_STEPS, N_NEURONS = 12, 100, 6
RASTER = np.random.default_rng(0).poisson(0.03, (N_TRIALS, N_STEPS, N_NEURONS))
RASTER[0, 3, 2] = 2
RASTER[4] = RASTER[-1] = RASTER[:, :, -1] = 0
EXPECTED = Traces.from_raster(RASTER)
TRIAL, NEURON, TIME = EXPECTED.trial, EXPECTED.neuron, EXPECTED.time_ms
CLOCK = TIME + N_STEPS * TRIAL
SHAPE = {"n_trials": N_TRIALS, "n_neurons": N_NEURONS, "duration_ms": N_STEPS}
TABLE = pd.DataFrame({"trial": TRIAL, "neuron": NEURON, "time": TIME}).sample(
    frac=1, random_state=0
)


def nwb(folder):
    pynwb = pytest.importorskip("pynwb")
    file = pynwb.NWBFile("spikes", "test", datetime(2020, 1, 1, tzinfo=timezone.utc))
    for neuron in range(N_NEURONS):
        file.add_unit(spike_times=np.sort(CLOCK[neuron == NEURON]) / 1000)
    for trial in range(N_TRIALS):
        file.add_trial(trial * 0.1, (trial + 1) * 0.1, tags=["a", "b"])
    with pynwb.NWBHDF5IO(folder / "spikes.nwb", "w") as io:
        io.write(file)
    return folder / "spikes.nwb"


@pytest.fixture
def sources(write, write_shd, tmp_path):
    import torch

    def trace_file():
        EXPECTED.save(tmp_path / "own.h5")
        return tmp_path / "own.h5"

    def nest(header, *columns):
        rows = pd.DataFrame(dict(enumerate(columns))).to_csv(sep="\t", header=False, index=False)
        return write(header + rows, "spikes.dat" if header else "spikes.gdf")

    nest_3 = "# NEST version: 3.6.0\n# RecordingBackendASCII version: 2\n"
    cut = {"window_ms": N_STEPS, "n_trials": N_TRIALS, "n_neurons": N_NEURONS}
    starts = np.arange(N_TRIALS) * N_STEPS
    trains = [TIME[(k == TRIAL) & (n == NEURON)] for k, n in np.ndindex(N_TRIALS, N_NEURONS)]
    rows = [k == TRIAL for k in range(N_TRIALS)]
    return {
        "trace file": lambda: (trace_file(), {}),
        "traces": lambda: (EXPECTED, {}),
        "array": lambda: (RASTER, {}),
        "npy": lambda: (write(RASTER.astype(np.float16)), {}),
        "npz": lambda: (write({"spikes": RASTER, "voltage": RASTER * 0.3}), {}),
        "tensor": lambda: (
            torch.tensor(RASTER.swapaxes(0, 1), dtype=torch.bfloat16, requires_grad=True),
            {"axes": "time,batch,neuron"},
        ),
        "feature maps": lambda: (
            RASTER.reshape(N_TRIALS, N_STEPS, 2, 3),
            {"axes": "trial,step,neuron,neuron"},
        ),
        "lava buffer": lambda: (
            write(RASTER.reshape(-1, N_NEURONS).T),
            {"axes": "neuron,step", "window_ms": N_STEPS},
        ),
        "npz of spikes": lambda: (write({**TABLE.to_dict("series"), **SHAPE}), {}),
        "record array": lambda: (write(np.asarray(TABLE.to_records(index=False))), SHAPE),
        "data frame": lambda: (TABLE, SHAPE),
        "csv": lambda: (write(TABLE.to_csv()), SHAPE),
        "csv from 1": lambda: (
            write((TABLE + np.array([1, 1, 0])).to_csv(index=False)),
            {**SHAPE, "first_trial": 1, "first_neuron": 1},
        ),
        "tsv in seconds": lambda: (
            write(TABLE.assign(time=TABLE.time / 1000).to_csv(sep="\t", index=False)),
            {**SHAPE, "time_unit": "s"},
        ),
        "csv with intervals": lambda: (
            write(pd.DataFrame({"unit": NEURON, "time (s)": CLOCK / 1000}).to_csv()),
            {"intervals": np.c_[starts, starts + N_STEPS], "n_neurons": N_NEURONS},
        ),
        "shd": lambda: (
            write_shd(
                [TIME[row] / 1000 for row in rows],
                [NEURON[row] for row in rows],
                range(N_TRIALS),
                np.float64,
            ),
            SHAPE,
        ),
        "nwb": lambda: (nwb(tmp_path), {}),
        "sonata": lambda: (
            write({"spikes/v1/timestamps": CLOCK, "spikes/v1/node_ids": NEURON}, "report.h5"),
            cut,
        ),
        "early sonata": lambda: (
            write({"spikes/timestamps": CLOCK, "spikes/gids": NEURON}, "report.h5"),
            cut,
        ),
        "nest": lambda: (nest(nest_3 + "sender\ttime_ms\n", NEURON + 1, CLOCK), cut),
        "nest in steps": lambda: (
            nest(nest_3 + "# sender\ttime_step\ttime_offset\n", NEURON + 1, 2 * CLOCK + 1, 0.5),
            {**cut, "dt_ms": 0.5},
        ),
        "nest 2": lambda: (nest("", NEURON + 1, CLOCK), cut),
        "lines": lambda: (
            write("".join(" ".join(map(str, train)) + "\n" for train in trains), "trains.txt"),
            {**SHAPE, "axes": "trial,neuron"},
        ),
    }


def test_the_same_spikes_give_the_same_traces_and_rtd_in_every_format(sources, events):
    other = np.random.default_rng(1).poisson(0.03, RASTER.shape)
    reference = wasserstein_distances(Traces.from_raster(other))
    expected_rtd = rtd(wasserstein_distances(EXPECTED), reference)
    assert expected_rtd > 0
    for name, make in sources.items():
        source, options = make()
        traces = read_traces(source, **options)
        assert (name, repr(traces), events(traces)) == (name, repr(EXPECTED), events(EXPECTED))
        assert rtd(wasserstein_distances(traces), reference) == expected_rtd
