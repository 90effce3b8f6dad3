"""Classes of sites, each with a rate matrix, a rate and a weight: all that the likelihood knows of a model."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from revlite.errors import RevError
from revlite.jit import Cube, Matrix, Vector, kernel
from revlite.jit.scalar import divide
from revlite.phylo.substitution.matrix import RateStack

MAX_ENTRIES = 50_000_000


class MixtureArrays(NamedTuple):
    """`q` and `stationary` have an entry for each class; where branches differ, for each class of each branch.

    `invariable[i]` is the chance that a site stays in state i everywhere. It and `weight` add up to 1.
    """

    q: Cube
    stationary: Matrix
    root: Matrix
    rate: Vector
    weight: Vector
    invariable: Vector


@dataclass(frozen=True, eq=False)
class SiteMixture:
    arrays: MixtureArrays

    def with_arrays(self, arrays: MixtureArrays) -> "SiteMixture":
        return SiteMixture(arrays)

    @property
    def n_states(self) -> int:
        return len(self.arrays.invariable)

    @property
    def n_classes(self) -> int:
        return len(self.arrays.rate)

    def __str__(self) -> str:
        return f"SiteMixtureModel with {self.n_classes} classes of {self.n_states} states"


def blank_mixture(n_states: int, n_classes: int, n_branches: int = 1) -> MixtureArrays:
    """Arrays for a kernel to fill."""
    count = n_classes * n_branches
    if count * n_states**2 > MAX_ENTRIES:
        raise RevError(f"{count} matrices of {n_states} states are too many: the limit is {MAX_ENTRIES:,} rates.")
    shapes = (count, n_states, n_states), (count, n_states), (n_classes, n_states), (n_classes,), (n_classes,)
    return MixtureArrays._make(np.zeros(shape) for shape in (*shapes, (n_states,)))


@kernel
def _put_matrix(q: Cube, stationary: Matrix, source: int, out: MixtureArrays, target: int) -> None:
    for i in range(q.shape[1]):
        out.stationary[target, i] = stationary[source, i]
        for j in range(q.shape[1]):
            out.q[target, i, j] = q[source, i, j]


@kernel
def of_matrices(matrices: RateStack, weights: Vector, root: Vector, out: MixtureArrays) -> MixtureArrays:
    """A class for each of `weights`: one class with a matrix for each branch, if there are more matrices.

    An empty `root` stands for each matrix's stationary frequencies.
    """
    for matrix in range(len(out.q)):
        _put_matrix(matrices.q, matrices.stationary, matrix, out, matrix)
    for at in range(len(out.rate)):
        out.rate[at], out.weight[at] = 1.0, weights[at]
        for i in range(len(out.invariable)):
            out.root[at, i] = root[i] if len(root) else matrices.stationary[at, i]
    return out


@kernel
def with_rates(model: MixtureArrays, rates: Vector, weights: Vector, p_inv: float, out: MixtureArrays) -> MixtureArrays:
    """Cross the classes with `rates`, and let a share `p_inv` of sites be invariable while the others speed up."""
    count, states = len(rates), len(out.invariable)
    for matrix in range(len(out.q)):
        _put_matrix(model.q, model.stationary, matrix // count, out, matrix)
    for i in range(states):
        out.invariable[i] = model.invariable[i]
    for old in range(len(model.rate)):
        for i in range(states):
            out.invariable[i] += p_inv * model.weight[old] * model.root[old, i]
        for at in range(count):
            new = old * count + at
            out.rate[new] = divide(model.rate[old] * rates[at], 1 - p_inv) if p_inv != 1 else 0.0
            out.weight[new] = model.weight[old] * weights[at] * (1 - p_inv)
            for i in range(states):
                out.root[new, i] = model.root[old, i]
    return out


@kernel
def joined(first: MixtureArrays, second: MixtureArrays, shares: Vector, at: int, out: MixtureArrays) -> MixtureArrays:
    """The classes of both. The second is part `at` of `shares`; the first, part 0 or else all parts before."""
    _put_classes(first, shares[0] if at == 1 else 1.0, out, 0)
    _put_classes(second, shares[at], out, len(first.rate))
    return out


@kernel
def _put_classes(model: MixtureArrays, share: float, out: MixtureArrays, start: int) -> None:
    for i in range(len(out.invariable)):
        out.invariable[i] = (out.invariable[i] if start else 0.0) + share * model.invariable[i]
    for at in range(len(model.rate)):
        _put_matrix(model.q, model.stationary, at, out, start + at)
        out.rate[start + at], out.weight[start + at] = model.rate[at], share * model.weight[at]
        for i in range(len(out.invariable)):
            out.root[start + at, i] = model.root[at, i]
