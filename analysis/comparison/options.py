"""The choices that a comparison leaves to its user."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Any, Literal, get_args

from pydantic import Field, field_validator, model_validator

from lava_rsnn.foundation.errors import option
from lava_rsnn.foundation.options import Flag, Options

ALL_NEURONS = "all"
MIN_STIMULI = 3
LayerName = Literal["L1", "L2", "L3", "L4", "L5", "all"]
SpikeDistance = Literal["van-rossum", "wasserstein", "state", "victor-purpura", "transport"]
FeatureDistance = Literal["euclidean", "cosine", "correlation"]
DistanceName = Literal[SpikeDistance, FeatureDistance]
TIMED_DISTANCES = ("van-rossum", "victor-purpura")
_what = partial(Flag, panel="What to compare")
_statistic = partial(Flag, kind=int, panel="Statistics")


class CompareOptions(Options):
    """What to compare, and how much work to spend on the statistics."""

    layer: Annotated[LayerName | None, _what("NAME")] = None
    """L1 to L5, or all. By default L3 where every source has a graph, and otherwise all."""
    distance: Annotated[DistanceName | Callable | None, _what("NAME")] = None
    """For spikes van-rossum (default), wasserstein, state, victor-purpura or transport.
    For features euclidean (default), cosine or correlation. In Python, also any function."""
    tau_ms: Annotated[float | None, Field(gt=0), _what("MS", "--tau", float)] = None
    """The time scale of van-rossum and victor-purpura; by default a tenth of a trial."""
    dimension: Annotated[int, Field(ge=1), _what("K", kind=int)] = 1
    """Above 1, the cross-barcodes of this dimension are measured as well."""
    max_stimuli: Annotated[int, Field(ge=MIN_STIMULI), _what("N", kind=int)] = 2000
    """From more stimuli than this, a seeded sample is used."""
    slide_ms: Annotated[float | None, Field(gt=0), _what("MS", "--slide", float)] = None
    """Also compare in a window of this length, as it slides over the trial."""
    stride_ms: Annotated[float | None, Field(gt=0), _what("MS", "--stride", float)] = None
    """How far that window moves at a time; by default half its length."""
    match: Annotated[bool, _statistic(name="--match/--no-match", kind=bool)] = True
    """Before testing groups, give the sources equal neurons and spikes. On by default."""
    permutations: Annotated[int | None, Field(ge=0), _statistic("N")] = None
    """Shuffles for each pair's chance level: 99, or 39 for a large comparison. 0 for none."""
    subsamples: Annotated[int, Field(ge=0), _statistic("N")] = 20
    """Random halves for each pair's interval. 0 for none."""
    ensemble_size: Annotated[int | None, Field(ge=2), _statistic("K")] = None
    """Members of the ensemble: 3, or 2 of three sources."""
    seed: Annotated[int, Field(ge=0), _statistic("N")] = 0
    """Decides every random choice."""

    @field_validator("layer", "distance", mode="before")
    @classmethod
    def _in_any_case(cls, given: Any) -> Any:
        names = {name.lower(): name for name in get_args(LayerName) + get_args(DistanceName)}
        return names.get(str(given).lower().replace("_", "-"), given)

    @model_validator(mode="after")
    def _check(self) -> "CompareOptions":
        if self.permutations and self.permutations < 19:
            raise ValueError("p cannot reach 0.05 in under 19 permutations; give more, or 0.")
        if self.tau_ms is not None and self.distance not in (None, *TIMED_DISTANCES):
            names = " and ".join(TIMED_DISTANCES)
            raise ValueError(f"Only {names} have a time scale ({option('tau_ms')}).")
        if self.stride_ms and not self.slide_ms:
            raise ValueError(f"{option('stride_ms')} needs {option('slide_ms')}.")
        return self

    @property
    def distance_name(self) -> str:
        """Its name, or that of the user's function, without an address that differs by the run."""
        distance = self.distance.func if isinstance(self.distance, partial) else self.distance
        if callable(distance):
            return str(getattr(distance, "__name__", type(distance).__name__))
        return str(distance)

    def permutations_for(self, n_pairs: int, n_stimuli: int) -> int:
        """39 shuffles still reach p = 0.025. The count depends on sizes, never on the data."""
        if self.permutations is not None:
            return self.permutations
        return 99 if n_pairs * n_stimuli**2 <= 10 * 500**2 else 39
