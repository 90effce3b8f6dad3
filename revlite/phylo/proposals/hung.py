"""A binary tree hung from one of its tips, the *anchor*, which lets a move treat every inner node alike.

A rooted tree gets one more tip for that, the *handle*, which is joined to its root and has the last number.
The branch lengths are the tree's own; or else a vector of `lengths`; or else those times `total[0]`, as shares of it.
In a time tree, `lengths` are the branch rates, if any.
"""

from typing import NamedTuple

import numpy as np

from revlite.jit import IntMatrix, Ints, Vector, kernel
from revlite.jit.scalar import log
from revlite.phylo.tree import Tree, TreeArrays


class Hung(NamedTuple):
    up: Ints
    length: Vector
    age: Vector  # empty without a clock
    down: IntMatrix  # two children, or -1
    order: Ints  # parents first, from the anchor


def new_hung(tree: Tree) -> Hung:
    size = tree.n_nodes + tree.rooted
    ages = np.zeros(tree.n_nodes * tree.clock)
    return Hung(np.zeros(size, int), np.zeros(size), ages, np.zeros((size, 2), int), np.zeros(size, int))


@kernel
def hang(tree: TreeArrays, lengths: Vector, total: Vector, anchor: int, hung: Hung) -> None:
    given, unit = lengths if len(lengths) else tree.length, total[0] if len(total) else 1.0
    root = len(tree.parent) - 1
    for node in range(root):
        hung.up[node], hung.length[node] = tree.parent[node], given[node] * unit
    for node in range(len(hung.age)):
        hung.age[node] = tree.age[node]
    hung.up[-1] = root  # the handle's, if there is one
    hung.up[root] = -1
    turn(hung, anchor)


@kernel
def put_back(hung: Hung, tree: TreeArrays, lengths: Vector, total: Vector) -> float:
    """Returns the log Jacobian of `as_shares`."""
    given, root = lengths if len(lengths) else tree.length, len(tree.parent) - 1
    turn(hung, root)
    for node in range(root + 1):
        tree.first_child[node] = -1
    for node in range(root - 1, -1, -1):
        parent = tree.parent[node] = hung.up[node]
        tree.next_sibling[node], tree.first_child[parent] = tree.first_child[parent], node
        given[node] = hung.length[node]
    for node in range(len(hung.age)):
        tree.age[node] = hung.age[node]
        tree.length[node] = hung.age[hung.up[node]] - hung.age[node] if node < root else 0.0
    return as_shares(lengths, total)


@kernel
def as_shares(lengths: Vector, total: Vector) -> float:
    """If there is a `total`, make it the sum of the lengths and these its shares. Returns the log Jacobian."""
    if not len(total):
        return 0.0
    old, total[0] = total[0], 0.0
    for length in lengths:
        total[0] += length
    for branch in range(len(lengths)):
        lengths[branch] /= total[0]
    return (len(lengths) - 1) * log(old / total[0])


@kernel
def list_nodes(hung: Hung, anchor: int) -> int:
    """Fill in `down` and `order` from `up`, and count the nodes that hang from the anchor, with itself."""
    for node in range(len(hung.up)):
        hung.down[node, 0] = hung.down[node, 1] = -1
    for node in range(len(hung.up)):
        up = hung.up[node]
        if up >= 0:
            hung.down[up, 0 if hung.down[up, 0] < 0 else 1] = node
    hung.order[0], count, done = anchor, 1, 0
    while done < count:
        for side in range(2):
            child = hung.down[hung.order[done], side]
            if child >= 0:
                hung.order[count] = child
                count += 1
        done += 1
    return count


@kernel(inline=True)
def sibling_in(hung: Hung, node: int) -> int:
    up = hung.up[node]
    return int(hung.down[up, 0] + hung.down[up, 1] - node)


@kernel(inline=True)
def graft(hung: Hung, moved: int, target: int) -> None:
    """Put a pruned subtree's joint into the branch above `target`."""
    joint = hung.up[moved]
    hung.up[joint], hung.up[target] = hung.up[target], joint


@kernel
def turn(hung: Hung, top: int) -> None:
    """Reverse the branches on the way up from `top`, so that all else hangs from it."""
    node, below, carried = top, -1, 0.0
    while node >= 0:
        above, own = hung.up[node], hung.length[node]
        hung.up[node], hung.length[node] = below, carried
        node, below, carried = above, node, own
