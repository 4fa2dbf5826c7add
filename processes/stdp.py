"""Spike-timing-dependent plasticity with soft bounds, each synapse with parameters of its own.

With Δt = t_post − t_pre, where t_pre is the time at which the spike arrives:

    Δw = +η₊ (w_max − w) exp(−|Δt| / τ₊)    for Δt ≥ 0
    Δw = −η₋ (w − w_min) exp(−|Δt| / τ₋)    for Δt < 0

Both branches move the weight some share of the way to a bound, so they are one pair of scalar
functions, which every back end calls.
"""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numba.extending import register_jitable
from numpy.typing import ArrayLike

from lava_rsnn.foundation.reprs import short_repr

from .checks import check_step, one_each, require
from .lif import NEVER

Pairing = Literal["nearest", "all"]

PER_SYNAPSE = ("tau_plus_ms", "tau_minus_ms", "eta_plus", "eta_minus", "w_min", "w_max")
"""The parameters of `STDP` that hold one value a synapse."""


@dataclass(frozen=True, eq=False)
class STDP:
    """The rule's parameters, one value a synapse. `STDP.create` fills in defaults."""

    tau_plus_ms: np.ndarray
    tau_minus_ms: np.ndarray
    eta_plus: np.ndarray
    eta_minus: np.ndarray
    w_min: np.ndarray
    w_max: np.ndarray
    pairing: Pairing

    __repr__ = short_repr

    @classmethod
    def create(
        cls,
        count: int,
        *,
        tau_plus_ms: ArrayLike = 20.0,
        tau_minus_ms: ArrayLike = 20.0,
        eta_plus: ArrayLike = 0.01,
        eta_minus: ArrayLike = 0.002,
        w_min: ArrayLike = 0.0,
        w_max: ArrayLike = 1.0,
        pairing: Pairing = "nearest",
    ) -> "STDP":
        """The rule for `count` synapses. Each parameter is a scalar, or one value a synapse.

        `pairing` says whether a spike pairs with its partner's `"nearest"` earlier spike, or with
        `"all"` of them.
        """
        given = locals()
        values = {name: one_each(name, given[name], count) for name in PER_SYNAPSE}
        return cls(**values, pairing=pairing)

    def __post_init__(self) -> None:
        for name in PER_SYNAPSE:
            object.__setattr__(self, name, one_each(name, getattr(self, name), len(self)))
        for name in ("tau_plus_ms", "tau_minus_ms"):
            require(name, getattr(self, name), getattr(self, name) > 0, "positive")
        for name in ("eta_plus", "eta_minus"):
            eta = getattr(self, name)
            require(name, eta, (eta >= 0) & (eta <= 1), "between 0 and 1")
        require("w_max", self.w_max, self.w_max > self.w_min, "above w_min")
        if self.pairing not in ("nearest", "all"):
            raise ValueError(f"pairing must be 'nearest' or 'all', not {self.pairing!r}.")

    def __len__(self) -> int:
        return len(self.tau_plus_ms)


@register_jitable
def pairing_share(eta: Any, trace: Any, elapsed_steps: Any, halvings_per_step: Any) -> Any:
    """η·exp(−|Δt| / τ): the share of the way to the bound that one spike moves a weight.

    `trace` is 1 for the partner's nearest spike alone. For all pairs it is their sum, as it stood
    at that nearest spike, and could take the share past 1. It is capped just short of that, so
    that not even rounding carries a weight over its bound.
    """
    share = eta * trace * half_to_the(elapsed_steps * halvings_per_step)
    return min(share, np.float32(1 - 2**-23))


@register_jitable
def move_to_bound(weight: Any, bound: Any, share: Any) -> Any:
    """The weight after either branch: `bound` is w_max to potentiate, and w_min to depress."""
    return weight + share * (bound - weight)


@register_jitable
def add_spike(trace: Any, elapsed_steps: Any, halvings_per_step: Any) -> Any:
    """An all-pairs trace at a new spike, from its value at the spike before."""
    return trace * half_to_the(elapsed_steps * halvings_per_step) + np.float32(1)


def halvings_per_step(tau_ms: np.ndarray, dt_ms: float) -> np.ndarray:
    """The rate r for which exp(−n·dt / τ) = `half_to_the(n · r)`.

    It is kept finite, and high enough that nothing remains of a spike at `NEVER`.
    """
    check_step(dt_ms)
    return (dt_ms / np.log(2) / tau_ms).clip(64 / -NEVER, 64).astype(np.float32)


@register_jitable
def half_to_the(power: Any) -> Any:
    """2^−power for power ≥ 0, to a relative error of 3e-7, and 0 from a power of 64 on.

    Unlike the C library's exponential, this vectorises. The whole part of the power goes straight
    into a float's exponent bits, and a polynomial covers the fraction.
    """
    capped = min(power, np.float32(64))
    whole = np.int32(capped)
    x = capped - np.float32(whole)
    fraction = np.float32(-9.4344584e-4)
    fraction = fraction * x + np.float32(9.2020279e-3)
    fraction = fraction * x + np.float32(-5.5293925e-2)
    fraction = fraction * x + np.float32(2.4017887e-1)
    fraction = fraction * x + np.float32(-6.9314356e-1)
    fraction = fraction * x + np.float32(1)
    exponent_bits = np.int32((127 - whole) << 23)
    return fraction * exponent_bits.view(np.float32) if whole < 64 else np.float32(0)
