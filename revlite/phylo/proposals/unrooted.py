"""Proposals on trees without a clock. A branch length stays with the number of the node below it."""

from math import inf

from revlite.jit import Rng, Vector, kernel
from revlite.jit.scalar import exp, log
from revlite.maths.steps import bactrian, pick, pick_weighted, window
from revlite.phylo.proposals.hung import Hung, as_shares, graft, hang, list_nodes, put_back, sibling_in
from revlite.phylo.proposals.surgery import (
    TRIES,
    is_within,
    pick_grandchild,
    regraft,
    root_of,
    sibling_of,
    swap_places,
)
from revlite.phylo.tree import TreeArrays


@kernel
def interchange_neighbours(rng: Rng, tree: TreeArrays) -> float:
    """Swap a node and an uncle. The same two are as likely to be chosen for the way back."""
    node = pick_grandchild(rng, tree)
    if node < 0:
        return -inf
    parent = tree.parent[node]
    uncle = sibling_of(tree, parent)
    other_uncle = sibling_of(tree, uncle)
    swap_places(tree, node, other_uncle if other_uncle != parent and rng.random() < 0.5 else uncle)
    return 0.0


@kernel
def prune_and_regraft(rng: Rng, tree: TreeArrays) -> float:
    """Move a subtree into another branch. Both directions choose among the branches of the same pruned tree."""
    node = pick_grandchild(rng, tree)
    if node < 0:
        return -inf
    joint = tree.parent[node]
    for _ in range(TRIES):
        target = pick(rng, root_of(tree))
        if target != joint and tree.parent[target] != joint and not is_within(tree, target, node):
            regraft(tree, node, target)
            return 0.0
    return -inf


@kernel
def swap_subtrees(rng: Rng, tree: TreeArrays) -> float:
    """Swap any two subtrees that do not overlap. The number of such pairs changes, so none is chosen again."""
    first, second = pick(rng, root_of(tree)), pick(rng, root_of(tree))
    if tree.parent[first] == tree.parent[second] or is_within(tree, first, second) or is_within(tree, second, first):
        return -inf
    swap_places(tree, first, second)
    return 0.0


@kernel
def shift_root(rng: Rng, tree: TreeArrays, lengths: Vector, total: Vector, hung: Hung) -> float:
    """Put the root at a uniform point of the unrooted tree, which stays as it is."""
    root, handle = root_of(tree), len(tree.parent)
    hang(tree, lengths, total, 0, hung)
    list_nodes(hung, 0)
    origin, length = sibling_in(hung, handle), hung.length
    hung.up[origin], length[origin], length[root] = hung.up[root], length[origin] + length[root], 0.0
    target = pick_weighted(rng, length)
    length[root] = rng.random() * length[target]
    length[target] -= length[root]
    graft(hung, handle, target)
    return put_back(hung, tree, lengths, total) if length[root] > 0 else -inf


@kernel
def scale_branch(rng: Rng, tree: TreeArrays, width: float) -> float:
    ln_factor = window(rng, width)
    tree.length[pick(rng, root_of(tree))] *= exp(ln_factor)
    return ln_factor


@kernel
def step_length(rng: Rng, lengths: Vector, total: Vector, spread: float) -> float:
    """A step of one length's cube root, whose posterior is nearly normal and about as wide for any branch."""
    for branch in range(len(lengths) * len(total)):
        lengths[branch] *= total[0]
    branch = pick(rng, len(lengths))
    old = lengths[branch] ** (1 / 3)
    new = abs(old + spread * bactrian(rng))
    lengths[branch] = new**3
    return 2 * log(new / old) + as_shares(lengths, total) if old > 0 else 0.0


@kernel
def step_own_length(rng: Rng, tree: TreeArrays, spread: float) -> float:
    return step_length(rng, tree.length[:-1], tree.length[:0], spread)
