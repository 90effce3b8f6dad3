"""An alignment as the likelihood wants it: distinct columns with their counts, in the order of a tree's tips."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from revlite.errors import RevError
from revlite.jit import IntMatrix, Ints, Vector
from revlite.phylo.alignment import Alignment, Codes
from revlite.phylo.likelihood.coding import Coding, Flags
from revlite.phylo.taxa import Taxon, match_taxa


@dataclass(frozen=True, eq=False)
class Patterns:
    """The barred constant patterns are among `codes`, with weight 0."""

    allowed: Flags  # [code, state]
    codes: Codes  # [tip, pattern]
    weight: Vector
    of_site: Ints  # the pattern of each included character; -1 if the coding bars it
    coding: Coding
    masks: Flags  # [tip, mask]; there are none unless some patterns are barred
    mask_of_site: Ints
    constants: IntMatrix  # [mask]: its barred constant patterns

    def constant_states(self) -> Flags:
        """`[state, pattern]`: whether all cells allow the state."""
        shared = np.bitwise_and.reduce(np.packbits(self.allowed, axis=1)[self.codes], axis=0)
        return np.unpackbits(shared, axis=1, count=self.allowed.shape[1]).T.astype(np.bool_)

    def by_weight(self, block_size: int) -> "Patterns":
        """Sorted within each block, so that equal weights are neighbours."""
        order = np.lexsort((self.weight, np.arange(len(self.weight)) // block_size))
        places = np.append(np.argsort(order), -1)
        codes, weight = self.codes[:, order], self.weight[order]
        return replace(self, codes=codes, weight=weight, of_site=places[self.of_site], constants=places[self.constants])


def compress(
    data: Alignment, taxa: Sequence[Taxon], n_states: int, coding: Coding, ambiguous_as_gap: bool = False
) -> Patterns:
    cells = data.cells[match_taxa(taxa, "the tree", data.included_taxa, "the alignment")]
    allowed, scored, cells = _recode(data, taxa, cells, n_states, ambiguous_as_gap, coding.constant)
    kept = np.flatnonzero(~coding.bars(cells, allowed, scored))
    of_site, mask_of_site = np.full((2, cells.shape[1]), -1)
    columns = cells[:, kept]
    masks = np.zeros((len(taxa), 0), np.bool_)
    if coding.constant or coding.common:
        masks, mask_of_site[kept] = distinct_columns(scored[columns])
    constant_codes = [(allowed == row).all(axis=1).argmax() for row in np.eye(n_states)[list(coding.constant)]]
    constants = np.where(masks[:, :, None], np.array(constant_codes, np.uint16), np.uint16(scored.argmin()))
    codes, places = distinct_columns(np.hstack([columns, constants.reshape(len(taxa), -1)]))
    weight = np.bincount(places[: len(kept)], minlength=codes.shape[1]).astype(float)
    of_site[kept] = places[: len(kept)]
    constant_patterns = places[len(kept) :].reshape(constants.shape[1:])
    return Patterns(allowed, codes, weight, of_site, coding, masks, mask_of_site, constant_patterns)


def _recode(
    data: Alignment, taxa: Sequence[Taxon], cells: Codes, n_states: int, ambiguous_as_gap: bool, also: Sequence[int]
) -> tuple[Flags, Flags, Codes]:
    """Number the sets of states that occur, those of `also`, and the unscored cell. Says which codes are scored."""
    alphabet = data.alphabet
    if alphabet.n_states != n_states and alphabet.name not in ("Standard", "NaturalNumbers"):
        raise RevError(f"The rate matrix has {n_states} states, but {alphabet.name} data have {alphabet.n_states}.")
    used = np.zeros(len(alphabet.allowed), np.bool_)
    used[cells] = True
    unscored = alphabet.allowed.sum(axis=1) > (
        1 if ambiguous_as_gap else n_states - 1 if alphabet.is_molecular else np.inf
    )
    unscored[[alphabet.gap, alphabet.missing]] = True
    beyond = used & ~unscored & alphabet.allowed[:, n_states:].any(axis=1)
    if beyond.any():
        site, tip = np.argwhere(beyond[cells].T)[0]
        raise RevError(
            f"Character {data.included_characters[site] + 1} of '{taxa[tip].name}' is "
            f"{alphabet.spellings[cells[tip, site]]}, but the rate matrix has only {n_states} states."
        )
    # The last column tells an unscored cell from one that lists every state.
    table = np.zeros((len(used) + len(also), n_states + 1), np.bool_)
    table[: len(used), : min(n_states, alphabet.n_states)] = alphabet.allowed[:, :n_states]
    table[len(used) + np.arange(len(also)), list(also)] = True
    table[np.flatnonzero(unscored | ~used)] = True
    distinct, new_codes = distinct_columns(table.T)
    return distinct[:-1].T, ~distinct[-1], new_codes.astype(np.uint16)[cells]


def distinct_columns(matrix: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    """The distinct columns, sorted, and the place among them of each column."""
    rows = np.ascontiguousarray(matrix.T)
    whole = rows.view(f"V{rows.shape[1] * rows.itemsize}").ravel()
    _, firsts, places = np.unique(whole, return_index=True, return_inverse=True)
    return matrix[:, firsts], places
