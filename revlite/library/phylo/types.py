"""The Rev types of taxa, alignments and trees."""

from collections.abc import Iterable
from typing import Annotated, TypeAlias

from revlite.graph.annotations import Natural, Probability, String
from revlite.graph.types import Type
from revlite.language.signature import Also
from revlite.phylo.alignment import Alignment
from revlite.phylo.taxa import Clade, Taxon
from revlite.phylo.traces.trace import TreeTrace
from revlite.phylo.tree import Tree


class _TaxonType(Type):
    """A vector of names will do for one of taxa: scripts pass `data.names()` to tree priors."""

    def admits(self, value: object) -> bool:
        return isinstance(value, Taxon | str)


TAXON = _TaxonType("Taxon", holds=Taxon, cast=lambda value: Taxon(value) if isinstance(value, str) else value)
CLADE = Type("Clade", holds=Clade)
ALIGNMENT = Type("AbstractHomologousDiscreteCharacterData", holds=Alignment)
TREE = Type("Tree", holds=Tree)
TIME_TREE = Type("TimeTree", TREE, admits=lambda tree: tree.clock)
BRANCH_LENGTH_TREE = Type("BranchLengthTree", TREE, admits=lambda tree: not tree.clock)
TREE_TRACE = Type("TraceTree", holds=TreeTrace)

TimeTree: TypeAlias = Annotated[Tree, TIME_TREE]
BranchLengthTree: TypeAlias = Annotated[Tree, BRANCH_LENGTH_TREE]
EitherTree: TypeAlias = TimeTree | BranchLengthTree  # a result that takes the type of its value

Taxa: TypeAlias = String | Taxon | list[String] | list[Taxon]
FileName: TypeAlias = Annotated[String, Also("file")]
Burnin: TypeAlias = Natural | Probability  # a number of samples, or a share of them


def as_taxa(given: Taxa | Iterable[str | Taxon]) -> list[Taxon]:
    listed = [given] if isinstance(given, str | Taxon) else given
    return [Taxon(each) if isinstance(each, str) else each for each in listed]


def names_of(given: Taxa) -> list[str]:
    return [taxon.name for taxon in as_taxa(given)]
