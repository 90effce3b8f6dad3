"""Jumps among the clades that the chain has visited, with the sizes that went with them. `forks.py` has the terms.

Without a clock, a fork's sizes are the lengths of its three branches. In a time tree, those of its halves are their
rates, and its own is its *gap*: its height above its older child, as a share of the root's age.
"""

from math import inf, isfinite
from typing import NamedTuple

import numpy as np

from revlite.jit import IntMatrix, Ints, Matrix, Rng, Vector, kernel
from revlite.jit.scalar import log
from revlite.maths.steps import pick_weighted
from revlite.phylo.proposals.forks import (
    BOLD_CHANCE,
    CHANCE,
    KEY_BITS,
    OWN,
    PART,
    SETTING,
    Forks,
    convert,
    count_visit,
    rows_near,
    setting_of,
)
from revlite.phylo.proposals.hung import Hung, hang, list_nodes, new_hung, put_back
from revlite.phylo.tree import Tree, TreeArrays


class Work(NamedTuple):
    anchor: int
    root: int  # -1 in an unrooted tree
    hung: Hung
    key: Ints  # of each node's clade
    setting: Ints
    fork: Ints  # of each node, or -1
    is_kept: Ints
    old: Ints  # the nodes that are rearranged, parents first
    new: Ints  # the forks that they are given
    halves: IntMatrix  # of each of those: a node that is kept, or else minus a place in `new`
    doubt: Vector  # the chance of the other forks of a node's setting
    branch: Vector  # the cube root of its length or rate, or the score of that
    gap: Vector  # likewise


def new_work(tree: Tree, anchor: int) -> Work:
    """A rooted tree hangs from its handle, whatever the `anchor`."""
    hung = new_hung(tree)
    size, root = len(hung.up), tree.root if tree.rooted else -1
    keys = np.random.default_rng(0).integers(1, 2**KEY_BITS, size)
    setting, fork, is_kept, old, new = np.zeros((5, size), int)
    halves, (doubt, branch, gap) = np.zeros((size, 2), int), np.zeros((3, size))
    anchor = tree.n_nodes if tree.rooted else anchor
    return Work(anchor, root, hung, keys, setting, fork, is_kept, old, new, halves, doubt, branch, gap)


@kernel
def jump(rng: Rng, tree: TreeArrays, lengths: Vector, total: Vector, forks: Forks, work: Work, visit: float) -> float:
    """Give one clade another fork, and draw forks for the new settings below it, down to those that the tree has.

    The way back does the same from the same clade, and stops at the same ones. Each size keeps its score. The present
    tree's forks are seen with the weight `visit`.
    """
    known, hung = forks.known, work.hung
    hang(tree, lengths, total, work.anchor, hung)
    old_doubt = _survey(forks, work, visit)
    if not old_doubt > 0:
        return -inf
    top = pick_weighted(rng, work.doubt)
    count = _draw_forks(rng, top, forks, work)
    if not count or not _list_old(top, count, work):
        return -inf
    with_halves = len(lengths) > 0 or len(hung.age) == 0
    new_doubt, ln_hastings = old_doubt, _restate(count, known, work, with_halves, True)
    for at in range(count):
        node = work.old[at]
        old, new, column = known[work.fork[node]], known[work.new[at]], CHANCE if at else BOLD_CHANCE
        new_doubt += old[BOLD_CHANCE] - new[BOLD_CHANCE]
        ln_hastings += log(old[column] / new[column])
        work.fork[node] = work.new[at]
        for side in range(2):
            half = work.halves[at, side]
            child = hung.down[node, side] = half if half >= 0 else work.old[-half]
            hung.up[child] = node
    ln_hastings += log(old_doubt / new_doubt) - _restate(count, known, work, with_halves, False)
    if not isfinite(ln_hastings) or not _take_sizes(count, work):
        return -inf
    return ln_hastings + put_back(hung, tree, lengths, total)


@kernel
def _survey(forks: Forks, work: Work, visit: float) -> float:
    """Find each node's fork and count the visit. Returns the sum of the doubts."""
    hung, key, total = work.hung, work.key, 0.0
    for at in range(list_nodes(hung, work.anchor) - 1, 0, -1):
        node = hung.order[at]
        work.fork[node], work.doubt[node], work.is_kept[node] = -1, 0.0, False
        work.branch[node] = hung.length[node] ** (1 / 3)
        first, second = hung.down[node, 0], hung.down[node, 1]
        if first >= 0:
            key[node] = key[first] ^ key[second]
            if key[second] < key[first]:
                hung.down[node, 0], hung.down[node, 1] = second, first
            if len(hung.age):
                work.gap[node] = ((hung.age[node] - _older_child_age(hung, node)) / hung.age[-1]) ** (1 / 3)
    work.setting[hung.order[1]] = key[hung.order[1]]
    for at in range(1, len(key)):
        node = hung.order[at]
        first, second, setting = hung.down[node, 0], hung.down[node, 1], work.setting[node]
        if first < 0:
            continue
        work.setting[first] = setting_of(key[first], key[second])
        work.setting[second] = setting_of(key[second], key[first])
        own = work.gap[node] if len(hung.age) else work.branch[node]
        count_visit(forks.seen, setting, key[first], (work.branch[first], work.branch[second], own), visit)
        start, end = rows_near(forks, setting)
        for fork in range(start, end):
            if forks.known[fork, PART] == key[first] and forks.known[fork, SETTING] == setting:
                work.fork[node], work.doubt[node] = fork, 1 - forks.known[fork, BOLD_CHANCE]
        total += work.doubt[node]
    return total


@kernel
def _draw_forks(rng: Rng, top: int, forks: Forks, work: Work) -> int:
    """Fill `new` and `halves`, level by level. Returns their number, or 0 if a setting has no known fork."""
    clades, settings, count, done = work.old, work.new, 1, 0  # these rows are free until then
    clades[0], settings[0], known = work.key[top], work.setting[top], forks.known
    while done < count:
        clade, setting, chosen = clades[done], settings[done], -1
        left = rng.random() * (1.0 if done else work.doubt[top])
        start, end = rows_near(forks, setting)
        for fork in range(start, end):
            if known[fork, SETTING] == setting and fork != work.fork[top] and left >= 0:
                chosen, left = fork, left - known[fork, CHANCE if done else BOLD_CHANCE]
        if chosen < 0 or count + 2 > len(clades):
            return 0
        work.new[done] = chosen
        for side in range(2):
            key, half = int(known[chosen, PART]) ^ (side * clade), -count
            setting = setting_of(key, key ^ clade)
            for node in range(len(work.key)):
                if work.key[node] == key and (work.hung.down[node, 0] < 0 or work.setting[node] == setting):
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
def _restate(count: int, known: Matrix, work: Work, with_halves: bool, to_scores: bool) -> float:
    """Turn the roots at the rearranged nodes into scores, or back. Returns ln d(scores)/d(sizes).

    The tree's root has no size of its own. A size of 0, as above a sampled ancestor, gives no finite result.
    """
    hung, ln_slope = work.hung, 0.0
    for at in range(count):
        node = work.old[at]
        fork = known[work.fork[node]]
        for side in range(2 * with_halves):
            ln_slope += convert(work.branch, hung.down[node, side], fork, side, to_scores)
        if node != work.root and (len(hung.age) or at == 0):  # a lower node's branch is a half of its parent
            ln_slope += convert(work.gap if len(hung.age) else work.branch, node, fork, OWN, to_scores)
    return ln_slope


@kernel
def _take_sizes(count: int, work: Work) -> bool:
    """Give the rearranged nodes the sizes that the roots stand for. False if one gets older than its parent."""
    hung, top = work.hung, work.old[0]
    for at in range(count - 1, -1, -1):
        node = work.old[at]
        for child in hung.down[node]:
            hung.length[child] = work.branch[child] ** 3
        if len(hung.age) and node != work.root:
            hung.age[node] = _older_child_age(hung, node) + work.gap[node] ** 3 * hung.age[-1]
    if not len(hung.age):
        hung.length[top] = work.branch[top] ** 3
        return True
    if top == work.root:
        return bool(_older_child_age(hung, top) < hung.age[top])
    return bool(hung.age[top] < hung.age[hung.up[top]])


@kernel(inline=True)
def _older_child_age(hung: Hung, node: int) -> float:
    return float(max(hung.age[hung.down[node, 0]], hung.age[hung.down[node, 1]]))
