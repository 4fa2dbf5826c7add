import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from lava_rsnn import (
    MODELS,
    Model,
    dataset_from_traces,
    read_network,
    read_results,
    read_study,
    run_study,
    write_report,
)
from lava_rsnn.analysis import Estimate, InputError, Traces, compare
from lava_rsnn.processes import Circuit, Neurons
from lava_rsnn.report.study_tables import accuracy_table, divergence_table
from lava_rsnn.study import jobs, paper, recorded
from lava_rsnn.study.lesions import degree_matched

QUICK = {"models": ["hrsnn", "frozen"], "repeats": 1}


def louder(task):
    """A model of the user's own."""
    return task.circuit.with_thresholds(
        task.circuit.neurons.threshold * task.recipe.custom.get("scale", 0.5)
    )


@pytest.fixture(scope="module")
def finished(study_file, tmp_path_factory):
    out = tmp_path_factory.mktemp("out")
    changes = {"analysis.method_tests": True, "sweep": {"network.neurons": [40, 60]}}
    changes["grid"] = {"custom.scale": [0.5, 1e6], "heterogeneity.amount": [1]}
    return run_study(read_study(study_file, changes), out, models={"mine": louder}, workers=1), out


@pytest.fixture
def trainings(monkeypatch):
    """The models that get trained from here on."""
    seen, train = [], jobs.train
    monkeypatch.setattr(jobs, "train", lambda *a, **k: seen.append(k["name"]) or train(*a, **k))
    return seen


def findings(results):
    return {verdict.claim: verdict.finding for verdict in paper.judged(results)}


def test_results_hold_an_accuracy_for_each_model_and_repeat(finished):
    results, out = finished
    stored = json.loads((out / "results.json").read_text())
    assert list(stored["accuracy"]) == ["hrsnn", "mrsnn", "bprsnn", "frozen", "input", "mine"]
    assert all(len(values) == 3 and min(values) > 0.8 for values in stored["accuracy"].values())
    assert read_results(out / "results.json") == read_results(out) == results
    assert len(repr(results)) < 200


def test_a_users_model_gets_all_that_the_others_do(finished):
    results, out = finished
    assert (
        len([each for each in paper.headline(results) if "mine" in each.names and each.code]) == 4
    )
    assert {"mine"} <= {each.model for each in results.lesions} & {
        each.model for each in results.layers
    }
    assert [max(point.accuracy["mine"]) > 0.8 for point in results.grid] == [True, False]
    assert read_network(out / "networks/mine/seed2.h5").model == "mine"


def test_compare_reaches_the_same_numbers_and_verdicts_from_the_trace_files(finished):
    results, out = finished
    files = [
        out / f"traces/{m}/seed{k}.h5" for m in results.models if m != "input" for k in range(3)
    ]
    for ours, theirs in zip(
        paper.headline(results), compare(files, permutations=19, subsamples=0).groups, strict=True
    ):
        assert (ours.names, ours.conclusion, ours.code) == (
            theirs.names,
            theirs.conclusion,
            theirs.code,
        )
        assert ours.same_seed == pytest.approx(theirs.same_seed)


def test_the_sweep_point_that_changes_nothing_is_the_study_itself(finished):
    results, _ = finished
    small, same = results.sweep
    own = next(each for each in results.divergences if each.distance == "wasserstein")
    assert same.accuracy == results.accuracy
    assert same.divergences[0].same_seed == own.same_seed != small.divergences[0].same_seed


def test_the_page_stands_alone_and_keeps_labels_as_text(finished):
    page = (finished[1] / "report.html").read_text(encoding="utf-8")
    assert all(re.search(rf"paper(&#39;|')s Figure {n}\)", page) for n in (1, 2, 3, 4))
    assert page.count("<img") == page.count('src="data:')
    assert "<script" not in page


def test_the_report_is_redrawn_without_the_store_or_the_data(finished, tmp_path):
    out = shutil.copytree(
        finished[1],
        tmp_path / "out",
        ignore=shutil.ignore_patterns("store", "report.html", "figures", "tables"),
    )
    subprocess.run(
        [sys.executable, "-m", "lava_rsnn", "report", out], check=True, capture_output=True
    )
    drawn = [out / "report.html", *out.glob("figures/*"), *out.glob("tables/*")]
    assert {"persistence.pdf", "barcodes.pdf", "grid.pdf", "rtd.tex"} <= {p.name for p in drawn}
    assert all(p.read_bytes() == (finished[1] / p.relative_to(out)).read_bytes() for p in drawn)


def test_results_of_version_1_are_drawn(tmp_path):
    shutil.copy(Path(__file__).parents[1] / "fixtures/results_v1.json", tmp_path / "results.json")
    assert "HRSNN" in write_report(tmp_path).read_text("utf-8")


def test_published_values_stand_beside_ours(finished):
    as_shd = replace(finished[0], data=replace(finished[0].data, name="shd"))
    assert accuracy_table(as_shd)["published %"][0] == 80.49
    assert divergence_table(as_shd, "t-SNE")["published"][0] == 69.47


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
    found = findings(replace(finished[0], gaps={"hrsnn": {"mrsnn": gap}}))
    assert found["Heterogeneous STDP raises accuracy"] == finding


@pytest.mark.parametrize(("least_gain", "finding"), [(0.01, "supported"), (-0.01, "withheld")])
def test_nearing_backpropagation_counts_only_if_that_beats_no_learning(
    finished, least_gain, finding
):
    gaps = {
        "hrsnn": {"bprsnn": Estimate(0, -0.01, 0.01)},
        "bprsnn": {"frozen": Estimate(0.05, least_gain, 0.1)},
    }
    assert findings(replace(finished[0], gaps=gaps))["STDP nears backpropagation"] == finding


def test_backpropagation_that_learns_nothing_is_not_called_distinct(study_file, tmp_path):
    idle = {"backprop.learning_rate": 1e-9, "backprop.epochs": 1, "stdp.presentations": 0}
    results = run_study(read_study(study_file, idle | {"repeats": 4}), tmp_path, workers=1)
    assert not any(each.code.differ for each in results.divergences if each.code)
    assert findings(results)["The rules give distinct representations"] in ("not shown", "withheld")


def test_models_that_differ_in_more_than_their_rule_get_no_verdict_on_it(study_file, tmp_path):
    changes = {"network.winner_take_all": True, "models": ["hrsnn", "bprsnn"]}
    results = run_study(read_study(study_file, changes), tmp_path, workers=1)
    assert findings(results)["The rules give distinct representations"] == "withheld"
    assert findings(results)["STDP nears backpropagation"] == "withheld"
    assert "winner-take-all" in results.verdicts[0].evidence


def test_silent_networks_get_a_report_and_no_verdict(study_file, tmp_path):
    silent = {"network.threshold": 1e6, "network.homeostasis_speed": 0}
    results = run_study(read_study(study_file, silent), tmp_path, workers=1)
    assert not results.divergences
    assert not results.verdicts
    assert results.answer[0].startswith("Nothing was learned")


def test_noise_with_unequal_classes_is_set_beside_the_majority_baseline(study_file, tmp_path):
    noise = Traces.from_raster(
        np.random.default_rng(0).random((200, 50, 24)) < 0.05, labels=np.arange(200) % 10 == 0
    )
    settings = read_study(study_file, QUICK | {"repeats": 3})
    results = run_study(settings, tmp_path, dataset=dataset_from_traces(noise), workers=1)
    assert not results.verdicts
    assert results.answer[0].startswith("Nothing was learned")
    assert results.answer[1].endswith("is 90.0%.")


def test_degree_matched_neurons_lie_outside_l3(finished):
    layers = read_network(finished[1] / "networks/hrsnn/seed0.h5").layers()
    matched = degree_matched(layers, np.random.default_rng(0))
    assert len(set(matched) - set(layers.l3)) == len(layers.l3)


def test_a_rerun_does_only_what_changed_and_keeps_earlier_results(
    study_file, tmp_path, trainings, monkeypatch
):
    run_study(read_study(study_file, QUICK), tmp_path, workers=1)
    first, drawn = (
        (tmp_path / "results.json").read_bytes(),
        (tmp_path / "report.html").stat().st_mtime_ns,
    )
    with monkeypatch.context() as patch:
        patch.setattr(recorded, "group_divergences", None)
        run_study(read_study(study_file, QUICK), tmp_path, workers=1)
    assert trainings == ["hrsnn", "frozen"]
    assert (tmp_path / "report.html").stat().st_mtime_ns == drawn
    assert not (tmp_path / "earlier").exists()

    run_study(read_study(study_file, QUICK | {"stdp.eta_plus": 0.1}), tmp_path, workers=1)
    assert trainings == ["hrsnn", "frozen", "hrsnn"]
    assert [path.read_bytes() for path in tmp_path.glob("earlier/*/results.json")] == [first]


@pytest.mark.parametrize("name", ["network.h5", "test.h5", "outcome.h5", "done"])
def test_a_truncated_job_is_retrained(study_file, tmp_path, trainings, name):
    first = run_study(read_study(study_file, QUICK), tmp_path, workers=1)
    [path] = tmp_path.glob(f"store/hrsnn*/{name}")
    path.write_bytes(path.read_bytes()[:10])
    assert run_study(read_study(study_file, QUICK), tmp_path, workers=1) == first
    assert trainings == ["hrsnn", "frozen", "hrsnn"]


def test_what_the_study_did_not_write_is_never_moved(study_file, tmp_path, patterns):
    patterns.save(tmp_path / "traces/a.h5")
    for seed in (0, 1):
        run_study(
            read_study(study_file, QUICK | {"data.path": tmp_path / "traces/a.h5", "seed": seed}),
            tmp_path,
            workers=1,
        )
    assert (tmp_path / "traces/a.h5").is_file()
    assert {path.name for path in tmp_path.glob("earlier/*/traces/**/*.h5")} == {"seed0.h5"}


@pytest.mark.parametrize("name", ["results.json", "report.html", "traces/hrsnn/seed0.h5"])
def test_a_users_file_in_the_way_stops_the_study_before_any_work(study_file, tmp_path, name):
    (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match=f"{name} was not written by a study"):
        run_study(read_study(study_file, QUICK), tmp_path)
    assert [path.read_text() for path in tmp_path.rglob("*") if path.is_file()] == ["mine"]


def test_new_data_code_or_model_is_never_answered_from_the_store(pattern_dataset, tmp_path):
    job = jobs.Job(
        "a",
        MODELS["hrsnn"],
        "1",
        0,
        read_study().recipe,
        pattern_dataset,
        np.arange(5),
        tmp_path,
        "1",
    )
    other_split = replace(pattern_dataset, test=pattern_dataset.test[1:])
    changes = {"code": "2", "dataset": other_split, "seed": 1, "identity": "2"}
    assert len({job.key, *(replace(job, **{name: new}).key for name, new in changes.items())}) == 5


def test_one_failed_job_does_not_lose_the_others(study_file, tmp_path, trainings):
    settings = read_study(study_file, QUICK)
    with pytest.raises(InputError, match=r"1 of 3 jobs failed.*mine with seed 0: ZeroDivision"):
        run_study(settings, tmp_path, models={"mine": lambda task: 1 / 0}, workers=1)
    run_study(settings, tmp_path, models={"mine": louder}, workers=1)
    assert trainings == ["mine", "hrsnn", "frozen", "mine"]


@pytest.mark.parametrize("name", ["hrsnn", "../up", "", "a/b"])
def test_a_model_needs_a_name_that_can_be_a_folder(tmp_path, name):
    with pytest.raises(InputError, match="a name of its own"):
        run_study(None, tmp_path, models={name: louder})


@pytest.mark.parametrize("workers", [1, 2])
def test_a_failure_says_where_its_traceback_is(study_file, tmp_path, workers):
    def broken(task):
        return task.recipe.custom["absent"]

    settings = read_study(study_file, {"models": [], "repeats": 2})
    with pytest.raises(InputError, match="KeyError") as failure:
        run_study(settings, tmp_path, models={"mine": broken}, workers=workers)
    path = Path(re.search(r"the traceback is in (.*)\)", str(failure.value))[1])
    assert f"line {broken.__code__.co_firstlineno + 1}, in broken" in path.read_text()


def test_a_network_without_recurrence_is_compared_over_all_its_neurons(study_file, tmp_path):
    class Feedforward(Model):
        def fit(self, task):
            weights = np.random.default_rng(task.seed).random((20, task.n_inputs)) ** 4
            return Circuit.create(Neurons.create(20), weights, np.zeros((20, 20)))

        def depends_on(self, recipe, seed):
            return recipe.readout, seed

    settings = read_study(study_file, {"models": ["frozen"], "repeats": 1})
    results = run_study(settings, tmp_path, models={"mine": Feedforward()}, workers=1)
    assert [(each.names, each.layer) for each in paper.headline(results)] == [
        (("frozen", "mine"), "all")
    ]
