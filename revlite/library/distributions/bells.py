"""Bell-shaped families on the whole real line."""

from math import atan2, inf, nan, pi

from revlite.graph.annotations import Probability, Real, RealPos
from revlite.jit import Rng
from revlite.jit.scalar import divide, exp, lgamma, log, log1p
from revlite.library.distributions.declare import family, parameter
from revlite.maths.special import LN_ROOT_2PI, cot_pi, ln_normal, ln_sum, ndtri, normal_tail, stdtr, stdtrit, towards


@family(
    "dnNormal dnNorm",
    example="x ~ dnNormal(10, 2); pnorm(14, 10, 2)",
    needs="sd > 0",
    moments=lambda mean, sd: (mean, sd * sd),
    reference=lambda stats, mean, sd: stats.norm(mean, sd),
    test_points=[(0, 1), (-30, 1e-3)],
)
class Normal:
    """The bell curve, which sums of many small effects follow."""

    mean: Real = parameter("The centre.", default=0.0)
    sd: RealPos = parameter("The standard deviation, not the variance.", default=1.0)

    ln_density = staticmethod(ln_normal)
    cdf = staticmethod(normal_tail)

    @staticmethod
    def quantile(mass: float, below: bool, mean: float, sd: float) -> float:
        return mean + sd * towards(below, ndtri(mass))

    @staticmethod
    def draw(rng: Rng, mean: float, sd: float) -> float:
        return mean + sd * rng.standard_normal()


@family(
    "dnCauchy dnLorentz",
    spellings="Cauchy Lorentz",
    example="x ~ dnCauchy(0, 2); qCauchy(0.75, 0, 2)",
    needs="scale > 0",
    moments=lambda location, scale: (nan, nan),
    reference=lambda stats, location, scale: stats.cauchy(location, scale),
    test_points=[(0, 1), (-3, 0.01)],
)
class Cauchy:
    """A symmetric bell whose tails are so heavy that it has no mean."""

    location: Real = parameter("The median.")
    scale: RealPos = parameter("Half the distance between the quartiles.")

    @staticmethod
    def ln_density(x: float, location: float, scale: float) -> float:
        z = divide(x - location, scale)
        return -log(pi * scale * (1 + z * z)) if scale > 0 else -inf

    @staticmethod
    def cdf(x: float, below: bool, location: float, scale: float) -> float:
        return atan2(scale, towards(below, location - x)) / pi

    @staticmethod
    def quantile(mass: float, below: bool, location: float, scale: float) -> float:
        return location - scale * towards(below, cot_pi(mass))

    @staticmethod
    def draw(rng: Rng, location: float, scale: float) -> float:
        return location + scale * rng.standard_cauchy()


@family(
    "dnLaplace",
    spellings="Laplace",
    example="x ~ dnLaplace(0, 2); pLaplace(1, 0, 2)",
    needs="scale > 0",
    moments=lambda mean, scale: (mean, 2 * scale * scale),
    reference=lambda stats, mean, scale: stats.laplace(mean, scale),
    test_points=[(0, 1), (4, 0.2)],
)
class Laplace:
    """Two exponential distributions back to back: a sharp peak, and heavier tails than the normal."""

    mean: Real = parameter("The peak.", default=0.0)
    scale: RealPos = parameter("The mean distance from the peak.", default=1.0)

    @staticmethod
    def ln_density(x: float, mean: float, scale: float) -> float:
        return -abs(x - mean) / scale - log(2 * scale) if scale > 0 else -inf

    @staticmethod
    def cdf(x: float, below: bool, mean: float, scale: float) -> float:
        z = towards(below, divide(x - mean, scale))
        return exp(z) / 2 if z < 0 else 1 - exp(-z) / 2

    @staticmethod
    def quantile(mass: float, below: bool, mean: float, scale: float) -> float:
        return mean + scale * towards(below, log(2 * mass) if mass < 0.5 else -log(2 - 2 * mass))

    @staticmethod
    def draw(rng: Rng, mean: float, scale: float) -> float:
        return mean + scale * (rng.standard_exponential() - rng.standard_exponential())


@family(
    "dnStudentT dnGossetT dnT",
    spellings="StudentT",
    example="x ~ dnStudentT(4); qt(0.975, 4)",
    needs="df > 0",
    moments=lambda df: (0.0 if df > 1 else nan, df / (df - 2) if df > 2 else inf if df > 1 else nan),
    reference=lambda stats, df: stats.t(df),
    test_points=[(4.5,), (1.2,), (2,), (300,)],
)
class StudentT:
    """Student's t: a bell around 0 whose tails thin towards the normal's as its degrees of freedom grow."""

    df: RealPos = parameter("The degrees of freedom.")

    @staticmethod
    def ln_constant(df: float) -> float:
        if df > 1e5:  # the gamma functions cancel, so use their ratio's series
            return -LN_ROOT_2PI - 1 / (4 * df)
        return lgamma((df + 1) / 2) - lgamma(df / 2) - log(pi * df) / 2

    @staticmethod
    def ln_density(x: float, df: float, ln_constant: float) -> float:
        return ln_constant - (df + 1) / 2 * log1p(x * x / df) if df > 0 else -inf

    @staticmethod
    def cdf(x: float, below: bool, df: float) -> float:
        return stdtr(df, towards(below, x))

    @staticmethod
    def quantile(mass: float, below: bool, df: float) -> float:
        return towards(below, stdtrit(df, mass) if mass > 0 else -inf)

    @staticmethod
    def draw(rng: Rng, df: float) -> float:
        return rng.standard_t(df)


def blend(p: float, mean1: float, variance1: float, mean2: float, variance2: float) -> tuple[float, float]:
    """The mean and variance of a mixture that is its first part with probability p."""
    gap = mean1 - mean2
    return mean2 + p * gap, p * variance1 + (1 - p) * variance2 + p * (1 - p) * gap * gap


@family(
    "dnBimodalNormal",
    spellings="BimodalNormal",
    has_peaks=True,
    example="x ~ dnBimodalNormal(-2, 3, 0.5, 1.5, 0.3)",
    needs="sd1 > 0, sd2 > 0",
    moments=lambda mean1, mean2, sd1, sd2, p: blend(p, mean1, sd1 * sd1, mean2, sd2 * sd2),
    reference=lambda stats, mean1, mean2, sd1, sd2, p: {stats.norm(mean1, sd1): p, stats.norm(mean2, sd2): 1 - p},
    test_points=[(-2, 3, 0.5, 1.5, 0.3), (0, 1, 1, 2, 1)],
)
class BimodalNormal:
    """The first of two normal distributions with probability p, and otherwise the second."""

    mean1: Real = parameter("The first mean.")
    mean2: Real = parameter("The second mean.")
    sd1: RealPos = parameter("The first standard deviation.")
    sd2: RealPos = parameter("The second standard deviation.")
    p: Probability = parameter("The probability of the first.")

    @staticmethod
    def ln_density(x: float, mean1: float, mean2: float, sd1: float, sd2: float, p: float) -> float:
        if not (sd1 > 0 and sd2 > 0 and 0 <= p <= 1):
            return -inf
        return ln_sum(log(p) + ln_normal(x, mean1, sd1), log1p(-p) + ln_normal(x, mean2, sd2))

    @staticmethod
    def cdf(x: float, below: bool, mean1: float, mean2: float, sd1: float, sd2: float, p: float) -> float:
        return p * normal_tail(x, below, mean1, sd1) + (1 - p) * normal_tail(x, below, mean2, sd2)

    @staticmethod
    def draw(rng: Rng, mean1: float, mean2: float, sd1: float, sd2: float, p: float) -> float:
        first, z = rng.random() < p, rng.standard_normal()
        return first * (mean1 + sd1 * z) + (1 - first) * (mean2 + sd2 * z)
