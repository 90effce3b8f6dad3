"""Numbers that describe a tree, and distances between trees."""

import math
from collections import defaultdict

import numpy as np

from revlite.jit import Ints, Matrix, Vector, kernel
from revlite.jit.scalar import divide, sqrt
from revlite.phylo.alignment import Alignment
from revlite.phylo.clades import tip_sets
from revlite.phylo.taxa import match_taxa
from revlite.phylo.tree import Tree, TreeArrays, after_in_postorder, first_tip, is_sampled_ancestor, sort_by_age


@kernel
def branch_lengths(tree: TreeArrays, lengths: Vector) -> Vector:
    for branch in range(len(lengths)):
        lengths[branch] = tree.length[branch]
    return lengths


@kernel
def tree_length(tree: TreeArrays) -> float:
    total = 0.0
    for length in tree.length:
        total += length
    return total


@kernel
def count_sampled_ancestors(tree: TreeArrays) -> int:
    count = 0
    for node in range(len(tree.parent)):
        count += is_sampled_ancestor(tree, node)
    return count


def is_binary(tree: Tree) -> bool:
    children = np.bincount(tree.arrays.parent[:-1])[tree.n_tips :]
    return bool((children[:-1] == 2).all() and children[-1] == (2 if tree.rooted else 3))


def _branches(first: Tree, second: Tree) -> list[dict[int, float]]:
    """Each tree's branch lengths by clade, or by split unless both trees are rooted."""
    places = match_taxa(second.taxa, "the second tree", first.taxa, "the first tree")
    found = []
    for tree, bits in ((first, list(range(first.n_tips))), (second, places)):
        *sets, everything = tip_sets(tree, bits)
        lengths: dict[int, float] = defaultdict(float)
        for tips, length in zip(sets, tree.arrays.length.tolist(), strict=False):
            lengths[tips ^ everything if tips & 1 and not (first.rooted and second.rooted) else tips] += length
        found.append(lengths)
    return found


def symmetric_difference(first: Tree, second: Tree) -> int:
    """The Robinson-Foulds distance: the number of clades or splits that only one of the trees has."""
    ours, theirs = _branches(first, second)
    return len(ours.keys() ^ theirs.keys())


def branch_score(first: Tree, second: Tree) -> float:
    """The distance of Kuhner and Felsenstein (1994): Euclidean, with a missing branch as one of length 0."""
    ours, theirs = _branches(first, second)
    return math.hypot(*(ours[tips] - theirs[tips] for tips in ours.keys() | theirs.keys()))


def tip_distances(tree: Tree) -> Matrix:
    """The length of the path between each pair of tips."""
    order = tree.postorder()
    tips = [node for node in order if node < tree.n_tips]
    depths, parent = tree.depths(), tree.arrays.parent.tolist()
    shared = np.diag(depths[tips])  # in this order of tips, every clade is one block
    start = {tip: place for place, tip in enumerate(tips)}
    end = 0
    for node in order[:-1]:
        end += node < tree.n_tips
        earlier = slice(start.setdefault(parent[node], start[node]), start[node])
        own = slice(start[node], end)
        shared[earlier, own] = shared[own, earlier] = depths[parent[node]]
    places = np.argsort(tips)
    own_depths = depths[: tree.n_tips]
    distances: Matrix = np.add.outer(own_depths, own_depths) - 2 * shared[np.ix_(places, places)]
    return distances


@kernel
def colless_index(tree: TreeArrays, sizes: Ints) -> int:
    """The sum over the forks of the tree of living tips of the difference in size between their two sides.

    It is -1 if a fork has more than two. `sizes` takes the number of living tips below each node.
    """
    total, node = 0, first_tip(tree, len(sizes) - 1)
    while node >= 0:
        child, sides, last = tree.first_child[node], 0, 0
        sizes[node] = child < 0 and tree.age[node] == 0
        while child >= 0:
            if sizes[child]:
                sizes[node], sides, last = sizes[node] + sizes[child], sides + 1, sizes[child]
            child = tree.next_sibling[child]
        if sides > 2:
            return -1
        total += abs(sizes[node] - 2 * last) if sides == 2 else 0
        node = after_in_postorder(tree, node)
    return total


@kernel
def gamma_statistic(tree: TreeArrays, inner: Ints) -> float:
    """Gamma of Pybus and Harvey (2000), which is standard normal under a constant rate of pure birth.

    The tree is binary, with living tips, and `inner` holds its inner nodes.
    """
    sort_by_age(tree, inner)
    n_tips, spent, spent_at_splits = len(inner) + 1, 0.0, 0.0
    for lineages in range(2, n_tips + 1):
        spent_at_splits += spent
        end = tree.age[inner[n_tips - lineages - 1]] if lineages < n_tips else 0.0
        spent += lineages * (tree.age[inner[n_tips - lineages]] - end)
    return (divide(spent_at_splits, (n_tips - 2) * spent) - 0.5) * sqrt(12.0 * (n_tips - 2))


def equal_splits(tree: Tree) -> Vector:
    """Each tip's share of the tree when every branch is divided equally among its daughters (Redding and Mooers)."""
    parent, shares = tree.arrays.parent.tolist(), tree.arrays.length.tolist()
    children = np.bincount(parent[:-1]).tolist()
    for node in reversed(tree.postorder()[:-1]):
        shares[node] += shares[parent[node]] / children[parent[node]]
    return np.array(shares[: tree.n_tips])


def parsimony_score(tree: Tree, data: Alignment) -> int:
    """The fewest changes that explain the characters, by Fitch's method as Hartigan extended it to polytomies."""
    rows = match_taxa(tree.taxa, "the tree", data.included_taxa, "the alignment")
    best = {}  # for each node that awaits its parent, the states that cost least at each site
    changes = 0
    for node in tree.postorder():
        if node < tree.n_tips:
            best[node] = data.alphabet.allowed[data.cells[rows[node]]]
            continue
        children = tree.children(node)
        votes = np.sum([best.pop(child) for child in children], axis=0)
        most = votes.max(axis=1, keepdims=True)
        best[node] = votes == most
        changes += int((len(children) - most).sum())
    return changes
