import base64
import csv
import json
import re
import subprocess
import sys
from xml.etree import ElementTree

import numpy as np
import pytest

from lava_rsnn.analysis import Traces, Wiring, read_traces, rtd, van_rossum_distances
from lava_rsnn.cli import main

AWKWARD = ["<script>alert(1)</script>", "=1+1", "$\\frac{$", "[/red]\x1b[2J", "_hidden"]


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng = np.random.default_rng(0)
    for name in ("a", "b", "=c<b>"):
        wiring = Wiring(rng.random((20, 20)), rng.random(20), rng.random(20))
        raster = rng.random((25, 50, 20)) < 0.1
        Traces.from_raster(raster, labels=AWKWARD * 5, wiring=wiring).save(f"{name}.h5")


@pytest.fixture
def run(monkeypatch, capsys):
    def run_compare(arguments):
        monkeypatch.setattr(sys, "argv", ["lava-rsnn", "compare", *arguments.split()])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run_compare


def test_json_is_alone_on_stdout(run):
    code, out, err = run("a.h5 b.h5 --layer all --json")
    results = json.loads(out)
    expected = rtd(*(van_rossum_distances(read_traces(name)) for name in ("a.h5", "b.h5")))
    assert (code, results["names"], results["n_stimuli"]) == (0, ["a", "b"], 25)
    assert results["rtd"] == [[0, pytest.approx(expected)], [pytest.approx(expected), 0]]
    pair = results["pairs"][0]
    assert pair["rtd_first_to_second"] + pair["rtd_second_to_first"] == pytest.approx(2 * expected)
    assert "Distances" in err


def test_labels_and_names_stay_text_everywhere(run, tmp_path):
    code, out, _ = run("a.h5 b.h5 =c<b>.h5 --out out --permutations 19")
    assert code == 0
    assert "layer L3" in out
    assert "=c<b>" in out

    page = (tmp_path / "out/report.html").read_text(encoding="utf-8")
    assert "<script" not in page
    assert "<b>" not in page
    assert "&lt;script&gt;alert(1)" in page
    sources = re.findall(r'src(?:set)?="(.*?)"', page)
    images = [base64.b64decode(s.removeprefix("data:image/svg+xml;base64,")) for s in sources]
    drawn = {
        t.lstrip("\u200b") for image in images for t in ElementTree.fromstring(image).itertext()
    }
    assert {"=1+1", "$\\frac{$", "_hidden", "=c<b>"} <= drawn

    for name in ("tables/pairs.csv", "pairs.csv", "bars.csv"):
        with (tmp_path / "out" / name).open(newline="", encoding="utf-8") as file:
            cells = {cell for row in csv.reader(file) for cell in row}
        assert "'=c<b>" in cells
        assert not any(cell.startswith("=") for cell in cells)
    assert {"'=1+1", AWKWARD[0]} <= cells


def test_files_in_the_output_folder_are_replaced_only_on_request(run, tmp_path):
    (tmp_path / "out").mkdir()
    for name in ("notes.txt", "results.json"):
        (tmp_path / "out" / name).write_text("mine")
    code, _, err = run("a.h5 a.h5 --out out")
    assert (code, len(err.splitlines())) == (1, 1)
    assert "results.json exists already" in err
    assert [path.read_text() for path in (tmp_path / "out").iterdir()] == ["mine", "mine"]

    assert run("a.h5 a.h5 --out out --overwrite --layer all")[0] == 0
    assert (tmp_path / "out/notes.txt").read_text() == "mine"
    assert json.loads((tmp_path / "out/results.json").read_text())["rtd"] == [[0, 0], [0, 0]]


def test_groups_and_seeds_are_comma_separated(run):
    files = "a.h5 b.h5 a.h5 b.h5 --groups x,x,y,y --permutations 0 --layer all --json"
    for seeds, smallest_p in [("0,1,0,1", 1 / 2), ("none", 1 / 3)]:
        (test,) = json.loads(run(f"{files} --seeds {seeds}")[1])["group_tests"]
        assert test["smallest_p"] == pytest.approx(smallest_p)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("a.h5", "at least two files"),
        ("a.h5 missing.h5", "missing.h5"),
        ("a.h5 b.h5 --distance nope", "--distance cannot be 'nope'"),
        ("a.h5 b.h5 --out a.h5/inside", "a.h5 is not a folder"),
    ],
)
def test_a_mistake_ends_in_one_line(run, arguments, message):
    code, out, err = run(arguments)
    assert (code, out, len(err.splitlines())) == (1, "", 1)
    assert message in err


@pytest.mark.parametrize(
    ("error", "code", "line"),
    [
        (KeyboardInterrupt(), 130, "Interrupted."),
        (OSError(28, "No space left on device", "out"), 1, "Error: out: No space left on device."),
    ],
)
def test_an_interruption_ends_in_one_line(run, monkeypatch, error, code, line):
    def fail(*arguments):
        raise error

    monkeypatch.setattr("lava_rsnn.analysis.comparison.compare.read_contents", fail)
    assert run("a.h5 b.h5") == (code, "", f"{line}\n")


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("--help", {"numpy", "numba", "pandas", "matplotlib", "lava", "torch"}),
        ("a.h5 b.h5 --out out --distance transport --layer all", {"lava", "torch"}),
    ],
)
def test_nothing_heavy_is_imported_without_need(arguments, unwanted):
    command = [sys.executable, "-X", "importtime", "-m", "lava_rsnn", "compare", *arguments.split()]
    log = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    imported = set(re.findall(r"\| +(\w+)", log))
    assert "typer" in imported
    assert not imported & unwanted
