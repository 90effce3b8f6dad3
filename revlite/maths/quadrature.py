"""Averages over a distribution, as weighted sums over its quantiles."""

import numpy as np

from revlite.jit import Vector

STEP, REACH = 1 / 400, 4.5
NEGLIGIBLE = 1e-11


def tail_masses() -> tuple[Vector, Vector]:
    """The tanh-sinh rule for one half of (0, 1): masses from 1/2 down to 1e-61, and weights that sum to 1/2."""
    t = np.arange(STEP / 2, REACH, STEP)
    masses = 1 / (1 + np.exp(np.pi * np.sinh(t)))
    return masses, STEP * np.pi * np.cosh(t) * masses * (1 - masses)


def average(values: Vector, weights: Vector) -> float:
    """The mean of values at rising quantiles. It is infinite, or NaN, if the outermost ones still matter."""
    kept = np.isfinite(values) | (weights > NEGLIGIBLE)  # far out, a quantile may be infinite through rounding alone
    with np.errstate(all="ignore"):
        terms = values[kept] * weights[kept]
        ends = terms[[0, -1]]
        diverging = ends[~(np.abs(ends) <= NEGLIGIBLE * np.abs(terms[np.isfinite(terms)]).sum())]
        return float(terms.sum() + (diverging * np.inf).sum())
