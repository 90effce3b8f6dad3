"""exp(Qt) for any rate matrix, by Jensen's uniformisation: a Poisson mixture of the powers of a jump chain."""

import numpy as np

from revlite.jit import Cube, Matrix, kernel, simd
from revlite.jit.scalar import exp

TERMS = 19  # the series is cut here, which is exact to rounding while one jump is expected at most
CHUNK = 16  # entries that the series sums at once
_load = simd.loader(CHUNK)


def new_powers(count: int, states: int) -> Cube:
    """Room for the powers of `count` matrices, and for the last chunk to run over."""
    return np.zeros((count * TERMS + 1 + CHUNK // states**2, states, states))


@kernel
def fastest_rate(q: Matrix) -> float:
    """The largest rate of leaving a state; 1 if nothing ever changes."""
    rate = 0.0
    for i in range(len(q)):
        rate = max(rate, -q[i, i])
    return rate if rate > 0 else 1.0


@kernel
def fill_powers(q: Matrix, powers: Cube, start: int) -> float:
    """The powers of the chain that jumps at the fastest rate, at times to the same state. Returns that rate."""
    rate = fastest_rate(q)
    for i in range(len(q)):
        for j in range(len(q)):
            powers[start, i, j] = 1.0 if i == j else 0.0
            powers[start + 1, i, j] = q[i, j] / rate + powers[start, i, j]
    for term in range(start + 2, start + TERMS):
        _multiply_stochastic(powers[start + 1], powers[term - 1], powers[term])
    return rate


@kernel
def _multiply_stochastic(a: Matrix, b: Matrix, out: Matrix) -> None:
    """The rows are made to add up to 1 again, or rounding would grow with each squaring."""
    size = len(a)
    for i in range(size):
        for j in range(size):
            out[i, j] = 0.0
        for k in range(size):
            factor = a[i, k]
            for j in range(size if factor else 0):
                out[i, j] += factor * b[k, j]
        total = 0.0
        for j in range(size):
            total += out[i, j]
        for j in range(size):
            out[i, j] /= total


@kernel
def exponential(powers: Cube, start: int, jumps: float, scratch: Cube) -> int:
    """exp(Qt), where `jumps` are expected in time t, by scaling and squaring. Returns its place in `scratch`.

    Every term is positive, so even the smallest probabilities are accurate.
    """
    size, squarings = powers.shape[1], 0
    while jumps > 1 or (TERMS - 1) << min(squarings, 32) < 2 * size:  # let far states be reached
        jumps /= 2
        squarings += 1
    no_jump, area = exp(-jumps), size * size
    for at in range(0, area, CHUNK):  # what runs over lands in the next matrix, which is free
        total = _load(powers, (start + TERMS - 1) * area + at)
        for term in range(TERMS - 2, -1, -1):
            total = simd.fma(total, jumps * (1 / (term + 1)), _load(powers, (start + term) * area + at))
        simd.store(scratch, at, total * no_jump)
    for done in range(squarings):
        _multiply_stochastic(scratch[done % 2], scratch[done % 2], scratch[1 - done % 2])
    return squarings % 2
