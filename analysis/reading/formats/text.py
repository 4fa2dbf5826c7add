"""Tables in text files, as people and spreadsheets save them."""

import csv
import re
import warnings
from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, TextIO

import numpy as np
import pandas as pd
from pandas.api.types import is_list_like

from lava_rsnn.foundation.errors import InputError, option

from ...traces.traces import as_text
from ..names import COMMENT, LABEL, NEURON, OF_TRIALS, STIMULUS, TRIAL, find, plain_name

_LINES_SEARCHED = 100
_LINE_CHARACTERS = 100_000
_NUMBER = re.compile(r"[-+]?[\d.,]*\d[\d.,]*(e[-+]?\d+)?|nan", re.IGNORECASE)
_LACKING = ("nan", "na", "n/a", "#n/a", "none", "null", "-")


@dataclass(frozen=True)
class _Header:
    line: int
    separator: str
    names: list[str]


def read_table(
    text: TextIO, is_header: Callable[[list[str]], bool], text_columns: Collection[str] = ()
) -> pd.DataFrame | None:
    """The table under a line whose names pass `is_header`, indexed by line number, if any."""
    header = _find_header(_top(text), is_header)
    return header and _read_under(text, header, text_columns)


def read_unnamed(
    text: TextIO, names: list[str] | None, text_columns: Collection[str] = ()
) -> pd.DataFrame | None:
    """The rows from the first that has a number, under these `names` or else the line above."""
    above: list[str] = []
    for number, line in enumerate(_top(text)):  # noqa: B007
        separator, cells = _split(COMMENT.sub("", line).strip("\n"))
        n_numbers = sum(bool(_NUMBER.fullmatch(cell.strip())) for cell in cells)
        if n_numbers and (2 * n_numbers >= len(cells) or len(cells) == len(names or ())):
            break
        above = cells if any(cells) else above
    else:
        return None
    if names is None:
        names = [plain_name(cell) for cell in above]
        if len(names) != len(cells) or not (any(names[1:]) and all(names[1:-1])):
            return None
        names[0] = names[0] or "index"
    elif len(cells) != len(names) and cells[len(names) :] != [""]:
        raise InputError(
            f"Line {number + 1} has {len(cells)} cells, but {option('columns')} names {len(names)}."
        )
    return _read_under(text, _Header(number, separator, names), text_columns)


def plain_frame(frame: pd.DataFrame) -> pd.DataFrame:
    """A data frame with the names and the cells that it would have if read from text."""
    is_keyed = {*map(plain_name, frame.index.names)} & {*NEURON, *OF_TRIALS}
    table = frame.reset_index() if is_keyed - {*map(plain_name, frame)} else frame
    table = table.rename(columns=plain_name).drop(columns="", errors="ignore")
    _check_distinct(list(table))
    objects = [name for name in table if table[name].dtype.kind == "O"]
    lists = [name for name in objects if any(map(is_list_like, table[name].dropna().head(1)))]
    return table.drop(columns=lists).assign(
        **{n: _cleaned(table[n]) for n in objects if n not in lists}
    )


def are_names(cells: pd.Series) -> bool:
    """Text counts as names only if none of it is a number: `3x` among numbers is a slip."""
    if cells.dtype.kind in "iuf":
        return False
    distinct = pd.Series(cells.unique()).astype(str).str.replace(",", ".")
    return bool(pd.to_numeric(distinct, errors="coerce").isna().all())


def numbers(table: pd.DataFrame, name: str, may_lack: bool = False) -> np.ndarray:
    """A column as numbers. A decimal comma is accepted where it cannot mark thousands."""
    cells = table[name]
    lacking = cells.isna()
    if cells.dtype.kind not in "iuf":
        if may_lack:
            lacking |= cells.astype(str).str.lower().isin(_LACKING)
        cells = numbers_or_nan(cells)
    if (faulty := cells.isna() & ~(lacking & may_lack)).any():
        row = int(faulty.argmax())
        value = table[name].iloc[row]
        found = "empty or NaN" if pd.isna(value) else f"{str(value)[:40]!r}, not a plain number"
        raise InputError(f"On {place(table, row)}, the {name} is {found}.")
    return cells.to_numpy(np.float64, na_value=np.nan) if lacking.any() else np.asarray(cells)


def numbers_or_nan(cells: Any) -> pd.Series:
    text = pd.Series(cells).astype(str)
    text = text.str.replace(",", ".") if _has_decimal_commas(text) else text
    return pd.to_numeric(text, errors="coerce")


def place(table: pd.DataFrame, row: int) -> str:
    """Where a row is, for a message."""
    name = find(table, TRIAL)
    trial = f" (trial {as_text(table[name].iloc[row])})" if name else ""
    return f"{table.index.name or 'row'} {table.index[row]}{trial}"


def words(cells: Any) -> np.ndarray:
    """Names or labels: integers if all are written as such, and otherwise as they are."""
    cells = list(cells)
    text = [as_text(cell).strip() for cell in cells]
    if all(re.fullmatch(r"0|-?[1-9][0-9]{0,17}", word) for word in text):
        return np.array(text).astype(np.int64)
    are_typed = all(text) and all(isinstance(cell, float | bool | np.bool_) for cell in cells)
    return np.array(cells if are_typed else text)


def _top(text: TextIO) -> list[str]:
    text.seek(0)
    return [text.readline(_LINE_CHARACTERS) for _ in range(_LINES_SEARCHED)]


def _read_under(text: TextIO, header: _Header, text_columns: Collection[str]) -> pd.DataFrame:
    text.seek(0)
    for _ in range(header.line):
        text.readline(_LINE_CHARACTERS)
    kept_as_text = {*LABEL, *STIMULUS, *text_columns}
    return _named_rows(_read_cells(text, header, kept_as_text), header.names, kept_as_text)


def _has_decimal_commas(text: pd.Series) -> bool:
    with_comma = text[text.str.contains(",", regex=False, na=False)]
    might_be_thousands = with_comma.str.fullmatch(r"[1-9]\d{0,2},\d{3}").all()
    return not might_be_thousands and not text.str.contains(".", regex=False, na=False).any()


def _find_header(lines: list[str], is_header: Callable[[list[str]], bool]) -> _Header | None:
    """The last candidate above the first row, since a title or a comment may use the same words."""
    header = None
    for number, line in enumerate(lines, 1):
        separator, cells = _split(line.strip("\n").removeprefix("#"))
        names = [plain_name(cell) for cell in cells]
        is_weaker = header is not None and separator == " " != header.separator
        if not is_weaker and is_header(names) and not any(map(str.isdigit, names)):
            header = _Header(number, separator, names)
        elif header and any(names) and not COMMENT.match(line):
            cells = line.split()
            is_row = len(cells) == len(header.names) and any(c[-1].isdigit() for c in cells)
            if header.separator != " " or is_row:
                return header
            header = None
    return header if header and header.separator != " " else None


def _split(line: str) -> tuple[str, list[str]]:
    separator = next((mark for mark in "\t;,|" if mark in line), " ")
    if separator == " ":
        line = re.sub(r"\s+(?=[(\[])", "_", line.strip())
    cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    return separator if len(cells) > 1 else "\t", cells


def _read_cells(file: TextIO, header: _Header, kept_as_text: Collection[str]) -> pd.DataFrame:
    """The rows, with one more column than the header names, to catch surplus cells."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Mixed and surplus cells are checked later.
            cells = pd.read_csv(
                file,
                sep=r"\s+" if header.separator == " " else header.separator,
                names=range(len(header.names) + 1),
                dtype={
                    at: "category" for at, name in enumerate(header.names) if name in kept_as_text
                },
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
        cells[at] = _cleaned(cells[at].astype(str) if cells[at].dtype == bool else cells[at])
    if cells[0].dtype.kind not in "iu":
        skipped = cells.isna().all(axis=1)
        if cells[0].dtype.kind == "O" and names[0] not in text_columns:
            first = cells[0].dropna().unique()
            skipped |= cells[0].isin(
                [c for c in first if COMMENT.match(str(c)) or plain_name(c) == names[0]]
            )
        cells = cells[~skipped]
    if (surplus := cells.pop(len(names)).notna()).any():
        raise InputError(
            f"Line {surplus.idxmax()} has more cells than the header's {len(names)}; "
            "a comma inside a number or a label needs quotes."
        )
    _check_distinct(names)
    table = cells.set_axis(names, axis=1).rename_axis("line")
    return table.drop(columns="", errors="ignore")


def _check_distinct(names: list[str]) -> None:
    if repeated := [name for name, count in Counter(names).items() if name and count > 1]:
        raise InputError(f"Two columns are named {repeated[0]}.")


def _cleaned(cells: pd.Series) -> pd.Series:
    """A column whose text is stripped and composed, and missing where it is empty."""
    if cells.dtype.kind != "O":
        return cells
    codes, distinct = pd.factorize(cells)
    text = [(as_text(c).strip() or None) if isinstance(c, str | bytes) else c for c in distinct]
    merged, distinct = pd.factorize(np.array([*text, None], dtype=object))
    return pd.Series(
        pd.Categorical.from_codes(merged[codes], pd.Index(distinct, object)), cells.index
    )
