"""Proposals for one number, held in a vector of length 1."""

from math import inf

from revlite.jit import Rng, Vector, kernel
from revlite.jit.scalar import divide, exp, log
from revlite.maths.steps import bactrian, beta_step, failures, pick, reflect, window

RESTING_SHARE = 0.1  # or else a fair coin would turn at every try, and look stuck in a log of every tenth


@kernel
def slide(rng: Rng, x: Vector, delta: float, low: float, high: float) -> float:
    x[0] = reflect(x[0] + window(rng, delta), low, high)
    return 0.0


@kernel
def slide_bactrian(rng: Rng, x: Vector, sigma: float, low: float, high: float) -> float:
    x[0] = reflect(x[0] + sigma * bactrian(rng), low, high)
    return 0.0


@kernel
def scale(rng: Rng, x: Vector, width: float) -> float:
    return multiply(x, 0, window(rng, width))


@kernel
def scale_bactrian(rng: Rng, x: Vector, sigma: float) -> float:
    return multiply(x, 0, sigma * bactrian(rng))


@kernel
def scale_odds(rng: Rng, x: Vector, sigma: float) -> float:
    factor = exp(sigma * bactrian(rng))
    total = 1 - x[0] + factor * x[0]
    x[0] *= factor / total
    return log(factor) - 2 * log(total) if 0 < x[0] < 1 else -inf


@kernel
def dive(rng: Rng, x: Vector, delta: float, may_flip: bool) -> float:
    """Multiply or divide by a Beta(delta, 1) draw, and perhaps change the sign (Dutta 2012)."""
    if may_flip and rng.random() < 0.5:
        x[0] = -x[0]
    return multiply(x, 0, either_sign(rng) * divide(rng.standard_exponential(), delta))


@kernel
def beta_probability(rng: Rng, x: Vector, concentration: float, offset: float) -> float:
    x[0], ln_hastings = beta_step(rng, x[0], concentration, offset)
    return ln_hastings


@kernel
def integer_walk(rng: Rng, x: Vector) -> float:
    x[0] += either_sign(rng)
    return 0.0


@kernel
def geometric_walk(rng: Rng, x: Vector, p: float) -> float:
    step = failures(rng, p)
    x[0] += either_sign(rng) * step
    return 0.0


@kernel
def other_value(rng: Rng, x: Vector, low: float, high: float) -> float:
    """One element, picked at random, takes any other whole number within the bounds."""
    if rng.random() < RESTING_SHARE:
        return -inf
    at = pick(rng, len(x))
    other = low + pick(rng, int(high - low))
    x[at] = other + (other >= x[at])
    return 0.0


@kernel
def binary_switch(x: Vector) -> float:
    x[0] = 1 - x[0]
    return 0.0


@kernel(inline=True)
def either_sign(rng: Rng) -> float:
    return 1.0 if rng.random() < 0.5 else -1.0


@kernel(inline=True)
def multiply(x: Vector, index: int, ln_factor: float) -> float:
    """Scale one element, and give the log Jacobian. Zero stays where it is, so it has none."""
    if x[index] == 0:
        return 0.0
    x[index] *= exp(ln_factor)
    return ln_factor


@kernel(inline=True)
def nudge(x: Vector, on_logs: bool, step: float) -> float:
    """Step one number or its logarithm, and give the log Jacobian."""
    x[0] = x[0] * exp(step) if on_logs else x[0] + step
    return step if on_logs else 0.0
