"""Jumps among the clades that the chain has visited, with the branch lengths that went with them.

A *setting* is a clade beside a certain sister, and a *fork* is a setting with one way to divide the clade in two. Forks
are proposed by their share of the setting's visits, as in a subsplit Bayesian network (Zhang and Matsen 2018). A clade
is known by the XOR of its tips' keys.
"""

from math import inf
from typing import NamedTuple

import numpy as np

from revlite.jit import IntMatrix, Ints, Matrix, Rng, Vector, kernel
from revlite.jit.scalar import log, sqrt
from revlite.maths.steps import pick_weighted
from revlite.phylo.proposals.hung import Hung, hang, list_nodes, put_back
from revlite.phylo.tree import TreeArrays

# A fork's row. PART is the smaller key of its halves. The sums are of the cube roots of its three branches' lengths:
# those above its halves, the smaller key first, and then its own.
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


class Work(NamedTuple):
    anchor: int
    hung: Hung
    key: Ints  # of each node's clade
    setting: Ints
    fork: Ints  # of each node, or -1
    doubt: Vector  # the chance of the other forks of its setting
    is_kept: Ints
    score: Vector  # of the branch above it: the standardised cube root of the length
    old: Ints  # the nodes that are rearranged
    new: Ints  # the forks that they are given
    halves: IntMatrix  # of each of those: a node that is kept, or else minus a place in `new`


def new_work(hung: Hung, anchor: int) -> Work:
    size = len(hung.up)
    keys = np.random.default_rng(0).integers(1, 2**KEY_BITS, size)
    setting, fork, is_kept, old, new = np.zeros((5, size), int)
    return Work(
        anchor, hung, keys, setting, fork, np.zeros(size), is_kept, np.zeros(size), old, new, np.zeros((size, 2), int)
    )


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


@kernel
def jump(rng: Rng, tree: TreeArrays, lengths: Vector, total: Vector, forks: Forks, work: Work, visit: float) -> float:
    """Give one clade another fork, and draw forks for the new settings below it, down to those that the tree has.

    The way back does the same from the same clade, and stops at the same ones. The present tree's forks are
    seen with the weight `visit`.
    """
    known, starts = forks.known, forks.starts
    hang(tree, lengths, total, work.anchor, work.hung)
    old_doubt = _survey(forks, work, visit)
    if not old_doubt > 0:
        return -inf
    top = pick_weighted(rng, work.doubt)
    count = _draw_forks(rng, top, known, starts, work)
    if not count or not _list_old(top, count, work):
        return -inf
    new_doubt, ln_hastings = old_doubt, _restate(count, known, work, True)
    for at in range(count):
        node = work.old[at]
        old, new, column = known[work.fork[node]], known[work.new[at]], CHANCE if at else BOLD_CHANCE
        new_doubt += old[BOLD_CHANCE] - new[BOLD_CHANCE]
        ln_hastings += log(old[column] / new[column])
        work.fork[node] = work.new[at]
        for side in range(2):
            half = work.halves[at, side]
            child = work.hung.down[node, side] = half if half >= 0 else work.old[-half]
            work.hung.up[child] = node
    ln_hastings += log(old_doubt / new_doubt) - _restate(count, known, work, False)
    return ln_hastings + put_back(work.hung, tree, lengths, total) if ln_hastings > -inf else -inf


@kernel(inline=True)
def _bucket(key: int, starts: Ints) -> int:
    return int(key * ((len(starts) - 1) / 2**KEY_BITS))


@kernel(inline=True)
def _setting(clade: int, sister: int) -> int:
    return (clade ^ sister * MIXER) & ((1 << KEY_BITS) - 1)


@kernel
def _survey(forks: Forks, work: Work, visit: float) -> float:
    """Find each node's fork and count the visit. Returns the sum of the doubts."""
    hung, key, total = work.hung, work.key, 0.0
    for at in range(list_nodes(hung, work.anchor) - 1, 0, -1):
        node = hung.order[at]
        work.fork[node], work.doubt[node], work.is_kept[node] = -1, 0.0, False
        work.score[node] = hung.length[node] ** (1 / 3)
        first, second = hung.down[node, 0], hung.down[node, 1]
        if first >= 0:
            key[node] = key[first] ^ key[second]
            if key[second] < key[first]:
                hung.down[node, 0], hung.down[node, 1] = second, first
    work.setting[hung.order[1]] = key[hung.order[1]]
    for at in range(1, len(key)):
        node = hung.order[at]
        first, second, setting = hung.down[node, 0], hung.down[node, 1], work.setting[node]
        if first < 0:
            continue
        work.setting[first], work.setting[second] = _setting(key[first], key[second]), _setting(key[second], key[first])
        _count_visit(forks.seen, setting, key[first], (work.score[first], work.score[second], work.score[node]), visit)
        bucket = _bucket(setting, forks.starts)
        for fork in range(forks.starts[bucket], forks.starts[bucket + 1]):
            if forks.known[fork, PART] == key[first] and forks.known[fork, SETTING] == setting:
                work.fork[node], work.doubt[node] = fork, 1 - forks.known[fork, BOLD_CHANCE]
        total += work.doubt[node]
    return total


@kernel(inline=True)
def _count_visit(seen: Matrix, setting: int, part: int, roots: tuple[float, float, float], visit: float) -> None:
    """Where the table is crowded, the visit is lost."""
    for probe in range(PROBES):
        row = (setting + part + probe) & (len(seen) - 1)
        if not seen[row, VISITS] or (seen[row, SETTING] == setting and seen[row, PART] == part):
            seen[row, SETTING], seen[row, PART] = setting, part
            seen[row, VISITS] += visit
            for branch in range(3):
                seen[row, SUMS + branch] += visit * roots[branch]
                seen[row, SQUARES + branch] += visit * roots[branch] ** 2
            return


@kernel
def _draw_forks(rng: Rng, top: int, known: Matrix, starts: Ints, work: Work) -> int:
    """Fill `new` and `halves`, level by level. Returns their number, or 0 if a setting has no known fork."""
    clades, settings, count, done = work.old, work.new, 1, 0  # these rows are free until then
    clades[0], settings[0], tips = work.key[top], work.setting[top], len(work.key) // 2 + 1
    while done < count:
        clade, setting, chosen = clades[done], settings[done], -1
        left, bucket = rng.random() * (1.0 if done else work.doubt[top]), _bucket(setting, starts)
        for fork in range(starts[bucket], starts[bucket + 1]):
            if known[fork, SETTING] == setting and fork != work.fork[top] and left >= 0:
                chosen, left = fork, left - known[fork, CHANCE if done else BOLD_CHANCE]
        if chosen < 0 or count + 2 > len(clades):
            return 0
        work.new[done] = chosen
        for side in range(2):
            key, half = int(known[chosen, PART]) ^ (side * clade), -count
            setting = _setting(key, key ^ clade)
            for node in range(len(work.key)):
                if work.key[node] == key and (node < tips or work.setting[node] == setting):
                    half = node
            work.halves[done, side] = half
            if half >= 0:
                work.is_kept[half] = True
            else:
                clades[count], settings[count] = key, setting
                count += 1
        done += 1
    return count


@kernel
def _list_old(top: int, count: int, work: Work) -> bool:
    """List the nodes that give way, in the order in which they would be drawn. False if they could not be."""
    work.old[0], listed = top, 1
    for at in range(count):
        if at == listed or work.fork[work.old[at]] < 0:
            return False
        for side in range(2):
            child = work.hung.down[work.old[at], side]
            if not work.is_kept[child]:
                work.old[listed] = child
                listed += 1
    return listed == count


@kernel
def _restate(count: int, known: Matrix, work: Work, to_scores: bool) -> float:
    """Turn the branch lengths at the rearranged nodes into scores, or back. Returns ln d(scores)/d(lengths)."""
    length, ln_slope = work.hung.length, 0.0
    for at in range(count):
        node = work.old[at]
        fork = known[work.fork[node]]
        for side in range(2 if at else 3):
            branch = node if side == OWN else work.hung.down[node, side]
            mean = fork[SUMS + side] / fork[VISITS]
            scatter = max(fork[SQUARES + side] / fork[VISITS] - mean**2, 0.0)
            spread = sqrt(scatter + (FIRST_SPREAD * mean) ** 2 / (1 + fork[VISITS]))
            root = work.score[branch]
            if to_scores:
                work.score[branch] = (root - mean) / spread
            else:
                root = mean + spread * root
                length[branch] = root**3
            ln_slope -= 2 * log(root) + log(spread)
    return ln_slope
