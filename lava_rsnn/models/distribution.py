"""The distributions that heterogeneous parameters are drawn from."""

from numbers import Real
from typing import Any, Literal

import numpy as np
from pydantic import Field

from lava_rsnn.foundation.options import Section

# Very wide distributions round some draws to 0, which no time constant may be.
_SMALLEST_SHARE_OF_MEAN = 1e-3


class Distribution(Section):
    """A positive distribution. In a study file, a bare number sets the mean."""

    mean: float = Field(gt=0)
    cv: float = Field(ge=0, le=3)
    """The standard deviation divided by the mean."""
    shape: Literal["gamma", "lognormal"] = "gamma"

    def as_table(self, given: Any) -> Any:
        return {"mean": given} if isinstance(given, Real) else given

    def draw(self, count: int, spread: float, rng: np.random.Generator) -> np.ndarray:
        """`count` values with this mean, and `spread` times this coefficient of variation."""
        variance = (self.cv * spread) ** 2
        if variance == 0:
            return np.full(count, self.mean)
        if self.shape == "gamma":
            relative = rng.gamma(1 / variance, variance, count)
        else:
            log_variance = np.log1p(variance)
            relative = rng.lognormal(-log_variance / 2, np.sqrt(log_variance), count)
        return self.mean * np.maximum(relative, _SMALLEST_SHARE_OF_MEAN)
