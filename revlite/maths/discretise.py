"""Equally probable classes that stand in for a gamma or beta distribution (Yang 1994, J. Mol. Evol. 39:306)."""

from math import inf, nan

from revlite.jit import Vector, kernel
from revlite.maths.special import ALMOST_ONE, TINY, betainc, betaincinv, gammainc, gammaincinv


@kernel
def gamma_classes(shape: float, rate: float, median: bool, out: Vector) -> None:
    """Fill `out` with the classes' means, or their medians scaled to the same mean; NaN for impossible parameters."""
    count = len(out)
    if not (0 < shape < inf and 0 < rate < inf):
        out.fill(nan)
        return
    share_before = 0.0
    for i in range(count):
        if median:
            out[i] = gammaincinv(shape, (i + 0.5) / count)
        else:
            share = gammainc(shape + 1, gammaincinv(shape, (i + 1) / count)) if i + 1 < count else 1.0
            out[i] = share - share_before
            share_before = share
    _scale_to_mean(out, shape / rate)


@kernel
def beta_classes(alpha: float, beta: float, median: bool, out: Vector) -> None:
    """As `gamma_classes`, for a beta distribution. The values stay strictly between 0 and 1."""
    count = len(out)
    if not (0 < alpha < inf and 0 < beta < inf):
        out.fill(nan)
        return
    mean = alpha / (alpha + beta)
    part_before = 0.0
    for i in range(count):
        if median:
            out[i] = betaincinv(alpha, beta, (i + 0.5) / count)
        else:
            part = _partial_beta_mean(alpha, beta, (i + 1) / count) if i + 1 < count else mean
            out[i] = part - part_before
            part_before = part
    _scale_to_mean(out, mean)
    for i in range(count):
        out[i] = min(max(out[i], TINY), ALMOST_ONE)


@kernel
def _partial_beta_mean(alpha: float, beta: float, mass: float) -> float:
    """The part of the mean that the lowest `mass` of the distribution contributes."""
    cut = betaincinv(alpha, beta, mass)
    if cut <= 0.5:
        return alpha / (alpha + beta) * betainc(alpha + 1, beta, cut)
    # Measured from 1, the result does not mind that the cut may have rounded to 1.
    return mass - beta / (alpha + beta) * (1 - betainc(beta + 1, alpha, 1 - cut))


@kernel
def _scale_to_mean(values: Vector, mean: float) -> None:
    total = 0.0
    for value in values:
        total += value
    if total == 0:  # all have underflowed, and the last outweighs the rest
        values[len(values) - 1] = total = 1.0
    for i in range(len(values)):
        values[i] = values[i] / total * mean * len(values)
