"""A proposal that moves many numbers along the directions in which they vary together."""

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
    TRIES,
    bounded,
    learn,
    learned_covariance,
    ln_slopes,
    normalise,
    unbounded,
)
from revlite.maths.proposals.scalar import nudge

# The t distribution's tails let the chain back from where it has not been before. In many dimensions, few degrees of
# freedom would put most draws too near or too far.
FREEDOM, FREEDOM_PER_NUMBER = 8.0, 2.0
FRESH_SHARE = 0.2  # of the tries are independent draws, which can cross to another peak
FAR, SHORT_STEP = 2.5, 1.7  # in standard deviations: of the squared distance from the centre, and of the fit
SHORTEST_LESSON = 0.3  # of all tries
MEMORY = 0.4  # the share of the last fit in the next, so that a peak is not lost while the chain is in another
# Of a variance by that. With less, the last fit adds nothing; with more, it was of a far start.
LEAST_WIDENING, MOST_WIDENING = 1.5, 5.0
SAMPLES_PER_DRAW = 3.0  # roughly, for the sake of shrinking the correlations


class Chart(NamedTuple):
    """The coordinates of some numbers, which have no bounds.

    A point has the logarithm of the sum of any `times`, which stays; the level of the `crowd`, if there is one; and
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
    """Fill `shape` with the rows of the covariance's Cholesky factor and then the mean, and start a new lesson.

    That waits until the lesson is long enough and all numbers have moved, but for the first `fixed` ones.
    """
    size, samples = len(chart.point), lesson[COUNTS, SAMPLES]
    if samples < SHORTEST_LESSON * lesson[COUNTS, TRIES]:
        return
    lesson[PRODUCTS + np.arange(fixed), np.arange(fixed)] += 1e-12
    if (covariance := learned_covariance(lesson, chart.always)) is not None:
        spreads = np.sqrt(np.diag(covariance))
        correlation = _denoised(covariance / np.outer(spreads, spreads), samples / SAMPLES_PER_DRAW)
        root = spreads[:, None] * np.linalg.cholesky(correlation)
        shape[:size], shape[size] = _with_last_fit(root, lesson[MEANS, :size], shape)
        lesson[COUNTS, SAMPLES] = lesson[PRODUCTS:] = 0


def _with_last_fit(root: Matrix, mean: Vector, last: Matrix) -> tuple[Matrix, Vector]:
    """The Cholesky factor and mean of both fits mixed, if that is wider in some direction; or else the new ones."""
    shift = last[-1] - mean
    scores = np.linalg.solve(root, np.column_stack([last[:-1], np.sqrt(1 - MEMORY) * shift]))
    widening = (1 - MEMORY) * np.eye(len(mean)) + MEMORY * scores @ scores.T
    if last[0, 0] and LEAST_WIDENING < np.linalg.eigvalsh(widening)[-1] < MOST_WIDENING:
        return root @ np.linalg.cholesky(widening), mean + MEMORY * shift
    return root, mean


def _denoised(correlation: Matrix, draws: float) -> Matrix:
    """Eigenvalues that differ from the median by no more than chance (Marchenko and Pastur 1967) become equal."""
    values, vectors = np.linalg.eigh(correlation)
    shrinkage = max(1e-6, (len(values) / (len(values) + draws)) ** 2)
    values = (1 - shrinkage) * values + shrinkage
    if (are_alike := np.abs(np.sqrt(values / np.median(values)) - 1) < np.sqrt(len(values) / draws)).any():
        values[are_alike] = values[are_alike].mean()
    denoised: Matrix = vectors * values @ vectors.T
    return denoised


@kernel
def leap(
    rng: Rng, x: Vector, crowd: Vector, times: Vector, angle: float, chart: Chart, lesson: Matrix, shape: Matrix
) -> float:
    """Turn the point by `angle` towards a draw from the fitted distribution, after learning from it.

    `times` is empty, or holds the lengths of a tree's branches. They weigh a crowd that has a rate for each.
    """
    point, bounds, first = chart.point, chart.bounds, len(chart.point) - len(chart.places)
    ln_hastings, duration, total = -ln_slopes(x, bounds), 0.0, 0.0
    for time in times:
        duration += time
    if len(times):
        point[0] = log(duration)
    for at in range(len(crowd)):
        total += crowd[at] * (len(times) * times[at] / duration if len(times) == len(crowd) else 1.0)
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
    ln_hastings += _turn(rng, point, min(len(times), 1), angle, shape, chart.scores)
    for at, i in enumerate(chart.places):
        x[i] = bounded(point[first + at], bounds[i, 0], bounds[i, 1])
    normalise(x, chart.simplexes)
    rise = point[first - 1] - level if len(crowd) else 0.0
    factor, step = (exp(rise), 0.0) if chart.is_scaled else (1.0, rise)
    for at in range(len(crowd)):
        crowd[at] = factor * crowd[at] + step
    ln_hastings += ln_slopes(x, bounds) + chart.is_scaled * len(crowd) * rise
    return ln_hastings if isfinite(ln_hastings) else -inf


@kernel
def leap_with_rider(
    rng: Rng,
    x: Vector,
    crowd: Vector,
    times: Vector,
    rider: Vector,
    on_logs: bool,
    slope: float,
    angle: float,
    chart: Chart,
    lesson: Matrix,
    shape: Matrix,
) -> float:
    """`rider` is empty, or holds a number that moves `slope` times as far as the crowd's level."""
    before = crowd[0] if len(rider) else 0.0
    ln_hastings = leap(rng, x, crowd, times, angle, chart, lesson, shape)
    if len(rider) and ln_hastings > -inf:
        rise = log(crowd[0] / before) if chart.is_scaled else crowd[0] - before
        ln_hastings += nudge(rider, on_logs, slope * rise)
    return ln_hastings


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
    freedom = FREEDOM + FREEDOM_PER_NUMBER * (size - fixed)
    power, chance = (freedom + size - fixed) / 2, _chance_to_explore(old, size - fixed)
    explores = rng.random() < chance
    if explores:
        angle = min(angle, SHORT_STEP / sqrt(size - fixed))
    elif rng.random() < FRESH_SHARE:
        angle = max(angle, pi / 2)
    kept, fresh = cos(angle), sin(angle) * sqrt((freedom + old) / (2 * rng.standard_gamma(power)))
    for i in range(fixed, size):
        scores[i] = kept * scores[i] + fresh * rng.standard_normal()
        new += scores[i] ** 2
        rest = shape[size, i]
        for j in range(i + 1):
            rest += shape[i, j] * scores[j]
        point[i] = rest
    back = _chance_to_explore(new, size - fixed)
    ln_choice = log(back / chance if explores else (1 - back) / (1 - chance))
    return ln_choice + power * (log1p(new / freedom) - log1p(old / freedom))


@kernel
def _chance_to_explore(squares: float, size: int) -> float:
    """Far from the fitted centre most steps are short, so that they can follow a ridge on to a peak not yet seen."""
    far = size + max(FAR * sqrt(2 * size), size)  # in many dimensions, the errors of the fit outweigh chance
    return 0.01 + 0.8 / (1 + exp(min(2 * (far - squares) / sqrt(2 * size), 30.0)))
