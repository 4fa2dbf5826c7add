"""A study's tables, for the terminal, the page and a paper alike."""

from collections import Counter
from collections.abc import Iterable
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd

from lava_rsnn.analysis import GroupDivergence
from lava_rsnn.plot.findings import group_finding, headline
from lava_rsnn.study import paper
from lava_rsnn.study.results import Results, SweepPoint

from . import comparison_tables
from .comparison_tables import distance_title
from .tables import interval, number, p_value, spread, table


def accuracy_table(results: Results) -> pd.DataFrame:
    """The paper's Table I, with the controls and the majority baseline."""
    published, rows = paper.ACCURACY_PERCENT.get(results.data.name, {}), []
    for name, model in results.models.items():
        shown = slice(None if model.compared else 1)  # Without a network, it has no seed to vary.
        kinds = Counter(readout.partition(",")[0] for readout in results.readouts[name][shown])
        rows.append(
            {
                "model": model.title,
                "learning": model.learning,
                "test %": spread(results.accuracy[name][shown], factor=100),
                "published %": published.get(name),
                "validation %": spread(results.validation_accuracy[name][shown], factor=100),
                "readout": ", ".join(k + f" ×{n}" * (len(kinds) > 1) for k, n in kinds.items()),
            }
        )
    if majority := number(results.data.majority, factor=100):
        rows.append({"model": "majority", "learning": "the commonest class", "test %": majority})
    return table(rows)


def gap_table(results: Results) -> pd.DataFrame:
    return table(
        {"pair": results.pair_title((a, b)), "Δ accuracy": interval(results.gaps[a][b] * 100)}
        for a, b in combinations(results.models, 2)
        if b in results.gaps.get(a, ())
    )


def headline_table(results: Results, brief: bool = False) -> pd.DataFrame:
    """The test that the verdicts rest on. If `brief`, the paper's RTD replaces the excess."""
    papers, rows = _by_view(results.divergences, paper.DISTANCE), []
    for name, each in zip(_headline_titles(results), headline(results), strict=True):
        test, theirs = each.code or each.unmatched, papers.get((each.layer, each.names))
        rows.append(
            {
                "pair": name,
                "RTD": number(test.between if test else each.rtd.value),
                "seed floor": test and number(np.mean(test.within)),
                "chance": each.chance and number(each.code_chance or each.chance.level),
                "excess": interval(test.excess) if test and not brief else None,
                "p": p_value(each.code),
                "finding": group_finding(each, results) or None,
                "Wasserstein": spread(theirs.same_seed) if theirs and brief else None,
            }
        )
    return table(rows)


def activity_table(results: Results) -> pd.DataFrame:
    return comparison_tables.activity_table(headline(results), _headline_titles(results))


def paper_table(results: Results) -> pd.DataFrame:
    """The paper's Table II: RTD between networks of one seed, on its distance and on ours."""
    distances = paper.DISTANCE, paper.HEADLINE[1]
    cells = {distance: _by_view(results.divergences, distance) for distance in distances}
    rows = []
    for layer, names in cells[paper.DISTANCE] | cells[paper.HEADLINE[1]]:
        row: dict[str, Any] = {"layer": layer, "pair": results.pair_title(names)}
        for distance in distances:
            each, title = cells[distance].get((layer, names)), distance_title(distance)
            row[f"{title} RTD"] = each and spread(each.same_seed)
            row[f"{title} chance"] = each and each.chance and number(each.chance.level)
        first, second = (np.mean(results.accuracy[name]) for name in names)
        row["Δ accuracy"] = number(first - second, "+.1f", 100)
        rows.append(row | {"published RTD": paper.published_rtd(results.data.name, names)})
    return table(rows)


def divergence_table(results: Results, distance: str) -> pd.DataFrame:
    """All that was measured on one distance."""
    is_papers = distance in (paper.DISTANCE, "t-SNE")
    return table(
        {
            "layer": each.layer,
            "pair": results.pair_title(each.names),
            "same seed": spread(each.same_seed),
            "across seeds": each.unmatched and number(each.unmatched.between),
            "seed floor": each.unmatched and number(np.mean(each.unmatched.within)),
            "chance": each.chance and number(each.chance.level),
            "excess": each.unmatched and number(each.unmatched.excess.value, "+.1f"),
            "at equal activity": each.code and number(each.code.excess.value, "+.1f"),
            "p": p_value(each.code),
            "finding": group_finding(each, results) if each.code or each.blind else None,
            "published": paper.published_rtd(results.data.name, each.names) if is_papers else None,
        }
        for each in _by_view(results.divergences, distance).values()
    )


def layer_table(results: Results) -> pd.DataFrame:
    """What each distance sees in each layer."""
    return table(
        {
            "model": results.titles[each.model],
            "layer": each.layer,
            "distance": distance_title(distance),
            "neighbour accuracy %": spread(values, factor=100),
            "reliability": spread(each.reliability.get(distance, []), ".2f"),
        }
        for each in results.layers
        for distance, values in each.neighbour_accuracy.items()
    )


def membership_table(results: Results) -> pd.DataFrame:
    return table(
        {
            "model": results.titles[each.model],
            "layer": each.layer,
            "inhibitory %": spread(each.inhibitory_share, factor=100),
            "also in the control's %": spread(each.control_share, factor=100),
        }
        for each in results.layers
        if each.inhibitory_share
    )


def unmeasured(results: Results) -> list[str]:
    """The titles of the models that have a network, but no layer in which anything was measured."""
    seen = {each.model for each in results.layers if each.neighbour_accuracy}
    return [m.title for name, m in results.models.items() if m.compared and name not in seen]


def verdict_table(results: Results) -> pd.DataFrame:
    return table(map(vars, results.verdicts))


def epoch_table(results: Results) -> pd.DataFrame:
    return table(
        {
            "model": results.titles[each.model],
            "epoch": each.epoch,
            "test %": spread(each.accuracy, factor=100),
            "RTD": spread(each.rtd),
        }
        for each in results.epochs
    )


def sweep_table(results: Results, points: list[SweepPoint]) -> pd.DataFrame:
    return table(
        {
            "settings": _settings(point),
            "model": results.titles[model],
            "test %": spread(values, factor=100),
            "validation %": spread(point.validation_accuracy.get(model, []), factor=100),
        }
        for point in points
        for model, values in point.accuracy.items()
    )


def sweep_pair_table(results: Results, points: list[SweepPoint]) -> pd.DataFrame:
    rows = []
    for point in points:
        for a, b in combinations(point.accuracy, 2):
            gap = point.gaps.get(a, {}).get(b)
            cells = {"Δ accuracy": interval(gap * 100) if gap else None}
            for each in point.divergences:
                if set(each.names) == {a, b}:
                    cells[f"RTD, {each.layer}"] = spread(each.same_seed)
            if any(cells.values()):
                about = {"settings": _settings(point), "pair": results.pair_title((a, b))}
                rows.append(about | cells)
    return table(rows)


def lesion_table(results: Results) -> pd.DataFrame:
    return table(
        {
            "model": results.titles[each.model],
            "L3": spread(each.l3, factor=100),
            "random": spread(each.random, factor=100),
            "degree-matched": spread(each.degree_matched, factor=100),
        }
        for each in results.lesions
    )


def stability_table(results: Results) -> pd.DataFrame:
    return table(
        {"model": results.titles[each.model]}
        | {
            f"strongest {share:.0%}": spread(kept, factor=100)
            for share, kept in each.overlap.items()
        }
        for each in results.lesions
    )


def ensemble_table(results: Results) -> pd.DataFrame:
    found = results.ensembles
    return comparison_tables.ensemble_table(found.choice, found.networks) if found else table([])


def _headline_titles(results: Results) -> list[str]:
    return [
        results.pair_title(each.names) + ", all neurons" * (each.layer == "all")
        for each in headline(results)
    ]


def _by_view(divergences: Iterable[GroupDivergence], distance: str) -> dict[Any, GroupDivergence]:
    return {(each.layer, each.names): each for each in divergences if each.distance == distance}


def _settings(point: SweepPoint) -> str:
    return ", ".join(f"{name} = {value}" for name, value in point.changes.items())
