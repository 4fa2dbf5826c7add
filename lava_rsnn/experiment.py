"""A study from start to finish: train, measure, draw.

Each stage reads what the one before it stored, and is skipped if its own fingerprint is unchanged.
"""

import os
import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from lava_rsnn.datasets.dataset import Dataset
from lava_rsnn.datasets.loading import load_dataset
from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.fingerprints import code_fingerprint, fingerprint, folder_fingerprint
from lava_rsnn.foundation.progress import Track, untracked
from lava_rsnn.foundation.storage import write_text
from lava_rsnn.models.built_in import MODELS, model_of
from lava_rsnn.models.model import Model
from lava_rsnn.models.settings import Recipe
from lava_rsnn.network.backends import load_backend
from lava_rsnn.study.identity import object_fingerprint
from lava_rsnn.study.jobs import Job, Jobs, training_code
from lava_rsnn.study.measuring import measure
from lava_rsnn.study.publishing import (
    check_room,
    is_whole,
    network_files,
    publish,
    publish_drawn,
)
from lava_rsnn.study.results import RESULTS, Results, read_results
from lava_rsnn.study.running import import_dask, run_jobs
from lava_rsnn.study.settings import StudySettings


def run_study(
    settings: StudySettings | dict[str, Any] | None = None,
    out: str | os.PathLike[str] = "results",
    *,
    models: Mapping[str, Any] | None = None,
    dataset: Dataset | None = None,
    workers: int | None = None,
    scheduler: str | None = None,
    track: Track = untracked,
) -> Results:
    """Train what is not yet stored in `out`, compare the networks, and write the report there.

    Args:
        settings: The study, or changes under dotted names to the default one, which is the
            paper's experiment on the built-in digits.
        out: The folder for `report.html`, `results.json`, `networks/`, `traces/` and `store/`.
        models: Your own, by name, beside those of the settings: each a `Model`, or a function
            from a `Task` to a `Circuit`.
        dataset: Takes the place of `settings.data`, such as one from `dataset_from_tonic`.
        workers: How many jobs run at once. By default one a core, as memory allows.
        scheduler: The address of a Dask scheduler to run the jobs on instead.
        track: Shows progress.

    Returns:
        All that `results.json` holds.
    """
    settings, out = StudySettings.of(settings), Path(out).absolute()
    if workers is not None and workers < 1:
        raise InputError(f"{option('workers')} is at least 1, not {workers}.")
    chosen = _models(settings, models or {})
    published = network_files(chosen, settings.seeds)
    check_room(out, [RESULTS, "report.html", *published])
    if scheduler:
        import_dask()
    else:
        load_backend(settings.backend)
    dataset = dataset or load_dataset(settings.data, track=track)

    points = [{}, *settings.sweep_points, *settings.grid_points]
    plans = _plans(settings, chosen, points, dataset, out / "store")
    everything = [job for plan in plans for repeats in plan.values() for job in repeats]
    run_jobs(everything, workers, scheduler, track)

    stored = _measured(settings, plans, everything, track)
    sources = {
        name: plans[0][model][seed - settings.seed].folder / file
        for name, (model, seed, file) in published.items()
    }
    present = {name: path for name, path in sources.items() if path.is_file()}
    publish(out, present | {RESULTS: stored})
    _draw(out, stored, track)
    return read_results(stored)


def write_report(out: str | os.PathLike[str], *, track: Track = untracked) -> Path:
    """Draw a finished study again, from its `results.json`, traces and networks alone.

    Args:
        out: The study's folder, from this or an earlier release.
        track: Shows progress.

    Returns:
        The path of `report.html`.
    """
    from lava_rsnn.report.study_files import study_files  # Matplotlib is slow to import.

    out = Path(out)
    if not (out / RESULTS).is_file():
        raise InputError(f"{out} has no {RESULTS}, so it is not the folder of a finished study.")
    publish_drawn(out, study_files(out, track))
    return out / "report.html"


def _models(settings: StudySettings, own: Mapping[str, Any]) -> dict[str, Model]:
    if not isinstance(own, Mapping):
        raise InputError("`models` gives each of your models a name, as in {'mine': model}.")
    taken = {name.lower() for name in settings.models}
    for name in own:
        if not re.fullmatch(r"\w[\w+-]{0,63}", str(name)) or name.lower() in taken:
            raise InputError(
                f"A model needs a name of its own, of letters, digits and hyphens, not {name!r}."
            )
        taken.add(name.lower())
    if not taken:
        raise InputError("A study needs at least one model.")
    built_in = {name: MODELS[name] for name in settings.models}
    return built_in | {name: model_of(model) for name, model in own.items()}


def _plans(
    settings: StudySettings,
    models: dict[str, Model],
    points: list[dict[str, Any]],
    dataset: Dataset,
    store: Path,
) -> list[Jobs]:
    """For each point's changes to the recipe, the jobs of every model."""
    recorded = dataset.sample(dataset.test, settings.analysis.max_stimuli)
    identities = {name: object_fingerprint(model) for name, model in models.items()}

    def job(name: str, seed: int, recipe: Recipe) -> Job:
        model, identity = models[name], identities[name]
        return Job(name, model, identity, seed, recipe, dataset, recorded, store, training_code())

    return [
        {name: [job(name, seed, recipe) for seed in settings.seeds] for name in models}
        for recipe in map(settings.recipe.changed, points)
    ]


def measuring_code() -> str:
    return code_fingerprint(measure.__module__, ("lava_rsnn.analysis.reading",))


def _measured(settings: StudySettings, plans: list[Jobs], jobs: list[Job], track: Track) -> Path:
    """The file of the results, which are measured unless these jobs and this code already were."""
    contents = [(job.key, (job.folder / "done").read_text()) for job in jobs]
    dataset = jobs[0].dataset
    key = fingerprint(
        settings.model_dump(mode="json"), contents, dataset.name, dataset.notes, measuring_code()
    )
    path = jobs[0].store / f"results-{key}.json"
    with suppress(OSError, InputError):
        read_results(path)
        return path
    n_swept = 1 + len(settings.sweep_points)
    with threadpool_limits(1):
        results = measure(settings, plans[0], plans[1:n_swept], plans[n_swept:], track)
    write_text(path, results.to_json().decode())
    return path


def _draw(out: Path, results: Path, track: Track) -> None:
    """Write the report, unless this code has drawn these results and every file is still there."""
    templates = folder_fingerprint(Path(__file__).with_name("report") / "templates")
    key = fingerprint(results.name, code_fingerprint("lava_rsnn.report.study_files"), templates)
    marker = out / "store" / "drawn"
    is_current = marker.is_file() and marker.read_bytes() == key.encode()
    if not (is_current and is_whole(out) and (out / "report.html").is_file()):
        write_report(out, track=track)
        write_text(marker, key)
