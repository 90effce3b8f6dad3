"""Flat priors: on time trees of a given height, and on topologies."""

from collections.abc import Sequence
from math import fsum, inf

import numpy as np

from revlite.jit import Rng, kernel
from revlite.jit.scalar import log
from revlite.maths.steps import pick
from revlite.phylo.priors.constraints import Rule, Tips, checklist, first_broken_rule
from revlite.phylo.priors.history import DIRECT_TRIES, History
from revlite.phylo.priors.nesting import Nesting, choose_clades, nest, unbuildable
from revlite.phylo.priors.tips import TipAges, is_dated
from revlite.phylo.taxa import Taxon
from revlite.phylo.tree import Tree, TreeArrays


@kernel
def ln_uniform_time_tree(tree: TreeArrays, tips: TipAges, root_age: float, ln_orders: float) -> float:
    """`ln_orders` is ln (n - 2)!."""
    if tree.age[-1] != root_age or not is_dated(tree, tips, False):
        return -inf
    free = len(tips.youngest) - 2
    return ln_orders - free * log(root_age) if free else 0.0


def uniform_history(rng: Rng, n_tips: int, root_age: float) -> History:
    return History(np.zeros(n_tips), np.append(np.sort(1 - rng.random(n_tips - 2)), 1.0) * root_age, root_age)


def ln_count_topologies(n_tips: int, rooted: bool) -> float:
    """ln (2n - 3)!! if rooted, else ln (2n - 5)!!."""
    return fsum(map(log, range(3, 2 * (n_tips + rooted) - 4, 2)))


def draw_topology(rng: Rng, taxa: Sequence[Taxon], rules: Sequence[Rule], rooted: bool, with_outgroup: bool) -> Tree:
    """Each topology that keeps the rules is equally likely. With an outgroup, the first rule is that."""
    n_tips, broken = len(taxa), None
    everything = frozenset(range(n_tips))
    outgroup = rules[0].options[0] if with_outgroup else None
    for _ in range(DIRECT_TRIES):
        clades = choose_clades(rng, rules, n_tips) + ([everything - outgroup] if outgroup else [])
        # An unrooted tree is a rooted one on all tips but one, which hangs from its root.
        anchor = None if rooted else min(outgroup or everything.difference(*clades) or everything)
        if anchor is not None:
            clades = [everything - tips if anchor in tips else tips for tips in [*clades, frozenset([anchor])]]
        if not (nesting := nest(clades, n_tips)):
            continue
        parent, crowns = _resolve(rng, nesting)
        if anchor is not None:
            top = crowns[everything - {anchor}]
            parent[anchor], parent[top] = top, -1
            _hang_from(parent, crowns[everything - outgroup] if outgroup else top)
        tree = Tree.from_parents(taxa, _renumbered(parent, n_tips), rooted=rooted)
        if not rules or (place := first_broken_rule(tree.arrays, checklist(rules, tree, with_outgroup))) < 0:
            return tree
        broken = rules[place]
    raise unbuildable(broken)


def _resolve(rng: Rng, nesting: Nesting) -> tuple[list[int], dict[Tips, int]]:
    """Join each group's members by adding one after another to any branch. Gives parents, and each group's node."""
    parent = [-1] * len(nesting.home)
    members: list[list[int]] = [[] for _ in nesting.groups]
    for tip, group in enumerate(nesting.home):
        members[group].append(tip)
    crowns = {}
    for group in reversed(range(len(members))):
        crown, *others = members[group]
        branches = [crown]
        for member in others:
            below, joint = branches[pick(rng, len(branches))], len(parent)
            parent.append(parent[below])
            parent[below] = parent[member] = joint
            branches += [member, joint]
            crown = joint if below == crown else crown
        crowns[nesting.groups[group]] = crown
        if group:
            members[nesting.outer[group]].append(crown)
    return parent, crowns


def _hang_from(parent: list[int], node: int) -> None:
    """Make `node` the root."""
    below = -1
    while node >= 0:
        above, parent[node] = parent[node], below
        below, node = node, above


def _renumbered(parent: list[int], n_tips: int) -> list[int]:
    """The parents of the nodes that have tips below them, with each inner node numbered after its children."""
    children: dict[int, list[int]] = {}
    for node, above in enumerate(parent):
        children.setdefault(above, []).append(node)
    downwards = [node for node in children[-1] if node in children]
    for node in downwards:
        downwards += [child for child in children[node] if child >= n_tips]
    order = [*range(n_tips), *reversed(downwards)]
    number = {node: place for place, node in enumerate(order)} | {-1: -1}
    return [number[parent[node]] for node in order]
