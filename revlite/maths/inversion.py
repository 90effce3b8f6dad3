"""Quantiles that have no formula, found from the distribution function."""

from collections.abc import Callable
from math import inf, isfinite

import numpy as np

from revlite.jit.scalar import sqrt
from revlite.maths.special import clip, ndtri, towards

Pair = Callable[..., tuple[float, float]]

ROUNDING = 1e-14  # a count's tail this close to the mass has reached it


def inverse(cdf: Callable[..., float], moments: Pair, support: Pair, whole: bool) -> Callable[..., float]:
    """The quantile kernel of `cdf(x, below, *parameters)`: the smallest value, `whole` or not, that reaches the mass.

    It starts from the normal approximation, strides out until the answer is bracketed, and then bisects.
    """
    slack = ROUNDING * whole

    def reached(x: float, mass: float, below: bool, parameters: tuple[float, ...]) -> bool:
        tail = cdf(x, below, *parameters)
        return tail >= mass * (1 - slack) if below else tail <= mass * (1 + slack)

    def quantile(mass: float, below: bool, *parameters: float) -> float:
        first, last = support(*parameters)
        if not 0 < mass < 1:
            return last if (mass >= 1) == below else first
        mean, variance = moments(*parameters)
        guess = clip(mean + sqrt(variance) * towards(below, ndtri(mass)), first, last)
        guess = guess if isfinite(guess) else 0.0
        low = high = np.rint(guess) if whole else guess
        stride = 1.0
        if reached(high, mass, below, parameters):
            low -= stride
            while low > -inf and reached(low, mass, below, parameters):
                low, high, stride = low - 2 * stride, low, 2 * stride
        else:
            high += stride
            while high < inf and not reached(high, mass, below, parameters):
                low, high, stride = high, high + 2 * stride, 2 * stride
        while True:
            middle = np.floor((low + high) / 2) if whole else (low + high) / 2
            if not low < middle < high:
                return high
            if reached(middle, mass, below, parameters):
                high = middle
            else:
                low = middle

    quantile.__annotations__ = cdf.__annotations__  # the compiler reads the parameters from these
    return quantile
