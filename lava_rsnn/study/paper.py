"""The paper: its models and pairs, its published values, and a verdict on each of its claims.

Its Tables I and II are means of 5 repeats, and it gives neither N nor a scaling for its RTD.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from lava_rsnn.analysis import Estimate, GroupDivergence, mean_interval
from lava_rsnn.analysis.comparison import verdicts

TITLE = (
    "Topological Representations of Heterogeneous Learning Dynamics of Recurrent Spiking "
    "Neural Networks"
)
SUBJECT, FOLLOWED, CONTROL = "hrsnn", "bprsnn", "frozen"
"""The model that the paper proposes, the one that its Figure 4 follows, and our control."""
PAIRS = (("bprsnn", "mrsnn"), ("bprsnn", "hrsnn"), ("mrsnn", "hrsnn"))
LAYERS = ("L3", "L5")
DISTANCE = "wasserstein"
HEADLINE = ("L3", "van-rossum")
"""The layer and the distance that verdicts rest on, which are `compare`'s defaults."""

ACCURACY_PERCENT = {
    "shd": {"hrsnn": 80.49, "mrsnn": 78.87, "bprsnn": 83.54},
    "cifar10dvs": {"hrsnn": 69.85, "mrsnn": 65.43, "bprsnn": 71.68},
}
RTD = {
    "shd": {("bprsnn", "mrsnn"): 113.54, ("bprsnn", "hrsnn"): 164.63, ("mrsnn", "hrsnn"): 69.47},
    "cifar10dvs": {
        ("bprsnn", "mrsnn"): 86.38,
        ("bprsnn", "hrsnn"): 103.76,
        ("mrsnn", "hrsnn"): 96.47,
    },
}
NEAR_POINTS = max(table["bprsnn"] - table["hrsnn"] for table in ACCURACY_PERCENT.values())
"""The widest gap to backpropagation that the paper calls near."""


Finding = Literal["supported", "partly supported", "not shown", "contradicted", "withheld"]


@dataclass(frozen=True)
class Verdict:
    """One of the paper's claims, and what a study says of it."""

    claim: str
    finding: Finding
    evidence: str


def published_rtd(dataset: str, names: tuple[str, str]) -> float | None:
    return next((v for pair, v in RTD.get(dataset, {}).items() if set(pair) == set(names)), None)


def headline(results: Any) -> list[GroupDivergence]:
    """Every pair of a study's models: at L3, or over all neurons if one has no graph."""
    cells: dict[tuple[str, str], GroupDivergence] = {}
    for each in results.divergences:
        if each.layer in (HEADLINE[0], "all") and each.distance == HEADLINE[1]:
            cells.setdefault(each.names, each)
    return list(cells.values())


def obstacle(results: Any, names: tuple[str, str]) -> str:
    """Why nothing about two models' rules can be concluded from a study, if anything is."""
    first, second = (results.models[name] for name in names)
    if idle := [model.title for model in (first, second) if not model.learned]:
        return f"{' and '.join(idle)} did no better than always giving the commonest class"
    if parts := first.differences.get(names[1]):
        return f"{first.title} and {second.title} also differ in their {' and '.join(parts)}"
    return ""


def judged(results: Any) -> list[Verdict]:
    """A verdict on each claim that the study's models and settings can test."""
    if not any(model.learned for model in results.models.values() if model.compared):
        return []
    return [*_on_representations(results), *_on_accuracy(results), *_on_method(results)]


def _above(estimate: Estimate, limit: float = 0.0) -> Finding:
    if estimate.low is None or estimate.high is None or estimate.low <= limit <= estimate.high:
        return "not shown"
    return "supported" if estimate.low > limit else "contradicted"


def _overall(findings: list[Finding]) -> Finding:
    if len(set(findings)) == 1:
        return findings[0]
    return "partly supported" if "supported" in findings else "not shown"


def _on_representations(results: Any) -> Iterator[Verdict]:
    findings: list[Finding] = []
    parts = []
    for each in headline(results):
        if each.layer == HEADLINE[0] and (each.names in PAIRS or each.names[::-1] in PAIRS):
            why = obstacle(results, each.names)
            why = why or (each.conclusion if each.conclusion not in ("differ", "not shown") else "")
            findings.append(
                "withheld" if why else "supported" if each.conclusion == "differ" else "not shown"
            )
            test = each.code
            figures = test and f"{test.excess.value:+.1f} (p = {verdicts.p_text(test.p_adjusted)})"
            parts.append(f"{' – '.join(map(results.titles.get, each.names))}: {why or figures}")
    if findings:
        evidence = (
            f"RTD at L3 and at equal activity, beyond that between seeds. {'; '.join(parts)}."
        )
        yield Verdict("The rules give distinct representations", _overall(findings), evidence)


def _on_accuracy(results: Any) -> Iterator[Verdict]:
    for claim, other, limit in (
        ("Heterogeneous STDP raises accuracy", "mrsnn", 0.0),
        ("STDP nears backpropagation", FOLLOWED, -NEAR_POINTS),
        ("STDP beats the same network frozen", CONTROL, 0.0),
        ("The network beats its input", "input", 0.0),
    ):
        if other not in results.gaps.get(SUBJECT, ()):
            continue
        gap, titles = results.gaps[SUBJECT][other] * 100, results.titles
        finding, why = _above(gap, limit), ""
        evidence = f"{titles[SUBJECT]} minus {titles[other]}: {gap:+.1f} points."
        evidence += " One repeat gives no interval." * (gap.low is None)
        if limit:
            evidence += f" Near means no more than {-limit:.2f} behind, as in the paper."
            over_control = results.gaps[other].get(CONTROL)
            if finding == "supported" and over_control and _above(over_control) != "supported":
                why = f"{titles[other]} is not shown to beat the frozen control"
        pair = SUBJECT, other
        # A rival that learned nothing can be beaten, but being near it means nothing.
        if limit or results.models[other].learned or not results.models[SUBJECT].learned:
            why = obstacle(results, pair) or why
        yield Verdict(claim, "withheld" if why else finding, evidence + f" {why}." * bool(why))


def _on_method(results: Any) -> Iterator[Verdict]:
    if lesions := [each for each in results.lesions if results.models[each.model].learned]:
        gaps = {
            results.titles[each.model]: [
                mean_interval(100 * np.subtract(each.l3, control), len(lesions))
                for control in (each.random, each.degree_matched)
            ]
            for each in lesions
        }
        listed = "; ".join(f"{title} {a:+.1f} and {b:+.1f}" for title, (a, b) in gaps.items())
        findings = [_above(a) if _above(a) == _above(b) else "not shown" for a, b in gaps.values()]
        yield Verdict(
            "L3 is a bottleneck",
            _overall(findings),
            f"Points lost by silencing L3, beyond random and degree-matched neurons: {listed}.",
        )
    if results.ensembles:
        gain = results.ensembles.choice.gain
        evidence = f"The ensemble chosen by RTD minus a random one: {gain * 100:+.1f} points."
        yield Verdict("RTD picks better ensembles", _above(gain), evidence)


def answer(results: Any) -> list[str]:
    """The main findings in plain words, a paragraph each."""
    networks = [model for model in results.models.values() if model.compared]
    if networks and not any(model.learned for model in networks):
        silent = "" if results.divergences or len(networks) < 2 else " Their layers are silent."
        paragraphs = [
            "Nothing was learned, so there is no verdict: no network is shown to do better than "
            f"always giving the commonest class.{silent}"
        ]
    else:
        paragraphs = list(_on_bottlenecks(results))
    ranked = sorted(results.accuracy.items(), key=lambda item: -np.mean(item[1]))
    listed = ", ".join(f"{results.titles[name]} {np.mean(values):.1%}" for name, values in ranked)
    n_test, majority = len(results.data.test), results.data.majority
    return [
        *paragraphs,
        f"Accuracy on {n_test:,} held-out stimuli: {listed}. The majority baseline, always giving "
        f"the commonest class, is {majority:.1%}.",
    ]


def _on_bottlenecks(results: Any) -> Iterator[str]:
    cells = headline(results)
    if cells and len(results.seeds) < 3:
        yield "There are too few seeds to test whether the models differ: it takes 3 repeats."
        return

    def listed(pairs: list[GroupDivergence]) -> str:
        return "; ".join(" and ".join(map(results.titles.get, each.names)) for each in pairs)

    open_to = [c for c in cells if all(results.models[name].learned for name in c.names)]
    apart, alike = ([c for c in open_to if c.conclusion == to] for to in ("differ", "not shown"))
    sentences = [
        f"At equal activity, these differ by more than their seeds do in how they arrange the "
        f"stimuli: {listed(apart)}." * bool(apart),
        f"There is no evidence of a difference in how these arrange the stimuli: {listed(alike)}."
        * bool(alike),
    ]
    if apart or alike:
        yield " ".join(sentences).strip()
    if active := [each for each in open_to if each.activity and each.activity.test.differ]:
        yield f"These differ in their activity, by live neurons or rate: {listed(active)}."
    if blind := dict.fromkeys(results.titles[name] for each in open_to for name in each.blind):
        yield f"{verdicts.sees_nothing(list(blind))}, so there is no verdict on those."
    reasons = (obstacle(results, c.names) for c in cells if c in apart or c not in open_to)
    for why in filter(None, dict.fromkeys(reasons)):
        yield f"{why}, so there is no verdict on the rules there."
