"""Soft-bounded STDP with a rate for each synapse, as a Loihi learning rule.

    dw = y0·(1 − x0)·x1·t·(w_max − w) − x0·y1·d·(w − w_min)

`x0` and `y0` are the spikes before and after the synapse, and `x1` and `y1` their traces. A spike
fills its trace to the brim, which makes the pairing nearest-spike. The tags `t` and `d` hold η₊
and η₋. Lava counts a spike one step before it arrives, which the tags make up for; `1 − x0` keeps
a spike that has not arrived yet from potentiating.
"""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.reprs import short_repr
from lava_rsnn.processes import STDP

from .network import require_lava

WEIGHT_LEVELS = 128
"""`w_max` in the chip's integers. The rule holds it as −128, the limit of an 8-bit constant."""

_FULL_TRACE = 127
_FULL_TAG = 255
# Lava shifts a product right by the widths of its factors, less the 15 bits of its accumulator.
_POTENTIATION_SHIFT, _DEPRESSION_SHIFT = 15, 14
_SCALES = [(mantissa, exponent) for exponent in range(-7, 0) for mantissa in range(1, 8)]


@dataclass(frozen=True, eq=False)
class OnChipSTDP:
    """A stock `LearningDense` with the rule. It runs only in fixed point, or on a chip.

    Attributes:
        process: Connect `s_in`, `a_out` and, from the neurons after it, `s_in_bap`.
        weight_unit: The weight that 1 stands for in `process.weights`.
        eta_plus: Each synapse's rate of potentiation, as rounded to its tag.
        eta_minus: Likewise for depression.
    """

    process: Any = field(repr=False)
    weight_unit: float
    eta_plus: np.ndarray
    eta_minus: np.ndarray

    __repr__ = short_repr

    @property
    def weights(self) -> np.ndarray:
        """The weights as they stand, in the units that they were given in."""
        return self.process.weights.get() * self.weight_unit


def on_chip_stdp(
    weights: ArrayLike,
    *,
    eta_plus: ArrayLike = 0.01,
    eta_minus: ArrayLike = 0.002,
    tau_plus_ms: float = 20.0,
    tau_minus_ms: float = 20.0,
    w_min: float = 0.0,
    w_max: float = 1.0,
    dt_ms: float = 1.0,
    seed: int = 0,
) -> OnChipSTDP:
    """Excitatory synapses that learn by our rule, with nearest-spike pairing, on the chip.

    Args:
        weights: `[post, pre]`, between the bounds.
        eta_plus: A scalar, or a rate for each synapse. With both rates 0, a weight stays as it is.
        eta_minus: Likewise.
        tau_plus_ms: Shared by all synapses, as a trace belongs to a neuron.
        tau_minus_ms: Likewise.
        w_min: Shared by all synapses, and 0 or more.
        w_max: Shared by all synapses.
        dt_ms: The length of a step.
        seed: For the random rounding of the traces.

    Returns:
        The synapses: connect their `process`, and read their `weights`.
    """
    weights = np.asarray(weights, np.float64)
    if not dt_ms > 0:
        raise InputError(f"dt_ms must be positive, not {dt_ms}.")
    taus = {"tau_plus_ms": tau_plus_ms, "tau_minus_ms": tau_minus_ms}
    rates = _checked_rates(weights, eta_plus, eta_minus, taus | {"w_min": w_min, "w_max": w_max})
    tau_plus, tau_minus = tau_plus_ms / dt_ms, tau_minus_ms / dt_ms
    up, t, eta_plus = _tags(rates[0], np.exp(-1 / tau_plus) / 2**_POTENTIATION_SHIFT)
    down, d, eta_minus = _tags(rates[1], np.exp(1 / tau_minus) / 2**_DEPRESSION_SHIFT)
    unit = w_max / WEIGHT_LEVELS

    require_lava()
    from lava.magma.core.learning.learning_rule import Loihi2FLearningRule
    from lava.proc.dense.process import LearningDense
    from lava.utils.weightutils import SignMode

    from lava_rsnn.processes import forbid_floating_point

    rule = Loihi2FLearningRule(
        dw=f"{up} * y0 * (1 - x0) * x1 * t * ({WEIGHT_LEVELS} - w)"
        f" - {down} * x0 * y1 * d * (w - {round(w_min / unit)})",
        x1_impulse=_FULL_TRACE,
        x1_tau=tau_plus,
        y1_impulse=_FULL_TRACE,
        y1_tau=tau_minus,
        t_epoch=1,
        rng_seed=seed,
    )
    process = LearningDense(
        weights=np.rint(weights / unit).astype(np.int32),
        tag_1=t,
        tag_2=d,
        learning_rule=rule,
        sign_mode=SignMode.EXCITATORY,
    )
    forbid_floating_point(process)  # That model neither shifts products nor caps traces.
    return OnChipSTDP(process, unit, eta_plus, eta_minus)


def _checked_rates(
    weights: np.ndarray, eta_plus: ArrayLike, eta_minus: ArrayLike, shared: dict[str, Any]
) -> list[np.ndarray]:
    for name, value in shared.items():
        if np.ndim(value):
            raise InputError(f"On the chip, {name} is one number for all synapses: give its mean.")
    within = (weights >= shared["w_min"]) & (weights <= shared["w_max"])
    if weights.ndim != 2 or shared["w_min"] < 0 or not within.all():
        raise InputError("The weights must be a [post, pre] matrix with 0 ≤ w_min ≤ w ≤ w_max.")
    if any(np.shape(eta) not in ((), weights.shape) for eta in (eta_plus, eta_minus)):
        raise InputError(f"Each rate is one number, or a matrix of shape {weights.shape}.")
    rates = [np.broadcast_to(eta, weights.shape) for eta in (eta_plus, eta_minus)]
    try:
        STDP.create(weights.size, eta_plus=rates[0].ravel(), eta_minus=rates[1].ravel(), **shared)
    except ValueError as error:
        raise InputError(str(error)) from error
    return rates


def _tags(eta: np.ndarray, gain: float) -> tuple[str, np.ndarray, np.ndarray]:
    """The finest scale that holds every rate, the tags, and the rates that they stand for."""
    for mantissa, exponent in _SCALES:
        per_tag = _FULL_TRACE * gain * mantissa * 2.0**exponent
        if eta.max(initial=0) <= _FULL_TAG * per_tag:
            tags = np.rint(eta / per_tag).astype(np.int32)
            return f"{mantissa} * 2^{exponent}", tags, tags * per_tag
    raise InputError("The time constants are too short for the chip's traces at these rates.")
