"""One time step of a circuit on the CPU, in the order that every back end keeps.

Spikes arrive and depress their synapses; the neurons integrate; those at threshold compete; the
winners fire and potentiate their synapses.
"""

import numpy as np

from lava_rsnn.foundation.compiling import inlined, kernel

from ..competition import compete
from ..homeostasis import adapt_thresholds
from ..lif import NeuronState, advance, fire, note_margins, return_to_rest
from .normalisation import normalise
from .plastic_synapses import PlasticSynapses, forget_spikes, potentiate, transmit
from .prepared import Learning, PreparedCircuit
from .synapses import Bundles, History, deliver, steps_ago


@inlined
def take_fixed_step(
    prepared: PreparedCircuit,
    state: NeuronState,
    step: int,
    inputs: History,
    fired: History,
    firing: np.ndarray,
    margins: np.ndarray | None,
) -> int:
    """Take the `inputs` up to this step and the spikes `fired` before it. List and count new ones.

    They go into `firing`, which needs room for 8 more than there are neurons. `margins` is filled
    as `simulate` describes.
    """
    (delay, first, n_input), synapses = prepared.bundles, prepared.synapses
    for bundle in range(len(delay)):
        if synapses.start[first[bundle]] < synapses.start[first[bundle + 1]]:
            offsets, channel = inputs if bundle < n_input else fired
            spiking = channel[steps_ago(offsets, delay[bundle])]
            deliver(synapses, spiking, first[bundle], state.arriving)
    crossing = firing[: advance(prepared.constants, state, step, firing)]
    if margins is not None:
        note_margins(prepared.constants, state, step, margins)
    count = compete(prepared.constants, state, prepared.groups, crossing)
    fire(prepared.constants, state, step, firing[:count])
    return count


@inlined
def take_learning_step(
    prepared: PreparedCircuit,
    learning: Learning,
    state: NeuronState,
    step: int,
    inputs: History,
    fired: History,
    firing: np.ndarray,
) -> int:
    """`take_fixed_step`, with the plastic synapses too."""
    _transmit_bundles(prepared.bundles, learning.synapses, step, inputs, fired, state.arriving)
    count = take_fixed_step(prepared, state, step, inputs, fired, firing, None)
    potentiate(learning.synapses, firing[:count], step)
    for i in firing[:count]:
        learning.counts[i] += 1
    return count


@inlined
def _transmit_bundles(
    bundles: Bundles,
    synapses: PlasticSynapses,
    step: int,
    inputs: History,
    fired: History,
    arriving: np.ndarray,
) -> None:
    """Deliver the spikes that reach plastic synapses in this step, and depress those."""
    (delay, first, n_input), start = bundles, synapses.depression.start
    for bundle in range(len(delay)):
        if start[first[bundle]] < start[first[bundle + 1]]:
            offsets, channel = inputs if bundle < n_input else fired
            spiking = channel[steps_ago(offsets, delay[bundle])]
            transmit(synapses, spiking, first[bundle], step, arriving)


@kernel
def end_stimulus(
    prepared: PreparedCircuit, learning: Learning, state: NeuronState, n_steps: int
) -> None:
    """Apply the rules that act between stimuli, and return to rest for the next one."""
    normalise(learning.normalisation, learning.synapses)
    adapt_thresholds(
        learning.homeostasis, prepared.constants, learning.counts, n_steps * prepared.dt_ms
    )
    learning.counts[:] = 0
    forget_spikes(learning.synapses)
    return_to_rest(prepared.constants, state)


# The same steps, to be called from Python. The engine's loops inline them, as a call that passes
# all these arrays takes as long as a small network's whole step.
fixed_step = kernel(take_fixed_step.py_func)
learning_step = kernel(take_learning_step.py_func)
transmit_bundles = kernel(_transmit_bundles.py_func)
