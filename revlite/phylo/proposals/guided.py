"""Pruning and regrafting in a tree without a clock, guided by parsimony."""

from math import inf

from revlite.jit import Rng, Vector, kernel
from revlite.jit.scalar import lgamma, log
from revlite.maths.steps import pick
from revlite.phylo.proposals.hung import graft, hang, list_nodes, put_back, sibling_in
from revlite.phylo.proposals.places import Guide, changes_around, choose_place, prune
from revlite.phylo.proposals.surgery import count_tips
from revlite.phylo.tree import TreeArrays

EVIDENCE = 0.5  # how much a change says about the place of a joint along a branch


@kernel
def regraft_by_parsimony(rng: Rng, tree: TreeArrays, lengths: Vector, total: Vector, guide: Guide) -> float:
    """The branch to a rooted tree's handle is no place."""
    hung, anchor, handle = guide.hung, pick(rng, count_tips(tree)), len(tree.parent)
    hang(tree, lengths, total, anchor, hung)
    list_nodes(hung, anchor)
    moved = hung.order[2 + pick(rng, len(hung.up) - 2)]
    origin = sibling_in(hung, moved)
    prune(guide, anchor, moved)
    for place in range(len(hung.up)):
        guide.weights[place] = guide.cost[place] < inf and place != handle
    target, ln_hastings = choose_place(rng, guide, origin)
    if target < 0:
        return -inf
    ln_hastings += _fit_lengths(rng, guide, moved, origin, target)
    graft(hung, moved, target)
    return ln_hastings + put_back(hung, tree, lengths, total)


@kernel
def _fit_lengths(rng: Rng, guide: Guide, moved: int, origin: int, target: int) -> float:
    """Scale each branch as its number of changes, plus 1, is scaled. Returns the log Hastings ratio.

    Between neighbouring branches the inner one goes along. Otherwise two are merged and another is cut in two.
    """
    up, length = guide.hung.up, guide.hung.length
    joint = up[moved]
    old_low, old_high, old_stem, merged = changes_around(guide, moved, origin)
    new_low, new_high, new_stem, uncut = changes_around(guide, moved, target)
    low, high, other = length[origin], length[joint], length[target]
    jacobian = (new_stem + 1) / (old_stem + 1)
    length[moved] *= jacobian
    was_low, is_low = up[target] == origin, up[origin] == target
    if was_low or is_low or up[origin] == up[target]:
        factor = ((new_low if is_low else new_high) + 1) / ((old_low if was_low else old_high) + 1)
        inner, length[origin] = (low * factor, high) if was_low else (high * factor, low)
        length[target], length[joint] = (inner, other) if is_low else (other, inner)
        return log(jacobian * factor)
    shrink, stretch = (merged + 1) / (old_low + old_high + 2), (new_low + new_high + 2) / (uncut + 1)
    first, second = rng.standard_gamma(1 + EVIDENCE * new_low), rng.standard_gamma(1 + EVIDENCE * new_high)
    length[origin] = shrink * (low + high)
    length[target], length[joint] = (
        stretch * other * first / (first + second),
        stretch * other * second / (first + second),
    )
    cuts = _ln_cut(low, high, old_low, old_high) - _ln_cut(length[target], length[joint], new_low, new_high)
    return log(jacobian * shrink * stretch) + cuts


@kernel
def _ln_cut(low: float, high: float, low_changes: float, high_changes: float) -> float:
    """The log density of cutting a branch into these two, by a beta distribution."""
    a, b = EVIDENCE * low_changes, EVIDENCE * high_changes
    ln_beta = lgamma(a + 1) + lgamma(b + 1) - lgamma(a + b + 2)
    return a * log(low) + b * log(high) - (a + b + 1) * log(low + high) - ln_beta
