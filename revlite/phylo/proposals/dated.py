"""Proposals that change the topology of a time tree.

None of them parts a sampled ancestor from the node that it holds, which would change the number of free ages.
"""

from math import inf

from revlite.jit import Ints, Rng, kernel
from revlite.maths.steps import pick
from revlite.phylo.proposals.ages import redraw_subtree
from revlite.phylo.proposals.surgery import (
    is_free,
    pick_grandchild,
    regraft,
    remeasure,
    root_of,
    sibling_of,
    swap_places,
)
from revlite.phylo.tree import TreeArrays, is_sampled_ancestor


@kernel
def exchange_narrowly(rng: Rng, tree: TreeArrays) -> float:
    """Swap a node and its uncle, if the uncle is younger than the parent."""
    node = pick_grandchild(rng, tree)
    if node < 0 or is_sampled_ancestor(tree, node):
        return -inf
    uncle = sibling_of(tree, tree.parent[node])
    if tree.age[uncle] >= tree.age[tree.parent[node]]:
        return -inf
    swap_places(tree, node, uncle)
    remeasure(tree, node)
    remeasure(tree, uncle)
    return 0.0


@kernel
def interchange_and_redate(rng: Rng, tree: TreeArrays) -> float:
    """Swap a node and its uncle, and draw new ages for both subtrees."""
    node = pick_grandchild(rng, tree)
    if node < 0:
        return -inf
    parent = tree.parent[node]
    uncle = sibling_of(tree, parent)
    if is_sampled_ancestor(tree, node) or is_sampled_ancestor(tree, uncle):
        return -inf
    swap_places(tree, node, uncle)
    return _settle(rng, tree, uncle, tree.age[tree.parent[parent]]) + _settle(rng, tree, node, tree.age[parent])


@kernel
def _settle(rng: Rng, tree: TreeArrays, node: int, old_parent_age: float) -> float:
    """Fit a subtree under its new parent."""
    if is_free(tree, node):
        return redraw_subtree(rng, tree, node, old_parent_age)
    remeasure(tree, node)
    return 0.0 if tree.length[node] > 0 else -inf


@kernel
def regraft_at_same_age(rng: Rng, tree: TreeArrays, places: Ints) -> float:
    """Move a subtree into another branch that spans its parent's age. As many branches do so for the way back."""
    node = pick_grandchild(rng, tree)
    count = list_places(tree, node, places)
    if count == 0:
        return -inf
    move_to(tree, node, places[pick(rng, count)])
    return 0.0


@kernel
def list_places(tree: TreeArrays, node: int, places: Ints) -> int:
    """Fill `places` with the other branches that `node` may join at its parent's age, and count them."""
    if node < 0 or is_sampled_ancestor(tree, sibling_of(tree, node)):
        return 0
    age = tree.age[tree.parent[node]]
    count = 0
    for other in range(root_of(tree)):
        places[count] = other
        count += (tree.age[other] < age) & (age < tree.age[tree.parent[other]])
    return count


@kernel
def move_to(tree: TreeArrays, node: int, target: int) -> None:
    sibling = sibling_of(tree, node)
    regraft(tree, node, target)
    remeasure(tree, sibling)
    remeasure(tree, target)
    remeasure(tree, tree.parent[node])
