"""A study's tables, formatted for the page and the terminal alike."""

from collections import Counter

import numpy as np
import pandas as pd

from lava_rsnn.study import published
from lava_rsnn.study.results import Divergence, PerRepeat, Results
from lava_rsnn.study.verdicts import TITLES, differs, pair_title, points

_RULES = {
    "hrsnn": "heterogeneous STDP",
    "mrsnn": "homogeneous STDP",
    "bprsnn": "backpropagation",
    "frozen": "control: no STDP",
    "input": "control: no network",
}
_MISSING = "–"


def spread(values: PerRepeat, factor: float = 1) -> str:
    """The mean, and the standard deviation over repeats where there are several."""
    if not values:
        return _MISSING
    scaled = factor * np.array(values)
    return f"{scaled.mean():.1f}" + (f" ± {scaled.std(ddof=1):.1f}" if len(values) > 1 else "")


def accuracy_table(results: Results) -> pd.DataFrame:
    """The paper's Table I, with the controls."""
    paper = published.ACCURACY_PERCENT.get(results.data.name)
    rows = []
    for model, accuracy in results.accuracy.items():
        shown = slice(1 if model == "input" else None)  # It has no seed to vary.
        kinds = Counter(readout.partition(",")[0] for readout in results.readouts[model][shown])
        row = {
            "model": TITLES[model],
            "learning": _RULES[model],
            "test %": spread(accuracy[shown], 100),
            "validation %": spread(results.validation_accuracy[model][shown], 100),
            "readout": ", ".join(
                f"{kind} ×{n}" if len(kinds) > 1 else kind for kind, n in kinds.items()
            ),
        }
        rows.append(row | ({"published %": paper.get(model, _MISSING)} if paper else {}))
    return pd.DataFrame(rows)


def divergence_table(results: Results, way: str) -> pd.DataFrame:
    """The paper's Table II for one way of measuring distance, beside its references."""
    paper = published.RTD.get(results.data.name) if way != "state" else None
    return pd.DataFrame(
        _divergence_row(each, results)
        | ({"published": paper.get(each.models, _MISSING)} if paper else {})
        for each in results.divergences
        if each.way == way
    )


def _divergence_row(divergence: Divergence, results: Results) -> dict[str, object]:
    test = divergence.seeds
    gap = points(*(results.accuracy[model] for model in divergence.models))
    return {
        "layer": divergence.layer,
        "pair": pair_title(divergence.models),
        "RTD": spread(divergence.same_seed),
        "across seeds": f"{test.between:.1f}" if test else _MISSING,
        "seed floor": f"{np.mean(test.within):.1f}" if test else _MISSING,
        "chance": f"{divergence.chance.level:.1f}",
        "excess": f"{test.excess:+.1f}" + " *" * differs(test) if test else _MISSING,
        "Δ accuracy": f"{gap.value:+.1f}",
    }


def layer_table(results: Results) -> pd.DataFrame:
    return pd.DataFrame(
        {"model": TITLES[each.model], "layer": each.layer}
        | {f"{way} %": spread(values, 100) for way, values in each.neighbour_accuracy.items()}
        | {"inhibitory neurons %": spread(each.inhibitory_share, 100)}
        for each in results.layers
    ).fillna("silent")


def verdict_table(results: Results) -> pd.DataFrame:
    return pd.DataFrame(map(vars, results.verdicts))


def sweep_table(results: Results) -> pd.DataFrame:
    return pd.DataFrame(
        {"setting": point.setting, "value": point.value}
        | {f"{TITLES[model]} %": spread(values, 100) for model, values in point.accuracy.items()}
        for point in results.sweep
    )


def lesion_table(results: Results) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "model": TITLES[each.model],
            "L3": spread(each.l3, 100),
            "random": spread(each.random, 100),
            "degree-matched": spread(each.degree_matched, 100),
        }
        for each in results.lesions
    )


def stability_table(results: Results) -> pd.DataFrame:
    return pd.DataFrame(
        {"model": TITLES[each.model]}
        | {f"strongest {share:.0%}": spread(kept, 100) for share, kept in each.overlap.items()}
        for each in results.lesions
    )
