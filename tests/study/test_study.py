import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from lava_rsnn import read_network, read_results, read_study, run_study
from lava_rsnn.analysis import Estimate, InputError, compare, group_test
from lava_rsnn.report.study_tables import accuracy_table, divergence_table
from lava_rsnn.study import jobs
from lava_rsnn.study.gaps import accuracy_gap
from lava_rsnn.study.lesions import degree_matched
from lava_rsnn.study.verdicts import differs, verdicts

QUICK = {"models": ["hrsnn", "frozen"], "repeats": 1}


@pytest.fixture(scope="module")
def finished(study_file, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    sweep = {"network.neurons": [40, 60], "heterogeneity.kind": ["none", "both"]}
    settings = read_study(study_file, {"analysis.method_tests": True, "sweep": sweep})
    return run_study(settings, out, workers=1), out


@pytest.fixture
def trainings(monkeypatch):
    """The models that get trained from here on."""
    seen, train = [], jobs.train
    monkeypatch.setattr(jobs, "train", lambda *a, **k: seen.append(a[0]) or train(*a, **k))
    return seen


def test_results_hold_an_accuracy_for_each_model_and_repeat(finished):
    results, out = finished
    stored = json.loads((out / "results.json").read_text())
    assert list(stored["accuracy"]) == ["hrsnn", "mrsnn", "bprsnn", "frozen", "input"]
    assert all(len(values) == 3 and min(values) > 0.8 for values in stored["accuracy"].values())
    assert read_results(out / "results.json") == results


def test_compare_finds_the_same_rtd_in_the_trace_files(finished):
    results, out = finished
    cell = results.divergences[0]
    files = [out / "traces" / model / "seed1.h5" for model in cell.models]
    assert compare(files).rtd[0, 1] == pytest.approx(cell.same_seed[1])


def test_the_sweep_point_that_changes_nothing_is_the_study_itself(finished):
    results, _ = finished
    small, same = results.sweep[:2]
    assert same.accuracy == results.accuracy
    assert same.divergences[0] == results.divergences[0] != small.divergences[0]


def test_the_page_stands_alone_and_keeps_labels_as_text(finished):
    page = (finished[1] / "report.html").read_text(encoding="utf-8")
    assert all(f"Figure {number}." in page for number in (1, 2, 3, 4))
    assert page.count("<img") == page.count('src="data:')
    assert "<script" not in page


def test_published_values_stand_beside_ours(finished):
    as_shd = replace(finished[0], data=replace(finished[0].data, name="shd"))
    assert accuracy_table(as_shd)["published %"][0] == 80.49
    assert divergence_table(as_shd, "t-SNE")["published"][0] == 113.54


@pytest.mark.parametrize(
    ("gap", "finding"),
    [
        (Estimate(0.02, 0.01, 0.03), "supported"),
        (Estimate(0.02, -0.01, 0.05), "not shown"),
        (Estimate(0.02), "not shown"),
        (Estimate(-0.02, -0.03, -0.01), "contradicted"),
    ],
)
def test_a_verdict_follows_its_interval(finished, gap, finding):
    found = {v.claim: v.finding for v in verdicts(replace(finished[0], hrsnn_minus={"mrsnn": gap}))}
    assert found["Heterogeneous STDP raises accuracy"] == finding


def test_accuracy_gaps_rarely_find_a_difference_that_is_only_in_the_test_split():
    rng, found = np.random.default_rng(0), 0
    for _ in range(400):
        easy = rng.random((2, 1, 300)) < 0.9  # Each model has stimuli that it always gets right.
        gap = accuracy_gap(*(easy | (rng.random((2, 5, 300)) < 0.2)))
        found += not gap.low <= 0 <= gap.high
    assert 0.02 < found / 400 < 0.08


def test_three_repeats_rarely_tell_two_equal_models_apart():
    rng, found = np.random.default_rng(0), 0
    for _ in range(400):
        networks = (rng.normal(size=(3, 20)) + rng.normal(size=(2, 3, 20))).reshape(6, -1)
        found += differs(group_test(cdist(networks, networks), list("aaabbb"), [0, 1, 2] * 2))
    assert found / 400 < 0.05


def test_degree_matched_neurons_lie_outside_l3(finished):
    layers = read_network(finished[1] / "networks/hrsnn/seed0.h5").layers()
    matched = degree_matched(layers, np.random.default_rng(0))
    assert len(set(matched) - set(layers.l3)) == len(layers.l3)


def test_a_rerun_trains_only_what_changed_and_keeps_earlier_results(
    study_file, tmp_path, trainings
):
    run_study(read_study(study_file, QUICK), tmp_path, workers=1)
    first = (tmp_path / "results.json").read_bytes()
    run_study(read_study(study_file, QUICK), tmp_path, workers=1)
    assert trainings == ["hrsnn", "frozen"]
    assert not (tmp_path / "earlier").exists()

    run_study(read_study(study_file, QUICK | {"stdp.eta_plus": 0.1}), tmp_path, workers=1)
    assert trainings == ["hrsnn", "frozen", "hrsnn"]
    assert [path.read_bytes() for path in tmp_path.glob("earlier/*/results.json")] == [first]


def test_new_data_or_code_is_never_answered_from_the_store(pattern_dataset, tmp_path):
    job = jobs.Job("hrsnn", 0, read_study().recipe, pattern_dataset, np.arange(5), tmp_path, "1")
    other_split = replace(pattern_dataset, test=pattern_dataset.test[1:])
    others = replace(job, code="2"), replace(job, dataset=other_split), replace(job, seed=1)
    assert len({each.key for each in (job, *others)}) == 4


def test_one_failed_job_does_not_lose_the_others(study_file, tmp_path, trainings, monkeypatch):
    settings, train = read_study(study_file, QUICK), jobs.train
    with monkeypatch.context() as patch:
        patch.setattr(jobs, "train", lambda *a, **k: 1 / 0 if a[0] == "hrsnn" else train(*a, **k))
        with pytest.raises(InputError, match=r"1 of 2 jobs failed.*hrsnn with seed 0"):
            run_study(settings, tmp_path, workers=1)
    run_study(settings, tmp_path, workers=1)
    assert trainings == ["frozen", "hrsnn"]


def test_silent_networks_still_get_a_report(study_file, tmp_path):
    silent = {"network.threshold": 1e6, "network.homeostasis_speed": 0, "repeats": 3}
    results = run_study(read_study(study_file, QUICK | silent), tmp_path, workers=1)
    assert not results.divergences
    assert max(results.accuracy["hrsnn"]) < 0.5
