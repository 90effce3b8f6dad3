"""Reads FASTA and PHYLIP files."""

import re
from collections.abc import Callable, Iterable, Sequence

from revlite.errors import RevError
from revlite.phylo.alignment import Alignment
from revlite.phylo.formats.cells import Row, Spelling, check_rows, encode
from revlite.phylo.formats.statements import QUOTED_WORD, error_at
from revlite.phylo.newick import unquote

PHYLIP_HEADER = re.compile(r"\s*([0-9]{1,9})\s+([0-9]{1,9})(?:\s+[A-Za-z]+)*\s*")
_RELAXED_NAME = re.compile(rf"\s*({QUOTED_WORD}|\S+)")
_STRICT_NAME = re.compile(r"(.{1,10})")

Lines = Sequence[tuple[int, str]]


def read_fasta(file: str, lines: Iterable[str]) -> Alignment:
    """A taxon's name is the whole of its `>` line."""
    spelling = Spelling(file)
    rows: list[Row] = []
    for number, line in enumerate(lines, start=1):
        line = line.strip()
        if line.startswith(">"):
            rows.append(Row(line[1:].strip(), number))
        elif rows and not line.startswith(";"):
            rows[-1].add(number, spelling.fold_sets(line))
    check_rows(file, rows)
    if _dots_are_gaps([row.cells for row in rows]):
        spelling.equates = {".": "-"}
    return encode(rows, spelling, None)


def _dots_are_gaps(rows: Sequence[str]) -> bool:
    """Some programs write a dot for a copy of the first row's cell, but those would not spell most such cells out."""
    first, dots = rows[0], sum(row.count(".") for row in rows)
    return "." in first or 0 < dots <= sum(sum(map(str.__eq__, first, row)) for row in rows[1:])


def read_phylip(file: str, lines: Iterable[str]) -> Alignment:
    """Takes the first layout that fits the header: interleaved or sequential, with free or ten-letter names."""
    spelling = Spelling(file, match=".")
    (first, header), *body = [(number, line) for number, line in enumerate(lines, start=1) if line.strip()]
    n_taxa, size = map(int, header.split()[:2])
    body = [(number, spelling.fold_sets(line)) for number, line in body]
    layouts: list[Callable[[Lines, re.Pattern[str], int, int], list[Row]]] = [_interleaved, _sequential]
    faults = []
    for name in (_RELAXED_NAME, _STRICT_NAME):
        for layout in layouts:
            rows = layout(body, name, n_taxa, size)
            try:
                for row in rows:
                    row.name = spelling.unfold(row.name)
                check_rows(file, rows, size)
                if len(rows) != n_taxa:
                    raise error_at(file, first, f"The header says {n_taxa} taxa, but there are {len(rows)}.")
                return encode(rows, spelling, None)
            except RevError as fault:
                faults.append((sum(row.size == size for row in rows), fault))
    raise max(faults, key=lambda scored: scored[0])[1]


def _named_row(number: int, line: str, name: re.Pattern[str]) -> Row:
    match = name.match(line)
    assert match, "blank lines are left out"
    row = Row(unquote(match[1].strip()), number)
    row.add(number, line[match.end() :])
    return row


def _interleaved(lines: Lines, name: re.Pattern[str], n_taxa: int, _size: int) -> list[Row]:
    rows = [_named_row(number, line, name) for number, line in lines[: max(n_taxa, 1)]]
    for place, (number, line) in enumerate(lines[len(rows) :]):
        row = rows[place % len(rows)]
        row.add(number, line.removeprefix(row.name + " "))
    return rows


def _sequential(lines: Lines, name: re.Pattern[str], _n_taxa: int, size: int) -> list[Row]:
    rows: list[Row] = []
    for number, line in lines:
        if rows and rows[-1].size < size:
            rows[-1].add(number, line)
        else:
            rows.append(_named_row(number, line, name))
    return rows
