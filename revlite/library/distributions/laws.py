"""What distributions of numbers can say of themselves, beyond a density and a draw."""

from typing import Any, TypeVar

import numpy as np

from revlite.errors import RevError
from revlite.graph.call import Call, value_of
from revlite.graph.law import Law
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import INTEGER, NATURAL, PROBABILITY, REAL, REAL_POS, Type, cost
from revlite.jit import Rng, Vector
from revlite.language.values import printed
from revlite.maths.quadrature import average, tail_masses

T = TypeVar("T")
NO_MOMENTS = "The mean and variance of this distribution are not known. Draw many values from it to estimate them."


class NumericLaw(Law[T]):
    """A distribution of a number or a vector of them."""

    is_mixture = False  # some values have a probability, not a density, and only a mixture's own moves reach them

    def moments(self) -> tuple[Any, Any]:
        """The mean and the variance, of each element for a vector."""
        raise RevError(NO_MOMENTS)

    def draws(self, rng: Rng, count: int) -> Any:
        """Many independent values, along the first axis."""
        return np.array([self.draw(rng) for _ in range(count)])

    def adopt(self, x: AnyNode, value: T) -> T:
        self.check_value(f"'{x}'", value)
        return value

    def check_value(self, owner: str, value: Any) -> None:
        if self.size is not None and len(value) != self.size:
            raise RevError(f"{owner} needs {self.size} elements, and this vector has {len(value)}.")
        if np.isnan(value).any():
            raise RevError(f"{owner} cannot take NaN, which is not a number.")


class Univariate(NumericLaw[float]):
    """A distribution of one number. Its formulas take operands, and map over vectors."""

    @property
    def is_whole(self) -> bool:
        return self.type.is_a(INTEGER)

    def cdf(self, x: Any, below: Any = True) -> Call[float]:
        """The probability of a value up to `x`, or else of one above it."""
        raise NotImplementedError

    def quantile(self, mass: Any, below: Any = True) -> Call[float]:
        """The inverse of `cdf`."""
        raise NotImplementedError

    def weighted_values(self) -> tuple[Vector, Vector]:
        """Rising values whose weighted sum is an average over the distribution, if that is continuous."""
        masses, weights = tail_masses()
        halves = np.flip(self.quantile(masses).value), np.asarray(self.quantile(masses, False).value)
        return np.concatenate(halves), np.concatenate((weights[::-1], weights))

    def moments(self) -> tuple[Any, Any]:
        values, weights = self.weighted_values()
        mean = average(values, weights)
        with np.errstate(all="ignore"):
            return mean, average((values - mean) ** 2, weights) if np.isfinite(mean) else abs(mean)


def univariate(law: Law[Any], user: str) -> Univariate:
    if not isinstance(law, Univariate):
        raise RevError(f"{user} needs a distribution of one number that has quantiles, such as dnGamma(2, 1).")
    return law


def moments_of(law: Law[Any]) -> tuple[Any, Any]:
    if not isinstance(law, NumericLaw):
        raise RevError(NO_MOMENTS)
    return law.moments()


def value_type(distribution: Type) -> Type:
    """The narrowest type of real number that holds the values of this type of distribution."""
    kinds = ((PROBABILITY, PROBABILITY), (REAL_POS, REAL_POS), (NATURAL, REAL_POS))
    return next((real for kind, real in kinds if distribution.is_a(kind.distribution)), REAL)


def draws_of(law: Law[Any], rng: Rng, count: int) -> Any:
    return law.draws(rng, count) if isinstance(law, NumericLaw) else [law.draw(rng) for _ in range(count)]


def always_fits(operand: Any, kind: Type) -> bool:
    """Whether every value that a number, a node or any node of a type can take is of this kind."""
    if isinstance(operand, Type):
        return cost(operand, kind) is not None
    if isinstance(operand, Node):
        return always_fits(operand.type, kind) or (not operand.random and kind.admits(operand.value))
    return not isinstance(operand, Call) and kind.admits(operand)


def type_between(low: Any, high: Any) -> Type:
    if not always_fits(low, REAL_POS):
        return REAL
    return PROBABILITY if always_fits(high, PROBABILITY) else REAL_POS


def is_fixed(operand: Any) -> bool:
    """Whether an impossible value is the script's fault. One that a draw gave just has density 0."""
    if isinstance(operand, Call):
        return all(map(is_fixed, operand.operands))
    return not (isinstance(operand, Node) and operand.random)


def call_text(name: str, **operands: Any) -> str:
    """A distribution as Rev code, with its parameters' present values."""

    def text(value: Any) -> str:
        is_vector = isinstance(value, np.ndarray | list)
        return f"[{', '.join(map(text, value))}]" if is_vector else printed(value).replace("inf", "Inf")

    return f"{name}({', '.join(f'{label}={text(value_of(operand))}' for label, operand in operands.items())})"
