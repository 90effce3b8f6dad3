"""A table of text cells, and the numbers in it."""

import contextlib
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from revlite.errors import RevError
from revlite.files import reading
from revlite.tables.cells import (
    BLANKS,
    COMMA_NUMBER,
    NUMBER,
    Row,
    choose_separator,
    is_comment,
    split_rows,
    usual_width,
)
from revlite.tables.layout import find_header, without_margins

MAX_BYTES = 200 * 2**20
_THOUSANDS = re.compile(r"[-+]?[1-9]\d{0,2},\d{3}")
_TOTAL = re.compile(r"((grand )?totals?|sum|mean|average):?", re.IGNORECASE)
_JSON_VECTOR = re.compile(r"\[([-+.eE\d, ]+)\]\s*", re.ASCII)
_WHOLE = re.compile(r"[-+]?\d{1,18}", re.ASCII)
_NUMBER_CHARACTERS = re.compile(r"[-+.eE\d]*", re.ASCII)


@dataclass(frozen=True)
class Table:
    """Rows of text. A header that R wrote one name short starts with an empty name here, as in R's CSV files."""

    name: str
    separator: str
    header: list[str] | None
    rows: list[list[str]]
    lines: list[int]

    @property
    def has_row_names(self) -> bool:
        return self.header is not None and self.header[0] == ""

    def column(self, column: int) -> list[str]:
        return [cells[column] for cells in self.rows]

    def place(self, row: int) -> str:
        """The file and line of a row, to start a message with."""
        return f"{self.name}:{self.lines[row]}"

    def total_row(self, column: int = 0) -> int | None:
        """The last row, if its label in this column is that of a spreadsheet's sum or mean."""
        is_total = len(self.rows) > 1 and _TOTAL.fullmatch(self.rows[-1][column])
        return len(self.rows) - 1 if is_total else None

    def value(self, cell: str) -> int | float | str:
        """One of this table's cells as a whole number, a real number or text, whichever it is."""
        if _WHOLE.fullmatch(cell):
            return int(cell)
        if NUMBER.fullmatch(cell):
            return float(cell)
        if COMMA_NUMBER.fullmatch(cell) and self._has_decimal_commas:
            return float(cell.replace(",", "."))
        return cell

    def values(self, cells: Sequence[str]) -> NDArray[Any] | list[int | float | str]:
        """The `value` of each cell: an array if all are numbers, which is of whole numbers if all are."""
        if _NUMBER_CHARACTERS.fullmatch("".join(cells)):
            with contextlib.suppress(ValueError):  # such as "-", which the slow way below reads as text
                is_whole = all(map(_WHOLE.fullmatch, cells))
                return np.array(cells, np.int64 if is_whole else np.float64)
        values = list(map(self.value, cells))
        return values if any(isinstance(value, str) for value in values) else np.array(values)

    def number(self, row: int, column: int) -> float:
        """A cell that has to be a number."""
        value = self.value(self.rows[row][column])
        if not isinstance(value, str):
            return float(value)
        label = f"'{self.header[column]}'" if self.header else column + 1
        found = f"holds '{value}'" if value else "is empty"
        raise RevError(f"{self.place(row)}: column {label} {found}, where a number is needed.")

    def numbers(self, column: int) -> NDArray[np.float64]:
        """A column that has to be all numbers."""
        values = self.values(self.column(column))
        if isinstance(values, list):
            values = [self.number(row, column) for row in range(len(self.rows))]
        return np.asarray(values, np.float64)

    @cached_property
    def _has_decimal_commas(self) -> bool:
        """Whether 1,5 stands for 1.5: it does unless some number in the table has a decimal point."""
        if any("." in cell and NUMBER.fullmatch(cell) for cells in self.rows for cell in cells):
            return False
        commas = [(row, cell) for row, cells in enumerate(self.rows) for cell in cells if COMMA_NUMBER.fullmatch(cell)]
        if all(_THOUSANDS.fullmatch(cell) for _, cell in commas):
            row, cell = commas[0]
            raise RevError(
                f"{self.place(row)}: '{cell}' may mean {cell.replace(',', '.')} or {cell.replace(',', '')}. "
                "Save the file with decimal points and no thousands separators."
            )
        return True


def read_table(path: Path, separator: str = "", header: bool | None = True, ragged: bool = False) -> Table:
    """Read a table. An empty `separator` is detected, and so is the header if `header` is None.

    Rows must all be as wide as the header, unless `ragged`.
    """
    with reading(path) as stream:
        if path.stat().st_size > MAX_BYTES:
            raise RevError(f"'{path}' is larger than {MAX_BYTES >> 20} MB, the limit for a table that is not a log.")
        lines = stream.readlines()
    if len(lines) == 1 and (vector := _JSON_VECTOR.fullmatch(lines[0])):  # as simulated data are saved
        lines = [vector[1]]
    return parse_table(lines, str(path), separator, header, ragged)


def parse_table(lines: Sequence[str], name: str, separator: str, header: bool | None, ragged: bool) -> Table:
    may_mix = not separator and not ragged
    separator = choose_separator(lines, separator, name)
    rows = list(split_rows(lines, separator, name))
    if may_mix and separator == "\t" and not _is_rectangle(rows):  # typed by hand, with tabs and spaces
        words = list(split_rows(lines, BLANKS, name))
        separator, rows = (BLANKS, words) if _is_rectangle(words) else (separator, rows)
    if not rows:
        raise RevError(f"'{name}' holds no table: it has no lines but empty ones and comments.")
    rows = without_margins(rows)
    if header is not False:
        rows = _commented_header(lines, rows[0], separator) + rows
    top, body = find_header(rows, header, name)
    names = top.cells if top else None
    width = usual_width(body or rows)
    if names and len(names) == width - 1:
        names = ["", *names]
    if not ragged:
        _check_widths(body, len(names) if names else width, "the header has" if names else "most lines have", name)
    return Table(name, separator, names, [row.cells for row in body], [row.line for row in body])


def _is_rectangle(rows: Sequence[Row]) -> bool:
    return len({len(row.cells) for row in rows}) == 1


def _commented_header(lines: Sequence[str], first: Row, separator: str) -> list[Row]:
    """A comment that names the columns just above a first row of numbers, as NumPy writes its headers."""
    above = lines[first.line - 2] if first.line > 1 else ""
    if not is_comment(above) or not all(map(NUMBER.fullmatch, first.cells[1:] or first.cells)):
        return []
    rows = split_rows([above.lstrip("# \t")], separator, "", first.line - 1)
    return [row for row in rows if len(row.cells) == len(first.cells)]


def _check_widths(rows: Sequence[Row], width: int, standard: str, name: str) -> None:
    for line, cells in rows:
        if len(cells) != width:
            count = f"{len(cells)} cell{'s' * (len(cells) != 1)}"
            raise RevError(f"{name}:{line}: the row that starts with '{cells[0]}' has {count}, but {standard} {width}.")
