"""The Dirichlet process, and what its concentration says about the number of clusters."""

import math
import sys
from typing import Any, Literal

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import IntegerPos, Natural, Number, Numbers, RealPos, Simplex
from revlite.graph.call import Call, Choice, Stack
from revlite.graph.law import Law
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import INTEGER, REAL, REAL_POS, SIMPLEX
from revlite.jit import Rng
from revlite.language.declare import distribution, function
from revlite.language.values import printed
from revlite.library.distributions.checks import check_limit, check_numbers
from revlite.library.distributions.derived import with_d_and_r
from revlite.library.distributions.laws import NumericLaw, draws_of, moments_of, univariate
from revlite.maths import partitions
from revlite.maths.clusters import clusters_for, draw_labels, process_density

MOST_FOR_PROBABILITIES = 10_000
MOST_FOR_STIRLING = 2_000


class DirichletProcess(NumericLaw[Any]):
    size: int

    def __init__(self, concentration: Node[float], base: Law[Any], size: int) -> None:
        self.concentration, self.base, self.size = concentration, base, size
        self.type, self.bounds = base.type.vector, base.bounds

    def __str__(self) -> str:
        return f"dnDPP({printed(self.concentration.value)}, {self.base}, {self.size})"

    def base_densities(self, x: Any, count: int) -> Call[Any]:
        """Of each of the `count` elements of `x`."""
        if self.base.type is SIMPLEX:
            return Stack(*(self.base.density(Choice(x, at + 1)) for at in range(count)))
        return self.base.density(x)

    def density(self, x: Any) -> Call[float]:
        ln_base, is_discrete = self.base_densities(x, self.size), self.base.type.is_a(INTEGER)
        return Call(process_density, x, self.concentration, ln_base, is_discrete, clusters_for(self.size))

    def draw(self, rng: Rng) -> Any:
        labels = draw_labels(rng, self.concentration.value, self.size)
        return np.asarray(draws_of(self.base, rng, labels.max() + 1))[labels]

    def moments(self) -> tuple[Any, Any]:
        mean, variance = moments_of(self.base)
        return [mean] * self.size, [variance] * self.size

    def automatic_moves(self, x: AnyNode) -> list[tuple[str, dict[str, Any]]]:
        moves = ((SIMPLEX, "mvDPPValueBetaSimplex"), (REAL_POS, "mvDPPValueScaling"), (REAL, "mvDPPValueSliding"))
        on_values = [name for kind, name in moves if self.base.type.is_a(kind)][:1]
        return [(name, {"x": x}) for name in ("mvDPPAllocateAuxGibbs", *on_values)]


@with_d_and_r("DPP", Numbers | list[Simplex], x="[0.5, 2, 0.5]", arguments="1, dnExponential(1), 3")
@distribution("dnDPP", example="rates ~ dnDPP(2, dnExponential(10), 8); rates; fnNumUniqueInVector(rates)")
def dirichlet_process(
    concentration: Node[RealPos], baseDistribution: Law[Number] | Law[Simplex], numElements: IntegerPos
) -> Law[Any]:
    """A vector whose elements fall into an unknown number of clusters, each with one value from the base distribution.

    A larger `concentration` gives more clusters; `fnDppConcFromMean` and `fnDppNumCatsProbs` help to choose it.
    """
    check_limit("dnDPP", "elements", numElements)
    if not concentration.random:
        _check_concentration("dnDPP", concentration.value)
    return DirichletProcess(concentration, baseDistribution, numElements)


@function("fnDppMeanFromConc", example="fnDppMeanFromConc(3.3, 10)")
def mean_from_concentration(concentration: RealPos, numElements: IntegerPos) -> RealPos:
    """The expected number of clusters of a Dirichlet process."""
    check_limit("fnDppMeanFromConc", "elements", numElements)
    check_numbers("fnDppMeanFromConc", "concentration", concentration)
    return partitions.mean_cluster_count(concentration, numElements)


@function("fnDppConcFromMean", "fnDPPConcFromMean", example="fnDppConcFromMean(5, 10)")
def concentration_from_mean(numCats: RealPos, numElements: IntegerPos) -> RealPos:
    """The concentration at which a Dirichlet process has `numCats` clusters on average."""
    check_limit("fnDppConcFromMean", "elements", numElements)
    if not 1 < numCats < numElements:
        raise RevError(
            f"fnDppConcFromMean: the mean number of clusters is always above 1 and below numElements ({numElements}),"
            f" so it cannot be {numCats:g}."
        )
    return partitions.concentration_for_mean(numCats, numElements)


@function("fnDppNumCatsProbs", example="fnDppNumCatsProbs(3.3, 10); fnDppNumCatsProbs(dnGamma(2, 1), 10)")
def cluster_count_probabilities(concentration: RealPos | Law[RealPos], numElements: IntegerPos) -> Simplex:
    """The exact prior probabilities of 1, 2, ... clusters, for a fixed concentration or for a prior on it."""
    check_limit("fnDppNumCatsProbs", "elements", numElements, MOST_FOR_PROBABILITIES)
    if isinstance(concentration, Law):
        values, weights = univariate(concentration, "fnDppNumCatsProbs").weighted_values()
    else:
        _check_concentration("fnDppNumCatsProbs", concentration)
        values, weights = np.array([concentration]), np.ones(1)
    return partitions.cluster_count_probabilities(values, weights, numElements)


@function("fnStirling", example='fnStirling("second", 20, 8); fnStirling("lnFirst", 500, 10)')
def stirling(kind: Literal["first", "lnFirst", "second"] = "first", *, n: Natural, k: Natural) -> RealPos | Natural:
    """The number of ways to split `n` elements into `k` cycles ("first", or "lnFirst" for its log) or sets ("second").

    A count that fits in 64 bits is a whole number, and a larger one is rounded to a real number.
    """
    check_limit("fnStirling", "elements", n, MOST_FOR_STIRLING)
    count = partitions.stirling_number(n, k, cycles=kind != "second")
    if kind == "lnFirst":
        return math.log(count) if count else -math.inf
    if count > sys.float_info.max:
        hint = ' Use "lnFirst" for its logarithm.' * (kind == "first")
        raise RevError(f"fnStirling: the result, about 1e{math.log10(count):.0f}, is too large for a number.{hint}")
    return count if count < 2**63 else float(count)


def _check_concentration(name: str, concentration: float) -> None:
    if not 0 < concentration < math.inf:
        raise RevError(f"{name} needs a finite concentration > 0, but it is {concentration:g}.")
