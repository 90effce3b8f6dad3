"""Choosing, joining and recoding the parts of alignments."""

from dataclasses import replace
from typing import Annotated, Literal, TypeAlias

import numpy as np

from revlite.graph.annotations import IntegerPos, Natural, Naturals, Probability, String
from revlite.language.declare import function, method, update
from revlite.language.signature import Also
from revlite.language.workspace import Workspace
from revlite.library.phylo.examples import DATA, TRAITS
from revlite.library.phylo.types import Taxa, as_taxa, names_of
from revlite.phylo import characters
from revlite.phylo.alignment import Alignment
from revlite.phylo.statistics import is_unscored
from revlite.phylo.taxa import Taxon, replace_taxon

Merge: TypeAlias = Literal["union", "intersection"]


@update("excludeCharacter", example=DATA + "data.excludeCharacter(1:3)")
def exclude_character(data: Alignment, pos: Natural | Naturals) -> Alignment:
    """Leaves out characters, by their positions in the whole matrix."""
    return characters.set_included(data, pos, False)


@update("includeCharacter", example=DATA + "data.excludeAll(); data.includeCharacter(1:3)")
def include_character(data: Alignment, pos: Natural | Naturals) -> Alignment:
    """Takes excluded characters back in, by their positions in the whole matrix."""
    return characters.set_included(data, pos, True)


@update("excludeAll", example=DATA + "data.excludeAll()")
def exclude_all(data: Alignment) -> Alignment:
    """Leaves out every character."""
    return data.with_included(np.zeros_like(data.included))


@update("includeAll", example=DATA + "data.includeAll()")
def include_all(data: Alignment) -> Alignment:
    """Takes every character back in."""
    return data.with_included(np.ones_like(data.included))


@update("excludeMissingSites", example=DATA + "data.excludeMissingSites()")
def exclude_missing_sites(data: Alignment) -> Alignment:
    """Leaves out the characters that are missing or a gap in any taxon."""
    return data.with_included(data.included & ~is_unscored(data, include_all(data).cells).any(axis=0))


@update("removeExcludedCharacters", example=DATA + "data.excludeCharacter(1); data.removeExcludedCharacters()")
def remove_excluded_characters(data: Alignment) -> Alignment:
    """Deletes the excluded characters, so that the others are numbered afresh."""
    return characters.without_excluded_characters(data)


@update("setCodonPartition", example=DATA + "data.setCodonPartition(v(1, 2))")
def set_codon_partition(data: Alignment, positions: Natural | Naturals) -> Alignment:
    """Includes just the characters at the given codon positions."""
    return data.with_included(characters.at_codon_positions(data, positions))


@update("setNumStatesPartition", example=TRAITS + "data.setNumStatesPartition(2)")
def set_num_states_partition(data: Alignment, states: Natural) -> Alignment:
    """Keeps the characters that need that many states: those whose highest state is one less."""
    return characters.with_states(data, states)


@method("getNumStatesVector", "setNumStatesVector", example=TRAITS + "data.getNumStatesVector()[2]")
def get_num_states_vector(data: Alignment) -> list[Alignment]:
    """For each number of states from 1 up, the alignment of the characters that need that many."""
    return [characters.with_states(data, states + 1) for states in range(data.alphabet.n_states)]


@update("excludeTaxa", example=DATA + 'data.excludeTaxa("d")')
def exclude_taxa(data: Alignment, taxa: Annotated[Taxa, Also("taxon")]) -> Alignment:
    """Leaves taxa out of likelihoods, statistics and files, until `includeTaxa`."""
    data.rows(names_of(taxa))
    return replace(data, excluded_taxa=data.excluded_taxa.union(names_of(taxa)))


@update("includeTaxa", example=DATA + 'data.excludeTaxa("d"); data.includeTaxa("d")')
def include_taxa(workspace: Workspace, data: Alignment, names: Taxa) -> Alignment:
    """Takes excluded taxa back in. Names that have no row are reported, and passed over."""
    if unknown := sorted(set(names_of(names)).difference(data.names)):
        others = f" and {len(unknown) - 1} more" if len(unknown) > 1 else ""
        workspace.sink.note(f"Note: the alignment has no row to include for '{unknown[0]}'{others}.")
    return replace(data, excluded_taxa=data.excluded_taxa.difference(names_of(names)))


@update("removeTaxa", example=DATA + 'data.removeTaxa(v("a", "d"))')
def remove_taxa(data: Alignment, names: Taxa) -> Alignment:
    """Deletes rows."""
    return characters.without_taxa(data, names_of(names))


@update("addMissingTaxa", example=DATA + 'data.addMissingTaxa(v("a", "fossil"))')
def add_missing_taxa(data: Alignment, taxon: Taxa) -> Alignment:
    """Adds a row of missing cells for each taxon that has no row."""
    return characters.with_missing_taxa(data, as_taxa(taxon))


@update("setTaxonObject", example=DATA + 'data.setTaxonObject("a", taxon("ant", age=2.0))')
def set_taxon_object(data: Alignment, current: String, new: Taxon) -> Alignment:
    """Gives a row to another taxon."""
    excluded = frozenset(new.name if name == current else name for name in data.excluded_taxa)
    return replace(data, taxa=replace_taxon(data.taxa, data.row(current), new), excluded_taxa=excluded)


@update("setTaxonName", example=DATA + 'data.setTaxonName("a", "ant")')
def set_taxon_name(data: Alignment, current: String, new: String) -> Alignment:
    """Renames a taxon."""
    return set_taxon_object(data, current, replace(data.taxa[data.row(current)], name=new))


@update("applyMissingSitesMask", example=DATA + "other <- data; data.applyMissingSitesMask(other)")
def apply_missing_sites_mask(data: Alignment, ref: Alignment) -> Alignment:
    """Makes cells missing, or gaps, wherever they are so in another alignment of the same taxa and length."""
    return characters.masked_like(data, ref)


@update(
    "replaceRandomSitesByMissingData", "removeRandomSites", example=DATA + "data.replaceRandomSitesByMissingData(0.2)"
)
def replace_random_sites(workspace: Workspace, data: Alignment, fraction: Probability) -> Alignment:
    """Makes each cell missing with the given probability."""
    codes = data.codes.copy()
    codes[workspace.rng.random(codes.shape) < fraction] = data.alphabet.missing
    return replace(data, codes=codes)


@method("translateCharacters", example=DATA + 'data.translateCharacters("AA")[1]')
def translate_characters(workspace: Workspace, data: Alignment, type: String) -> Alignment:
    """The included nucleotides as "Codon" or "AA" characters under the standard genetic code, or as "DNA" or "RNA"."""
    translated, stops = characters.translate(data, type)
    if stops:
        workspace.sink.note(
            f"Warning: {stops} cells are stop codons in the standard genetic code, and count as missing."
        )
    return translated


@method("expandCharacters", example=TRAITS + "data.expandCharacters(2)")
def expand_characters(data: Alignment, factor: IntegerPos) -> Alignment:
    """The characters with hidden classes: of k states, state s stands for s, s + k, s + 2k and so on."""
    return characters.with_hidden_classes(data, factor)


@function("combineCharacter", example=TRAITS + "combineCharacter(data, data)")
def combine_character(a: Alignment, b: Alignment) -> Alignment:
    """Characters whose states are pairs: with k states in `b`, the pair (i, j) is state i * k + j."""
    return characters.combine(a, b)


@function("concatenate", example=DATA + "concatenate(data, data)")
def concatenate(a: Alignment, b: Alignment, *more: Alignment, merge: Merge | None = None) -> Alignment:
    """Joins alignments end to end, with rows matched by name.

    If their taxa differ, `merge` keeps those that are in any of them ("union") or in all ("intersection").
    """
    return characters.concatenate([a, b, *more], merge)


@function("concatenate", example=DATA + "concatenate([data, data])")
def concatenate_vector(x: list[Alignment], merge: Merge | None = None) -> Alignment:
    """Joins a vector of alignments end to end."""
    return characters.concatenate(x, merge)
