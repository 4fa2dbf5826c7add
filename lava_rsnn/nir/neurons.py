"""NIR's `LIF` and `CubaLIF`, under forward Euler steps, as our neurons.

    I ← I + (dt/τ_syn)·(w_in·input − I)        v ← v + (dt/τ_mem)·(v_leak − v + r·I)

Both start at 0. This is our step too, with `r·I` as the current and with 1 − dt/τ as the decay.
"""

from typing import Any

import nir
import numpy as np

from lava_rsnn.foundation.errors import InputError

# A smaller decay is taken as none. Files in single precision put τ = dt this far to either side.
_NO_DECAY = 1e-6


def neuron_parameters(
    name: str, node: Any, bias: np.ndarray, lag_steps: int, dt_s: float
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The fields of `Neurons`, with times in steps, and the factor on each neuron's weights.

    Args:
        name: What to call the node in an error.
        node: A `LIF` or `CubaLIF`.
        bias: What `Affine` nodes add to its input in every step.
        lag_steps: How much later than the stimulus the node's own first step comes.
        dt_s: The length of a step.
    """
    if isinstance(node, nir.CubaLIF):
        synapse_decay, w_in = _decay(name, node.tau_syn, dt_s), _flat(node.w_in)
        membrane_decay = _decay(name, node.tau_mem, dt_s)
    else:
        synapse_decay, w_in = np.zeros(node.tau.size), np.ones(node.tau.size)
        membrane_decay = _decay(name, node.tau, dt_s)
    membrane_decay = np.maximum(membrane_decay, _NO_DECAY**2)
    gain = _flat(node.r) * w_in * (1 - synapse_decay)
    start = _late_start(gain * bias, _flat(node.v_leak), synapse_decay, membrane_decay, lag_steps)
    with np.errstate(divide="ignore"):
        return start | {
            "tau_membrane_ms": -1 / np.log(membrane_decay),
            "tau_synapse_ms": -1 / np.log(synapse_decay),
            "threshold": _flat(node.v_threshold),
            "reset": _flat(node.v_reset),
            "refractory_ms": np.zeros(len(gain)),
        }, gain


def _decay(name: str, tau_s: np.ndarray, dt_s: float) -> np.ndarray:
    tau_s = _flat(tau_s)
    if not np.all((tau_s * (1 + _NO_DECAY) >= dt_s) & np.isfinite(tau_s)):
        raise InputError(
            f"The time constants of '{name}' must be finite and at least the step of "
            f"{1000 * dt_s:g} ms, and they run from {1000 * tau_s.min():g} to "
            f"{1000 * tau_s.max():g} ms."
        )
    decay = 1 - dt_s / tau_s
    return np.where(decay < _NO_DECAY, 0, decay)


def _late_start(
    background: np.ndarray,
    v_leak: np.ndarray,
    synapse_decay: np.ndarray,
    membrane_decay: np.ndarray,
    lag_steps: int,
) -> dict[str, np.ndarray]:
    """The background, bias and starting voltage with which a neuron is at 0 after `lag_steps`.

    A background builds its current up as steady·(1 − decayⁿ). To delay that, make it larger by
    decay^−lag and take the excess off as a bias. Then run the voltage backwards from 0.
    """
    lasting = synapse_decay > 0
    steady = background / (1 - synapse_decay)
    early = steady / np.where(lasting, synapse_decay, 1) ** lag_steps
    equilibrium = v_leak + steady - early
    rest = np.zeros(len(steady))
    for step in range(lag_steps, 0, -1):
        goal = equilibrium + early * (1 - synapse_decay**step)
        rest = goal + (rest - goal) / membrane_decay
    return {"background": early * (1 - synapse_decay), "bias": equilibrium - rest, "rest": rest}


def _flat(values: np.ndarray) -> np.ndarray:
    return np.ravel(values).astype(np.float64)
