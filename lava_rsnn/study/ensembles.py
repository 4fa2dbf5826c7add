"""Whether RTD picks a better ensemble from a study's networks than chance does."""

import numpy as np

from lava_rsnn.analysis import (
    EnsembleChoice,
    Estimate,
    Filtration,
    choose_ensemble,
    cka_matrix,
    rtd_matrix,
)
from lava_rsnn.foundation.threads import thread_map

from .results import Ensembles
from .views import View, distances_in

SIZE = 3


def ensembles(views: list[View]) -> Ensembles | None:
    """Choose by the L5 of each network on validation stimuli, and score on the test split.

    The interval is a jackknife over seeds. None where there are too few networks to choose from.
    """
    found = zip(views, thread_map(_on_validation, views), strict=True)
    usable = [(view.job, distances) for view, distances in found if distances]
    if len(usable) <= SIZE:
        return None
    jobs, distances = zip(*usable, strict=True)
    dataset = jobs[0].dataset
    divergences, cka = rtd_matrix(distances), cka_matrix([each.matrix for each in distances])
    scores = np.array(
        [np.concatenate([job.outcome.validation_scores, job.outcome.test_scores]) for job in jobs]
    )
    classes = dataset.classes[np.concatenate([dataset.validation, dataset.test])]
    is_validation = np.arange(len(classes)) < len(dataset.validation)

    def choose(among: np.ndarray) -> EnsembleChoice:
        pairs = np.ix_(among, among)
        return choose_ensemble(
            divergences[pairs], cka[pairs], scores[among], classes, is_validation, size=SIZE
        )

    def gain(choice: EnsembleChoice) -> float:
        return choice.by_rtd.accuracy - choice.random_accuracy

    choice = choose(np.ones(len(jobs), bool))
    seeds = np.array([job.seed for job in jobs])
    pools = [seeds != seed for seed in np.unique(seeds)]
    estimate = Estimate(gain(choice))
    if len(pools) > 2 and all(pool.sum() > SIZE for pool in pools):
        error = np.sqrt((len(pools) - 1) * np.var([gain(choose(pool)) for pool in pools]))
        # The gain moves in steps of one test stimulus, and cannot be known more finely.
        estimate = Estimate.from_error(estimate.value, max(error, 1 / choice.n_test), len(pools))
    return Ensembles([f"{job.model}/seed{job.seed}" for job in jobs], choice, estimate)


def _on_validation(view: View) -> Filtration | None:
    job = view.job
    stimuli = job.dataset.sample(job.dataset.validation, len(job.recorded))
    return distances_in(job.network().record(job.dataset, stimuli), view.layers.l5)
