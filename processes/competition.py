"""Winner-take-all: of the neurons of a group that reach threshold together, only one fires."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any

import numpy as np
from numba.extending import register_jitable

from lava_rsnn.foundation.compiling import inlined

from .lif import NeuronConstants, NeuronState


@dataclass(frozen=True)
class Competition:
    """The first `n_competing` neurons compete, in consecutive groups of `group_size`."""

    group_size: int = 1
    n_competing: int = 0

    def __post_init__(self) -> None:
        for name, least in (("group_size", 1), ("n_competing", 0)):
            value = getattr(self, name)
            if not isinstance(value, Integral) or value < least:
                raise ValueError(f"{name} must be an integer of {least} or more, not {value!r}.")
            object.__setattr__(self, name, int(value))


@register_jitable(forceinline=True)
def overshoot(constants: NeuronConstants, state: NeuronState, i: int) -> float:
    """How far neuron `i` is on the way from reset (0) to threshold (1). The furthest wins."""
    return (state.voltage[i] - constants.reset[i]) / (constants.threshold[i] - constants.reset[i])


@inlined
def compete(
    constants: NeuronConstants,
    state: NeuronState,
    groups: tuple[int, int],
    crossing: np.ndarray,
) -> int:
    """Move the winners to the front of the sorted `crossing`, reset their groups, and count them.

    `groups` holds the fields of `Competition`. A tie goes to the first neuron.
    """
    group_size, n_competing = groups
    winners, k = 0, 0
    while k < len(crossing):
        winner: Any = np.int64(crossing[k])
        k += 1
        if winner < n_competing:
            first = winner - winner % group_size
            end = min(first + group_size, n_competing)
            while k < len(crossing) and crossing[k] < end:
                if overshoot(constants, state, crossing[k]) > overshoot(constants, state, winner):
                    winner = np.int64(crossing[k])
                k += 1
            for i in range(np.uint64(first), np.uint64(end)):
                state.voltage[i] = constants.reset[i]
        crossing[winners] = winner
        winners += 1
    return winners
