"""How far apart two sources are, or two groups of them, and what may be concluded from that."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, compress
from typing import Literal

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import chdtrc

from lava_rsnn.foundation.errors import SilentError
from lava_rsnn.foundation.progress import Track, untracked
from lava_rsnn.foundation.reprs import short_repr, summary
from lava_rsnn.foundation.threads import thread_map

from ..statistics.matching import matched
from ..statistics.seeds import (
    SIGNIFICANCE,
    Estimate,
    GroupTest,
    corrected,
    group_test,
    mean_interval,
)
from ..statistics.stimuli import Chance, chance_levels, rtd_matrix
from ..topology.divergence import rtd
from ..topology.filtration import Filtration
from .alignment import Stimuli
from .design import Design
from .options import CompareOptions
from .representations import Representation, Responses, columns, distances_of, live_columns

MATCHING_DRAWS = 2
MATCHING_MARGIN = 0.05
"""Matching is not perfect, so the excess is tested against this share of the RTD between seeds."""

_CHANCE_SHUFFLES = 19  # A group's chance level is a reference, and no verdict rests on it.

Conclusion = Literal["differ", "not shown", "too few seeds", "sees nothing"]


@dataclass(frozen=True)
class Divergence:
    """RTD between two representations.

    Attributes:
        names: The first and the second.
        layer: L1 to L5, or all.
        distance: The distance between stimuli.
        rtd: With its 95% interval, where there is one.
        chance: RTD with the stimuli shuffled, and the test against that.
    """

    names: tuple[str, str]
    layer: str
    distance: str
    rtd: Estimate
    chance: Chance | None

    @property
    def relative(self) -> float:
        """RTD as a share of its chance level, which ranks pairs. Without one, RTD itself."""
        return self.rtd.value / (self.chance.level or 1) if self.chance else self.rtd.value


@dataclass(frozen=True)
class Activity:
    """Each group's mean number of live neurons and their mean rate, and whether those differ."""

    neurons: tuple[float, float]
    rate_hz: tuple[float, float]
    test: GroupTest

    __repr__ = short_repr


@dataclass(frozen=True)
class GroupDivergence(Divergence):
    """Two groups of networks. `rtd` is between those of one seed, as in the paper, or else of any.

    Attributes:
        same_seed: Those values.
        unmatched: The test on the sources as they are, which activity alone can sway.
        code: The test that decides: with activity matched, where that was asked for and possible.
        code_chance: The chance level of what that test compares.
        activity: Present for spikes.
        blind: The groups in which this distance sees nothing but noise.
    """

    same_seed: list[float]
    unmatched: GroupTest | None = None
    code: GroupTest | None = None
    code_chance: float | None = None
    activity: Activity | None = None
    blind: tuple[str, ...] = ()

    def __repr__(self) -> str:
        shown = "names", "layer", "distance", "rtd", "conclusion"
        return summary(self, ((name, getattr(self, name)) for name in shown))

    @property
    def conclusion(self) -> Conclusion:
        """Whether the groups arrange the stimuli differently. Every verdict rests on this."""
        if self.blind:
            return "sees nothing"
        if self.code and self.code.differ:
            return "differ"
        return "not shown" if self.code and not self.code.underpowered else "too few seeds"


def group_divergences(
    representations: Sequence[Representation],
    design: Design,
    stimuli: Stimuli,
    options: CompareOptions,
    *,
    matrix: np.ndarray | None = None,
    tested: bool = True,
    track: Track = untracked,
) -> list[GroupDivergence]:
    """Every two groups, with the tests corrected for their number.

    `matrix` is the sources' RTD, if it is known. Without `tested` there is no `code`.
    """
    groups = np.array(design.groups)
    if matrix is None:
        matrix = rtd_matrix([each.filtration for each in representations])
    pairs, found = list(combinations(dict.fromkeys(groups.tolist()), 2)), []
    for names in track(pairs, "Testing groups", len(pairs)):
        members = [index for index, group in enumerate(groups) if group in names]
        seeds: list[Hashable] = [design.seeds[i] if design.seeds else i for i in members]
        sources, within = [representations[i] for i in members], matrix[np.ix_(members, members)]
        pair = _Groups(names, sources, groups[members], seeds, options)
        found.append(pair.divergence(within, stimuli, tested))
    codes = iter(corrected([each.code for each in found if each.code]))
    activities = iter(corrected([each.activity.test for each in found if each.activity]))
    return [
        replace(
            each,
            code=each.code and next(codes),
            activity=each.activity and replace(each.activity, test=next(activities)),
        )
        for each in found
    ]


@dataclass(frozen=True)
class _Groups:
    """The sources of two groups, each with its group's name and its seed."""

    names: tuple[str, str]
    sources: list[Representation]
    groups: np.ndarray
    seeds: list[Hashable]
    options: CompareOptions

    def divergence(self, matrix: np.ndarray, stimuli: Stimuli, tested: bool) -> GroupDivergence:
        first, second = (np.flatnonzero(self.groups == name) for name in self.names)
        twins = [(a, b) for a in first for b in second if self.seeds[a] == self.seeds[b]]
        same_seed, chance = [float(matrix[pair]) for pair in twins], None
        if self.options.permutations:
            a, b = (self.sources[i].filtration for i in (twins or [(first[0], second[0])])[0])
            count = min(self.options.permutations, _CHANCE_SHUFFLES)
            [chance] = chance_levels([(a, b)], stimuli.shuffles(count, self.options.seed))
        across = Estimate(float(matrix[np.ix_(first, second)].mean()))
        found = GroupDivergence(
            names=self.names,
            layer=str(self.options.layer),
            distance=self.options.distance_name,
            rtd=mean_interval(same_seed) if twins else across,
            chance=chance,
            same_seed=same_seed,
        )
        if min(len(first), len(second)) < 2:
            return found
        found = replace(found, unmatched=self._test(matrix))
        if not tested:
            return found
        blind = tuple(filter(self._is_blind, self.names))
        found = replace(found, activity=self._activity(), blind=blind)
        try:
            return self._with_code(found, stimuli)
        except SilentError:  # Too little is left of them at the activity of the quietest.
            return replace(found, blind=found.blind or self.names)

    def _test(self, matrix: np.ndarray) -> GroupTest:
        groups = self.groups.tolist()
        return group_test(matrix, groups, self.seeds, between=self.names, seed=self.options.seed)

    def _with_code(self, found: GroupDivergence, stimuli: Stimuli) -> GroupDivergence:
        matrices, shuffled = [], []
        for draw in range(MATCHING_DRAWS):
            if not (responses := self._matched(draw)):
                level = found.chance.level if found.chance else None
                return replace(found, code=found.unmatched, code_chance=level)
            drawn = thread_map(self._filtration, responses)
            matrices.append(rtd_matrix(drawn))
            orders = stimuli.shuffles(len(drawn), draw).whole[1:]
            sides = [compress(drawn, self.groups == name) for name in self.names]
            across = zip(*sides, orders, strict=False)
            shuffled += [rtd(w, v.permuted(order)) for w, v, order in across]
        matrix = np.mean(matrices, axis=0)
        test = self._test(matrix)
        margin = MATCHING_MARGIN * np.mean(test.within) * (self.groups[:, None] != self.groups)
        beyond = self._test(matrix - margin)
        test = replace(test, p_value=beyond.p_value, p_adjusted=beyond.p_adjusted)
        return replace(found, code=test, code_chance=float(np.mean(shuffled)))

    def _matched(self, draw: int) -> Sequence[Responses]:
        """Nothing, unless matching is wanted and the sources are all spikes or all features."""
        spikes = [each.traces for each in self.sources if each.traces]
        features = [each.features for each in self.sources if each.features is not None]
        if not self.options.match or len(self.sources) not in (len(spikes), len(features)):
            return []
        seed = self.options.seed, draw
        return matched(spikes, seed) if spikes else _as_many_features(features, seed)

    def _filtration(self, responses: Responses) -> Filtration:
        return Filtration(distances_of(responses, self.options))

    def _activity(self) -> Activity | None:
        spikes = [each.traces for each in self.sources if each.traces]
        if len(spikes) < len(self.sources):
            return None
        neurons = np.array([len(live_columns(each)) for each in spikes])
        totals_hz = np.array([1000 * t.n_spikes / (t.n_trials * t.duration_ms) for t in spikes])
        rates_hz = totals_hz / neurons / [each.repeats for each in self.sources]
        places = np.log([neurons, rates_hz]).T
        a, b = (self.groups == name for name in self.names)
        means = [(float(each[a].mean()), float(each[b].mean())) for each in (neurons, rates_hz)]
        return Activity(means[0], means[1], self._test(cdist(places, places)))

    def _is_blind(self, name: str) -> bool:
        """By Fisher's combination of its sources' reliabilities."""
        own = [each for each, group in zip(self.sources, self.groups, strict=True) if group == name]
        p_values = [each.reliability.p_value for each in own if each.reliability]
        if not p_values:
            return False
        return bool(chdtrc(2 * len(p_values), -2 * np.log(p_values).sum()) > SIGNIFICANCE)


def _as_many_features(sources: list[np.ndarray], seed: Sequence[int]) -> list[Responses]:
    rng, live = np.random.default_rng(seed), list(map(live_columns, sources))
    size = min(map(len, live))
    return [
        columns(each, rng.permutation(own)[:size]) for each, own in zip(sources, live, strict=True)
    ]
