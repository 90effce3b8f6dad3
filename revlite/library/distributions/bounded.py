"""Families between two bounds."""

from math import inf, pi

import numpy as np

from revlite.graph.annotations import Probability, Real, RealPos
from revlite.jit import Rng
from revlite.jit.scalar import divide, exp, log, log1p, sqrt
from revlite.library.distributions.declare import family, parameter
from revlite.maths.special import (
    ALMOST_ONE,
    TINY,
    betainc,
    betaincc,
    betainccinv,
    betaincinv,
    clip,
    ln_beta,
    ln_normal,
    ln_normal_mass,
    ln_sum,
    log_ndtr,
    ndtri_exp,
    normal_tail,
    towards,
    xlog1py,
    xlogy,
)


@family(
    "dnUniform dnUnif",
    spellings="Uniform",
    example="age ~ dnUniform(5, 15); runif(3, 0, 1)",
    needs="lower < upper",
    support=lambda lower, upper: (lower, upper),
    moments=lambda lower, upper: ((lower + upper) / 2, (upper - lower) * (upper - lower) / 12),
    reference=lambda stats, lower, upper: stats.uniform(lower, upper - lower),
    test_points=[(0, 1), (-2, 6)],
)
class Uniform:
    """Every value between two bounds is equally likely."""

    lower: Real = parameter("The least value.", alias="min")
    upper: Real = parameter("The greatest value.", alias="max")

    @staticmethod
    def ln_density(x: float, lower: float, upper: float) -> float:
        return -log(upper - lower) if lower <= x <= upper and lower < upper else -inf

    @staticmethod
    def cdf(x: float, below: bool, lower: float, upper: float) -> float:
        return clip(divide(x - lower if below else upper - x, upper - lower), 0.0, 1.0)

    @staticmethod
    def quantile(mass: float, below: bool, lower: float, upper: float) -> float:
        return (lower if below else upper) + towards(below, mass * (upper - lower))

    @staticmethod
    def draw(rng: Rng, lower: float, upper: float) -> float:
        return lower + (upper - lower) * rng.random()


uniform_cdf, uniform_quantile = Uniform.cdf, Uniform.quantile


@family(
    "dnBeta",
    example="p ~ dnBeta(2, 5); qbeta(v(0.025, 0.975), 2, 5)",
    needs="alpha > 0, beta > 0",
    support=lambda alpha, beta: (0.0, 1.0),
    moments=lambda a, b: (a / (a + b), a / (a + b) * b / (a + b) / (a + b + 1)),
    reference=lambda stats, alpha, beta: stats.beta(alpha, beta),
    test_points=[(1, 1), (2, 5), (0.4, 0.7), (300, 700)],
)
class Beta:
    """Uncertainty about a probability. Its mean is alpha / (alpha + beta), and it narrows as both grow."""

    alpha: RealPos = parameter("Pulls towards 1, like a count of successes.", alias="shape1")
    beta: RealPos = parameter("Pulls towards 0, like a count of failures.", alias="shape2")

    @staticmethod
    def ln_constant(alpha: float, beta: float) -> float:
        return -ln_beta(alpha, beta)

    @staticmethod
    def ln_density(x: float, alpha: float, beta: float, ln_constant: float) -> float:
        if not (0 <= x <= 1 and alpha > 0 and beta > 0):
            return -inf
        return ln_constant + xlogy(alpha - 1, x) + xlog1py(beta - 1, -x)

    @staticmethod
    def cdf(x: float, below: bool, alpha: float, beta: float) -> float:
        return betainc(alpha, beta, clip(x, 0.0, 1.0)) if below else betaincc(alpha, beta, clip(x, 0.0, 1.0))

    @staticmethod
    def quantile(mass: float, below: bool, alpha: float, beta: float) -> float:
        return betaincinv(alpha, beta, mass) if below else betainccinv(alpha, beta, mass)

    @staticmethod
    def draw(rng: Rng, alpha: float, beta: float) -> float:
        return np.minimum(np.maximum(rng.beta(alpha, beta), TINY), ALMOST_ONE)  # type: ignore[no-any-return]


def loguniform_moments(low: float, high: float) -> tuple[float, float]:
    mean = (high - low) / log(high / low)
    return mean, mean * ((high + low) / 2 - mean)


@family(
    "dnLoguniform dnLogUniform",
    example="rate ~ dnLoguniform(1e-6, 100)",
    needs="min > 0, min < max",
    value=RealPos,
    support=lambda low, high: (low, high),
    moments=loguniform_moments,
    reference=lambda stats, low, high: stats.loguniform(low, high),
    test_points=[(0.5, 8), (1e-6, 100)],
)
class Loguniform:
    """Every order of magnitude between two bounds is equally likely."""

    min: RealPos = parameter("The least value.")
    max: RealPos = parameter("The greatest value.")

    @staticmethod
    def ln_constant(low: float, high: float) -> float:
        return -log(log(high) - log(low))

    @staticmethod
    def ln_density(x: float, low: float, high: float, ln_constant: float) -> float:
        return ln_constant - log(x) if 0 < low <= x <= high and low < high else -inf

    @staticmethod
    def cdf(x: float, below: bool, low: float, high: float) -> float:
        return uniform_cdf(log(max(x, 0.0)), below, log(low), log(high))

    @staticmethod
    def quantile(mass: float, below: bool, low: float, high: float) -> float:
        return clip(exp(uniform_quantile(mass, below, log(low), log(high))), low, high)

    @staticmethod
    def draw(rng: Rng, low: float, high: float) -> float:
        return np.exp(np.log(low) + (np.log(high) - np.log(low)) * rng.random())  # type: ignore[no-any-return]


@family(
    "dnNormal dnNorm",
    example="age ~ dnNormal(mean=75, sd=2.5, min=0, max=1000)",
    needs="sd > 0, min < max",
    support=lambda mean, sd, low, high: (low, high),
    reference=lambda stats, mean, sd, low, high: stats.truncnorm((low - mean) / sd, (high - mean) / sd, mean, sd),
    test_points=[(1, 2, -1, 2), (0.5, 1, 0, inf), (0, 1, 40, 41), (0, 1, -inf, -3)],
)
class TruncatedNormal:
    """With `min` or `max`, the normal distribution is cut off there, and what remains is scaled up to a total of 1."""

    mean: Real = parameter("The centre before cutting.", default=0.0)
    sd: RealPos = parameter("The standard deviation before cutting.", default=1.0)
    min: Real = parameter("The least value.", default=-inf)
    max: Real = parameter("The greatest value.", default=inf)

    @staticmethod
    def ln_constant(mean: float, sd: float, low: float, high: float) -> float:
        return -ln_normal_mass(divide(low - mean, sd), divide(high - mean, sd))

    @staticmethod
    def ln_density(x: float, mean: float, sd: float, low: float, high: float, ln_constant: float) -> float:
        return ln_constant + ln_normal(x, mean, sd) if low <= x <= high and low < high and sd > 0 else -inf

    @staticmethod
    def cdf(x: float, below: bool, mean: float, sd: float, low: float, high: float) -> float:
        a, z, b = divide(low - mean, sd), divide(clip(x, low, high) - mean, sd), divide(high - mean, sd)
        return exp((ln_normal_mass(a, z) if below else ln_normal_mass(z, b)) - ln_normal_mass(a, b))

    @staticmethod
    def quantile(mass: float, below: bool, mean: float, sd: float, low: float, high: float) -> float:
        a, b = divide(low - mean, sd), divide(high - mean, sd)
        from_left = a <= 0 if below else b < 0  # far out, only the nearer tail has precision
        ln_inside = ln_normal_mass(a, b) + (log(mass) if from_left == below else log1p(-mass))
        ln_tail = min(ln_sum(log_ndtr(a if from_left else -b), ln_inside), 0.0)
        return clip(mean + sd * towards(from_left, ndtri_exp(ln_tail)), low, high)


@family(
    "dnSoftBoundUniformNormal",
    spellings="SoftBoundUniformNormal",
    example="age ~ dnSoftBoundUniformNormal(min=40, max=60, sd=2.5, p=0.95)",
    needs="sd > 0, min < max",
    moments=lambda low, high, sd, p: (
        (low + high) / 2,
        (high - low) * (high - low) * (1 / 4 - p / 6) + (1 - p) * sd * (sd + (high - low) * sqrt(2 / pi)),
    ),
    reference=lambda stats, low, high, sd, p: {
        stats.truncnorm(-inf, 0, low, sd): (1 - p) / 2,
        stats.uniform(low, high - low): p,
        stats.halfnorm(high, sd): (1 - p) / 2,
    },
    test_points=[(2, 6, 0.5, 0.9)],
)
class SoftBoundUniformNormal:
    """Uniform between two bounds with probability p, and otherwise in a normal tail beyond one of them."""

    min: Real = parameter("The lower bound.")
    max: Real = parameter("The upper bound.")
    sd: RealPos = parameter("The standard deviation of the tails.")
    p: Probability = parameter("The probability of lying between the bounds.")

    @staticmethod
    def ln_density(x: float, low: float, high: float, sd: float, p: float) -> float:
        if not (low < high and sd > 0 and 0 <= p <= 1):
            return -inf
        return log(p / (high - low)) if low <= x <= high else log1p(-p) + ln_normal(x, clip(x, low, high), sd)

    @staticmethod
    def cdf(x: float, below: bool, low: float, high: float, sd: float, p: float) -> float:
        return p * uniform_cdf(x, below, low, high) + (1 - p) * normal_tail(x, below, clip(x, low, high), sd)
