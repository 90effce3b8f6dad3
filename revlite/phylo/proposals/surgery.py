"""The small changes to links and ages that proposals are made of."""

from revlite.jit import Rng, kernel
from revlite.maths.steps import pick
from revlite.phylo.tree import TreeArrays, is_sampled_ancestor

# A choice that does not suit is made again, this often at most. That is as likely to fail in both directions,
# as long as the move leaves the number of suitable choices as it is.
TRIES = 32


@kernel(inline=True)
def root_of(tree: TreeArrays) -> int:
    return len(tree.parent) - 1


@kernel(inline=True)
def count_tips(tree: TreeArrays) -> int:
    """Of a binary tree, rooted or not."""
    return len(tree.parent) // 2 + 1


@kernel(inline=True)
def sibling_of(tree: TreeArrays, node: int) -> int:
    """The next child of the same parent; after the last, the first."""
    following: int = tree.next_sibling[node]
    return following if following >= 0 else int(tree.first_child[tree.parent[node]])


@kernel
def is_within(tree: TreeArrays, node: int, top: int) -> bool:
    while node >= 0 and node != top:
        node = tree.parent[node]
    return node == top


@kernel
def pick_grandchild(rng: Rng, tree: TreeArrays) -> int:
    """A node that has a grandparent, or -1."""
    root = root_of(tree)
    for _ in range(TRIES):
        node = pick(rng, root)
        if tree.parent[node] != root:
            return node
    return -1


@kernel
def _hang(tree: TreeArrays, parent: int, old: int, new: int, following: int) -> None:
    """Put `new` in the place of `old` among the children of `parent`, with `following` after it."""
    before = tree.first_child[parent]
    if before == old:
        tree.first_child[parent] = new
    else:
        while tree.next_sibling[before] != old:
            before = tree.next_sibling[before]
        tree.next_sibling[before] = new
    tree.parent[new] = parent
    tree.next_sibling[new] = following


@kernel
def swap_places(tree: TreeArrays, first: int, second: int) -> None:
    """Two nodes of different parents trade places, with all that hangs from them."""
    parent, following = tree.parent[second], tree.next_sibling[second]
    _hang(tree, tree.parent[first], first, second, tree.next_sibling[first])
    _hang(tree, parent, second, first, following)


@kernel
def regraft(tree: TreeArrays, node: int, target: int) -> None:
    """Move `node`, with its parent, into the branch above `target`."""
    joint, sibling = tree.parent[node], sibling_of(tree, node)
    _hang(tree, tree.parent[joint], joint, sibling, tree.next_sibling[joint])
    _hang(tree, tree.parent[target], target, joint, tree.next_sibling[target])
    tree.parent[target] = joint
    if tree.first_child[joint] == node:
        tree.next_sibling[node], tree.next_sibling[target] = target, -1
    else:
        tree.first_child[joint], tree.next_sibling[target] = target, node


@kernel(inline=True)
def is_free(tree: TreeArrays, node: int) -> bool:
    """Whether `node` is an inner node of a time tree that no sampled ancestor holds in place."""
    child = tree.first_child[node]
    if child < 0:
        return False
    return not (is_sampled_ancestor(tree, child) or is_sampled_ancestor(tree, tree.next_sibling[child]))


@kernel
def pick_free(rng: Rng, tree: TreeArrays) -> int:
    """A free node other than the root, or -1."""
    tips = count_tips(tree)
    for _ in range(TRIES if tips > 2 else 0):
        node = tips + pick(rng, tips - 2)
        if is_free(tree, node):
            return node
    return -1


@kernel(inline=True)
def older_child_age(tree: TreeArrays, node: int) -> float:
    child = tree.first_child[node]
    return float(max(tree.age[child], tree.age[tree.next_sibling[child]]))


@kernel(inline=True)
def remeasure(tree: TreeArrays, node: int) -> None:
    """Bring the length of the branch above `node` in line with the ages."""
    tree.length[node] = tree.age[tree.parent[node]] - tree.age[node]


@kernel
def set_age(tree: TreeArrays, node: int, age: float) -> None:
    """Move one node in time."""
    tree.age[node] = age
    if tree.parent[node] >= 0:
        remeasure(tree, node)
    child = tree.first_child[node]
    while child >= 0:
        remeasure(tree, child)
        child = tree.next_sibling[child]


@kernel(inline=True)
def after_in_preorder(tree: TreeArrays, node: int, top: int) -> int:
    """The next node of a walk through the subtree of `top` that visits parents before children; -1 at its end."""
    if tree.first_child[node] >= 0:
        return int(tree.first_child[node])
    while node != top and tree.next_sibling[node] < 0:
        node = tree.parent[node]
    return -1 if node == top else int(tree.next_sibling[node])
