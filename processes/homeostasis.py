"""Threshold homeostasis, which steers every neuron to one firing rate between stimuli.

θ ← max(floor, θ · exp(speed · min(rate / target − 1, 10))), with θ measured from the reset.
"""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable

from lava_rsnn.foundation.compiling import kernel

from .lif import NeuronConstants


class Homeostasis(NamedTuple):
    """After each stimulus, every threshold moves so as to bring its neuron to one firing rate.

    Attributes:
        target_rate_hz: The rate to steer to.
        speed: The size of a move, from 0 to 1.
        floor: The least height of a threshold above the reset.
    """

    target_rate_hz: float = 15.0
    speed: float = 0.01
    floor: float = 0.05

    def checked(self) -> "Homeostasis":
        """The same rule in floats, as the kernels take it, once it is known to be valid."""
        if not (self.target_rate_hz > 0 and 0 <= self.speed <= 1 and 0 < self.floor < math.inf):
            raise ValueError(
                f"{self} needs a positive target_rate_hz and floor, and a speed from 0 to 1."
            )
        return Homeostasis(*map(float, self))


@register_jitable
def adapt_threshold(
    rule: Homeostasis, constants: NeuronConstants, i: int, count: int, duration_ms: float
) -> None:
    """Move the threshold of neuron `i`, which fired `count` spikes in `duration_ms`."""
    if rule.speed and duration_ms:
        excess = min(1000.0 * count / duration_ms / rule.target_rate_hz - 1.0, 10.0)
        reset = np.float64(constants.reset[i])
        height = (np.float64(constants.threshold[i]) - reset) * math.exp(rule.speed * excess)
        constants.threshold[i] = reset + max(rule.floor, height)


@kernel
def adapt_thresholds(
    rule: Homeostasis, constants: NeuronConstants, counts: np.ndarray, duration_ms: float
) -> None:
    """Move the thresholds after a stimulus in which the neurons fired `counts` spikes."""
    for i in range(len(counts)):
        adapt_threshold(rule, constants, i, counts[i], duration_ms)
