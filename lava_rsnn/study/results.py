"""What a study found, as plain values, and its file `results.json`."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import TypeAdapter

from lava_rsnn.analysis import Chance, EnsembleChoice, Estimate, GroupTest
from lava_rsnn.foundation.errors import InputError
from lava_rsnn.models.fitting import Handover

FORMAT_VERSION = 1

PerRepeat = list[float]
Finding = Literal["supported", "partly supported", "not shown", "contradicted"]


@dataclass(frozen=True)
class Divergence:
    """One cell of Table II.

    Attributes:
        models: The two models.
        layer: L3 or L5.
        way: `wasserstein`, `t-SNE` or `state`.
        same_seed: RTD between the two networks of each repeat, which is the paper's figure.
        chance: For the first repeat, RTD with the stimuli shuffled.
        seeds: RTD across different seeds, within and between the models. None for one repeat.
    """

    models: tuple[str, str]
    layer: str
    way: str
    same_seed: PerRepeat
    chance: Chance
    seeds: GroupTest | None


@dataclass(frozen=True)
class LayerQuality:
    """Whether a model's layer sees the stimuli at all, and what it is made of."""

    model: str
    layer: str
    neighbour_accuracy: dict[str, PerRepeat]
    inhibitory_share: PerRepeat


@dataclass(frozen=True)
class SweepPoint:
    """The study again, with one setting changed."""

    setting: str
    value: Any
    accuracy: dict[str, PerRepeat]
    hrsnn_minus: dict[str, Estimate]
    divergences: list[Divergence]


@dataclass(frozen=True)
class Epoch:
    """BPRSNN after an epoch: its test accuracy, and the RTD between its L3 and HRSNN's."""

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
    """Ensembles among `networks`, and the accuracy that choosing by RTD gains over chance."""

    networks: list[str]
    choice: EnsembleChoice
    gain: Estimate


@dataclass(frozen=True)
class Verdict:
    """One of the paper's claims, and what this study says of it."""

    claim: str
    finding: Finding
    evidence: str


@dataclass(frozen=True)
class Data:
    """The dataset's name and hash, the ids in each split, and the ids that RTD was measured on."""

    name: str
    fingerprint: str
    train: list[str]
    validation: list[str]
    test: list[str]
    compared: list[str]


@dataclass(frozen=True)
class Results:
    """Everything in `results.json`. Accuracies are fractions, and lists run over the `seeds`."""

    accuracy: dict[str, PerRepeat]
    validation_accuracy: dict[str, PerRepeat]
    hrsnn_minus: dict[str, Estimate]
    readouts: dict[str, list[str]]
    verdicts: list[Verdict]
    divergences: list[Divergence]
    layers: list[LayerQuality]
    sweep: list[SweepPoint]
    epochs: list[Epoch]
    lesions: list[Lesions]
    ensembles: Ensembles | None
    handovers: list[Handover]
    seeds: list[int]
    settings: dict[str, Any]
    versions: dict[str, str]
    data: Data
    format_version: int = FORMAT_VERSION

    def to_json(self) -> bytes:
        return TypeAdapter(Results).dump_json(self, indent=1)


def read_results(path: str | os.PathLike[str]) -> Results:
    """Open a study's `results.json`."""
    text = Path(path).read_bytes()
    try:
        version = json.loads(text)["format_version"]
        if version <= FORMAT_VERSION:
            return TypeAdapter(Results).validate_json(text)
    except (KeyError, TypeError, ValueError) as error:
        raise InputError(f"{path} is not a whole results file of a study.") from error
    raise InputError(
        f"{path} has format version {version}, and this lava-rsnn reads up to version "
        f"{FORMAT_VERSION}; upgrade lava-rsnn."
    )
