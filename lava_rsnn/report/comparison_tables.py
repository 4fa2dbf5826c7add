"""A comparison's tables, for the terminal, the page and a paper alike."""

from collections.abc import Sequence

import pandas as pd

from lava_rsnn.analysis import Comparison, EnsembleChoice, GroupDivergence, Pair
from lava_rsnn.analysis.comparison.verdicts import classes_text, guessing_accuracy, rtd_text
from lava_rsnn.plot.findings import group_finding, pair_finding

from .tables import Number, both, interval, number, p_value, table

ROWS_EXPLAINED = 5
_EPONYMS = ("Wasserstein", "van Rossum", "Victor-Purpura", "Euclidean")


def distance_title(distance: str) -> str:
    return {name.lower().replace(" ", "-"): name for name in _EPONYMS}.get(distance, distance)


def scope(comparison: Comparison) -> str:
    """What was compared, and on what."""
    options, stimuli = comparison.options, comparison.stimuli
    sample = f" sampled from {comparison.n_shared:,}" if len(stimuli) < comparison.n_shared else ""
    parts = [f"N = {len(stimuli):,} stimuli{sample}, matched by {stimuli.matched_by}"]
    if any(each.traces for each in comparison.representations):
        parts.append("all neurons" if options.layer == "all" else f"layer {options.layer}")
    if any(each.traces or each.features is not None for each in comparison.representations):
        parts.append(f"{distance_title(options.distance_name)} distance")
    if stimuli.consecutive or stimuli.blocks is not None:
        how = "shifting the windows" if stimuli.consecutive else "shuffling"
        parts.append(f"chance by {how}" + " within blocks" * (stimuli.blocks is not None))
    return "; ".join(parts) + "."


def is_matched(pair: GroupDivergence) -> bool:
    """Whether the sources were given equal neurons and spikes, or features, for its test."""
    return bool(pair.code and pair.unmatched and pair.code.between != pair.unmatched.between)


def guessing(comparison: Comparison) -> float | None:
    """The neighbour accuracy of a distance that sees nothing."""
    labels = comparison.stimuli.labels
    labels = None if labels is None else labels[labels != ""]
    return guessing_accuracy(labels) if labels is not None and len(labels) > 1 else None


def sources_table(comparison: Comparison) -> pd.DataFrame:
    """Each source as it was read."""
    design, layer = comparison.design, comparison.options.layer
    return table(
        {
            "source": each.name,
            "group": design.groups and design.groups[index],
            "seed": design.seeds and str(design.seeds[index]),
            "trials": number(each.n_stimuli_read, ",d"),
            "repeats": each.repeats if each.repeats > 1 else None,
            "window, ms": each.network and number(each.network.duration_ms, "g"),
            "neurons": each.network and number(each.network.n_neurons, ",d"),
            f"in {layer}": each.layers and each.traces and each.traces.n_neurons,
            "features": None if each.features is None else number(each.features.shape[1], ",d"),
            "silent trains %": each.traces and number(each.traces.silent_share, factor=100),
        }
        for index, each in enumerate(comparison.representations)
    )


def reliability_table(comparison: Comparison) -> pd.DataFrame:
    """What the distance sees in each source, and its noise ceiling. Empty if nothing is known."""
    frame = table(
        {
            "source": each.name,
            "neighbour accuracy %": number(each.neighbour_accuracy, factor=100),
            "reliability": each.reliability and number(each.reliability.correlation, ".2f"),
            "above chance": each.reliability and ("yes" if each.reliability.sees else "no"),
            "RTD ceiling": each.ceiling and number(each.ceiling.rtd, rtd_text),
            "CKA ceiling": each.ceiling and number(each.ceiling.cka, ".2f"),
            "RSA ceiling": each.ceiling and number(each.ceiling.rsa, ".2f"),
        }
        for each in comparison.representations
    )
    return frame if frame.shape[1] > 1 else frame[:0]


def pairs_table(comparison: Comparison) -> pd.DataFrame:
    return table(
        {
            "first": pair.names[0],
            "second": pair.names[1],
            "RTD": interval(pair.rtd, ".2f"),
            "chance": pair.chance and number(pair.chance.level, rtd_text),
            "p": p_value(pair.chance),
            "finding": pair_finding(pair, comparison) or None,
        }
        for pair in comparison.pairs
    )


def variants_table(comparison: Comparison) -> pd.DataFrame:
    """The other measures of each pair."""
    place = {name: index for index, name in enumerate(comparison.names)}
    return table(
        {
            "first": pair.names[0],
            "second": pair.names[1],
            "batched RTD": number(pair.batched_rtd, rtd_text),
            "symmetric RTD": number(pair.symmetric_rtd, rtd_text),
            "RTD-Lite": number(pair.rtd_lite, rtd_text),
            f"H{comparison.options.dimension}": number(pair.higher_rtd, rtd_text),
            "CKA": number(comparison.cka[place[pair.names[0]], place[pair.names[1]]], ".2f"),
            "RSA": number(comparison.rsa[place[pair.names[0]], place[pair.names[1]]], ".2f"),
        }
        for pair in comparison.pairs
    )


def groups_table(comparison: Comparison, brief: bool = False) -> pd.DataFrame:
    """The test that decides, and unless `brief` its excess, with and without matching."""
    return table(
        {
            "groups": " – ".join(each.names),
            "RTD": number(test.between, rtd_text),
            "seed floors": both(test.within, ".2f"),
            "chance": each.chance and number(each.chance.level, rtd_text),
            "excess": None if brief else interval(test.excess, "+.2f"),
            "p": p_value(each.code),
            "finding": group_finding(each),
            "unmatched excess": number(each.unmatched.excess.value, "+.2f")
            if is_matched(each) and not brief
            else None,
        }
        for each in comparison.groups
        if each.unmatched and (test := each.code or each.unmatched)
    )


def activity_table(pairs: Sequence[GroupDivergence], names: Sequence[str] = ()) -> pd.DataFrame:
    """Of a comparison's groups, or of a study's models, whose pairs have these `names`."""
    return table(
        {
            "pair": names[index] if names else " – ".join(each.names),
            "live neurons": both(activity.neurons, ".0f"),
            "rate, Hz": both(activity.rate_hz),
            "p": p_value(activity.test),
            "finding": "differ"
            if activity.test.differ
            else "too few seeds"
            if activity.test.underpowered
            else "not shown",
        }
        for index, each in enumerate(pairs)
        if (activity := each.activity)
    )


def time_table(comparison: Comparison) -> pd.DataFrame:
    return table(
        {
            "pair": " – ".join(each.names) if len(comparison.pairs) > 1 else None,
            "from, ms": number(each.start_ms, "g"),
            "to, ms": number(each.stop_ms, "g"),
            "RTD": number(each.rtd.value, rtd_text),
            "chance": each.chance and number(each.chance.level, rtd_text),
            "noise ceiling": number(each.ceiling, rtd_text),
            "p": p_value(each.chance),
        }
        for each in comparison.time_course
    )


def bars_table(pair: Pair) -> pd.DataFrame:
    return table(
        {
            "stimuli": " and ".join(bar.stimuli),
            "classes": bar.labels and " and ".join(bar.labels),
            "joined in": bar.close_in,
            "apart in": bar.apart_in,
            "from": number(bar.birth, ".3f"),
            "to": number(bar.death, ".3f"),
            "length": number(bar.length, ".3f"),
        }
        for bar in pair.bars[:ROWS_EXPLAINED]
    )


def classes_table(pair: Pair) -> pd.DataFrame:
    return table(
        {
            "bars born": classes_text(each.labels),
            "% of RTD": number(each.share, ".0f", 100),
            "% of stimuli": number(each.stimulus_share, ".0f", 100),
        }
        for each in pair.classes[:ROWS_EXPLAINED]
    )


def ensemble_table(choice: EnsembleChoice, names: Sequence[str]) -> pd.DataFrame:
    chosen = {
        "by RTD": choice.by_rtd,
        "by CKA": choice.by_cka,
        "best single model": choice.best_single,
    }
    rows = [
        (how, number(each.accuracy, factor=100), ", ".join(names[i] for i in each.members))
        for how, each in chosen.items()
    ]
    mean, sd = 100 * choice.random_accuracy, 100 * choice.random_sd
    at_random = Number(f"{mean:.1f} ± {sd:.1f}", {"": mean, "SD": sd})
    rows.append(("at random", at_random, "the best single model and any others"))
    return pd.DataFrame(rows, columns=["choice", "test %", "members"])
