"""However its jobs are run or interrupted, a study ends with the same results."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil
import pytest

from lava_rsnn import read_study, run_study
from lava_rsnn.analysis import thread_count
from lava_rsnn.study import following, running


def study(file, out, *flags, threads=2):
    command = [sys.executable, "-m", "lava_rsnn", "study", file, "--out", out, *flags]
    environment = os.environ | {"NUMBA_NUM_THREADS": str(threads), "OMP_NUM_THREADS": str(threads)}
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return psutil.Popen(command, env=environment, **pipes)


def results_of(process, out):
    _, errors = process.communicate(timeout=240)
    assert process.returncode == 0, errors.decode()
    return (out / "results.json").read_bytes()


def wait_for_a_job(out, process):
    while not any(out.glob("store/*/done")):
        assert process.poll() is None, process.communicate()
        time.sleep(0.01)


def first_worker(process):
    while process.poll() is None:
        with suppress(psutil.Error):  # Libraries start short-lived children too.
            for child in process.children():
                if "LokyProcess" in str(child.cmdline()):
                    return child
        time.sleep(0.01)
    raise AssertionError(process.communicate())


@pytest.fixture(scope="module")
def unbroken(study_file, tmp_path_factory):
    out = tmp_path_factory.mktemp("unbroken")
    return results_of(study(study_file, out, threads=1), out)


def test_killed_midway_and_restarted_on_two_threads(study_file, tmp_path, unbroken):
    first = study(study_file, tmp_path)
    wait_for_a_job(tmp_path, first)
    workers = first.children(recursive=True)
    first.kill()
    first.communicate(timeout=60)  # Returns once every worker has let go of the pipes.
    assert workers
    assert not (tmp_path / "results.json").exists()
    assert results_of(study(study_file, tmp_path, "--workers", "1"), tmp_path) == unbroken


def test_ctrl_c_ends_in_one_word_and_leaves_no_worker(study_file, tmp_path):
    process = study(study_file, tmp_path)
    wait_for_a_job(tmp_path, process)
    for each in [*process.children(), process]:
        each.send_signal(signal.SIGINT)
    errors = process.communicate(timeout=60)[1]  # Returns once the workers have gone too.
    assert errors.endswith(b"Interrupted.\n")
    assert b"Traceback" not in errors


def test_a_local_worker_is_killed(study_file, tmp_path):
    file = study_file.with_name("quick.toml")
    file.write_text(study_file.read_text() + 'models = ["hrsnn", "frozen"]\nrepeats = 1')
    process = study(file, tmp_path / "broken")
    first_worker(process).kill()
    expected = run_study(read_study(file), tmp_path / "whole", workers=1)
    assert results_of(process, tmp_path / "broken") == expected.to_json()


def test_one_of_two_dask_workers_is_killed(study_file, tmp_path, unbroken):
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=2, **options) as cluster:
        process = study(study_file, tmp_path, "--scheduler", cluster.scheduler_address)
        wait_for_a_job(tmp_path, process)
        psutil.Process(cluster.workers[0].pid).kill()
        assert results_of(process, tmp_path) == unbroken


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--dataset", "fsdd", "--data", "absent"], b"There is no data folder"),
        (["--neurons", "1"], b"'network.neurons' cannot be 1"),
    ],
)
def test_a_mistake_gets_one_line_and_writes_nothing(study_file, tmp_path, flags, message):
    process = study(study_file, tmp_path / "out", *flags)
    [line] = [line for line in process.communicate()[1].splitlines() if b"Without Lava" not in line]
    assert process.returncode == 1
    assert message in line
    assert not (tmp_path / "out").exists()


def test_a_users_model_runs_on_dask_workers(study_file, tmp_path):
    distributed = pytest.importorskip("distributed")

    def mine(task):
        assert thread_count() == 1
        return task.circuit

    settings = read_study(study_file, {"models": [], "repeats": 2})
    with distributed.LocalCluster(n_workers=1, host="127.0.0.1", dashboard_address=None) as cluster:
        results = run_study(
            settings, tmp_path, models={"mine": mine}, scheduler=cluster.scheduler_address
        )
    assert len(results.accuracy["mine"]) == 2


def test_a_workers_long_loop_shows_in_the_studys_progress(study_file, tmp_path, monkeypatch):
    monkeypatch.setattr(following, "_LONG_LOOP_S", 0.2)
    shown = []

    def slow(task):
        for _ in task.track(range(15), "Pondering", 15):
            time.sleep(0.1)
        return task.circuit

    def track(items, description, total):
        shown.append(description)
        return items

    settings = read_study(study_file, {"models": [], "repeats": 2})
    run_study(settings, tmp_path, models={"slow": slow}, workers=2, track=track)
    assert "slow, seed 1: Pondering" in shown


def test_a_job_that_is_slow_to_appear_on_a_shared_folder_is_waited_for():
    looks = iter([False, True])
    job = type("Job", (), {"is_done": property(lambda _: next(looks))})()
    assert running._appears(job, 5)


def test_only_as_many_workers_as_fit_share_a_gpu(monkeypatch):
    monkeypatch.setattr(running, "thread_count", lambda: 16)
    monkeypatch.setattr(running, "free_gpu_bytes", lambda: 5 * 2**30)
    assert running._default_workers("cuda") == 1
