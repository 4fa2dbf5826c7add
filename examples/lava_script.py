"""Add heterogeneous STDP to a Lava script, and keep its spikes for analysis.

Two noisy patterns drive a recurrent population through plastic synapses. The source and the
recurrent `Dense` are stock Lava. The spikes are saved to `lava_spikes.h5`.
"""

import numpy as np
from lava.magma.core.run_conditions import RunSteps
from lava.magma.core.run_configs import Loihi2SimCfg
from lava.proc.dense.process import Dense
from lava.proc.io.source import RingBuffer

from lava_rsnn import Recorder
from lava_rsnn.processes import HeterogeneousLIF, HeterogeneousSTDP

N_INPUTS, N_NEURONS, N_TRIALS, STEPS = 40, 30, 20, 100
rng = np.random.default_rng(0)

# In each trial, one half of the inputs fires at 50 Hz and the other at 5 Hz.
labels = np.arange(N_TRIALS) % 2
busy = (np.arange(N_INPUTS) < N_INPUTS // 2) == labels[:, None, None]
raster = rng.random((N_TRIALS, STEPS, N_INPUTS)) < np.where(busy, 0.05, 0.005)
source = RingBuffer(data=np.concatenate(raster).T)

neurons = HeterogeneousLIF(
    shape=(N_NEURONS,),
    tau_membrane_ms=rng.gamma(4, 10 / 4, N_NEURONS),
    threshold=rng.uniform(0.8, 1.2, N_NEURONS),
    steps_per_trial=STEPS,
)
initial = rng.uniform(0, 0.3, (N_NEURONS, N_INPUTS))
synapses = HeterogeneousSTDP(
    weights=initial,
    tau_plus_ms=rng.gamma(4, 20 / 4, initial.shape),
    eta_plus=rng.gamma(4, 0.01 / 4, initial.shape),
    eta_minus=0.01,
    w_max=0.4,
    steps_per_trial=STEPS,
)
inhibition = Dense(weights=-0.05 * (1 - np.eye(N_NEURONS)))
recorder = Recorder(shape=(N_NEURONS,))

source.s_out.connect(synapses.s_in)
synapses.a_out.connect(neurons.a_in)
inhibition.a_out.connect(neurons.a_in)
neurons.s_out.connect([synapses.s_in_bap, inhibition.s_in, recorder.s_in])

neurons.run(RunSteps(N_TRIALS * STEPS), Loihi2SimCfg())
neurons.stop()

traces = recorder.traces(STEPS, labels=labels)
traces.save("lava_spikes.h5")
print(traces)
print(f"The weights moved by {np.abs(synapses.weights.get() - initial).mean():.3f} on average.")
