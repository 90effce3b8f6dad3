"""Methods of a distribution object."""

from typing import Any

from revlite.graph.annotations import Bool, Probabilities, Probability, Real, Reals
from revlite.graph.call import Call
from revlite.graph.law import Law
from revlite.graph.node import Node
from revlite.graph.types import PROBABILITY
from revlite.language.declare import method
from revlite.library.distributions.checks import check_numbers
from revlite.library.distributions.laws import moments_of, univariate, value_type


@method("mean", example="prior = dnGamma(shape=10, scale=2); prior.mean()")
def mean(law: Law[Any]) -> Any:
    """The mean of a distribution; for a vector, that of each element. It is NaN if there is none."""
    return moments_of(law)[0]


@method("variance", example="prior = dnDirichlet([20, 30, 50]); prior.variance()")
def variance(law: Law[Any]) -> Any:
    """The variance of a distribution; for a vector, that of each element."""
    return moments_of(law)[1]


@method(
    "cdf",
    result=lambda _, x, __: PROBABILITY.vector if x.element else PROBABILITY,
    example="prior = dnGamma(10, 1); prior.cdf(15) - prior.cdf(5)",
)
def cdf(law: Law[Any], x: Node[Real] | Node[Reals], lowerTail: Bool = True) -> Call[Any]:
    """The probability of a value up to `x`; with `lowerTail=FALSE`, of one above it."""
    check_numbers("cdf", "x", x, may_be_infinite=True)
    return univariate(law, "cdf").cdf(x, lowerTail)


@method(
    "quantile",
    result=lambda law, p, _: value_type(law).vector if p.element else value_type(law),
    example="prior = dnGamma(10, 1); prior.quantile([0.025, 0.975])",
)
def quantile(law: Law[Any], p: Node[Probability] | Node[Probabilities], lowerTail: Bool = True) -> Call[Any]:
    """The least value that has the probability `p` up to it; with `lowerTail=FALSE`, at most `p` above it."""
    check_numbers("quantile", "p", p, may_be_infinite=True)
    return univariate(law, "quantile").quantile(p, lowerTail)
