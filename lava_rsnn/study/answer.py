"""A study's main findings in plain words."""

from collections.abc import Iterator

import numpy as np

from lava_rsnn.analysis import GroupDivergence
from lava_rsnn.analysis.comparison.verdicts import sees_nothing

from .paper import headline, obstacle
from .results import Results


def answer(results: Results) -> list[str]:
    """A paragraph for each finding, the most important first."""
    networks = [model for model in results.models.values() if model.compared]
    if not networks or any(model.learned for model in networks):
        return [*_on_bottlenecks(results), _on_accuracy(results)]
    nothing = (
        "Nothing was learned, so there is no verdict: no network is shown to do better than "
        "always giving the commonest class."
    )
    if len(networks) > 1 and not results.divergences:
        nothing += " Their layers are silent."
    return [nothing, _on_accuracy(results)]


def _on_accuracy(results: Results) -> str:
    means = {name: np.mean(values) for name, values in results.accuracy.items()}
    ranked = sorted(means, key=lambda name: -means[name])
    listed = ", ".join(f"{results.titles[name]} {means[name]:.1%}" for name in ranked)
    return (
        f"Accuracy on {len(results.data.test):,} held-out stimuli: {listed}. The majority "
        f"baseline, always giving the commonest class, is {results.data.majority:.1%}."
    )


def _on_bottlenecks(results: Results) -> Iterator[str]:
    pairs = headline(results)
    if pairs and len(results.seeds) < 3:
        yield "There are too few seeds to test whether the models differ: it takes 3 repeats."
        return

    def listed(chosen: list[GroupDivergence]) -> str:
        return "; ".join(results.pair_title(pair.names, " and ") for pair in chosen)

    judged = [pair for pair in pairs if all(results.models[name].learned for name in pair.names)]
    sentences = []
    if apart := [pair for pair in judged if pair.conclusion == "differ"]:
        sentences.append(
            "At equal activity, these differ by more than their seeds do in how they arrange the "
            f"stimuli: {listed(apart)}."
        )
    if alike := [pair for pair in judged if pair.conclusion == "not shown"]:
        sentences.append(
            "There is no evidence of a difference in how these arrange the stimuli: "
            f"{listed(alike)}."
        )
    if sentences:
        yield " ".join(sentences)
    if active := [pair for pair in judged if pair.activity and pair.activity.test.differ]:
        yield f"These differ in their activity, by live neurons or rate: {listed(active)}."
    if blind := dict.fromkeys(results.titles[name] for pair in judged for name in pair.blind):
        yield f"{sees_nothing(list(blind))}, so there is no verdict on those."
    doubted = [pair for pair in pairs if pair in apart or pair not in judged]
    for why in dict.fromkeys(obstacle(results, pair.names) for pair in doubted):
        if why:
            yield f"{why}, so there is no verdict on the rules there."
