"""The random steps that proposals are made of."""

from math import floor, inf

from revlite.jit import Rng, Vector, kernel
from revlite.jit.scalar import divide, lgamma, log, log1p

BACTRIAN_HUMP = 0.95
BACTRIAN_SPREAD: float = (1 - BACTRIAN_HUMP**2) ** 0.5


@kernel(inline=True)
def pick(rng: Rng, count: int) -> int:
    """One of 0, 1, ..., count - 1."""
    return int(rng.random() * count)


@kernel
def pick_weighted(rng: Rng, weights: Vector) -> int:
    """An index, in proportion to its weight."""
    left, chosen = 0.0, 0
    for weight in weights:
        left += weight
    left *= rng.random()
    for at in range(len(weights)):
        if weights[at] > 0 and left >= 0:
            left, chosen = left - weights[at], at
    return chosen


@kernel(inline=True)
def between(rng: Rng, low: float, high: float) -> float:
    return low + (high - low) * rng.random()


@kernel(inline=True)
def window(rng: Rng, width: float) -> float:
    """A uniform step, centred on 0."""
    return width * (rng.random() - 0.5)


@kernel
def bactrian(rng: Rng) -> float:
    """A step of variance 1 that avoids 0 (Yang and Rodriguez 2013)."""
    hump = BACTRIAN_HUMP if rng.random() < 0.5 else -BACTRIAN_HUMP
    return hump + BACTRIAN_SPREAD * rng.standard_normal()


@kernel
def failures(rng: Rng, p: float) -> int:
    """How many come before a success of probability `p`."""
    return floor(min(divide(rng.standard_exponential(), -log1p(-p)), 1e15))


@kernel
def reflect(x: float, low: float, high: float) -> float:
    """`x` folded back into its bounds, which may be infinite."""
    if low <= x <= high:
        return x
    width = high - low
    if width == inf:
        return 2 * low - x if x < low else 2 * high - x
    if not width > 0:
        return low
    turns = (x - low) / (2 * width)
    return high - width * abs(2 * (turns - floor(turns)) - 1)


@kernel
def beta_step(rng: Rng, share: float, concentration: float, offset: float) -> tuple[float, float]:
    """A share drawn from a beta distribution around `share`, and the log Hastings ratio of that draw."""
    first = rng.standard_gamma(concentration * share + offset)
    new = divide(first, first + rng.standard_gamma(concentration * (1 - share) + offset))
    if not 0 < new < 1:
        return share, -inf
    return new, _ln_beta_step(new, share, concentration, offset) - _ln_beta_step(share, new, concentration, offset)


@kernel
def _ln_beta_step(start: float, end: float, concentration: float, offset: float) -> float:
    """The log density of a step, but for a term that is the same in both directions."""
    a, b = concentration * start + offset, concentration * (1 - start) + offset
    return (a - 1) * log(end) + (b - 1) * log1p(-end) - lgamma(a) - lgamma(b)
