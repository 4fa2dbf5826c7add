import nir
import numpy as np
import pytest

from lava_rsnn.analysis import (
    InputError,
    ReadOptions,
    describe,
    read_contents,
    read_traces,
    read_wiring,
)

SUB_4 = "nwb_units/sub-4_ses-4_ecephys_image.nwb"


@pytest.mark.parametrize(
    ("name", "n_trials", "n_neurons", "n_spikes"),
    [
        ("nwb_units/A8604-211122.nwb", 1, 3, 11_020 + 4_690 + 5_644),
        (SUB_4, 1, 35, 214_278),
        ("sonata/spikes.h5", 1, 300, 4_322),
        ("sonata/spikes.one_pop.h5", 1, 14, 124),
        ("sonata/spikes.one_pop.csv", 1, 14, 124),
        ("pyspike_txt/PySpike_testdata.txt", 40, 1, 634),
        ("pyspike_txt/SPIKE_Sync_Test.txt", 50, 1, 1_746),
        ("nir_braille/snntorch_activity_noDelay_bias_zero.npy", 1, 38, 119),
        ("nir_braille/snntorch_activity_noDelay_noBias_subtract.npy", 1, 40, 118),
    ],
)
def test_real_files_open_with_their_known_counts(shared_data, name, n_trials, n_neurons, n_spikes):
    traces = read_traces(shared_data / name)
    assert (traces.n_trials, traces.n_neurons, traces.n_spikes) == (n_trials, n_neurons, n_spikes)


def test_spikes_belong_to_the_right_units(shared_data, events):
    units = read_traces(shared_data / "nwb_units/A8604-211122.nwb").neuron
    assert np.bincount(units).tolist() == [11_020, 4_690, 5_644]
    assert len(set(read_traces(shared_data / "sonata/spikes.h5").neuron)) == 273
    report, table = (shared_data / f"sonata/spikes.one_pop.{suffix}" for suffix in ("h5", "csv"))
    assert np.allclose(events(read_traces(report)), events(read_traces(table)), rtol=0, atol=1e-9)


@pytest.mark.filterwarnings("ignore:OpticalSeries")
def test_nwb_trials_agree_with_pynwb(shared_data):
    pynwb = pytest.importorskip("pynwb")
    traces = read_traces(shared_data / SUB_4, intervals="encoding_table", labels="stimCategory")
    with pynwb.NWBHDF5IO(shared_data / SUB_4) as io:
        file = io.read()
        trials, units = (
            file.intervals["encoding_table"].to_dataframe(),
            file.units["spike_times"][:],
        )
    shortest = (trials.stop_time - trials.start_time).min()
    expected = [
        times[(trial.start_time <= times) & (times < trial.start_time + shortest)]
        - trial.start_time
        for trial in trials.itertuples()
        for times in units
    ]
    assert traces.n_trials == 90
    assert traces.labels.tolist() == trials.stimCategory.tolist()
    np.testing.assert_allclose(traces.time_ms, np.concatenate(expected) * 1000, atol=1e-6)
    with pytest.raises(InputError, match="among encoding_table, recognition_table"):
        read_traces(shared_data / SUB_4, intervals="encoding")


def test_every_platform_raster_opens_with_its_graph(shared_data):
    paths = sorted(shared_data.glob("nir_braille/*.npy"))
    assert len(paths) == 13
    for path in paths:
        graph = path.with_name(f"braille_{path.stem.partition('_activity_')[2]}.nir")
        axes = "neuron,step" if path.name.startswith("lava") else None
        traces = read_traces(path, axes=axes, weights=graph)
        assert (traces.duration_ms, traces.n_spikes) == (256, np.load(path).sum())
        assert np.array_equal(
            read_wiring(graph).weights.toarray(), nir.read(graph).nodes["lif1.w_rec"].weight
        )


@pytest.mark.filterwarnings("ignore:OpticalSeries")
def test_two_areas_of_one_file_aligned_to_an_event_agree_with_pynwb(shared_data):
    pynwb = pytest.importorskip("pynwb")
    with pynwb.NWBHDF5IO(shared_data / SUB_4) as io:
        file = io.read()
        events_s, units = file.intervals["encoding_table"]["boundary1_time"][:], file.units[:]
        location = np.array(file.electrodes["location"][:], str)[file.units["electrodes"].data[:]]
    options = ReadOptions(
        intervals="encoding_table",
        align="boundary1_time",
        crop_ms="-500,1000",
        units=["area=hippocampus*", "location!=hippocampus*"],
    )
    in_area = np.char.startswith(location, "hippocampus")
    both = read_contents([shared_data / SUB_4] * 2, options)
    for traces, chosen in zip(both, [in_area, ~in_area], strict=True):
        lags = np.concatenate([t - event for event in events_s for t in units.spike_times[chosen]])
        assert (traces.n_trials, traces.n_neurons, traces.notes) == (90, chosen.sum(), ())
        expected_ms = 1000 * lags[(lags >= -0.5) & (lags < 1)] + 500
        np.testing.assert_allclose(traces.time_ms, expected_ms, atol=1e-6)
    assert "hippocampus_right (" in describe(shared_data / SUB_4).unit_columns["location"]
