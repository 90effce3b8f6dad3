"""Proposals for several numbers at once. `directions` holds 1 for up, -1 for down and 0 for staying put."""

from math import inf

from revlite.jit import Ints, Rng, Vector, kernel
from revlite.jit.scalar import exp, log
from revlite.maths.proposals.scalar import geometric_walk, multiply, nudge
from revlite.maths.steps import bactrian, failures, pick, window


@kernel
def slide_together(rng: Rng, x: Vector, delta: float, directions: Vector, humped: bool) -> float:
    shift = delta * bactrian(rng) if humped else window(rng, delta)
    for i in range(len(x)):
        x[i] += directions[i] * shift
    return 0.0


@kernel
def scale_together(rng: Rng, x: Vector, width: float, directions: Vector) -> float:
    return scale_by(x, window(rng, width), directions)


@kernel
def scale_by(x: Vector, ln_factor: float, directions: Vector) -> float:
    """Zeros, such as a mixture's point mass, stay where they are and add nothing to the log Jacobian."""
    up, down, exponent = exp(ln_factor), exp(-ln_factor), 0.0
    for i in range(len(x)):
        if x[i] != 0:
            x[i] *= up if directions[i] > 0 else down
            exponent += directions[i]
    return exponent * ln_factor


@kernel
def shrink_expand(rng: Rng, x: Vector, width: float, count: int) -> float:
    """Scale the first `count` elements about their mean, and any others about 0."""
    ln_factor = window(rng, width)
    factor, mean = exp(ln_factor), 0.0
    for i in range(count):
        mean += x[i] / count
    for i in range(len(x)):
        centre = mean if i < count else 0.0
        x[i] = centre + (x[i] - centre) * factor
    return (len(x) - 1) * ln_factor


@kernel
def carry(rng: Rng, x: Vector, effects: Vector, spread: float, on_logs: Ints, shift: float, stretch: float) -> float:
    """Step x by u, shift the effects by `shift` u, and stretch them about their mean by exp(`stretch` u).

    `on_logs` says whether that is done to the logarithm of x, and to those of the effects.
    """
    step, mean = spread * bactrian(rng), 0.0
    for at in range(len(effects)):
        effects[at] = log(effects[at]) if on_logs[1] else effects[at]
        mean += effects[at] / len(effects)
    factor = exp(stretch * step)
    for at in range(len(effects)):
        moved = mean + shift * step + factor * (effects[at] - mean)
        effects[at] = exp(moved) if on_logs[1] else moved
    return nudge(x, on_logs[0], step) + step * float(stretch * (len(effects) - 1) + on_logs[1] * shift * len(effects))


@kernel
def slide_one(rng: Rng, x: Vector, delta: float) -> float:
    x[pick(rng, len(x))] += window(rng, delta)
    return 0.0


@kernel
def scale_one(rng: Rng, x: Vector, width: float) -> float:
    return multiply(x, pick(rng, len(x)), window(rng, width))


@kernel
def swap_two(rng: Rng, x: Vector, neighbours: bool) -> float:
    first = pick(rng, len(x) - 1 if neighbours else len(x))
    second = first + 1 if neighbours else _another(rng, first, len(x))
    x[first], x[second] = x[second], x[first]
    return 0.0


@kernel
def scale_several(rng: Rng, x: Vector, width: float, count: int) -> float:
    """Scale `count` elements, picked at random, by one factor."""
    ln_factor, ln_hastings = window(rng, width), 0.0
    for i in range(len(x)):
        if rng.random() * (len(x) - i) < count:
            count -= 1
            ln_hastings += multiply(x, i, ln_factor)
    return ln_hastings


@kernel
def walk_one(rng: Rng, x: Vector, p: float) -> float:
    return geometric_walk(rng, x[pick(rng, len(x)) :], p)


@kernel
def shift_count(rng: Rng, x: Vector, p: float) -> float:
    """Take at least 1 from one element and add it to another."""
    source, amount = pick(rng, len(x)), 1 + (failures(rng, p) if p < 1 else 0)
    x[source] -= amount
    x[_another(rng, source, len(x))] += amount
    return 0.0 if x[source] >= 0 else -inf


@kernel(inline=True)
def _another(rng: Rng, taken: int, count: int) -> int:
    return (taken + 1 + pick(rng, count - 1)) % count
