import io
import shutil
import subprocess

import pandas as pd
import pytest

from lava_rsnn.analysis import Estimate
from lava_rsnn.report.tables import csv_text, interval, latex_text, spread, table

AWKWARD = [
    r"\input{x}",
    "50% & #1_a",
    "$x^2$ ~",
    "[a]",
    "*b",
    "a--b",
    "<|>",
    "é τ 猫",
    "a\n\nb\x1b",
]


def test_csv_marks_formulas_as_text_and_leaves_numbers():
    cells = ["=1+1", " @x", "-1+1", "+a", "\tb", "-1", -2.5]
    lines = csv_text(pd.DataFrame({"=c": cells})).splitlines()
    assert lines[0] == '"\'=c"'
    assert lines[1:] == ['"\'=1+1"', '"\' @x"', '"\'-1+1"', '"\'+a"', '"\'\tb"', '"-1"', "-2.5"]


def test_csv_has_a_column_of_numbers_for_each_part_of_a_cell():
    gap = interval(Estimate(1 / 3, -1, 2))
    frame = table([{"mean": spread([1, 3]), "gap": gap, "never": None}, {"mean": spread([5])}])
    assert frame.map(str).to_numpy().tolist() == [
        ["2.0 ± 1.4", "+0.3 (-1.0 to +2.0)"],
        ["5.0", "–"],
    ]
    read = pd.read_csv(io.StringIO(csv_text(frame)))
    assert list(read) == ["mean", "mean SD", "gap", "gap low", "gap high"]
    assert read.iloc[0].astype(float).tolist() == pytest.approx([2, 2**0.5, 1 / 3, -1, 2])
    assert read.iloc[1].isna().tolist() == [False, True, True, True, True]


@pytest.mark.parametrize(
    ("text", "escaped"),
    [
        (r"\input{x}", r"\textbackslash{}input\{x\}"),
        ("50% & #1_a", r"50\% \& \#1\_a"),
        ("[a]", "{[}a{]}"),
        ("a--b c-d -1", "a{-}{-}b c-d $-$1"),
        ("τ猫", r"$\tau$\rsnnchar{猫}{732B}"),
    ],
)
def test_latex_specials_are_escaped(text, escaped):
    assert latex_text(table([{text: text}]), "name", text).count(escaped) == 3


@pytest.mark.skipif(
    not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex, pdftotext"
)
def test_pdflatex_prints_the_text_as_it_was_given(tmp_path):
    frame = table({"name": text, "value": spread([-1, -2])} for text in AWKWARD * 10)
    (tmp_path / "a.tex").write_text(latex_text(frame, "a", " ".join(AWKWARD)), encoding="utf-8")
    (tmp_path / "paper.tex").write_text(
        r"\documentclass{article}\usepackage[T1]{fontenc}\usepackage{lmodern,booktabs,graphicx}"
        r"\begin{document}\listoftables\input{a}\end{document}"
    )
    for _ in range(2):
        command = ["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    printed = subprocess.check_output(["pdftotext", "-layout", tmp_path / "paper.pdf", "-"])
    for text in [*AWKWARD[:7], "[U+732B]"]:
        assert printed.decode().count(text) >= 10
