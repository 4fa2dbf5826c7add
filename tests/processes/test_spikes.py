import numpy as np
import pytest

from lava_rsnn.processes import Spikes

RASTER = np.random.default_rng(0).poisson(0.4, (5, 12, 7))


@pytest.mark.parametrize("raster", [RASTER, RASTER * 256, np.zeros((2, 3, 4))])
def test_a_raster_comes_back_unchanged(raster):
    np.testing.assert_array_equal(Spikes.from_raster(raster).to_raster(), raster)


@pytest.mark.parametrize(
    "trials", [slice(1, 4), slice(None, None, -2), [3, 3, 0], np.arange(5) > 2]
)
def test_trials_are_picked_as_from_an_array(trials):
    picked = Spikes.from_raster(RASTER)[trials]
    np.testing.assert_array_equal(picked.totals, RASTER[trials].sum(axis=(1, 2)))
    joined = Spikes.concatenate([picked, picked[:0], picked])
    np.testing.assert_array_equal(joined.to_raster(), np.concatenate([RASTER[trials]] * 2))


def test_windows_divide_each_trial_equally():
    counts = Spikes.from_raster(RASTER).window_counts(3)
    np.testing.assert_array_equal(counts, RASTER.reshape(5, 3, 4, 7).sum(axis=2))


def test_memory_mapped_spikes_are_not_copied(tmp_path):
    spikes = Spikes.from_raster(RASTER)
    np.save(tmp_path / "channel.npy", spikes.channel)
    mapped = np.load(tmp_path / "channel.npy", mmap_mode="r")
    picked = Spikes(*spikes.arrays[:3], mapped, 7)[[4, 1]]
    assert np.shares_memory(picked.channel, mapped)
    np.testing.assert_array_equal(picked.to_raster(), RASTER[[4, 1]])


@pytest.mark.parametrize(("old_ms", "new_ms"), [(1, 4), (0.1, 1), (0.3, 1), (4, 1), (1, 1)])
def test_rebinning_keeps_every_spike_in_the_step_of_its_time(old_ms, new_ms):
    rng = np.random.default_rng(0)
    parts = [Spikes.from_raster(rng.poisson(0.3, (1, n, 4)), old_ms) for n in (37, 0, 10, 1)]
    spikes = Spikes.concatenate(parts)[[3, 0, 1, 2]]
    trial, step, channel = spikes.events()
    expected = trial, np.floor(step * old_ms / new_ms + 1e-9), channel
    np.testing.assert_equal(spikes.rebinned(new_ms).events(), expected)
    padded = spikes.rebinned(new_ms, 200)
    np.testing.assert_equal(padded.events(), expected)
    assert (padded.n_steps == 200).all()
