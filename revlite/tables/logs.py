"""A sampler's log: a header and many rows of numbers, read in blocks at NumPy's speed."""

import math
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from revlite.errors import RevError
from revlite.files import reading
from revlite.tables.cells import BLANKS, is_comment, looks_numeric, split_rows
from revlite.tables.layout import MISSING
from revlite.tables.table import Table, parse_table

HEAD_LINES = 50
BLOCK_CHARACTERS = 2**18
_WORDS = {"true": 1.0, "false": 0.0, "na": math.nan}


@dataclass(frozen=True)
class Log:
    """`values` has a row for each sample and a column for each name. Columns of text, such as trees, hold NaN."""

    names: list[str]
    values: NDArray[np.float64]
    text_columns: frozenset[int]
    cut_lines: list[int]  # rows that an interrupted run left unfinished, and that are left out


def read_log(path: Path, separator: str = "") -> Log:
    """Read a log, passing over the headers that appending repeats and the last row of a run that was cut short."""
    with reading(path) as stream:
        head = _head_lines(iter(stream.readline, ""))
        parser = _BlockParser(head, str(path), separator)
        line = parser.first_line
        blocks = []
        for lines in chain([head[line - 1 :]], iter(lambda: stream.readlines(BLOCK_CHARACTERS), [])):
            blocks.append(parser.parse(lines, line))
            line += len(lines)
    return Log(parser.names, np.concatenate(blocks), parser.text_columns, parser.cut_lines)


def blocks_from(path: Path, start: int, separator: str) -> Iterator[NDArray[np.float64]]:
    """The rows of a log a few at a time, from byte `start`, where a line begins."""
    with reading(path) as stream:
        head = _head_lines(iter(stream.readline, ""))
        parser = _BlockParser(head, str(path), separator)
        if start:
            stream.seek(start)
        else:
            yield parser.parse(head[parser.first_line - 1 :], parser.first_line)
        yield from (parser.parse(lines, 1) for lines in iter(lambda: stream.readlines(BLOCK_CHARACTERS), []))


def burnin_rows(burnin: float, rows: int) -> int:
    """The rows to drop: a whole number is a count, and any other a fraction, rounded down."""
    dropped = burnin if isinstance(burnin, int) else int(burnin * rows + 1e-9)
    if dropped >= max(rows, 1):
        raise RevError(f"A burn-in of {burnin:g} leaves none of the {rows} samples.")
    return dropped


def _head_lines(lines: Iterator[str]) -> list[str]:
    """The start of a file, up to a few rows past any opening comments."""
    head = []
    for line in lines:
        head.append(line)
        if line.strip() and not is_comment(line):
            break
    return [*head, *islice(lines, HEAD_LINES)]


class _BlockParser:
    """Turns lines into numbers, in the layout that the first lines of the file show."""

    def __init__(self, head: list[str], name: str, separator: str) -> None:
        whole_lines = head[:-1] if len(head) > 2 and not head[-1].endswith("\n") else head
        table = parse_table(whole_lines, name, separator, header=None, ragged=True)
        if table.header is None:
            raise RevError(f"{table.place(0)}: a log must start with a header that names its columns.")
        self.name = name
        self.separator = table.separator
        self.names = table.header
        self.first_line = table.lines[0] if table.rows else len(whole_lines) + 1
        columns = [[cells[at] for cells in table.rows if at < len(cells)] for at in range(len(self.names))]
        self.text_columns = frozenset(
            at for at, cells in enumerate(columns) if table.rows and all(map(_is_text, cells))
        )
        with_words = (at for at, cells in enumerate(columns) if any(cell.lower() in _WORDS for cell in cells))
        self.converters: dict[int | str, Callable[[str], float]] = dict.fromkeys(with_words, _word_or_number)
        self.converters.update(dict.fromkeys(self.text_columns, _no_number))
        self.cut_lines: list[int] = []

    def parse(self, lines: list[str], first_line: int) -> NDArray[np.float64]:
        ending = self.separator + "\n"  # some samplers end every row with a separator
        try:
            with warnings.catch_warnings(action="ignore"):  # NumPy warns of a block with no rows
                values = np.loadtxt(
                    [line.removesuffix(ending) for line in lines] if lines and lines[0].endswith(ending) else lines,
                    delimiter=None if self.separator == BLANKS else self.separator,
                    converters=self.converters or None,
                    comments=None,
                    ndmin=2,
                )
            if values.shape[1] == len(self.names):
                return values
        except (ValueError, TypeError):  # TypeError is for a separator of several characters
            pass
        return self._parse_cell_by_cell(lines, first_line)

    def _parse_cell_by_cell(self, lines: list[str], first_line: int) -> NDArray[np.float64]:
        """The slow way, for a block with anything but plain numbers in it."""
        width = len(self.names)
        header = self.separator.join(filter(None, self.names))
        table = Table(self.name, self.separator, self.names, [], [])
        for line, cells in split_rows(lines, self.separator, self.name, first_line):
            while len(cells) > width and not (cells[0] and cells[-1]):
                cells.pop(0 if cells[-1] else -1)
            text = self.separator.join(filter(None, cells))
            if text == header:
                continue
            unfinished = not lines[line - first_line].endswith("\n") and not self._is_whole(cells)
            if unfinished or text.endswith(header):  # a later run may have appended its header to the cut row
                self.cut_lines.append(line)
            elif len(cells) != width:
                raise RevError(f"{self.name}:{line}: the header has {width} columns, but this row {len(cells)}.")
            else:
                table.rows.append(cells)
                table.lines.append(line)
        numbers = [[self._number(table, row, column) for column in range(width)] for row in range(len(table.rows))]
        return np.array(numbers, dtype=np.float64).reshape(-1, width)

    def _is_whole(self, cells: list[str]) -> bool:
        return len(cells) > len(self.names) or (
            len(cells) == len(self.names)
            and (len(cells) - 1 in self.text_columns or looks_numeric(cells[-1]) or cells[-1].lower() in _WORDS)
        )

    def _number(self, table: Table, row: int, column: int) -> float:
        if column in self.text_columns:
            return math.nan
        word = _WORDS.get(table.rows[row][column].lower())
        return table.number(row, column) if word is None else word


def _is_text(cell: str) -> bool:
    """Whether it is neither a number, a truth value nor missing."""
    return not (looks_numeric(cell) or cell.lower() in _WORDS or cell in MISSING)


def _word_or_number(cell: str) -> float:
    return float(_WORDS.get(cell.lower(), cell))


def _no_number(_: str) -> float:
    return math.nan
