"""What a comparison found."""

from dataclasses import dataclass

import numpy as np

from ..statistics.ensembles import EnsembleChoice
from ..statistics.seeds import GroupTest
from .alignment import Stimuli
from .design import Design
from .divergences import GroupDivergence
from .explanations import LayerDivergences
from .options import CompareOptions
from .pairs import Pair
from .representations import Representation
from .time_course import WindowDivergence
from .verdicts import answer


@dataclass(frozen=True, eq=False, repr=False)
class Comparison:
    """All that `compare` found. `rtd`, `cka` and `rsa` are square, in the order of `names`.

    Attributes:
        options: As they were settled: `layer`, `distance` and `permutations` are never None.
        stimuli: Those that were compared, out of the `n_shared` that every source holds.
        pairs: Every two sources, in the order of `itertools.combinations`.
        groups: Every two groups.
        time_course: Present where a window slid.
        ensemble: Present for three or more spike files with labels.
        layers: Present where a layer was compared.
        notes: What was assumed or left out.
    """

    design: Design
    options: CompareOptions
    stimuli: Stimuli
    n_shared: int
    representations: tuple[Representation, ...]
    rtd: np.ndarray
    cka: np.ndarray
    rsa: np.ndarray
    pairs: tuple[Pair, ...]
    groups: tuple[GroupDivergence, ...]
    time_course: tuple[WindowDivergence, ...]
    ensemble: EnsembleChoice | None
    layers: LayerDivergences | None
    notes: tuple[str, ...]

    @property
    def names(self) -> tuple[str, ...]:
        return self.design.names

    @property
    def group_tests(self) -> tuple[GroupTest, ...]:
        """The `code` test of each of the `groups`."""
        return tuple(each.code for each in self.groups if each.code)

    @property
    def answer(self) -> list[str]:
        """The findings in words, a paragraph each, most important first."""
        return answer(self.representations, self.pairs, self.groups, self.time_course, self.options)

    def __repr__(self) -> str:
        size = f"{len(self.names)} sources, {len(self.stimuli)} stimuli"
        return f"Comparison({size}: {self.answer[0]})"
