"""Families that lie above a least value: lognormals, and bells folded in half."""

from math import atan2, inf, pi

import numpy as np

from revlite.graph.annotations import Probability, Real, RealPos
from revlite.jit import Rng
from revlite.jit.scalar import divide, exp, expm1, log, sqrt
from revlite.library.distributions.bells import BimodalNormal, Cauchy, Normal, blend
from revlite.library.distributions.declare import family, parameter
from revlite.maths.special import LN_2, ROOT_HALF, cot_pi, erf, erfc, erfinv, ln_normal, ndtri, normal_tail

normal_quantile, cauchy_density = Normal.quantile, Cauchy.ln_density
bimodal_density, bimodal_cdf, bimodal_draw = BimodalNormal.ln_density, BimodalNormal.cdf, BimodalNormal.draw


def lognormal_moments(mean: float, sd: float, offset: float) -> tuple[float, float]:
    return offset + exp(mean + sd * sd / 2), expm1(sd * sd) * exp(2 * mean + sd * sd)


@family(
    "dnLognormal dnLnorm",
    example="rate ~ dnLognormal(ln(0.01), 0.587405); qlnorm(v(0.025, 0.975), ln(0.01), 0.587405)",
    needs="sd > 0",
    support=lambda mean, sd, offset: (offset, inf),
    moments=lognormal_moments,
    reference=lambda stats, mean, sd, offset: stats.lognorm(sd, offset, exp(mean)),
    test_points=[(0, 1, 0), (-5, 0.1, 0), (2, 0.5, 10)],
)
class Lognormal:
    """A value whose logarithm is normal: uncertainty by a factor, not by an amount."""

    mean: Real = parameter("The mean of the logarithm; exp(mean) is the median.", alias="meanlog")
    sd: RealPos = parameter("The standard deviation of the logarithm.", alias="sdlog")
    offset: Real = parameter("The least value.", default=0.0)

    @staticmethod
    def ln_density(x: float, mean: float, sd: float, offset: float) -> float:
        ln_x = log(x - offset)
        return ln_normal(ln_x, mean, sd) - ln_x if x > offset else -inf

    @staticmethod
    def cdf(x: float, below: bool, mean: float, sd: float, offset: float) -> float:
        return normal_tail(log(max(x - offset, 0.0)), below, mean, sd)

    @staticmethod
    def quantile(mass: float, below: bool, mean: float, sd: float, offset: float) -> float:
        return offset + exp(normal_quantile(mass, below, mean, sd))

    @staticmethod
    def draw(rng: Rng, mean: float, sd: float, offset: float) -> float:
        return offset + rng.lognormal(mean, sd)


@family(
    "dnBimodalLognormal",
    spellings="BimodalLognormal",
    has_peaks=True,
    example="x ~ dnBimodalLognormal(-1, 1, 0.3, 0.2, 0.25)",
    needs="sd1 > 0, sd2 > 0",
    support=lambda mean1, mean2, sd1, sd2, p: (0.0, inf),
    moments=lambda m1, m2, sd1, sd2, p: blend(p, *lognormal_moments(m1, sd1, 0.0), *lognormal_moments(m2, sd2, 0.0)),
    reference=lambda stats, m1, m2, sd1, sd2, p: {
        stats.lognorm(sd1, scale=exp(m1)): p,
        stats.lognorm(sd2, scale=exp(m2)): 1 - p,
    },
    test_points=[(-1, 1, 0.3, 0.2, 0.25)],
)
class BimodalLognormal:
    """The first of two lognormal distributions with probability p, and otherwise the second."""

    mean1: Real = parameter("The first mean of the logarithm.")
    mean2: Real = parameter("The second mean of the logarithm.")
    sd1: RealPos = parameter("The first standard deviation of the logarithm.")
    sd2: RealPos = parameter("The second standard deviation of the logarithm.")
    p: Probability = parameter("The probability of the first.")

    @staticmethod
    def ln_density(x: float, mean1: float, mean2: float, sd1: float, sd2: float, p: float) -> float:
        return bimodal_density(log(x), mean1, mean2, sd1, sd2, p) - log(x) if x > 0 else -inf

    @staticmethod
    def cdf(x: float, below: bool, mean1: float, mean2: float, sd1: float, sd2: float, p: float) -> float:
        return bimodal_cdf(log(max(x, 0.0)), below, mean1, mean2, sd1, sd2, p)

    @staticmethod
    def draw(rng: Rng, mean1: float, mean2: float, sd1: float, sd2: float, p: float) -> float:
        return np.exp(bimodal_draw(rng, mean1, mean2, sd1, sd2, p))  # type: ignore[no-any-return]


@family(
    "dnHalfNormal",
    example="spread ~ dnHalfNormal(0, 2)",
    needs="sd > 0",
    support=lambda offset, sd: (offset, inf),
    moments=lambda offset, sd: (offset + sd * sqrt(2 / pi), sd * sd * (1 - 2 / pi)),
    reference=lambda stats, offset, sd: stats.halfnorm(offset, sd),
    test_points=[(0, 1), (-1, 0.5)],
)
class HalfNormal:
    """The upper half of a normal distribution."""

    offset: Real = parameter("The least value, and the peak.")
    sd: RealPos = parameter("The standard deviation of the whole normal distribution.")

    @staticmethod
    def ln_density(x: float, offset: float, sd: float) -> float:
        return LN_2 + ln_normal(x, offset, sd) if x >= offset else -inf

    @staticmethod
    def cdf(x: float, below: bool, offset: float, sd: float) -> float:
        z = ROOT_HALF * divide(max(x - offset, 0.0), sd)
        return erf(z) if below else erfc(z)

    @staticmethod
    def quantile(mass: float, below: bool, offset: float, sd: float) -> float:
        return offset + sd * (erfinv(mass) / ROOT_HALF if below else -ndtri(mass / 2))

    @staticmethod
    def draw(rng: Rng, offset: float, sd: float) -> float:
        return offset + sd * abs(rng.standard_normal())


@family(
    "dnHalfCauchy dnCauchyPlus",
    example="spread ~ dnHalfCauchy(0, 1)",
    needs="scale > 0",
    support=lambda location, scale: (location, inf),
    moments=lambda location, scale: (inf, inf),
    reference=lambda stats, location, scale: stats.halfcauchy(location, scale),
    test_points=[(0, 1), (2, 0.5)],
)
class HalfCauchy:
    """The upper half of a Cauchy distribution: a prior for a spread that is likely small but may be huge."""

    location: Real = parameter("The least value, and the peak.")
    scale: RealPos = parameter("The distance from the peak to the median.")

    @staticmethod
    def ln_density(x: float, location: float, scale: float) -> float:
        return LN_2 + cauchy_density(x, location, scale) if x >= location else -inf

    @staticmethod
    def cdf(x: float, below: bool, location: float, scale: float) -> float:
        distance = max(x - location, 0.0)
        return (atan2(distance, scale) if below else atan2(scale, distance)) * 2 / pi

    @staticmethod
    def quantile(mass: float, below: bool, location: float, scale: float) -> float:
        return location + (divide(scale, cot_pi(mass / 2)) if below else scale * cot_pi(mass / 2))

    @staticmethod
    def draw(rng: Rng, location: float, scale: float) -> float:
        return location + scale * abs(rng.standard_cauchy())
