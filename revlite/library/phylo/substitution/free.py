"""Rate matrices for traits: free rates, ordered states and hidden classes."""

from math import isqrt
from typing import Annotated, Any, Literal, TypeAlias

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import Bool, Natural, RealPos, RealPositives, Reals
from revlite.graph.call import Call, Stack, value_of
from revlite.graph.node import Node
from revlite.jit import IntMatrix
from revlite.language.declare import function
from revlite.language.signature import Also
from revlite.library.phylo.substitution.types import check_size, check_states, matrix_call
from revlite.phylo.substitution import models
from revlite.phylo.substitution.matrix import RateMatrix, blank

Rates: TypeAlias = RealPositives | list[RealPositives]
# All name the same exponential, which is always computed to full precision.
Method: TypeAlias = Literal[
    "eigen", "scalingAndSquaring", "scalingAndSquaringPade", "scalingAndSquaringTaylor", "uniformization"
]


def _patterned(rates: Any, pattern: IntMatrix, rescaled: bool) -> Call[RateMatrix]:
    return matrix_call(models.free, len(pattern), rates, pattern, float(rescaled), scratch=True)


def _states_for(count: int, per_pair: int) -> int:
    size = (1 + isqrt(1 + 8 * count // per_pair)) // 2
    if size < 2 or size * (size - 1) // 2 * per_pair != count:
        counts = ", ".join(str(k * (k - 1) // 2 * per_pair) for k in (2, 3, 4, 5))
        raise RevError(f"{count} rates fill no matrix: 2, 3, 4 and 5 states need {counts}.")
    return size


def _from_rates(rates: Node[Any], rescaled: bool) -> Any:
    """A matrix as it is, or else the one with this table of rates, or these rates off the diagonal."""
    given = rates.value
    if isinstance(given, RateMatrix):
        return rates
    if len(given) and np.ndim(given[0]):
        if widths := {len(row) for row in given} - {len(given)}:
            raise RevError(
                f"A table of rates must be square: it has {len(given)} rows, and one of {min(widths)} rates."
            )
        pattern = np.arange(len(given) ** 2).reshape(len(given), -1)
    else:
        pattern = np.zeros((_states_for(len(given), 2),) * 2, np.int64)
        pattern[~np.eye(len(pattern), dtype=np.bool_)] = np.arange(len(given))
    np.fill_diagonal(pattern, -1)
    return _patterned(rates, pattern, rescaled)


@function("fnFreeK", example="fnFreeK(v(0.1, 0.2, 0.3, 0.4, 0.5, 0.6), rescaled=FALSE)")
def free_rates(
    transition_rates: Node[Rates], rescaled: Bool = True, matrixExponentialMethod: Method = "eigen"
) -> Call[RateMatrix]:
    """Any rates: those off the diagonal, row by row, or a square table whose diagonal is not read.

    With `rescaled`, one change is expected in a unit of time. Every `matrixExponentialMethod` gives the same result.
    """
    return _from_rates(transition_rates, rescaled)  # type: ignore[no-any-return]


@function("fnFreeBinary", example="fnFreeBinary(v(0.2, 1.0), rescaled=FALSE)")
def gain_and_loss(transition_rates: Node[Reals], rescaled: Bool = True) -> Call[RateMatrix]:
    """Two states, with the rate from 0 to 1 and then that from 1 to 0."""
    check_size(transition_rates, "transition_rates", 2)
    if not transition_rates.random and min(transition_rates.value) < 0:
        raise RevError("A rate cannot be negative.")
    return _from_rates(transition_rates, rescaled)  # type: ignore[no-any-return]


@function("fnFreeSymmetricRateMatrix", example="fnFreeSymmetricRateMatrix(v(0.1, 0.2, 0.3))")
def symmetric_rates(
    transition_rates: Node[RealPositives], rescaled: Bool = True, matrixExponentialMethod: Method = "eigen"
) -> Call[RateMatrix]:
    """The same rate in both directions between each pair of states: the upper triangle, row by row."""
    size = _states_for(len(transition_rates.value), 1)
    pattern = np.full((size, size), -1)
    pattern[np.triu_indices(size, 1)] = np.arange(len(transition_rates.value))
    return _patterned(transition_rates, np.maximum(pattern, pattern.T), rescaled)


@function("fnOrderedRateMatrix", example="fnOrderedRateMatrix(4, lambda=0.5, mu=1.5)")
def ordered(
    maxState: Natural,
    lambda_: Node[RealPos] = 1.0,  # type: ignore[assignment]
    mu: Node[RealPos] = 1.0,  # type: ignore[assignment]
    allowZeroState: Bool = True,
    rescaled: Bool = True,
    matrixExponentialMethod: Method = "eigen",
) -> Call[RateMatrix]:
    """`maxState` states in a line, with steps up at rate `lambda` and down at rate `mu`.

    Without `allowZeroState`, the first state is never met.
    """
    size = len(blank(maxState).q) - (not allowZeroState)
    pattern = np.eye(size, k=1, dtype=np.int64) + 2 * np.eye(size, k=-1, dtype=np.int64) - 1
    steps = _patterned(Stack(lambda_, mu), pattern, rescaled)
    return steps if allowZeroState else matrix_call(models.after_unused_state, maxState, steps)


def _switching(within: Any, speeds: Any, between: Any, rescaled: bool) -> Call[RateMatrix]:
    matrices, n_classes = value_of(within), value_of(between).n_states
    if isinstance(matrices, list):
        if len(matrices) != n_classes:
            raise RevError(f"There are {n_classes} classes to switch between, but {len(matrices)} matrices.")
        for matrix in matrices:
            check_states(matrix, "each matrix", matrices[0].n_states)
    size = n_classes * (matrices[0] if isinstance(matrices, list) else matrices).n_states
    speeds = np.ones(n_classes) if speeds is None else speeds
    check_size(speeds, "the rates of the classes", n_classes)
    return matrix_call(models.switching, size, within, speeds, between, float(rescaled), scratch=True)


@function("fnHiddenStateRateMatrix", example="fnHiddenStateRateMatrix(v(0.1, 0.2), v(0.01, 0.03), rescaled=FALSE)")
def hidden_states(
    observed_transition_rates: Annotated[Node[Rates | RateMatrix], Also("observered_transition_rates")],
    hidden_transition_rates: Node[Rates | RateMatrix],
    rescaled: Bool = True,
) -> Call[RateMatrix]:
    """An observed state and a hidden class that change on their own. Each takes rates as `fnFreeK` does, or a matrix.

    State `class * k + state` goes with the data from `expandCharacters`, where k states are observed.
    """
    observed, hidden = _from_rates(observed_transition_rates, False), _from_rates(hidden_transition_rates, False)
    return _switching(observed, None, hidden, rescaled)


@function("fnCovarion", example="fnCovarion([fnJC(2), fnJC(2)], v(0.1, 2.0), [v(0.0, 0.5), v(0.5, 0.0)])")
def covarion(
    RateMatrices: Node[list[RateMatrix]],
    RateScalars: Node[RealPositives],
    SwitchRates: Node[list[RealPositives]],
    rescaled: Bool = True,
) -> Call[RateMatrix]:
    """Hidden classes, each with its own matrix and speed, that switch by a square table of rates."""
    return _switching(RateMatrices, RateScalars, _from_rates(SwitchRates, False), rescaled)


@function("fnCovarionRateMatrix", example="fnCovarionRateMatrix([fnJC(2), fnJC(2)], fnJC(2), v(0.1, 2.0))")
def covarion_by_matrix(
    Q: Node[list[RateMatrix]], switch_rates: Node[RateMatrix], clock_rates: Node[RealPositives], rescaled: Bool = True
) -> Call[RateMatrix]:
    """Hidden classes, each with its own matrix and speed, that switch by a rate matrix."""
    return _switching(Q, clock_rates, switch_rates, rescaled)
