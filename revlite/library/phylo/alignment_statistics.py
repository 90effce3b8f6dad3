"""Statistics of an alignment's included taxa and characters."""

import math

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import Bool, MatrixReal, Natural, Naturals, Probability, Real, RealPos, Simplex, String
from revlite.jit import Vector
from revlite.language.declare import function, method
from revlite.library.phylo.examples import DATA
from revlite.phylo import statistics
from revlite.phylo.alignment import Alignment
from revlite.phylo.characters import at_codon_positions
from revlite.phylo.statistics import block_lengths, differences_of_pairs, gc_contents, invariant_sites
from revlite.phylo.taxa import Taxon


@method("getEmpiricalBaseFrequencies", example=DATA + "data.getEmpiricalBaseFrequencies()")
def empirical_frequencies(data: Alignment) -> Simplex:
    """The share of each state among the cells that hold just one."""
    return statistics.state_frequencies(data)


@method("computeStateFrequencies", example=DATA + "data.computeStateFrequencies()")
def frequencies_by_taxon(data: Alignment) -> MatrixReal:
    """The state frequencies of each taxon, one to a row."""
    return statistics.state_frequencies_by_taxon(data)


@method("computeMultinomialProfileLikelihood", example=DATA + "data.computeMultinomialProfileLikelihood()")
def multinomial_likelihood(data: Alignment) -> Real:
    """The highest log-likelihood that any model of independent sites can reach."""
    return statistics.multinomial_likelihood(data)


@method("percentageMissing", example=DATA + 'data.percentageMissing("d")')
def percentage_missing(data: Alignment, name: String | Taxon) -> Probability:
    """The share, from 0 to 1, of a taxon's cells that are missing or gaps."""
    codes = data.codes[data.row(str(name)), data.included]
    return int(statistics.is_unscored(data, codes).sum()) / max(len(codes), 1)


@method("isSequenceMissing", example=DATA + 'data.isSequenceMissing("d")')
def is_sequence_missing(data: Alignment, name: String | Taxon) -> Bool:
    """Whether all of a taxon's cells are missing or gaps."""
    return percentage_missing(data, name) == 1


@method("numTaxaMissingSequence", example=DATA + "data.numTaxaMissingSequence(0.1)")
def num_taxa_missing_sequence(data: Alignment, x: Probability) -> Natural:
    """The number of taxa in which less than the share `x` of the cells is missing, as RevBayes counts it."""
    return sum(percentage_missing(data, taxon) < x for taxon in data.included_taxa)


@method("getNumInvariantSites", example=DATA + "data.getNumInvariantSites(excludeAmbiguous=TRUE)")
def num_invariant_sites(data: Alignment, excludeAmbiguous: Bool = False) -> Natural:
    """The number of sites whose cells are all alike. `excludeAmbiguous` looks only at cells that hold one state."""
    return int(invariant_sites(data, excludeAmbiguous).sum())


@method("getInvariantSiteIndices", example=DATA + "data.getInvariantSiteIndices()")
def invariant_site_indices(data: Alignment, excludeAmbiguous: Bool = False) -> Naturals:
    """The positions of the invariant sites in the whole matrix."""
    return np.compress(invariant_sites(data, excludeAmbiguous), data.included_characters + 1)


@method("numInvariableBlocks", example=DATA + "data.numInvariableBlocks()")
def num_invariable_blocks(data: Alignment, excludeAmbiguous: Bool = False) -> Natural:
    """The number of runs of invariant sites."""
    return len(block_lengths(invariant_sites(data, excludeAmbiguous)))


@method("maxInvariableBlockLength", example=DATA + "data.maxInvariableBlockLength()")
def max_invariable_block(data: Alignment, excludeAmbiguous: Bool = False) -> Natural:
    """The length of the longest run of invariant sites."""
    return int(block_lengths(invariant_sites(data, excludeAmbiguous)).max(initial=0))


@method("maxVariableBlockLength", example=DATA + "data.maxVariableBlockLength()")
def max_variable_block(data: Alignment, excludeAmbiguous: Bool = False) -> Natural:
    """The length of the longest run of variable sites."""
    return int(block_lengths(~invariant_sites(data, excludeAmbiguous)).max(initial=0))


@method("getPairwiseDifference", example=DATA + "data.getPairwiseDifference()")
def pairwise_differences(data: Alignment, excludeAmbiguous: Bool = False) -> MatrixReal:
    """For each pair of taxa, the number of sites at which their cells have no state in common."""
    return statistics.pairwise_differences(data, excludeAmbiguous)


@method("maxPairwiseDifference", example=DATA + "data.maxPairwiseDifference()")
def max_pairwise_difference(data: Alignment, excludeAmbiguous: Bool = False) -> Natural:
    """The most sites at which any two taxa differ."""
    return int(differences_of_pairs(data, excludeAmbiguous).max())


@method("minPairwiseDifference", example=DATA + "data.minPairwiseDifference()")
def min_pairwise_difference(data: Alignment, excludeAmbiguous: Bool = False) -> Natural:
    """The fewest sites at which any two taxa differ."""
    return int(differences_of_pairs(data, excludeAmbiguous).min())


def _variance(values: Vector) -> float:
    return float(np.var(values, ddof=1)) if len(values) > 1 else math.nan


def _at_position(data: Alignment, position: int) -> Alignment:
    return data.with_included(data.included & at_codon_positions(data, position))


@method("meanGcContent", example=DATA + "data.meanGcContent()")
def mean_gc(data: Alignment, excludeAmbiguous: Bool = False) -> Probability:
    """The mean over taxa of the share of G and C. `excludeAmbiguous` counts only cells that hold one base."""
    return float(gc_contents(data, excludeAmbiguous).mean())


@method("minGcContent", example=DATA + "data.minGcContent()")
def min_gc(data: Alignment, excludeAmbiguous: Bool = False) -> Probability:
    """The lowest share of G and C in any taxon."""
    return float(gc_contents(data, excludeAmbiguous).min())


@method("maxGcContent", example=DATA + "data.maxGcContent()")
def max_gc(data: Alignment, excludeAmbiguous: Bool = False) -> Probability:
    """The highest share of G and C in any taxon."""
    return float(gc_contents(data, excludeAmbiguous).max())


@method("varGcContent", example=DATA + "data.varGcContent()")
def var_gc(data: Alignment, excludeAmbiguous: Bool = False) -> RealPos:
    """The sample variance among taxa of the share of G and C."""
    return _variance(gc_contents(data, excludeAmbiguous))


@method("meanGcContentByCodonPosition", example=DATA + "data.meanGcContentByCodonPosition(3)")
def mean_gc_at(data: Alignment, index: Natural, excludeAmbiguous: Bool = False) -> Probability:
    """The mean over taxa of the share of G and C at one codon position."""
    return mean_gc(_at_position(data, index), excludeAmbiguous)


@method("varGcContentByCodonPosition", example=DATA + "data.varGcContentByCodonPosition(3)")
def var_gc_at(data: Alignment, index: Natural, excludeAmbiguous: Bool = False) -> RealPos:
    """The sample variance among taxa of the share of G and C at one codon position."""
    return var_gc(_at_position(data, index), excludeAmbiguous)


def _per_site(total: float, data: Alignment) -> float:
    if not data.n_characters:
        raise RevError("The alignment has no included characters.")
    return total / data.n_characters


@function("fnSegregatingSites", example=DATA + "fnSegregatingSites(data)")
def segregating_sites(data: Alignment, excludeAmbiguous: Bool = False) -> Natural:
    """The number of sites that vary."""
    return statistics.segregating_sites(data, excludeAmbiguous)


@function("fnWattersonsTheta", example=DATA + "fnWattersonsTheta(data)")
def wattersons_theta(data: Alignment, perSite: Bool = True, excludeAmbiguous: Bool = False) -> RealPos:
    """Watterson's estimate of theta, from the number of sites that vary."""
    theta = statistics.wattersons_theta(data, excludeAmbiguous)
    return _per_site(theta, data) if perSite else theta


@function("fnTajimasPi", example=DATA + "fnTajimasPi(data)")
def tajimas_pi(data: Alignment, perSite: Bool = True, excludeAmbiguous: Bool = False) -> RealPos:
    """The mean difference between two sequences."""
    diversity = float(differences_of_pairs(data, excludeAmbiguous).mean())
    return _per_site(diversity, data) if perSite else diversity


@function("fnTajimasD", example=DATA + "fnTajimasD(data)")
def tajimas_d(data: Alignment, excludeAmbiguous: Bool = False) -> Real:
    """Tajima's D: the standardised difference between pi and Watterson's theta."""
    return statistics.tajimas_d(data, excludeAmbiguous)
