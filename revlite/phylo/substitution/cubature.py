"""Points and weights on which every polynomial up to some degree has its mean under a symmetric Dirichlet.

There is a point for each way to share that many draws among the states. Ways that differ only in the order of the
states form an *orbit* and have one weight, so there are as many weights as symmetric polynomials to get right.
"""

from typing import NamedTuple

import numpy as np

from revlite.jit import IntMatrix, Ints, Matrix, Vector, kernel
from revlite.jit.scalar import divide
from revlite.phylo.substitution.matrix import normalise

MOST_ORBITS = 40  # the equations for more are too ill-conditioned


class Cubature(NamedTuple):
    counts: IntMatrix  # [point, state]
    orbit: Ints  # of each point
    exponents: IntMatrix  # the counts of one point of each orbit
    nodes: Vector  # for each count
    equations: Matrix  # with the right side as the last column
    points: Matrix
    weights: Vector


def blank_cubature(counts: IntMatrix) -> Cubature:
    """With too many orbits it has no equations, and `solve` gives NaN."""
    exponents, orbit = np.unique(np.sort(counts), axis=0, return_inverse=True)
    size = len(exponents) if len(exponents) <= MOST_ORBITS else 0
    shapes = counts.max() + 1, (size, size + 1), counts.shape, len(counts)
    return Cubature(counts, orbit.ravel(), exponents, *map(np.zeros, shapes))


@kernel
def solve(alpha: float, rule: Cubature) -> None:
    """A state's frequency is proportional to the node for its count. Some weights may come out negative."""
    _beta_nodes(alpha, rule.nodes)
    for at in range(len(rule.counts)):
        for state in range(rule.counts.shape[1]):
            rule.points[at, state] = rule.nodes[rule.counts[at, state]]
        normalise(rule.points[at])
    for row in range(len(rule.equations)):
        _fill_equation(alpha, rule, rule.exponents[row], rule.equations[row])
    _eliminate(rule.equations)
    for at in range(len(rule.counts)):
        rule.weights[at] = rule.equations[rule.orbit[at], -1] if len(rule.equations) else np.nan


@kernel
def _beta_nodes(alpha: float, nodes: Vector) -> None:
    """The nodes of Gauss's rule for Beta(alpha, alpha), by bisection on the signs of its orthogonal polynomials."""
    for rank in range(len(nodes)):
        low, high = 0.0, 1.0
        for _ in range(60):
            middle = (low + high) / 2
            ratio, below = 0.5 - middle, int(middle > 0.5)
            for degree in range(1, len(nodes)):
                step = degree * (degree + 2 * alpha - 2) / (2 * degree + 2 * alpha - 3) if degree > 1 else 1.0
                ratio = 0.5 - middle - divide(step / (2 * degree + 2 * alpha - 1) / 4, ratio)
                below += ratio < 0
            low, high = (low, middle) if below > rank else (middle, high)
        nodes[rank] = high


@kernel
def _fill_equation(alpha: float, rule: Cubature, exponents: Ints, equation: Vector) -> None:
    """The sum over each orbit of the product of the frequencies to these powers, in units of its true mean."""
    mean, degree = 1.0, 0
    for exponent in exponents:
        for before in range(exponent):
            mean *= (alpha + before) / (len(exponents) * alpha + degree)
            degree += 1
    for column in range(len(equation)):
        equation[column] = column == len(equation) - 1
    for at in range(len(rule.points)):
        product = 1.0
        for state in range(len(exponents)):
            product *= rule.points[at, state] ** exponents[state]
        equation[rule.orbit[at]] += divide(product, mean)


@kernel
def _eliminate(equations: Matrix) -> None:
    """Gauss and Jordan's method with pivoting, which leaves the solution in the last column."""
    size = len(equations)
    for step in range(size):
        best = step
        for row in range(step, size):
            best = row if abs(equations[row, step]) > abs(equations[best, step]) else best
        pivot = equations[best, step]
        for column in range(step, size + 1):
            scaled = divide(equations[best, column], pivot)
            equations[best, column] = equations[step, column]
            equations[step, column] = scaled
        for row in range(size):
            factor = equations[row, step] if row != step else 0.0
            for column in range(step, size + 1):
                equations[row, column] -= factor * equations[step, column]
