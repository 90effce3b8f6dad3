"""Weights that follow each move's gain per unit of work.

A number's pace is its squared jumps in a generation, over twice its variance: 1 for one independent draw. Work goes to
the moves that do most for the slowest numbers.
"""

import numpy as np

from revlite.engine import gauges
from revlite.engine.sampler import Sampler
from revlite.jit import Ints, Matrix, Vector

FIRST_WEIGHING = 50  # generations
LEAST_BOOST = 1 / 20  # a move may free the others, which no jump of its own shows
BOLDNESS = 2  # a move that does half as much for its work gets 1 / 2^BOLDNESS of the boost
FOCUS = 6  # a number that is half as fast counts 2^FOCUS times as much
ROUNDS, DAMPING = 40, 0.1
TUNED_GAIN, ENOUGH_PACE = 0.35, 1.0


def is_due(age: int, next_age: int) -> bool:
    """At about every third adaptation: whenever the age is to pass a power of the square root of 2."""
    return age >= FIRST_WEIGHING and (age**2).bit_length() < (next_age**2).bit_length()


def reweigh(sampler: Sampler) -> None:
    """Boost the measured moves by what they have gained since the last time. A generation never takes more work."""
    starts, described, sums = sampler.gauges
    moves = np.repeat(np.arange(len(sampler.work)), np.diff(starts))
    numbers = np.unique(described[:, gauges.NOW], return_inverse=True)[1]
    gains = _gains(sums, numbers)
    sums[:] = 0
    sampler.boosts[moves] = 1
    if (is_known := ~np.isin(moves, moves[np.isnan(gains)])).any():
        boosted, moves = np.unique(moves[is_known], return_inverse=True)
        numbers, gains, is_own = numbers[is_known], gains[is_known], described[is_known, gauges.IS_CARRIED] == 0
        # A ridge may give a number long jumps while its own part stays put, so that part counts as a second number.
        gains = np.append(gains, _own_gains(gains[is_own], numbers[is_own]))
        moves, numbers = np.append(moves, moves[is_own]), np.append(2 * numbers, 2 * numbers[is_own] + 1)
        weights = sampler.weights[boosted]
        sampler.boosts[boosted] = _boosts(weights * sampler.work[boosted], moves, numbers, weights[moves] * gains)
    sampler.reschedule()


def _gains(sums: Matrix, numbers: Ints) -> Vector:
    """The pace that one try gives. NaN for a number that has not moved, and for a move that was not tried."""
    tries, distances, squares, jumps = sums.T[[gauges.TRIES, gauges.DISTANCES, gauges.SQUARES, gauges.JUMPS]]
    with np.errstate(all="ignore"):
        variances = np.bincount(numbers, squares - distances**2 / np.maximum(tries, 1)) / np.bincount(numbers, tries)
        gains = jumps / tries / (2 * variances[numbers])
    return np.where(np.isfinite(gains) & (gains >= 0), gains, np.nan)


def _own_gains(gains: Vector, numbers: Ints) -> Vector:
    """The variance of a number's own part is not known, but its best move does as well as a tuned random walk."""
    best = np.full(numbers.max(initial=0) + 1, 1e-300)
    np.maximum.at(best, numbers, gains)
    return gains * np.maximum(1, TUNED_GAIN / best[numbers])


def _boosts(work: Vector, moves: Ints, numbers: Ints, paces: Vector) -> Vector:
    """Without a boost, a move takes its `work` in a generation, and `moves[i]` gives `numbers[i]` the `paces[i]`."""
    boosts, shares = np.ones(len(work)), work / work.sum()
    if not paces.any():
        return boosts
    for _ in range(ROUNDS):
        totals = np.bincount(numbers, boosts[moves] * paces)[numbers]
        slowest = totals[totals > 0].min()
        merits = np.bincount(moves, paces * (slowest / np.maximum(totals, slowest)) ** FOCUS) / shares
        wanted = (merits / (merits @ (boosts * shares))) ** BOLDNESS
        boosts = boosts ** (1 - DAMPING) * np.maximum(wanted, LEAST_BOOST**2) ** DAMPING
        boosts = np.maximum(boosts / (boosts @ shares), LEAST_BOOST)
    boosts *= min(1, ENOUGH_PACE / slowest) / (boosts @ shares)
    return boosts
