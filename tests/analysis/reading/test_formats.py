"""The same spikes, written in every format."""

from datetime import datetime, timezone

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from lava_rsnn.analysis import (
    InputError,
    ReadOptions,
    Traces,
    read_contents,
    read_traces,
    rtd,
    wasserstein_distances,
)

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
    nested = [trains[k * N_NEURONS : (k + 1) * N_NEURONS] for k in range(N_TRIALS)]
    by_neuron = [CLOCK[n == NEURON] for n in range(N_NEURONS)]
    padded = np.full((N_TRIALS, N_NEURONS, 20), np.nan)
    for row, train in zip(padded.reshape(-1, 20), trains, strict=True):
        row[: len(train)] = train
    window = {"duration_ms": N_STEPS}
    return {
        "nested lists": lambda: (nested, window),
        "list of arrays": lambda: (by_neuron, cut),
        "dictionary of trains": lambda: (dict(enumerate(by_neuron)), cut),
        "npz of trains": lambda: (write({f"u{n}": t for n, t in enumerate(by_neuron)}), cut),
        "padded": lambda: (write(padded), window),
        "list of rasters": lambda: (list(RASTER), {}),
        "nested raster": lambda: (RASTER.tolist(), {}),
        "sparse raster": lambda: (sparse.csr_array(RASTER.reshape(-1, N_NEURONS)), cut),
        "rows of an array": lambda: (TABLE.to_numpy(), {**SHAPE, "columns": "trial,neuron,time"}),
        "indexed frame": lambda: (TABLE.set_index(["trial", "neuron"]), SHAPE),
        "timedeltas": lambda: (TABLE.assign(time=pd.to_timedelta(TABLE.time, "ms")), SHAPE),
        "trace file": lambda: (trace_file(), {}),
        "traces": lambda: (EXPECTED, {}),
        "column-major": lambda: (np.asfortranarray(RASTER), {}),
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


OPTIONS = {
    "dt_ms": 0.37,
    "time_unit": "us",
    "axes": "neuron,step,trial",
    "columns": "time,trial,neuron",
    "key": "absent",
    "population": "absent",
    "units": "id=2",
    "n_trials": N_TRIALS + 1,
    "n_neurons": N_NEURONS + 1,
    "first_trial": 5,
    "first_neuron": 5,
    "duration_ms": 2 * N_STEPS,
    "intervals": np.array([[0, 40], [50, 90]]),
    "window_ms": 25,
    "align": "absent",
    "crop_ms": (10, 50),
    "shift": True,
    "labels": np.arange(N_TRIALS) + 50,
    "stimulus_ids": np.arange(N_TRIALS) + 50,
    "blocks": np.arange(N_TRIALS),
    "weights": np.eye(N_NEURONS),
    "input_weights": np.ones(N_NEURONS),
    "readout_weights": np.ones(N_NEURONS),
}


def test_every_option_changes_what_is_read_from_every_format_or_is_refused_or_overruled(sources):
    def outcome(source, options):
        try:
            (content,) = read_contents([source], ReadOptions(**options))
        except InputError:
            return None
        fields = vars(content) | {"notes": [note for note in content.notes if "precedence" in note]}
        return repr({name: np.asarray(value).tolist() for name, value in fields.items()})

    assert OPTIONS.keys() == ReadOptions.model_fields.keys()
    features = np.random.default_rng(0).normal(size=(N_TRIALS, 5))
    others = {"features": lambda: (features, {}), "distances": lambda: (1 - np.eye(N_TRIALS), {})}
    ignored = []
    for format, make in (sources | others).items():
        source, own = make()
        usual = outcome(source, own)
        assert usual is not None, format
        ignored += [
            (format, n) for n, v in OPTIONS.items() if outcome(source, own | {n: v}) == usual
        ]
    assert ignored == []


def test_with_several_sources_an_option_must_fit_one(write):
    table = write("population,trial,neuron,time\na,0,0,5\nb,0,0,6\n")
    assert read_contents([RASTER, table], ReadOptions(population="b"))[1].time_ms.tolist() == [6]
    with pytest.raises(InputError, match="`population` does not apply to any of these"):
        read_contents([RASTER, RASTER], ReadOptions(population="b"))
