"""What every export does first: find its data, and replace what neither stock Lava nor NIR has.

That is winner-take-all and the refractory period, and neither has an exact translation. Both set a
voltage to a given value, while a synapse can only add to a current, one step later.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse

from lava_rsnn.datasets.dataset import Dataset
from lava_rsnn.datasets.loading import load_dataset
from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.progress import Track
from lava_rsnn.processes import Circuit, Competition

from .network import Network


def portable(circuit: Circuit, target: str, approximate: bool) -> tuple[Circuit, list[str]]:
    """The circuit without either mechanism, and a sentence for each one that was replaced.

    Unless `approximate` is set, a circuit that uses either is refused.
    """
    lacking = {}
    if circuit.competition.group_size > 1 and circuit.competition.n_competing > 1:
        lacking["winner-take-all"] = "network.winner_take_all = false"
    if circuit.neurons.constants(circuit.dt_ms).refractory_steps.any():
        lacking["refractory period"] = "network.refractory_ms = 0"
    if not lacking:
        return circuit, []
    if not approximate:
        raise InputError(
            f"{target} has no {' and no '.join(lacking)}: train with "
            f"{' and '.join(lacking.values())}, as by default, or give "
            f"{option('approximate', True)} to put inhibitory synapses in their place."
        )
    changes = [f"The {name} was replaced by inhibition, which is not exact." for name in lacking]
    return _with_inhibition(circuit), changes


def with_data(network: Network, dataset: Dataset | None, track: Track) -> tuple[Network, Dataset]:
    """The network with its classes named, and the data to refit it on: by default, its own."""
    if dataset is None:
        if network.data is None:
            raise InputError(
                "The readout has to be refitted, and this network does not name its data: give "
                f"{option('dataset')}, and its path."
            )
        dataset = load_dataset(network.data, track=track)
    if network.classes is None:
        network = network.with_classes(dataset.class_names)
    if not np.array_equal(np.asarray(network.classes), dataset.class_names):
        raise InputError(
            f"The network tells the classes {_listed(network.classes)} apart, but {dataset.name} "
            f"has {_listed(dataset.class_names)}."
        )
    return network, dataset


def _listed(classes: np.ndarray | None) -> str:
    return np.array2string(np.asarray(classes), 1000, separator=", ", threshold=12)


def _with_inhibition(circuit: Circuit) -> Circuit:
    """Each spike takes away the charge that would have been lost, and does so without delay.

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
    inhibition = sparse.csc_array(own + lateral)

    delays_ms = circuit.with_weights(circuit.delay_steps).weights.astype(float) * circuit.dt_ms
    recurrent_ms = delays_ms[:, circuit.n_inputs :]
    return Circuit.create(
        replace(circuit.neurons, refractory_ms=np.zeros(count)),
        circuit.input_weights,
        circuit.recurrent_weights - inhibition,
        Competition(),
        circuit.dt_ms,
        input_delays_ms=delays_ms[:, : circuit.n_inputs],
        recurrent_delays_ms=recurrent_ms - recurrent_ms.multiply(inhibition != 0),
    )
