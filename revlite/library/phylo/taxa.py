"""Taxa and clades."""

import math
from dataclasses import replace
from typing import Annotated

from revlite.errors import RevError
from revlite.graph.annotations import Bool, Natural, RealPos, String
from revlite.graph.call import element_at
from revlite.language.declare import function, method, procedure, update
from revlite.language.signature import Also
from revlite.language.workspace import Workspace
from revlite.library.general.tables import Separator
from revlite.library.phylo.types import FileName, as_taxa
from revlite.phylo.formats.taxon_table import read_taxa
from revlite.phylo.taxa import Clade, Taxon

FOSSIL = 'fossil = taxon("Ursavus", min=11.6, max=23.0)\n'
PAIR = 'pair = clade("owl", "crow", age=2.5, name="birds")\n'


@function("taxon", example='taxon("Ursus_arctos"); taxon("Ursavus", min=11.6, max=23.0)')
def taxon(
    taxonName: Annotated[String, Also("name")],
    speciesName: String = "",
    age: Annotated[RealPos, Also("min")] = 0.0,
    max: RealPos | None = None,
) -> Taxon:
    """A named tip. A fossil has an `age`, or one that lies between `min` and `max`."""
    return Taxon(taxonName, species=speciesName).aged(age, age if max is None else max)


@procedure(
    "readTaxonData",
    example='write("taxon,min_age,max_age\\nbear,0,0\\nUrsavus,11.6,23", filename="taxa.csv")\n'
    'readTaxonData("taxa.csv")',
)
def read_taxon_data(workspace: Workspace, filename: FileName, separator: Separator = "") -> list[Taxon]:
    """Reads a table of taxa, and sorts them by name.

    The columns are `taxon`, then `age` or `min_age` and `max_age`, and if wanted `species`, `status` and `count`.
    """
    return read_taxa(workspace.path(filename), separator)


@method("getName", example=FOSSIL + "fossil.getName()")
def get_name(taxon: Taxon) -> String:
    """The taxon's name."""
    return taxon.name


@method("getSpeciesName", example=FOSSIL + "fossil.getSpeciesName()")
def get_species_name(taxon: Taxon) -> String:
    """The taxon's species, or else its name."""
    return taxon.species or taxon.name


@method("getMinAge", "getAge", example=FOSSIL + "fossil.getMinAge()")
def get_min_age(taxon: Taxon) -> RealPos:
    """The youngest age that the taxon may have."""
    return taxon.min_age


@method("getMaxAge", example=FOSSIL + "fossil.getMaxAge()")
def get_max_age(taxon: Taxon) -> RealPos:
    """The oldest age that the taxon may have."""
    return taxon.max_age


@update("setMinAge", example=FOSSIL + "fossil.setMinAge(15)")
def set_min_age(taxon: Taxon, a: RealPos) -> Taxon:
    """Sets the youngest age that the taxon may have."""
    return taxon.aged(a, taxon.max_age)


@update("setMaxAge", example=FOSSIL + "fossil.setMaxAge(20)")
def set_max_age(taxon: Taxon, a: RealPos) -> Taxon:
    """Sets the oldest age that the taxon may have."""
    return taxon.aged(taxon.min_age, a)


@function("clade", example='pair = clade("owl", "crow"); clade(pair, v("kite", "wren"))')
def clade(
    *members: Annotated[String | Taxon | Clade | list[String] | list[Taxon] | list[Clade], Also("taxa")],
    age: RealPos | None = None,
    name: String = "",
    missing: Natural = 0,
    negative: Bool = False,
    optional_match: Bool = False,
) -> Clade:
    """A set of taxa, given by names, taxa and other clades.

    As a constraint, a `negative` clade is forbidden, and one with `optional_match` is met by any of the clades that
    it is made of. `missing` counts its species that were not sampled.
    """
    parts = [part for member in members for part in (member if isinstance(member, list) else [member])]
    found = [taxon for part in parts for taxon in (part.taxa if isinstance(part, Clade) else as_taxa(part))]
    if not found:
        raise RevError("A clade needs at least one taxon.")
    options = tuple(part for part in parts if isinstance(part, Clade) and optional_match)
    if optional_match and len(options) < len(parts):
        raise RevError("With optional_match=TRUE, all that a clade is made of must be clades.")
    by_name = {taxon.name: taxon for taxon in found}
    return Clade(tuple(by_name[name] for name in sorted(by_name)), age, missing, name, negative, options)


@method("size", example=PAIR + "pair.size()")
def clade_size(clade: Clade) -> Natural:
    """The number of taxa."""
    return len(clade.taxa)


@method("getTaxon", example=PAIR + "pair.getTaxon(1)")
def get_taxon(clade: Clade, node: Natural) -> Taxon:
    """One of the taxa, in the order of their names."""
    return element_at(clade.taxa, node)  # type: ignore[no-any-return]


@method("getTaxonName", example=PAIR + "pair.getTaxonName(1)")
def get_taxon_name(clade: Clade, node: Natural) -> String:
    """The name of one of the taxa, in the order of their names."""
    return get_taxon(clade, node).name


@method("getAge", example=PAIR + "pair.getAge()")
def get_clade_age(clade: Clade) -> RealPos:
    """The age that the clade was given; NaN if none."""
    return math.nan if clade.age is None else clade.age


@method("getCladeName", example=PAIR + "pair.getCladeName()")
def get_clade_name(clade: Clade) -> String:
    """The name that the clade was given."""
    return clade.name


@method("getNumberOfTaxaMissing", example=PAIR + "pair.getNumberOfTaxaMissing()")
def get_missing(clade: Clade) -> Natural:
    """How many of the clade's species were not sampled."""
    return clade.missing


@update("setAge", example=PAIR + "pair.setAge(3)")
def set_clade_age(clade: Clade, a: RealPos) -> Clade:
    """Gives the clade an age."""
    return replace(clade, age=a)


@update("setCladeName", example=PAIR + 'pair.setCladeName("Aves")')
def set_clade_name(clade: Clade, x: String) -> Clade:
    """Gives the clade a name."""
    return replace(clade, name=x)


@update("setNumberOfTaxaMissing", example=PAIR + "pair.setNumberOfTaxaMissing(4)")
def set_missing(clade: Clade, n: Natural) -> Clade:
    """Sets how many of the clade's species were not sampled."""
    return replace(clade, missing=n)
