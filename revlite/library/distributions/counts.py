"""Families of counts of events."""

from math import inf

import numpy as np

from revlite.graph.annotations import Natural, Probability, RealPos
from revlite.jit import Rng
from revlite.jit.scalar import divide, exp, expm1, log, log1p
from revlite.library.distributions.declare import family, parameter
from revlite.maths.special import betainc, gammainc, gammaincc, ln_gamma, xlog1py, xlogy


@family(
    "dnBinomial dnBinom",
    example="heads ~ dnBinomial(0.5, 100); pbinom(60, size=100, prob=0.5, lowerTail=FALSE)",
    value=Natural,
    support=lambda p, size: (0.0, size),
    moments=lambda p, size: (size * p, size * p * (1 - p)),
    reference=lambda stats, p, size: stats.binom(size, p),
    test_points=[(0.3, 12), (0.008, 878), (0.8, 5000), (0, 5), (1, 5)],
)
class Binomial:
    """The number of successes in `size` independent trials."""

    p: Probability = parameter("The probability of a success.", alias="prob")
    size: Natural = parameter("The number of trials.", alias="n")

    @staticmethod
    def ln_constant(x: float, size: float) -> float:
        return ln_gamma(size + 1) - ln_gamma(x + 1) - ln_gamma(size - x + 1)

    @staticmethod
    def ln_density(x: float, p: float, size: float, ln_constant: float) -> float:
        return ln_constant + xlogy(x, p) + xlog1py(size - x, -p) if 0 <= x <= size and 0 <= p <= 1 else -inf

    @staticmethod
    def cdf(x: float, below: bool, p: float, size: float) -> float:
        if x < 0 or x >= size:
            return 1.0 if (x < 0) != below else 0.0
        count = np.floor(x)
        return betainc(size - count, count + 1, 1 - p) if below else betainc(count + 1, size - count, p)

    @staticmethod
    def draw(rng: Rng, p: float, size: int) -> int:
        return rng.binomial(size, p)


@family(
    "dnBernoulli",
    example="heads ~ dnBernoulli(0.5)",
    value=Natural,
    support=lambda p: (0.0, 1.0),
    moments=lambda p: (p, p * (1 - p)),
    reference=lambda stats, p: stats.bernoulli(p),
    test_points=[(0.3,), (1,)],
)
class Bernoulli:
    """One trial: 1 for a success and 0 for a failure."""

    p: Probability = parameter("The probability of a success.", alias="prob")

    @staticmethod
    def ln_density(x: float, p: float) -> float:
        return -inf if not 0 <= p <= 1 else log(p) if x == 1 else log1p(-p) if x == 0 else -inf

    @staticmethod
    def cdf(x: float, below: bool, p: float) -> float:
        above = 1.0 if x < 0 else p if x < 1 else 0.0
        return 1 - above if below else above

    @staticmethod
    def draw(rng: Rng, p: float) -> int:
        return 1 * (rng.random() < p)


@family(
    "dnPoisson dnPois",
    example="events ~ dnPoisson(3.5); dpois(0:5, 3.5, log=FALSE)",
    value=Natural,
    support=lambda mean: (0.0, inf),
    moments=lambda mean: (mean, mean),
    reference=lambda stats, mean: stats.poisson(mean),
    test_points=[(0.01,), (3.5,), (1000,)],
)
class Poisson:
    """The number of events that happen independently at a constant rate."""

    lambda_: RealPos = parameter("The expected number.")

    @staticmethod
    def ln_constant(x: float) -> float:
        return -ln_gamma(x + 1)

    @staticmethod
    def ln_density(x: float, mean: float, ln_constant: float) -> float:
        return ln_constant + xlogy(x, mean) - mean if x >= 0 and 0 <= mean < inf else -inf

    @staticmethod
    def cdf(x: float, below: bool, mean: float) -> float:
        if x < 0:
            return 0.0 if below else 1.0
        return gammaincc(np.floor(x) + 1, mean) if below else gammainc(np.floor(x) + 1, mean)

    @staticmethod
    def draw(rng: Rng, mean: float) -> int:
        return rng.poisson(mean)


@family(
    "dnGeometric dnGeom",
    example="failures ~ dnGeometric(0.3)",
    needs="p > 0",
    value=Natural,
    support=lambda p: (0.0, inf),
    moments=lambda p: (divide(1 - p, p), divide(1 - p, p * p)),
    reference=lambda stats, p: stats.geom(p, loc=-1),
    test_points=[(0.3,), (0.001,), (0.95,)],
)
class Geometric:
    """The number of failures before the first success, from 0."""

    p: Probability = parameter("The probability of a success.", alias="prob")

    @staticmethod
    def ln_density(x: float, p: float) -> float:
        return log(p) + xlog1py(x, -p) if x >= 0 and 0 < p <= 1 else -inf

    @staticmethod
    def cdf(x: float, below: bool, p: float) -> float:
        ln_above = xlog1py(max(np.floor(x) + 1, 0.0), -p)
        return -expm1(ln_above) if below else exp(ln_above)

    @staticmethod
    def quantile(mass: float, below: bool, p: float) -> float:
        trials = divide(log1p(-mass) if below else log(mass), log1p(-p)) if p < 1 else 0.0
        return max(0.0, float(np.ceil(trials * (1 - 1e-14))) - 1)

    @staticmethod
    def draw(rng: Rng, p: float) -> int:
        return rng.geometric(p) - 1


def negative_binomial_moments(size: float, p: float) -> tuple[float, float]:
    mean = divide(size * p, 1 - p)
    return mean, divide(mean, 1 - p)


@family(
    "dnNbinomial dnNbinom",
    example="successes ~ dnNbinomial(size=4, p=0.3)",
    needs="size > 0, p < 1",
    value=Natural,
    support=lambda size, p: (0.0, inf),
    moments=negative_binomial_moments,
    reference=lambda stats, size, p: stats.nbinom(size, 1 - p),
    test_points=[(4, 0.3), (1, 0.8), (200, 0.5)],
)
class NegativeBinomial:
    """The negative binomial distribution: the number of successes before `size` failures."""

    size: Natural = parameter("The number of failures that ends the trials.", alias="r")
    p: Probability = parameter("The probability of a success. R's `prob` is 1 - p.")

    @staticmethod
    def ln_constant(x: float, size: float) -> float:
        return ln_gamma(x + size) - ln_gamma(x + 1) - ln_gamma(size)

    @staticmethod
    def ln_density(x: float, size: float, p: float, ln_constant: float) -> float:
        return ln_constant + xlogy(x, p) + size * log1p(-p) if x >= 0 and size > 0 and 0 <= p < 1 else -inf

    @staticmethod
    def cdf(x: float, below: bool, size: float, p: float) -> float:
        if x < 0 or x == inf:
            return 1.0 if (x < 0) != below else 0.0
        return betainc(size, np.floor(x) + 1, 1 - p) if below else betainc(np.floor(x) + 1, size, p)

    @staticmethod
    def draw(rng: Rng, size: float, p: float) -> int:
        return rng.negative_binomial(size, 1 - p)


@family(
    "dnNbinomial dnNbinom",
    example="size ~ dnExponential(1); count ~ dnNbinomial(size, p=0.8)",
    needs="size > 0, p < 1",
    value=Natural,
    support=lambda size, p: (0.0, inf),
    moments=negative_binomial_moments,
    reference=lambda stats, size, p: stats.nbinom(size, 1 - p),
    test_points=[(0.4, 0.9), (2.5, 0.3)],
)
class Polya(NegativeBinomial):
    """With a `size` that need not be whole, it is a Poisson count whose mean varies as a gamma distribution does."""

    size: RealPos = parameter("The shape of that gamma distribution: the smaller, the more the counts vary.", alias="r")  # type: ignore[assignment]
    p: Probability = parameter("The mean is size p / (1 - p).")
