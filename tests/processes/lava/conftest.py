from types import SimpleNamespace

import numpy as np
import pytest

from lava_rsnn import processes


@pytest.fixture(scope="session", autouse=True)
def lava():
    """Stock Lava's classes by name. Every test here is skipped without them."""
    if not processes.has_lava():
        pytest.skip(f"Lava is not installed: {processes.LAVA_INSTALL}")
    processes.import_lava()
    from lava.magma.core import run_conditions, run_configs
    from lava.proc.dense.process import DelayDense, Dense
    from lava.proc.io import sink, source
    from lava.proc.lif.process import LIF
    from lava.proc.monitor.process import Monitor

    return SimpleNamespace(
        **vars(run_conditions) | vars(run_configs),
        DelayDense=DelayDense,
        Dense=Dense,
        LIF=LIF,
        Monitor=Monitor,
        Source=source.RingBuffer,
        Sink=sink.RingBuffer,
    )


@pytest.fixture
def run(lava):
    """Run a network for some steps, and stop it when the test ends."""
    started = []

    def run(process, steps, run_cfg=None):
        started.append(process)
        process.run(lava.RunSteps(steps), run_cfg or lava.Loihi2SimCfg())

    yield run
    for process in started:
        process.stop()


@pytest.fixture
def feed(lava):
    """Send a (step, channel) raster to a port."""
    return lambda raster, port: lava.Source(data=np.transpose(raster)).s_out.connect(port)


@pytest.fixture
def listen():
    """Connect a port to a sink. The result returns its spikes as a (step, neuron) raster."""

    def listen(port):
        sink = processes.SpikeSink(shape=port.shape)
        port.connect(sink.s_in)

        def raster():
            step, neuron, n_steps = sink.events()
            spikes = np.zeros((n_steps, port.size), int)
            spikes[step, neuron] = 1
            return spikes

        return raster

    return listen
