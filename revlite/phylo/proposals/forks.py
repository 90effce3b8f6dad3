"""What a chain has learned of its clades, as in a subsplit Bayesian network (Zhang and Matsen 2018).

A clade is known by the XOR of its tips' keys. A *setting* is a clade beside a certain sister, and a *fork* is a setting
with one way to divide the clade in two. A fork has three *sizes*, such as the lengths of its branches. Their cube roots
are nearly normal, and a *score* is such a root in standard deviations from the fork's mean.
"""

from typing import NamedTuple

import numpy as np

from revlite.jit import Ints, Matrix, Vector, kernel
from revlite.jit.scalar import log, sqrt

# A fork's row. PART is the smaller key of its halves. SUMS and SQUARES are of the roots of its sizes: those of its
# halves, the smaller key first, and then its OWN.
SETTING, PART, VISITS, SUMS, SQUARES, BOLD_CHANCE, CHANCE, FIELDS = 0, 1, 2, 3, 6, 9, 10, 11
OWN = 2
KEY_BITS = 52  # so that a float holds a key
MIXER = 0x2545F4914F6CDD1D
FORKS_PER_TIP = 128
MOST_FORKS = 1 << 16
PROBES = 8
MEMORY = 0.9  # the weight that earlier visits keep at each tuning
FEWEST_VISITS = 0.005
# Forks are proposed by a power of their visits: a jump starts boldly, and goes on with what usually follows.
POWERS = {BOLD_CHANCE: 0.4, CHANCE: 0.9}
FIRST_SPREAD = 0.25  # of a root that was seen once, over its mean


class Forks(NamedTuple):
    seen: Matrix  # since the last tuning, in a hash table
    known: Matrix  # at the last tuning, in order
    starts: Ints  # of the known settings whose keys begin alike


def new_forks(n_tips: int) -> Forks:
    size = min(1 << (FORKS_PER_TIP * n_tips).bit_length(), MOST_FORKS)
    return Forks(np.zeros((size, FIELDS)), np.zeros((size, FIELDS)), np.zeros(size + 1, int))


def absorb(seen: Matrix, known: Matrix, starts: Ints) -> None:
    """Move what was seen into what is known, where the most visited forks stay."""
    known[:, VISITS:] *= MEMORY
    rows = np.vstack([table[table[:, VISITS] >= FEWEST_VISITS] for table in (seen, known)])
    if not len(rows):
        return
    rows = rows[np.lexsort((rows[:, PART], rows[:, SETTING]))]
    firsts = np.flatnonzero(np.diff(rows[:, :VISITS], axis=0, prepend=-1).any(axis=1))
    forks = rows[firsts]
    forks[:, VISITS:] = np.add.reduceat(rows[:, VISITS:], firsts)
    forks = forks[np.sort(np.argsort(-forks[:, VISITS], kind="stable")[: len(known)])]
    settings = np.unique(forks[:, SETTING], return_inverse=True)[1]
    for column, power in POWERS.items():
        weights = forks[:, VISITS] ** power
        forks[:, column] = weights / np.bincount(settings, weights)[settings]
    seen[:] = known[:] = 0
    known[: len(forks)] = forks
    starts[:] = np.searchsorted(forks[:, SETTING], np.linspace(0, 2**KEY_BITS, len(starts)))


@kernel(inline=True)
def setting_of(clade: int, sister: int) -> int:
    return (clade ^ sister * MIXER) & ((1 << KEY_BITS) - 1)


@kernel(inline=True)
def rows_near(forks: Forks, setting: int) -> tuple[int, int]:
    """A range of the known forks that holds all of this setting."""
    bucket = int(setting * ((len(forks.starts) - 1) / 2**KEY_BITS))
    return forks.starts[bucket], forks.starts[bucket + 1]


@kernel(inline=True)
def count_visit(seen: Matrix, setting: int, part: int, roots: tuple[float, float, float], visit: float) -> None:
    """Where the table is crowded, the visit is lost."""
    for probe in range(PROBES):
        row = (setting + part + probe) & (len(seen) - 1)
        if not seen[row, VISITS] or (seen[row, SETTING] == setting and seen[row, PART] == part):
            seen[row, SETTING], seen[row, PART] = setting, part
            seen[row, VISITS] += visit
            for size in range(3):
                seen[row, SUMS + size] += visit * roots[size]
                seen[row, SQUARES + size] += visit * roots[size] ** 2
            return


@kernel(inline=True)
def convert(values: Vector, at: int, fork: Vector, size: int, to_score: bool) -> float:
    """Turn the root `values[at]` into a score, or back. Returns ln d(score)/d(size), but for a constant."""
    mean = fork[SUMS + size] / fork[VISITS]
    scatter = max(fork[SQUARES + size] / fork[VISITS] - mean**2, 0.0)
    spread = sqrt(scatter + (FIRST_SPREAD * mean) ** 2 / (1 + fork[VISITS]))
    root = values[at] if to_score else mean + spread * values[at]
    values[at] = (root - mean) / spread if to_score else root
    return -2 * log(root) - log(spread)
