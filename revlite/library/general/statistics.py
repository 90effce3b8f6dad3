"""Summaries of a vector of numbers."""

import math
from typing import Any

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import (
    Natural,
    Number,
    Numbers,
    Probabilities,
    Probability,
    Real,
    RealPos,
    RealPositives,
    Reals,
    Simplex,
)
from revlite.graph.call import Call, Stack
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import NATURAL, PROBABILITY, REAL, Type, common, vector_of
from revlite.jit import Matrix, Vector, kernel, scalar
from revlite.language.declare import function
from revlite.maths.sums import mean_of, sum_of


def _element_type(x: Type) -> Type:
    return x.element if x.element and x.element.dtype else REAL


def _common_type(*numbers: Type) -> Type:
    return _element_type(vector_of(list(numbers)))


def _total_type(x: Type) -> Type:
    return common(_element_type(x), NATURAL)


def _average_type(x: Type) -> Type:
    return common(_element_type(x), PROBABILITY)


def not_empty(x: AnyNode) -> AnyNode:
    if len(x.value) == 0:
        subject = f"'{x}'" if x.name else "The vector"
        raise RevError(f"{subject} is empty, and this needs at least one number.")
    return x


@function("sum", result=_total_type, example="sum([1, 2, 3])")
def total(x: Node[Numbers]) -> Call[Real]:
    """The sum of the elements."""
    return Call(sum_of, x)


@function("mean", result=_average_type, example="mean([1, 2, 6])")
def mean(x: Node[Numbers]) -> Call[Real]:
    """The arithmetic mean."""
    return Call(mean_of, not_empty(x))


@kernel
def _geometric_mean(x: Vector) -> float:
    return scalar.exp(mean_of(np.log(x)))


@function("geometricMean", example="geometricMean([1, 10, 100])")
def geometric_mean(x: Node[RealPositives]) -> Call[RealPos]:
    """The exponential of the mean logarithm."""
    return Call(_geometric_mean, not_empty(x))


@kernel
def _variance(x: Vector) -> float:
    return scalar.divide(float(x.var()) * len(x), len(x) - 1)


@function("var", example="var([1, 2, 6])")
def variance(x: Node[Numbers]) -> Call[RealPos]:
    """The sample variance, which divides by n - 1."""
    return Call(_variance, not_empty(x))


@kernel
def _deviation(x: Vector) -> float:
    return scalar.sqrt(_variance(x))


@function("stdev", example="stdev([1, 2, 6])")
def deviation(x: Node[Numbers]) -> Call[RealPos]:
    """The sample standard deviation: the square root of `var`."""
    return Call(_deviation, not_empty(x))


@kernel
def least_of(x: Vector) -> float:
    return float(x.min())


@function("min", result=_element_type, example="min([3, 1, 2])")
def least(x: Node[Numbers]) -> Call[Real]:
    """The smallest element."""
    return Call(least_of, not_empty(x))


@kernel
def greatest_of(x: Vector) -> float:
    return float(x.max())


@function("max", result=_element_type, example="max([3, 1, 2])")
def greatest(x: Node[Numbers]) -> Call[Real]:
    """The largest element."""
    return Call(greatest_of, not_empty(x))


@function("min", result=_common_type, example="min(3, 1, 2)")
def least_argument(a: Node[Number], b: Node[Number], *others: Node[Number]) -> Call[Real]:
    """The smallest of the arguments."""
    return Call(least_of, Stack(a, b, *others))


@function("max", result=_common_type, example="max(3, 1, 2)")
def greatest_argument(a: Node[Number], b: Node[Number], *others: Node[Number]) -> Call[Real]:
    """The largest of the arguments."""
    return Call(greatest_of, Stack(a, b, *others))


@kernel
def _median(x: Vector) -> float:
    ordered = np.sort(x)
    return math.nan if math.isnan(ordered[-1]) else float(ordered[(len(x) - 1) // 2] + ordered[len(x) // 2]) / 2


@function("median", result=_average_type, example="median([9, 1, 5, 4])")
def median(x: Node[Numbers]) -> Call[Real]:
    """The middle element in order of size, or the mean of the middle two."""
    return Call(_median, not_empty(x))


@kernel
def _quantile(x: Vector, k: float) -> float:
    ordered = np.sort(x)
    return math.nan if math.isnan(ordered[-1]) or not 0 <= k <= 1 else float(ordered[int((len(x) - 1) * k + 0.5)])


def _quantile_type(x: Type, k: Type) -> Type:
    return _average_type(x).vector if k.element else _average_type(x)


@function("quantile", result=_quantile_type, example="quantile([50, 10, 40, 20, 30], [0.25, 0.75])")
def quantile(x: Node[Numbers], k: Node[Probability] | Node[Probabilities]) -> Call[Any]:
    """The element that is nearest to the share `k`, or to each, of the way from the smallest to the largest."""
    return Call(_quantile, not_empty(x), k)


@kernel
def _shares_around(values: Vector, x: float, shares: Vector) -> Vector:
    shares.fill(0)
    for value in values:
        shares[0 if value < x else 1 if value == x else 2] += 1
    for i in range(3):
        shares[i] /= len(values)
    return shares


@function("posteriorPredictiveProbability", example="posteriorPredictiveProbability([1, 2, 2, 7], 2)")
def predictive_probability(v: Node[Reals], x: Node[Real]) -> Call[Simplex]:
    """The shares of the simulated values `v` that are below, equal to and above the observed `x`."""
    return Call(_shares_around, not_empty(v), x, np.empty(3))


@kernel
def _distinct_numbers(x: Vector, seen: Vector) -> int:
    count = 0
    for value in x:
        at = 0
        while at < count and seen[at] != value:
            at += 1
        seen[at] = value
        count += at == count
    return count


@function("fnNumUniqueInVector", example="fnNumUniqueInVector([2, 5, 2])")
def distinct_numbers(vector: Node[Numbers]) -> Call[Natural]:
    """The number of different values, such as the categories of a Dirichlet process."""
    return Call(_distinct_numbers, vector, np.empty(len(vector.value)), heavy=len(vector.value) > 1000)


@kernel
def _distinct_rows(x: Matrix) -> int:
    count = len(x)
    for row in range(len(x)):
        for earlier in range(row):
            if np.array_equal(x[row], x[earlier]):
                count -= 1
                break
    return count


@function("fnNumUniqueInVector", example="fnNumUniqueInVector([simplex(1, 1), simplex(1, 3), simplex(2, 2)])")
def distinct_simplexes(vector: Node[list[Simplex]]) -> Call[Natural]:
    """The number of different simplexes."""
    return Call(_distinct_rows, rectangular(vector))


def rectangular(rows: Node[Any]) -> AnyNode:
    widths = sorted({len(row) for row in not_empty(rows).value})
    if len(widths) > 1:
        raise RevError(f"The rows must have the same length, but have from {widths[0]} to {widths[-1]} elements.")
    if widths == [0]:
        raise RevError("The rows are empty, and this needs at least one number.")
    return rows
