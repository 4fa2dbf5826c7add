"""A comparison as tables of text, for the terminal and the page alike."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from lava_rsnn.analysis import Comparison, EnsembleChoice, Estimate, Pair
from lava_rsnn.analysis.comparison import verdicts

classes_text, p_text, rtd_text = verdicts.classes_text, verdicts.p_text, verdicts.rtd_text
NOT_AVAILABLE = "–"


def scope(comparison: Comparison) -> str:
    """What was compared, and on what."""
    options, stimuli = comparison.options, comparison.stimuli
    sample = f" sampled from {comparison.n_shared:,}" if len(stimuli) < comparison.n_shared else ""
    parts = [f"N = {len(stimuli):,} stimuli{sample}, matched by {stimuli.matched_by}"]
    if any(each.traces for each in comparison.representations):
        parts.append("all neurons" if options.layer == "all" else f"layer {options.layer}")
    if any(each.traces or each.features is not None for each in comparison.representations):
        parts.append(f"{options.distance_name} distance")
    if stimuli.consecutive or stimuli.blocks is not None:
        how = "shifting the windows" if stimuli.consecutive else "shuffling"
        parts.append(f"chance by {how}" + " within blocks" * (stimuli.blocks is not None))
    return "; ".join(parts) + "."


def sources_table(comparison: Comparison) -> pd.DataFrame:
    """Each source as it was read, and how well the distance sees its classes."""
    design = comparison.design
    return _table(
        {
            "file": each.name,
            "group": design.groups and design.groups[index],
            "seed": design.seeds and str(design.seeds[index]),
            "stimuli": f"{each.n_stimuli_read:,}",
            "window": each.network and f"{each.network.duration_ms:g} ms",
            "neurons": each.network and f"{each.network.n_neurons:,}",
            f"in {comparison.options.layer}": each.layers and each.traces and each.traces.n_neurons,
            "silent trains": each.traces and _percent(each.traces.silent_share),
            "neighbour accuracy": _percent(each.neighbour_accuracy),
            "reliability": each.reliability
            and f"{each.reliability.correlation:.2f}" + " (chance)" * (not each.reliability.sees),
            "RTD between repeats": each.ceiling and each.ceiling.rtd and rtd_text(each.ceiling.rtd),
        }
        for index, each in enumerate(comparison.representations)
    )


def pairs_table(comparison: Comparison) -> pd.DataFrame:
    position = {name: index for index, name in enumerate(comparison.names)}
    rows = []
    for pair in comparison.pairs:
        cell = position[pair.names[0]], position[pair.names[1]]
        higher = None if pair.higher_rtd is None else rtd_text(pair.higher_rtd)
        rows.append(
            {
                "first": pair.names[0],
                "second": pair.names[1],
                "RTD": rtd_text(pair.rtd.value),
                "95% interval": _interval(pair.rtd),
                "chance": pair.chance and rtd_text(pair.chance.level),
                "p": pair.chance and p_text(pair.chance.p_adjusted),
                "in batches of 500": pair.batched_rtd and rtd_text(pair.batched_rtd),
                "symmetric": rtd_text(pair.symmetric_rtd),
                "RTD-Lite": rtd_text(pair.rtd_lite),
                f"H{comparison.options.dimension}": higher,
                "CKA": f"{comparison.cka[cell]:.2f}",
                "RSA": f"{comparison.rsa[cell]:.2f}",
            }
        )
    return _table(rows)


def groups_table(comparison: Comparison) -> pd.DataFrame:
    return _table(
        {
            "groups": " and ".join(each.names),
            "RTD between": rtd_text(each.unmatched.between),
            "within each": " and ".join(map(rtd_text, each.unmatched.within)),
            "excess": rtd_text(each.unmatched.excess.value),
            "tested excess": each.code and rtd_text(each.code.excess.value),
            "95% interval": each.code and _interval(each.code.excess),
            "p": each.code and p_text(each.code.p_adjusted),
            "code": each.conclusion,
            "p of activity": each.activity and p_text(each.activity.test.p_adjusted),
        }
        for each in comparison.groups
        if each.unmatched
    )


def time_table(comparison: Comparison) -> pd.DataFrame:
    return _table(
        {
            "pair": " and ".join(each.names) if len(comparison.pairs) > 1 else None,
            "window, ms": f"{each.start_ms:g} to {each.stop_ms:g}",
            "RTD": rtd_text(each.rtd.value),
            "chance": each.chance and rtd_text(each.chance.level),
            "between repeats": None if each.ceiling is None else rtd_text(each.ceiling),
            "p": each.chance and p_text(each.chance.p_adjusted),
        }
        for each in comparison.time_course
    )


def bars_table(pair: Pair, count: int) -> pd.DataFrame:
    return _table(
        {
            "stimuli": " and ".join(bar.stimuli),
            "classes": bar.labels and " and ".join(bar.labels),
            "joined in": bar.close_in,
            "apart in": bar.apart_in,
            "from": f"{bar.birth:.3f}",
            "to": f"{bar.death:.3f}",
            "length": f"{bar.length:.3f}",
        }
        for bar in pair.bars[:count]
    )


def classes_table(pair: Pair, count: int) -> pd.DataFrame:
    return _table(
        {
            "bars born": classes_text(each.labels),
            "of RTD": f"{each.share:.0%}",
            "of stimuli": f"{each.stimulus_share:.0%}",
        }
        for each in pair.classes[:count]
    )


def ensemble_table(choice: EnsembleChoice, names: Sequence[str]) -> pd.DataFrame:
    chosen = {
        "by RTD": choice.by_rtd,
        "by CKA": choice.by_cka,
        "best single model": choice.best_single,
    }
    rows = [
        (how, ", ".join(names[member] for member in each.members), _percent(each.accuracy))
        for how, each in chosen.items()
    ]
    at_random = f"{choice.random_accuracy:.1%} ± {choice.random_sd:.1%} (SD)"
    rows.append(("at random", "the best single model and any others", at_random))
    return pd.DataFrame(rows, columns=["choice", "members", "test accuracy"])


def _table(rows: Iterable[Mapping[str, object]]) -> pd.DataFrame:
    """A column in which nothing is known is left out."""
    frame = pd.DataFrame(list(rows), dtype=object).dropna(axis="columns", how="all")
    return frame.where(frame.notna(), NOT_AVAILABLE)


def _interval(estimate: Estimate) -> str | None:
    if estimate.low is None or estimate.high is None:
        return None
    return f"{rtd_text(estimate.low)} to {rtd_text(estimate.high)}"


def _percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.1%}"
