"""Reads alignments from a file of any known format, and writes them."""

import re
from pathlib import Path

import numpy as np

from revlite.errors import RevError
from revlite.files import reading
from revlite.phylo.alignment import Alignment
from revlite.phylo.alphabet import Alphabet
from revlite.phylo.formats.cells import (
    UNDECODED,
    UNKNOWN,
    Row,
    Spelling,
    check_rows,
    code_of_cell,
    meanings_of,
    unknown_symbol,
)
from revlite.phylo.formats.nexus import read_nexus_alignments
from revlite.phylo.formats.sequences import PHYLIP_HEADER, read_fasta, read_phylip
from revlite.phylo.formats.statements import NEXUS_START
from revlite.phylo.newick import quote
from revlite.phylo.taxa import Taxon
from revlite.tables import read_table

MAX_BYTES = 2**30
_MISSING = ("", "NA", "na", "N/A", "n/a", "NaN", "nan")


class NoAlignmentError(RevError):
    """A file is in none of the formats for alignments."""


def read_alignments(path: Path) -> list[Alignment]:
    """The matrices of a NEXUS, FASTA or PHYLIP file. The content tells the format, not the name."""
    if path.is_file() and path.stat().st_size > MAX_BYTES:
        raise RevError(f"'{path}' is larger than {MAX_BYTES >> 30} GB, the limit for an alignment.")
    with reading(path, errors="replace") as stream:  # old files have comments in old encodings
        text = stream.read()
    lines = [line + "\n" for line in text.split("\n")]
    first = next((line.strip() for line in lines if line.strip()), "")
    if first.startswith((">", ";")):
        return [read_fasta(str(path), lines)]
    if PHYLIP_HEADER.fullmatch(first):
        return [read_phylip(str(path), lines)]
    if NEXUS_START.search(text):
        return read_nexus_alignments(str(path), lines)
    found = f"starts with '{first[:30]}'" if first else "is empty"
    found = "is not UTF-8 text" if UNDECODED in first or "\0" in first else found
    raise NoAlignmentError(
        f"'{path}' {found}, but an alignment starts with #NEXUS, with '>' (FASTA) or with two numbers (PHYLIP). "
        "For a table, use readDelimitedCharacterData."
    )


def read_delimited_alignment(path: Path, alphabet: Alphabet, separator: str, header: bool) -> Alignment:
    """A table with a taxon's name and then its characters in each row. An empty cell or NA is missing."""
    table, file = read_table(path, separator, header), str(path)
    rows = [Row(cells[0], line, size=len(cells) - 1) for cells, line in zip(table.rows, table.lines, strict=True)]
    check_rows(file, rows)
    meanings = meanings_of(alphabet, Spelling(file)) | dict.fromkeys(_MISSING, alphabet.missing)
    symbol = re.compile(r"[^\s,/&(){}]+" if alphabet.name == "NaturalNumbers" else r"[^\s,/&(){}]")
    known: dict[str, int] = {}
    for row, (_, *cells) in zip(rows, table.rows, strict=True):
        for column, cell in enumerate(cells):
            if cell not in known:
                members = symbol.findall(cell.removesuffix(".0"))  # data frames with missing cells write 1 as 1.0
                known[cell], alphabet = code_of_cell([cell] if cell in meanings else members, meanings, alphabet)
            if known[cell] == UNKNOWN:
                raise unknown_symbol(file, row.line, row.name, cell, column, alphabet)
    codes = [[known[cell] for cell in cells[1:]] for cells in table.rows]
    return Alignment.from_codes([Taxon(row.name) for row in rows], alphabet, codes, file)


def _named_rows(data: Alignment) -> list[tuple[str, str]]:
    if data.alphabet.name != "Codon" and any(len(symbol) > 1 for symbol in data.alphabet.symbols):
        raise RevError("This format has one letter for a state. Use writeDelimitedCharacterData for these characters.")
    if data.alphabet.name == "Codon":
        data = _without_sets(data)
    return [(taxon.name, data.spell(row)) for taxon, row in zip(data.included_taxa, data.cells, strict=True)]


def _without_sets(data: Alignment) -> Alignment:
    """A set of codons has no spelling in nucleotides, so it is written as missing."""
    return Alignment.from_codes(data.included_taxa, data.alphabet, np.minimum(data.cells, data.alphabet.missing))


def _width(data: Alignment) -> int:
    return data.n_characters * (3 if data.alphabet.name == "Codon" else 1)


def _aligned_rows(data: Alignment) -> str:
    rows = [(quote(name), cells) for name, cells in _named_rows(data)]
    width = max([9, *(len(name) for name, _ in rows)])
    return "".join(f"{name:{width}} {cells}\n" for name, cells in rows)


def fasta_text(data: Alignment) -> str:
    return "".join(f">{name}\n{cells}\n" for name, cells in _named_rows(data))


def phylip_text(data: Alignment) -> str:
    return f"{len(data.cells)} {_width(data)}\n{_aligned_rows(data)}"


def nexus_text(data: Alignment) -> str:
    alphabet = data.alphabet
    datatype = "DNA" if alphabet.name == "Codon" else alphabet.name
    if datatype in ("Standard", "NaturalNumbers"):
        case = " respectcase" * any(map(str.islower, alphabet.symbols))
        datatype = f'Standard{case} symbols="{"".join(alphabet.symbols)}"'
    return (
        "#NEXUS\n\nBegin data;\n"
        f"Dimensions ntax={len(data.cells)} nchar={_width(data)};\n"
        f"Format datatype={datatype} missing=? gap=-;\n"
        f"Matrix\n{_aligned_rows(data)};\nEnd;\n"
    )


def delimited_rows(data: Alignment) -> list[list[str]]:
    spellings = np.array(data.alphabet.spellings, dtype=object)
    return [[taxon.name, *spellings[row]] for taxon, row in zip(data.included_taxa, data.cells, strict=True)]
