"""Finds clades in a tree. The kernels take a clade as `members`: 1 for each of its tips and 0 for the others."""

from collections.abc import Sequence

import numpy as np

from revlite.errors import RevError
from revlite.jit import Ints, kernel
from revlite.phylo.taxa import Clade, Taxon
from revlite.phylo.tree import Tree, TreeArrays, after_in_postorder, first_tip


def members_of(tree: Tree, clade: Clade) -> Ints:
    members = np.zeros(tree.n_tips, dtype=np.int64)
    members[tree.tips_of(clade)] = 1
    return members


@kernel
def count_tips(tree: TreeArrays, top: int, members: Ints, side: int) -> int:
    """How many tips of the subtree of `top` have the mark `side` in `members`."""
    node = first_tip(tree, top)
    count = 0
    while True:
        if node < len(members) and members[node] == side:
            count += 1
        if node == top:
            return count
        node = after_in_postorder(tree, node)


@kernel
def common_ancestor(tree: TreeArrays, members: Ints, side: int) -> int:
    """The youngest node above all tips that have the mark `side`; the root if there are none."""
    node, lacking = len(tree.parent) - 1, -1
    for tip in range(len(members)):
        if members[tip] == side:
            node, lacking = tip, lacking + 1
    while lacking > 0:
        child = tree.first_child[tree.parent[node]]
        while child >= 0:
            if child != node:
                lacking -= count_tips(tree, child, members, side)
            child = tree.next_sibling[child]
        node = tree.parent[node]
    return node


@kernel
def clade_node(tree: TreeArrays, members: Ints, rooted: bool) -> int:
    """The node whose branch parts the members from the rest, or -1. In an unrooted tree they may lie above it."""
    node = common_ancestor(tree, members, 1)
    if count_tips(tree, node, members, 0) == 0:
        return node
    node = common_ancestor(tree, members, 0)
    return node if not rooted and count_tips(tree, node, members, 1) == 0 else -1


@kernel
def clade_age(tree: TreeArrays, members: Ints, stem: bool) -> float:
    """The age of the members' common ancestor, or with `stem` of its parent, if it has one."""
    node = common_ancestor(tree, members, 1)
    age: float = tree.age[tree.parent[node] if stem and tree.parent[node] >= 0 else node]
    return age


def node_of(tree: Tree, clade: Clade) -> int:
    """As `clade_node`, but a clade that the tree lacks is an error."""
    node = clade_node(tree.arrays, members_of(tree, clade), tree.rooted)
    if node < 0:
        raise RevError(f"The taxa {clade} do not form a clade in the tree.")
    return int(node)


def taxa_below(tree: Tree, node: int) -> list[Taxon]:
    return [tree.taxa[tip] for tip in tree.postorder(node) if tip < tree.n_tips]


def tip_sets(tree: Tree, bits: Sequence[int]) -> list[int]:
    """For each node, the tips below it as the bits of a number; tip i is bit `bits[i]`."""
    sets = [1 << bit for bit in bits] + [0] * (tree.n_nodes - tree.n_tips)
    parent = tree.arrays.parent.tolist()
    for node in tree.postorder()[:-1]:
        sets[parent[node]] |= sets[node]
    return sets
