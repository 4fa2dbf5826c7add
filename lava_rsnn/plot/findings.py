"""What a study or a comparison found: RTD beside its references, and accuracy."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import ArrayLike

from lava_rsnn.analysis import Comparison, Estimate, GroupDivergence, Pair, as_array
from lava_rsnn.analysis.comparison.verdicts import SAME_RTD, p_text
from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.study import paper

from .axes import BLUE, GREY, PALE, RED, axes_or_new, ink, legend, literal

_TRACK_PT = 6
_FLOOR = "#a3abb5"
_OVER_EDGES: dict[str, Any] = {"mew": 1.1, "zorder": 3, "clip_on": False, "in_layout": False}


@dataclass(frozen=True)
class Row:
    """An RTD on its track, which runs from 0 past the `floor` to `chance`."""

    names: Sequence[str]
    rtd: Estimate
    chance: float | None
    floor: float | None = None
    finding: str = ""
    found: bool = False


def rtd_groups(found: Any, *, ax: Axes | None = None) -> Axes:
    """Whether models differ: the RTD between each two, against their seed floor and chance.

    The RTD is the one that was tested, so at equal activity unless that was turned off. The seed
    floor is the RTD between seeds of one model.

    Args:
        found: A study's `Results`, a `Comparison` of groups, or a list of `GroupDivergence`.
        ax: Where to draw.

    Examples:
        >>> from lava_rsnn.analysis import compare
        >>> rng = np.random.default_rng(0)
        >>> stimuli = rng.normal(size=(40, 4))
        >>> sources = [stimuli[:, :n] @ rng.normal(size=(n, 30)) for n in [4] * 4 + [1] * 4]
        >>> ax = rtd_groups(compare(sources, groups=["wide"] * 4 + ["narrow"] * 4))
        >>> ax.texts[0].get_text(), ax.texts[1].get_text().partition(",")[0]
        ('wide – narrow', 'differ')
    """
    study = found if hasattr(found, "divergences") else None
    pairs = headline(study) if study else list(getattr(found, "groups", found))
    if not pairs or not all(isinstance(each, GroupDivergence) for each in pairs):
        raise InputError("There are no two models or groups here whose RTD was measured.")
    titles, rows = study.titles if study else {}, []
    for each in pairs:
        test, finding = each.code or each.unmatched, group_finding(each, study)
        names = [titles.get(name, name) for name in each.names]
        names[-1] += f" ({each.layer})" * (each.layer != pairs[0].layer)
        rows.append(
            Row(
                names,
                Estimate(test.between if test else each.rtd.value),
                each.code_chance or (each.chance.level if each.chance else None),
                float(np.mean(test.within)) if test else None,
                _with_p(finding, each.code),
                finding == "differ",
            )
        )
    return rtd_rows(rows, "seed floor", ax)


def rtd_pairs(comparison: Comparison, *, ax: Axes | None = None) -> Axes:
    """Whether sources are related: the RTD of each two, with its interval, against chance.

    Where stimuli were repeated, the noise ceiling is the RTD between halves of the repeats.

    Args:
        comparison: From `compare`. Its pairs are drawn from the most alike to the least.
        ax: Where to draw.

    Examples:
        >>> from lava_rsnn.analysis import compare
        >>> stimuli = np.random.default_rng(0).normal(size=(40, 3))
        >>> ax = rtd_pairs(compare({"all": stimuli, "two": stimuli[:, :2]}))
        >>> [text.get_text() for text in ax.texts]
        ['all – two', 'related, p = 0.01']
    """
    ceilings = {each.name: each.ceiling.rtd for each in comparison.representations if each.ceiling}
    rows = []
    for pair in sorted(comparison.pairs, key=lambda pair: pair.relative):
        known = [value for name in pair.names if (value := ceilings.get(name)) is not None]
        finding, chance = pair_finding(pair, comparison), pair.chance
        rows.append(
            Row(
                pair.names,
                pair.rtd,
                chance.level if chance else None,
                float(np.mean(known)) if known else None,
                _with_p(finding, chance),
                finding in ("related", "identical"),
            )
        )
    return rtd_rows(rows, "noise ceiling", ax)


def rtd_over_time(
    comparison: Comparison, names: Sequence[str] | None = None, *, ax: Axes | None = None
) -> Axes:
    """The RTD of two sources in each window, between its noise ceiling and chance.

    A window stands at its middle, and its point is filled if the sources are related there.

    Args:
        comparison: From `compare` with `slide_ms`.
        names: The two sources. By default the first two.
        ax: Where to draw.

    Examples:
        >>> from lava_rsnn.analysis import compare
        >>> rasters = np.random.default_rng(0).random((2, 30, 80, 20)) < 0.1
        >>> ax = rtd_over_time(compare(list(rasters), slide_ms=40, permutations=19))
        >>> ax.lines[0].get_xdata()
        array([20., 40., 60.])
    """
    names = names or comparison.names[:2]
    own = [each for each in comparison.time_course if set(each.names) == set(names)]
    if not own:
        remedy = "" if comparison.options.slide_ms else f"; give {option('slide_ms')} to `compare`"
        raise InputError(f"{' and '.join(names)} were not compared in any window{remedy}.")
    time, rtd, chance, ceiling = np.array(
        [
            ((w.start_ms + w.stop_ms) / 2, w.rtd.value, w.chance and w.chance.level, w.ceiling)
            for w in own
        ],
        dtype=float,
    ).T
    related = np.array([bool(each.chance and each.chance.related) for each in own])
    ax = axes_or_new(ax)
    ax.plot(time, rtd, "o-", color=BLUE, ms=4, markerfacecolor="white", label="RTD", zorder=3)
    if related.any():
        ax.plot(time[related], rtd[related], "o", color=RED, ms=5, label="related", zorder=4)
    if np.isfinite(chance).any():
        ax.plot(time, chance, "_--", color=ink(), linewidth=1, label="chance")
    if np.isfinite(ceiling).any():
        ax.plot(time, ceiling, "_-", color=_FLOOR, label="noise ceiling")
        ax.fill_between(time, ceiling, color=_FLOOR, alpha=0.2, linewidth=0)
    ax.set(xlabel="middle of the window (ms)", ylabel="RTD", ylim=(0, 1.1 * ax.dataLim.ymax or 1))
    legend(ax)
    return ax


def accuracy(
    values: Mapping[str, ArrayLike] | Any, majority: float | None = None, *, ax: Axes | None = None
) -> Axes:
    """Each model's mean accuracy as a bar, with a mark for each repeat.

    Args:
        values: A study's `Results`; or by name, a fraction, or one for each repeat.
        majority: The accuracy of always giving the commonest class. `Results` know their own.
        ax: Where to draw.

    Examples:
        >>> ax = accuracy({"mine": [0.91, 0.93], "linear": 0.8}, majority=0.1)
        >>> [text.get_text() for text in ax.texts]
        ['mine', '92.0%', 'linear', '80.0%']
    """
    if isinstance(values, Mapping):
        named = list(values.items())
    else:
        named = [(values.titles[name], each) for name, each in values.accuracy.items()]
        majority = values.data.majority if majority is None else majority
    percents = [100.0 * as_array(each).ravel() for _, each in named]
    if not named or not all(len(p) and p.min() >= 0 and p.max() <= 100 for p in percents):
        raise InputError("Accuracies are fractions from 0 to 1, and at least one is needed.")
    ax, means = axes_or_new(ax), [each.mean() for each in percents]
    _tracks(ax, [100] * len(means), PALE)
    _tracks(ax, means, "#7fb8d8")
    if max(map(len, percents)) > 1:
        places = np.repeat(range(len(means)), list(map(len, percents)))
        _marks(ax, np.concatenate(percents), places, BLUE, "a repeat")
    if majority is not None:
        _marks(ax, [100 * majority] * len(means), range(len(means)), ink(), "majority baseline")
    texts = [([name], f"{mean:.1f}%", False) for (name, _), mean in zip(named, means, strict=True)]
    _name_rows(ax, texts)
    ax.set(xlim=(0, 100), xlabel="test accuracy (%)")
    return ax


def headline(results: Any) -> list[GroupDivergence]:
    """The pairs that a study's verdicts rest on. Format version 1 had the paper's distance only."""
    view = paper.HEADLINE[0], paper.DISTANCE
    return paper.headline(results) or [
        each for each in results.divergences if (each.layer, each.distance) == view
    ]


def group_finding(pair: GroupDivergence, results: Any = None) -> str:
    """In a word or two, what the answer says of a pair. Empty for one that was never tested."""
    if results and not all(results.models[name].learned for name in pair.names):
        return "no verdict"
    return "" if pair.unmatched and not (pair.code or pair.blind) else pair.conclusion


def pair_finding(pair: Pair, comparison: Comparison) -> str:
    """In a word or two, what the answer says of a pair. Empty without a chance level."""
    if pair.rtd.value < SAME_RTD:
        return "identical"
    if pair.chance is None:
        return ""
    own = [each.reliability for each in comparison.representations if each.name in pair.names]
    is_blind = any(each and not each.sees for each in own)
    return "related" if pair.chance.related else "sees nothing" if is_blind else "not shown"


def rtd_rows(rows: Sequence[Row], floor_name: str = "", ax: Axes | None = None) -> Axes:
    """The chart that `rtd_groups` and `rtd_pairs` share."""
    ax, places = axes_or_new(ax), np.arange(len(rows))
    value, low, high, chance, floor = np.array(
        [(row.rtd.value, row.rtd.low, row.rtd.high, row.chance, row.floor) for row in rows], float
    ).T
    _tracks(ax, np.fmax(chance, value), PALE)
    if np.isfinite(floor).any():
        _tracks(ax, floor, _FLOOR, floor_name)
    found = np.array([row.found for row in rows])
    shades = np.where(found, RED, BLUE).tolist()
    ax.hlines(places, low, high, shades, linewidth=1.2, zorder=3)
    dot: dict[str, Any] = _OVER_EDGES | {"ms": _TRACK_PT + 0.5, "zorder": 4}
    ax.plot(value[~found], places[~found], "o", color=BLUE, mfc="white", label="RTD", **dot)
    ax.plot(value[found], places[found], "o", color=RED, **dot)
    if np.isfinite(chance).any():
        _marks(ax, chance, places, ink(), "chance")
    _name_rows(ax, [(row.names, row.finding, row.found) for row in rows])
    ax.set(xlim=(0, 1.03 * np.nanmax([value, high, chance, floor]) or 1), xlabel="RTD")
    return ax


def _with_p(finding: str, test: Any) -> str:
    is_tested = finding in ("differ", "related", "not shown")
    return f"{finding}, p = {p_text(test.p_adjusted)}" if is_tested else finding


def _tracks(ax: Axes, ends: Any, shade: str, label: str | None = None) -> None:
    ax.hlines(range(len(ends)), 0, ends, shade, linewidth=_TRACK_PT, label=label or "")


def _marks(ax: Axes, values: Any, places: Any, shade: Any, label: str) -> None:
    over_dots: dict[str, Any] = _OVER_EDGES | {"zorder": 5}
    ax.plot(values, places, "|", color=shade, label=label, ms=_TRACK_PT + 2, **over_dots)


def _name_rows(ax: Axes, texts: Sequence[tuple[Sequence[str], str, bool]]) -> None:
    """Each row's name and result stand above its track, which leaves it the whole width."""
    letter_pt = 0.56 * matplotlib.rcParams["font.size"]
    letters = max(72 * ax.bbox.width / ax.figure.dpi / letter_pt, 48)
    for place, (names, result, stands_out) in enumerate(texts):
        room = int(letters) - len(result)
        widths = [max(room // len(names), room - sum(map(len, names)) + len(n)) for n in names]
        above: dict[str, Any] = {"xycoords": ax.get_yaxis_transform(), "xytext": (0, _TRACK_PT)}
        above |= {"textcoords": "offset points", "in_layout": False}
        ax.annotate(" – ".join(map(literal, names, widths)), (0, place), **above)
        style = {"color": RED, "weight": "bold"} if stands_out else {"alpha": 0.75}
        ax.annotate(result, (1, place), ha="right", size="small", **above, **style)
    ax.set(yticks=[], ylim=(len(texts) - 0.5, -1.45))
    ax.spines[["left", "top", "right"]].set_visible(False)
    ax.spines["bottom"].set_color(GREY)
    legend(ax, loc="upper left", ncols=3, frameon=False, borderpad=0, borderaxespad=0.2)
