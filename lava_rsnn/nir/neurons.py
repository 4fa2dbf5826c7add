"""The neurons of a NIR node as ours, whose current is g / (1 − b) times the node's."""

import warnings

import numpy as np

from lava_rsnn.analysis import FlatGraph

from .frameworks import NO_DECAY, Step

# Our voltage moves toward the current, so it cannot do without a leak. This one is Loihi's least.
_LEAST_LEAK = 2.0**-12
_FOR_EVER = 1e30


def neuron_parameters(
    graph: FlatGraph, name: str, step: Step, bias: np.ndarray, lag_steps: int
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The fields of `Neurons`, with times in steps, and the factor on each neuron's weights.

    Args:
        graph: Holds the node.
        name: The node.
        step: How its neurons take a step.
        bias: What `Affine` nodes add to its input in every step.
        lag_steps: How much later than the stimulus the node's own first step comes.
    """
    decay = np.maximum(step.membrane_decay, NO_DECAY**2)
    step = step._replace(membrane_decay=np.where(decay < 1, decay, 1 - _LEAST_LEAK))
    gain, threshold = step.gain / (1 - step.membrane_decay), graph.values(name, "v_threshold")
    v_leak = graph.values(name, "v_leak", 0)
    start, highest = _late_start(step, gain * bias, v_leak, threshold, lag_steps)
    if np.any(highest > threshold):
        warnings.warn(
            f"Some neurons of '{name}' fire in the {lag_steps} steps before their own first.",
            stacklevel=4,
        )
    with np.errstate(divide="ignore"):
        return start | {
            "tau_membrane_ms": -1 / np.log(step.membrane_decay),
            "tau_synapse_ms": np.minimum(np.abs(1 / np.log(step.synapse_decay)), _FOR_EVER),
            "threshold": threshold,
            "reset": graph.values(name, "v_reset"),
            "refractory_ms": np.zeros(len(gain)),
        }, gain


def _late_start(
    step: Step, background: np.ndarray, v_leak: np.ndarray, threshold: np.ndarray, lag_steps: int
) -> tuple[dict[str, np.ndarray], np.ndarray]:
    """The background, bias and rest that bring a neuron to its start after `lag_steps`.

    A background builds its current up as 1 + a + a² + … To delay that, make it larger by a^−lag and
    take the excess off as a bias. Then run the voltage backwards, noting the highest on the way.
    """
    a, lasting = step.synapse_decay, step.synapse_decay > 0
    early = background / np.where(lasting, a, 1) ** lag_steps
    currents = early * np.cumsum(a ** np.arange(lag_steps)[:, None], axis=0)
    equilibrium = v_leak - (lasting * currents[-1] if lag_steps else 0)
    rest, highest = step.start, np.full(len(a), -np.inf)
    for current in currents[::-1]:
        goal, highest = equilibrium + current, np.maximum(highest, rest)
        rest = goal + (rest - goal) / step.membrane_decay
        rest = np.where(
            (step.membrane_decay < NO_DECAY) & (goal <= threshold), 0, rest
        )  # It forgets.
    return {"background": early, "bias": equilibrium - rest, "rest": rest}, highest
