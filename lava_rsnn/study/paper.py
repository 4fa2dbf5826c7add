"""The paper: its models and pairs, its published values, and a verdict on each of its claims.

Its Tables I and II are means of 5 repeats, and it gives neither N nor a scaling for its RTD.
"""

from collections.abc import Iterator

import numpy as np

from lava_rsnn.analysis import Estimate, GroupDivergence, mean_interval
from lava_rsnn.analysis.comparison import verdicts

from .results import Finding, Results, Verdict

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


def published_rtd(dataset: str, names: tuple[str, str]) -> float | None:
    return next((v for pair, v in RTD.get(dataset, {}).items() if set(pair) == set(names)), None)


def headline(results: Results) -> list[GroupDivergence]:
    """Every pair of a study's models: at L3, or over all neurons if one has no graph."""
    cells: dict[tuple[str, str], GroupDivergence] = {}
    for each in results.divergences:
        if each.layer in (HEADLINE[0], "all") and each.distance == HEADLINE[1]:
            cells.setdefault(each.names, each)
    return list(cells.values())


def obstacle(results: Results, names: tuple[str, str]) -> str:
    """Why nothing about two models' rules can be concluded from a study, if anything is."""
    first, second = (results.models[name] for name in names)
    if idle := [model.title for model in (first, second) if not model.learned]:
        return f"{' and '.join(idle)} did no better than always giving the commonest class"
    if parts := first.differences.get(names[1]):
        return f"{first.title} and {second.title} also differ in their {' and '.join(parts)}"
    return ""


def judged(results: Results) -> list[Verdict]:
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


def _on_representations(results: Results) -> Iterator[Verdict]:
    findings: list[Finding] = []
    parts = []
    for pair in headline(results):
        if pair.layer != HEADLINE[0] or not (pair.names in PAIRS or pair.names[::-1] in PAIRS):
            continue
        why, test = obstacle(results, pair.names), pair.code
        if why or test is None or pair.conclusion not in ("differ", "not shown"):
            findings.append("withheld")
            figures = why or pair.conclusion
        else:
            findings.append("supported" if test.differ else "not shown")
            figures = f"{test.excess.value:+.1f} (p = {verdicts.p_text(test.p_adjusted)})"
        parts.append(f"{results.pair_title(pair.names)}: {figures}")
    if findings:
        listed = "; ".join(parts)
        evidence = f"RTD at L3 and at equal activity, beyond that between seeds. {listed}."
        yield Verdict("The rules give distinct representations", _overall(findings), evidence)


def _on_accuracy(results: Results) -> Iterator[Verdict]:
    for claim, rival, behind in (
        ("Heterogeneous STDP raises accuracy", "mrsnn", 0.0),
        ("STDP nears backpropagation", FOLLOWED, NEAR_POINTS),
        ("STDP beats the same network frozen", CONTROL, 0.0),
        ("The network beats its input", "input", 0.0),
    ):
        if rival in results.gaps.get(SUBJECT, ()):
            yield _against(results, claim, rival, behind)


def _against(results: Results, claim: str, rival: str, behind: float) -> Verdict:
    """Whether the paper's model beats a rival or, with `behind`, is within so many points of it."""
    gap, titles = results.gaps[SUBJECT][rival] * 100, results.titles
    finding, why = _above(gap, -behind), ""
    evidence = [f"{titles[SUBJECT]} minus {titles[rival]}: {gap:+.1f} points."]
    if gap.low is None:
        evidence.append("One repeat gives no interval.")
    if behind:
        evidence.append(f"Near means no more than {behind:.2f} behind, as in the paper.")
        over_control = results.gaps[rival].get(CONTROL)
        if finding == "supported" and over_control and _above(over_control) != "supported":
            why = f"{titles[rival]} is not shown to beat the frozen control"
    # A rival that learned nothing can be beaten, but being near it means nothing.
    if behind or results.models[rival].learned or not results.models[SUBJECT].learned:
        why = obstacle(results, (SUBJECT, rival)) or why
    if why:
        return Verdict(claim, "withheld", " ".join([*evidence, f"{why}."]))
    return Verdict(claim, finding, " ".join(evidence))


def _on_method(results: Results) -> Iterator[Verdict]:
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
