"""Threshold homeostasis, which steers every neuron to one firing rate between stimuli.

θ ← max(floor, θ · exp(speed · min(rate / target − 1, 10))), with θ measured from the reset.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from .compiling import kernel
from .lif import NeuronConstants


class Homeostasis(NamedTuple):
    """The rate to steer to, the step size, and the least height of a threshold above the reset."""

    target_rate_hz: float = 15.0
    speed: float = 0.01
    floor: float = 0.05


@register_jitable
def adapted_threshold(rule: Homeostasis, threshold: float, reset: float, rate_hz: float) -> float:
    excess = min(rate_hz / rule.target_rate_hz - 1.0, 10.0)
    height = (np.float64(threshold) - np.float64(reset)) * math.exp(rule.speed * excess)
    return np.float64(reset) + max(rule.floor, height)


@kernel
def adapt_thresholds(
    rule: Homeostasis, constants: NeuronConstants, counts: np.ndarray, duration_ms: float
) -> None:
    """Move the thresholds after a stimulus in which the neurons fired `counts` spikes."""
    for i in range(len(counts)):
        rate_hz = 1000.0 * counts[i] / duration_ms
        constants.threshold[i] = adapted_threshold(
            rule, constants.threshold[i], constants.reset[i], rate_hz
        )
