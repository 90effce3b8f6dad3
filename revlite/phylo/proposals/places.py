"""Scores every place for a pruned subtree by parsimony, and chooses one (after Zhang, Huelsenbeck and Ronquist 2020).

A *place* is the branch above a node of the hung tree.
"""

from collections.abc import Sequence
from math import inf
from typing import NamedTuple

import numpy as np

from revlite.jit import Cube, Rng, Vector, kernel
from revlite.jit.scalar import exp, log
from revlite.maths.steps import between, pick_weighted
from revlite.phylo.parsimony import Characters, changes, join, new_sets
from revlite.phylo.proposals.hung import Hung, list_nodes, new_hung, sibling_in
from revlite.phylo.tree import Tree

# What one more change costs in log probability. Each try draws it, as parsimony suits some data better than others.
LEAST_TRUST, MOST_TRUST = 0.2, 1.5
MOST_COST = 300.0  # so that no weight is 0


class Guide(NamedTuple):
    """`sets` has one for all that is below each node, then one for all that is above it, and then a spare one."""

    hung: Hung
    sets: Cube
    cost: Vector  # of each place: the changes that it adds, or inf where there is no place
    weights: Vector


def new_guide(tree: Tree, alignments: Sequence[Characters]) -> Guide:
    hung = new_hung(tree)
    size = len(hung.up)
    return Guide(hung, new_sets(alignments, 2 * size + 1), np.zeros(size), np.zeros(size))


@kernel
def prune(guide: Guide, anchor: int, moved: int) -> float:
    """Take a subtree and its joint out of the listed tree, and score the places for it. Returns the lowest cost."""
    hung, joint = guide.hung, guide.hung.up[moved]
    send_up(guide, len(hung.up))
    origin = sibling_in(hung, moved)
    hung.up[origin], hung.up[joint] = hung.up[joint], -1
    count, node = list_nodes(hung, anchor), hung.up[origin]
    while node != anchor:
        join(guide.sets, hung.down[node, 0], hung.down[node, 1], node)
        node = hung.up[node]
    return score_places(guide, count, moved)


@kernel
def send_up(guide: Guide, count: int) -> None:
    """Work out the sets below the first `count` nodes in order."""
    order, down = guide.hung.order, guide.hung.down
    for at in range(count - 1, 0, -1):
        node = order[at]
        if down[node, 0] >= 0:
            join(guide.sets, down[node, 0], down[node, 1], node)


@kernel
def score_places(guide: Guide, count: int, moved: int) -> float:
    """Fill `cost` for the first `count` nodes in order, from the sets below them. Returns the lowest."""
    hung, sets, cost, _ = guide
    above, spare, lowest = len(cost), 2 * len(cost), inf
    for node in range(len(cost)):
        cost[node] = inf
    join(sets, hung.order[0], hung.order[0], above + hung.order[1])
    for at in range(1, count):
        node = hung.order[at]
        if at > 1:
            join(sets, above + hung.up[node], sibling_in(hung, node), above + node)
        join(sets, node, above + node, spare)
        cost[node] = changes(sets, spare, moved)
        lowest = min(lowest, cost[node])
    return lowest


@kernel
def choose_place(rng: Rng, guide: Guide, origin: int) -> tuple[int, float]:
    """Draw a place other than `origin`, by the `weights` given times those of parsimony; or -1, to stay.

    The way back weighs the same places. The step is first accepted or rejected as if the weights were the posterior,
    so hopeless ones cost no likelihood (delayed acceptance: Christen and Fox 2005). The log Hastings ratio, which is
    also returned, takes parsimony's weights out again.
    """
    _, _, cost, weights = guide
    trust, lowest = exp(between(rng, log(LEAST_TRUST), log(MOST_TRUST))), inf
    for place in range(len(cost)):
        if weights[place] > 0:
            lowest = min(lowest, cost[place])
    for place in range(len(cost)):
        if weights[place] > 0:
            cost[place] = min(trust * (cost[place] - lowest), MOST_COST)
            weights[place] *= exp(-cost[place])
    stay, weights[origin] = weights[origin], 0.0
    others = _sum(weights)
    if not (others > 0 and stay > 0):
        return -1, -inf
    target = pick_weighted(rng, weights)
    weights[target] = 0.0
    if rng.random() * (stay + _sum(weights)) > others:
        return -1, -inf
    return target, float(cost[target] - cost[origin])


@kernel(inline=True)
def _sum(weights: Vector) -> float:
    total = 0.0
    for weight in weights:
        total += weight
    return total


@kernel
def changes_around(guide: Guide, moved: int, place: int) -> tuple[float, float, float, float]:
    """The changes below and above a joint at `place`, on its stem, and on that branch without it."""
    sets, above, spare = guide.sets, len(guide.cost) + place, 2 * len(guide.cost)
    join(sets, above, moved, spare)
    low = changes(sets, spare, place)
    join(sets, place, moved, spare)
    high = changes(sets, spare, above)
    join(sets, place, above, spare)
    return low, high, changes(sets, spare, moved), changes(sets, place, above)
