"""A matrix of discrete characters, one row to a taxon."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike, NDArray

from revlite.phylo.alphabet import Alphabet
from revlite.phylo.taxa import Taxon, position_of, positions

Codes = NDArray[np.uint16]


@dataclass(frozen=True, eq=False)
class Alignment:
    """`codes` holds every row and character, in the alphabet's codes; `cells` holds those that count."""

    taxa: tuple[Taxon, ...]
    alphabet: Alphabet
    codes: Codes
    included: NDArray[np.bool_]  # one for each character
    excluded_taxa: frozenset[str] = frozenset()
    character_sets: Mapping[str, NDArray[np.int64]] = field(default_factory=dict)
    file: str = ""

    @classmethod
    def from_codes(cls, taxa: Sequence[Taxon], alphabet: Alphabet, codes: ArrayLike, file: str = "") -> "Alignment":
        """An alignment with nothing excluded. A state is its own code, so simulated states may be passed."""
        matrix = np.ascontiguousarray(codes, dtype=np.uint16)
        return cls(tuple(taxa), alphabet, matrix, np.ones(matrix.shape[1], dtype=np.bool_), file=file)

    def __str__(self) -> str:
        shape = f"{len(self.taxa)} taxa and {len(self.included)} characters"
        left = f" ({len(self.included_taxa)} and {self.n_characters} are included)"
        origin = f", from '{Path(self.file).name}'" if self.file else ""
        is_whole = self.included.all() and not self.excluded_taxa
        return f"{self.alphabet.name} character matrix with {shape}{'' if is_whole else left}{origin}"

    @property
    def n_characters(self) -> int:
        """The number of included characters."""
        return int(self.included.sum())

    @property
    def included_characters(self) -> NDArray[np.int64]:
        return np.flatnonzero(self.included)

    @property
    def included_taxa(self) -> tuple[Taxon, ...]:
        return tuple(taxon for taxon in self.taxa if taxon.name not in self.excluded_taxa)

    @property
    def names(self) -> list[str]:
        return [taxon.name for taxon in self.taxa]

    @cached_property
    def cells(self) -> Codes:
        """The codes of the included taxa and characters."""
        rows = self.codes[self.rows(taxon.name for taxon in self.included_taxa)] if self.excluded_taxa else self.codes
        return rows if self.included.all() else rows.compress(self.included, axis=1)

    @cached_property
    def _rows(self) -> dict[str, int]:
        return positions(self.taxa)

    def row(self, name: str) -> int:
        return position_of(name, self._rows, "the alignment")

    def rows(self, names: Iterable[str]) -> list[int]:
        return [self.row(name) for name in names]

    def with_included(self, included: NDArray[np.bool_]) -> "Alignment":
        return replace(self, included=included)

    def spell(self, codes: Codes, separator: str = "") -> str:
        """A row of codes as text."""
        return separator.join(np.array(self.alphabet.spellings, dtype=object)[codes].tolist())
