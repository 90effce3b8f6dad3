"""Cutting text into rows of cells, and finding the separator that does it."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from revlite.errors import RevError

BLANKS = " "  # as a separator: any run of spaces and tabs
SEPARATORS = {"\t": "tabs", ";": "semicolons", ",": "commas", BLANKS: "spaces"}  # in order of preference
SAMPLE_LINES = 200

NUMBER = re.compile(r"[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf|infinity|nan)", re.IGNORECASE | re.ASCII)
COMMA_NUMBER = re.compile(r"[-+]?\d+,\d+(e[-+]?\d+)?", re.IGNORECASE | re.ASCII)
_WORD = re.compile(r"""(?:"((?:[^"]|"")*)"|'([^']*)')(?!\S)|(\S+)""")


class Row(NamedTuple):
    line: int
    cells: list[str]


def looks_numeric(cell: str) -> bool:
    return bool(NUMBER.fullmatch(cell) or COMMA_NUMBER.fullmatch(cell))


def is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def split_rows(lines: Iterable[str], separator: str, name: str, first_line: int = 1) -> Iterator[Row]:
    """The rows that hold anything, without comment lines, quotes or the space around cells."""
    numbered = enumerate(lines, first_line)
    for number, line in numbered:
        if is_comment(line):
            continue
        line = line.replace("\N{MINUS SIGN}", "-")
        if separator == BLANKS:
            cells = _words(line)
        elif '"' in line and len(separator) == 1:
            cells = _quoted_cells(line, (more for _, more in numbered), separator, f"{name}:{number}")
        else:
            cells = line.split(separator)
        cells = list(map(str.strip, cells))
        if any(cells):
            yield Row(number, cells)


def _words(line: str) -> list[str]:
    if '"' not in line and "'" not in line:
        return line.split()
    return [double.replace('""', '"') or single or bare for double, single, bare in _WORD.findall(line)]


def _quoted_cells(line: str, following: Iterator[str], separator: str, place: str) -> list[str]:
    """One record, which takes from `following` as many lines as its quoted cells span."""

    def record() -> Iterator[str]:
        yield line
        yield from following
        raise csv.Error

    try:
        return next(csv.reader(record(), delimiter=separator, skipinitialspace=True))
    except csv.Error:
        raise RevError(f"{place}: a quote opens on this line and is never closed.") from None


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells; in a tie, that of the later rows, since titles come first."""
    return Counter(len(row.cells) for row in reversed(rows)).most_common(1)[0][0]


def choose_separator(lines: Sequence[str], given: str, name: str) -> str:
    """The separator that cuts most lines into the same number of cells. One that is `given` is checked instead."""
    sample = list(islice((line for line in lines if line.strip() and not is_comment(line)), SAMPLE_LINES))
    scores = {separator: _regular_lines(sample, separator) for separator in (*SEPARATORS, given or BLANKS)}
    spaces_may_be_in_names = not any(_numbers_at_end(sample)) or scores[BLANKS] == 1
    if spaces_may_be_in_names and any(scores[separator] for separator in "\t;,"):
        scores[BLANKS] = 0
    best = max(SEPARATORS, key=lambda separator: scores[separator])
    if not given:
        return best if scores[best] else BLANKS
    seems_meant = (best, given) != ("\t", BLANKS) and (best != BLANKS or all(_numbers_at_end(sample)))
    fits_better = scores[given] < len(sample) <= scores[best] or scores[given] * 2 <= len(sample) < scores[best] * 2
    if seems_meant and fits_better and len(sample) > 1:  # one line shows no pattern
        raise RevError(
            f"'{name}' seems to be separated by {SEPARATORS[best]}, not by {SEPARATORS.get(given, repr(given))}. "
            "Leave the separator out to have it detected."
        )
    return given


def _sample_rows(sample: Sequence[str], separator: str) -> list[Row]:
    unquoted = (re.sub(r'"[^"]*"', "q", line).replace('"', "") for line in sample)
    return list(split_rows(unquoted, separator, ""))


def _regular_lines(sample: Sequence[str], separator: str) -> int:
    """How many lines have the usual number of cells, if that is two or more. R's short header counts too."""
    rows = _sample_rows(sample, separator)
    width = usual_width(rows) if rows else 0
    if width < 2:
        return 0
    return sum(len(row.cells) == width for row in rows) + (len(rows[0].cells) == width - 1 > 1)


def _numbers_at_end(sample: Sequence[str]) -> list[bool]:
    """For each word of the last line, whether it is a number."""
    return [bool(NUMBER.fullmatch(word)) for row in _sample_rows(sample[-1:], BLANKS) for word in row.cells]
