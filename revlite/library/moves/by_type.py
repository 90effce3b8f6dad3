"""The moves that suit any variable of a type."""

from typing import Any, TypeAlias

from revlite.errors import RevError, with_article
from revlite.graph.node import AnyNode
from revlite.graph.types import INTEGER, REAL, REAL_POS, SIMPLEX

Choice: TypeAlias = tuple[str, dict[str, Any]]  # a move's name and its labelled arguments


def moves_by_type(x: AnyNode) -> list[Choice]:
    if x.type.is_a(SIMPLEX):
        return [("mvBetaSimplex", {"x": x, "alpha": 10.0, "weight": len(x.value)})]
    if x.type.is_a(REAL):
        return [("mvSlideBactrian", {"x": x}), *[("mvScaleBactrian", {"x": x})] * x.type.is_a(REAL_POS)]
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
