"""The same network in Brian2's C++ standalone mode, written for speed rather than for show.

It computes in single precision with Brian2's own `-O3 -ffast-math -march=native`. Decays are
precomputed, the weight bounds are constants, and spike times are kept per neuron, not per synapse.
Its step t delivers the spikes that arrive in step t + 1, so its input runs one step early.
"""

import os
import re
import tempfile
from pathlib import Path

import numpy as np

from ..harness import BUDGET_SECONDS, Measurement

NEURON = """
v : 1
I : 1
last : 1
theta : 1 (constant)
decay : 1 (constant)
"""
STEP = """
v = (I + (v - I) * decay) * int(t_in_timesteps - last > refractory_steps)
I *= synapse_decay
"""
RULE = ["eta_plus", "eta_minus", "rate_plus", "rate_minus"]
DEPRESS = "w -= eta_minus * w * exp((last_post - t_in_timesteps - 1) * rate_minus)"
POTENTIATE = "w += eta_plus * (w_max - w) * exp((last_pre + 1 - t_in_timesteps) * rate_plus)"
LONG_AGO = -1e6


def measure_brian(network):
    """On one thread. Only the run is timed. The result is the counts and the plastic weights."""
    with tempfile.TemporaryDirectory() as folder:
        return run(network, Path(folder))


def run(network, folder):
    import brian2 as b2

    b2.set_device("cpp_standalone", directory=str(folder))
    b2.prefs.core.default_float_dtype = np.float32
    b2.prefs.devices.cpp_standalone.extra_make_args_unix = [f"-j{os.cpu_count()}"]
    b2.BrianLogger.log_level_error()
    b2.defaultclock.dt = b2.ms

    theta = network["threshold"]
    cells = b2.NeuronGroup(
        len(theta), NEURON, threshold="v >= theta", reset="v = 0; last = t_in_timesteps"
    )
    cells.theta, cells.decay, cells.last = theta, network["membrane_decay"], LONG_AGO
    cells.run_regularly(STEP, when="groups")
    cells.run_regularly(f"v = 0; I = 0; last = {LONG_AGO}", dt=network["trial_steps"] * b2.ms)
    step, channel = network["input_spikes"]
    inputs = b2.SpikeGeneratorGroup(network["n_inputs"], channel, (step - 1) * b2.ms, sorted=True)
    inputs.variables.add_array("last", size=len(inputs), dtype=np.float32)
    counter = b2.SpikeMonitor(cells, record=False)
    objects, plastic = [cells, inputs, counter], []

    for projection in network["projections"]:
        source, learns = inputs if projection["from_input"] else cells, "w_max" in projection
        synapses = b2.Synapses(
            source,
            cells,
            "\n".join(["w : 1", *(f"{name} : 1 (constant)" for name in RULE if learns)]),
            on_pre="I_post += w" + f"\n{DEPRESS}" * learns,
            on_post=POTENTIATE if learns else None,
            namespace={"w_max": projection.get("w_max")},
        )
        synapses.connect(i=projection["source"], j=projection["target"])
        synapses.set_states({name: projection[name] for name in ["w", *RULE * learns]}, units=False)
        synapses.pre.when = "end"
        objects.append(synapses)
        plastic += [synapses] * learns
    if plastic:
        inputs.last = LONG_AGO
        stamp = b2.Synapses(inputs, inputs, on_pre="last_post = t_in_timesteps")
        stamp.connect(j="i")
        stamp.pre.when = "end"
        objects.append(stamp)

    b2.device.insert_code("before_end", 'std::system("cat /proc/$PPID/status > status");')
    b2.Network(objects).run(network["n_steps"] * b2.ms, namespace=network["constants"])
    seconds = [b2.device._last_run_time]
    while sum(seconds) < BUDGET_SECONDS:
        b2.device.run(with_output=False)
        seconds.append(b2.device._last_run_time)
    weights = np.concatenate([synapses.w[:] for synapses in plastic] or [[]])
    peak_kb = int(re.findall(r"VmHWM:\s*(\d+)", (folder / "status").read_text())[0])
    return Measurement(float(np.median(seconds)), 1024 * peak_kb, (counter.count[:], weights))
