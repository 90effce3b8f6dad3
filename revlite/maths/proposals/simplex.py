"""Proposals that keep a vector's elements positive and their sum at 1."""

from math import inf

from revlite.jit import Rng, Vector, kernel
from revlite.jit.scalar import divide, lgamma, log
from revlite.maths.steps import pick


@kernel
def beta_simplex(rng: Rng, x: Vector, alpha: float) -> float:
    """Redraw one element from a beta distribution whose mode it is, and rescale the others."""
    chosen = pick(rng, len(x))
    old, old_rest = x[chosen], 0.0
    for i in range(len(x)):
        old_rest += x[i] if i != chosen else 0.0
    forth = alpha * divide(old_rest, old) + 1
    own, others = rng.standard_gamma(alpha + 1), rng.standard_gamma(forth)
    new, new_rest = own / (own + others), others / (own + others)
    if not (new > 0 and new_rest > 0 and old_rest > 0):
        return -inf
    factor = new_rest / old_rest
    for i in range(len(x)):
        x[i] *= factor
    x[chosen] = new
    back = alpha * new_rest / new + 1
    ln_back = _ln_share(old, alpha + 1) + _ln_share(old_rest, back) + lgamma(alpha + 1 + back)
    ln_forth = _ln_share(new, alpha + 1) + _ln_share(new_rest, forth) + lgamma(alpha + 1 + forth)
    return ln_back - ln_forth + (len(x) - 2) * log(factor)


@kernel
def dirichlet_simplex(
    rng: Rng, x: Vector, alpha: float, count: int, offset: float, kappa: float, draws: Vector
) -> float:
    """Redraw `count` elements and the pooled rest from a Dirichlet distribution. `draws` is scratch, as long as x."""
    size, wanted = len(x), count
    old_rest = total = 0.0
    for i in range(size):
        draws[i] = -1.0  # marks the rest
        if rng.random() * (size - i) < wanted:
            wanted -= 1
            draws[i] = rng.standard_gamma(alpha * (x[i] + offset) + kappa)
            total += draws[i]
        else:
            old_rest += x[i]

    ln_hastings, factor = 0.0, 1.0
    if count < size:
        base = alpha * offset + kappa * (size - count)
        pooled = rng.standard_gamma(alpha * old_rest + base)
        total += pooled
        new_rest = divide(pooled, total)
        factor = divide(new_rest, old_rest)
        ln_hastings = _ln_reversal(old_rest, new_rest, alpha, base) + (size - count - 1) * log(factor)
    for i in range(size):
        new = x[i] * factor if draws[i] < 0 else divide(draws[i], total)
        if not new > 0:
            return -inf
        if draws[i] >= 0:
            ln_hastings += _ln_reversal(x[i], new, alpha, alpha * offset + kappa)
        x[i] = new
    return ln_hastings


@kernel(inline=True)
def _ln_share(share: float, shape: float) -> float:
    """One part's term in a log Dirichlet density."""
    return (shape - 1) * log(share) - lgamma(shape)


@kernel
def _ln_reversal(old: float, new: float, alpha: float, base: float) -> float:
    """One part's term in the log Hastings ratio. The shapes have the same sum both ways, so that cancels."""
    return _ln_share(old, alpha * new + base) - _ln_share(new, alpha * old + base)
