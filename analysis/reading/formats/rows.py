"""Text that is only numbers, any amount of them on a line."""

import re
from array import array
from dataclasses import dataclass
from typing import TextIO

import numpy as np

from lava_rsnn.foundation.errors import InputError, option
from lava_rsnn.foundation.limits import MAX_LINE_CHARACTERS

from ..names import COMMENT
from ..recording import MS_PER_UNIT

_PUNCTUATION = re.compile(r'[#,;\[\]"]')
_TO_SPACES = str.maketrans(',;[]"', "     ")
_COMMA_IN_NUMBER = re.compile(r',[\d.]+[ \t;]+\d|[ \t;](?<=\d.)[ \t;]*[\d.]+,\d|"[\d.]+,[\d.,]+"')
_EMPTY_CELL = re.compile(r"[,;] *[,;]+ *[^,; \n]")


@dataclass(frozen=True, eq=False)
class Rows:
    """Row `k` is on line `lines[k]`, and has the next `counts[k]` of the `values`.

    Numbers that are each followed by a unit of time, as Neo writes them, are `in_ms`.
    """

    in_ms: bool
    lines: np.ndarray
    counts: np.ndarray
    values: np.ndarray
    blank_lines: np.ndarray

    def matrix(self) -> np.ndarray:
        if (differs := self.counts != self.counts[0]).any():
            row = differs.argmax()
            raise InputError(
                f"Line {self.lines[row]} has {self.counts[row]} numbers, "
                f"and the first has {self.counts[0]}."
            )
        return self.values.reshape(len(self.counts), self.counts[0])

    def diagonal(self) -> np.ndarray:
        row = np.arange(len(self.counts))
        return self.values[(np.cumsum(self.counts) - self.counts + row)[row < self.counts]]


def read_rows(text: TextIO) -> Rows:
    """A line with only `-` or `[]` is a row of no numbers."""
    lines, counts, values, blank_lines = array("q"), array("q"), array("d"), array("q")
    n_with_units = 0
    text.seek(0)
    for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS), ""), 1):
        if len(line) == MAX_LINE_CHARACTERS:
            raise InputError(f"Line {number} is over the limit of {len(line):,} characters.")
        cells = _punctuated_cells(line, number) if _PUNCTUATION.search(line) else line.split()
        if not cells:
            if "#" not in line:
                blank_lines.append(number)
            continue
        cells = [] if cells == ["-"] else cells
        try:
            if cells and len(cells) % 2 == 0 and cells[1] in MS_PER_UNIT:
                pairs = zip(cells[::2], cells[1::2], strict=True)
                row = [float(time) * MS_PER_UNIT[unit] for time, unit in pairs]
                n_with_units += len(row)
            else:
                row = list(map(float, cells))
        except (ValueError, KeyError):
            raise InputError(
                f"Line {number} ({line.strip()[:60]!r}) is not a list of numbers, "
                f"and {header_advice()}."
            ) from None
        values.extend(row)
        lines.append(number)
        counts.append(len(row))
    if not lines:
        raise InputError("There are no numbers in it.")
    if 0 < n_with_units < len(values):
        raise InputError("Some of its times have a unit, and others have none.")
    return Rows(n_with_units > 0, *map(np.asarray, (lines, counts, values, blank_lines)))


def header_advice() -> str:
    return f"a table needs a header with the columns trial, neuron and time, or {option('columns')}"


def _punctuated_cells(line: str, number: int) -> list[str]:
    line = COMMENT.sub("", line)
    if _EMPTY_CELL.search("," + line):
        raise InputError(
            f"Line {number} has an empty cell: {header_advice()}, "
            "and a matrix must have no row or column names."
        )
    if line.count("[") > 1:
        raise InputError(f"Line {number} holds nested lists; write one train a line.")
    if found := _COMMA_IN_NUMBER.search(line):
        raise InputError(f"Line {number} has a comma in a number ({found[0]}); write it as 1234.5.")
    return line.replace("[]", "-").translate(_TO_SPACES).split()
