"""Fitch's sets of states, with one bit for each site, so that one instruction serves 256 sites."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from revlite.jit import Cube, Ints, Matrix, Vector, kernel, simd
from revlite.jit.arrays import aligned
from revlite.phylo.likelihood.layout import round_up

LANES = 4
BLOCK_SITES = 64 * LANES
MOST_REPEATS = 4  # of the average pattern; beyond that, all weights are scaled down

_load, _repeat = simd.loader(LANES), simd.repeater(LANES)


class Characters(NamedTuple):
    """Distinct columns of an alignment, as in `Patterns`."""

    allowed: NDArray[np.bool_]  # [code, state]
    codes: NDArray[np.uint16]  # [tip, pattern]
    weight: Vector


def new_sets(alignments: Sequence[Characters], count: int) -> Cube:
    """`count` sets as `[set, block of sites, state and lane]`. The first are the tips', at the sites that vary.

    The others allow every state.
    """
    states = max((patterns.allowed.shape[1] for patterns in alignments), default=1)
    sites = [_varying_sites(patterns) for patterns in alignments]
    size = round_up(sum(map(len, sites)), BLOCK_SITES)
    sets = aligned((count, size // BLOCK_SITES, states * LANES))
    sets.view(np.int64)[:] = -1
    for tip in range(len(alignments[0].codes) if size else 0):
        allowed, start = np.zeros((size, states), np.bool_), 0
        for patterns, chosen in zip(alignments, sites, strict=True):
            cells = patterns.allowed[patterns.codes[tip, chosen]]
            allowed[start : (start := start + len(cells)), : cells.shape[1]] = cells
        allowed[start:] = True
        blocks = allowed.reshape(-1, BLOCK_SITES, states).swapaxes(1, 2)
        sets[tip] = np.packbits(blocks.reshape(len(blocks), -1), axis=1).view(np.float64)
    return sets


def count_sites(alignments: Sequence[Characters]) -> float:
    """How many sites the changes in their sets are spread over: the constant ones too, scaled down as the others."""
    total = 0.0
    for patterns in alignments:
        kept = _varying_sites(patterns)
        scale = len(kept) / patterns.weight[np.unique(kept)].sum() if len(kept) else 1.0
        total += scale * patterns.weight.sum()
    return total


def _varying_sites(patterns: Characters) -> Ints:
    """The pattern of each."""
    shared = np.bitwise_and.reduce(np.packbits(patterns.allowed, axis=1)[patterns.codes], axis=0)
    varying = np.flatnonzero(~shared.any(axis=1) & (patterns.weight > 0))
    weights = patterns.weight[varying]
    share = min(1.0, MOST_REPEATS * len(weights) / max(weights.sum(), 1))
    return np.repeat(varying, np.ceil(share * weights).astype(int))


@kernel(inline=True)
def _overlap(a: Matrix, b: Matrix, start: int) -> simd.Lanes:
    """The sites of one block at which two sets share a state."""
    shared = _repeat(0.0)
    for at in range(start, start + a.shape[1], LANES):
        shared = simd.either(shared, simd.both(_load(a, at), _load(b, at)))
    return shared


@kernel
def join(sets: Cube, first: int, second: int, out: int) -> None:
    """The states that two sets share, or where they share none, all that they have."""
    a, b, joined = sets[first], sets[second], sets[out]
    for block in range(len(a)):
        start = block * a.shape[1]
        shared = _overlap(a, b, start)
        for at in range(start, start + a.shape[1], LANES):
            x, y = _load(a, at), _load(b, at)
            simd.store(joined, at, simd.either(simd.both(x, y), simd.unless(simd.either(x, y), shared)))


@kernel
def changes(sets: Cube, first: int, second: int) -> float:
    """The number of sites at which two sets share no state."""
    a, b, count = sets[first], sets[second], 0.0
    for block in range(len(a)):
        count += BLOCK_SITES - simd.count_bits(_overlap(a, b, block * a.shape[1]))
    return count
