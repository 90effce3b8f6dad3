"""Alignments made from other alignments: rows and characters chosen, joined or recoded."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np
from numpy.typing import ArrayLike, NDArray

from revlite.errors import RevError
from revlite.phylo.alignment import Alignment, Codes
from revlite.phylo.alphabet import CODON, DNA, GENETIC_CODE, PROTEIN, RNA, Alphabet, alphabet_named, natural_numbers
from revlite.phylo.taxa import Taxon, match_taxa


def set_included(data: Alignment, positions: ArrayLike, included: bool) -> Alignment:
    """Include or exclude characters by their positions in the whole matrix, counted from 1."""
    wanted = np.atleast_1d(np.asarray(positions, dtype=np.int64))
    outside = wanted[(wanted < 1) | (wanted > len(data.included))]
    if outside.size:
        raise RevError(f"There is no character {outside[0]}: the alignment has characters 1 to {len(data.included)}.")
    flags = data.included.copy()
    flags[wanted - 1] = included
    return data.with_included(flags)


def at_codon_positions(data: Alignment, positions: ArrayLike) -> NDArray[np.bool_]:
    """Which characters of the whole matrix lie at the given positions of their codons."""
    if not np.isin(positions, (1, 2, 3)).all():
        raise RevError("A codon position is 1, 2 or 3.")
    return np.isin(np.arange(len(data.included)) % 3 + 1, positions)


def states_needed(data: Alignment) -> NDArray[np.int64]:
    """For each character of the whole matrix, its highest state plus 1; 0 if it is scored for no taxon."""
    alphabet = data.alphabet
    needed = (alphabet.n_states - alphabet.allowed[:, ::-1].argmax(axis=1)).astype(np.uint16)
    needed[[alphabet.gap, alphabet.missing]] = 0
    everything = data.with_included(np.ones_like(data.included))
    highest: NDArray[np.int64] = needed[everything.cells].max(axis=0, initial=0).astype(np.int64)
    return highest


def with_states(data: Alignment, n_states: int) -> Alignment:
    """Keep those of the included characters whose highest state is `n_states - 1`."""
    return data.with_included(data.included & (states_needed(data) == n_states))


def without_excluded_characters(data: Alignment) -> Alignment:
    codes = data.codes.compress(data.included, axis=1)
    return replace(data, codes=codes, included=data.included[data.included], character_sets={})


def without_taxa(data: Alignment, names: Sequence[str]) -> Alignment:
    gone = set(data.rows(names))
    rows = [row for row in range(len(data.taxa)) if row not in gone]
    taxa = tuple(data.taxa[row] for row in rows)
    return replace(data, taxa=taxa, codes=data.codes[rows], excluded_taxa=data.excluded_taxa.difference(names))


def with_missing_taxa(data: Alignment, taxa: Iterable[Taxon]) -> Alignment:
    """Add a row of missing cells for each taxon that has no row yet."""
    known = set(data.names)
    new = {taxon.name: taxon for taxon in taxa if taxon.name not in known}
    codes = np.pad(data.codes, ((0, len(new)), (0, 0)), constant_values=data.alphabet.missing)
    return replace(data, taxa=(*data.taxa, *new.values()), codes=codes)


def masked_like(data: Alignment, model: Alignment) -> Alignment:
    """The data with the gaps and missing cells of another alignment, whose included characters match its own."""
    rows = match_taxa(data.taxa, "the alignment", model.taxa, "the reference")
    if data.n_characters != model.n_characters:
        raise RevError(f"The alignment has {data.n_characters} characters, but the reference {model.n_characters}.")
    mask, codes = model.codes[rows][:, model.included], data.codes.copy()
    with_gaps = np.where(mask == model.alphabet.gap, data.alphabet.gap, codes[:, data.included])
    codes[:, data.included] = np.where(mask == model.alphabet.missing, data.alphabet.missing, with_gaps)
    return replace(data, codes=codes)


def _rows_for(data: Alignment, taxa: Sequence[Taxon]) -> Codes:
    """The rows of `taxa`, with missing cells for those that are absent or excluded."""
    padded = with_missing_taxa(without_taxa(data, list(data.excluded_taxa)), taxa)
    return padded.codes[padded.rows(taxon.name for taxon in taxa)]


def _merged_taxa(parts: Sequence[Alignment], merge: str | None) -> list[Taxon]:
    if merge is None:
        for number, part in enumerate(parts[1:], start=2):
            try:
                match_taxa(parts[0].included_taxa, "alignment 1", part.included_taxa, f"alignment {number}")
            except RevError as error:
                raise RevError(f'{error.message} Use merge="union" or "intersection" if that is intended.') from None
    taxa: dict[str, Taxon] = {}
    for part in parts:
        taxa |= {taxon.name: taxon for taxon in part.included_taxa if taxon.name not in taxa}
    names = [{taxon.name for taxon in part.included_taxa} for part in parts]
    kept = set.intersection(*names) if merge == "intersection" else taxa.keys()
    if not kept:
        raise RevError("The alignments have no taxon in common.")
    return [taxon for name, taxon in taxa.items() if name in kept]


def _code_table(sets: Sequence[frozenset[int]], source: Alphabet, target: Alphabet) -> tuple[Alphabet, Codes]:
    """`target` with codes for `sets`, and the new code of each code of `source`, which stands for `sets[code]`."""
    unscored = {source.gap: target.gap, source.missing: target.missing}
    target = target.with_sets(states for code, states in enumerate(sets) if code not in unscored)
    codes = [unscored[code] if code in unscored else target.code_of(states) for code, states in enumerate(sets)]
    return target, np.array(codes, dtype=np.uint16)


def _state_sets(alphabet: Alphabet) -> list[frozenset[int]]:
    return [frozenset(np.flatnonzero(allowed).tolist()) for allowed in alphabet.allowed]


def concatenate(parts: Sequence[Alignment], merge: str | None = None) -> Alignment:
    """Join alignments end to end, with rows matched by name. `merge` is "union" or "intersection" if they differ."""
    if not parts:
        raise RevError("There are no alignments to join.")
    taxa = _merged_taxa(parts, merge)
    alphabet = max((part.alphabet for part in parts), key=lambda alphabet: alphabet.n_states)
    blocks = []
    for part in parts:
        own = part.alphabet
        if own.name != alphabet.name:
            raise RevError(f"{own.name} and {alphabet.name} characters cannot be joined in one alignment.")
        if own.symbols != alphabet.symbols[: own.n_states]:
            raise RevError(f"The symbols {''.join(own.symbols)} and {''.join(alphabet.symbols)} do not agree.")
        alphabet, table = _code_table(_state_sets(own), own, alphabet)
        blocks.append(table[_rows_for(part, taxa)])
    included = np.concatenate([part.included for part in parts])
    return Alignment(tuple(taxa), alphabet, np.hstack(blocks), included)


def with_hidden_classes(data: Alignment, n_classes: int) -> Alignment:
    """Let observed state s of k stand for each of the states s, s + k, s + 2k and so on."""
    k = data.alphabet.n_states
    wider = natural_numbers(k * n_classes)
    sets = [frozenset(s + k * c for s in states for c in range(n_classes)) for states in _state_sets(data.alphabet)]
    alphabet, table = _code_table(sets, data.alphabet, wider)
    return replace(data, alphabet=alphabet, codes=table[data.codes])


def _combined(
    columns: Sequence[Codes], sources: Sequence[Alphabet], target: Alphabet, states: Sequence[int]
) -> tuple[Alphabet, Codes, NDArray[np.bool_]]:
    """Recode cells that are read together. `states` gives the new state, or -1, for each combination of old states.

    The flags that are returned mark the cells that allow no new state.
    """
    shape = [len(source.allowed) for source in sources]
    flat = np.ravel_multi_index(tuple(columns), shape)
    seen = np.flatnonzero(np.bincount(flat.ravel()))
    lookup = np.reshape(states, [source.n_states for source in sources])
    table, impossible = np.zeros(seen.max(initial=0) + 1, np.uint16), []
    for index in seen.tolist():
        cells = list(zip(sources, np.unravel_index(index, shape), strict=True))
        found = frozenset(lookup[np.ix_(*(source.allowed[code] for source, code in cells))].ravel().tolist()) - {-1}
        if all(code == source.gap for source, code in cells):
            table[index] = target.gap
        elif not found:
            impossible.append(index)
        elif len(found) == target.n_states:
            table[index] = target.missing
        else:
            target = target.with_sets([found])
            table[index] = target.code_of(found)
    return target, table[flat], np.isin(flat, impossible)


def combine(first: Alignment, second: Alignment) -> Alignment:
    """Characters whose states are pairs: with k states in `second`, the pair (a, b) is state a * k + b."""
    if first.n_characters != second.n_characters:
        raise RevError(
            f"Characters are combined in pairs, but there are {first.n_characters} and {second.n_characters}."
        )
    taxa = _merged_taxa([first, second], "union")
    pairs = natural_numbers(first.alphabet.n_states * second.alphabet.n_states)
    columns = [_rows_for(part, taxa)[:, part.included] for part in (first, second)]
    alphabet, codes, _ = _combined(columns, [first.alphabet, second.alphabet], pairs, range(pairs.n_states))
    return Alignment.from_codes(taxa, alphabet, codes)


def translate(data: Alignment, to: str) -> tuple[Alignment, int]:
    """Read the included nucleotides as DNA, RNA, codons or amino acids, or the included codons as amino acids.

    Stop codons become missing cells, and their number is returned too.
    """
    target = alphabet_named(to, 2)
    data = without_excluded_characters(data)
    if target.name == data.alphabet.name:
        return data, 0
    if data.alphabet.name == "Codon" and target == PROTEIN:
        columns, codons = [data.codes], CODON.symbols
    elif data.alphabet not in (DNA, RNA) or target not in (DNA, RNA, CODON, PROTEIN):
        raise RevError(f"{data.alphabet.name} characters cannot be translated to {target.name}.")
    elif target in (DNA, RNA):
        return replace(data, alphabet=target), 0
    elif data.n_characters % 3:
        raise RevError(f"The alignment has {data.n_characters} sites, which is no whole number of codons.")
    else:
        columns, codons = (
            [data.codes[:, start::3] for start in range(3)],
            tuple(map("".join, product("ACGT", repeat=3))),
        )
    numbers = {symbol: state for state, symbol in enumerate(target.symbols)}
    states = [numbers.get(codon if target == CODON else GENETIC_CODE[codon], -1) for codon in codons]
    alphabet, codes, stops = _combined(columns, [data.alphabet] * len(columns), target, states)
    codes[stops] = alphabet.missing
    return replace(data, alphabet=alphabet, codes=codes, included=np.ones(codes.shape[1], np.bool_)), int(stops.sum())
