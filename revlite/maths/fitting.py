"""The member of a family that leaves the probability `tail` below one value and as much above another."""

import math
from collections.abc import Callable

from revlite.jit.scalar import divide, log
from revlite.maths.special import betainc, betaincc, gammainccinv, gammaincinv, ndtri


def fit_normal(lower: float, upper: float, tail: float) -> tuple[float, float]:
    """The mean and standard deviation."""
    return (lower + upper) / 2, (lower - upper) / 2 / ndtri(tail)


def fit_lognormal(lower: float, upper: float, tail: float) -> tuple[float, float]:
    """The mean and standard deviation of the logarithm."""
    return fit_normal(log(lower), log(upper), tail)


def fit_gamma(lower: float, upper: float, tail: float) -> tuple[float, float]:
    """The shape, which alone sets the ratio of the two values, and the rate."""
    ln_ratio = log(lower) - log(upper)
    shape = _positive_root(lambda shape: log(gammaincinv(shape, tail)) - log(gammainccinv(shape, tail)) - ln_ratio)
    return shape, divide(gammainccinv(shape, tail), upper)


def fit_beta(lower: float, upper: float, tail: float) -> tuple[float, float]:
    """The two shapes. Each alpha has one beta that fits the lower tail, and the upper tail then picks the alpha."""

    def beta_for(alpha: float) -> float:
        return _positive_root(lambda beta: betainc(alpha, beta, lower) - tail)

    alpha = _positive_root(lambda alpha: tail - betaincc(alpha, beta_for(alpha), upper))
    return alpha, beta_for(alpha)


def _positive_root(rising: Callable[[float], float]) -> float:
    """Where a rising function crosses 0, or the nearer end of the range that is searched."""
    low, high = 1e-12, 1e15
    for _ in range(64):
        middle = math.sqrt(low * high)
        low, high = (low, middle) if rising(middle) >= 0 else (middle, high)
    return high
