"""Pruning and regrafting, guided by parsimony (after Zhang, Huelsenbeck and Ronquist 2020)."""

from math import inf
from typing import NamedTuple

from revlite.jit import Cube, Rng, Vector, kernel
from revlite.jit.scalar import exp, lgamma, log
from revlite.maths.steps import bactrian, between, pick, pick_weighted
from revlite.phylo.parsimony import changes, join
from revlite.phylo.proposals.hung import Hung, as_shares, hang, list_nodes, put_back
from revlite.phylo.proposals.surgery import count_tips
from revlite.phylo.tree import TreeArrays

# What one more change costs in log probability. Each try draws it, as parsimony suits some data better than others.
LEAST_TRUST, MOST_TRUST = 0.2, 1.5
EVIDENCE = 0.5  # how much a change says about the place of a joint along a branch


class Guide(NamedTuple):
    """`sets` has one for all that is below each node, then one for all that is above it, and then a spare one."""

    hung: Hung
    sets: Cube
    weights: Vector


@kernel
def regraft_by_parsimony(rng: Rng, tree: TreeArrays, lengths: Vector, total: Vector, guide: Guide) -> float:
    """Both directions weigh the branches of the same pruned tree, each less the one that it starts from.

    The step is first accepted or rejected as if those weights were the posterior, so hopeless ones cost no likelihood
    (delayed acceptance: Christen and Fox 2005). The Hastings ratio then takes the weights out again.
    """
    hung, weights, anchor = guide.hung, guide.weights, pick(rng, count_tips(tree))
    hang(tree, lengths, total, anchor, hung)
    list_nodes(hung, anchor)
    moved = hung.order[2 + pick(rng, len(hung.up) - 2)]
    joint = hung.up[moved]
    origin = hung.down[joint, 0] + hung.down[joint, 1] - moved
    _send_up(guide, len(hung.up), moved)
    hung.up[origin], hung.up[joint] = hung.up[joint], -1
    trust = exp(between(rng, log(LEAST_TRUST), log(MOST_TRUST)))
    _weigh_places(guide, list_nodes(hung, anchor), moved, trust)
    stay, weights[origin], others = weights[origin], 0.0, 0.0
    for weight in weights:
        others += weight
    if not others > 0:
        return -inf
    target = pick_weighted(rng, weights)
    leave, weights[target], back = weights[target], 0.0, stay
    for weight in weights:
        back += weight
    if rng.random() * back > others:
        return -inf
    ln_hastings = log(stay / leave) + _fit_lengths(rng, guide, moved, origin, target)
    hung.up[joint], hung.up[target] = hung.up[target], joint
    return ln_hastings + put_back(hung, tree, lengths, total)


@kernel
def _send_up(guide: Guide, count: int, top: int) -> None:
    """Work out the sets below the nodes of the subtree of `top`, among the first `count` in order."""
    hung, is_within = guide.hung, guide.weights
    is_within[hung.order[0]] = 0
    for at in range(1, count):
        node = hung.order[at]
        is_within[node] = node == top or is_within[hung.up[node]] != 0
    for at in range(count - 1, 0, -1):
        node = hung.order[at]
        if is_within[node] and hung.down[node, 0] >= 0:
            join(guide.sets, hung.down[node, 0], hung.down[node, 1], node)


@kernel
def _weigh_places(guide: Guide, count: int, moved: int, trust: float) -> None:
    """A weight for the branch above each node, by the changes that it takes to attach `moved` there."""
    hung, sets, weights = guide
    above, spare, fewest = len(weights), 2 * len(weights), inf
    _send_up(guide, count, hung.order[1])
    for node in range(len(weights)):
        weights[node] = inf
    join(sets, hung.order[0], hung.order[0], above + hung.order[1])
    for at in range(1, count):
        node = hung.order[at]
        up = hung.up[node]
        if at > 1:
            join(sets, above + up, hung.down[up, 0] + hung.down[up, 1] - node, above + node)
        join(sets, node, above + node, spare)
        weights[node] = changes(sets, spare, moved)
        fewest = min(fewest, weights[node])
    for node in range(len(weights)):
        weights[node] = exp(-min(trust * (weights[node] - fewest), 300.0)) if weights[node] < inf else 0.0


@kernel
def _counts(guide: Guide, moved: int, place: int) -> tuple[float, float, float, float]:
    """The changes below and above a joint in the branch of `place`, on its stem, and on that branch without it."""
    sets, above, spare = guide.sets, len(guide.weights) + place, 2 * len(guide.weights)
    join(sets, above, moved, spare)
    low = changes(sets, spare, place)
    join(sets, place, moved, spare)
    high = changes(sets, spare, above)
    join(sets, place, above, spare)
    return low, high, changes(sets, spare, moved), changes(sets, place, above)


@kernel
def _fit_lengths(rng: Rng, guide: Guide, moved: int, origin: int, target: int) -> float:
    """Scale each branch as its number of changes, plus 1, is scaled. Returns the log Hastings ratio.

    Between neighbouring branches the inner one goes along. Otherwise two are merged and another is cut in two.
    """
    up, length = guide.hung.up, guide.hung.length
    joint = up[moved]
    old_low, old_high, old_stem, merged = _counts(guide, moved, origin)
    new_low, new_high, new_stem, uncut = _counts(guide, moved, target)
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


@kernel
def step_length(rng: Rng, lengths: Vector, total: Vector, spread: float) -> float:
    """A step of one length's cube root, whose posterior is nearly normal and about as wide for any branch."""
    for branch in range(len(lengths) * len(total)):
        lengths[branch] *= total[0]
    branch = pick(rng, len(lengths))
    old = lengths[branch] ** (1 / 3)
    new = abs(old + spread * bactrian(rng))
    lengths[branch] = new**3
    return 2 * log(new / old) + as_shares(lengths, total) if old > 0 else 0.0


@kernel
def step_own_length(rng: Rng, tree: TreeArrays, spread: float) -> float:
    return step_length(rng, tree.length[:-1], tree.length[:0], spread)
