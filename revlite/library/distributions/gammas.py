"""Waiting times: the exponential and gamma families and their kin."""

from math import inf

import numpy as np

from revlite.graph.annotations import Real, RealPos
from revlite.jit import Rng
from revlite.jit.scalar import divide, exp, expm1, log, log1p
from revlite.library.distributions.declare import family, parameter
from revlite.maths.special import LN_2, TINY, gammainc, gammaincc, gammainccinv, gammaincinv, ln_gamma, xlogy


@family(
    "dnExponential dnExp",
    example="x ~ dnExponential(10); pexp(0.3, scale=0.1)",
    needs="lambda > 0",
    support=lambda rate, offset: (offset, inf),
    moments=lambda rate, offset: (offset + 1 / rate, 1 / rate / rate),
    reference=lambda stats, rate, offset: stats.expon(offset, 1 / rate),
    test_points=[(1, 0), (250, 0), (0.1, -3)],
)
class Exponential:
    """The wait for an event that happens at a constant rate."""

    lambda_: RealPos = parameter("The rate: one over the mean wait.", default=1.0, alias="rate", reciprocal="scale")
    offset: Real = parameter("The least value.", default=0.0)

    @staticmethod
    def ln_density(x: float, rate: float, offset: float) -> float:
        return log(rate) - rate * (x - offset) if x >= offset and rate > 0 else -inf

    @staticmethod
    def cdf(x: float, below: bool, rate: float, offset: float) -> float:
        events = rate * max(x - offset, 0.0)
        return -expm1(-events) if below else exp(-events)

    @staticmethod
    def quantile(mass: float, below: bool, rate: float, offset: float) -> float:
        return offset - divide(log1p(-mass) if below else log(mass), rate)

    @staticmethod
    def draw(rng: Rng, rate: float, offset: float) -> float:
        return offset + rng.standard_exponential() / rate


@family(
    "dnGamma",
    example="x ~ dnGamma(shape=2, rate=4); qgamma(0.95, shape=2, scale=0.25)",
    needs="shape > 0, rate > 0",
    support=lambda shape, rate: (0.0, inf),
    moments=lambda shape, rate: (shape / rate, shape / rate / rate),
    reference=lambda stats, shape, rate: stats.gamma(shape, scale=1 / rate),
    test_points=[(1, 1), (0.2, 3), (2.5, 0.1), (500, 250)],
)
class Gamma:
    """The sum of `shape` exponential waits. Its mean is shape / rate, or shape * scale."""

    shape: RealPos = parameter("Up to 1 the density falls from 0; beyond, it has a peak, and grows more symmetric.")
    rate: RealPos = parameter("Larger rates give smaller values.", reciprocal="scale")

    @staticmethod
    def ln_constant(shape: float, rate: float) -> float:
        return shape * log(rate) - ln_gamma(shape)

    @staticmethod
    def ln_density(x: float, shape: float, rate: float, ln_constant: float) -> float:
        if not (0 <= x < inf and shape > 0 and rate > 0):
            return -inf
        return ln_constant + xlogy(shape - 1, x) - rate * x

    @staticmethod
    def cdf(x: float, below: bool, shape: float, rate: float) -> float:
        events = rate * max(x, 0.0)
        return gammainc(shape, events) if below else gammaincc(shape, events)

    @staticmethod
    def quantile(mass: float, below: bool, shape: float, rate: float) -> float:
        return divide(gammaincinv(shape, mass) if below else gammainccinv(shape, mass), rate)

    @staticmethod
    def draw(rng: Rng, shape: float, rate: float) -> float:
        return np.maximum(rng.standard_gamma(shape) / rate, TINY)  # type: ignore[no-any-return]


gamma_density, gamma_cdf, gamma_quantile, gamma_draw = Gamma.ln_density, Gamma.cdf, Gamma.quantile, Gamma.draw


@family(
    "dnChisq",
    example="x ~ dnChisq(3); pchisq(7.81, 3, lowerTail=FALSE)",
    needs="df > 0",
    support=lambda df: (0.0, inf),
    moments=lambda df: (df, 2 * df),
    reference=lambda stats, df: stats.chi2(df),
    test_points=[(1,), (2,), (30,)],
)
class Chisq:
    """The chi-square distribution: that of a sum of `df` squared standard normal values."""

    df: RealPos = parameter("The degrees of freedom.")

    @staticmethod
    def ln_constant(df: float) -> float:
        return -df / 2 * LN_2 - ln_gamma(df / 2)

    @staticmethod
    def ln_density(x: float, df: float, ln_constant: float) -> float:
        return gamma_density(x, df / 2, 0.5, ln_constant)

    @staticmethod
    def cdf(x: float, below: bool, df: float) -> float:
        return gamma_cdf(x, below, df / 2, 0.5)

    @staticmethod
    def quantile(mass: float, below: bool, df: float) -> float:
        return gamma_quantile(mass, below, df / 2, 0.5)

    @staticmethod
    def draw(rng: Rng, df: float) -> float:
        return gamma_draw(rng, df / 2, 0.5)


def inverse_gamma_moments(shape: float, rate: float) -> tuple[float, float]:
    mean = 1 / rate / (shape - 1) if shape > 1 else inf
    return mean, mean * mean / (shape - 2) if shape > 2 else inf


@family(
    "dnInverseGamma",
    example="variance ~ dnInverseGamma(3, 2)",
    needs="shape > 0, rate > 0",
    support=lambda shape, rate: (0.0, inf),
    moments=inverse_gamma_moments,
    reference=lambda stats, shape, rate: stats.invgamma(shape, scale=1 / rate),
    test_points=[(0.5, 1), (1.5, 0.1), (6, 2)],
)
class InverseGamma:
    """One over a gamma value, a classic prior for a variance. Its mean is 1 / (rate (shape - 1))."""

    shape: RealPos = parameter("Larger shapes give thinner tails.")
    rate: RealPos = parameter("One over the scale: the density has the factor exp(-1 / (rate x)).")

    @staticmethod
    def ln_constant(shape: float, rate: float) -> float:
        return -shape * log(rate) - ln_gamma(shape)

    @staticmethod
    def ln_density(x: float, shape: float, rate: float, ln_constant: float) -> float:
        if not (x > 0 and shape > 0 and rate > 0):
            return -inf
        return ln_constant - (shape + 1) * log(x) - 1 / rate / x

    @staticmethod
    def cdf(x: float, below: bool, shape: float, rate: float) -> float:
        return gamma_cdf(divide(1, rate * x) if x > 0 else inf, not below, shape, 1.0)

    @staticmethod
    def quantile(mass: float, below: bool, shape: float, rate: float) -> float:
        return divide(1, rate * gamma_quantile(mass, not below, shape, 1.0))

    @staticmethod
    def draw(rng: Rng, shape: float, rate: float) -> float:
        return 1 / rate / gamma_draw(rng, shape, 1.0)
