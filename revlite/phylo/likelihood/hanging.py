"""Turns a tree into the binary one that is pruned, and marks the nodes whose children have changed.

Where the root's place does not matter, the tree may hang from any inner node, its *top*. The centre gives the shortest
paths to it. A polytomy becomes a ladder of *extra* nodes on branches of length 0.
"""

from revlite.jit import IntMatrix, Ints, Vector, kernel
from revlite.phylo.likelihood.ledger import FOCUS, JOINED, LEFT, PARENT, RIGHT, TOP, UP, mark_stale
from revlite.phylo.tree import TreeArrays, after_in_postorder, first_tip

CENTRE = -1  # a focus that is no node in particular
# The rows of the scratch table.
NEW_LEFT, NEW_RIGHT, NEW_THIRD, SIZE, SCRATCH_FIELDS = range(5)


@kernel
def hang(tree: TreeArrays, nodes: IntMatrix, head: Ints, scratch: IntMatrix) -> bool:
    """From the focus. False if there are too few extra nodes."""
    count, nothing = len(tree.parent), nodes.shape[1] - 1
    for node in range(nothing):
        scratch[NEW_LEFT, node] = scratch[NEW_RIGHT, node] = scratch[NEW_THIRD, node] = nothing
        nodes[UP, node] = tree.parent[node] if node < count else -1
    top = head[TOP] = _centre(tree, scratch[SIZE]) if head[FOCUS] == CENTRE else head[FOCUS]
    head[JOINED] = _turn_path(tree, top, nodes[UP])
    extra = count
    for node in range(count):
        up = nodes[UP, node]
        if up < 0:
            continue
        left, right = scratch[NEW_LEFT, up], scratch[NEW_RIGHT, up]
        if right == nothing:
            scratch[NEW_LEFT + (left != nothing), up] = node
        elif up == top and scratch[NEW_THIRD, up] == nothing:
            scratch[NEW_THIRD, up] = node
        elif extra == nothing:
            return False
        else:
            scratch[NEW_LEFT, extra], scratch[NEW_RIGHT, extra] = left, right
            scratch[NEW_LEFT, up], scratch[NEW_RIGHT, up] = extra, node
            nodes[UP, left], nodes[UP, right], nodes[UP, extra] = extra, extra, up
            extra += 1
    for child in range(3):
        head[child] = scratch[NEW_LEFT + child, top]
    for node in range(nothing):
        if nodes[UP, node] < 0:
            nodes[LEFT, node] = -1  # its message is not kept up
        elif scratch[NEW_LEFT, node] != nodes[LEFT, node] or scratch[NEW_RIGHT, node] != nodes[RIGHT, node]:
            nodes[LEFT, node], nodes[RIGHT, node] = scratch[NEW_LEFT, node], scratch[NEW_RIGHT, node]
            mark_stale(nodes, node)
    for node in range(count):
        nodes[PARENT, node] = tree.parent[node]
    return True


@kernel
def _centre(tree: TreeArrays, size: Ints) -> int:
    """The lowest inner node that has more than half of the nodes in its subtree."""
    root = len(tree.parent) - 1
    for node in range(root + 1):
        size[node] = 1
    node = first_tip(tree, root)
    while node != root and 2 * size[node] <= root + 1:
        size[tree.parent[node]] += size[node]
        node = after_in_postorder(tree, node)
    return node


@kernel
def _turn_path(tree: TreeArrays, top: int, up: Ints) -> int:
    """Reverse the links from `top` to the root. A root with two children drops out: returns the one that moves."""
    root, node, below = len(tree.parent) - 1, top, -1
    while node >= 0:
        up[node] = below
        node, below = tree.parent[node], node
    first = tree.first_child[root]
    second = tree.next_sibling[first]
    if top == root or second < 0 or tree.next_sibling[second] >= 0:
        return -1
    other: int = first + second - up[root]
    up[other], up[root] = up[root], -1
    return other


@kernel
def turn_lengths(parent: Ints, head: Ints, lengths: Vector) -> None:
    """From the length above each node in the tree to that above it as hung. The top gets 0."""
    node, carried = head[TOP], 0.0
    while node != len(parent) - 1:
        lengths[node], carried = carried, lengths[node]
        node = parent[node]
    lengths[node] = carried if head[JOINED] < 0 else 0.0
    if head[JOINED] >= 0:
        lengths[head[JOINED]] += carried
