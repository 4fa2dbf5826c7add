"""The nearest network that NEST's own models allow, on one thread.

Its neurons are `iaf_psc_exp`, whose current decays within a step, and they do not return to rest
between stimuli. Its rule, `stdp_nn_symm_synapse`, has our pairing and soft bounds, but τ₋ belongs
to the neuron, and the delay of one step counts as dendritic. So the answers are only alike.
"""

import os
import resource
import time

import numpy as np

from ..harness import Measurement

TAU_MINUS_MS = 20.0


def measure_nest(network):
    """Only the run is timed. The result is each neuron's count, and no weights."""
    os.environ["PYNEST_QUIET"] = "1"
    import nest

    nest.verbosity, nest.resolution = nest.VerbosityLevel.ERROR, 1.0
    decay, tau_ms = network["constants"]["synapse_decay"], -1 / np.log(network["membrane_decay"])
    tau_synapse_ms = -1 / np.log(decay)
    gain = 1 / (1 - decay) / tau_synapse_ms  # So that a spike brings the same charge.
    shared = dict.fromkeys(["E_L", "V_m", "V_reset"], 0.0) | {
        "tau_syn_ex": tau_synapse_ms,
        "tau_syn_in": tau_synapse_ms,
        "t_ref": float(network["constants"]["refractory_steps"]),
        "tau_minus": TAU_MINUS_MS,
    }
    cells = nest.Create("iaf_psc_exp", len(tau_ms), shared | {"V_th": 1.0})
    cells.set(tau_m=tau_ms, C_m=tau_ms, V_th=network["threshold"])
    step, channel = network["input_spikes"]
    trains = [{"spike_times": 1.0 * step[channel == k]} for k in range(network["n_inputs"])]
    inputs = nest.Create("spike_train_injector", len(trains), trains)
    counter = nest.Create("spike_recorder")
    nest.Connect(cells, counter)

    for projection in network["projections"]:
        source = (inputs if projection["from_input"] else cells)[0].global_id + projection["source"]
        target = cells[0].global_id + projection["target"].astype(np.int64)
        synapse = {
            "synapse_model": "static_synapse",
            "weight": gain * projection["w"].astype(float),
        }
        if "w_max" in projection:
            synapse |= {
                "synapse_model": "stdp_nn_symm_synapse",
                "Wmax": np.full(len(source), gain * projection["w_max"]),
                "lambda": projection["eta_plus"],
                "alpha": projection["eta_minus"] / projection["eta_plus"],
                "tau_plus": 1 / projection["rate_plus"],
            }
        nest.Connect(source, target, "one_to_one", synapse)

    with nest.RunManager():
        start = time.perf_counter()
        nest.Run(float(network["n_steps"]))
        seconds = time.perf_counter() - start
    counts = np.bincount(counter.events["senders"] - cells[0].global_id, minlength=len(cells))
    peak_kb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return Measurement(seconds, 1024 * peak_kb, (counts, None))
