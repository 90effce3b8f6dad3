"""The law of a monotone function of a random value."""

from typing import Any

import numpy as np

from revlite.errors import RevError
from revlite.graph.call import Call, value_of
from revlite.graph.law import Law
from revlite.graph.types import Type
from revlite.jit import Rng, kernel
from revlite.language.values import printed
from revlite.library.distributions.laws import NO_MOMENTS, NumericLaw, Univariate, draws_of, moments_of
from revlite.maths.maps import LOG, LOGIT, Map, with_jacobian
from revlite.maths.sums import sum_of


@kernel
def _end(is_upper: bool, one: float, other: float) -> float:
    return max(one, other) if is_upper else min(one, other)


@kernel
def _side_before(below: bool, slope: float, intercept: float) -> bool:
    """A falling line swaps the tails."""
    return below == (slope > 0)


class Transformed(NumericLaw[Any]):
    """A map applied to a number, or to each element of a vector. Only a `line` has operands: slope and intercept."""

    def __init__(self, name: str, base: Law[Any], map: Map, kind: Type, line: tuple[Any, ...]) -> None:
        self.name, self.base, self.map, self.line = name, base, map, line
        self.type = kind.vector if base.type.element else kind
        self.size = base.size
        ends = [self.mapped(end) for end in base.bounds]
        self.bounds = Call(_end, False, *ends), Call(_end, True, *ends)

    def __str__(self) -> str:
        if not self.line:
            return f"{self.name}({self.base})"
        slope, intercept = map(value_of, self.line)
        return f"({self.base}{f' * {printed(slope)}' * (slope != 1)}{f' + {printed(intercept)}' * (intercept != 0)})"

    def mapped(self, x: Any) -> Call[Any]:
        return Call(self.map.forward, x, *self.line)

    def unmapped(self, y: Any) -> Call[Any]:
        return Call(self.map.inverse, y, *self.line)

    def density(self, x: Any) -> Call[float]:
        ln_slope: Call[float] = Call(self.map.ln_slope, x, *self.line)
        ln_jacobian = Call[float](sum_of, ln_slope) if self.type.element else ln_slope
        return Call(with_jacobian, self.base.density(self.unmapped(x)), ln_jacobian)

    def sampler(self) -> Call[Any] | None:
        drawn = self.base.sampler()
        return drawn and self.mapped(drawn)

    def draw(self, rng: Rng) -> Any:
        return self.mapped(self.base.draw(rng)).value

    def draws(self, rng: Rng, count: int) -> Any:
        drawn = np.asarray(draws_of(self.base, rng, count))
        return np.reshape(self.mapped(drawn.ravel()).value, drawn.shape)

    def moments(self) -> tuple[Any, Any]:
        if self.line:
            mean, variance = moments_of(self.base)
            return self.mapped(mean).value, variance * value_of(self.line[0]) ** 2
        mean, variance = super().moments()
        if self.map in (LOG, LOGIT) and not np.isfinite(variance):  # the base's quantiles have rounded to 0 or 1
            raise RevError(NO_MOMENTS)
        return mean, variance


class TransformedNumber(Transformed, Univariate):
    base: Univariate

    def cdf(self, x: Any, below: Any = True) -> Call[float]:
        return self.base.cdf(self.unmapped(x), self._side(below))

    def quantile(self, mass: Any, below: Any = True) -> Call[float]:
        return self.mapped(self.base.quantile(mass, self._side(below)))

    def _side(self, below: Any) -> Any:
        return Call(_side_before, below, *self.line) if self.line else below
