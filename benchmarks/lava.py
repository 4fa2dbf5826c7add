"""A learning network in Lava's runtime: our processes beside stock `LIF` and `LearningDense`.

All have the 700 inputs, 1,000 neurons and initial weights of the `stdp` stage, and are timed over
1,000 steps. Stock Lava has one rule a projection and no soft bounds per synapse, so its spikes
differ: the answers that must agree are ours and the engine's. Memory is that of the script alone.
"""

from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from lava_rsnn import processes
from lava_rsnn.network.backends import load_backend
from lava_rsnn.processes import Spikes, import_lava, learn, supervised

from .harness import Comparison, measure
from .stdp import N_INPUTS, random_input, random_network

N_NEURONS, STEPS, STOCK_STEPS, BATCH_STEPS = 1_000, 1_000, 50, 20_000
PEER = f"stock LIF + LearningDense, from {STOCK_STEPS} steps"


@contextmanager
def runner(process, raster, port):
    """A function that runs some steps of a network that hears `raster`, already started."""
    from lava.magma.core.run_conditions import RunSteps
    from lava.magma.core.run_configs import Loihi2SimCfg
    from lava.proc.io.source import RingBuffer

    RingBuffer(data=raster.T).s_out.connect(port)
    with supervised(process, Loihi2SimCfg(select_tag="floating_pt")):
        yield lambda steps: process.run(RunSteps(steps))


def stock_network(circuit):
    from lava.proc.dense.process import LearningDense
    from lava.proc.learning_rules.stdp_learning_rule import STDPLoihi
    from lava.proc.lif.process import LIF

    leak = 1 - np.exp(-1 / 10)
    lif = LIF(shape=(N_NEURONS,), du=leak, dv=leak, vth=circuit.neurons.threshold.mean() / leak)
    projections = []
    for weights in (circuit.input_weights, circuit.recurrent_weights):
        rule = STDPLoihi(
            learning_rate=2**-7, A_plus=1, A_minus=-1, tau_plus=20, tau_minus=20, t_epoch=1
        )
        projections.append(LearningDense(weights=weights.toarray(), learning_rule=rule))
        projections[-1].a_out.connect(lif.a_in)
        lif.s_out.connect(projections[-1].s_in_bap)
    lif.s_out.connect(projections[1].s_in)
    return lif, projections[0].s_in


def measure_barrier(raster):
    """The least that any stepped network could take: a stock sink stands in its place."""
    from lava.proc.io.sink import RingBuffer

    sink = RingBuffer(shape=(N_INPUTS,), buffer=1)
    with runner(sink, raster, sink.a_in) as run:
        return measure(run, STEPS, warm_up=True)


def comparisons(quick):
    import_lava()
    rng = np.random.default_rng(0)
    circuit, plasticity = random_network(N_NEURONS, rng)
    stimulus = random_input(1, STEPS, rng)
    raster, size = stimulus.to_raster()[0], f"{N_INPUTS} inputs, {N_NEURONS:,} neurons"

    lif, port = stock_network(circuit)
    with runner(lif, raster, port) as run:
        stock = measure(run, STOCK_STEPS, warm_up=True).times(STEPS / STOCK_STEPS)

    network = processes.RecurrentNetwork(circuit, plasticity=plasticity, steps_per_trial=STEPS)
    with runner(network, raster, network.s_in) as run:
        run(STEPS)
        same = same_weights(network.circuit(), learn(circuit, stimulus, plasticity)[0])
        stepped = measure(run, STEPS)
    row = Comparison(f"stepped through ports, {size}", stepped, PEER, stock, same)
    yield row
    yield Comparison(row.case, stepped, "Lava's barrier, with no network", measure_barrier(raster))

    stimuli = Spikes.concatenate([stimulus] * (BATCH_STEPS // STEPS))
    engine = measure(learn, circuit, stimuli, plasticity)
    batch = measure(load_backend("lava").learn, circuit, stimuli, plasticity, warm_up=True)
    same = same_weights(batch.result[0], engine.result[0])
    case = f"a batch of {BATCH_STEPS:,} steps with start-up, {size}"
    row = Comparison(case, batch, PEER, stock.times(BATCH_STEPS / STEPS), same)
    yield row
    yield replace(row, peer="our cpu back end", theirs=engine)


def same_weights(ours, engine):
    return np.array_equal(ours.weights.data, engine.weights.data)
