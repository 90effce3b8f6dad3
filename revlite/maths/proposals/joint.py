"""Proposals that move many numbers along the directions in which they vary together."""

from math import cos, inf, isfinite, pi, sin
from typing import NamedTuple

import numpy as np

from revlite.jit import Ints, Matrix, Rng, Vector, kernel
from revlite.jit.scalar import exp, log, log1p, sqrt
from revlite.maths.proposals.adaptive import (
    COUNTS,
    MEANS,
    PRODUCTS,
    SAMPLES,
    bounded,
    learn,
    learned_covariance,
    ln_slopes,
    normalise,
    unbounded,
)
from revlite.maths.steps import bactrian

FREEDOM = 10.0  # of the t distribution, whose tails let the chain back from where it has not been before
FRESH_SHARE = 0.2  # of the tries are independent draws, which can cross to another peak
MEMORY = 0.7  # the weight that earlier samples keep at each tuning
SAMPLES_PER_DRAW = 3.0  # roughly, for the sake of shrinking the correlations


class Chart(NamedTuple):
    """The coordinates of some numbers, which have no bounds.

    A point has the logarithms of the `given` numbers, which stay; the level of the `crowd`, if there is one; and
    then the numbers at `places`. The last element of a simplex is left out, and divides the others.
    """

    is_scaled: bool  # the level is the logarithm of the crowd's sum, and not its mean
    bounds: Matrix
    simplexes: Ints  # where each starts and ends
    places: Ints
    always: Ints  # the schedule of the lesson
    point: Vector
    scores: Vector


def new_chart(bounds: Matrix, simplexes: Ints, extra: int, is_scaled: bool) -> Chart:
    places = np.delete(np.arange(len(bounds)), simplexes[1::2] - 1)
    return Chart(is_scaled, bounds, simplexes, places, np.array([0, 0, 2**62]), *np.zeros((2, extra + len(places))))


def fit(lesson: Matrix, chart: Chart, shape: Matrix, fixed: int) -> None:
    """Fill `shape` with the rows of the covariance's Cholesky factor and then the mean, once all numbers have moved.

    The first `fixed` coordinates are the given ones, which need not move at all.
    """
    size = len(chart.point)
    lesson[PRODUCTS + np.arange(fixed), np.arange(fixed)] += 1e-12
    if (covariance := learned_covariance(lesson, chart.always)) is not None:
        shrinkage = max(1e-6, (size / (size + lesson[COUNTS, SAMPLES] / SAMPLES_PER_DRAW)) ** 2)
        shape[:size] = np.linalg.cholesky((1 - shrinkage) * covariance + shrinkage * np.diag(np.diag(covariance)))
        shape[size] = lesson[MEANS, :size]
    if lesson[COUNTS, SAMPLES] > 2 * size:
        lesson[COUNTS, SAMPLES] *= MEMORY
        lesson[PRODUCTS:] *= MEMORY


@kernel
def leap(
    rng: Rng, x: Vector, crowd: Vector, given: Vector, angle: float, chart: Chart, lesson: Matrix, shape: Matrix
) -> float:
    """Turn the point by `angle` towards a draw from the fitted distribution, after learning from it."""
    point, bounds, first = chart.point, chart.bounds, len(chart.point) - len(chart.places)
    ln_hastings, total = -ln_slopes(x, bounds), 0.0
    for at in range(len(given)):
        point[at] = log(given[at])
    for value in crowd:
        total += value
    level = log(total) if chart.is_scaled else total / len(crowd)
    if len(crowd):
        point[first - 1] = level
    for at in range(0, len(chart.simplexes), 2):
        for i in range(chart.simplexes[at], chart.simplexes[at + 1]):
            x[i] /= x[chart.simplexes[at + 1] - 1]
    for at, i in enumerate(chart.places):
        point[first + at] = unbounded(x[i], bounds[i, 0], bounds[i, 1])
    for coordinate in point:
        if not isfinite(coordinate):
            return -inf
    learn(lesson, chart.always, point)
    if not shape[0, 0]:
        return -inf
    angle = max(angle, pi / 2) if rng.random() < FRESH_SHARE else angle
    ln_hastings += _turn(rng, point, len(given), angle, shape, chart.scores)
    for at, i in enumerate(chart.places):
        x[i] = bounded(point[first + at], bounds[i, 0], bounds[i, 1])
    normalise(x, chart.simplexes)
    rise = point[first - 1] - level if len(crowd) else 0.0
    factor, step = (exp(rise), 0.0) if chart.is_scaled else (1.0, rise)
    for at in range(len(crowd)):
        crowd[at] = factor * crowd[at] + step
    ln_hastings += ln_slopes(x, bounds) + chart.is_scaled * len(crowd) * rise
    return ln_hastings if isfinite(ln_hastings) else -inf


@kernel(fastmath=True)
def _turn(rng: Rng, point: Vector, fixed: int, angle: float, shape: Matrix, scores: Vector) -> float:
    """A Crank-Nicolson step of all but the first `fixed` coordinates, which is reversible for a t distribution."""
    size, old, new = len(point), 0.0, 0.0
    for i in range(size):
        rest = point[i] - shape[size, i]
        for j in range(i):
            rest -= shape[i, j] * scores[j]
        scores[i] = rest / shape[i, i]
        old += scores[i] ** 2 * (i >= fixed)
    power = (FREEDOM + size - fixed) / 2
    kept, fresh = cos(angle), sin(angle) * sqrt((FREEDOM + old) / (2 * rng.standard_gamma(power)))
    for i in range(fixed, size):
        scores[i] = kept * scores[i] + fresh * rng.standard_normal()
        new += scores[i] ** 2
        rest = shape[size, i]
        for j in range(i + 1):
            rest += shape[i, j] * scores[j]
        point[i] = rest
    return power * (log1p(new / FREEDOM) - log1p(old / FREEDOM))


@kernel
def carry(rng: Rng, x: Vector, effects: Vector, spread: float, on_logs: Ints, shift: float, stretch: float) -> float:
    """Step x by u, shift the effects by `shift` u, and stretch them about their mean by exp(`stretch` u).

    `on_logs` says whether that is done to the logarithm of x, and to those of the effects.
    """
    step, mean = spread * bactrian(rng), 0.0
    x[0] = x[0] * exp(step) if on_logs[0] else x[0] + step
    for at in range(len(effects)):
        effects[at] = log(effects[at]) if on_logs[1] else effects[at]
        mean += effects[at] / len(effects)
    factor = exp(stretch * step)
    for at in range(len(effects)):
        moved = mean + shift * step + factor * (effects[at] - mean)
        effects[at] = exp(moved) if on_logs[1] else moved
    return step * float(on_logs[0] + stretch * (len(effects) - 1) + on_logs[1] * shift * len(effects))
