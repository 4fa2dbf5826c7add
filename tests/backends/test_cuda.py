"""What the shared suite leaves out: launches, compilation for a real GPU, and having none."""

import os
import re
import subprocess
import sys
from importlib.util import find_spec

import numpy as np
import pytest

from lava_rsnn import processes
from lava_rsnn.analysis import InputError
from lava_rsnn.network.backends import load_backend
from lava_rsnn.processes import STDP, Circuit, Competition, Homeostasis, Neurons, Plasticity, Spikes
from lava_rsnn.processes.engines import cuda as gpu

needs_numba_cuda = pytest.mark.skipif(not find_spec("numba_cuda"), reason="needs the cuda extra")

COMPILE = """
from unittest import mock

import numba
import numpy as np
from numba import cuda

from lava_rsnn.processes import Circuit, Neurons, Spikes
from lava_rsnn.processes.engines import cuda_kernels as kernels
from lava_rsnn.processes.engines.prepared import Learning, PreparedCircuit
from lava_rsnn.processes.lif import NeuronState

circuit = Circuit.create(Neurons.create(2), np.ones((2, 2)), np.ones((2, 2)))
layer, learning = PreparedCircuit.of(circuit), Learning.of(circuit, None, None)
states = NeuronState(*(values[None] for values in NeuronState.at_rest(layer.constants)))
record = kernels.Record(np.zeros(1, "i4"), np.zeros((1, 1), "u1"), np.zeros((1, 1, 1), "u2"))
shared = (layer, states, Spikes.from_raster([[[1, 1]]]).arrays, record)
device = mock.Mock(compute_capability=(7, 5))
with mock.patch("numba.cuda.dispatcher.get_current_device", return_value=device):
    for kernel, arguments in [
        (kernels.simulate, shared),
        (kernels.learn, (*shared, learning)),
        (kernels.list_spikes, (record.bits, np.zeros(1, "i8"), record.latest[0, 0])),
    ]:
        print(cuda.compile_ptx(kernel.py_func, tuple(map(numba.typeof, arguments)), cc=(7, 5))[0])
"""


def run_without_gpu(script):
    environment = os.environ | {"NUMBA_ENABLE_CUDASIM": "0", "CUDA_VISIBLE_DEVICES": ""}
    command = [sys.executable, "-c", script]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


@needs_numba_cuda
def test_the_kernels_compile_to_ptx_within_the_limits_of_any_gpu():
    result = run_without_gpu(COMPILE)
    assert result.returncode == 0, result.stderr
    kernels = result.stdout.split(".visible .entry")[1:]
    assert ["bar.sync" in kernel for kernel in kernels] == [True, True, False]
    for kernel in kernels:
        assert 8 * len(re.findall(r"^\s*\.param ", kernel, re.MULTILINE)) <= 4096
        assert ".shared" not in kernel


@needs_numba_cuda
def test_no_gpu_is_one_clear_sentence():
    result = run_without_gpu(
        "from lava_rsnn.network.backends import load_backend; load_backend('cuda')"
    )
    assert "InputError: No NVIDIA GPU with a working driver" in result.stderr.splitlines()[-1]


def test_no_numba_cuda_names_the_install_command(monkeypatch):
    monkeypatch.setattr(gpu, "find_spec", lambda name: None)
    with pytest.raises(InputError, match=r'pip install "\.\[cuda\]"'):
        load_backend("cuda")


@pytest.mark.parametrize("pairing", ["nearest", "all"])
def test_a_launch_for_each_stimulus_gives_the_engines_results(pairing, monkeypatch):
    try:
        backend = load_backend("cuda")
    except InputError as absent:
        pytest.skip(str(absent))
    monkeypatch.setattr(gpu, "_BYTES_PER_LAUNCH", 1)
    rng = np.random.default_rng(0)
    neurons = Neurons.create(19, tau_membrane_ms=rng.uniform(2, 9, 19))
    weights = rng.uniform(0, 0.5, (19, 5)), rng.normal(0, 0.1, (19, 19))
    circuit = Circuit.create(neurons, *weights, Competition(4, 14))
    chosen = np.flatnonzero(circuit.weights.data > 0)
    plasticity = Plasticity(chosen, STDP.create(len(chosen), pairing=pairing), normalise=True)
    stimuli = Spikes.concatenate(
        Spikes.from_raster(rng.poisson(0.5, (1, n_steps, 5))) for n_steps in (12, 0, 9, 14)
    )

    learned, response = backend.learn(circuit, stimuli, plasticity, Homeostasis())

    expected, expected_response = processes.learn(circuit, stimuli, plasticity, Homeostasis())
    assert response.totals.sum() > 50
    np.testing.assert_array_equal(response.events(), expected_response.events())
    np.testing.assert_allclose(learned.weights.data, expected.weights.data, atol=1e-5)
    np.testing.assert_allclose(learned.neurons.threshold, expected.neurons.threshold, atol=1e-5)
    np.testing.assert_array_equal(
        backend.simulate(circuit, stimuli).events(), processes.simulate(circuit, stimuli).events()
    )


@needs_numba_cuda
def test_cuda_packages_that_do_not_fit_together_end_in_one_sentence(monkeypatch):
    monkeypatch.delattr("numba.cuda", raising=False)
    monkeypatch.setitem(sys.modules, "numba.cuda", None)
    with pytest.raises(InputError, match="numba-cuda is installed, but cannot be imported"):
        load_backend("cuda")
