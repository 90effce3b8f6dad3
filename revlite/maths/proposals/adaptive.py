"""Proposals that learn the shape of the posterior. The kernels only collect moments; tuning puts them to use."""

from math import copysign, inf, isfinite

import numpy as np

from revlite.jit import Ints, Matrix, Rng, Vector, kernel
from revlite.jit.scalar import exp, log

# A lesson is a matrix. Its first row counts, the next holds the means, and then come the sums of products.
COUNTS, MEANS, PRODUCTS = range(3)
TRIES, SAMPLES, IS_IN_USE, COUNTERS = range(4)
# A schedule: the tries before learning starts, before it is used, and before it ends.
START, USE, END = range(3)


def new_lesson(size: int) -> Matrix:
    return np.zeros((PRODUCTS + size, max(size, COUNTERS)))


def learned_covariance(lesson: Matrix, schedule: Ints) -> Matrix | None:
    """None until it is time to use it and every variable has moved."""
    size, counts = len(lesson) - PRODUCTS, lesson[COUNTS]
    if counts[TRIES] < schedule[USE] or counts[SAMPLES] < 2:
        return None
    lower = np.tril(lesson[PRODUCTS:, :size]) / (counts[SAMPLES] - 1)
    return lower + np.tril(lower, -1).T if np.isfinite(lower).all() and np.diag(lower).min() > 0 else None


@kernel
def learn(lesson: Matrix, schedule: Ints, point: Vector) -> None:
    """Welford's update of the means and of the lower triangle of products."""
    lesson[COUNTS, TRIES] += 1
    if schedule[START] < lesson[COUNTS, TRIES] <= schedule[START] + schedule[END]:
        lesson[COUNTS, SAMPLES] += 1
        count = lesson[COUNTS, SAMPLES]
        for i in range(len(point)):
            departure = point[i] - lesson[MEANS, i]
            lesson[MEANS, i] += departure / count
            for j in range(i + 1):
                lesson[PRODUCTS + i, j] += departure * (point[j] - lesson[MEANS, j])


@kernel
def mirror(rng: Rng, x: Vector, sigma: float, on_logs: bool, shape: Vector, lesson: Matrix, schedule: Ints) -> float:
    """Reflect x or its logarithm in a centre, with noise (Thawornwattana et al. 2018). `shape`: centre, spread."""
    sign = x[0]
    old = log(abs(x[0])) if on_logs else x[0]
    if not isfinite(old):
        return -inf
    x[0] = old
    learn(lesson, schedule, x)
    new = 2 * shape[0] - old + sigma * shape[1] * rng.standard_normal()
    x[0] = copysign(exp(new), sign) if on_logs else new
    return new - old if on_logs else 0.0


@kernel
def joint_normal(
    rng: Rng, x: Vector, variance: float, bounds: Matrix, simplexes: Ints, root: Matrix, lesson: Matrix, schedule: Ints
) -> float:
    """A normal step with the covariance `variance` root root', on scales that have no bounds.

    `simplexes` lists where each starts and ends. Their elements step as logarithms and are scaled back to sum to 1.
    """
    ln_hastings = -ln_slopes(x, bounds)
    for i in range(len(x)):
        x[i] = unbounded(x[i], bounds[i, 0], bounds[i, 1])
    if not isfinite(ln_hastings):
        return -inf
    learn(lesson, schedule, x)
    for j in range(len(x)):
        noise = variance**0.5 * rng.standard_normal()
        for i in range(j, len(x)):
            x[i] += root[i, j] * noise
    for i in range(len(x)):
        x[i] = bounded(x[i], bounds[i, 0], bounds[i, 1])
    normalise(x, simplexes)
    ln_hastings += ln_slopes(x, bounds)
    return ln_hastings if isfinite(ln_hastings) else -inf


@kernel
def normalise(x: Vector, simplexes: Ints) -> None:
    for at in range(0, len(simplexes), 2):
        total = 0.0
        for i in range(simplexes[at], simplexes[at + 1]):
            total += x[i]
        for i in range(simplexes[at], simplexes[at + 1]):
            x[i] /= total


@kernel
def unbounded(x: float, low: float, high: float) -> float:
    if low == -inf:
        return x if high == inf else log(high - x)
    return log(x - low) if high == inf else log(x - low) - log(high - x)


@kernel
def bounded(y: float, low: float, high: float) -> float:
    if low == -inf:
        return y if high == inf else high - exp(y)
    return low + exp(y) if high == inf else low + (high - low) / (1 + exp(-y))


@kernel
def ln_slopes(x: Vector, bounds: Matrix) -> float:
    """The sum of the log derivatives of `bounded`, but for a constant."""
    total = 0.0
    for i in range(len(x)):
        low, high = bounds[i, 0], bounds[i, 1]
        total += (log(x[i] - low) if low > -inf else 0.0) + (log(high - x[i]) if high < inf else 0.0)
    return total
