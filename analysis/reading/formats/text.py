"""Tables in text files, as people and spreadsheets save them."""

import csv
import re
import unicodedata
import warnings
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TextIO

import numpy as np
import pandas as pd

from lava_rsnn.foundation.errors import InputError

from ..names import COMMENT, LABEL, STIMULUS, plain_name

_LINES_SEARCHED = 100
_LINE_CHARACTERS = 2000


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    names: list[str]


def read_table(
    path: Path, is_header: Callable[[list[str]], bool], text_columns: Collection[str] = ()
) -> pd.DataFrame | None:
    """The table under a line whose names pass `is_header`, indexed by line number, if any."""
    with path.open(encoding="utf-8-sig") as file:
        top = [file.readline(_LINE_CHARACTERS) for _ in range(_LINES_SEARCHED)]
        header = _find_header(top, is_header)
        if header is None:
            return None
        file.seek(0)
        for _ in range(header.line):
            file.readline(_LINE_CHARACTERS)
        as_text = {*LABEL, *STIMULUS, *text_columns}
        return _named_rows(_read_cells(file, header, as_text), header.names, as_text)


def numbers(table: pd.DataFrame, name: str) -> np.ndarray:
    """A column as numbers. A decimal comma is accepted where it cannot mark thousands."""
    cells = table[name]
    if cells.dtype.kind not in "iuf":
        text = cells.astype(str)
        if _has_decimal_commas(text):
            text = text.str.replace(",", ".")
        cells = pd.to_numeric(text, errors="coerce")
    if cells.isna().any():
        row = int(cells.isna().argmax())
        value = table[name].iloc[row]
        found = "empty or NaN" if pd.isna(value) else f"{str(value)[:40]!r}, not a plain number"
        raise InputError(f"On {place(table, row)}, the {name} is {found}.")
    return np.asarray(cells)


def place(table: pd.DataFrame, row: int) -> str:
    """Where a row is, for a message."""
    trial = f" (trial {_word(table['trial'].iloc[row])})" if "trial" in table else ""
    return f"{table.index.name or 'row'} {table.index[row]}{trial}"


def words(cells: pd.Series) -> np.ndarray:
    """Names or labels: integers if all are written as such, otherwise text."""
    text = [_word(cell) for cell in cells]
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", word) for word in text):
        return np.array(text).astype(np.int64)
    return np.array(text)


def _word(cell: object) -> str:
    if isinstance(cell, float) and cell.is_integer():
        return str(int(cell))
    return "" if pd.isna(cell) else unicodedata.normalize("NFC", str(cell).strip())


def _has_decimal_commas(text: pd.Series) -> bool:
    with_comma = text[text.str.contains(",", regex=False, na=False)]
    might_be_thousands = with_comma.str.fullmatch(r"[1-9]\d{0,2},\d{3}").all()
    return not might_be_thousands and not text.str.contains(".", regex=False, na=False).any()


def _find_header(lines: list[str], is_header: Callable[[list[str]], bool]) -> _Header | None:
    """The last candidate above the first row, since a title or a comment may use the same words."""
    header = None
    for number, line in enumerate(lines, 1):
        candidate = _as_header(number, line.strip("\n").removeprefix("#"))
        is_weaker = header is not None and candidate.separator == " " != header.separator
        if (
            not is_weaker
            and is_header(candidate.names)
            and not any(map(str.isdigit, candidate.names))
        ):
            header = candidate
        elif header and any(candidate.names) and not COMMENT.match(line):
            cells = line.split()
            is_row = len(cells) == len(header.names) and any(c[-1].isdigit() for c in cells)
            if header.separator != " " or is_row:
                return header
            header = None
    return header if header and header.separator != " " else None


def _as_header(number: int, line: str) -> _Header:
    separator = next((mark for mark in "\t;,|" if mark in line), " ")
    if separator == " ":
        line = re.sub(r"\s+(?=[(\[])", "_", line.strip())
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return _Header(number, separator if len(cells) > 1 else "\t", [*map(plain_name, cells)])


def _read_cells(file: TextIO, header: _Header, as_text: Collection[str]) -> pd.DataFrame:
    """The rows, with one more column than the header names, to catch surplus cells."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Mixed and surplus cells are checked later.
            cells = pd.read_csv(
                file,
                sep=r"\s+" if header.separator == " " else header.separator,
                names=range(len(header.names) + 1),
                dtype={at: "category" for at, name in enumerate(header.names) if name in as_text},
                index_col=False,
                keep_default_na=False,
                na_values=[""],
                skip_blank_lines=False,
                skipinitialspace=True,
            )
    except pd.errors.ParserError as error:
        cause = str(error).split("C error:")[-1].strip()
        raise InputError(
            f"Counting from the header on line {header.line}, the rows do not match it: {cause}."
        ) from error
    cells.index += header.line + 1
    return cells


def _named_rows(
    cells: pd.DataFrame, names: list[str], text_columns: Collection[str]
) -> pd.DataFrame:
    """Name the columns, and drop empty rows, comments and repeats of the header."""
    for at in cells.columns:
        if cells[at].dtype.kind not in "iuf":
            cells[at] = _stripped(cells[at])
    if cells[0].dtype.kind not in "iu":
        skipped = cells.isna().all(axis=1)
        if cells[0].dtype == object and names[0] not in text_columns:
            first = cells[0].dropna().unique()
            skipped |= cells[0].isin(
                [c for c in first if COMMENT.match(c) or plain_name(c) == names[0]]
            )
        cells = cells[~skipped]
    if (surplus := cells.pop(len(names)).notna()).any():
        raise InputError(
            f"Line {surplus.idxmax()} has more cells than the header's {len(names)}; "
            "a comma inside a number or a label needs quotes."
        )
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise InputError(f"Two columns are named {repeated[0]}.")
    table = cells.set_axis(names, axis=1).rename_axis("line")
    return table.drop(columns="", errors="ignore")


def _stripped(cells: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(cells)
    text = np.array([str(cell).strip() or None for cell in distinct] + [None], dtype=object)
    return pd.Series(text[codes], index=cells.index, dtype=object)
