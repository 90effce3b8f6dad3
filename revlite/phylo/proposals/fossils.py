"""Proposals that move a fossil in time, or turn it into a sampled ancestor and back."""

from math import inf
from typing import NamedTuple

from revlite.jit import Ints, Rng, Vector, kernel
from revlite.jit.scalar import log
from revlite.maths.steps import between, pick, reflect, window
from revlite.phylo.proposals.surgery import set_age, sibling_of
from revlite.phylo.tree import TreeArrays, is_sampled_ancestor


class Fossils(NamedTuple):
    """Some tips, and the range of ages of each."""

    tips: Ints
    youngest: Vector
    oldest: Vector


@kernel
def collapse_or_expand(rng: Rng, tree: TreeArrays, tips: Ints, origin: float) -> float:
    """A fossil tip becomes an ancestor, or an ancestor's parent is drawn in the gap above it.

    Collapsing is certain and expanding has the density 1 / gap. An origin of 0 keeps the root where it is.
    """
    if len(tips) == 0:
        return -inf
    fossil = tips[pick(rng, len(tips))]
    joint, age = tree.parent[fossil], tree.age[fossil]
    limit = _limit_above(tree, joint, origin)
    if not tree.age[sibling_of(tree, fossil)] < age <= tree.age[joint] < limit:
        return -inf
    if is_sampled_ancestor(tree, fossil):
        set_age(tree, joint, between(rng, age, limit))
        return log(limit - age)
    set_age(tree, joint, age)
    return -log(limit - age)


@kernel
def slide_fossil(
    rng: Rng, tree: TreeArrays, fossils: Fossils, least: float, most: float, origin: float, width: float
) -> float:
    """Slide a fossil within a window, reflected at its range and its neighbours. An infinite window covers all that."""
    if len(fossils.tips) == 0:
        return -inf
    chosen = pick(rng, len(fossils.tips))
    fossil = fossils.tips[chosen]
    joint, ancestor = tree.parent[fossil], is_sampled_ancestor(tree, fossil)
    low = max(least, fossils.youngest[chosen], tree.age[sibling_of(tree, fossil)] if ancestor else 0.0)
    high = min(most, fossils.oldest[chosen], _limit_above(tree, joint, origin) if ancestor else tree.age[joint])
    if not low <= tree.age[fossil] <= high:
        return -inf
    age = between(rng, low, high) if width == inf else reflect(tree.age[fossil] + window(rng, width), low, high)
    if not low < age < high:
        return -inf
    set_age(tree, fossil, age)
    if ancestor:
        set_age(tree, joint, age)
    return 0.0


@kernel(inline=True)
def _limit_above(tree: TreeArrays, node: int, origin: float) -> float:
    parent = tree.parent[node]
    return float(tree.age[parent]) if parent >= 0 else origin
