"""Models of the 61 sense codons, which change one nucleotide at a time, three times in a unit of time."""

import functools

import numpy as np

from revlite.jit import IntMatrix, Ints, Vector, kernel
from revlite.phylo.alphabet import CODON, DNA, GENETIC_CODE, PROTEIN
from revlite.phylo.substitution.matrix import RateArrays, finish, normalise

CHANGES_PER_CODON = 3.0
OLD, NEW, OLD_BASE, NEW_BASE, IS_REPLACEMENT = range(5)


@functools.cache
def bases() -> IntMatrix:
    """`[codon, position]`."""
    return np.array([list(map(DNA.symbols.index, codon)) for codon in CODON.symbols])


@functools.cache
def amino_acids() -> Ints:
    return np.array([PROTEIN.symbols.index(GENETIC_CODE[codon]) for codon in CODON.symbols])


@functools.cache
def changes() -> IntMatrix:
    """A row for each pair of codons that differ at one position."""
    differs = bases()[:, None] != bases()
    old, new, position = np.nonzero(differs & (differs.sum(axis=2, keepdims=True) == 1))
    is_replacement = amino_acids()[old] != amino_acids()[new]
    return np.column_stack([old, new, bases()[old, position], bases()[new, position], is_replacement])


@kernel
def codon_frequencies(first: Vector, second: Vector, third: Vector, bases: IntMatrix, out: Vector) -> Vector:
    for codon in range(len(out)):
        out[codon] = first[bases[codon, 0]] * second[bases[codon, 1]] * third[bases[codon, 2]]
    normalise(out)
    return out


@kernel
def goldman_yang(kappa: float, omega: float, frequencies: Vector, changes: IntMatrix, out: RateArrays) -> RateArrays:
    for codon in range(len(frequencies)):
        out.stationary[codon] = frequencies[codon]
    for at in range(len(changes)):
        is_transition = abs(changes[at, OLD_BASE] - changes[at, NEW_BASE]) == 2
        factor = (kappa if is_transition else 1.0) * (omega if changes[at, IS_REPLACEMENT] else 1.0)
        out.q[changes[at, OLD], changes[at, NEW]] = factor * frequencies[changes[at, NEW]]
    return finish(out, CHANGES_PER_CODON)


@kernel
def triplets(base: RateArrays, bases: IntMatrix, changes: IntMatrix, out: RateArrays) -> RateArrays:
    """Each position changes by a reversible nucleotide model, but never into a stop codon."""
    codon_frequencies(base.stationary, base.stationary, base.stationary, bases, out.stationary)
    for at in range(len(changes)):
        out.q[changes[at, OLD], changes[at, NEW]] = base.q[changes[at, OLD_BASE], changes[at, NEW_BASE]]
    return finish(out, CHANGES_PER_CODON)


@kernel
def with_omega(neutral: RateArrays, omega: float, amino_acids: Ints, out: RateArrays) -> RateArrays:
    for i in range(len(amino_acids)):
        out.stationary[i] = neutral.stationary[i]
        for j in range(len(amino_acids)):
            out.q[i, j] = neutral.q[i, j] * (omega if amino_acids[i] != amino_acids[j] else 1.0)
    return finish(out, CHANGES_PER_CODON)
