"""The states that a character may have, and the codes that stand for them in an alignment."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np
from numpy.typing import NDArray

from revlite.errors import RevError

STANDARD_SYMBOLS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
MAX_STATES = 10_000

# The standard genetic code, for AAA, AAC, AAG, AAT, ACA and so on.
GENETIC_CODE = dict(
    zip(
        map("".join, product("ACGT", repeat=3)),
        "KNKNTTTTRSRSIIMIQHQHPPPPRRRRLLLLEDEDAAAAGGGGVVVV*Y*YSSSS*CWCLFLF",
        strict=True,
    )
)


@dataclass(frozen=True)
class Alphabet:
    """With k states, codes 0 to k-1 are the states, k is a gap, k+1 a missing cell, and the rest are `sets`."""

    name: str
    symbols: tuple[str, ...]
    sets: tuple[frozenset[int], ...] = ()
    set_symbols: tuple[str, ...] = ()  # letters for the first of the sets, such as R for A or G

    @property
    def n_states(self) -> int:
        return len(self.symbols)

    @property
    def gap(self) -> int:
        return self.n_states

    @property
    def missing(self) -> int:
        return self.n_states + 1

    @property
    def is_molecular(self) -> bool:
        """Whether a row is written as one run of letters."""
        return self.name in ("DNA", "RNA", "Protein")

    @cached_property
    def allowed(self) -> NDArray[np.bool_]:
        """For each code, the states that it allows; gaps and missing cells allow all."""
        table = np.eye(self.missing + 1 + len(self.sets), self.n_states, dtype=np.bool_)
        table[[self.gap, self.missing]] = True
        for code, states in enumerate(self.sets, start=self.missing + 1):
            table[code, list(states)] = True
        return table

    @cached_property
    def spellings(self) -> tuple[str, ...]:
        """How each code is written."""
        unnamed = self.sets[len(self.set_symbols) :]
        listed = ("(" + " ".join(self.symbols[state] for state in sorted(states)) + ")" for states in unnamed)
        width = 3 if self.name == "Codon" else 1
        return (*self.symbols, "-" * width, "?" * width, *self.set_symbols, *listed)

    def with_sets(self, sets: Iterable[frozenset[int]]) -> "Alphabet":
        """This alphabet with codes for more sets of states; the old codes keep their meaning."""
        several = (states for states in sets if len(states) > 1)
        return replace(self, sets=tuple(dict.fromkeys((*self.sets, *several))))

    @cached_property
    def _set_codes(self) -> dict[frozenset[int], int]:
        return {states: code for code, states in enumerate(self.sets, start=self.missing + 1)}

    def code_of(self, states: frozenset[int]) -> int:
        return min(states) if len(states) == 1 else self._set_codes[states]


def _molecular(name: str, symbols: str, ambiguities: dict[str, str]) -> Alphabet:
    sets = tuple(frozenset(map(symbols.index, states)) for states in ambiguities.values())
    return Alphabet(name, tuple(symbols), sets, tuple(ambiguities))


def standard(symbols: int | Sequence[str]) -> Alphabet:
    """Morphological characters with the given symbols, or with that many states."""
    if isinstance(symbols, int):
        symbols = STANDARD_SYMBOLS[:symbols] if symbols <= len(STANDARD_SYMBOLS) else natural_numbers(symbols).symbols
    return Alphabet("Standard", tuple(symbols))


def natural_numbers(n_states: int) -> Alphabet:
    if n_states > MAX_STATES:
        raise RevError(f"A character may have at most {MAX_STATES} states, not {n_states}.")
    return Alphabet("NaturalNumbers", tuple(map(str, range(n_states))))


_IUPAC = {"R": "AG", "Y": "CT", "K": "GT", "M": "AC", "S": "CG", "W": "AT"}
_IUPAC |= {"B": "CGT", "D": "AGT", "H": "ACT", "V": "ACG", "N": "ACGT"}
_AMINO_ACIDS = "ARNDCQEGHILKMFPSTWYV"

DNA = _molecular("DNA", "ACGT", _IUPAC)
RNA = replace(DNA, name="RNA", symbols=tuple("ACGU"))
PROTEIN = _molecular("Protein", _AMINO_ACIDS, {"B": "DN", "Z": "EQ", "J": "IL", "X": _AMINO_ACIDS})
CODON = Alphabet("Codon", tuple(codon for codon, amino_acid in GENETIC_CODE.items() if amino_acid != "*"))
BINARY = Alphabet("Restriction", ("0", "1"))


def alphabet_named(name: str, n_states: int) -> Alphabet:
    """The alphabet for a type of data; `n_states` counts only where the type leaves it open."""
    fixed = {"dna": DNA, "rna": RNA, "aa": PROTEIN, "protein": PROTEIN, "codon": CODON}
    fixed |= {"binary": BINARY, "restriction": BINARY}
    if name.lower() == "standard":
        return standard(n_states)
    if name.lower() == "naturalnumbers":
        return natural_numbers(n_states)
    if name.lower() not in fixed:
        raise RevError(
            f"'{name}' is no type of character. Use DNA, RNA, AA, Codon, Standard, NaturalNumbers or Restriction."
        )
    return fixed[name.lower()]
