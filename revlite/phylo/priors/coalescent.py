"""The coalescent with dated tips, under a population size that is constant, linear or exponential in pieces.

The pieces are a table with a row for each, the youngest first. A piece holds up to and at the next one's start.
"""

from bisect import bisect
from collections.abc import Sequence
from math import inf, nan

import numpy as np

from revlite.jit import Ints, Matrix, Rng, Vector, kernel
from revlite.jit.scalar import divide, exp, expm1, log, log1p
from revlite.phylo.priors.birth_death import LARGE, SMALL
from revlite.phylo.priors.history import History
from revlite.phylo.priors.tips import TipAges, is_dated
from revlite.phylo.tree import TreeArrays, sort_by_age

START, SHAPE, SIZE, SLOPE, COLUMNS = range(5)  # the size at the start, and the slope of it or of its logarithm
CONSTANT, LINEAR, EXPONENTIAL = range(3)


@kernel
def skyline(sizes: Vector, changes: Vector, linear: bool, pieces: Matrix) -> Matrix:
    """If `linear`, the sizes are values at 0 and at the changes, and the last one holds on."""
    for row in range(len(pieces)):
        start = changes[row - 1] if row else 0.0
        sloping = linear and row < len(changes) and changes[row] > start
        pieces[row, START], pieces[row, SHAPE], pieces[row, SIZE] = start, LINEAR if sloping else CONSTANT, sizes[row]
        pieces[row, SLOPE] = (sizes[row + 1] - sizes[row]) / (changes[row] - start) if sloping else 0.0
    return pieces


@kernel
def demography(shapes: Ints, points: Vector, changes: Vector, pieces: Matrix) -> Matrix:
    """Each piece passes through two points, given as four numbers in `points`: two sizes, then their ages."""
    for row in range(len(pieces)):
        start, shape = changes[row - 1] if row else 0.0, shapes[row]
        size, later_size = points[4 * row], points[4 * row + 1]
        age, span = points[4 * row + 2], points[4 * row + 3] - points[4 * row + 2]
        rise = later_size - size if shape == LINEAR else log(divide(later_size, size))
        slope = 0.0 if shape == CONSTANT else rise / span if span > 0 else nan
        pieces[row, START], pieces[row, SHAPE], pieces[row, SIZE], pieces[row, SLOPE] = age, shape, size, slope
        pieces[row, SIZE], pieces[row, START] = _size_at(pieces, row, start), start
    return pieces


@kernel
def interval_ends(tree: TreeArrays, mergers: Vector, order: Ints, ends: Vector) -> Vector:
    """The ages that close intervals with these numbers of mergers; the root at most. `order` holds the inner nodes."""
    sort_by_age(tree, order)
    passed = 0
    for interval in range(len(ends)):
        passed = min(passed + int(mergers[interval]), len(order))
        ends[interval] = tree.age[order[passed - 1]] if passed > 0 else 0.0
    return ends


@kernel
def ln_coalescent(tree: TreeArrays, tips: TipAges, pieces: Matrix, order: Ints) -> float:
    """`order` holds all nodes."""
    for row in range(len(pieces)):
        if not (pieces[row, SIZE] > 0 and (row == 0 or pieces[row - 1, START] <= pieces[row, START])):
            return -inf
    if not is_dated(tree, tips, False):
        return -inf
    sort_by_age(tree, order)
    total, product, now = 0.0, 1.0, 0.0
    row = lineages = 0
    for node in order:
        age, pairs = tree.age[node], lineages * (lineages - 1) / 2
        while row + 1 < len(pieces) and pieces[row + 1, START] < age:
            total -= pairs * _intensity(pieces, row, now, pieces[row + 1, START])
            row += 1
            now = pieces[row, START]
        if age > now:
            total -= pairs * _intensity(pieces, row, now, age)
        now = age
        if node < len(tips.youngest):
            lineages += 1
            continue
        lineages -= 1
        product *= _size_at(pieces, row, age)
        if not SMALL < product < LARGE:
            total -= log(product)
            product = 1.0
    total -= log(product)
    return total if total < inf else -inf


@kernel(inline=True)
def _size_at(pieces: Matrix, row: int, age: float) -> float:
    size: float = pieces[row, SIZE]
    rise: float = pieces[row, SLOPE] * (age - pieces[row, START])
    return size * exp(rise) if pieces[row, SHAPE] == EXPONENTIAL else size + rise


@kernel(inline=True)
def _intensity(pieces: Matrix, row: int, young: float, old: float) -> float:
    """The integral of 1 / size."""
    size, slope, time = _size_at(pieces, row, young), pieces[row, SLOPE], old - young
    if slope == 0:
        return divide(time, size)
    if pieces[row, SHAPE] == LINEAR:
        return divide(log1p(divide(slope * time, size)), slope)
    return divide(-expm1(-slope * time), slope * size)


def _wait(pieces: Matrix, row: int, young: float, intensity: float) -> float:
    """The time over which that integral reaches `intensity`; infinite if it never does."""
    size, slope = _size_at(pieces, row, young), float(pieces[row, SLOPE])
    if slope == 0:
        return intensity * size
    if pieces[row, SHAPE] == LINEAR:
        return size * expm1(slope * intensity) / slope
    return -log1p(max(-1.0, -slope * size * intensity)) / slope


@np.errstate(all="ignore")
def coalescent_history(rng: Rng, tips: Vector, pieces: Matrix, mergers: Sequence[int] = ()) -> History:
    """With `mergers`, piece i lasts for that many mergers, whatever its start.

    Where the sizes allow no tree, the history is one that suits the tips, to be drawn again with other sizes.
    """
    arrivals = np.sort(tips)[::-1].tolist()
    passed = np.cumsum(mergers[:-1]).tolist()
    changes = [inf] * len(pieces) if passed else [*pieces[1:, START].tolist(), inf]
    joins: list[float] = []
    now, row, lineages = 0.0, 0, 0
    while arrivals or lineages > 1:
        row = bisect(passed, len(joins)) if passed else row
        arrival = arrivals[-1] if arrivals else inf
        wait = _wait(pieces, row, now, rng.exponential(2 / (lineages * (lineages - 1)))) if lineages > 1 else inf
        if not wait >= 0 or now + wait == arrival == changes[row] == inf:
            now = min(now, 1e300)
            wait = rng.exponential(max(now, 1.0) / lineages)
        if now + wait < min(arrival, changes[row]):
            now = max(now + wait, float(np.nextafter(now, inf)))
            joins.append(now)
            lineages -= 1
        elif arrival <= changes[row]:
            now = max(now, arrivals.pop())
            lineages += 1
        else:
            now, row = max(now, changes[row]), row + 1
    return History(tips, np.array(joins), inf)
