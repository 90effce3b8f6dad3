"""Turns a tree into the binary one that is pruned, and marks the nodes whose children have changed.

Where the root's place does not matter, the tree is hung from its centre, which shortens the paths to the root.
A polytomy becomes a ladder of *extra* nodes on branches of length 0.
"""

from revlite.jit import IntMatrix, Ints, kernel
from revlite.phylo.tree import TreeArrays

# The rows of the table of nodes. ORDER and SPARE are lists; the others have an entry for each node.
PARENT, LEFT, RIGHT, EDGE, CLADE, STALE, ORDER, SLOT, SPARE, INDEX, INDEXED_CLADE, MATRIX, BASIS = range(13)
NODE_FIELDS = 13
# The entries of the head. The top's three children come first. JOINED is the node whose branch takes in another.
TOP, N_ORDERED, JOINED, JOINED_EDGE, CENTRED, SCALED, SPARES_USED, LOST = 0, *range(3, 10)
HEAD_FIELDS = 10
# The rows of the scratch table.
SIZE, UP, NEW_LEFT, NEW_RIGHT, NEW_THIRD, STACK = range(6)
SCRATCH_FIELDS = 6


@kernel
def hang(tree: TreeArrays, nodes: IntMatrix, head: Ints, scratch: IntMatrix) -> bool:
    """False if there are too few extra nodes. The last node has a message of ones, and stands for a missing child."""
    count, nothing = len(tree.parent), nodes.shape[1] - 1
    for node in range(nothing):
        scratch[NEW_LEFT, node] = scratch[NEW_RIGHT, node] = scratch[NEW_THIRD, node] = nothing
        nodes[EDGE, node] = node if node < count else -1
    for node in range(count):
        scratch[UP, node] = tree.parent[node]
    top = _centre(tree, scratch[SIZE]) if head[CENTRED] else count - 1
    _turn_path(tree, top, nodes, head, scratch[UP])
    extra = count
    for node in range(count):
        up = scratch[UP, node]
        if up < 0:
            nodes[LEFT, node] = -1  # its message is not kept up
        elif scratch[NEW_LEFT, up] == nothing:
            scratch[NEW_LEFT, up] = node
        elif scratch[NEW_RIGHT, up] == nothing:
            scratch[NEW_RIGHT, up] = node
        elif up == top and scratch[NEW_THIRD, up] == nothing:
            scratch[NEW_THIRD, up] = node
        elif extra == nothing:
            return False
        else:
            scratch[NEW_LEFT, extra], scratch[NEW_RIGHT, extra] = scratch[NEW_LEFT, up], scratch[NEW_RIGHT, up]
            scratch[NEW_LEFT, up], scratch[NEW_RIGHT, up] = extra, node
            extra += 1
    for node in range(extra, nothing):
        nodes[LEFT, node] = -1
    for child in range(3):
        head[TOP + child] = scratch[NEW_LEFT + child, top]
    _put_in_order(nodes, head, scratch)
    for node in range(count):
        nodes[PARENT, node] = tree.parent[node]
    return True


@kernel
def _centre(tree: TreeArrays, size: Ints) -> int:
    """The highest node none of whose subtrees holds more than half of the tips."""
    root = len(tree.parent) - 1
    for node in range(root + 1):
        size[node] = tree.first_child[node] < 0
    node = root
    while True:  # in postorder
        while tree.first_child[node] >= 0:
            node = tree.first_child[node]
        while node != root:
            size[tree.parent[node]] += size[node]
            if tree.next_sibling[node] >= 0:
                break
            node = tree.parent[node]
        if node == root:
            break
        node = tree.next_sibling[node]
    centre, child = root, tree.first_child[root]
    while child >= 0:
        if 2 * size[child] > size[root] and tree.first_child[child] >= 0:
            centre, child = child, tree.first_child[child]
        else:
            child = tree.next_sibling[child]
    return centre


@kernel
def _turn_path(tree: TreeArrays, top: int, nodes: IntMatrix, head: Ints, up: Ints) -> None:
    """Reverse the branches from `top` to the root. A root with two children drops out, and its branches are joined."""
    root, node, below = len(tree.parent) - 1, top, -1
    while node >= 0:
        up[node] = nodes[EDGE, node] = below
        node, below = tree.parent[node], node
    head[JOINED] = -1
    first = tree.first_child[root]
    second = tree.next_sibling[first]
    if top != root and second >= 0 and tree.next_sibling[second] < 0:
        other = first + second - up[root]
        head[JOINED], head[JOINED_EDGE] = other, up[root]
        up[other], up[root] = up[root], -1


@kernel
def _put_in_order(nodes: IntMatrix, head: Ints, scratch: IntMatrix) -> None:
    """List the nodes below the top, parents first. A clade is known by the sum of its tips' random keys."""
    nothing = nodes.shape[1] - 1
    for child in range(3):
        scratch[STACK, child] = head[TOP + child]
    waiting, count = 3, 0
    while waiting:
        waiting -= 1
        node = scratch[STACK, waiting]
        if node != nothing:
            nodes[ORDER, count] = node
            count += 1
            scratch[STACK, waiting], scratch[STACK, waiting + 1] = scratch[NEW_LEFT, node], scratch[NEW_RIGHT, node]
            waiting += 2 * (scratch[NEW_LEFT, node] != nothing)
    head[N_ORDERED] = count
    for at in range(count - 1, -1, -1):
        node = nodes[ORDER, at]
        left, right = scratch[NEW_LEFT, node], scratch[NEW_RIGHT, node]
        if left != nothing:
            nodes[STALE, node] |= left != nodes[LEFT, node] or right != nodes[RIGHT, node]
            nodes[LEFT, node], nodes[RIGHT, node] = left, right
            nodes[CLADE, node] = nodes[CLADE, left] ^ nodes[CLADE, right]
