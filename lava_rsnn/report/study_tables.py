"""A study's tables, formatted for the page and the terminal alike."""

from collections import Counter

import numpy as np
import pandas as pd

from lava_rsnn.analysis import GroupDivergence, GroupTest
from lava_rsnn.analysis.comparison import verdicts
from lava_rsnn.study import paper
from lava_rsnn.study.results import PerRepeat, Results, SweepPoint

_MISSING = "–"


def pair_title(results: Results, names: tuple[str, str]) -> str:
    return " – ".join(results.titles[name] for name in names)


def spread(values: PerRepeat, factor: float = 1) -> str:
    """The mean, and the standard deviation over repeats where there are several."""
    if not values:
        return _MISSING
    scaled = factor * np.array(values)
    return f"{scaled.mean():.1f}" + (f" ± {scaled.std(ddof=1):.1f}" if len(values) > 1 else "")


def accuracy_table(results: Results) -> pd.DataFrame:
    """The paper's Table I, with the controls."""
    published = paper.ACCURACY_PERCENT.get(results.data.name)
    rows = []
    for model, accuracy in results.accuracy.items():
        shown = slice(None if results.models[model].compared else 1)  # It has no seed to vary.
        kinds = Counter(readout.partition(",")[0] for readout in results.readouts[model][shown])
        row = {
            "model": results.titles[model],
            "learning": results.models[model].learning,
            "test %": spread(accuracy[shown], 100),
            "validation %": spread(results.validation_accuracy[model][shown], 100),
            "readout": ", ".join(
                f"{kind} ×{n}" if len(kinds) > 1 else kind for kind, n in kinds.items()
            ),
        }
        rows.append(row | ({"published %": published.get(model, _MISSING)} if published else {}))
    return pd.DataFrame(rows)


def divergence_table(results: Results, distance: str) -> pd.DataFrame:
    """The paper's Table II for one distance, beside its references."""
    cells = [each for each in results.divergences if each.distance == distance]
    table = pd.DataFrame(_divergence_row(each, results) for each in cells)
    if results.data.name in paper.RTD and distance in (paper.DISTANCE, "t-SNE"):
        table["published"] = [paper.published_rtd(results.data.name, c.names) for c in cells]
    return table.dropna(axis="columns", how="all").astype(object).fillna(_MISSING)


def _divergence_row(cell: GroupDivergence, results: Results) -> dict[str, object]:
    def excess(test: GroupTest | None) -> str | None:
        return f"{test.excess.value:+.1f}" if test else None

    first, second = (np.mean(results.accuracy[name]) for name in cell.names)
    return {
        "layer": cell.layer,
        "pair": pair_title(results, cell.names),
        "RTD": spread(cell.same_seed),
        "seed floor": cell.unmatched and f"{np.mean(cell.unmatched.within):.1f}",
        "chance": cell.chance and f"{cell.chance.level:.1f}",
        "excess": excess(cell.unmatched),
        "at equal activity": excess(cell.code),
        "p": cell.code and verdicts.p_text(cell.code.p_adjusted),
        "code": cell.code and cell.conclusion,
        "Δ accuracy": f"{100 * (first - second):+.1f}",
    }


def layer_table(results: Results) -> pd.DataFrame:
    return pd.DataFrame(
        {"model": results.titles[each.model], "layer": each.layer}
        | {f"{way} %": spread(values, 100) for way, values in each.neighbour_accuracy.items()}
        | {"inhibitory neurons %": spread(each.inhibitory_share, 100)}
        for each in results.layers
    ).fillna("silent")


def verdict_table(results: Results) -> pd.DataFrame:
    return pd.DataFrame(map(vars, results.verdicts))


def sweep_table(results: Results, points: list[SweepPoint]) -> pd.DataFrame:
    return pd.DataFrame(
        {"settings": ", ".join(f"{name} = {value}" for name, value in point.changes.items())}
        | {
            f"{results.titles[model]} %": spread(values, 100)
            for model, values in point.accuracy.items()
        }
        for point in points
    )


def lesion_table(results: Results) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "model": results.titles[each.model],
            "L3": spread(each.l3, 100),
            "random": spread(each.random, 100),
            "degree-matched": spread(each.degree_matched, 100),
        }
        for each in results.lesions
    )


def stability_table(results: Results) -> pd.DataFrame:
    return pd.DataFrame(
        {"model": results.titles[each.model]}
        | {f"strongest {share:.0%}": spread(kept, 100) for share, kept in each.overlap.items()}
        for each in results.lesions
    )
