"""Reads the character matrices of a NEXUS file (Maddison, Swofford and Maddison 1997)."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from revlite.errors import RevError, nearest
from revlite.phylo.alignment import Alignment
from revlite.phylo.alphabet import Alphabet, alphabet_named, standard
from revlite.phylo.formats.cells import Row, Spelling, check_rows, encode
from revlite.phylo.formats.statements import QUOTED_WORD, Statement, error_at, nexus_commands
from revlite.phylo.newick import unquote

_SETTING = re.compile(r"""(\w+)(?:\s*=\s*("[^"]*"|'[^']*'|mixed\s*\([^)]*\)|\S+))?""", re.IGNORECASE)
_WORD = re.compile(rf"""{QUOTED_WORD}|"[^"]*"|\S+""")
_RANGE = re.compile(r"(\d{1,9}|\.)(?:-(\d{1,9}|\.))?(?:\\([1-9]\d{0,8}))?")


@dataclass
class _Matrix:
    """The alignments of one MATRIX command, the columns that each took, and the sets that later blocks define."""

    parts: list[tuple[Alignment, list[int]]]
    size: int
    sets: dict[str, list[int]] = field(default_factory=dict)
    excluded: list[int] = field(default_factory=list)

    def alignments(self) -> Iterator[Alignment]:
        for data, columns in self.parts:
            sets = {name: np.flatnonzero(np.isin(columns, members)) for name, members in self.sets.items()}
            yield replace(data, character_sets=sets, included=~np.isin(columns, self.excluded))


def read_nexus_alignments(file: str, lines: Iterable[str]) -> list[Alignment]:
    """One alignment for each matrix, or for each type of a mixed one."""
    matrices: list[_Matrix] = []
    settings: dict[str, str] = {}
    for block, command, statement in nexus_commands(file, lines):
        if block in ("data", "characters") and command == "matrix":
            matrices.append(_read_matrix(statement.uncommented(), settings))
        elif block in ("data", "characters") and command in ("dimensions", "format"):
            pairs = _SETTING.findall(statement.uncommented().text)
            settings |= {name.lower(): unquote(value) for name, value in pairs}
        elif block in ("data", "characters") and command == "eliminate":
            settings[command] = statement.uncommented().text
        elif command == "begin":
            settings = {}
        elif command in ("charset", "exset") and matrices:
            _define_set(matrices[-1], command, statement)
    if not matrices:
        raise RevError(f"'{file}' has no DATA or CHARACTERS block with a matrix.")
    return [data for matrix in matrices for data in matrix.alignments()]


def _columns(text: str, size: int, sets: Mapping[str, list[int]]) -> list[int] | None:
    r"""The columns, from 0, of a list such as `1-9 12 head 20-.\3`; None if that is no list of this matrix."""
    named = {name.lower(): members for name, members in sets.items()} | {"all": list(range(size))}
    columns: list[int] = []
    for word in _WORD.findall(re.sub(r"\s*([-\\])\s*", r"\1", text.replace(",", " "))):
        if match := _RANGE.fullmatch(word):
            first, last = (size if end == "." else int(end) for end in (match[1], match[2] or match[1]))
            if not 1 <= first <= last <= size:
                return None
            columns += range(first - 1, last, int(match[3] or 1))
        elif (name := unquote(word).lower()) in named:
            columns += named[name]
        else:
            return None
    return sorted(set(columns))


def _define_set(matrix: _Matrix, command: str, statement: Statement) -> None:
    """Keep a CHARSET, or apply the EXSET that is starred as the default."""
    head, _, body = statement.uncommented().text.rpartition("=")
    columns = _columns(body, matrix.size, matrix.sets)
    names = _WORD.findall(head.replace("*", " "))
    if command == "charset" and names and columns is not None:
        matrix.sets[unquote(names[0])] = columns
    elif command == "exset" and "*" in head:
        if columns is None:
            raise statement.error(f"The EXSET is no list of characters from 1 to {matrix.size}.")
        matrix.excluded += columns


def _is_on(settings: Mapping[str, str], name: str) -> bool:
    return settings.get(name, "no").lower() not in ("no", "false")


def _read_matrix(statement: Statement, settings: Mapping[str, str]) -> _Matrix:
    datatype = settings.get("datatype", "standard")
    if datatype.lower() == "continuous":
        raise statement.error("The matrix holds continuous characters, which revlite does not read.")
    for name in ("transpose", "nolabels", "tokens"):
        if _is_on(settings, name):
            raise statement.error(f"revlite does not read a matrix in {name.upper()} format.")
    if not re.fullmatch(r"[0-9]{1,9}", settings.get("nchar", "")):
        raise statement.error("The matrix needs DIMENSIONS with a whole number for NCHAR before it.")
    size = int(settings["nchar"])
    equates = dict(re.findall(r"(\S)\s*=\s*([({][^)}]*[)}]|\S)", settings.get("equate", "")))
    gap, missing = settings.get("gap") or "-", settings.get("missing") or "?"
    spelling = Spelling(statement.file, gap, missing, settings.get("matchchar", ""), equates)
    lines = enumerate(spelling.fold_sets(statement.text).split("\n"), start=statement.line)
    rows = _interleaved(lines, spelling) if _is_on(settings, "interleave") else _sequential(lines, spelling, size)
    check_rows(statement.file, rows, size)
    if settings.get("ntax", str(len(rows))).lstrip("0") != str(len(rows)):
        raise statement.error(f"The matrix has {len(rows)} taxa, but NTAX is {settings['ntax']}.", 0)
    parts = [
        (encode(rows, spelling, _alphabet(name, settings.get("symbols", ""), statement), columns), columns)
        for name, columns in _columns_by_type(datatype, size, statement).items()
    ]
    if (eliminated := _columns(settings.get("eliminate", ""), size, {})) is None:
        raise statement.error(f"ELIMINATE is no list of characters from 1 to {size}.", 0)
    return _Matrix(parts, size, excluded=eliminated)


def _columns_by_type(datatype: str, size: int, statement: Statement) -> dict[str, list[int]]:
    if not datatype.lower().startswith("mixed"):
        return {datatype.lower(): list(range(size))}
    types: dict[str, list[int]] = {}
    for name, ranges in re.findall(r"(\w+)\s*:([^A-Za-z)]*)", datatype):
        types.setdefault(name.lower(), []).extend(_columns(ranges, size, {}) or [])
    if sorted(column for columns in types.values() for column in columns) != list(range(size)) or [] in types.values():
        raise statement.error(f"The ranges of DATATYPE={datatype} must cover characters 1 to {size}, each once.", 0)
    return types


def _alphabet(datatype: str, symbols: str, statement: Statement) -> Alphabet | str:
    if datatype == "standard":
        spans = re.findall(r"(.)(?:~(.))?", "".join(symbols.split()))
        listed = [chr(point) for first, last in spans for point in range(ord(first), ord(last or first) + 1)]
        if len(listed) > 256:
            raise statement.error("SYMBOLS may list at most 256 states.", 0)
        return standard(list(dict.fromkeys(listed))) if listed else datatype
    if datatype not in ("dna", "rna", "nucleotide", "protein", "restriction", "binary"):
        raise statement.error(f"DATATYPE is '{datatype}', not DNA, RNA, PROTEIN, STANDARD or RESTRICTION.", 0)
    return alphabet_named("dna" if datatype == "nucleotide" else datatype, 0)


def _interleaved(lines: Iterable[tuple[int, str]], spelling: Spelling) -> list[Row]:
    rows: dict[str, Row] = {}
    block: set[str] = set()
    for number, line in lines:
        if not (word := _WORD.search(line)):
            continue
        name = spelling.unfold(unquote(word[0]))
        if name not in rows and len(block) < len(rows):
            fault = f"The taxon '{name}' is not in the first block.{nearest(name, rows)}"
            raise error_at(spelling.file, number, fault)
        if name in block and name != next(iter(rows)):
            raise error_at(spelling.file, number, f"The taxon '{name}' has two rows in one block.")
        if name in block:
            block.clear()
        block.add(name)
        rows.setdefault(name, Row(name, number)).add(number, line[word.end() :])
    return list(rows.values())


def _sequential(lines: Iterable[tuple[int, str]], spelling: Spelling, size: int) -> list[Row]:
    """Rows that may run over many lines. One that is too short or long ends the reading, for the caller to report."""
    rows: list[Row] = []
    for number, line in lines:
        words = _WORD.findall(line)
        if words and rows and rows[-1].size < size and rows[-1].size + len("".join(words)) > size:
            return rows
        start = 0
        while start < len(words):
            if not rows or rows[-1].size == size:
                if rows and start and len("".join(words[start + 1 :])) < size:
                    rows[-1].add(number, "".join(words[start:]))
                    return rows
                rows.append(Row(spelling.unfold(unquote(words[start])), number))
                start += 1
            end, room = start, size - rows[-1].size
            while end < len(words) and room > 0:
                room, end = room - len(words[end]), end + 1
            rows[-1].add(number, "".join(words[start:end]))
            if room < 0:
                return rows
            start = end
    return rows
