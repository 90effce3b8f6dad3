"""What is worked out once for each change of the rate matrices, so that exp(Qt) is cheap for every t.

A *basis* holds the matrices of all classes. If all are reversible, it has their eigenvalues and eigenvectors;
if not, the powers that the series needs.
"""

from typing import Any, NamedTuple

import numpy as np

from revlite.jit import Cube, Ints, Matrix, Vector, kernel
from revlite.jit.arrays import aligned
from revlite.jit.scalar import sqrt
from revlite.phylo.likelihood.eigen import symmetric_eigen
from revlite.phylo.likelihood.layout import Layout
from revlite.phylo.likelihood.series import TERMS, fastest_rate, fill_powers, new_powers
from revlite.phylo.substitution.mixture import MixtureArrays

RAREST = 1e-12  # a rarer state makes the eigenvectors inaccurate
FEW_RATES = 128  # entries of all matrices together, up to which Python is quick enough


class Bases(NamedTuple):
    q: Cube  # [basis and class][state][state]
    stationary: Matrix
    spectral: Ints  # for each basis
    spectra: Cube  # [basis and group][row][cell]: eigenvalues, then the columns of U, then those of its inverse
    powers: Cube  # [basis, class and term][state][state]
    jump_rate: Vector  # [basis and class]
    scratch: Cube


def new_bases(layout: Layout, count: int) -> Bases:
    states, matrices = layout.states, count * layout.classes
    shape = count * layout.groups, 2 * states + 1, layout.width
    return Bases(
        np.full((matrices, states, states), np.nan),
        np.zeros((matrices, states)),
        np.zeros(count, np.int64),
        aligned(shape),
        new_powers(matrices, states),
        np.zeros(matrices),
        aligned((5, states, states)),
    )


def is_simple(mixture: MixtureArrays) -> bool:
    """Whether Python can prepare these matrices at once, and they need no series."""
    return mixture.q.size <= FEW_RATES and all(map(_is_reversible, mixture.q, mixture.stationary))


@kernel
def prepare(basis: int, classes: int, lanes: int, bases: Bases) -> None:
    """Work out a basis from its `q` and `stationary`."""
    start, states = basis * classes, bases.q.shape[1]
    spectral = True
    for at in range(start, start + classes):
        spectral = spectral and (states == 2 or _is_reversible(bases.q[at], bases.stationary[at]))
    bases.spectral[basis] = spectral
    groups = len(bases.spectra) // len(bases.spectral)
    work, right, left, values = bases.scratch[0], bases.scratch[1], bases.scratch[2], bases.scratch[3, 0]
    for at in range(classes):
        q = bases.q[start + at]
        if not spectral:
            bases.jump_rate[start + at] = fill_powers(q, bases.powers, (start + at) * TERMS)
            continue
        if states == 2:
            _decompose_two_states(q, values, right, left)
        elif at == 0 or differ(q, 0, bases.q, (start + at - 1) * q.size, q.size):
            _decompose(q, bases.stationary[start + at], values, right, left, work, bases.scratch[4, 0])
        spectrum, lane = bases.spectra[basis * groups + at // lanes], at % lanes
        for k in range(states):
            spectrum[0, k * lanes + lane] = values[k]
            for i in range(states):
                spectrum[1 + k, i * lanes + lane] = right[k, i]
                spectrum[1 + states + i, k * lanes + lane] = left[k, i]


@kernel(inline=True)
def differ(first: Any, start: int, second: Any, other_start: int, count: int) -> bool:
    """Compares from flat places. NaN differs from everything."""
    differences = 0
    for at in range(count):
        differences += first.flat[start + at] != second.flat[other_start + at]
    return differences != 0


@kernel
def _is_reversible(q: Matrix, stationary: Vector) -> bool:
    for i in range(len(q)):
        if not stationary[i] > RAREST:
            return False
        for j in range(i):
            forth, back = stationary[i] * q[i, j], stationary[j] * q[j, i]
            if abs(forth - back) > 1e-13 * forth:
                return False
    return True


@kernel
def _decompose_two_states(q: Matrix, values: Vector, right: Matrix, left: Matrix) -> None:
    """Only the eigenvalue that is not 0 matters, as exp(Qt) - I is what is computed."""
    total = q[0, 1] + q[1, 0]
    values[0], values[1] = 0.0, -total
    right[0, 0] = right[0, 1] = left[0, 0] = left[0, 1] = 0.0
    right[1, 0], right[1, 1] = (q[0, 1] / total, -q[1, 0] / total) if total > 0 else (0.0, 0.0)
    left[1, 0], left[1, 1] = 1.0, -1.0


@kernel
def _decompose(
    q: Matrix, stationary: Vector, values: Vector, right: Matrix, left: Matrix, work: Matrix, spare: Vector
) -> None:
    """The rows of `right` and `left` become the eigenvectors of a reversible matrix."""
    size, scale = len(q), fastest_rate(q)
    for i in range(size):
        spare[i] = sqrt(stationary[i])
    for i in range(size):
        for j in range(i + 1):
            work[i, j] = work[j, i] = q[i, j] * spare[i] / (spare[j] * scale)
    symmetric_eigen(work, values, right, spare)
    largest = 0
    for i in range(size):
        largest = i if values[i] > values[largest] else largest
        values[i] = min(values[i], 0.0)
        spare[i] = sqrt(stationary[i])
    values[largest] = 0.0
    for k in range(size):
        values[k] *= scale
        for i in range(size):
            left[k, i] = right[k, i] * spare[i]
            right[k, i] /= spare[i]
