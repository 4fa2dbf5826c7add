import numpy as np
import pytest

import lava_rsnn
from lava_rsnn.analysis import InputError
from lava_rsnn.processes import has_lava

pytestmark = pytest.mark.skipif(not has_lava(), reason="Lava is not installed")


@pytest.mark.parametrize("select_tag", ["floating_pt", "fixed_pt"])
def test_the_spikes_of_a_stock_process_become_traces(select_tag):
    recorder = lava_rsnn.Recorder(shape=(2, 3))
    from lava.magma.core.run_conditions import RunSteps
    from lava.magma.core.run_configs import Loihi2SimCfg
    from lava.proc.io.source import RingBuffer

    raster = np.random.default_rng(0).random((4, 25, 6)) < 0.2
    raster[-1] = False
    source = RingBuffer(data=np.concatenate(raster).T.reshape(2, 3, -1).astype(int))
    source.s_out.connect(recorder.s_in)
    with pytest.raises(InputError, match="not run yet"):
        recorder.traces()
    with source:
        source.run(RunSteps(30), Loihi2SimCfg(select_tag=select_tag))
        assert recorder.traces().duration_ms == 30
        with pytest.raises(InputError, match="30 steps recorded are not whole trials of 25"):
            recorder.traces(25)
        source.run(RunSteps(70))

    traces = recorder.traces(25, dt_ms=0.5, labels=list("abab"))

    trial, neuron, step = np.nonzero(raster.transpose(0, 2, 1))
    assert (traces.n_trials, traces.n_neurons, traces.duration_ms) == (4, 6, 12.5)
    np.testing.assert_array_equal(traces.trial, trial)
    np.testing.assert_array_equal(traces.neuron, neuron)
    np.testing.assert_array_equal(traces.time_ms, step * 0.5)
    assert traces.labels.tolist() == list("abab")
