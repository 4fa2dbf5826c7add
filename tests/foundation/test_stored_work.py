"""Stored kernels and stages follow the sources that they depend on, in a copy of the package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import grimp
import pytest

from lava_rsnn.analysis import InputError, write_arrays

ROOT = Path(__file__).parents[2]
STAGES = """
from lava_rsnn.foundation.fingerprints import code_fingerprint
from lava_rsnn.experiment import measuring_code
from lava_rsnn.study.jobs import training_code
drawing = code_fingerprint("lava_rsnn.report.study_files")
binning = code_fingerprint("lava_rsnn.datasets.loading")
print(binning, training_code(), measuring_code(), drawing)
"""
KERNEL = """
from lava_rsnn.processes.probe import probe
print(probe(1.0), sum(probe.stats.cache_hits.values()))
"""


@pytest.fixture
def package(tmp_path):
    ignore = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "lava_rsnn", tmp_path / "lava_rsnn", ignore=ignore)
    for name in ("analysis", "processes"):
        shutil.copytree(ROOT / name, tmp_path / "lava_rsnn" / name, ignore=ignore)
    (tmp_path / "lava_rsnn/processes/probe.py").write_text(
        "from lava_rsnn.foundation.compiling import kernel\n"
        "from .lif import integrate\n"
        "@kernel\ndef probe(x):\n    return integrate(x, 0.0, 0.0, 0.5)\n"
    )
    return tmp_path / "lava_rsnn"


def run(script, folder, **environment):
    command, environment = [sys.executable, "-c", script], os.environ | environment
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    return done.stdout.split() or done.stderr


def edit(path, old, new):
    assert old in path.read_text("utf-8")
    path.write_text(path.read_text("utf-8").replace(old, new, 1), "utf-8")


def test_a_cached_kernel_follows_a_function_in_another_file(package):
    assert [run(KERNEL, package.parent) for _ in range(2)] == [["0.5", "0"], ["0.5", "1"]]
    edit(package / "processes/lif.py", "* membrane_decay", "* membrane_decay / 2")
    assert run(KERNEL, package.parent) == ["0.25", "0"]


def test_a_cache_that_names_a_lost_type_is_passed_over(package):
    source = (
        "from typing import NamedTuple\nfrom lava_rsnn.foundation.compiling import kernel\n"
        "class Old(NamedTuple):\n    x: float\n@kernel\ndef first(held):\n    return held.x\n"
    )
    for name in "Old", "New":
        (package / "processes/probe.py").write_text(source.replace("Old", name))
        script = f"from lava_rsnn.processes.probe import *; print(first({name}(2.0)))"
        assert run(script, package.parent, PYTHONDONTWRITEBYTECODE="1") == ["2.0"]


def test_kernels_run_uncached_where_nothing_can_be_written(package):
    for folder in [package, *package.rglob("*/")]:
        if folder.is_dir():
            (folder / "__pycache__").touch()  # Unlike a permission, this also stops root.
    nowhere = str(package / "__pycache__/home")
    assert run(KERNEL, package.parent, HOME=nowhere, XDG_CACHE_HOME=nowhere) == ["0.5", "0"]


def test_an_edit_renews_only_the_stages_that_it_can_affect(package):
    last = run(STAGES, package.parent)

    def renewed(name, addition):
        nonlocal last
        with (package / name).open("a") as file:
            file.write(f"\n{addition}\n")
        before, last = last, run(STAGES, package.parent)
        stages = "bin", "train", "measure", "draw"
        return {stage for stage, a, b in zip(stages, before, last, strict=True) if a != b}

    assert renewed("analysis/reading/formats/nwb.py", "# A comment.") == set()
    assert renewed("analysis/reading/formats/nwb.py", "X = 1") == {"bin", "draw"}
    assert renewed("report/page.py", "X = 1") == {"draw"}
    assert renewed("analysis/statistics/matching.py", "X = 1") == {"measure", "draw"}
    assert renewed("processes/engines/backward.py", "X = 1") >= {"train"}


@pytest.mark.parametrize("name", ["analysis", "processes"])
def test_importing_a_folder_under_its_own_name_is_refused(name):
    assert f"installed as lava_rsnn.{name}" in run(f"import {name}", ROOT)


def test_the_packages_and_the_version_are_there_after_one_import():
    script = (
        "import lava_rsnn as l; print(l.analysis.__name__, l.processes.__name__, l.__version__)"
    )
    assert run(script, ROOT)[:2] == ["lava_rsnn.analysis", "lava_rsnn.processes"]


def test_no_module_imports_itself_in_a_circle():
    graph = grimp.build_graph(
        "analysis", "processes", "lava_rsnn", exclude_type_checking_imports=True, cache_dir=None
    )
    assert [
        (module, other)
        for module in graph.modules
        for other in graph.find_modules_directly_imported_by(module)
        if graph.chain_exists(other, module)
    ] == []


def test_a_failed_write_is_one_sentence_with_the_path(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match=r"file/a\.h5 could not be written: File exists\.$"):
        write_arrays(tmp_path / "file/a.h5", "thing", 1, {}, {})
    monkeypatch.setattr(Path, "with_name", lambda *_: tmp_path / "link")
    (tmp_path / "link").symlink_to("/dev/full")
    with pytest.raises(InputError, match=r"b\.h5 could not be written: No space left on device\.$"):
        write_arrays(tmp_path / "b.h5", "thing", 1, {"a": [1]}, {})
    assert not (tmp_path / "b.h5").exists()
