"""A sample of trees as a distribution."""

from collections.abc import Iterable
from math import inf
from typing import NamedTuple

import numpy as np

from revlite.errors import RevError
from revlite.jit import IntMatrix, Matrix, Rng, kernel
from revlite.maths.steps import pick
from revlite.phylo.taxa import match_taxa
from revlite.phylo.tree import Tree, TreeArrays, link


class TreeSample(NamedTuple):
    """The fields of `TreeArrays` with a row for each tree, in order of the length of the first branch."""

    parent: IntMatrix
    first_child: IntMatrix
    next_sibling: IntMatrix
    length: Matrix
    age: Matrix


def tree_sample(first: Tree, trees: Iterable[Tree]) -> TreeSample:
    """All trees number their tips as `first` does."""
    rows = []
    for tree in trees:
        if tree.n_nodes != first.n_nodes:
            raise RevError("The trees of the trace differ in their number of nodes.")
        order = np.append(match_taxa(first.taxa, "one tree", tree.taxa, "another"), range(tree.n_tips, tree.n_nodes))
        rows.append(link(tree.arrays.parent[order], tree.arrays.length[order])._replace(age=tree.arrays.age[order]))
    rows.sort(key=lambda row: row.length[0])
    return TreeSample(*map(np.array, zip(*rows, strict=True)))


def tree_in(sample: TreeSample, row: int) -> TreeArrays:
    return TreeArrays(*(field[row].copy() for field in sample))


@kernel
def ln_member(tree: TreeArrays, sample: TreeSample) -> float:
    """0 for a tree of the sample, and else -inf."""
    row, end = 0, len(sample.length)
    while row < end:
        middle = (row + end) // 2
        row, end = (middle + 1, end) if sample.length[middle, 0] < tree.length[0] else (row, middle)
    while row < len(sample.length) and sample.length[row, 0] == tree.length[0]:
        node = 0
        while tree.parent[node] == sample.parent[row, node] and tree.length[node] == sample.length[row, node]:
            node += 1
            if node == len(tree.parent):
                return 0.0
        row += 1
    return -inf


@kernel
def jump(rng: Rng, tree: TreeArrays, sample: TreeSample, ln_ratio: float) -> float:
    """Become any tree of the sample, and pass on `ln_ratio`."""
    row = pick(rng, len(sample.parent))
    for node in range(len(tree.parent)):
        tree.parent[node], tree.first_child[node] = sample.parent[row, node], sample.first_child[row, node]
        tree.next_sibling[node] = sample.next_sibling[row, node]
        tree.length[node], tree.age[node] = sample.length[row, node], sample.age[row, node]
    return ln_ratio
