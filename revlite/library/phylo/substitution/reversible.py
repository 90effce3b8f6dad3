"""Reversible models of nucleotides, amino acids and any other states."""

from typing import Annotated, Any

import numpy as np

from revlite.graph.annotations import Natural, Probability, RealPos, Simplex
from revlite.graph.call import Call, Stack, value_of
from revlite.graph.node import Node
from revlite.language.declare import function
from revlite.language.signature import Also
from revlite.library.phylo.substitution.types import check_size, matrix_call
from revlite.phylo.substitution import models
from revlite.phylo.substitution.amino_acids import empirical_model
from revlite.phylo.substitution.matrix import RateArrays, RateMatrix, blank

FREQUENCIES = "simplex(3, 2, 2, 3)"
EQUAL = np.full(4, 0.25)


def reversible(exchange: Any, frequencies: Any, pattern: Any = None, mean_rate: float = 1.0) -> Call[RateMatrix]:
    size = len(value_of(frequencies))
    pattern = np.arange(size * (size - 1) // 2) if pattern is None else np.array(pattern)
    return matrix_call(models.reversible, size, exchange, pattern, frequencies, mean_rate)


def _nucleotides(exchange: Any, frequencies: Any, pattern: list[int]) -> Call[RateMatrix]:
    """The pattern is for AC, AG, AT, CG, CT and GT."""
    check_size(frequencies, "baseFrequencies", 4)
    return reversible(exchange, frequencies, pattern)


@function("fnJC", example="fnJC(4)")
def jukes_cantor(num_states: Natural) -> RateMatrix:
    """Equal rates between all states: Jukes and Cantor's model for 4, and Lewis's Mk model for any number."""
    if num_states == 1:  # scripts that split characters by their number of states begin there
        return RateMatrix(RateArrays(np.zeros((1, 1)), np.ones(1)))
    out = blank(num_states)
    out.q[:], out.stationary[:] = 1 / (num_states - 1), 1 / num_states
    np.fill_diagonal(out.q, -1)
    return RateMatrix(out)


@function("fnF81", example=f"fnF81({FREQUENCIES})")
def felsenstein(baseFrequencies: Node[Simplex]) -> Call[RateMatrix]:
    """Each rate is proportional to the frequency of the new state. Any number of states."""
    size = len(baseFrequencies.value)
    return reversible(np.zeros(0), baseFrequencies, np.full(size * (size - 1) // 2, -1))


@function("fnHKY", example=f"fnHKY(kappa=4, baseFrequencies={FREQUENCIES})")
def hasegawa_kishino_yano(kappa: Node[RealPos], baseFrequencies: Node[Simplex]) -> Call[RateMatrix]:
    """Unequal frequencies of A, C, G and T, and transitions `kappa` times as fast as transversions."""
    return _with_transitions(kappa, baseFrequencies)


def _with_transitions(kappa: Any, frequencies: Any) -> Call[RateMatrix]:
    return _nucleotides(kappa, frequencies, [-1, 0, -1, -1, 0, -1])


@function("fnK80", "fnKimura80", example="fnK80(4)")
def kimura_two(kappa: Node[RealPos]) -> Call[RateMatrix]:
    """Equal frequencies, and transitions `kappa` times as fast as transversions."""
    return _with_transitions(kappa, EQUAL)


@function("fnT92", example="fnT92(kappa=4, gc=0.4)")
def tamura(kappa: Node[RealPos], gc: Node[Probability]) -> Call[RateMatrix]:
    """HKY in which C and G each have half of the GC content, and A and T half of the rest."""
    return _with_transitions(kappa, Call(models.frequencies_of_gc, gc, np.zeros(4)))


@function("fnK81", "fnKimura81", example="fnK81(4, 0.5)")
def kimura_three(
    kappa1: Node[RealPos], kappa2: Node[RealPos], baseFrequencies: Node[Simplex] | None = None
) -> Call[RateMatrix]:
    """`kappa1` is the relative rate of transitions, `kappa2` that of A-T and C-G. Frequencies default to equal."""
    return _nucleotides(Stack(kappa1, kappa2), baseFrequencies or EQUAL, [-1, 0, 1, 1, 0, -1])


@function("fnTrN", "fnTamuraNei", example=f"fnTrN(3, 7, {FREQUENCIES})")
def tamura_nei(
    kappa1: Node[RealPos], kappa2: Node[RealPos], baseFrequencies: Node[Simplex] | None = None
) -> Call[RateMatrix]:
    """`kappa1` is the relative rate of A-G, and `kappa2` that of C-T. Frequencies default to equal."""
    return _nucleotides(Stack(kappa1, kappa2), baseFrequencies or EQUAL, [-1, 0, -1, -1, 1, -1])


@function("fnTIM", example=f"fnTIM(simplex(2, 9, 1, 12), {FREQUENCIES})")
def transition_model(exchangeRates: Node[Simplex], baseFrequencies: Node[Simplex]) -> Call[RateMatrix]:
    """Four exchangeabilities: AC and GT, AG, AT and CG, CT."""
    check_size(exchangeRates, "exchangeRates", 4)
    return _nucleotides(exchangeRates, baseFrequencies, [0, 1, 2, 2, 3, 0])


@function("fnTVM", example=f"fnTVM(simplex(5, 20, 3, 2, 1), {FREQUENCIES})")
def transversion_model(exchangeRates: Node[Simplex], baseFrequencies: Node[Simplex]) -> Call[RateMatrix]:
    """Five exchangeabilities: AC, AG and CT, AT, CG, GT."""
    check_size(exchangeRates, "exchangeRates", 5)
    return _nucleotides(exchangeRates, baseFrequencies, [0, 1, 2, 3, 1, 4])


@function("fnGTR", example=f"fnGTR(simplex(1, 4, 1, 1, 4, 1), {FREQUENCIES})")
def general_time_reversible(exchangeRates: Node[Simplex], baseFrequencies: Node[Simplex]) -> Call[RateMatrix]:
    """The general reversible model. The exchangeabilities are the upper triangle by rows: AC, AG, AT, CG, CT, GT."""
    size = len(baseFrequencies.value)
    check_size(exchangeRates, "exchangeRates", size * (size - 1) // 2)
    return reversible(exchangeRates, baseFrequencies)


def _empirical(name: str, origin: str) -> Any:
    def model(aaFrequencies: Annotated[Node[Simplex], Also("baseFrequencies")] | None = None) -> Call[RateMatrix]:
        exchange, frequencies = empirical_model(name)
        check_size(aaFrequencies or frequencies, "aaFrequencies", len(frequencies))
        return reversible(exchange, aaFrequencies or frequencies)

    doc = f"The amino-acid model {origin}.\n\nIt has its published frequencies, unless others are given."
    return function(f"fn{name}", example=f"fn{name}().getStationaryFrequencies()", doc=doc)(model)


blosum = _empirical("Blosum62", "from the BLOSUM62 scores of Henikoff and Henikoff (1992)")
chloroplast = _empirical("CpRev", "of Adachi et al. (2000), for chloroplasts")
dayhoff = _empirical("Dayhoff", "of Dayhoff, Schwartz and Orcutt (1978)")
jones = _empirical("Jones", "of Jones, Taylor and Thornton (1992)")
le_gascuel = _empirical("LG", "of Le and Gascuel (2008)")
mammal = _empirical("MtMam", "of Cao et al. (1998), for the mitochondria of mammals")
vertebrate = _empirical("MtRev", "of Adachi and Hasegawa (1996), for the mitochondria of vertebrates")
retrovirus = _empirical("RtRev", "of Dimmic et al. (2002), for retroviruses")
variable_time = _empirical("VT", "of Mueller and Vingron (2000)")
whelan_goldman = _empirical("WAG", "of Whelan and Goldman (2001)")
