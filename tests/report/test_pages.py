import base64
import io
import re
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import matplotlib
import numpy as np
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from lava_rsnn import read_results, write_comparison
from lava_rsnn.analysis import Estimate, InputError, compare
from lava_rsnn.analysis.comparison.verdicts import p_text
from lava_rsnn.foundation.progress import untracked
from lava_rsnn.report.study_files import study_files
from lava_rsnn.study import paper
from lava_rsnn.study.answer import answer
from lava_rsnn.study.results import ModelSummary, SweepPoint

OLD = Path(__file__).parents[1] / "fixtures/results_v1.json"
RNG = np.random.default_rng(0)
FEATURES = {name: RNG.normal(size=(12, 4)) for name in "abc"}


@pytest.fixture(scope="module")
def results():
    """Two models of a user's own, which differ unless their activity is matched."""
    old, names = read_results(OLD), ("mine", "yours")
    pair = old.divergences[0]
    unmatched = replace(pair.unmatched, between=9.0, p_adjusted=0.001)
    code = replace(pair.unmatched, between=3.25, p_adjusted=0.4)
    pair = replace(pair, names=names, distance="van-rossum", unmatched=unmatched, code=code)
    accuracy = {"mine": [0.9, 0.8, 0.7], "yours": [0.5, 0.6, 0.7]}
    grid = [
        SweepPoint({"a": a, "b": b}, accuracy, {"mine": {"yours": Estimate(gap, low, 1)}}, [])
        for a, b, gap, low in [
            (1, "x", 0.01, -1),
            (1, "y", 0.02, -1),
            (2, "x", 0.03, 0.01),
            (2, "y", 0.04, -1),
        ]
    ]
    new = replace(
        old,
        models={"mine": ModelSummary("=<b>$x$", "100% mine"), "yours": ModelSummary("B", "")},
        accuracy=accuracy,
        validation_accuracy=accuracy,
        readouts=dict.fromkeys(names, ["ridge"] * 3),
        divergences=[pair],
        data=replace(old.data, majority=0.25, notes=["3 trials have no label"]),
        grid=grid,
        gaps={},
        ensembles=None,
        **{part: [] for part in ("verdicts", "layers", "sweep", "epochs", "lesions")},
    )
    return replace(new, answer=answer(new))


def drawn(results, folder):
    (folder / "results.json").write_bytes(results.to_json())
    return study_files(folder, untracked)


@pytest.fixture(scope="module")
def files(results, tmp_path_factory):
    return drawn(results, tmp_path_factory.mktemp("study"))


def soup(files):
    return BeautifulSoup(files["report.html"], "html.parser")


def figure_texts(files, index):
    svg = base64.b64decode(soup(files).select("img")[index]["src"].partition(",")[2])
    return [text for text in ElementTree.fromstring(svg).itertext() if text.strip()]


def test_the_first_figure_shows_the_test_that_the_answer_rests_on(files):
    page = soup(files)
    assert page.select_one(".answer").text.strip().startswith("There is no evidence")
    assert page.select_one(".answer").find_next("figure").img
    assert {f"not shown, p = {p_text(0.4)}", "majority baseline"} <= set(figure_texts(files, 0))
    assert pd.read_csv(io.BytesIO(files["tables/headline.csv"]))["RTD"].tolist() == [3.25]
    assert all(text in page.text for text in (paper.TITLE, "100% mine", "3 trials have no label"))


def test_a_model_that_learned_nothing_gets_no_verdict_in_the_figure(results, tmp_path):
    idle = results.models | {"yours": ModelSummary("B", "", learned=False)}
    assert "no verdict" in figure_texts(drawn(replace(results, models=idle, grid=[]), tmp_path), 0)


def test_each_figure_and_table_is_numbered_in_order_and_has_its_files(files):
    page = soup(files)
    captions = [each.text for each in page.select("figcaption > strong")]
    for kind, tag in ("Figure", "img"), ("Table", "table"):
        numbers = [
            int(found[1]) for text in captions if (found := re.match(rf"{kind} (\d+)", text))
        ]
        assert numbers == list(range(1, len(page.select(tag)) + 1))
    links = [link["href"] for link in page.select("a")]
    assert sorted([*links, "report.html"]) == sorted(files)
    assert len(links) == len(page.select("img")) + 2 * len(page.select("table"))
    assert all(files[name].startswith(b"%PDF") for name in links if name.endswith(".pdf"))


def test_a_models_title_stays_text_in_every_file(files):
    assert b"=<b>" not in files["report.html"]
    assert "=<b>$x$" in figure_texts(files, 0)
    assert b'"\'=<b>$x$"' in files["tables/accuracy.csv"]
    assert rb"=\textless{}b\textgreater{}\$x\$ & 100\% mine" in files["tables/accuracy.tex"]


def test_a_grid_shows_each_gap_and_stars_those_that_exclude_zero(files):
    cells = [text for text in figure_texts(files, 1) if text.startswith("+")]
    assert cells == ["+1.0", "+2.0", "+3.0*", "+4.0"]


def test_the_bytes_depend_on_neither_the_date_nor_the_users_style(
    results, files, tmp_path, monkeypatch
):
    monkeypatch.setenv("SOURCE_DATE_EPOCH", "86400")
    mine = {"lines.linewidth": 9, "savefig.bbox": "tight", "figure.autolayout": True}
    with matplotlib.rc_context(mine):
        assert drawn(results, tmp_path) == files
        assert matplotlib.rcParams["lines.linewidth"] == 9


def test_results_of_version_1_say_so_and_get_no_new_verdict(tmp_path):
    (tmp_path / "results.json").write_bytes(OLD.read_bytes())
    files = study_files(tmp_path, untracked)
    assert "earlier release" in soup(files).select_one(".answer").text
    assert "BPRSNN – HRSNN" in figure_texts(files, 0)
    assert not any("p =" in text or "seeds" in text for text in figure_texts(files, 0))


def test_a_comparison_replaces_figures_only_on_request_and_leaves_none_stale(tmp_path):
    three = compare(FEATURES, permutations=0, subsamples=0)
    two = compare(dict(list(FEATURES.items())[:2]), permutations=0, subsamples=0)
    (tmp_path / "tables").mkdir()
    for name in ("pairs.tex", "mine.tex"):
        (tmp_path / "tables" / name).write_text("mine")
    with pytest.raises(InputError, match=r"pairs\.tex exists already"):
        write_comparison(two, tmp_path)
    assert [path.read_text() for path in tmp_path.rglob("*.*")] == ["mine", "mine"]

    write_comparison(three, tmp_path, overwrite=True)
    assert (tmp_path / "figures/barcodes-3.pdf").exists()
    write_comparison(two, tmp_path, overwrite=True)
    assert not (tmp_path / "figures/barcodes-3.pdf").exists()
    assert (tmp_path / "tables/mine.tex").read_text() == "mine"
