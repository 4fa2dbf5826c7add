"""What the statistics allow one to say, in plain words, and no more than that."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from ..statistics.seeds import SIGNIFICANCE
from ..statistics.stimuli import Chance
from .divergences import Divergence, GroupDivergence
from .options import CompareOptions
from .pairs import Pair
from .representations import Representation
from .time_course import WindowDivergence

SAME_RTD = 1e-4  # Less than this is rounding.
NAMES_LISTED = 4
FEW_STIMULI = 20


def answer(
    sources: Sequence[Representation],
    pairs: Sequence[Pair],
    groups: Sequence[GroupDivergence],
    time_course: Sequence[WindowDivergence],
    options: CompareOptions,
) -> list[str]:
    """The findings, most important first. The first is a headline."""
    paragraphs = [f"{code_verdict(each)} {activity_verdict(each)}".strip() for each in groups]
    if options.slide_ms:
        paragraphs += _over_time(pairs, time_course)
    pairs = sorted(pairs, key=lambda pair: pair.relative)
    blind = [each.name for each in sources if each.reliability and not each.reliability.sees]
    paragraphs += [pair_verdict(pairs[0], blind)] if len(pairs) == 1 else _overview(pairs)
    related = [pair for pair in pairs if pair.chance is None or pair.chance.related]
    if related and related[-1].rtd.value >= SAME_RTD:
        paragraphs.append(_where(related[-1]))
        if not groups:
            paragraphs.append(
                "Noise alone raises RTD above 0, and so does another seed. To test whether models "
                "differ by more than that, compare three or more files of each, a folder per model."
            )
    if blind and len(pairs) > 1:
        paragraphs.append(f"{sees_nothing(blind)}, so RTD there may measure noise alone.")
    if len(related) < len(pairs):
        paragraphs += _too_few(len(sources[0].filtration), pairs[0].chance)
    return paragraphs


def _too_few(count: int, chance: Chance | None) -> Iterator[str]:
    orders = chance.permutations + 1 if chance else math.inf
    if count < FEW_STIMULI:
        can = "cannot" if min(math.factorial(count), orders) * SIGNIFICANCE < 1 else "may not"
        yield f"With only {count} stimuli, even a strong likeness {can} stand out."
    elif orders * SIGNIFICANCE < 1:
        yield f"With only {orders - 1} other orders to test against, no likeness can stand out."


def code_verdict(pair: GroupDivergence) -> str:
    """Whether two groups arrange the stimuli differently."""
    both, test = " and ".join(pair.names), pair.code
    if pair.conclusion == "sees nothing":
        return f"There is no verdict on how {both} arrange the stimuli. {sees_nothing(pair.blind)}."
    if test is None or pair.conclusion == "too few seeds":
        return f"There are too few seeds to test whether {both} differ: it takes three of each."
    is_matched = pair.unmatched and pair.unmatched.between != test.between
    figures = (
        f"{'at equal activity, ' if is_matched and pair.activity else ''}RTD is "
        f"{rtd_text(test.between)} between them and {rtd_text(sum(test.within) / 2)} between seeds "
        f"of either (p = {p_text(test.p_adjusted)})."
    )
    if pair.conclusion == "differ":
        return (
            f"{both} differ by more than their seeds do in how they arrange the stimuli: {figures}"
        )
    return f"There is no evidence that {both} arrange the stimuli differently: {figures}"


def activity_verdict(pair: GroupDivergence) -> str:
    """Whether two groups differ in their numbers of live neurons and of spikes."""
    if (activity := pair.activity) is None or activity.test.underpowered:
        return ""
    each = zip(activity.neurons, activity.rate_hz, strict=True)
    figures = " against ".join(f"{count:.0f} live neurons at {hz:.3g} Hz" for count, hz in each)
    finding = "differs" if activity.test.differ else "is not shown to differ"
    return f"Their activity {finding}: {figures} (p = {p_text(activity.test.p_adjusted)})."


def pair_verdict(pair: Divergence, blind: Sequence[str] = ()) -> str:
    """A likeness proves that the distance sees something. A lack of one is a finding only if so."""
    both, value, chance = " and ".join(pair.names), rtd_text(pair.rtd.value), pair.chance
    if pair.rtd.value < SAME_RTD:
        return f"{both} arrange the stimuli in the same way: their RTD is 0."
    if chance is None:
        return f"The RTD between {both} is {value}, where 0 would mean the same arrangement."
    figures = (
        f"RTD is {value}, on a scale from 0 (the same) to {rtd_text(chance.level)} "
        f"(stimuli shuffled; p = {p_text(chance.p_adjusted)})."
    )
    if chance.related:
        return f"{both} share more than chance, but are not identical: {figures}"
    if blind:
        return f"There is no verdict on {both}. {sees_nothing(blind)}. {figures}"
    return f"{both} show no more in common than chance: {figures}"


def _over_time(pairs: Sequence[Pair], windows: Sequence[WindowDivergence]) -> Iterator[str]:
    found = dict.fromkeys(each.names for each in windows if each.chance and each.chance.related)
    for names in [pairs[0].names] if len(pairs) == 1 else found:
        yield time_verdict(names, windows)
    if len(pairs) > max(len(found), 1):
        rest = f"the other {len(pairs) - len(found)}" if found else f"any of the {len(pairs)}"
        yield f"Nothing was found over time in {rest} pairs."


def time_verdict(names: tuple[str, str], time_course: Sequence[WindowDivergence]) -> str:
    """When, if ever, two sources share more than chance."""
    both, windows = " and ".join(names), [each for each in time_course if each.names == names]
    tested = [(each, each.chance) for each in windows if each.chance]
    if not tested:
        return (
            f"{both} were not tested over time: the windows are silent, or there are no shuffles."
        )
    found = [each for each, chance in tested if chance.related]
    least_p = p_text(min(chance.p_adjusted for _, chance in tested))
    if not found:
        return (
            f"Nothing was found over time: in none of {len(tested)} windows do {both} share more "
            f"than chance (the lowest p is {least_p})."
        )
    first, best = found[0], min(found, key=lambda each: each.relative)
    return (
        f"{both} share more than chance in {len(found)} of {len(tested)} windows: first from "
        f"{first.start_ms:g} to {first.stop_ms:g} ms, and most from {best.start_ms:g} to "
        f"{best.stop_ms:g} ms, where RTD is {best.relative:.0%} of chance (lowest p = {least_p})."
    )


def rtd_text(value: float) -> str:
    return f"{value:.2f}" if abs(value) < 100 else f"{value:.1f}"


def p_text(value: float) -> str:
    """Two significant digits, or as many as show which side of 0.05 it is on."""
    return f"{value:.4g}" if round(value, 3) == SIGNIFICANCE else f"{value:.2g}"


def classes_text(labels: tuple[str, str]) -> str:
    first, second = labels
    return f"within class {first}" if first == second else f"between classes {first} and {second}"


def sees_nothing(names: Sequence[str]) -> str:
    more = f" and {len(names) - NAMES_LISTED} more" if len(names) > NAMES_LISTED else ""
    listed = (" and " if len(names) == 2 else ", ").join(names[:NAMES_LISTED]) + more
    return f"This distance sees nothing in {listed}, as two halves agree no more than chance"


def _overview(pairs: list[Pair]) -> Iterator[str]:
    """`pairs` run from the most alike to the least."""
    same = sum(pair.rtd.value < SAME_RTD for pair in pairs)
    if same == len(pairs):
        yield "All the sources arrange the stimuli in the same way: every RTD is 0."
        return
    if pairs[0].chance:
        pairs, count = [pair for pair in pairs if pair.chance and pair.chance.related], len(pairs)
        how_many = {0: "None of the", count: "All"}.get(len(pairs), f"{len(pairs)} of the")
        share, are = "share" if len(pairs) > 1 else "shares", "are" if same > 1 else "is"
        yield (
            f"{how_many} {count} pairs of sources {share} more than chance (p ≤ 0.05, corrected "
            f"for their number), and {same or 'none'} {are} identical."
        )
    ranked = [
        f"{' and '.join(pair.names)} (RTD {rtd_text(pair.rtd.value)}"
        + (f", {pair.relative:.0%} of chance)" if pair.chance else ")")
        for pair in pairs
    ]
    if ranked:
        least = f", and the least alike of those are {ranked[-1]}" * (len(ranked) > 1)
        yield f"The most alike are {ranked[0]}{least}."


def _where(pair: Pair) -> str:
    bar = pair.bars[0]
    classes = f" ({classes_text(bar.labels)})" if bar.labels else ""
    text = (
        f"The largest single disagreement of {' and '.join(pair.names)} is over stimuli "
        f"{' and '.join(bar.stimuli)}{classes}, which {bar.close_in} joins and {bar.apart_in} "
        "keeps apart."
    )
    if pair.classes:
        top = pair.classes[0]
        text += (
            f" The largest share of their RTD, {top.share:.0%}, is {classes_text(top.labels)} "
            f"({top.stimulus_share:.0%} of the stimuli)."
        )
    return text


def guessing_accuracy(labels: np.ndarray) -> float:
    """How often another stimulus, drawn at random, is of the same class."""
    counts = np.unique(labels, return_counts=True)[1]
    return float(counts @ (counts - 1) / (len(labels) * (len(labels) - 1)))
