"""The CUDA kernels beside the CPU engine, on the `stdp` stage's network. It needs a real GPU."""

import os
import sys

import numpy as np

from lava_rsnn.processes import (
    NoGPUError,
    check_gpu,
    learn,
    learn_on_gpu,
    simulate,
    simulate_on_gpu,
)

from .harness import Comparison, measure
from .stdp import TRIAL_STEPS, agree, random_input, random_network


def comparisons(quick):
    try:
        check_gpu()
        if os.environ.get("NUMBA_ENABLE_CUDASIM") == "1":
            raise NoGPUError("Numba's CUDA simulator is switched on.")
    except NoGPUError as absent:
        print(f"The gpu stage is left out. {absent}", file=sys.stderr)
        return
    for n in [1_000] if quick else [1_000, 10_000]:
        rng = np.random.default_rng(0)
        circuit, plasticity = random_network(n, rng)
        stimuli = random_input(200, TRIAL_STEPS, rng)[np.arange(1_000) % 200]

        ours = measure(simulate_on_gpu, circuit, stimuli, warm_up=True)
        theirs = measure(simulate, circuit, stimuli, warm_up=True)
        same = agree(ours.result.totals, theirs.result.totals, 0.01)
        yield Comparison(f"learning off, {n:,} neurons, 1,000 stimuli", ours, "CPU", theirs, same)

        ours = measure(learn_on_gpu, circuit, stimuli[:10], plasticity, warm_up=True)
        theirs = measure(learn, circuit, stimuli[:10], plasticity, warm_up=True)
        changes = (run.result[0].weights.data - circuit.weights.data for run in (ours, theirs))
        case = f"STDP, {n:,} neurons, 10 stimuli"
        yield Comparison(case, ours, "CPU", theirs, agree(*changes, 0.1))
