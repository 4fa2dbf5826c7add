"""Tables in text files, as people and spreadsheets save them."""

import csv
import re
import warnings
from collections.abc import Callable, Collection
from pathlib import Path

import numpy as np
import pandas as pd

from ..errors import InputError
from .names import LABEL, STIMULUS, plain_name

_LINES_BEFORE_HEADER = 100
_HEADER_CHARACTERS = 10_000


def read_table(
    path: Path, is_header: Callable[[list[str]], bool], text_columns: Collection[str] = ()
) -> pd.DataFrame | None:
    """The table under the first line that `is_header`, indexed by line number, if there is one."""
    with path.open(encoding="utf-8-sig") as file:
        for number in range(1, _LINES_BEFORE_HEADER):
            line = file.readline(_HEADER_CHARACTERS).strip("\n").removeprefix("#")
            separator = next((mark for mark in "\t;,|" if mark in line), " ")
            names = _header_names(line, separator)
            if not is_header(names):
                continue
            as_text = {*LABEL, *STIMULUS, *text_columns}
            try:
                with warnings.catch_warnings():
                    warnings.simplefilter("ignore")
                    cells = pd.read_csv(
                        file,
                        sep=r"\s+" if separator == " " else separator,
                        names=range(len(names) + 1),
                        dtype={at: "category" for at, name in enumerate(names) if name in as_text},
                        index_col=False,
                        keep_default_na=False,
                        na_values=[""],
                        skip_blank_lines=False,
                        skipinitialspace=True,
                    )
            except pd.errors.ParserError as error:
                raise InputError(
                    f"The rows under line {number} do not match that header: "
                    f"{str(error).split('C error:')[-1].strip()}."
                ) from error
            cells.index += number + 1
            return _named_rows(cells, names, as_text)
    return None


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
    return "" if pd.isna(cell) else str(cell).strip()


def _has_decimal_commas(text: pd.Series) -> bool:
    with_comma = text[text.str.contains(",", regex=False, na=False)]
    might_be_thousands = with_comma.str.fullmatch(r"[1-9]\d{0,2},\d{3}").all()
    return not might_be_thousands and not text.str.contains(".", regex=False, na=False).any()


def _header_names(line: str, separator: str) -> list[str]:
    if separator == " ":
        line = re.sub(r"\s+(?=[(\[])", "_", line.strip())
    return [
        plain_name(cell)
        for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])
    ]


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
            skipped |= cells[0].isin([c for c in first if c[0] == "#" or plain_name(c) == names[0]])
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
