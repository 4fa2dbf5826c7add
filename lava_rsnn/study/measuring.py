"""The second stage: from stored jobs to `Results`, through the comparison that `compare` makes."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import Any

import numpy as np
from scipy.spatial.distance import cdist

from lava_rsnn.analysis import (
    CompareOptions,
    Design,
    GroupDivergence,
    Layers,
    Representation,
    Stimuli,
    Traces,
    accuracy_gap,
    align,
    ensemble_of,
    group_divergences,
    layers_of,
    mean_interval,
    represent,
    rtd,
    tsne,
    van_rossum_distances,
    wasserstein_distances,
)
from lava_rsnn.foundation.errors import SilentError
from lava_rsnn.foundation.fingerprints import versions
from lava_rsnn.foundation.progress import Track, untracked
from lava_rsnn.foundation.threads import thread_map

from . import paper
from .jobs import Job
from .lesions import lesions
from .results import (
    Data,
    Ensembles,
    Epoch,
    Gaps,
    LayerQuality,
    ModelSummary,
    PerRepeat,
    Results,
    SweepPoint,
)
from .settings import StudySettings

Jobs = dict[str, list[Job]]
"""For each model, the job of each repeat."""

ENSEMBLE_SIZE = 3


def embedded(traces: Traces) -> np.ndarray:
    """The paper's method: distances in the plane, after t-SNE of the Wasserstein distances."""
    points = tsne(wasserstein_distances(traces))
    return cdist(points, points)


_TESTED = (paper.HEADLINE[1], paper.DISTANCE)
_DISTANCES: dict[str, Any] = {name: name for name in (*_TESTED, "state")} | {"t-SNE": embedded}


def measure(
    settings: StudySettings, jobs: Jobs, sweep: list[Jobs], grid: list[Jobs], track: Track
) -> Results:
    """Every number of a study. `sweep` and `grid` have the jobs of each of the settings' points."""
    first = next(iter(jobs.values()))[0]
    dataset, recorded = first.dataset, _Recorded.of(jobs)
    divergences, qualities = [], []
    views = list(product(recorded.layer_names, _DISTANCES))
    for layer, distance in track(views, "Measuring RTD", len(views)):
        seen = recorded.represented(layer, distance, settings)
        divergences += recorded.divergences(seen, layer, distance, settings, distance in _TESTED)
        qualities.append(
            (layer, distance, {m: [_quality(r) for r in each] for m, each in seen.items()})
        )
    tested = [m for m, each in jobs.items() if (each[0].folder / "network.h5").is_file()]
    tested = [m for m in tested if settings.analysis.method_tests and m in recorded.layers]
    splits = dataset.train, dataset.validation, dataset.test, first.recorded
    used = settings.model_dump(mode="json")
    used["data"] = dataset.settings and dataset.settings.model_dump(mode="json")
    ids = (dataset.ids[split].tolist() for split in splits)
    results = Results(
        answer=[],
        accuracy=_accuracy(jobs),
        validation_accuracy=_accuracy(jobs, "validation"),
        gaps=_gaps(jobs),
        models={name: _summary(name, jobs) for name in jobs},
        readouts={name: [job.outcome.readout for job in each] for name, each in jobs.items()},
        verdicts=[],
        divergences=divergences,
        layers=list(recorded.qualities(qualities)),
        sweep=_points(settings, settings.sweep_points, sweep, track),
        grid=_points(settings, settings.grid_points, grid, track),
        epochs=list(_epochs(jobs, recorded)),
        lesions=[
            lesions(jobs[m], recorded.layers[m]) for m in _tracked(tested, "Silencing L3", track)
        ],
        ensembles=_ensembles(jobs, recorded),
        handovers=[
            job.outcome.handover for each in jobs.values() for job in each if job.outcome.handover
        ],
        seeds=list(settings.seeds),
        settings=used,
        versions=versions(),
        data=Data(
            dataset.name,
            dataset.fingerprint,
            *ids,
            float(_majority(first).mean()),
            list(dataset.notes),
        ),  # type: ignore[call-arg, arg-type]
    )
    return replace(results, verdicts=paper.judged(results), answer=paper.answer(results))


@dataclass(frozen=True, eq=False)
class _Recorded:
    """Each model's traces and, where all its networks have them, their five layers."""

    traces: dict[str, list[Traces]]
    layers: dict[str, list[Layers]]

    @classmethod
    def of(cls, jobs: Jobs) -> "_Recorded":
        traces = {
            name: [job.traces() for job in each]
            for name, each in jobs.items()
            if each[0].model.compared
        }
        layers = {}
        for name, each in traces.items():
            if all(one.wiring and one.wiring.weights.nnz for one in each):
                with suppress(SilentError):
                    layers[name] = thread_map(layers_of, each)
        return cls(traces, layers)

    @property
    def layer_names(self) -> tuple[str, ...]:
        """A model without a graph can be compared only over all its neurons."""
        return paper.LAYERS + ("all",) * any(not each[0].wiring for each in self.traces.values())

    @property
    def stimuli(self) -> Stimuli:
        return align({"": next(iter(self.traces.values()))[0]})

    def represented(
        self, layer: str, distance: str, settings: StudySettings
    ) -> dict[str, list[Representation]]:
        """The networks of each model of which none is silent here."""
        options, found = _options(layer, distance, settings, distance in _TESTED), {}
        for name, each in self.traces.items():
            layers = self.layers.get(name) or [None] * len(each) * (layer == "all")
            with suppress(SilentError):
                networks = zip(each, layers, strict=False)
                if seen := thread_map(
                    lambda one: represent("", one[0], self.stimuli, options, one[1]), networks
                ):
                    found[name] = seen
        return found

    def divergences(
        self,
        seen: dict[str, list[Representation]],
        layer: str,
        distance: str,
        settings: StudySettings,
        tested: bool,
    ) -> list[GroupDivergence]:
        if len(seen) < 2:
            return []
        groups, seeds = zip(*product(seen, settings.seeds), strict=True)
        sources, options = sum(seen.values(), []), _options(layer, distance, settings, True)  # noqa: RUF017
        found = group_divergences(
            sources, Design(groups, groups, seeds), self.stimuli, options, tested=tested
        )
        return [replace(each, distance=distance) for each in found]

    def qualities(self, measured: list[tuple[str, str, dict[str, list]]]) -> Iterator[LayerQuality]:
        for (name, traces), layer in product(self.traces.items(), self.layer_names):
            own = {
                d: np.array(of[name], float) for at, d, of in measured if at == layer and name in of
            }
            accuracy, reliability = (
                {
                    d: values[:, i].tolist()
                    for d, values in own.items()
                    if np.isfinite(values[:, i]).all()
                }
                for i in (0, 1)
            )
            members = [
                each[layer]
                for each in self.layers.get(name, ())
                if layer != "all" and len(each[layer])
            ]
            control = self.layers.get(paper.CONTROL, ()) if name != paper.CONTROL else ()
            inhibitory = [_inhibitory_share(*each) for each in zip(traces, members, strict=False)]
            shared = [
                float(np.isin(a, b[layer]).mean()) for a, b in zip(members, control, strict=False)
            ]
            yield LayerQuality(name, layer, accuracy, inhibitory, reliability, shared)


def _options(layer: Any, distance: str, settings: StudySettings, shuffled: bool) -> CompareOptions:
    options = CompareOptions(layer=layer, distance=_DISTANCES[distance])
    return options.model_copy(update={"permutations": settings.analysis.permutations * shuffled})


def _quality(found: Representation) -> tuple[float | None, float | None]:
    return found.neighbour_accuracy, found.reliability.correlation if found.reliability else None


def _inhibitory_share(traces: Traces, neurons: np.ndarray) -> float:
    assert traces.wiring
    return float(np.mean((traces.wiring.weights > 0).sum(axis=0)[neurons] == 0))


def _correct(repeats: list[Job], split: str = "test") -> np.ndarray:
    """Whether each repeat's readout is right about each stimulus of the split."""
    truth = repeats[0].dataset.classes[getattr(repeats[0].dataset, split)]
    return np.array(
        [getattr(job.outcome, f"{split}_scores").argmax(axis=1) == truth for job in repeats]
    )


def _majority(job: Job) -> np.ndarray:
    classes = job.dataset.classes[job.dataset.test]
    return classes == np.bincount(classes).argmax()


def _accuracy(jobs: Jobs, split: str = "test") -> dict[str, PerRepeat]:
    return {name: _correct(each, split).mean(axis=1).tolist() for name, each in jobs.items()}


def _gaps(jobs: Jobs) -> Gaps:
    correct = {name: _correct(each) for name, each in jobs.items()}
    return {a: {b: accuracy_gap(correct[a], correct[b]) for b in jobs if b != a} for a in jobs}


def _summary(name: str, jobs: Jobs) -> ModelSummary:
    job, model = jobs[name][0], jobs[name][0].model
    gain = mean_interval(_correct(jobs[name]).mean(axis=0) - _majority(job))
    own, differences = job.outcome.mechanisms, {}
    for other, [rival, *_] in jobs.items():
        theirs = rival.outcome.mechanisms
        parts = [part for part in own if theirs.get(part, own[part]) != own[part]]
        if parts and model.compared and rival.model.compared:
            differences[other] = parts
    learned = bool(gain.low and gain.low > 0)
    return ModelSummary(model.title or name, model.learning, model.compared, learned, differences)


def _points(
    settings: StudySettings, changes: list[dict[str, Any]], points: list[Jobs], track: Track
) -> list[SweepPoint]:
    """Each has the RTD of the paper's Figure 3, and no test of it."""
    found = []
    for change, jobs in zip(changes, _tracked(points, "Measuring each point", track), strict=True):
        recorded, divergences = _Recorded.of(jobs), []
        for layer in recorded.layer_names:
            seen = recorded.represented(layer, paper.DISTANCE, settings)
            divergences += recorded.divergences(seen, layer, paper.DISTANCE, settings, False)
        found.append(
            SweepPoint(
                change, _accuracy(jobs), _gaps(jobs), divergences, _accuracy(jobs, "validation")
            )
        )
    return found


def _epochs(jobs: Jobs, recorded: _Recorded) -> Iterator[Epoch]:
    """Each epoch that every repeat reached, against the paper's finished model of that repeat."""
    finished = zip(
        recorded.traces.get(paper.SUBJECT, ()), recorded.layers.get(paper.SUBJECT, ()), strict=False
    )
    references = [
        wasserstein_distances(traces.select(neurons=layers.l3)) for traces, layers in finished
    ]
    for name, repeats in jobs.items():
        for rows in zip(*(job.outcome.epochs for job in repeats), strict=False):
            epoch, values = int(rows[0][0]), []
            for job, reference in zip(repeats, references, strict=False):
                if (job.folder / f"epoch{epoch}.h5").is_file():
                    with suppress(SilentError):
                        values.append(
                            rtd(wasserstein_distances(job.traces(f"epoch{epoch}")), reference)
                        )
            yield Epoch(name, epoch, [float(row[1]) for row in rows], values)


def _ensembles(jobs: Jobs, recorded: _Recorded) -> Ensembles | None:
    """Chosen by the L5 of each network on validation stimuli, and scored on the test split."""
    pool = [
        (job, layers.l5)
        for name, each in recorded.layers.items()
        for job, layers in zip(jobs[name], each, strict=True)
        if len(layers.l5)
    ]
    if len(pool) <= ENSEMBLE_SIZE:
        return None
    members, dataset = [job for job, _ in pool], pool[0][0].dataset
    matrices = thread_map(
        lambda one: van_rossum_distances(one[0].traces("validation").select(neurons=one[1])), pool
    )
    scores = [
        np.vstack([job.outcome.validation_scores, job.outcome.test_scores]) for job in members
    ]
    classes = dataset.classes[np.concatenate([dataset.validation, dataset.test])]
    validation, seeds = (
        np.arange(len(classes)) < len(dataset.validation),
        [job.seed for job in members],
    )
    choice = ensemble_of(matrices, scores, classes, validation, ENSEMBLE_SIZE, seeds)
    return Ensembles([f"{job.name}/seed{job.seed}" for job in members], choice) if choice else None


def _tracked(items: list, description: str, track: Track) -> Any:
    return (track if items else untracked)(items, description, len(items))
