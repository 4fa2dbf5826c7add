"""However a script ends, it does not hang and leaves no process behind."""

import multiprocessing
import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import numpy as np
import psutil
import pytest

from lava_rsnn import processes
from lava_rsnn.network.backends import load_backend
from lava_rsnn.processes import Circuit, Neurons, Spikes

PREAMBLE = """
import numpy as np
from lava_rsnn.network.backends import load_backend
from lava_rsnn.processes import Circuit, HeterogeneousLIF, Neurons, Spikes, simulate
from lava.magma.core.run_conditions import RunSteps
from lava.magma.core.run_configs import Loihi2SimCfg

def agrees(_=None):
    circuit = Circuit.create(Neurons.create(3), np.ones((3, 2)), np.eye(3))
    stimuli = Spikes.from_raster(np.ones((4, 30, 2)))
    expected = simulate(circuit, stimuli).channel.tolist()
    return expected and load_backend("lava").simulate(circuit, stimuli).channel.tolist() == expected
"""

LONG_RUN = """
lif = HeterogeneousLIF(shape=(3,))
try:
    lif.run(RunSteps(1), Loihi2SimCfg())
    print("running", flush=True)
    lif.run(RunSteps(10**9))
finally:
    lif.stop()
"""


@pytest.fixture
def start(tmp_path):
    """Start a script, with no main guard, as a terminal would: in a process group of its own."""
    scripts = []

    def start(body):
        (tmp_path / "script.py").write_text(PREAMBLE + body)
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        command = [sys.executable, "script.py"]
        scripts.append(subprocess.Popen(command, cwd=tmp_path, start_new_session=True, **pipes))
        return scripts[-1]

    yield start
    for script in scripts:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(script.pid, signal.SIGKILL)


def finish(script):
    """Every descendant holds the pipes, so they close only once all of them have gone."""
    return script.communicate(timeout=90)


def small_network():
    return Circuit.create(Neurons.create(2), np.ones((2, 1)), np.eye(2))


@pytest.fixture
def no_actor_left():
    before = set(multiprocessing.active_children())
    yield
    assert set(multiprocessing.active_children()) <= before


@pytest.mark.usefixtures("no_actor_left")
@pytest.mark.parametrize("blocking", [True, False])
def test_an_error_in_a_model_is_raised_in_the_script(lava, feed, blocking):
    network, waiting = processes.RecurrentNetwork(small_network()), lava.LIF(shape=(2,))
    feed([[1], [0.5]], network.s_in)
    network.s_out.connect(waiting.a_in)

    def run():
        waiting.run(lava.RunSteps(10, blocking=blocking), lava.Loihi2SimCfg())
        waiting.wait()

    with pytest.raises(ValueError, match="whole numbers"):
        run()
    waiting.stop()
    with pytest.raises(RuntimeError, match="has stopped"):
        run()


@pytest.mark.usefixtures("no_actor_left")
@pytest.mark.parametrize("call", ["pause", "stop"])
def test_an_error_in_a_continuous_run_is_raised_by_the_next_call(lava, feed, call):
    network = processes.RecurrentNetwork(small_network())
    feed([[-1]], network.s_in)
    network.run(lava.RunContinuous(), lava.Loihi2SimCfg())
    with pytest.raises(ValueError, match="whole numbers"):
        getattr(network, call)()


@pytest.mark.usefixtures("no_actor_left")
def test_a_broken_transfer_of_a_stock_variable_does_not_hang_the_stop(lava):
    lif = lava.LIF(shape=(2,))
    with processes.supervised(lif, lava.Loihi2SimCfg()):
        lif.run(lava.RunSteps(1))
        with pytest.raises(AttributeError, match="shape"):
            lif.v.set([1, 2])


@pytest.mark.usefixtures("no_actor_left")
def test_a_network_of_stock_processes_can_be_supervised(lava):
    lif = lava.LIF(shape=(2,), du=0.5, dv=0.5, vth=1)
    lif.v.init = "not a number"
    with pytest.raises(ValueError, match="convert"), processes.supervised(lif, lava.Loihi2SimCfg()):
        lif.run(lava.RunSteps(1))

    lif = lava.LIF(shape=(2,), bias_mant=1, vth=10)
    with processes.supervised(lif, lava.Loihi2SimCfg()):
        lif.run(lava.RunSteps(3))
        assert lif.v.get().tolist() == [3, 3]


@pytest.mark.usefixtures("no_actor_left")
def test_a_killed_actor_is_reported(lava):
    lif = processes.HeterogeneousLIF(shape=(2,))
    lif.run(lava.RunSteps(10**9, blocking=False), lava.Loihi2SimCfg())
    lif.runtime._messaging_infrastructure.actors[0].kill()
    with pytest.raises(ChildProcessError, match="exit code -9"):
        lif.wait()


@pytest.mark.usefixtures("no_actor_left")
def test_repeated_batches_keep_no_files_open():
    def run():
        load_backend("lava").simulate(small_network(), Spikes.from_raster(np.ones((1, 5, 1))))
        return psutil.Process().num_fds()

    first = run()
    assert max(run() for _ in range(8)) <= first


def test_ctrl_c_ends_the_script_and_its_actors(start):
    script = start(LONG_RUN)
    assert script.stdout.readline() == "running\n"
    time.sleep(0.1)
    os.killpg(script.pid, signal.SIGINT)
    assert finish(script)[1].count("KeyboardInterrupt") == 1


def test_actors_do_not_outlive_a_killed_script(start):
    script = start(LONG_RUN)
    assert script.stdout.readline() == "running\n"
    script.kill()
    finish(script)
    assert script.returncode == -signal.SIGKILL


def test_a_script_that_never_stops_its_network_still_exits(start):
    script = start("HeterogeneousLIF(shape=(3,)).run(RunSteps(1), Loihi2SimCfg())")
    assert finish(script) == ("", "")
    assert script.returncode == 0


def test_lava_runs_after_torch_and_threaded_numba_and_in_workers(start):
    script = start("""
import multiprocessing, joblib, numba, torch

torch.set_num_threads(2)
torch.ones(500, 500).matmul(torch.ones(500, 500)).exp().sum()
numba.njit(parallel=True)(lambda values: values.sum())(np.ones(10**5))
print(agrees())
print(*joblib.Parallel(2, backend="threading")(map(joblib.delayed(agrees), range(2))))
print(*joblib.Parallel(2, backend="loky")(map(joblib.delayed(agrees), range(2))))
with multiprocessing.Pool(1) as daemons:
    print(daemons.apply(agrees))
""")
    output, errors = finish(script)
    assert output.split() == ["True"] * 6, errors
    assert script.returncode == 0
