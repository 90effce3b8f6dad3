"""Looking at alignments."""

from dataclasses import dataclass
from pathlib import Path

from revlite.errors import RevError, nearest
from revlite.graph.annotations import Bool, Natural, Naturals, String
from revlite.graph.call import element_at
from revlite.graph.types import Type
from revlite.language.declare import action, method
from revlite.language.workspace import Workspace
from revlite.library.phylo.examples import DATA, TRAITS
from revlite.phylo import characters
from revlite.phylo.alignment import Alignment, Codes
from revlite.phylo.taxa import Taxon


@dataclass(frozen=True, eq=False)
class TaxonData:
    """One row of an alignment."""

    data: Alignment
    row: int

    @property
    def codes(self) -> Codes:
        return self.data.codes[self.row]  # type: ignore[no-any-return]

    def __str__(self) -> str:
        separator = "" if all(len(symbol) == 1 for symbol in self.data.alphabet.symbols) else " "
        return f"{self.data.taxa[self.row]}:\n{self.data.spell(self.codes, separator)}"


Type("AbstractDiscreteTaxonData", holds=TaxonData)


@method("[]", "getTaxon", example=DATA + "data[2]")
def row_of(data: Alignment, index: Natural | String) -> TaxonData:
    """One taxon's characters, the excluded ones too."""
    return TaxonData(data, data.row(index) if isinstance(index, str) else element_at(range(len(data.taxa)), index))


@method("[]", example=DATA + "data[2][6]")
def cell_of(row: TaxonData, index: Natural) -> String:
    """One cell, as it is written."""
    return str(row.data.alphabet.spellings[element_at(row.codes, index)])


@method("nchar", "size", example=DATA + "data[2].nchar()")
def row_size(row: TaxonData) -> Natural:
    """The number of cells."""
    return len(row.codes)


@action("show", example=DATA + "data.show()")
def show(workspace: Workspace, data: Alignment) -> None:
    """Prints the whole matrix."""
    for taxon, codes in zip(data.taxa, data.codes, strict=True):
        workspace.sink.out(f"{taxon}\n   {data.spell(codes, ' ')}")


@method("ntaxa", "size", example=DATA + "data.ntaxa()")
def ntaxa(data: Alignment) -> Natural:
    """The number of rows, the excluded ones too."""
    return len(data.taxa)


@method("nchar", example=DATA + "data.nchar()")
def nchar(data: Alignment) -> Natural:
    """The number of included characters."""
    return data.n_characters


@method("taxa", example=DATA + "data.taxa()")
def taxa(data: Alignment) -> list[Taxon]:
    """The taxa, in the order of the rows."""
    return list(data.taxa)


@method("names", example=DATA + "data.names()")
def names(data: Alignment) -> list[String]:
    """The names of the taxa, in the order of the rows."""
    return data.names


@method("taxonIndex", example=DATA + 'data.taxonIndex("c")')
def taxon_index(data: Alignment, name: String | Taxon) -> Natural:
    """The number of a taxon's row."""
    return data.row(str(name)) + 1


@method("chartype", example=DATA + "data.chartype()")
def chartype(data: Alignment) -> String:
    """The type of the characters: DNA, RNA, Protein, Codon, Standard, NaturalNumbers or Restriction."""
    return data.alphabet.name


@method("filename", example=DATA + "data.filename()")
def filename(data: Alignment) -> String:
    """The name of the file that the alignment was read from."""
    return Path(data.file).name


@method("isHomologous", example=DATA + "data.isHomologous()")
def is_homologous(data: Alignment) -> Bool:
    """Whether the rows are aligned. They always are, since the readers refuse rows of unequal length."""
    return True


@method("getStateDescriptions", example=TRAITS + "data.getStateDescriptions()")
def get_state_descriptions(data: Alignment) -> list[String]:
    """The symbols of the states."""
    return list(data.alphabet.symbols)


@method("isResolved", example=DATA + "data.isResolved(4, 4)")
def is_resolved(data: Alignment, taxonIndex: Natural, charIndex: Natural) -> Bool:
    """Whether a cell holds one state, and is not ambiguous, missing or a gap."""
    return bool(element_at(element_at(data.codes, taxonIndex), charIndex) < data.alphabet.n_states)


@method("getIncludedCharacterIndices", example=DATA + "data.getIncludedCharacterIndices()")
def get_included_character_indices(data: Alignment) -> Naturals:
    """The positions of the included characters in the whole matrix."""
    return data.included_characters + 1


@method(
    "getCharacterSet",
    example='write("#NEXUS begin data; dimensions nchar=3; matrix a 010 b 011; end;", filename="traits.nex")\n'
    'write("begin sets; charset head = 1-2; end;", filename="traits.nex", append=TRUE)\n'
    'data <- readDiscreteCharacterData("traits.nex")\n'
    'data.excludeCharacter(data.getCharacterSet("head"))',
)
def get_character_set(data: Alignment, name: String) -> Naturals:
    """The positions of the characters in a CHARSET of the NEXUS file."""
    if name not in data.character_sets:
        raise RevError(f"The alignment has no character set '{name}'.{nearest(name, data.character_sets)}")
    return data.character_sets[name] + 1


@method("maxStates", example=TRAITS + "data.maxStates()")
def max_states(data: Alignment) -> Natural:
    """The most states that any included character needs."""
    return int(characters.states_needed(data).max(where=data.included, initial=0))
