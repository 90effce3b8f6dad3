"""The Mk model with state frequencies that vary among characters (Wright, Lloyd and Hillis 2016)."""

from itertools import combinations_with_replacement
from math import comb, inf

import numpy as np

from revlite.errors import RevError
from revlite.jit import IntMatrix, Vector, kernel
from revlite.jit.scalar import sqrt
from revlite.maths.discretise import beta_classes
from revlite.phylo.substitution.cubature import Cubature, solve
from revlite.phylo.substitution.matrix import RateArrays, finish, normalise
from revlite.phylo.substitution.mixture import MixtureArrays

MAX_CLASSES = 5000
EVEN = 1e12  # from this alpha on, the frequencies count as equal
MOST_NEGATIVE = 0.01  # a cubature with this much negative weight is no better than the shrunken lattice


def lattice(n_states: int, n_draws: int) -> IntMatrix:
    """Every way to share `n_draws` among the states."""
    if comb(n_draws + n_states - 1, n_draws) > MAX_CLASSES:
        raise RevError(f"{n_states} states would need more classes than the limit of {MAX_CLASSES:,}. Lower numCats.")
    draws = combinations_with_replacement(range(n_states), n_draws)
    return np.array([np.bincount(each, minlength=n_states) for each in draws])


@kernel
def two_states(alpha: float, zeros: Vector, out: MixtureArrays) -> MixtureArrays:
    """Equally probable classes, at the medians of a symmetric beta distribution."""
    beta_classes(alpha, alpha, True, zeros)
    for at in range(len(zeros)):
        # The upper classes mirror the lower, whose small frequencies keep their digits.
        low = zeros[min(at, len(zeros) - 1 - at)] if not EVEN < alpha <= inf else 0.5
        state = int(2 * at >= len(zeros))
        out.stationary[at, state], out.stationary[at, 1 - state], out.weight[at] = low, 1 - low, 1.0
    return _complete(out)


@kernel
def many_states(alpha: float, rule: Cubature, out: MixtureArrays) -> MixtureArrays:
    """A class for each point of the cubature, which is far more accurate than a shrunken lattice, if it is proper.

    As its negative weight grows, for a large alpha or many states, it gives way to the lattice without a jump.
    """
    _shrunken_lattice(alpha, rule.counts, out)
    solve(alpha, rule)
    negative = 0.0
    for weight in rule.weights:
        negative += (abs(weight) - weight) / 2
    share = 1 - (negative / MOST_NEGATIVE) ** 2
    for at in range(len(out.weight) if share > 0 else 0):
        out.weight[at] += share * (max(rule.weights[at], 0.0) - out.weight[at])
        for state in range(len(out.invariable)):
            out.stationary[at, state] += share * (rule.points[at, state] - out.stationary[at, state])
    return _complete(out)


@kernel
def _shrunken_lattice(alpha: float, counts: IntMatrix, out: MixtureArrays) -> None:
    """A class for each row of a `lattice`, with a Dirichlet-multinomial weight and shares drawn towards the centre.

    These two are chosen so that the frequencies have the Dirichlet's covariance and, if they can, its skewness.
    """
    states, draws = counts.shape[1], float(counts[0, 0])
    total = states * min(alpha, EVEN * EVEN)
    matching = _equally_skewed(total, draws)
    spread = sqrt(draws * (1 + matching) / ((draws + matching) * (1 + total)))
    for at in range(len(counts)):
        weight, drawn = 1.0, 0
        for state in range(states):
            out.stationary[at, state] = (1 - spread) / states + spread * counts[at, state] / draws
            for before in range(counts[at, state]):
                weight *= (matching / states + before) / (matching + drawn) * (drawn + 1) / (before + 1)
                drawn += 1
        out.weight[at] = weight


@kernel
def _equally_skewed(total: float, draws: float) -> float:
    """The concentration at which so many draws are as skewed as a Dirichlet of concentration `total`, by bisection."""
    low, high = 0.0, 1.0
    for _ in range(40):
        middle = (low + high) / 2
        trial = total / middle
        own, drawn, wanted = trial / (2 + trial), trial / (2 * draws + trial), total / (2 + total)
        if own * own - drawn * drawn < wanted * wanted * (1 - drawn * drawn):
            high = middle
        else:
            low = middle
    return min(total / high, EVEN)


@kernel
def _complete(out: MixtureArrays) -> MixtureArrays:
    normalise(out.weight)
    for at in range(len(out.weight)):
        out.rate[at] = 1.0
        for i in range(len(out.invariable)):
            out.root[at, i] = out.stationary[at, i]
            for j in range(len(out.invariable)):
                out.q[at, i, j] = out.stationary[at, j]
        finish(RateArrays(out.q[at], out.stationary[at]), 1.0)
    return out
