"""Winner-take-all and the refractory period, which neither stock Lava nor NIR has.

Neither has an exact translation. Both set a voltage to a given value, while a synapse can only
add to a current, one step later.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.processes import Circuit, Competition


def portable(circuit: Circuit, target: str, approximate: bool) -> tuple[Circuit, list[str]]:
    """The circuit without either mechanism, and a sentence for each one that was replaced.

    Unless `approximate` is set, a circuit that uses either is refused.
    """
    lacking = {}
    if circuit.competition.group_size > 1 and circuit.competition.n_competing > 1:
        lacking["winner-take-all"] = "network.group_size = 1"
    if circuit.neurons.constants(circuit.dt_ms).refractory_steps.any():
        lacking["refractory period"] = "network.refractory_ms = 0"
    if not lacking:
        return circuit, []
    if not approximate:
        raise InputError(
            f"{target} has no {' and no '.join(lacking)}: train with "
            f"{' and '.join(lacking.values())}, as examples/loihi.toml does, or give "
            f"{option('approximate', True)} to put inhibitory synapses in their place."
        )
    changes = [f"The {name} was replaced by inhibition, which is not exact." for name in lacking]
    return _with_inhibition(circuit), changes


def _with_inhibition(circuit: Circuit) -> Circuit:
    """Each spike takes away the charge that would have been lost.

    Its own neuron loses a threshold's worth of current for each refractory step, and each rival a
    threshold's worth of voltage.
    """
    constants, count = circuit.neurons.constants(circuit.dt_ms), circuit.n_neurons
    charge = (constants.threshold - constants.reset) * (1 - constants.synapse_decay)
    own = sparse.diags(charge * constants.refractory_steps)

    competing = np.arange(circuit.competition.n_competing)
    group = competing // circuit.competition.group_size
    membership = sparse.csr_array((np.ones(len(group)), (competing, group)), shape=(count, count))
    rivals = membership @ membership.T - sparse.diags(membership.sum(axis=1))
    lateral = sparse.diags(charge / (1 - constants.membrane_decay)) @ rivals

    neurons = replace(circuit.neurons, refractory_ms=np.zeros(count))
    recurrent = circuit.recurrent_weights - sparse.csc_array(own + lateral)
    return Circuit.create(neurons, circuit.input_weights, recurrent, Competition(), circuit.dt_ms)
