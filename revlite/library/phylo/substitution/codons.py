"""Codon models."""

from typing import Any

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import RealPos, Reals, Simplex
from revlite.graph.call import Call, value_of
from revlite.graph.node import Node
from revlite.language.declare import function
from revlite.library.phylo.substitution.reversible import FREQUENCIES, felsenstein, hasegawa_kishino_yano
from revlite.library.phylo.substitution.types import check_size, check_states, matrix_call
from revlite.phylo.substitution import codons, models
from revlite.phylo.substitution.matrix import RateMatrix

SIZE = 61
MUTATION = f"fnHKY(2, {FREQUENCIES})"


@function("fnF3x4", example=f"fnF3x4({FREQUENCIES}, simplex(4, 2, 1, 3), simplex(1, 4, 3, 2))[1]")
def frequencies_by_position(
    baseFrequencies1: Node[Simplex], baseFrequencies2: Node[Simplex], baseFrequencies3: Node[Simplex]
) -> Call[Simplex]:
    """The frequencies of the 61 sense codons, from those of the bases at each position."""
    positions = baseFrequencies1, baseFrequencies2, baseFrequencies3
    for frequencies in positions:
        check_size(frequencies, "baseFrequencies", 4)
    return Call(codons.codon_frequencies, *positions, codons.bases(), np.zeros(SIZE))


@function("fnF1x4", example=f"fnF1x4({FREQUENCIES})[1]")
def frequencies_by_base(baseFrequencies: Node[Simplex]) -> Call[Simplex]:
    """The frequencies of the 61 sense codons, from those of the bases."""
    return frequencies_by_position(baseFrequencies, baseFrequencies, baseFrequencies)


def _goldman_yang(omega: Any, kappa: Any, frequencies: Any) -> Call[RateMatrix]:
    check_size(frequencies, "codonFrequencies", SIZE)
    return matrix_call(codons.goldman_yang, SIZE, kappa, omega, frequencies, codons.changes())


@function("fnCodonGY94", example=f"fnCodonGY94(omega=0.3, kappa=2, codonFrequencies=fnF1x4({FREQUENCIES}))[1][2]")
def goldman_yang(omega: Node[RealPos], kappa: Node[RealPos], codonFrequencies: Node[Simplex]) -> Call[RateMatrix]:
    """Goldman and Yang's model: the new codon's frequency, times `kappa` for a transition and `omega` for dN/dS."""
    return _goldman_yang(omega, kappa, codonFrequencies)


@function("fnCodon", example=f"fnCodon(0.3, fnF1x4({FREQUENCIES}))[1][2]")
def without_kappa(omega: Node[RealPos], codonFrequencies: Node[Simplex]) -> Call[RateMatrix]:
    """`fnCodonGY94` with transitions as fast as transversions."""
    return _goldman_yang(omega, 1.0, codonFrequencies)


@function("fnCodonHKY", example=f"fnCodonHKY(0.3, 2, {FREQUENCIES})[1][2]")
def from_base_frequencies(
    omega: Node[RealPos], kappa: Node[RealPos], baseFrequencies: Node[Simplex]
) -> Call[RateMatrix]:
    """`fnCodonGY94` with the frequencies of `fnF1x4`."""
    return _goldman_yang(omega, kappa, frequencies_by_base(baseFrequencies))


def _check_reversible(submodel: Any) -> None:
    matrix = value_of(submodel)
    if np.isfinite(matrix.arrays.q).all() and not matrix.is_reversible:
        raise RevError("'submodel' must be a reversible model.")


def _triplets(submodel: Any) -> Call[RateMatrix]:
    check_states(submodel, "submodel", 4)
    _check_reversible(submodel)
    return matrix_call(codons.triplets, SIZE, submodel, codons.bases(), codons.changes())


def _with_omega(submodel: Any, omega: Node[float]) -> Call[RateMatrix]:
    return matrix_call(codons.with_omega, SIZE, submodel, omega, codons.amino_acids())


@function("fnX3", example=f"fnX3({MUTATION})[1][2]")
def triplets(submodel: Node[RateMatrix]) -> Call[RateMatrix]:
    """The neutral codon model in which each position changes by a reversible nucleotide model."""
    return _triplets(submodel)


@function("fndNdS", example=f"fndNdS(fnX3({MUTATION}), 0.3)[1][2]")
def with_omega(submodel: Node[RateMatrix], omega: Node[RealPos]) -> Call[RateMatrix]:
    """A reversible codon model with its changes of amino acid multiplied by `omega`."""
    check_states(submodel, "submodel", SIZE)
    _check_reversible(submodel)
    return _with_omega(submodel, omega)


@function("fnCodonMG94", example=f"fnCodonMG94(0.3, {FREQUENCIES})[1][2]")
def muse_gaut(omega: Node[RealPos], baseFrequencies: Node[Simplex]) -> Call[RateMatrix]:
    """Muse and Gaut's model: the new nucleotide's frequency, times `omega` if the amino acid changes."""
    return _with_omega(_triplets(felsenstein(baseFrequencies)), omega)


@function("fnCodonMG94K", example=f"fnCodonMG94K(2, 0.3, {FREQUENCIES})[1][2]")
def muse_gaut_kappa(kappa: Node[RealPos], omega: Node[RealPos], baseFrequencies: Node[Simplex]) -> Call[RateMatrix]:
    """`fnCodonMG94` with transitions `kappa` times as fast."""
    return _with_omega(_triplets(hasegawa_kishino_yano(kappa, baseFrequencies)), omega)


def _selected(submodel: Any, fitnesses: Node[Any], by_amino_acid: bool) -> Call[RateMatrix]:
    size = value_of(submodel).n_states
    kinds = codons.amino_acids() if by_amino_acid else np.arange(size)
    check_states(submodel, "submodel", len(kinds))
    check_size(fitnesses, "fitnesses", kinds.max() + 1)
    _check_reversible(submodel)
    return matrix_call(
        models.selected, size, submodel, fitnesses, kinds, codons.CHANGES_PER_CODON if size == SIZE else 1.0
    )


@function("fnMutSel", example=f"fnMutSel({MUTATION}, v(0.0, 1.0, -1.0, 0.5))")
def mutation_selection(submodel: Node[RateMatrix], fitnesses: Node[Reals]) -> Call[RateMatrix]:
    """Mutations by a reversible model, which fix by the scaled fitness, 2Ns, of each state."""
    return _selected(submodel, fitnesses, False)


@function("fnMutSelAA", example=f"fnMutSelAA(fnX3({MUTATION}), rnorm(20, 0, 1)).size()")
def amino_acid_selection(submodel: Node[RateMatrix], fitnesses: Node[Reals]) -> Call[RateMatrix]:
    """`fnMutSel` on a codon model, with a fitness for each amino acid."""
    return _selected(submodel, fitnesses, True)


@function("fnFMutSel", example=f"fnFMutSel({MUTATION}, rnorm(61, 0, 1), 0.3).size()")
def yang_nielsen(submodel: Node[RateMatrix], fitnesses: Node[Reals], omega: Node[RealPos]) -> Call[RateMatrix]:
    """Yang and Nielsen's model: a nucleotide model of mutation, a fitness for each codon, and dN/dS."""
    return _with_omega(_selected(_triplets(submodel), fitnesses, False), omega)


@function("fnFMutSel0", example=f"fnFMutSel0({MUTATION}, rnorm(20, 0, 1), 0.3).size()")
def yang_nielsen_amino_acids(
    submodel: Node[RateMatrix], fitnesses: Node[Reals], omega: Node[RealPos]
) -> Call[RateMatrix]:
    """`fnFMutSel` with a fitness for each amino acid."""
    return _with_omega(_selected(_triplets(submodel), fitnesses, True), omega)
