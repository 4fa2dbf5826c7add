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
    MAX_EXPONENT,
    MAX_MANTISSA,
    STATE_BITS,
    STATE_SHIFT,
    FixedPointCircuit,
    exponent_for,
)

DEFAULT_CLASSES = 4
MAX_CLASSES = 8
"""K classes take K² + 2K processes, and Lava runs each in an operating-system process."""

# With this threshold, the input of a step may reach 8 thresholds, and the state 32.
_HIGHEST_THRESHOLD = 2**12
# Under a lower threshold, rounding the state would matter as much as rounding the weights.
_LOWEST_THRESHOLD = 8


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
    constants = circuit.neurons.constants(circuit.dt_ms)
    leaks = 1 - np.array([constants.synapse_decay, constants.membrane_decay], np.float64).T
    neuron_class, class_leaks = _group_leaks(leaks, classes)

    # A neuron that takes its class's decays keeps its response to a steady input.
    synapse_leak, membrane_leak = class_leaks[neuron_class].T / DECAY_UNITY
    span = (constants.threshold - constants.reset).astype(np.float64)
    gain = membrane_leak * synapse_leak / (leaks[:, 0] * span)
    weights = sparse.csc_array(sparse.diags(gain) @ circuit.weights)
    # The background is its steady current as a bias, less that current decaying from the start.
    steady = circuit.neurons.background / leaks[:, 0]
    bias = membrane_leak * (constants.equilibrium - constants.reset + steady) / span
    start_u, start_v = -membrane_leak * steady / span, (constants.rest - constants.reset) / span

    largest = np.zeros(len(class_leaks))
    np.maximum.at(largest, neuron_class[weights.indices], np.abs(weights.data))
    ceiling = min(
        _HIGHEST_THRESHOLD >> spare_bits,
        _room(bias, MAX_BIAS_MANTISSA << MAX_EXPONENT),
        _room(np.append(start_u, start_v), 2 ** (STATE_BITS - 2)),
    )
    vth = np.array([_threshold(weight, ceiling) for weight in largest], np.int32)
    unit = vth[neuron_class] * 2.0**STATE_SHIFT
    bias_exp = exponent_for(np.abs(bias * unit), MAX_BIAS_MANTISSA)
    exact = FixedPointCircuit(
        du=class_leaks[:, 0] - 1,
        dv=class_leaks[:, 1],
        vth=vth,
        neuron_class=neuron_class,
        bias_mant=_rounded(bias * unit / 2.0**bias_exp),
        bias_exp=bias_exp,
        start_u=_rounded(start_u * unit),
        start_v=_rounded(start_v * unit),
        weights=sparse.csc_array(sparse.diags(vth[neuron_class].astype(float)) @ weights),
    )
    return _round_weights(exact)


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
    steps = np.ones((len(exact.vth), len(exact.vth) + 1))  # The input's column is the last.
    for projection in exact.projections():
        source = -1 if projection.source is None else projection.source
        steps[projection.target, source] = projection.step
    source_class = np.append(np.full(exact.n_inputs, -1), exact.neuron_class)
    entries = exact.weights.tocoo()
    step = steps[exact.neuron_class[entries.row], source_class[entries.col]]
    values = _rounded(np.rint(entries.data / step) * step)
    weights = sparse.csc_array((values, (entries.row, entries.col)), shape=entries.shape)
    weights.eliminate_zeros()
    error = np.linalg.norm(values - entries.data) / (np.linalg.norm(entries.data) or 1)
    return replace(exact, weights=weights), float(error)


def _rounded(values: np.ndarray) -> np.ndarray:
    return np.rint(values).astype(np.int32)
