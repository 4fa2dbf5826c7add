"""The choices that a comparison leaves to its user."""

import math
from dataclasses import dataclass
from numbers import Integral

import numpy as np

from .alignment import MIN_STIMULI
from .distances.catalogue import DISTANCES
from .errors import InputError
from .layers import LAYER_NAMES
from .seed_statistics import SIGNIFICANCE
from .traces import Traces

ALL_NEURONS = "all"
TIMED_DISTANCES = ("van-rossum", "victor-purpura")
_LEAST = {
    "permutations": 0,
    "subsamples": 0,
    "max_stimuli": MIN_STIMULI,
    "dimension": 1,
    "ensemble_size": 2,
    "seed": 0,
}


@dataclass(frozen=True)
class CompareOptions:
    """What to compare, and how much work to spend on the statistics.

    Attributes:
        layer: "L1" to "L5", or "all". By default L3 where every source has a graph, else all.
        distance: A name in `DISTANCES`.
        tau_ms: The time scale of "van-rossum" and "victor-purpura"; by default a tenth of a trial.
        permutations: Shuffles for each pair's chance level: by default 99, or 39 for a large
            comparison. 0 leaves it out.
        subsamples: Random halves for each pair's interval. 0 leaves it out.
        max_stimuli: Where there are more stimuli than this, a seeded sample of this many is used.
        dimension: Above 1, the cross-barcodes of that dimension are measured as well.
        ensemble_size: By default 3, or 2 for three sources.
        seed: Decides every random choice.
    """

    layer: str | None = None
    distance: str = "wasserstein"
    tau_ms: float | None = None
    permutations: int | None = None
    subsamples: int = 20
    max_stimuli: int = 2000
    dimension: int = 1
    ensemble_size: int | None = None
    seed: int = 0

    def __post_init__(self) -> None:
        object.__setattr__(self, "distance", _one_of("distance", self.distance, list(DISTANCES)))
        if self.layer is not None:
            layer = _one_of("layer", self.layer, [*LAYER_NAMES, ALL_NEURONS])
            object.__setattr__(self, "layer", layer)
        for name, least in _LEAST.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, Integral) and int(value) >= least):
                raise InputError(f"{name} must be a whole number from {least}, not {value!r}.")
        if self.permutations and 1 / (self.permutations + 1) > SIGNIFICANCE:
            raise InputError("p cannot reach 0.05 in under 19 permutations; give more, or 0.")
        if self.tau_ms is not None and self.distance not in TIMED_DISTANCES:
            raise InputError(f"Only {' and '.join(TIMED_DISTANCES)} have a time scale (--tau).")

    def distances_of(self, traces: Traces) -> np.ndarray:
        time_scale = {} if self.tau_ms is None else {"tau_ms": self.tau_ms}
        return DISTANCES[self.distance](traces, **time_scale)

    def permutations_for(self, n_sources: int, n_stimuli: int) -> int:
        """39 shuffles still reach p = 0.025. The count depends on sizes, never on the data."""
        if self.permutations is not None:
            return self.permutations
        return 99 if math.comb(n_sources, 2) * n_stimuli**2 <= 10 * 500**2 else 39


def _one_of(what: str, given: str, choices: list[str]) -> str:
    for choice in choices:
        if choice.lower() == str(given).lower().replace("_", "-"):
            return choice
    raise InputError(f"There is no {what} {given!r}; choose from {', '.join(choices)}.")
