"""A comparison as tables of text, for the terminal and the page alike."""

from collections.abc import Iterable, Mapping, Sequence

import pandas as pd

from lava_rsnn.analysis import Comparison, EnsembleChoice, Estimate, Pair

from .verdicts import classes_text, p_text, rtd_text

NOT_AVAILABLE = "–"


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
                "p": pair.chance and p_text(pair.chance.p_value),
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
            "groups": " and ".join(test.groups),
            "RTD between": rtd_text(test.between),
            "within each": " and ".join(map(rtd_text, test.within)),
            "excess": rtd_text(test.excess.value),
            "95% interval": _interval(test.excess),
            "p": p_text(test.p_value),
            "smallest possible p": p_text(test.smallest_p),
        }
        for test in comparison.group_tests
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
