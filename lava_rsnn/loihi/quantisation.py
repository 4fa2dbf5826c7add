"""From a float circuit to integers.

A stock `LIF` has one threshold and one pair of decays. Measuring each neuron's voltage from its
reset, in units of its own threshold, moves everything else into its weights, its bias and its
starting state. Only the grouping of decays and the rounding change what the network does.
"""

from dataclasses import replace

import numpy as np
from scipy import sparse
from sklearn.cluster import KMeans

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.processes import Circuit

from .fixed_point import (
    DECAY_UNITY,
    MAX_BIAS_MANTISSA,
    MAX_DELAY,
    MAX_EXPONENT,
    MAX_MANTISSA,
    STATE_BITS,
    STATE_SHIFT,
    FixedPointCircuit,
    exponent_for,
)

DEFAULT_CLASSES = 4
MAX_CLASSES = 8
"""K classes take up to 2K² + 3K processes, and Lava runs each in an operating-system process."""

# With this threshold, the input of a step may reach 8 thresholds, and the state 32.
_HIGHEST_THRESHOLD = 2**12
# Under a lower threshold, rounding the state would matter as much as rounding the weights.
_LOWEST_THRESHOLD = 8
# A neuron that takes its class's decays can keep the voltage that a steady input holds it at (0),
# or the rise that one spike gives it (1). This blend kept firing rates best on validation stimuli.
_AS_INTEGRATOR = 0.75
# Weights that are this many bits below the largest of their block get a projection of their own, if
# they are this share of it. Otherwise a few neurons of low threshold would set the step for all.
_FINER_BITS, _FINE_SHARE = 4, 0.25


def quantise_circuit(
    circuit: Circuit, classes: int = DEFAULT_CLASSES, spare_bits: int = 0
) -> tuple[FixedPointCircuit, float]:
    """The circuit in integers, and the weights' rounding error as a share of their norm.

    Args:
        circuit: One without competition or refractory periods.
        classes: The most classes of decays to use.
        spare_bits: Halve the highest threshold this often, for a network that overflows.
    """
    if classes not in range(1, MAX_CLASSES + 1):
        raise InputError(f"The number of classes is 1 to {MAX_CLASSES}, not {classes}.")
    _check_delays(circuit)
    constants = circuit.neurons.constants(circuit.dt_ms)
    leaks = 1 - np.array([constants.synapse_decay, constants.membrane_decay], np.float64).T
    neuron_class, class_leaks = _group_leaks(leaks, classes)

    synapse_leak, membrane_leak = class_leaks[neuron_class].T / DECAY_UNITY
    span = (constants.threshold - constants.reset).astype(np.float64)
    gain = membrane_leak * synapse_leak / (leaks[:, 0] * span)
    gain *= (leaks[:, 1] / membrane_leak) ** _AS_INTEGRATOR
    weights = gain[circuit.targets] * circuit.weights.data
    # The background is its steady current as a bias, less that current decaying from the start.
    steady = circuit.neurons.background / leaks[:, 0]
    bias = membrane_leak * (constants.equilibrium - constants.reset + steady) / span
    start_u, start_v = -membrane_leak * steady / span, (constants.rest - constants.reset) / span

    largest = np.zeros(len(class_leaks))
    np.maximum.at(largest, neuron_class[circuit.targets], np.abs(weights))
    ceiling = min(
        _HIGHEST_THRESHOLD >> spare_bits,
        _room(bias, MAX_BIAS_MANTISSA << MAX_EXPONENT),
        _room(np.append(start_u, start_v), 2 ** (STATE_BITS - 2)),
    )
    vth = np.array([_threshold(weight, ceiling) for weight in largest], np.int32)
    unit = vth[neuron_class] * 2.0**STATE_SHIFT
    bias_exp = exponent_for(np.abs(bias * unit), MAX_BIAS_MANTISSA)
    layout = circuit.targets, circuit.weights.indptr
    weights *= vth[neuron_class][circuit.targets]
    exact = FixedPointCircuit(
        du=class_leaks[:, 0] - 1,
        dv=class_leaks[:, 1],
        vth=vth,
        neuron_class=neuron_class,
        bias_mant=_rounded(bias * unit / 2.0**bias_exp),
        bias_exp=bias_exp,
        start_u=_rounded(start_u * unit),
        start_v=_rounded(start_v * unit),
        weights=sparse.csc_array((weights, *layout), circuit.weights.shape),
        delays=circuit.delay_steps,
        dt_ms=circuit.dt_ms,
    )
    return _round_weights(exact)


def _check_delays(circuit: Circuit) -> None:
    if (longest := circuit.delay_steps.max(initial=0)) > MAX_DELAY:
        is_input = circuit.sources[circuit.delay_steps.argmax()] < circuit.n_inputs
        raise InputError(
            f"Loihi 2 delays a spike by up to {MAX_DELAY} steps, and this network by {longest}: "
            f"keep network.{'input' if is_input else 'recurrent'}_delays_ms within "
            f"{MAX_DELAY * circuit.dt_ms:g}, or raise network.dt_ms."
        )


def _group_leaks(leaks: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Each neuron's class, and each class's two leaks in 4096ths, by k-means on logarithms."""
    if leaks.min() * DECAY_UNITY < 0.5:
        raise InputError(
            f"Loihi's 12-bit decays cannot hold a time constant of more than {2 * DECAY_UNITY:,} "
            "steps: lower network.tau_membrane_ms or network.tau_synapse_ms."
        )
    highest = [DECAY_UNITY, DECAY_UNITY - 1]
    whole = np.minimum(_rounded(leaks * DECAY_UNITY), highest)
    if len(np.unique(whole, axis=0)) > classes:
        groups = KMeans(classes, n_init=4, random_state=0).fit(np.log(whole))
        whole = _rounded(np.exp(groups.cluster_centers_))[groups.labels_]
    class_leaks, neuron_class = np.unique(whole, axis=0, return_inverse=True)
    return neuron_class.ravel(), class_leaks


def _room(values: np.ndarray, limit: int) -> float:
    """The highest threshold at which `values`, in thresholds, stay within the state's `limit`."""
    return (limit >> STATE_SHIFT) / max(np.abs(values).max(), 1e-9)


def _threshold(largest_weight: float, ceiling: float) -> int:
    """The highest threshold up to `ceiling` at which the largest weight fills its 8 bits."""
    options = MAX_MANTISSA * 2.0 ** np.arange(MAX_EXPONENT) / max(largest_weight, 1e-9)
    threshold = int(options[options <= ceiling].max(initial=min(options[0], ceiling)))
    if threshold < _LOWEST_THRESHOLD:
        raise InputError(
            "This network's weights or currents are too many times its thresholds for Loihi's "
            "integers: lower the settings in network.currents."
        )
    return threshold


def _round_weights(exact: FixedPointCircuit) -> tuple[FixedPointCircuit, float]:
    """Round each weight to its projection's step."""
    values, whole = exact.weights.data, np.zeros(exact.weights.nnz, np.int32)
    for block in exact.blocks():
        small = np.abs(block.weights.data) <= MAX_MANTISSA * 2.0 ** (block.exponent - _FINER_BITS)
        small &= small.sum() > _FINE_SHARE * len(small)
        fine = block.only(small)
        for part, step in (block.only(~small), block.step), (fine, fine.step):
            whole[part.synapses] = step * _keeping_sums(part.weights / step)
    layout = exact.weights.indices, exact.weights.indptr
    weights = sparse.csc_array((whole, *layout), exact.weights.shape, copy=True)
    weights.eliminate_zeros()
    error = np.linalg.norm(whole - values) / (np.linalg.norm(values) or 1)
    return replace(exact, weights=weights, delays=exact.delays[whole != 0]), float(error)


def _keeping_sums(weights: sparse.csr_array) -> np.ndarray:
    """Whole weights with each neuron's own sum: those with the largest remainders round up.

    Plain rounding would move all the equal weights of lateral inhibition the same way.
    """
    neuron, (whole, remainder) = weights.tocoo().row, np.divmod(weights.data, 1)
    order = np.lexsort((-remainder, neuron))
    rank = np.arange(len(order)) - weights.indptr[neuron]
    whole[order] += rank < np.rint(np.bincount(neuron, remainder))[neuron]
    return whole


def _rounded(values: np.ndarray) -> np.ndarray:
    return np.rint(values).astype(np.int32)
