"""Proposals that change ages and branch rates together, so that each branch keeps its rate times time.

The data tell only that product, so a likelihood has nothing to recompute. `rates` holds any number of vectors of branch
rates in turn.
"""

from math import inf

from revlite.jit import Rng, Vector, kernel
from revlite.jit.scalar import exp, log, sqrt
from revlite.maths.steps import bactrian, between, pick
from revlite.phylo.proposals.surgery import (
    after_in_preorder,
    count_tips,
    is_free,
    older_child_age,
    remeasure,
    root_of,
    set_age,
    sibling_of,
    swap_places,
)
from revlite.phylo.tree import TreeArrays, is_sampled_ancestor, nth_child


@kernel
def scale_clade(rng: Rng, tree: TreeArrays, rates: Vector, with_root: bool, spread: float) -> float:
    """Scale the free ages of a clade that is picked at random. A larger clade takes a shorter step."""
    tips = count_tips(tree)
    top = tips + pick(rng, tips - 2 + with_root)
    count = sum_free_ages(tree, top, True)[0]
    if not count:
        return -inf
    return stretch(tree, top, True, spread * bactrian(rng) / sqrt(sqrt(count)), rates)


@kernel
def exchange_at_root(rng: Rng, tree: TreeArrays, rates: Vector) -> float:
    """Swap a grandchild of the root with its uncle, which moves the root into the next branch of the unrooted tree.

    The parent's age is drawn anew, and the two rates at the root keep their ratio. In the logarithms of the rates,
    that changes no volume.
    """
    root = root_of(tree)
    parent = nth_child(tree, root, pick(rng, 2))
    if not (is_free(tree, root) and is_free(tree, parent)):
        return -inf
    node, uncle = nth_child(tree, parent, pick(rng, 2)), sibling_of(tree, parent)
    stays, times = sibling_of(tree, node), tree.length
    above_parent, above_node, above_uncle, above_stays = times[parent], times[node], times[uncle], times[stays]
    old_gap = tree.age[root] - older_child_age(tree, parent)
    swap_places(tree, node, uncle)
    low = older_child_age(tree, parent)
    set_age(tree, parent, between(rng, low, tree.age[root]))
    remeasure(tree, node)
    if not min(times[parent], times[uncle], times[stays]) > 0:
        return -inf
    ln_hastings = log((tree.age[root] - low) / old_gap)
    for first in range(0, len(rates), root):
        rate = rates[first:]
        before, ratio = rate[parent] * rate[node] * rate[uncle] * rate[stays], rate[uncle] / rate[parent]
        rate[uncle] = (rate[parent] * above_parent + rate[uncle] * above_uncle) / times[uncle]
        rate[parent] = rate[node] * above_node / (times[parent] + ratio * times[node])
        rate[node] = ratio * rate[parent]
        rate[stays] *= above_stays / times[stays]
        ln_hastings += log(rate[parent] * rate[node] * rate[uncle] * rate[stays] / before)
    return ln_hastings


@kernel
def sum_free_ages(tree: TreeArrays, top: int, with_top: bool) -> tuple[int, float]:
    """How many there are in a clade, and their sum."""
    count, total, node = 0, 0.0, top
    while node >= 0:
        if (with_top or node != top) and is_free(tree, node):
            count += 1
            total += tree.age[node]
        node = after_in_preorder(tree, node, top)
    return count, total


@kernel
def stretch(tree: TreeArrays, top: int, with_top: bool, ln_factor: float, rates: Vector) -> float:
    """Scale the free ages of a clade and make up for it in the rates. The log Jacobian, or -inf if nodes cross."""
    factor, root, ln_jacobian, node = exp(ln_factor), root_of(tree), 0.0, top
    while node >= 0:
        if (with_top or node != top) and is_free(tree, node):
            tree.age[node] *= factor
            ln_jacobian += ln_factor
        if node != root and not is_sampled_ancestor(tree, node):
            before = tree.length[node]
            remeasure(tree, node)
            if not tree.length[node] > 0:
                return -inf
            for place in range(node, len(rates), root):
                rates[place] *= before / tree.length[node]
                ln_jacobian += log(before / tree.length[node])
        node = after_in_preorder(tree, node, top)
    return ln_jacobian
