"""Moves on a vector of variables, or on one variable that holds a vector or a matrix."""

from typing import Annotated, Any, TypeAlias

import numpy as np

from revlite.engine.proposal import Changed, Step
from revlite.errors import RevError
from revlite.graph.annotations import (
    Bool,
    Integers,
    Natural,
    Naturals,
    Numbers,
    Probability,
    Real,
    RealPos,
    RealPositives,
    Reals,
)
from revlite.graph.call import RNG, Call, element_at
from revlite.graph.node import AnyNode, Node
from revlite.language.signature import Also, Stochastic
from revlite.library.moves.declare import move
from revlite.library.moves.scalar import geometric_step, log_width
from revlite.library.moves.targets import carried, real_numbers, several, size_of, variables
from revlite.maths.proposals import vector

Delta: TypeAlias = Annotated[RealPos, Also("lambda")]
Lambda: TypeAlias = Annotated[RealPos, Also("delta")]
REALS = "mu ~ dnNormal(0, 1); for (i in 1:4) x[i] ~ dnNormal(mu, 1); "
RATES = "for (i in 1:4) x[i] ~ dnExponential(1); "
MATRIX = "for (i in 1:2) for (j in 1:2) x[i][j] ~ dnExponential(1); "


def _slide(changed: Changed, delta: float, elements: Any = ()) -> Call[float]:
    directions = np.full(size_of(changed), float(len(elements) == 0))
    for index in elements:
        directions[element_at(range(len(directions)), index)] = 1
    return Call(vector.slide_together, RNG, changed, Step(delta), directions, False)


@move("mvVectorSlide", example=REALS + "moves = [mvVectorSlide(x)]")
def slide_all(x: Node[Reals], delta: Delta = 1.0, elements: Naturals | None = None) -> Call[float]:
    """Adds one uniform step to all elements, or to those whose indices are in `elements`."""
    return _slide(real_numbers(x), delta, () if elements is None else elements)


@move("mvVectorSlideRecenter", example=REALS + "moves = [mvVectorSlideRecenter(x, mu)]")
def slide_with_mean(x: Node[Reals], mean: Stochastic[Real], delta: Delta = 1.0) -> Call[float]:
    """Adds one uniform step to all elements and to their `mean`."""
    return _slide(real_numbers(x, mean), delta)


@move("mvVectorFixedSingleElementSlide", example=REALS + "moves = [mvVectorFixedSingleElementSlide(x, element=2)]")
def slide_fixed(x: Node[Reals], lambda_: Lambda = 1.0, element: Natural = 1) -> Call[float]:
    """Adds a uniform step to the one element at this index."""
    return _slide(real_numbers(x), lambda_, [element])


@move("mvVectorScale", target=0.23, example=RATES + "moves = [mvVectorScale(x)]")
def scale_all(x: Node[RealPositives], lambda_: Lambda = 1.0) -> Call[float]:
    """Multiplies all elements by one factor."""
    changed = carried(x)
    return Call(vector.scale_together, RNG, changed, log_width(lambda_), np.ones(size_of(changed)))


@move("mvMultipleElementVectorScale", target=0.23, example=RATES + "moves = [mvMultipleElementVectorScale(x, 2)]")
def scale_several(x: Node[RealPositives], numToMove: Natural = 1, lambda_: RealPos = 1.0) -> Call[float]:
    """Multiplies `numToMove` elements, picked at random, by one factor."""
    changed = real_numbers(x)
    if not 1 <= numToMove <= size_of(changed):
        raise RevError(f"'{x}' has {size_of(changed)} elements, so numToMove cannot be {numToMove}.")
    return Call(vector.scale_several, RNG, changed, log_width(lambda_), numToMove)


@move("mvVectorSingleElementSlide", example=REALS + "moves = [mvVectorSingleElementSlide(x, weight=4)]")
def slide_one(x: Node[Reals], lambda_: Lambda = 1.0) -> Call[float]:
    """Adds a uniform step from a window of width `lambda` to one element, picked at random."""
    return Call(vector.slide_one, RNG, real_numbers(x), Step(lambda_, "lambda"))


@move("mvVectorSingleElementScale", example=RATES + "moves = [mvVectorSingleElementScale(x, weight=4)]")
def scale_one(x: Node[RealPositives], lambda_: RealPos = 1.0) -> Call[float]:
    """Multiplies one element, picked at random, as mvScale does."""
    return Call(vector.scale_one, RNG, real_numbers(x), log_width(lambda_))


@move("mvMatrixElementSlide", example=MATRIX + "moves = [mvMatrixElementSlide(x, weight=4)]")
def slide_cell(x: Node[list[Reals]], delta: Delta = 1.0) -> Call[float]:
    """Adds a uniform step to one element of a matrix, or of a vector of vectors, picked at random."""
    return Call(vector.slide_one, RNG, real_numbers(x), Step(delta))


@move("mvMatrixElementScale", example=MATRIX + "moves = [mvMatrixElementScale(x, weight=4)]")
def scale_cell(x: Node[list[Reals]], lambda_: RealPos = 1.0) -> Call[float]:
    """Multiplies one element of a matrix, or of a vector of vectors, picked at random."""
    return Call(vector.scale_one, RNG, real_numbers(x), log_width(lambda_))


@move("mvShrinkExpand", target=0.23, example=REALS + "moves = [mvShrinkExpand(x)]")
def shrink_expand(x: Node[Reals], sd: Stochastic[RealPos] | None = None, lambda_: RealPos = 1.0) -> Call[float]:
    """Multiplies the elements' distances from their mean by one factor, and `sd` too if it is given."""
    spread: list[AnyNode] = [sd] if sd else []
    return Call(vector.shrink_expand, RNG, real_numbers(x, *spread), log_width(lambda_), size_of(real_numbers(x)))


@move("mvVectorElementSwap", example=RATES + "moves = [mvVectorElementSwap(x)]")
def swap_elements(x: Node[Numbers], neighborsOnly: Bool = True) -> Call[float]:
    """Makes two numbers of a vector change places."""
    return Call(vector.swap_two, RNG, several(variables(x)), neighborsOnly)


@move("mvVectorSingleElementWalk", example="k ~ dnIID(3, dnPoisson(30)); moves = [mvVectorSingleElementWalk(k)]")
def walk_one(x: Node[Integers], alpha: Probability = 0.5) -> Call[float]:
    """mvRandomGeometricWalk on one whole number of a vector, picked at random."""
    return Call(vector.walk_one, RNG, variables(x), geometric_step(alpha))


@move("mvRandomCategoryWalk", example="k ~ dnMultinomial(simplex(1, 2, 3), 10); moves = [mvRandomCategoryWalk(k)]")
def shift_count(x: Node[Naturals], *, alpha: Probability | None = None) -> Call[float]:
    """Takes 1 from one count and adds it to another, so their sum stays.

    With `alpha` it takes more: the number of trials up to a success of that probability.
    """
    return Call(vector.shift_count, RNG, several(variables(x)), 1.0 if alpha is None else geometric_step(alpha))
