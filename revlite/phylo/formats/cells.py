"""Turns the rows of a character matrix, as any format spells them, into an alignment."""

import re
import string
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np

from revlite.errors import RevError
from revlite.phylo.alignment import Alignment
from revlite.phylo.alphabet import DNA, PROTEIN, RNA, STANDARD_SYMBOLS, Alphabet, standard
from revlite.phylo.formats.statements import QUOTED_WORD, error_at
from revlite.phylo.taxa import Taxon

_SET_OR_QUOTED = re.compile(rf"{QUOTED_WORD}|[({{][^(){{}}\n]*+[)}}]")
_FIRST_STAND_IN = 0xF0000  # a plane of Unicode that is set aside for private use
UNDECODED = "\ufffd"
UNKNOWN, _MATCH = 0xFFFF, 0xFFFE
_SYNONYMS = {"DNA": {"U": "T", "X": "N"}, "RNA": {"T": "U", "X": "N"}, "Protein": {"*": "?", "U": "X", "O": "X"}}


@dataclass
class Row:
    """A taxon's cells, one letter each, in pieces that remember their lines."""

    name: str
    line: int
    pieces: list[tuple[int, str]] = field(default_factory=list)
    size: int = 0

    def add(self, line: int, text: str) -> None:
        cells = "".join(text.split())
        self.pieces.append((line, cells))
        self.size += len(cells)

    @property
    def cells(self) -> str:
        return "".join(cells for _, cells in self.pieces)

    def line_of(self, column: int) -> int:
        ends = np.cumsum([len(cells) for _, cells in self.pieces])
        return self.pieces[np.searchsorted(ends, column, side="right")][0]


@dataclass
class Spelling:
    """How one file writes its cells. Each set, such as `{01}`, is given a single letter to stand in for it."""

    file: str
    gap: str = "-"
    missing: str = "?"
    match: str = ""  # copies the cell of the first row
    equates: Mapping[str, str] = field(default_factory=dict)
    stand_ins: dict[str, str] = field(default_factory=dict)

    def fold_sets(self, text: str) -> str:
        def stand_in(match: re.Match[str]) -> str:
            if match[0][0] == "'":
                return match[0]
            if len(self.stand_ins) > 50_000:
                raise RevError(f"'{self.file}' has more than 50,000 different sets of states.")
            return self.stand_ins.setdefault(match[0], chr(_FIRST_STAND_IN + len(self.stand_ins)))

        return _SET_OR_QUOTED.sub(stand_in, text) if "(" in text or "{" in text else text

    def unfold(self, text: str) -> str:
        return text if text.isascii() else text.translate({ord(short): long for long, short in self.stand_ins.items()})

    def members(self, letter: str) -> str:
        """The symbols that a cell lists."""
        text = self.equates.get(letter) or self.unfold(letter)
        return re.sub(r"[\s,/&]", "", text[1:-1]) if len(text) > 1 else text


def check_rows(file: str, rows: Sequence[Row], size: int | None = None) -> None:
    """Refuse a repeated name, and a row whose length is not `size`, or else that of most rows."""
    if not rows:
        raise RevError(f"'{file}' holds no rows of characters.")
    wanted = Counter(row.size for row in rows).most_common(1)[0][0] if size is None else size
    lines: dict[str, int] = {}
    for row in rows:
        if not row.name or "\n" in row.name:
            raise error_at(file, row.line, "The row must start with a taxon's name, on one line.")
        if UNDECODED in row.name:
            raise error_at(file, row.line, f"The name '{row.name}' is garbled. Save the file with the UTF-8 encoding.")
        if row.name in lines:
            raise error_at(file, row.line, f"The taxon '{row.name}' already has a row, in line {lines[row.name]}.")
        lines[row.name] = row.line
        if row.size != wanted or not wanted:
            why = "other rows have" if size is None else "the header says"
            but = f", but {why} {wanted}" if wanted else ""
            raise error_at(file, row.line, f"The taxon '{row.name}' has {row.size} characters{but}.")


def _code_points(rows: Sequence[Row], columns: Sequence[int] | None) -> np.ndarray:
    text = "".join(row.cells for row in rows)
    encoding, dtype = ("ascii", np.uint8) if text.isascii() else ("utf-32-le", np.uint32)
    points = np.frombuffer(text.encode(encoding), dtype).reshape(len(rows), -1)
    return points if columns is None else points.take(columns, axis=1)


def _guess_alphabet(letters: Mapping[str, int]) -> Alphabet | None:
    """The molecular alphabet that the letters belong to; None if they are mostly digits."""

    def count(symbols: str) -> int:
        return sum(number for letter, number in letters.items() if letter.upper() in symbols)

    bases, total = count("ACGTUN"), count(string.ascii_uppercase)
    if count(string.digits) > total:
        return None
    if bases >= 0.75 * total or (bases >= total / 2 and count("ACGTUNXRYKMSWBDHV") == total):
        return RNA if count("U") > count("T") else DNA
    return PROTEIN


def _standard_for(letters: str) -> Alphabet:
    """The standard alphabet up to the highest symbol that is used."""
    return standard(max([2, *(STANDARD_SYMBOLS.find(letter.upper()) + 1 for letter in letters)]))


def meanings_of(alphabet: Alphabet, spelling: Spelling) -> dict[str, int]:
    codes = {symbol: code for code, symbol in enumerate(alphabet.spellings)}
    codes |= {letter: codes[synonym] for letter, synonym in _SYNONYMS.get(alphabet.name, {}).items()}
    codes |= {spelling.gap: alphabet.gap, spelling.missing: alphabet.missing}
    codes = {letter.swapcase(): code for letter, code in codes.items()} | codes
    return codes | {spelling.match: _MATCH}


def code_of_cell(members: Sequence[str], meanings: Mapping[str, int], alphabet: Alphabet) -> tuple[int, Alphabet]:
    """The code of a cell that lists the given symbols, and the alphabet that has that code."""
    codes = [meanings.get(symbol, UNKNOWN) for symbol in members]
    if len(codes) == 1:
        return codes[0], alphabet
    if not codes or max(codes) >= _MATCH:
        return UNKNOWN, alphabet
    if alphabet.gap in codes or alphabet.missing in codes:
        return alphabet.missing, alphabet
    states = frozenset(np.flatnonzero(alphabet.allowed[codes].any(axis=0)).tolist())
    alphabet = alphabet.with_sets([states])
    return alphabet.code_of(states), alphabet


def unknown_symbol(file: str, line: int, taxon: str, cell: str, column: int, alphabet: Alphabet) -> RevError:
    symbols = alphabet.symbols if alphabet.n_states <= 20 else (*alphabet.symbols[:3], "...", alphabet.symbols[-1])
    return error_at(
        file,
        line,
        f"The taxon '{taxon}' has '{cell}' at character {column + 1}, "
        f"but the {alphabet.name} states are {' '.join(symbols)}.",
    )


def encode(
    rows: Sequence[Row], spelling: Spelling, alphabet: Alphabet | str | None, columns: Sequence[int] | None = None
) -> Alignment:
    """The alignment of checked rows, or of some of their columns.

    With "standard" for an alphabet, the letters tell the number of states; with None, they tell the type too.
    """
    points = _code_points(rows, columns)
    counts = np.bincount(points.ravel())
    letters = {chr(point): int(counts[point]) for point in np.flatnonzero(counts)}
    members = {letter: spelling.members(letter) for letter in letters}
    if not isinstance(alphabet, Alphabet):
        symbols = "".join(members.values()).replace(spelling.missing, "").replace(spelling.gap, "")
        alphabet = (_guess_alphabet(letters) if alphabet is None else None) or _standard_for(symbols)
    meanings = meanings_of(alphabet, spelling)
    table = np.zeros(len(counts), dtype=np.uint16)
    for letter in letters:
        table[ord(letter)], alphabet = code_of_cell(members[letter], meanings, alphabet)
    codes = table[points]
    if _MATCH in table:
        codes = np.where(codes == _MATCH, codes[0], codes)
    if codes.max() >= _MATCH:
        place, column = (int(index) for index in np.argwhere(codes >= _MATCH)[0])
        cell = spelling.unfold(chr(points[place, column]))
        row, column = rows[place], column if columns is None else columns[column]
        raise unknown_symbol(spelling.file, row.line_of(column), row.name, cell, column, alphabet)
    return Alignment.from_codes([Taxon(row.name) for row in rows], alphabet, codes, spelling.file)
