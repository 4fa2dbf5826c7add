"""MATLAB, Phy, Neo and pynapple, as their own libraries write them."""

from pathlib import Path

import numpy as np
import pytest
import scipy.io
from scipy import sparse

from lava_rsnn.analysis import InputError, ReadOptions, Traces, read_contents, read_traces

RASTER = np.random.default_rng(0).poisson(0.1, (6, 50, 3))
RASTER[2, :, 1] = 0
EXPECTED = Traces.from_raster(RASTER)
TRAINS = [[EXPECTED.select([k], [n]).time_ms for n in range(3)] for k in range(6)]
SESSION = [np.concatenate([TRAINS[k][n] + 50 * k for k in range(6)]) for n in range(3)]
LABELS, AREAS = ["car", "kiwi", "é"] * 2, ["IT", "V4", "IT"]


def cells(items, shape=None):
    array = np.empty(len(items), object)
    for at, item in enumerate(items):
        array[at] = item
    return array.reshape(shape or -1)


def structs(**fields):
    array = np.empty(len(next(iter(fields.values()))), [(name, object) for name in fields])
    for name, values in fields.items():
        array[name] = cells(list(values))
    return array


@pytest.fixture(params=["7", "7.3"])
def save_matlab(request, tmp_path):
    library = scipy.io if request.param == "7" else pytest.importorskip("hdf5storage")
    settings = (
        {} if request.param == "7" else {"store_python_metadata": False, "truncate_existing": True}
    )

    def save(variables, name="a.mat"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        library.savemat(str(tmp_path / name), variables, **settings)
        return tmp_path / name

    return save


FLAT = [train for trial in TRAINS for train in trial]
CUT = {"window_ms": 50}
LAYOUTS = {
    "raster": ({"raster": RASTER.astype(float)}, {}),
    "cells": ({"data": cells(FLAT, (6, 3))}, {}),
    "cells by neuron": ({"data": cells(FLAT, (6, 3)).T}, {"axes": "neuron,trial"}),
    "cells of cells": ({"data": cells([cells(trial) for trial in TRAINS])}, {}),
    "units": ({"units": structs(spike_times=SESSION, area=AREAS)}, CUT),
    "struct": ({"spikes": {"times": cells(SESSION), "UID": np.array([4.0, 5, 6])}}, CUT),
    "chosen": ({"a": cells(FLAT, (6, 3)), "b": RASTER * 0.0}, {"key": "a"}),
    "trials of rasters": (
        {"dat": structs(spikes=RASTER.swapaxes(1, 2), trialId=np.arange(6.0))},
        {"axes": "trial,neuron,step"},
    ),
    "columns": (
        {"t": EXPECTED.time_ms, "unit": EXPECTED.neuron + 1.0, "trial": EXPECTED.trial + 1.0},
        {},
    ),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_matlab_layouts_give_the_same_spikes(save_matlab, events, layout):
    variables, options = LAYOUTS[layout]
    path = save_matlab(variables | {"labels": cells(LABELS), "comment": "by hand"})
    traces = read_traces(path, duration_ms=50, **options)
    assert (repr(traces), events(traces)) == (repr(EXPECTED), events(EXPECTED))
    assert traces.labels.tolist() == LABELS


def test_trains_that_come_with_their_trials_are_not_read_without_them(write):
    records = structs(times=FLAT, trial=np.arange(18) // 3, unit=np.arange(18) % 3)
    for struct in [records, {"time": cells(SESSION), "trial": cells([t // 50 for t in SESSION])}]:
        with pytest.raises(InputError, match=r"come with .*trial; save a column of each"):
            read_traces(write({"spike": struct}, "a.mat"))


def test_matlab_fields_choose_units(save_matlab, events):
    traces = read_traces(save_matlab(LAYOUTS["units"][0]), units="area=IT", **CUT)
    assert events(traces) == events(EXPECTED.select(neurons=[0, 2]))


def test_a_sparse_matlab_raster_is_read(write, events):
    path = write({"s": sparse.csc_matrix(RASTER.reshape(-1, 3) * 1.0)}, "a.mat")
    assert events(read_traces(path, **CUT)) == events(EXPECTED)


def test_files_that_matlab_itself_wrote_are_never_called_damaged():
    folder = Path(scipy.io.__file__).parent / "matlab" / "tests" / "data"
    if not (paths := sorted(folder.glob("test*_[4567].*.mat"))):
        pytest.skip("SciPy is installed without its test files")
    for path in paths:
        try:
            read_contents([path])
        except InputError as error:
            assert "damaged" not in str(error)  # noqa: PT017
    train = read_traces(folder / "testhdf5_7.4_GLNX86.mat", columns="time_ms")
    np.testing.assert_allclose(train.time_ms, np.arange(9) * np.pi / 4)


def test_one_neuron_a_file_is_matched_by_the_repeats_of_each_stimulus(save_matlab, events):
    for neuron, order in enumerate([range(6), [2, 1, 0, 5, 3, 4, 0], [0, 3, 1, 4, 2, 5]]):
        variables = {
            "raster_data": RASTER[order, :, neuron] * 1.0,
            "raster_labels": {"stimulus_ID": cells([LABELS[k] for k in order])},
            "raster_site_info": {"area": AREAS[neuron], "channel": neuron + 1.0},
        }
        folder = save_matlab(variables, f"it/site{8 + neuron}.mat").parent
    (folder / "README.txt").write_text("Three sites.")
    traces = read_traces(folder)
    assert (events(traces), traces.stimulus_ids.tolist()) == (events(EXPECTED), LABELS)
    assert "keeps 6 of up to 7" in " ".join(traces.notes)
    assert (
        read_traces(folder, units="area=IT,channel>1", crop_ms=(10, 30)).n_spikes
        == RASTER[:, 10:30, 2].sum()
    )


@pytest.mark.parametrize("suffix", ["txt", "npy", "mat", "csv"])
def test_a_folder_may_hold_a_train_in_each_file(write, events, suffix):
    for neuron, times in enumerate(SESSION):
        lines = "\n".join(map(str, times))
        content = {"txt": lines, "csv": "time\n" + lines, "npy": times, "mat": {"ts": times}}[
            suffix
        ]
        folder = write(content, f"cells/cell{8 + neuron}.{suffix}").parent
    assert events(read_traces(folder, **CUT)) == events(EXPECTED)
    write("neuron,time\n0,5\n1,6\n", "other/a.csv")
    with pytest.raises(InputError, match=r"other: a: .*one neuron"):
        read_traces(folder.with_name("other"))


def test_a_phy_folder_is_read_without_running_its_parameters(write, events, tmp_path):
    samples = (np.concatenate([*SESSION, [7]]) * 30).astype(np.uint64)
    clusters = np.repeat([3, 17, 205, 9], [*map(len, SESSION), 1])
    write(np.sort(samples)[:, np.newaxis], "phy/spike_times.npy")
    write(clusters[np.argsort(samples)], "phy/spike_clusters.npy")
    write("cluster_id\tgroup\n3\tgood\n9\tnoise\n17\tmua\n", "phy/cluster_group.tsv")
    write(
        "cluster_id\tdepth\tgroup\n3\t20.0\tmua\n9\t0\t\n17\t40\t\n205\t900\t\n",
        "phy/cluster_info.tsv",
    )
    with pytest.raises(InputError, match=r"sample_rate.*`dt_ms`"):
        read_traces(tmp_path / "phy")
    write(f"open({str(tmp_path / 'ran')!r}, 'w')\nsample_rate = 30000.\n", "phy/params.py")
    traces = read_traces(tmp_path / "phy", **CUT)
    assert (events(traces), traces.notes) == (
        events(EXPECTED),
        ("left out 1 units whose group is noise",),
    )
    for units, chosen in [
        ("group=good", [0]),
        ("depth >= 40", [1, 2]),
        ("cluster_id=3|205", [0, 2]),
    ]:
        found = read_traces(tmp_path / "phy", units=units, **CUT)
        assert events(found) == events(EXPECTED.select(neurons=chosen))
    assert read_traces(tmp_path / "phy", units="group=noise").time_ms.tolist() == [7]
    assert not (tmp_path / "ran").exists()


@pytest.fixture
def neo():
    return pytest.importorskip("neo")


def segment(neo, trains, start_ms, stop_ms, order=range(3), **annotations):
    made = neo.Segment(**annotations)
    for n in order:
        times, about = (trains[n] + start_ms) / 1000, {"area": AREAS[n], "unit_id": n}
        made.spiketrains.append(
            neo.SpikeTrain(times, stop_ms / 1000, "s", t_start=start_ms / 1000, **about)
        )
    return made


def test_a_neo_block_has_a_trial_in_each_segment(neo, events):
    block = neo.Block()
    for k, trains in enumerate(TRAINS):
        order = np.roll(range(3), k) if k != 2 else [0, 2]
        block.segments.append(
            segment(neo, trains, 900 * k - 20, 900 * k + 30 + k, order, label=LABELS[k])
        )
    traces = read_traces(block)
    assert (repr(traces), events(traces)) == (repr(EXPECTED), events(EXPECTED))
    assert traces.labels.tolist() == LABELS
    assert read_traces(list(block.segments), units="area=V4").n_spikes == RASTER[..., 1].sum()


def test_a_neo_segment_is_a_continuous_recording(neo, events, tmp_path):
    import quantities

    whole = segment(neo, SESSION, 2000, 2300)
    for source in [whole, whole.spiketrains, list(whole.spiketrains)]:
        traces = read_traces(source, window_ms=0.05 * quantities.s)
        assert (repr(traces), events(traces)) == (repr(EXPECTED), events(EXPECTED))
    assert read_traces(whole).time_ms.tolist() == np.concatenate(SESSION).tolist()
    epoch = neo.Epoch(2 + np.arange(6) * 0.05, np.full(6, 0.05), LABELS, units="s")
    traces = read_traces(whole, intervals=epoch)
    assert (events(traces), traces.labels.tolist()) == (events(EXPECTED), LABELS)

    silent = segment(neo, [SESSION[0], np.empty(0), SESSION[2]], 0, 300)
    neo.io.AsciiSpikeTrainIO(tmp_path / "a.txt").write_segment(silent)
    assert events(read_traces(tmp_path / "a.txt", **CUT)) == events(read_traces(silent, **CUT))


def test_times_that_carry_a_unit_keep_it(neo):
    import quantities

    times = [0.25] * quantities.s
    for source in [
        times,
        [times, [250] * quantities.ms],
        [[times[0]]],
        {"i": [0], "t": times},
        neo.SpikeTrain(times, t_stop=1),
        np.array([250_000], "timedelta64[us]"),
    ]:
        assert set(read_traces(source).time_ms) == {250}
    shape = {"n_trials": 1, "n_neurons": 1, "duration_ms": 300}
    assert Traces.from_events([0], [0], times, **shape).time_ms.tolist() == [250]
    with pytest.raises(InputError, match="not times"):
        read_traces([[1, 2] * quantities.mV])


@pytest.mark.filterwarnings("ignore")
def test_pynapple_groups_are_read_from_memory_and_from_their_files(events, tmp_path):
    nap = pytest.importorskip("pynapple")
    starts = np.arange(6) / 10
    trials = nap.IntervalSet(starts, starts + 0.05, metadata={"label": LABELS})
    trains = {
        k: nap.Ts((t + t // 50 * 50) / 1000) for k, t in zip([3, 17, 205], SESSION, strict=True)
    }
    group = nap.TsGroup(trains, metadata={"area": AREAS})
    group.save(tmp_path / "group.npz")
    trials.save(tmp_path / "trials.npz")
    for source, intervals in [
        (group, trials),
        (tmp_path / "group.npz", tmp_path / "trials.npz"),
        (group.restrict(trials), None),
    ]:
        traces = read_traces(source, intervals=intervals)
        assert (repr(traces), events(traces)) == (repr(EXPECTED), events(EXPECTED))
    chosen = read_traces(group, intervals=trials, units="area=IT")
    assert (events(chosen), chosen.labels.tolist()) == (
        events(EXPECTED.select(neurons=[0, 2])),
        LABELS,
    )
    assert read_traces(group[17]).n_spikes == len(SESSION[1])
    with pytest.raises(InputError, match="TsdFrame holds a signal"):
        read_contents([group.count(0.01)], ReadOptions())
