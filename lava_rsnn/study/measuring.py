"""The second stage: from stored jobs to `Results`."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from lava_rsnn.analysis import (
    accuracy_gap,
    ensemble_of,
    mean_interval,
    rtd,
    van_rossum_distances,
    wasserstein_distances,
)
from lava_rsnn.foundation.errors import SilentError
from lava_rsnn.foundation.fingerprints import versions
from lava_rsnn.foundation.progress import Track
from lava_rsnn.foundation.threads import thread_map

from . import paper
from .answer import answer
from .jobs import Job, Jobs
from .lesions import lesions
from .recorded import Recorded
from .results import (
    Data,
    Ensembles,
    Epoch,
    Gaps,
    Lesions,
    ModelSummary,
    PerRepeat,
    Results,
    SweepPoint,
)
from .settings import StudySettings

ENSEMBLE_SIZE = 3
Item = TypeVar("Item")


def measure(
    settings: StudySettings, jobs: Jobs, sweep: list[Jobs], grid: list[Jobs], track: Track
) -> Results:
    """Every number of a study. `sweep` and `grid` have the jobs of each of the settings' points."""
    every = [job for repeats in jobs.values() for job in repeats]
    recorded, data = Recorded.of(jobs, settings), every[0].dataset.settings
    divergences, qualities = recorded.compared(track)
    results = Results(
        answer=[],
        accuracy=_accuracy(jobs),
        validation_accuracy=_accuracy(jobs, "validation"),
        gaps=_gaps(jobs),
        models={name: _summary(name, jobs) for name in jobs},
        readouts={name: [job.outcome.readout for job in each] for name, each in jobs.items()},
        verdicts=[],
        divergences=divergences,
        layers=qualities,
        sweep=_points(settings, settings.sweep_points, sweep, track),
        grid=_points(settings, settings.grid_points, grid, track),
        epochs=list(_epochs(jobs, recorded)),
        lesions=_lesions(jobs, recorded, track) if settings.analysis.method_tests else [],
        ensembles=_ensembles(jobs, recorded),
        handovers=[job.outcome.handover for job in every if job.outcome.handover],
        seeds=list(settings.seeds),
        settings=settings.model_dump(mode="json") | {"data": data and data.model_dump(mode="json")},
        versions=versions(),
        data=_data(every[0]),
    )
    return replace(results, verdicts=paper.judged(results), answer=answer(results))


def _data(job: Job) -> Data:
    dataset = job.dataset
    return Data(
        name=dataset.name,
        fingerprint=dataset.fingerprint,
        train=dataset.ids[dataset.train].tolist(),
        validation=dataset.ids[dataset.validation].tolist(),
        test=dataset.ids[dataset.test].tolist(),
        compared=dataset.ids[job.recorded].tolist(),
        majority=float(_majority(job).mean()),
        notes=list(dataset.notes),
    )


def _correct(repeats: list[Job], split: str = "test") -> np.ndarray:
    """Whether each repeat's readout is right about each stimulus of the split."""
    truth = repeats[0].dataset.classes[getattr(repeats[0].dataset, split)]
    scores = np.array([getattr(job.outcome, f"{split}_scores") for job in repeats])
    return scores.argmax(axis=2) == truth


def _majority(job: Job) -> np.ndarray:
    """Whether always giving the commonest class is right about each test stimulus."""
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
        point = SweepPoint(
            changes=change,
            accuracy=_accuracy(jobs),
            gaps=_gaps(jobs),
            divergences=list(Recorded.of(jobs, settings).as_in_figure_3()),
            validation_accuracy=_accuracy(jobs, "validation"),
        )
        found.append(point)
    return found


def _lesions(jobs: Jobs, recorded: Recorded, track: Track) -> list[Lesions]:
    """Of each model that has layers and runs on the engine."""
    names = [name for name in recorded.layers if (jobs[name][0].folder / "network.h5").is_file()]
    tracked = _tracked(names, "Silencing L3", track)
    return [lesions(jobs[name], recorded.layers[name]) for name in tracked]


def _epochs(jobs: Jobs, recorded: Recorded) -> Iterator[Epoch]:
    """Each epoch that every repeat reached, against the paper's finished model of that repeat."""
    references = [
        wasserstein_distances(recorded.traces[paper.SUBJECT][repeat].select(neurons=layers.l3))
        for repeat, layers in enumerate(recorded.layers.get(paper.SUBJECT, ()))
    ]
    for name, repeats in jobs.items():
        for rows in zip(*(job.outcome.epochs for job in repeats), strict=False):
            numbers, accuracy = np.transpose(rows)
            epoch = int(numbers[0])
            values = list(_rtd_after(epoch, repeats, references))
            yield Epoch(name, epoch, accuracy.tolist(), values)


def _rtd_after(epoch: int, repeats: list[Job], references: list[np.ndarray]) -> Iterator[float]:
    for job, reference in zip(repeats, references, strict=False):
        if (job.folder / f"epoch{epoch}.h5").is_file():
            with suppress(SilentError):
                yield rtd(wasserstein_distances(job.traces(f"epoch{epoch}")), reference)


def _ensembles(jobs: Jobs, recorded: Recorded) -> Ensembles | None:
    """Chosen by the L5 of each network on validation stimuli, and scored on the test split."""
    l5 = {
        job: layers.l5
        for name, repeats in recorded.layers.items()
        for job, layers in zip(jobs[name], repeats, strict=True)
        if len(layers.l5)
    }
    if len(l5) <= ENSEMBLE_SIZE:
        return None

    def distances(job: Job) -> np.ndarray:
        return van_rossum_distances(job.traces("validation").select(neurons=l5[job]))

    dataset = next(iter(l5)).dataset
    classes = dataset.classes[np.concatenate([dataset.validation, dataset.test])]
    choice = ensemble_of(
        matrices=thread_map(distances, l5),
        scores=[np.vstack([job.outcome.validation_scores, job.outcome.test_scores]) for job in l5],
        classes=classes,
        validation=np.arange(len(classes)) < len(dataset.validation),
        size=ENSEMBLE_SIZE,
        seeds=[job.seed for job in l5],
    )
    return Ensembles([f"{job.name}/seed{job.seed}" for job in l5], choice) if choice else None


def _tracked(items: list[Item], description: str, track: Track) -> Iterable[Item]:
    return track(items, description, len(items)) if items else items
