"""One time step of a layer on the CPU, in the order that every back end keeps.

Spikes arrive and depress their synapses; the neurons integrate; those at threshold compete; the
winners fire and potentiate their synapses.
"""

import numpy as np

from .competition import compete
from .compiling import kernel
from .homeostasis import adapt_thresholds
from .layer import Layer, Learning
from .lif import NeuronState, advance, fire, note_margins, return_to_rest
from .normalisation import normalise
from .plastic_synapses import forget_spikes, potentiate, transmit
from .synapses import deliver


@kernel
def fixed_step(
    layer: Layer,
    state: NeuronState,
    step: int,
    inputs: np.ndarray,
    fired: np.ndarray,
    firing: np.ndarray,
    margins: np.ndarray | None,
) -> int:
    """Take the spikes of `inputs` and those `fired` in the last step. List and count the new ones.

    They go into `firing`, which needs room for 8 more than there are neurons, and may overlap
    `fired`. `margins` is filled as `simulate` describes.
    """
    deliver(layer.synapses, inputs, np.int64(0), state.arriving)
    deliver(layer.synapses, fired, layer.n_inputs, state.arriving)
    crossing = firing[: advance(layer.constants, state, step, firing)]
    if margins is not None:
        note_margins(layer.constants, state, step, margins)
    count = compete(layer.constants, state, layer.groups, crossing)
    fire(layer.constants, state, step, firing[:count])
    return count


@kernel
def learning_step(
    layer: Layer,
    learning: Learning,
    state: NeuronState,
    step: int,
    inputs: np.ndarray,
    fired: np.ndarray,
    firing: np.ndarray,
) -> int:
    """`fixed_step`, with the plastic synapses too."""
    transmit(learning.synapses, inputs, np.int64(0), step, state.arriving)
    transmit(learning.synapses, fired, layer.n_inputs, step, state.arriving)
    count = fixed_step(layer, state, step, inputs, fired, firing, None)
    potentiate(learning.synapses, firing[:count], step)
    for i in firing[:count]:
        learning.counts[i] += 1
    return count


@kernel
def end_stimulus(layer: Layer, learning: Learning, state: NeuronState, n_steps: int) -> None:
    """Apply the rules that act between stimuli, and return to rest for the next one."""
    normalise(learning.normalisation, learning.synapses)
    adapt_thresholds(learning.homeostasis, layer.constants, learning.counts, n_steps * layer.dt_ms)
    learning.counts[:] = 0
    forget_spikes(learning.synapses)
    return_to_rest(layer.constants, state)
