"""What a study found, as plain values, and its file `results.json`."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from lava_rsnn.analysis import EnsembleChoice, Estimate, GroupDivergence, mean_interval
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.foundation.reprs import short_repr, summary
from lava_rsnn.models.built_in import MODELS
from lava_rsnn.models.fitting import Handover

RESULTS = "results.json"
FORMAT_VERSION = 2

PerRepeat = list[float]
Gaps = dict[str, dict[str, Estimate]]
"""`gaps[a][b]` is the test accuracy of model a less that of b."""
Finding = Literal["supported", "partly supported", "not shown", "contradicted", "withheld"]


@dataclass(frozen=True)
class Verdict:
    """One of the paper's claims, and what a study says of it."""

    claim: str
    finding: Finding
    evidence: str


@dataclass(frozen=True)
class ModelSummary:
    """What a model is, and whether there is anything to conclude about it.

    Attributes:
        title: Its name in a report.
        learning: Its rule, in a few words.
        compared: Whether it has a network of its own.
        learned: Whether its accuracy is shown to be above always giving the commonest class.
        differences: For each other model, the parts of the network in which the two differ.
    """

    title: str
    learning: str
    compared: bool = True
    learned: bool = True
    differences: dict[str, list[str]] = field(default_factory=dict)


@dataclass(frozen=True)
class LayerQuality:
    """Whether each distance sees the stimuli in a model's layer, and what the layer is made of.

    Attributes:
        model: The model.
        layer: L3, L5 or all.
        neighbour_accuracy: The share of stimuli whose nearest neighbour is of their own class.
        inhibitory_share: The share of the layer's neurons that excite no other.
        reliability: The rank correlation between the distances in two halves of the neurons.
        control_share: The share of the layer's neurons that the frozen control has in it too.
    """

    model: str
    layer: str
    neighbour_accuracy: dict[str, PerRepeat]
    inhibitory_share: PerRepeat
    reliability: dict[str, PerRepeat] = field(default_factory=dict)
    control_share: PerRepeat = field(default_factory=list)

    __repr__ = short_repr


@dataclass(frozen=True)
class SweepPoint:
    """The study again, with these `changes` to its settings."""

    changes: dict[str, Any]
    accuracy: dict[str, PerRepeat]
    gaps: Gaps
    divergences: list[GroupDivergence]
    validation_accuracy: dict[str, PerRepeat] = field(default_factory=dict)

    def __repr__(self) -> str:
        return summary(self, self.changes.items())


@dataclass(frozen=True)
class Epoch:
    """A model after an epoch: the accuracy of its own linear layer, and RTD at L3 to HRSNN."""

    model: str
    epoch: int
    accuracy: PerRepeat
    rtd: PerRepeat


@dataclass(frozen=True)
class Lesions:
    """The test accuracy lost when neurons are silenced, and how firmly L3 is defined.

    Attributes:
        model: The model.
        l3: With L3 silenced.
        random: With as many neurons drawn at random.
        degree_matched: With as many others, each of about the same degree as one of L3.
        overlap: For each share of strong synapses, the share of L3 that stays in L3.
    """

    model: str
    l3: PerRepeat
    random: PerRepeat
    degree_matched: PerRepeat
    overlap: dict[float, PerRepeat]


@dataclass(frozen=True)
class Ensembles:
    """The choice of an ensemble among `networks`."""

    networks: list[str]
    choice: EnsembleChoice

    __repr__ = short_repr


@dataclass(frozen=True)
class Data:
    """The dataset's name and hash, the ids in each split, and the ids that RTD was measured on.

    `majority` is the test accuracy of always giving the commonest class, and `notes` say what was
    assumed or left out in reading the data.
    """

    name: str
    fingerprint: str
    train: list[str]
    validation: list[str]
    test: list[str]
    compared: list[str]
    majority: float | None = None
    notes: list[str] = field(default_factory=list)

    __repr__ = short_repr


@dataclass(frozen=True, repr=False)
class Results:
    """Everything in `results.json`. Accuracies are fractions, and lists run over the `seeds`.

    Attributes:
        answer: The main findings in words, a paragraph each.
        accuracy: On the test split, for each model.
        validation_accuracy: Likewise.
        gaps: `gaps[a][b]` is the accuracy of a less that of b, with its interval.
        models: What each model is.
        readouts: The kind of each network's readout.
        verdicts: On the paper's claims.
        divergences: Between every two models, for each layer and distance.
        layers: What each distance sees in each layer.
        sweep: A point for each value of each swept setting.
        grid: A point for each combination of the grid.
        epochs: Learning curves.
        lesions: With `analysis.method_tests`.
        ensembles: Where there are enough networks to choose from.
        handovers: Each BPRSNN's validation accuracy in torch and in the engine, as a check.
    """

    answer: list[str]
    accuracy: dict[str, PerRepeat]
    validation_accuracy: dict[str, PerRepeat]
    gaps: Gaps
    models: dict[str, ModelSummary]
    readouts: dict[str, list[str]]
    verdicts: list[Verdict]
    divergences: list[GroupDivergence]
    layers: list[LayerQuality]
    sweep: list[SweepPoint]
    grid: list[SweepPoint]
    epochs: list[Epoch]
    lesions: list[Lesions]
    ensembles: Ensembles | None
    handovers: list[Handover]
    seeds: list[int]
    settings: dict[str, Any]
    versions: dict[str, str]
    data: Data
    format_version: int = FORMAT_VERSION

    @property
    def titles(self) -> dict[str, str]:
        return {name: model.title for name, model in self.models.items()}

    def pair_title(self, names: Sequence[str], joint: str = " – ") -> str:
        return joint.join(self.titles[name] for name in names)

    def __repr__(self) -> str:
        means = (f"{name} {sum(each) / len(each):.1%}" for name, each in self.accuracy.items())
        return f"Results({self.data.name}, {len(self.seeds)} repeats: {', '.join(means)})"

    def to_json(self) -> bytes:
        return TypeAdapter(Results).dump_json(self, indent=1)


def read_results(path: str | os.PathLike[str]) -> Results:
    """Open a study's results, in this or any earlier format.

    Args:
        path: Its `results.json`, or its folder.

    Returns:
        What `run_study` returned.
    """
    path = Path(path, RESULTS) if Path(path).is_dir() else Path(path)
    text = path.read_bytes()
    try:
        stored = json.loads(text)
        version = stored["format_version"]
        if version <= FORMAT_VERSION:
            current = _migrated(stored) if version == 1 else stored
            return TypeAdapter(Results).validate_python(current)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a whole results file of a study.") from error
    raise InputError(
        f"{path} has format version {version}, and this lava-rsnn reads up to version "
        f"{FORMAT_VERSION}; upgrade lava-rsnn."
    )


def _migrated(old: dict[str, Any]) -> dict[str, Any]:
    """From version 1, which had only the built-in models, and followed BPRSNN's epochs alone."""
    new = _migrated_point(old) | {"answer": [], "grid": [], "format_version": FORMAT_VERSION}
    models = {name: MODELS[name] for name in old["accuracy"]}
    new["models"] = {
        name: ModelSummary(model.title or name, model.learning, model.compared)
        for name, model in models.items()
    }
    new["sweep"] = [
        _migrated_point(point) | {"changes": {point["setting"]: point["value"]}}
        for point in old["sweep"]
    ]
    new["epochs"] = [
        each | {"model": "bprsnn", "epoch": number} for number, each in enumerate(old["epochs"], 1)
    ]
    if ensembles := old["ensembles"]:
        new["ensembles"] = ensembles | {"choice": ensembles["choice"] | {"gain": ensembles["gain"]}}
    return new


def _migrated_point(old: dict[str, Any]) -> dict[str, Any]:
    divergences = [_migrated_divergence(each) for each in old["divergences"]]
    return old | {"gaps": {"hrsnn": old["hrsnn_minus"]}, "divergences": divergences}


def _migrated_divergence(old: dict[str, Any]) -> dict[str, Any]:
    """Its tests were neither matched in activity nor corrected for their number."""
    chance, seeds = old["chance"], old["seeds"]
    return old | {
        "names": old["models"],
        "distance": old["way"],
        "rtd": mean_interval(old["same_seed"]),
        "chance": chance and chance | {"p_adjusted": chance["p_value"]},
        "unmatched": seeds and seeds | {"p_adjusted": seeds["p_value"]},
    }
