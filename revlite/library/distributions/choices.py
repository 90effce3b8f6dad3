"""Families that pick one of a list of values."""

from math import inf

import numpy as np

from revlite.graph.annotations import Integer, Natural, Real, Simplex
from revlite.jit import Rng, Vector
from revlite.jit.scalar import divide, log
from revlite.library.distributions.declare import family, parameter
from revlite.maths.special import clip


@family(
    "dnUniformInteger dnUnifInt",
    spellings="UniformInteger",
    example="step ~ dnUniformInteger(-2, 2)",
    needs="lower <= upper",
    value=Integer,
    support=lambda lower, upper: (lower, upper),
    moments=lambda lower, upper: ((lower + upper) / 2, (upper - lower) * (upper - lower + 2) / 12),
    reference=lambda stats, lower, upper: stats.randint(lower, upper + 1),
    test_points=[(-2, 3), (5, 5)],
)
class UniformInteger:
    """Every whole number from `lower` to `upper` is equally likely."""

    lower: Integer = parameter("The least value.")
    upper: Integer = parameter("The greatest value.")

    @staticmethod
    def ln_density(x: float, lower: float, upper: float) -> float:
        return -log(upper - lower + 1) if lower <= x <= upper else -inf

    @staticmethod
    def cdf(x: float, below: bool, lower: float, upper: float) -> float:
        return clip(divide(np.floor(x) - lower + 1 if below else upper - np.floor(x), upper - lower + 1), 0.0, 1.0)

    @staticmethod
    def quantile(mass: float, below: bool, lower: float, upper: float) -> float:
        values = mass * (upper - lower + 1)
        last = lower - 1 + np.ceil(values * (1 - 1e-14)) if below else upper - np.floor(values * (1 + 1e-14))
        return clip(last, lower, upper)

    @staticmethod
    def draw(rng: Rng, lower: int, upper: int) -> int:
        return rng.integers(lower, upper + 1)  # type: ignore[return-value]


@family(
    "dnUniformNatural dnUnifNat",
    spellings="UniformNatural",
    example="die ~ dnUniformNatural(1, 6)",
    needs="lower <= upper",
    value=Natural,
    support=lambda lower, upper: (lower, upper),
    moments=lambda lower, upper: ((lower + upper) / 2, (upper - lower) * (upper - lower + 2) / 12),
    reference=lambda stats, lower, upper: stats.randint(lower, upper + 1),
    test_points=[(1, 6), (0, 999)],
)
class UniformNatural(UniformInteger):
    """Every natural number from `lower` to `upper` is equally likely."""

    lower: Natural = parameter("The least value.")
    upper: Natural = parameter("The greatest value.")


def categorical_moments(p: Vector) -> tuple[float, float]:
    values = np.arange(1, len(p) + 1)
    mean = float(values @ p)
    return mean, float((values - mean) ** 2 @ p)


@family(
    "dnCategorical dnCat",
    example="group ~ dnCategorical(simplex(2, 5, 3))",
    value=Natural,
    support=lambda p: (1.0, len(p)),
    moments=categorical_moments,
    reference=lambda stats, p: stats.rv_discrete(values=(range(1, len(p) + 1), p)),
    test_points=[(np.array([0.2, 0.5, 0.3]),), (np.array([0.25, 0, 0.75]),)],
)
class Categorical:
    """One of the categories 1, 2, ..., each with its own probability."""

    p: Simplex = parameter("The probability of each category.", alias="prob")

    @staticmethod
    def ln_density(x: float, p: Vector) -> float:
        return log(p[int(x) - 1]) if 1 <= x <= len(p) else -inf

    @staticmethod
    def cdf(x: float, below: bool, p: Vector) -> float:
        tail = 0.0
        for i in range(len(p)):
            tail += p[i] * ((i + 1 <= x) == below)
        return min(tail, 1.0)

    @staticmethod
    def quantile(mass: float, below: bool, p: Vector) -> float:
        missing, category = (mass if below else 1 - mass) * (1 - 1e-14), 0
        for i in range(len(p)):
            if p[i] > 0:
                missing, category = missing - p[i], i + 1
                if missing <= 0:
                    break
        return category


@family(
    "dnPointMass dnDiracDelta",
    example="rate ~ dnPointMass(2.5)",
    support=lambda value: (value, value),
    moments=lambda value: (value, 0.0),
    reference=lambda stats, value: stats.rv_discrete(values=([value], [1])),
    test_points=[(2.5,), (-1,)],
)
class PointMass:
    """All the probability lies on one value."""

    value: Real = parameter("That value.")

    @staticmethod
    def ln_density(x: float, value: float) -> float:
        return 0.0 if x == value else -inf

    @staticmethod
    def cdf(x: float, below: bool, value: float) -> float:
        return 1.0 if (x >= value) == below else 0.0

    @staticmethod
    def quantile(mass: float, below: bool, value: float) -> float:
        return value

    @staticmethod
    def draw(rng: Rng, value: float) -> float:
        return value
