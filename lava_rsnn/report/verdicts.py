"""What the statistics allow one to say, in plain words, and no more than that."""

from collections.abc import Iterator

import numpy as np

from lava_rsnn.analysis import Comparison, GroupTest, Pair
from lava_rsnn.foundation.errors import option

SAME_RTD = 1e-4  # Less than this is rounding.
NAMES_LISTED = 4
FEW_STIMULI = 20


def answer(comparison: Comparison) -> list[str]:
    """The findings, most important first. The first is a headline."""
    paragraphs = [group_verdict(test) for test in comparison.group_tests]
    pairs = sorted(comparison.pairs, key=lambda pair: pair.rtd.value)
    if len(pairs) == 1:
        paragraphs.append(pair_verdict(pairs[0]))
    else:
        paragraphs.extend(_overview(pairs))
    if pairs[-1].rtd.value >= SAME_RTD:
        paragraphs.append(_where(pairs[-1]))
        if not comparison.group_tests:
            paragraphs.append(
                "Noise alone raises RTD above 0, and so does another seed. To test whether models "
                "differ by more than that, compare four or more files of each, a folder per model."
            )
    return [*paragraphs, *_cautions(comparison)]


def group_verdict(test: GroupTest) -> str:
    first, second = test.groups
    figures = (
        f"RTD is {rtd_text(test.between)} between them and {rtd_text(sum(test.within) / 2)} "
        f"between seeds of either (p = {p_text(test.p_value)})."
    )
    if test.differ:
        return f"{first} and {second} differ by more than their seeds do: {figures}"
    if test.underpowered:
        return (
            f"There are too few seeds to test whether {first} and {second} differ: {figures} "
            f"No result could have reached p below {p_text(test.smallest_p)}; it takes four "
            "independent networks a side, or six shared seeds."
        )
    return f"There is no evidence that {first} and {second} differ more than seeds do: {figures}"


def pair_verdict(pair: Pair) -> str:
    both, value, chance = " and ".join(pair.names), rtd_text(pair.rtd.value), pair.chance
    if pair.rtd.value < SAME_RTD:
        return f"{both} arrange the stimuli in the same way: their RTD is 0."
    if chance is None:
        return f"The RTD between {both} is {value}, where 0 would mean the same arrangement."
    figures = (
        f"RTD is {value}, on a scale from 0 (the same) to {rtd_text(chance.level)} "
        f"(stimuli shuffled; p = {p_text(chance.p_value)})."
    )
    if chance.related:
        return f"{both} share more than chance, but are not identical: {figures}"
    return f"{both} show no more in common than chance: {figures}"


def scope(comparison: Comparison) -> str:
    """What was compared, and on what."""
    options, stimuli = comparison.options, comparison.stimuli
    sample = f" sampled from {comparison.n_shared:,}" if len(stimuli) < comparison.n_shared else ""
    parts = [f"N = {len(stimuli):,} stimuli{sample}, matched by {stimuli.matched_by}"]
    if any(each.traces for each in comparison.representations):
        parts.append("all neurons" if options.layer == "all" else f"layer {options.layer}")
        parts.append(f"{options.distance} distance")
    return "; ".join(parts) + "."


def rtd_text(value: float) -> str:
    return f"{value:.2f}" if abs(value) < 100 else f"{value:.1f}"


def p_text(value: float) -> str:
    """Two significant digits, or as many as show which side of 0.05 it is on."""
    return f"{value:.4g}" if 0.045 < value < 0.07 else f"{value:.2g}"


def classes_text(labels: tuple[str, str]) -> str:
    first, second = labels
    return f"within class {first}" if first == second else f"between classes {first} and {second}"


def _overview(pairs: list[Pair]) -> Iterator[str]:
    """`pairs` run from the most alike to the least."""
    if pairs[-1].rtd.value < SAME_RTD:
        yield "All the files arrange the stimuli in the same way: every RTD is 0."
        return
    chances = [pair.chance for pair in pairs if pair.chance]
    scale = "0 means the same arrangement of the stimuli"
    if chances:
        related = sum(chance.related for chance in chances)
        same = sum(pair.rtd.value < SAME_RTD for pair in pairs)
        how_many = {0: "None of the", len(pairs): "All"}.get(related, f"{related} of the")
        share, are = "share" if related > 1 else "shares", "are" if same > 1 else "is"
        yield (
            f"{how_many} {len(pairs)} pairs of files {share} more than chance (p ≤ 0.05), "
            f"and {same or 'none'} {are} identical."
        )
        levels = [chance.level for chance in chances]
        scale += f", and shuffling them gives {rtd_text(min(levels))} to {rtd_text(max(levels))}"
    closest, furthest = (
        f"{' and '.join(pair.names)} (RTD {rtd_text(pair.rtd.value)})"
        for pair in (pairs[0], pairs[-1])
    )
    yield f"The most alike are {closest}, and the least alike are {furthest}. An RTD of {scale}."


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


def _cautions(comparison: Comparison) -> Iterator[str]:
    sources = comparison.representations
    most = max(sources, key=lambda each: each.n_stimuli_read)
    if most.n_stimuli_read > comparison.n_shared:
        yield (
            f"Only {comparison.n_shared:,} of the {most.n_stimuli_read:,} stimuli in {most.name} "
            "are in every file; the others were left out."
        )
    if (count := len(comparison.stimuli)) < FEW_STIMULI:
        yield f"With only {count} stimuli, even a strong likeness may not stand out from chance."
    windows = [each.traces.duration_ms for each in sources if each.traces]
    if windows and not np.isclose(min(windows), max(windows)):
        yield (
            f"The files' trials differ in length, from {min(windows):g} to {max(windows):g} ms; "
            f"{option('duration_ms')} gives them one window."
        )
    if blind := _blind_to_classes(comparison):
        more = f" and {len(blind) - NAMES_LISTED} more" if len(blind) > NAMES_LISTED else ""
        ignores_rate = comparison.options.distance == "wasserstein"
        yield (
            f"In {', '.join(blind[:NAMES_LISTED])}{more}, this distance tells the classes apart no "
            "better than guessing, so RTD may be measuring noise."
            + (
                f" It ignores firing rates: try {option('distance', 'state')}."
                if ignores_rate
                else ""
            )
        )


def guessing_accuracy(labels: np.ndarray) -> float:
    """How often another stimulus, drawn at random, is of the same class."""
    counts = np.unique(labels, return_counts=True)[1]
    return float(counts @ (counts - 1) / (len(labels) * (len(labels) - 1)))


def _blind_to_classes(comparison: Comparison) -> list[str]:
    """The sources whose nearest neighbours are within two standard errors of guessing."""
    labels = comparison.stimuli.labels
    if labels is None or not 0 < (guess := guessing_accuracy(labels)) < 1:
        return []
    bar = guess + 2 * np.sqrt(guess * (1 - guess) / len(labels))
    return [
        each.name
        for each in comparison.representations
        if each.neighbour_accuracy is not None and each.neighbour_accuracy < min(bar, 1)
    ]
