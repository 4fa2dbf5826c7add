"""A table is a pandas frame of text and `Number`s. Here it is built, and made into CSV or LaTeX."""

import csv
import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from lava_rsnn.analysis import Estimate
from lava_rsnn.analysis.comparison.verdicts import p_text

MISSING = "–"
_NUMERIC = re.compile(rf"[+\-]?\d.*|{MISSING}|")
_FORMULA = re.compile(r"(?!-\d+(\.\d+)?\Z)(\s*[=+\-@]|[\t\r])")

_LINES_PER_FLOAT = 36
_PROSE_LENGTH = 45
_GREEK = "alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi - pi rho"
_GREEK += " varsigma sigma tau upsilon phi chi psi omega"
_LATEX = (
    {sign: rf"\{sign}" for sign in "#$%&_{}"}
    | {sign: f"{{{sign}}}" for sign in "[]*-"}  # No option of `\\`, and no dash from two hyphens.
    | {chr(ord("α") + i): rf"$\{name}$" for i, name in enumerate(_GREEK.split()) if name != "-"}
    | {"\\": r"\textbackslash{}", "^": r"\textasciicircum{}", "~": r"\textasciitilde{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", '"': r"\textquotedbl{}"}
    | {"`": r"\textasciigrave{}", "–": "--", "±": r"$\pm$", "×": r"$\times$", "Δ": r"$\Delta$"}
    | {"≤": r"$\le$", "−": "$-$", "“": "``", "”": "''"}
)
_NEEDS = r"% Needs \usepackage[T1]{fontenc} and \usepackage{booktabs,graphicx}."
_ANY_CHARACTER = (
    r"\def\rsnnchar#1#2{\ifdefined\Umathchar#1\else"
    r"\ifcsname u8:\detokenize{#1}\endcsname#1\else[U+#2]\fi\fi}"
    "% pdflatex shows the code of a character that it lacks."
)


@dataclass(frozen=True)
class Number:
    """A cell as it is shown, and its `values` for CSV, each under what it adds to the heading."""

    text: str
    values: Mapping[str, float | None]

    def __str__(self) -> str:
        return self.text


def number(value: Any, spec: Any = ".1f", factor: float = 1) -> Number | None:
    """`spec` is a format, or a function that gives the text."""
    if value is None:
        return None
    value *= factor
    return Number(spec(value) if callable(spec) else format(value, spec), {"": value})


def p_value(test: Any) -> Number | None:
    """The corrected p of a `GroupTest` or a `Chance`."""
    return test and number(test.p_adjusted, p_text)


def spread(values: Sequence[float], spec: str = ".1f", factor: float = 1) -> Number | None:
    """The mean, and the standard deviation over repeats where there are several."""
    if len(values) < 2:
        return number(values[0], spec, factor) if values else None
    mean, sd = factor * float(np.mean(values)), factor * float(np.std(values, ddof=1))
    return Number(f"{mean:{spec}} ± {sd:{spec}}", {"": mean, "SD": sd})


def interval(estimate: Estimate, spec: str = "+.1f") -> Number:
    values = {"": estimate.value, "low": estimate.low, "high": estimate.high}
    return Number(format(estimate, spec), values)


def both(values: Sequence[float], spec: str = ".1f") -> Number:
    """One value for each side of a pair."""
    first, second = values
    return Number(f"{first:{spec}} and {second:{spec}}", {"first": first, "second": second})


def table(rows: Iterable[Mapping[str, object]]) -> pd.DataFrame:
    """`None` is a missing cell, and a column in which all are missing is left out."""
    frame = pd.DataFrame(list(rows), dtype=object).dropna(axis="columns", how="all")
    return frame.where(frame.notna(), MISSING)


def numeric_columns(frame: pd.DataFrame) -> list[bool]:
    """Which columns are to be aligned on the right. The first names the rows."""
    return [
        index > 0 and all(_NUMERIC.fullmatch(str(cell)) for cell in cells)
        for index, (_, cells) in enumerate(frame.items())
    ]


def csv_text(frame: pd.DataFrame) -> str:
    """Numbers at full precision, with a column for each part of one.

    Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text.
    """

    def inert(cell: object) -> object:
        return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell

    columns: dict[object, list] = {}
    for heading, cells in frame.items():
        rows = [
            c.values if isinstance(c, Number) else {} if c == MISSING else {"": c} for c in cells
        ]
        for part in dict.fromkeys(part for row in rows for part in row) or [""]:
            columns[inert(f"{heading} {part}".strip())] = [inert(row.get(part)) for row in rows]
    plain = pd.DataFrame(columns, dtype=object)
    return plain.to_csv(index=False, quoting=csv.QUOTE_NONNUMERIC, lineterminator="\n")


def latex_text(frame: pd.DataFrame, name: str, caption: str) -> str:
    """A float to `\\input`, labelled `tab:NAME`. It shrinks to fit, and a long one is divided."""
    is_prose = [max(map(len, map(str, cells))) > _PROSE_LENGTH for _, cells in frame.items()]
    prose = rf"p{{{0.55 / max(sum(is_prose), 1):.2f}\linewidth}}"
    kinds = zip(is_prose, numeric_columns(frame), strict=True)
    layout = "".join(prose if long else "r" if numeric else "l" for long, numeric in kinds)
    headings = map(_latex_heading, frame.columns, numeric_columns(frame))
    heading, *rows = (
        " & ".join(row) + r" \\" for row in [headings, *(map(_latex, r) for r in frame.to_numpy())]
    )
    heights = [1 + max(len(str(cell)) for cell in row) // _PROSE_LENGTH for row in frame.to_numpy()]
    parts = np.cumsum(heights) // _LINES_PER_FLOAT
    floats: list[str] = []
    for _, part in groupby(zip(parts, rows, strict=True), key=lambda each: each[0]):
        lines = [
            r"\begin{table}\centering\small",
            *[rf"\caption{{{_latex(caption)}}}\label{{tab:{name}}}\smallskip"] * (not floats),
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\begin{{tabular}}{{{layout}}}",
            *(r"\toprule", heading, r"\midrule", *(row for _, row in part), r"\bottomrule"),
            r"\end{tabular}}",
            r"\end{table}",
        ]
        floats.append("\n".join(lines))
    body = "\n\\clearpage\n".join(floats)
    return "\n".join([_NEEDS, *[_ANY_CHARACTER] * (r"\rsnnchar{" in body), body, ""])


def _latex_heading(heading: object, is_numeric: bool) -> str:
    """A long heading over numbers takes two lines."""
    first, _, last = str(heading).rpartition(" ")
    if not (is_numeric and len(first) > 6 and len(last) > 1):
        return _latex(heading)
    return rf"\shortstack[r]{{{_latex(first)}\\{_latex(last)}}}"


def _latex(cell: object) -> str:
    text = unicodedata.normalize("NFC", " ".join(str(cell).split()))
    text = re.sub(r"(?<![^ (])-(?=\d)", "−", text)
    signs = (sign if sign.isprintable() else "?" for sign in text)
    escaped = "".join(
        _LATEX.get(sign) or (sign if sign.isascii() else rf"\rsnnchar{{{sign}}}{{{ord(sign):04X}}}")
        for sign in signs
    )
    return re.sub(r"(?<=\w)\{-\}(?=\w)", "-", escaped)
