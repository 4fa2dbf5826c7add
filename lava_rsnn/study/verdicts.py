"""The paper's claims, each judged by a 95% interval."""

from collections.abc import Iterator

import numpy as np

from lava_rsnn.analysis import Estimate, GroupTest, mean_interval

from .published import NEAR_POINTS
from .results import Divergence, Finding, PerRepeat, Results, Verdict
from .views import HEADLINE

TITLES = {
    "hrsnn": "HRSNN",
    "mrsnn": "MRSNN",
    "bprsnn": "BPRSNN",
    "frozen": "frozen",
    "input": "input",
}


def pair_title(models: tuple[str, str]) -> str:
    return " – ".join(TITLES[model] for model in models)


def points(first: PerRepeat, second: PerRepeat) -> Estimate:
    """The mean difference of two accuracies in percentage points, paired by seed."""
    return mean_interval(100 * np.subtract(first, second))


def in_points(fraction: Estimate) -> Estimate:
    return Estimate(
        100 * fraction.value, *(end and 100 * end for end in (fraction.low, fraction.high))
    )


def differs(test: GroupTest | None) -> bool:
    """By the exact test where there are enough seeds for it, and otherwise by the interval."""
    return bool(test and (_above(test.excess) == "supported" if test.underpowered else test.differ))


def verdicts(results: Results) -> list[Verdict]:
    """A verdict on each claim that the study's models and settings can test."""
    return [*_on_representations(results), *_on_accuracy(results.hrsnn_minus), *_on_method(results)]


def _above(estimate: Estimate, limit: float = 0.0) -> Finding:
    if estimate.low is None or estimate.high is None or estimate.low <= limit <= estimate.high:
        return "not shown"
    return "supported" if estimate.low > limit else "contradicted"


def _overall(findings: list[Finding]) -> Finding:
    if len(set(findings)) == 1:
        return findings[0]
    return "partly supported" if "supported" in findings else "not shown"


def _on_accuracy(hrsnn_minus: dict[str, Estimate]) -> Iterator[Verdict]:
    for claim, other, limit in (
        ("Heterogeneous STDP raises accuracy", "mrsnn", 0.0),
        ("STDP nears backpropagation", "bprsnn", -NEAR_POINTS),
        ("STDP beats the same network frozen", "frozen", 0.0),
        ("The network beats its input", "input", 0.0),
    ):
        if other in hrsnn_minus:
            gap = in_points(hrsnn_minus[other])
            near = f" Near means no more than {-limit:.2f} behind, as in the paper." * (limit < 0)
            evidence = f"HRSNN minus {TITLES[other]}: {gap:+.1f} points.{near}"
            evidence += " One repeat gives no interval." * (gap.low is None)
            yield Verdict(claim, _above(gap, limit), evidence)


def _on_representations(results: Results) -> Iterator[Verdict]:
    headline = [
        each
        for each in results.divergences
        if (each.layer, each.way) == HEADLINE and "frozen" not in each.models
    ]
    if headline:
        findings: list[Finding] = [
            "supported" if differs(d.seeds) else "not shown" for d in headline
        ]
        excesses = "; ".join(map(_excess, headline))
        evidence = f"RTD at L3, beyond that between seeds of one model: {excesses}."
        yield Verdict("The rules give distinct representations", _overall(findings), evidence)


def _excess(divergence: Divergence) -> str:
    excess = f"{divergence.seeds.excess:+.1f}" if divergence.seeds else "unknown with one repeat"
    return f"{pair_title(divergence.models)} {excess}"


def _on_method(results: Results) -> Iterator[Verdict]:
    if results.lesions:
        gaps = [
            (each.model, points(each.l3, each.random), points(each.l3, each.degree_matched))
            for each in results.lesions
        ]
        listed = "; ".join(f"{TITLES[model]} {a:+.1f} and {b:+.1f}" for model, a, b in gaps)
        findings = [_above(a) if _above(a) == _above(b) else "not shown" for _, a, b in gaps]
        yield Verdict(
            "L3 is a bottleneck",
            _overall(findings),
            f"Points lost by silencing L3, beyond random and degree-matched neurons: {listed}.",
        )
    if results.ensembles:
        gain = results.ensembles.gain
        evidence = f"The ensemble chosen by RTD minus a random one: {in_points(gain):+.1f} points."
        yield Verdict("RTD picks better ensembles", _above(gain), evidence)
