"""A rate matrix as a value, and the kernels that complete one from its rates of change."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from revlite.errors import RevError
from revlite.jit import Cube, Matrix, Vector, kernel
from revlite.jit.scalar import divide

MAX_STATES = 1024


class RateArrays(NamedTuple):
    """`q[i, j]` is the rate from state i to state j."""

    q: Matrix
    stationary: Vector


class RateStack(NamedTuple):
    """Several `RateArrays`, as a kernel sees them."""

    q: Cube
    stationary: Matrix


@dataclass(frozen=True, eq=False)
class RateMatrix:
    arrays: RateArrays

    def with_arrays(self, arrays: RateArrays) -> "RateMatrix":
        return RateMatrix(arrays)

    @property
    def n_states(self) -> int:
        return len(self.arrays.stationary)

    @property
    def is_reversible(self) -> bool:
        flow = self.arrays.stationary[:, None] * self.arrays.q
        return np.allclose(flow, flow.T, rtol=1e-10, atol=0)

    def logged(self, with_indices: bool) -> str:
        return " ".join(str(self).split())

    def __str__(self) -> str:
        rows = (f"[ {', '.join(f'{rate:.4f}' for rate in row)} ]" for row in self.arrays.q)
        return "[ " + " ,\n  ".join(rows) + " ]"


def blank(n_states: int) -> RateArrays:
    """Arrays for a kernel to fill."""
    if not 2 <= n_states <= MAX_STATES:
        raise RevError(f"A rate matrix needs from 2 to {MAX_STATES} states, not {n_states}.")
    return RateArrays(np.zeros((n_states, n_states)), np.zeros(n_states))


@kernel
def finish(out: RateArrays, mean_rate: float) -> RateArrays:
    """Set the diagonal, and scale to `mean_rate` changes in a unit of time, unless that is 0."""
    q, size = out.q, len(out.stationary)
    flow = 0.0
    for i in range(size):
        q[i, i] = leaving = 0.0
        for j in range(size):
            leaving += q[i, j]
        q[i, i] = 0.0 - leaving
        flow += out.stationary[i] * leaving
    if mean_rate > 0 and flow != 0:
        factor = mean_rate / flow
        for i in range(size):
            for j in range(size):
                q[i, j] *= factor
    return out


@kernel
def normalise(values: Vector) -> None:
    total = 0.0
    for i in range(len(values)):
        total += values[i]
    for i in range(len(values)):
        values[i] = divide(values[i], total)


@kernel
def solve_stationary(out: RateArrays, scratch: Matrix) -> None:
    """Find the stationary frequencies of the rates off the diagonal.

    States are removed one by one, with no subtraction (Grassmann, Taksar and Heyman 1985, Oper. Res. 33:1107).
    Where several sets of states can never be left, each gets the same share.
    """
    frequencies, size = out.stationary, len(out.stationary)
    for i in range(size):
        for j in range(size):
            scratch[i, j] = out.q[i, j] if i != j else 0.0
    closed = 0
    for state in range(size):
        # The diagonal takes the rate of leaving for the states that remain; 0 marks one that must remain itself.
        leaving = 0.0
        for j in range(size):
            if _remains(scratch, j, state):
                leaving += scratch[state, j]
        scratch[state, state] = leaving
        closed += leaving == 0
        for i in range(state + 1, size if leaving != 0 else 0):
            for j in range(size):
                if j != i and _remains(scratch, j, state):
                    scratch[i, j] += scratch[i, state] * (scratch[state, j] / leaving)
    for i in range(size):
        frequencies[i] = 0.0
    for state in range(size):
        if scratch[state, state] == 0:
            _add_closed_set(scratch, state, 1 / closed, frequencies)


@kernel(inline=True)
def _remains(reduced: Matrix, other: int, state: int) -> bool:
    return bool(other > state or (other < state and reduced[other, other] == 0))


@kernel
def _add_closed_set(reduced: Matrix, last: int, share: float, frequencies: Vector) -> None:
    """Put back the removed states that `last` leads to. Its own row, no longer needed, collects their weights."""
    total = 1.0
    for state in range(last - 1, -1, -1):
        entering = reduced[last, state]
        for i in range(state + 1, last):
            entering += reduced[last, i] * reduced[i, state]
        reduced[last, state] = entering / reduced[state, state] if reduced[state, state] != 0 else 0.0
        total += reduced[last, state]
    frequencies[last] += share / total
    for state in range(last):
        frequencies[state] += share * reduced[last, state] / total
