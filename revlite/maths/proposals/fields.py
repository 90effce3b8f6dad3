"""Proposals for the scales and increments of Gaussian and horseshoe Markov random fields."""

from revlite.jit import Rng, Vector, kernel
from revlite.jit.scalar import divide, log, log1p, sqrt
from revlite.maths.steps import pick


@kernel
def redraw_scales(rng: Rng, scales: Vector, increments: Vector, zeta: float, order: int, global_only: float) -> float:
    """Gibbs draws of half-Cauchy scales (Makalic and Schmidt 2016): the global one, then any local ones.

    Taken in a random order, the draws are reversible for the field that they assume. The ratio returned is that
    field's density backwards over forwards: it cancels in such a model, and keeps any other model right.
    """
    before = _ln_field(scales, increments, zeta, order)
    local_turn = -1 if len(scales) == 1 or rng.random() < global_only else pick(rng, 2)
    for turn in range(2):
        if turn == local_turn:
            for i in range(len(increments)):
                squares = divide(_standard_square(increments, i, zeta, order), scales[0] ** 2)
                scales[i + 1] = _half_cauchy_scale(rng, scales[i + 1], 1, squares)
        if turn == 0:
            squares = _sum_of_squares(scales, increments, zeta, order)
            scales[0] = _half_cauchy_scale(rng, scales[0], len(increments), squares)
    return before - _ln_field(scales, increments, zeta, order)


@kernel
def swap_intervals(rng: Rng, x: Vector) -> float:
    """Swap every other pair of neighbours, in the increments and in their scales: the two halves of x."""
    size = len(x) // 2
    for i in range(pick(rng, 2), size - 1, 2):
        x[i], x[i + 1] = x[i + 1], x[i]
        x[size + i], x[size + i + 1] = x[size + i + 1], x[size + i]
    return 0.0


@kernel
def _half_cauchy_scale(rng: Rng, scale: float, count: int, squares: float) -> float:
    """A new standard deviation for `count` normals with this sum of squares, by way of an auxiliary variable."""
    auxiliary = rng.standard_exponential() / (1 + divide(1, scale * scale))
    return sqrt(divide(auxiliary + squares / 2, rng.standard_gamma((count + 1) / 2)))


@kernel(inline=True)
def _standard_square(increments: Vector, i: int, zeta: float, order: int) -> float:
    """The first increment of a second-order field has half the variance of the others."""
    return float(divide(increments[i], zeta) ** 2 * (order if i == 0 else 1))


@kernel
def _sum_of_squares(scales: Vector, increments: Vector, zeta: float, order: int) -> float:
    total = 0.0
    for i in range(len(increments)):
        total += divide(_standard_square(increments, i, zeta, order), scales[i + 1] ** 2 if len(scales) > 1 else 1.0)
    return total


@kernel
def _ln_field(scales: Vector, increments: Vector, zeta: float, order: int) -> float:
    total = -divide(_sum_of_squares(scales, increments, zeta, order), 2 * scales[0] ** 2)
    for i in range(len(scales)):
        total -= log1p(scales[i] ** 2) + (len(increments) if i == 0 else 1) * log(scales[i])
    return total
