"""Proposals that change the ages of a time tree's free nodes, and leave its topology."""

from math import inf

from revlite.jit import Rng, Vector, kernel
from revlite.jit.scalar import divide, exp, log
from revlite.maths.steps import bactrian, beta_step, between, reflect, window
from revlite.phylo.proposals.surgery import (
    after_in_preorder,
    is_free,
    older_child_age,
    pick_free,
    remeasure,
    root_of,
    set_age,
)
from revlite.phylo.tree import TreeArrays, is_sampled_ancestor


@kernel
def slide_node(rng: Rng, tree: TreeArrays) -> float:
    """Draw a node's age uniformly between its older child and its parent."""
    node = pick_free(rng, tree)
    if node < 0:
        return -inf
    return _place(tree, node, between(rng, older_child_age(tree, node), tree.age[tree.parent[node]]), 0.0)


@kernel
def slide_node_beta(rng: Rng, tree: TreeArrays, concentration: float, offset: float) -> float:
    node = pick_free(rng, tree)
    return _beta_slide(rng, tree, node, concentration, offset) if node >= 0 else -inf


@kernel
def scale_node(rng: Rng, tree: TreeArrays, width: float) -> float:
    """Scale a node's height above its older child."""
    node = pick_free(rng, tree)
    return _scale_height(tree, node, window(rng, width)) if node >= 0 else -inf


@kernel
def shift_age_and_rates(rng: Rng, tree: TreeArrays, rates: Vector, concentration: float) -> float:
    """Slide a node, and change the rates of its three branches so that they keep their rate times time.

    `rates` holds one or more vectors of branch rates in turn.
    The Jacobian is triangular: each rate adds the factor that it changes by.
    """
    node = pick_free(rng, tree)
    if node < 0:
        return -inf
    left = tree.first_child[node]
    right = tree.next_sibling[left]
    above, below_left, below_right = tree.length[node], tree.length[left], tree.length[right]
    ln_ratio = _beta_slide(rng, tree, node, concentration, 1.0)
    if not ln_ratio > -inf:
        return -inf
    branches, jacobian = root_of(tree), 1.0
    for branch, old_length in ((node, above), (left, below_left), (right, below_right)):
        factor = old_length / tree.length[branch]
        jacobian *= factor
        for place in range(branch, len(rates), branches):
            rates[place] *= factor
    return ln_ratio + len(rates) // branches * log(jacobian)


@kernel
def slide_root(rng: Rng, tree: TreeArrays, origin: float) -> float:
    """Draw the root's age uniformly between its older child and the origin."""
    root = root_of(tree)
    if not is_free(tree, root) or tree.age[root] > origin:  # from above the origin there is no way back
        return -inf
    return _place(tree, root, between(rng, older_child_age(tree, root), origin), 0.0)


@kernel
def nudge_root(rng: Rng, tree: TreeArrays, width: float) -> float:
    """Slide the root within a window, reflected at its older child."""
    root = root_of(tree)
    if not is_free(tree, root):
        return -inf
    return _place(tree, root, reflect(tree.age[root] + window(rng, width), older_child_age(tree, root), inf), 0.0)


@kernel
def scale_root(rng: Rng, tree: TreeArrays, spread: float) -> float:
    """Scale the root's height above its older child."""
    root = root_of(tree)
    return _scale_height(tree, root, spread * bactrian(rng)) if is_free(tree, root) else -inf


@kernel
def scale_subtree(rng: Rng, tree: TreeArrays) -> float:
    node = pick_free(rng, tree)
    return redraw_subtree(rng, tree, node, tree.age[tree.parent[node]]) if node >= 0 else -inf


@kernel
def redraw_subtree(rng: Rng, tree: TreeArrays, top: int, old_limit: float) -> float:
    """Draw the age of the free node `top` between its oldest tip and its parent, and scale its subtree along.

    The way back draws below `old_limit`. The other m - 1 free ages give the Jacobian.
    """
    low, limit = _oldest_tip_age(tree, top), tree.age[tree.parent[top]]
    if not low < limit:
        return -inf
    factor = divide(between(rng, low, limit), tree.age[top])
    count = _scale_free_ages(tree, top, factor, True)
    if count < 0 or not tree.length[top] > 0:
        return -inf
    return (count - 1) * log(factor) + log(divide(limit - low, old_limit - low))


@kernel
def scale_tree(rng: Rng, tree: TreeArrays, root_age: Vector, with_root: bool, width: float) -> float:
    """`root_age` is empty, or holds a variable that is scaled along."""
    ln_factor = window(rng, width)
    for place in range(len(root_age)):
        root_age[place] *= exp(ln_factor)
    return len(root_age) * ln_factor + scale_ages(tree, exp(ln_factor), with_root)


@kernel
def scale_ages(tree: TreeArrays, factor: float, with_root: bool) -> float:
    """Multiply all free ages by `factor`, and return the log Jacobian.

    Without `with_root` the root stays, and may end up below a child: its age variable may be about to move it.
    """
    count = _scale_free_ages(tree, root_of(tree), factor, with_root)
    return count * log(factor) if count >= 0 else -inf


@kernel
def _scale_free_ages(tree: TreeArrays, top: int, factor: float, with_top: bool) -> int:
    """The number of ages that were scaled, or -1 if two nodes passed each other."""
    count = 0
    node = top
    while node >= 0:
        if (with_top or node != top) and is_free(tree, node):
            tree.age[node] *= factor
            count += 1
        if tree.parent[node] >= 0 and not is_sampled_ancestor(tree, node):
            remeasure(tree, node)
            if not tree.length[node] > 0 and (with_top or tree.parent[node] != top):
                return -1
        node = after_in_preorder(tree, node, top)
    return count


@kernel
def _oldest_tip_age(tree: TreeArrays, top: int) -> float:
    oldest = 0.0
    node = top
    while node >= 0:
        if tree.first_child[node] < 0:
            oldest = max(oldest, tree.age[node])
        node = after_in_preorder(tree, node, top)
    return oldest


@kernel
def _beta_slide(rng: Rng, tree: TreeArrays, node: int, concentration: float, offset: float) -> float:
    low = older_child_age(tree, node)
    gap = tree.age[tree.parent[node]] - low
    if not gap > 0:
        return -inf
    share, ln_ratio = beta_step(rng, (tree.age[node] - low) / gap, concentration, offset)
    return _place(tree, node, low + share * gap, ln_ratio)


@kernel
def _scale_height(tree: TreeArrays, node: int, ln_factor: float) -> float:
    low = older_child_age(tree, node)
    return _place(tree, node, low + (tree.age[node] - low) * exp(ln_factor), ln_factor)


@kernel
def _place(tree: TreeArrays, node: int, age: float, ln_ratio: float) -> float:
    """Move `node` to `age` and pass on `ln_ratio`, unless the node would touch or pass a neighbour."""
    parent = tree.parent[node]
    if not older_child_age(tree, node) < age < (tree.age[parent] if parent >= 0 else inf):
        return -inf
    set_age(tree, node, age)
    return ln_ratio
