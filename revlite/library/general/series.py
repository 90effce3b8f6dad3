"""Vectors of values through time, built from increments or from runs."""

import math

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import Bool, Natural, Naturals, Real, RealPositives, Reals
from revlite.graph.call import Call
from revlite.graph.node import Node
from revlite.jit import Vector, kernel, scalar
from revlite.language.declare import function
from revlite.language.values import checked_size


@kernel
def _field(
    start: float, increments: Vector, beta: float, predictors: Vector, is_log: bool, order: int, out: Vector
) -> Vector:
    level, slope = start if is_log else scalar.log(start), 0.0
    out[0] = scalar.exp(level)
    for i in range(len(increments)):
        slope = increments[i] + (slope if order == 2 else 0.0)
        level += slope
        out[i + 1] = scalar.exp(level + beta * (predictors[i + 1] - predictors[0]))
    return out


@function(
    "fnassembleContinuousMRF",
    example="fnassembleContinuousMRF(2.0, [0.1, -0.3], initialValueIsLogScale=FALSE, order=1)",
)
def markov_field(
    initialValue: Node[Real],
    increments: Node[Reals],
    beta: Node[Real] | None = None,
    predictors: Node[Reals] | None = None,
    *,
    initialValueIsLogScale: Bool,
    order: Natural,
) -> Call[RealPositives]:
    """The values of a Markov random field, whose increments are on the log scale.

    They are summed once for `order` 1 and twice for 2. Each change in `predictors`, times `beta`, is added too.
    """
    size = len(increments.value) + 1
    if order not in (1, 2):
        raise RevError(f"The order of a random field is 1 or 2, not {order}.")
    if not (initialValueIsLogScale or initialValue.random or initialValue.value > 0):
        raise RevError("'initialValue' must be above 0, unless it is a logarithm and initialValueIsLogScale=TRUE.")
    if predictors is None and beta and (beta.random or beta.value != 0):
        raise RevError("'beta' is the effect of 'predictors', which are missing.")
    if predictors and len(predictors.value) != size:
        raise RevError(f"{size - 1} increments need {size} predictors, not {len(predictors.value)}.")
    effect = (beta or 0.0, predictors or np.zeros(size))
    return Call(_field, initialValue, increments, *effect, initialValueIsLogScale, order, np.empty(size))


@kernel
def _runs(x: Vector, counts: Vector, out: Vector) -> Vector:
    if counts.sum() != len(out):
        out.fill(math.nan)
        return out
    end = 0
    for i in range(len(x)):
        start, end = end, end + int(counts[i])
        out[start:end].fill(x[i])
    return out


@function("fnBSPInterval", example="fnBSPInterval([0.2, 0.5], [1, 3])")
def runs(x: Node[RealPositives], n: Node[Naturals]) -> Call[RealPositives]:
    """Each of `x` repeated as often as `n` says, for a skyline. During a run the sum of `n` must stay the same."""
    if len(x.value) != len(n.value):
        raise RevError(f"There are {len(x.value)} values but {len(n.value)} counts.")
    return Call(_runs, x, n, np.empty(checked_size(int(sum(n.value)))))
