"""The moves that suit any variable of a type."""

import math
from typing import Any, TypeAlias

import numpy as np

from revlite.errors import RevError, with_article
from revlite.graph.call import value_of
from revlite.graph.node import AnyNode
from revlite.graph.types import INTEGER, PROBABILITY, REAL, REAL_POS, SIMPLEX
from revlite.library.distributions.laws import is_fixed

Arguments: TypeAlias = dict[str, Any]  # by label
Choice: TypeAlias = tuple[str, Arguments]  # with the name of a move
FEW_VALUES = 20  # may be categories, among which neighbours are no more alike than others


def count_values(x: AnyNode) -> float:
    """How many whole numbers lie within the bounds of its prior; infinitely many if those can change."""
    low, high = x.law.bounds
    return float(value_of(high) - value_of(low) + 1) if is_fixed(low) and is_fixed(high) else math.inf


def moves_by_type(x: AnyNode) -> list[Choice]:
    if x.type.is_a(SIMPLEX):
        return [("mvBetaSimplex", {"x": x, "alpha": 10.0, "weight": len(x.value)})]
    if x.type.is_a(REAL):
        scaling = ["mvScaleOdds" if x.type.is_a(PROBABILITY) else "mvScaleBactrian"] * x.type.is_a(REAL_POS)
        return [(name, {"x": x}) for name in ["mvSlideBactrian", *scaling]]
    if x.type.innermost.is_a(INTEGER) and 2 <= count_values(x) <= FEW_VALUES:
        return [("mvOtherValue", {"x": x, "weight": np.size(x.value)})]
    if x.type.is_a(INTEGER):
        return [("mvRandomGeometricWalk", {"x": x})]
    if x.type.is_a(INTEGER.vector):
        return [("mvVectorSingleElementWalk", {"x": x, "weight": len(x.value)})]
    if x.type.is_a(REAL.vector):
        names = ["mvVectorSingleElementSlide", *["mvVectorSingleElementScale"] * x.type.is_a(REAL_POS.vector)]
        return [(name, {"x": x, "weight": len(x.value)}) for name in names]
    raise RevError(
        f"'{x}' has no move, and there is no automatic one for {with_article(x.type)}. "
        "Give it a move, clamp it, or fix it with setValue."
    )
