"""Distributions of vectors."""

from typing import Annotated, Any

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import (
    MatrixReal,
    Natural,
    Naturals,
    Number,
    Numbers,
    RealPos,
    RealPositives,
    Reals,
    Simplex,
)
from revlite.graph.call import RNG, Call
from revlite.graph.law import Law
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import INTEGER, NATURAL, REAL, SIMPLEX
from revlite.jit import Matrix, Rng, Vector
from revlite.language.declare import distribution
from revlite.language.signature import Also
from revlite.library.distributions.checks import check_limit, check_numbers
from revlite.library.distributions.derived import with_d_and_r
from revlite.library.distributions.laws import NumericLaw, call_text, draws_of, moments_of
from revlite.library.moves.by_type import Choice
from revlite.maths import multivariate
from revlite.maths.special import TINY
from revlite.maths.sums import sum_of


class Dirichlet(NumericLaw[Vector]):
    type = SIMPLEX
    size: int

    def __init__(self, alpha: Node[Vector]) -> None:
        self.alpha, self.size = alpha, len(alpha.value)

    def __str__(self) -> str:
        return call_text("dnDirichlet", alpha=self.alpha)

    def density(self, x: Any) -> Call[float]:
        return Call(multivariate.dirichlet_density, x, self.alpha, Call(multivariate.dirichlet_constant, self.alpha))

    def sampler(self) -> Call[Vector]:
        return Call(multivariate.dirichlet_draw, RNG, self.alpha, np.zeros(self.size))

    def draws(self, rng: Rng, count: int) -> Any:
        drawn = rng.dirichlet(np.maximum(self.alpha.value, TINY), count)
        return drawn.clip(TINY, out=drawn)

    def moments(self) -> tuple[Any, Any]:
        total = self.alpha.value.sum()
        mean = self.alpha.value / total
        return mean, mean * (1 - mean) / (total + 1)


@with_d_and_r("dirichlet", Simplex, x="simplex(1, 2, 2)", arguments="[2, 3, 5]")
@distribution("dnDirichlet", example="frequencies ~ dnDirichlet([1, 1, 1, 1])")
def dirichlet(alpha: Node[RealPositives]) -> Law[Simplex]:
    """Uncertainty about shares that sum to 1. Their means are in proportion to `alpha`, and a larger sum narrows them.

    With every `alpha` at 1, all sets of shares are equally likely.
    """
    check_numbers("dnDirichlet", "alpha", alpha)
    if not (alpha.random or alpha.value.all()):
        raise RevError(f"dnDirichlet needs every alpha > 0, but alpha[{np.argmin(alpha.value) + 1}] is 0.")
    return Dirichlet(alpha)


class Multinomial(NumericLaw[Any]):
    type = NATURAL.vector
    size: int

    def __init__(self, p: Node[Vector], trials: Node[int]) -> None:
        self.p, self.trials, self.size = p, trials, len(p.value)

    def __str__(self) -> str:
        return call_text("dnMultinomial", p=self.p, size=self.trials)

    def density(self, x: Any) -> Call[float]:
        return Call(
            multivariate.multinomial_density, x, self.p, Call(multivariate.multinomial_constant, x, self.trials)
        )

    def sampler(self) -> Call[Vector]:
        return Call(multivariate.multinomial_draw, RNG, self.p, self.trials, np.zeros(self.size))

    def draws(self, rng: Rng, count: int) -> Any:
        return rng.multinomial(self.trials.value, self.p.value, count)

    def moments(self) -> tuple[Any, Any]:
        mean = self.trials.value * self.p.value
        return mean, mean * (1 - self.p.value)

    def automatic_moves(self, x: AnyNode) -> list[Choice]:
        if self.trials.random and not (self.trials.clamped or self.trials.pinned):
            raise RevError(f"No move changes the counts in '{x}' together with their sum, '{self.trials}'.")
        return [("mvRandomCategoryWalk", {"x": x, "alpha": 0.5, "weight": self.size})] * (self.size > 1)


@with_d_and_r("multinomial multinom", Naturals, x="[2, 3, 5]", arguments="simplex(2, 3, 5), 10")
@distribution("dnMultinomial", example="counts ~ dnMultinomial(simplex(2, 3, 5), 10)")
def multinomial(p: Annotated[Node[Simplex], Also("prob")], size: Annotated[Node[Natural], Also("n")]) -> Law[Naturals]:
    """How many of `size` independent trials fall in each category, given the categories' probabilities `p`."""
    return Multinomial(p, size)


class MultivariateNormal(NumericLaw[Vector]):
    type = REAL.vector
    size: int

    def __init__(self, mean: Node[Vector], matrix: Node[Matrix], is_precision: bool, scale: Node[float]) -> None:
        self.mean, self.matrix, self.is_precision, self.scale = mean, matrix, is_precision, scale
        self.size = len(mean.value)
        self.factor: Call[Matrix] = Call(multivariate.cholesky, matrix, np.zeros((self.size, self.size)))

    def __str__(self) -> str:
        label = "precision" if self.is_precision else "covariance"
        return call_text("dnMultivariateNormal", mean=self.mean, **{label: self.matrix}, scale=self.scale)

    @property
    def covariance(self) -> Matrix:
        return self.scale.value * (np.linalg.inv(self.matrix.value) if self.is_precision else self.matrix.value)

    def density(self, x: Any) -> Call[float]:
        return Call(multivariate.normal_density, x, *self._operands())

    def sampler(self) -> Call[Vector]:
        return Call(multivariate.normal_draw, RNG, *self._operands())

    def draws(self, rng: Rng, count: int) -> Any:
        return rng.multivariate_normal(self.mean.value, self.covariance, count, method="eigh")

    def moments(self) -> tuple[Any, Any]:
        return self.mean.value, self.covariance.diagonal().copy()

    def _operands(self) -> tuple[Any, ...]:
        return self.mean, self.factor, self.is_precision, self.scale, np.zeros(self.size)


@with_d_and_r("multivariateNormal MultivariateNormal", Reals, x="[0, 1]", arguments="[0, 0], [[1, 0.5], [0.5, 2]]")
@distribution("dnMultivariateNormal", example="x ~ dnMultivariateNormal([0, 0], covariance=[[1, 0.5], [0.5, 2]])")
def multivariate_normal(
    mean: Node[Reals],
    covariance: Node[MatrixReal] | None = None,
    precision: Node[MatrixReal] | None = None,
    scale: Node[RealPos] = 1.0,  # type: ignore[assignment]
) -> Law[Reals]:
    """Correlated normal values. Give the `covariance` matrix or its inverse, the `precision`; `scale` multiplies the
    covariance."""
    matrix, label = (precision, "precision") if covariance is None else (covariance, "covariance")
    if matrix is None or (covariance and precision):
        raise RevError("dnMultivariateNormal takes either 'covariance' or 'precision'.")
    size = len(mean.value)
    if np.shape(matrix.value) != (size, size):
        rows, columns = np.shape(matrix.value)
        raise RevError(f"dnMultivariateNormal: 'mean' has {size} elements, but '{label}' is {rows} by {columns}.")
    for name, node in (("mean", mean), (label, matrix), ("scale", scale)):
        check_numbers("dnMultivariateNormal", name, node)
    if not (matrix.random or _is_covariance(matrix.value)):
        raise RevError(f"dnMultivariateNormal: '{label}' must be symmetric and positive definite.")
    if not (scale.random or scale.value):
        raise RevError("dnMultivariateNormal needs scale > 0, but scale is 0.")
    return MultivariateNormal(mean, matrix, covariance is None, scale)


def _is_covariance(matrix: Matrix) -> bool:
    """As `cholesky` judges it, but at NumPy's speed."""
    if np.linalg.eigvalsh(matrix)[0] <= 0:
        return False
    deviations = np.sqrt(matrix.diagonal())
    return bool(np.all(np.abs(matrix - matrix.T) <= multivariate.ASYMMETRY * np.outer(deviations, deviations)))


class Independent(NumericLaw[Vector]):
    size: int

    def __init__(self, size: int, base: Law[Any]) -> None:
        self.size, self.base = size, base
        self.type, self.bounds = base.type.vector, base.bounds
        self.is_mixture = isinstance(base, NumericLaw) and base.is_mixture and not base.type.is_a(INTEGER)

    def __str__(self) -> str:
        return f"dnIID({self.size}, {self.base})"

    def density(self, x: Any) -> Call[float]:
        return Call(sum_of, self.base.density(x))

    def sampler(self) -> Call[Vector] | None:
        one = self.base.sampler()
        return one and one.times(self.size)

    def draw(self, rng: Rng) -> Vector:
        return np.asarray(draws_of(self.base, rng, self.size))

    def moments(self) -> tuple[Any, Any]:
        mean, variance = moments_of(self.base)
        return np.full(self.size, mean), np.full(self.size, variance)

    def automatic_moves(self, x: AnyNode) -> list[Choice] | None:
        if self.is_mixture:
            raise RevError(f"No move goes between the components of '{x}'. Draw each element by itself, in a loop.")
        return None


@with_d_and_r("IID", Numbers, x="[0.5, 2]", arguments="2, dnExponential(1)")
@distribution("dnIID", example="rates ~ dnIID(5, dnExponential(10))")
def independent(numValues: Natural, valueDistribution: Law[Number]) -> Law[Any]:
    """A vector of independent draws from one distribution, held as a single node."""
    check_limit("dnIID", "values", numValues)
    return Independent(numValues, valueDistribution)
