"""A study from start to finish."""

import os
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from lava_rsnn.analysis import Estimate
from lava_rsnn.datasets.dataset import Dataset
from lava_rsnn.datasets.loading import load_dataset
from lava_rsnn.foundation.fingerprints import code_fingerprint, versions
from lava_rsnn.foundation.progress import Track, untracked
from lava_rsnn.foundation.storage import check_folder
from lava_rsnn.foundation.threads import thread_map
from lava_rsnn.models.settings import Recipe
from lava_rsnn.network.backends import load_backend
from lava_rsnn.report.study_page import study_page
from lava_rsnn.study import measuring
from lava_rsnn.study.ensembles import ensembles
from lava_rsnn.study.gaps import accuracy_gap
from lava_rsnn.study.jobs import Job, Split
from lava_rsnn.study.lesions import lesions
from lava_rsnn.study.publishing import publish
from lava_rsnn.study.results import Data, PerRepeat, Results, SweepPoint
from lava_rsnn.study.running import import_dask, run_jobs
from lava_rsnn.study.settings import StudySettings
from lava_rsnn.study.verdicts import verdicts
from lava_rsnn.study.views import Views, view_of

Jobs = dict[str, list[Job]]
"""For each model, the job of each repeat."""


def run_study(
    settings: StudySettings | None = None,
    out: str | os.PathLike[str] = "results",
    *,
    dataset: Dataset | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    track: Track = untracked,
) -> Results:
    """Train what is not yet stored in `out`, compare the networks, and write the report there.

    Args:
        settings: The study. By default the paper's experiment on the built-in digits.
        out: The folder for `report.html`, `results.json`, `networks/`, `traces/` and `store/`.
        dataset: Takes the place of `settings.data`, such as one from `dataset_from_tonic`.
        workers: How many jobs run at once. By default one a core, as memory allows.
        scheduler: The address of a Dask scheduler to run the jobs on instead.
        track: Shows progress.
    """
    settings, out = settings or StudySettings(), Path(out).absolute()
    check_folder(out, overwrite=True, names=("report.html", "results.json"))
    if scheduler:
        import_dask()
    else:
        load_backend(settings.backend)
    dataset = dataset or load_dataset(settings.data, track=track)
    (out / "store").mkdir(parents=True, exist_ok=True)

    plan = partial(_plan, settings, dataset, out / "store")
    jobs = plan(settings.recipe)
    points = [
        (name, value, plan(settings.recipe.changed({name: value})))
        for name, values in settings.sweep.items()
        for value in values
    ]
    everything = [jobs, *(point_jobs for *_, point_jobs in points)]
    run_jobs([job for each in everything for job in _flat(each)], workers, scheduler, track)

    with threadpool_limits(1):
        views = _views(jobs, every_way=True, track=track)
        sweep = [
            _sweep_point(settings, *point)
            for point in (track(points, "Measuring the sweep", len(points)) if points else [])
        ]
        results = _results(settings, dataset, jobs, views, sweep, track)
    [page] = track(map(study_page, [results], [views]), "Drawing the report", 1)
    publish(out, results, page, [view.job for view in _flat(views)])
    return results


def _plan(settings: StudySettings, dataset: Dataset, store: Path, recipe: Recipe) -> Jobs:
    recorded = dataset.sample(dataset.test, settings.analysis.max_stimuli)
    shared = recipe, dataset, recorded, store, code_fingerprint("lava_rsnn.study.jobs")
    return {
        model: [Job(model, seed, *shared) for seed in settings.seeds] for model in settings.models
    }


def _flat(by_model: dict[str, list]) -> list:
    return [each for repeats in by_model.values() for each in repeats]


def _views(jobs: Jobs, every_way: bool, track: Track = untracked) -> Views:
    models = [model for model in jobs if model != "input"]
    return {
        model: thread_map(partial(view_of, every_way=every_way), jobs[model])
        for model in track(models, "Finding layers and distances", len(models))
    }


def _accuracy(jobs: Jobs, split: Split = "test") -> dict[str, PerRepeat]:
    return {model: _correct(each, split).mean(axis=1).tolist() for model, each in jobs.items()}


def _hrsnn_minus(jobs: Jobs) -> dict[str, Estimate]:
    others = [model for model in jobs if model != "hrsnn" and "hrsnn" in jobs]
    return {model: accuracy_gap(_correct(jobs["hrsnn"]), _correct(jobs[model])) for model in others}


def _correct(repeats: list[Job], split: Split = "test") -> np.ndarray:
    return np.array([job.correct(split) for job in repeats])


def _sweep_point(settings: StudySettings, name: str, value: object, jobs: Jobs) -> SweepPoint:
    views = _views(jobs, every_way=False)
    divergences = measuring.divergences(views, settings.analysis.permutations, untracked)
    return SweepPoint(name, value, _accuracy(jobs), _hrsnn_minus(jobs), divergences)


def _results(
    settings: StudySettings,
    dataset: Dataset,
    jobs: Jobs,
    views: Views,
    sweep: list[SweepPoint],
    track: Track,
) -> Results:
    tested = (
        track(views.values(), "Silencing L3", len(views)) if settings.analysis.method_tests else []
    )
    splits = dataset.train, dataset.validation, dataset.test, _flat(jobs)[0].recorded
    used = settings.model_dump(mode="json")
    used["data"] = dataset.settings and dataset.settings.model_dump(mode="json")
    results = Results(
        accuracy=_accuracy(jobs),
        validation_accuracy=_accuracy(jobs, "validation"),
        hrsnn_minus=_hrsnn_minus(jobs),
        readouts={model: [job.outcome.readout for job in each] for model, each in jobs.items()},
        verdicts=[],
        lesions=list(map(lesions, tested)),
        divergences=measuring.divergences(views, settings.analysis.permutations, track),
        layers=measuring.layer_qualities(views),
        sweep=sweep,
        epochs=measuring.epochs(views, track),
        ensembles=ensembles(_flat(views)),
        handovers=[job.outcome.handover for job in _flat(jobs) if job.outcome.handover],
        seeds=list(settings.seeds),
        settings=used,
        versions=versions(),
        data=Data(dataset.name, dataset.fingerprint, *(dataset.ids[s].tolist() for s in splits)),
    )
    return replace(results, verdicts=verdicts(results))
