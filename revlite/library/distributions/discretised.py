"""A few equally probable classes that stand in for a continuous distribution."""

from typing import Annotated, Any, TypeAlias

import numpy as np

from revlite.graph.annotations import Bool, IntegerPos, Probabilities, Real, RealPos, RealPositives
from revlite.graph.call import Call
from revlite.graph.law import Law
from revlite.graph.node import Node
from revlite.graph.types import REAL, REAL_POS
from revlite.jit import Vector, kernel
from revlite.jit.scalar import divide
from revlite.language.declare import function
from revlite.language.signature import Also
from revlite.library.distributions.bounded import Beta
from revlite.library.distributions.checks import check_limit
from revlite.library.distributions.declare import family_of
from revlite.library.distributions.gammas import Gamma
from revlite.library.distributions.laws import univariate, value_type
from revlite.maths.discretise import beta_classes, gamma_classes
from revlite.maths.sums import mean_of

MOST_CLASSES = 100_000
Count: TypeAlias = Annotated[IntegerPos, Also("numCats")]


@kernel
def _gamma(shape: float, rate: float, median: bool, out: Vector) -> Vector:
    gamma_classes(shape, rate, median, out)
    return out


@kernel
def _beta(alpha: float, beta: float, median: bool, out: Vector) -> Vector:
    beta_classes(alpha, beta, median, out)
    return out


def _medians(name: str, law: Law[Any], count: int) -> Call[Any]:
    check_limit(name, "classes", count, MOST_CLASSES)
    return univariate(law, name).quantile((np.arange(count) + 0.5) / count)


@function("fnDiscretizeGamma", example="alpha ~ dnExponential(1); rates := fnDiscretizeGamma(alpha, alpha, 4); rates")
def discrete_gamma(
    shape: Node[RealPos], rate: Node[RealPos], numCats: IntegerPos, median: Bool = False
) -> Call[RealPositives]:
    """The means of `numCats` equally probable classes of a gamma distribution, as for rates among sites (Yang 1994).

    With `median=TRUE`, the classes' medians, scaled to have the distribution's mean.
    """
    family_of(Gamma).check("fnDiscretizeGamma", (shape, rate))
    check_limit("fnDiscretizeGamma", "classes", numCats, MOST_CLASSES)
    return Call(_gamma, shape, rate, median, np.zeros(numCats))


@function("fnDiscretizeBeta", example="fnDiscretizeBeta(2, 2, 5)")
def discrete_beta(
    alpha: Node[RealPos], beta: Node[RealPos], numCats: IntegerPos, median: Bool = False
) -> Call[Probabilities]:
    """The means of `numCats` equally probable classes of a beta distribution.

    With `median=TRUE`, the classes' medians, scaled to have the distribution's mean.
    """
    family_of(Beta).check("fnDiscretizeBeta", (alpha, beta))
    check_limit("fnDiscretizeBeta", "classes", numCats, MOST_CLASSES)
    return Call(_beta, alpha, beta, median, np.zeros(numCats))


@function(
    "fnDiscretizeDistribution",
    result=lambda law, _: value_type(law).vector,
    example="fnDiscretizeDistribution(dnLognormal(0, 0.5), 4)",
)
def medians(G0: Law[Real], num_cats: Count) -> Call[Any]:
    """The medians of equally probable classes of any continuous distribution. They are not scaled."""
    return _medians("fnDiscretizeDistribution", G0, num_cats)


@function(
    "fnNormalizedQuantile",
    result=lambda law, _: (REAL if value_type(law) is REAL else REAL_POS).vector,
    example="fnNormalizedQuantile(dnLognormal(0, 0.5), 4)",
)
def normalised_medians(contDistribution: Law[Real], numCategories: Count) -> Call[Any]:
    """The medians of equally probable classes of any continuous distribution, scaled to have a mean of 1."""
    values = _medians("fnNormalizedQuantile", contDistribution, numCategories)
    return Call(divide, values, Call(mean_of, values))
