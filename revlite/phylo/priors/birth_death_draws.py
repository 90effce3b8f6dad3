"""Draws the node ages of a birth-death tree, given the ages of its tips.

Going back in time, k lineages merge with the weight k (k - 1) birth q, and a fossil either adds a lineage or sits on
one. Summing these weights over the number of lineages, from the top down, makes the draws exact.
"""

from collections.abc import Callable
from math import inf

import numpy as np
from numpy.typing import NDArray

from revlite.jit import Matrix, Rng, Vector
from revlite.jit.scalar import log
from revlite.phylo.priors.birth_death import sample_term
from revlite.phylo.priors.epochs import BIRTH, DEATH, SAMPLING, START, coefficients, elapse, epoch_of, state_at
from revlite.phylo.priors.history import History, spread_joins

EXACT_LIMIT = 5e7  # distinct fossil ages times tips squared; beyond it the draw is only a valid tree
Counts = NDArray[np.int64]


class Births:
    """The weight birth q between two ages, cut at the epochs."""

    def __init__(self, epochs: Matrix, young: float, old: float) -> None:
        self.edges = np.unique([young, old, *(start for start in epochs[:, START] if young < start < old)])
        pieces = []
        for start, end in zip(self.edges, self.edges[1:], strict=False):
            row = epoch_of(epochs, start)
            ln_q, u, _ = state_at(epochs, row, start)
            decay, c, _ = coefficients(epochs[row, BIRTH], epochs[row, DEATH], epochs[row, SAMPLING], u)
            e, h = elapse(decay, end - start)
            pieces.append((decay, c, h / (e + c * h), log(epochs[row, BIRTH]) + ln_q))
        self.decay, self.c, self.integral, ln_height = np.array(pieces).T
        ln_masses = ln_height + np.log(self.integral)
        self.ln_mass = float(np.logaddexp.reduce(ln_masses))
        self.shares = np.append(0.0, np.cumsum(np.exp(ln_masses - self.ln_mass)))

    def ages(self, quantiles: Vector) -> Vector:
        piece = np.clip(np.searchsorted(self.shares, quantiles) - 1, 0, len(self.decay) - 1)
        decay, young, old = self.decay[piece], self.edges[piece], self.edges[piece + 1]
        integral = self.integral[piece] * (quantiles - self.shares[piece]) / np.diff(self.shares)[piece]
        h = integral / (1 - (self.c[piece] - decay) * integral)
        ages = young + np.where(decay > 0, -np.log1p(-decay * h) / decay, h)
        # Rates that leave no room in floating point still give a valid tree.
        return np.sort(np.where((young < ages) & (ages < old), ages, old - (old - young) * quantiles))


def is_tractable(tips: Vector) -> bool:
    """Whether tips of these ages get exact draws."""
    levels = len(np.unique(tips))
    return levels == 1 or levels * len(tips) ** 2 <= EXACT_LIMIT


def birth_death_histories(
    rng: Rng, epochs: Matrix, tips: Vector, start: float, from_origin: bool, unsampled: float = 0.0
) -> Callable[[], History]:
    """A source of histories. With `unsampled`, that many more splits exist, and the oldest are kept."""
    levels = np.unique(tips)
    with np.errstate(all="ignore"):
        if len(levels) > 1 and is_tractable(tips):
            lineages = _Lineages(epochs, tips, levels, start, from_origin)
            if lineages.possible:
                return lambda: lineages.draw(rng)
        births = Births(epochs, levels[0], start)

    def draw() -> History:
        count = len(tips) - 2 + from_origin
        with np.errstate(all="ignore"):
            quantiles = np.cumprod(rng.random(count) ** (1 / (count + unsampled - np.arange(count))), dtype=np.float64)
            ages = births.ages(quantiles)
        joins = ages if from_origin else np.append(ages, start)
        return History(tips, spread_joins(rng, joins, np.sort(tips)[1:], start), start)

    return draw


class _Lineages:
    """A level is an age that some tips have. Weights are logarithms, and run over the number of lineages."""

    def __init__(self, epochs: Matrix, tips: Vector, levels: Vector, start: float, from_origin: bool) -> None:
        self.tips, self.levels, self.start, self.last = tips, levels, start, 1 if from_origin else 2
        self.members = [np.flatnonzero(tips == age) for age in levels]
        self.births = [Births(epochs, *ends) for ends in zip(levels, [*levels[1:], start], strict=True)]
        terms = [[sample_term(epochs, age, ancestor) for ancestor in (False, True)] for age in levels]
        self.ln_samples = [[exponent + log(factor) for exponent, factor in pair] for pair in terms]
        self.ln_factorial = np.append(0.0, np.cumsum(np.log(np.arange(1, len(tips) + 1))))
        # The weight of all that is older, for k lineages just above a level and just below the next.
        self.above: dict[int, Vector] = {}
        self.below = {len(levels): np.where(np.arange(len(tips) + 1) == self.last, 0.0, -inf)}
        most = len(tips)
        for level in reversed(range(len(levels))):
            self.above[level] = _ln_row_sums(self._merging(level, np.arange(most + 1)))
            most -= len(self.members[level])
            self.below[level] = _ln_row_sums(self._sampling(level, np.arange(most + 1)))
        self.possible = bool(np.isfinite(self.below[0][0]))

    def _merging(self, level: int, counts: Counts) -> Matrix:
        """For each number of lineages above `level`, the weight of 0, 1, ... mergers before the next."""
        k, mergers = counts[:, None], np.arange(counts.max() + 1)
        left = np.maximum(k - mergers, 0)
        orders = self.ln_factorial[k] + self.ln_factorial[k - 1] - self.ln_factorial[left] - self.ln_factorial[left - 1]
        ages = _times(mergers, self.births[level].ln_mass) - self.ln_factorial[mergers]
        return np.where(left > 0, orders + ages + self.below[level + 1][left], -inf)

    def _sampling(self, level: int, counts: Counts) -> Matrix:
        """For each number of lineages below `level`, the weight of 0, 1, ... ancestors among its tips."""
        size = len(self.members[level])
        k, held = counts[:, None], np.arange(size + 1)
        which = self.ln_factorial[size] - self.ln_factorial[held] - self.ln_factorial[size - held]
        where = self.ln_factorial[k] - self.ln_factorial[np.maximum(k - held, 0)]
        as_tip, as_ancestor = self.ln_samples[level]
        samples = _times(size - held, as_tip) + _times(held, as_ancestor)
        return np.where(held <= k, which + where + samples + self.above[level][k + size - held], -inf)

    def draw(self, rng: Rng) -> History:
        joins: list[float] = []
        ancestors = {}
        count = 0
        with np.errstate(all="ignore"):
            for level, members in enumerate(self.members):
                held = _choose(rng, self._sampling(level, np.array([count]))[0])
                for fossil in rng.permutation(members)[:held].tolist():
                    ancestors[len(joins)] = fossil
                    joins.append(self.levels[level])
                count += len(members) - held
                if mergers := _choose(rng, self._merging(level, np.array([count]))[0]):
                    joins += self.births[level].ages(rng.random(mergers)).tolist()
                count -= mergers
        return History(self.tips, np.array(joins + [self.start] * (self.last - 1)), self.start, ancestors)


def _times(counts: Counts, ln_weight: float) -> Vector:
    return np.where(counts > 0, counts * ln_weight, 0.0)


def _ln_row_sums(ln_weights: Matrix) -> Vector:
    top = np.nan_to_num(ln_weights.max(axis=1), neginf=0.0)
    return np.asarray(top + np.log(np.exp(ln_weights - top[:, None]).sum(axis=1)))


def _choose(rng: Rng, ln_weights: Vector) -> int:
    return int(np.argmax(ln_weights + rng.gumbel(size=len(ln_weights))))
