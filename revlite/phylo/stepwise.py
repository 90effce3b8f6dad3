"""A tree for a chain to start from: the tips are added in random order, each where it needs the fewest changes."""

from collections.abc import Sequence
from math import inf

import numpy as np

from revlite.jit import Ints, Rng, compiled, kernel
from revlite.phylo.editing import reroot
from revlite.phylo.parsimony import Characters, changes, count_sites
from revlite.phylo.priors.constraints import Constraints, Rule
from revlite.phylo.priors.history import move_ages
from revlite.phylo.proposals.hung import graft, list_nodes, sibling_in, turn
from revlite.phylo.proposals.places import Guide, new_guide, score_places, send_up
from revlite.phylo.tree import Tree

LEAST_CHANGES = 0.5  # added to each branch, so that none has length 0


def stepwise_tree(rng: Rng, like: Tree, alignments: Sequence[Characters], constraints: Constraints) -> Tree:
    """A tree of the same kind as `like`, with the changes per site as its lengths. A root goes in the middle.

    Constraints that forbid a clade may be broken, and so, seldom, may a backbone.
    """
    data = new_guide(like, alignments)
    clades = new_guide(like, [_as_characters(rng, constraints.rules(like.taxa), like)])._replace(hung=data.hung)
    compiled(_add_tips)(rng, rng.permutation(like.n_tips), data, clades)
    up, lengths = data.hung.up, data.hung.length
    lengths += LEAST_CHANGES
    if like.rooted:
        _add_root(data, clades, like.root)
    turn(data.hung, like.root)
    sites = max(1.0, count_sites(alignments))
    nodes = slice(like.n_nodes)
    tree = Tree.from_parents(like.taxa, up[nodes], length=lengths[nodes] / sites, rooted=like.rooted)
    return reroot(tree, constraints.outgroup, like.rooted) if constraints.outgroup else tree


def dated(rng: Rng, tree: Tree, like: Tree) -> Tree:
    """With the ages of the tips and the root of `like`, and between them ages that follow the lengths."""
    heights, lengths = np.zeros(tree.n_nodes), tree.arrays.length
    for node in tree.postorder():
        if children := tree.children(node):
            below = heights[children]
            heights[node] = max(np.mean(below + lengths[children]), below.max() + lengths[children].min() / 2)
    ages = like.arrays.age.copy()
    ages[tree.n_tips :] = heights[tree.n_tips :] / heights[-1] * ages[-1]
    return move_ages(rng, tree.with_ages(ages), {}, ages[-1]) or like


def _as_characters(rng: Rng, rules: Sequence[Rule], like: Tree) -> Characters:
    """For each clade that is asked for, whether a tip is outside it, inside, or free. A handle is outside."""
    outside, inside, free = range(3)
    wanted = [rule for rule in rules if not rule.negative]
    codes = np.full((like.n_nodes + like.rooted, len(wanted)), free, np.uint16)
    codes[like.n_nodes :] = outside
    for column, rule in zip(codes.T, wanted, strict=True):
        column[list(rule.among)] = outside
        column[list(rule.options[rng.integers(len(rule.options))])] = inside
    return Characters(np.array([[True, False], [False, True], [True, True]]), codes, np.ones(len(wanted)))


@kernel
def _add_tips(rng: Rng, tips: Ints, data: Guide, clades: Guide) -> None:
    """Build an unrooted tree that hangs from the first tip, with the changes on its branches as their lengths.

    The last pass only scores the places, for a handle.
    """
    hung, anchor = data.hung, tips[0]
    for node in range(len(hung.up)):
        hung.up[node] = -1
    hung.up[tips[1]] = anchor
    for added in range(2, len(tips) + 1):
        tip, count = tips[added] if added < len(tips) else len(hung.up) - 1, list_nodes(hung, anchor)
        for guide in (data, clades):
            send_up(guide, count)
            score_places(guide, count, tip)
        if added < len(tips):
            hung.up[tip] = len(tips) + added - 2
            graft(hung, tip, _best_place(rng, data, clades))
    for node in hung.order[1:count]:
        hung.length[node] = changes(data.sets, node, len(hung.up) + node)


@kernel
def _best_place(rng: Rng, data: Guide, clades: Guide) -> int:
    """Of those that break the fewest clades. Chance settles a tie."""
    best, lowest = -1, (inf, inf)
    for place in range(len(data.cost)):
        cost = clades.cost[place], data.cost[place] + rng.random()
        if cost < lowest:
            best, lowest = place, cost
    return best


def _add_root(data: Guide, clades: Guide, root: int) -> None:
    """Halve the branch that is nearest to the middle of the tree, of those that are outside all clades."""
    hung = data.hung
    nodes = hung.order[1:root].tolist()
    below, above = np.zeros((2, len(hung.up)))  # from the two ends of each branch to the furthest tips
    for node in reversed(nodes):
        below[hung.up[node]] = max(below[hung.up[node]], below[node] + hung.length[node])
    for node in nodes[1:]:
        up, sibling = hung.up[node], sibling_in(hung, node)
        above[node] = max(above[up] + hung.length[up], below[sibling] + hung.length[sibling])
    place = min(nodes, key=lambda node: (clades.cost[node], max(below[node], above[node])))
    hung.up[-1] = root
    graft(hung, len(hung.up) - 1, place)
    hung.length[root] = hung.length[place] = hung.length[place] / 2
