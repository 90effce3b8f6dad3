"""Builds a time tree from the ages of its nodes.

Under all our priors, given those ages, any two lineages are equally likely to be the next to join.
"""

from bisect import bisect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from revlite.errors import RevError
from revlite.jit import Rng, Vector
from revlite.maths.steps import pick
from revlite.phylo.clades import tip_sets
from revlite.phylo.priors.constraints import Rule, checklist, first_broken_rule
from revlite.phylo.priors.nesting import Nesting, choose_clades, nest, unbuildable
from revlite.phylo.taxa import Taxon
from revlite.phylo.tree import Tree

REJECTION_BUDGET = 10_000  # tips drawn in search of a true sample that keeps the constraints
DIRECT_TRIES = 200  # only negative and optional constraints can need a second


@dataclass(frozen=True)
class History:
    """The ages of the tips, and of the inner nodes in ascending order. No node may be older than `limit`."""

    tips: Vector
    joins: Vector
    limit: float
    ancestors: dict[int, int] = field(default_factory=dict)  # place in `joins` -> the fossil that holds that node


def draw_time_tree(rng: Rng, taxa: Sequence[Taxon], history: Callable[[], History], rules: Sequence[Rule]) -> Tree:
    """A true sample, unless trees seldom keep the rules by chance: then a tree that is built to keep them."""
    n_tips = len(taxa)
    free = Nesting([frozenset(range(n_tips))], [-1], [0] * n_tips)
    tree = _assemble(rng, taxa, first := history(), free)
    if not rules:
        return tree
    checks = checklist(rules, tree)
    for _ in range(_tries_for_true_sample(taxa, rules, nest(choose_clades(rng, rules, n_tips), n_tips))):
        if first_broken_rule(tree.arrays, checks) < 0:
            return tree
        tree = _assemble(rng, taxa, history(), free)
    broken = None
    for _ in range(DIRECT_TRIES):
        if nesting := nest(choose_clades(rng, rules, n_tips), n_tips):
            tree = _assemble(rng, taxa, _make_room(rng, first, nesting), nesting)
            if (place := first_broken_rule(tree.arrays, checks)) < 0:
                return _pin_ages(rng, tree, rules, first.limit)
            broken = rules[place]
    raise unbuildable(broken)


def _tries_for_true_sample(taxa: Sequence[Taxon], rules: Sequence[Rule], nesting: Nesting | None) -> int:
    approximate = any(0 < taxon.min_age < taxon.max_age for taxon in taxa) or any(rule.age for rule in rules)
    chance, most = nesting.chance() if nesting and not approximate else 0.0, REJECTION_BUDGET // len(taxa)
    return min(most, int(20 / chance)) if chance * most > 3 else 0


def earliest_joins(tips: Vector, nesting: Nesting) -> Vector:
    """For each i, the age beyond which i + 1 joins are possible."""
    ready: list[list[float]] = [[] for _ in nesting.groups]
    for group, age in zip(nesting.home, tips.tolist(), strict=True):
        ready[group].append(age)
    for group in range(len(ready) - 1, 0, -1):
        ready[nesting.outer[group]].append(max(ready[group]))
    return np.sort([age for ages in ready for age in sorted(ages)[1:]])


def spread_joins(rng: Rng, joins: Vector, earliest: Vector, top: float) -> Vector:
    """Draw anew, below `top`, each join that comes before it is possible."""
    later = np.maximum(earliest + rng.random(len(joins)) * (top - earliest), np.nextafter(earliest, np.inf))
    return np.sort(np.where(joins > earliest, joins, later))


def _make_room(rng: Rng, history: History, nesting: Nesting) -> History:
    """The same history without ancestors, and with every join late enough for the constraints."""
    top = history.limit if len(history.joins) - 1 in history.ancestors else history.joins[-1]
    joins = history.joins.copy()
    joins[list(history.ancestors)] = 0.0
    return History(history.tips, spread_joins(rng, joins, earliest_joins(history.tips, nesting), top), history.limit)


def _assemble(rng: Rng, taxa: Sequence[Taxon], history: History, nesting: Nesting) -> Tree:
    """Go back in time, and at each age join two lineages of one group."""
    n_tips = len(taxa)
    ages = history.tips.tolist() + history.joins.tolist()
    parent = [-1] * len(ages)
    held = set(history.ancestors.values())
    waiting = [(tip, nesting.home[tip]) for tip in sorted(range(n_tips), key=lambda tip: -ages[tip]) if tip not in held]
    pools: list[list[int]] = [[] for _ in nesting.groups]
    members = nesting.count_members()
    for node in range(n_tips, len(ages)):
        while waiting and ages[waiting[-1][0]] < ages[node]:
            lineage, group = waiting.pop()
            pools[group].append(lineage)
        if (fossil := history.ancestors.get(node - n_tips)) is not None:
            parent[fossil] = parent[_take(rng, pools[0])] = node
            waiting.append((node, 0))  # another ancestor of the same age must sit on another lineage
            continue
        pairs = list(accumulate(len(pool) * (len(pool) - 1) for pool in pools))
        group = bisect(pairs, pick(rng, pairs[-1]))
        parent[_take(rng, pools[group])] = parent[_take(rng, pools[group])] = node
        members[group] -= 1
        pools[nesting.outer[group] if group and members[group] == 1 else group].append(node)
    return Tree.from_parents(taxa, parent, age=ages)


def _take(rng: Rng, pool: list[int]) -> int:
    return pool.pop(pick(rng, len(pool)))


def _pin_ages(rng: Rng, tree: Tree, rules: Sequence[Rule], limit: float) -> Tree:
    """Put each clade that states an age there."""
    dated = [rule for rule in rules if rule.age and len(rule.options) == 1 and not rule.negative]
    if not dated:
        return tree
    nodes = {tips: node for node, tips in enumerate(tip_sets(tree, range(tree.n_tips)))}
    allowed = {nodes[sum(1 << tip for tip in rule.options[0])]: np.array([rule.age]) for rule in dated}
    if (moved := move_ages(rng, tree, allowed, limit)) is None:
        stated = ", ".join(f"{rule.label} at {rule.age:g}" for rule in dated)
        raise RevError(f"No tree has its clades at these ages, as one would hold something older: {stated}.")
    return moved


def move_ages(rng: Rng, tree: Tree, allowed: Mapping[int, Vector], limit: float) -> Tree | None:
    """Give some inner nodes one of their `allowed` ages, which ascend, and move others that are in the way.

    None if no choice keeps each node above its children.
    """
    inner = [node for node in tree.postorder() if node >= tree.n_tips]
    ages = tree.arrays.age.copy()
    least, sizes, choices = ages.copy(), [1] * tree.n_nodes, {}
    for node in inner:
        left, right = tree.children(node)
        least[node], sizes[node] = max(least[left], least[right]), sizes[left] + sizes[right]
        if node in allowed:
            choices[node] = allowed[node][allowed[node] > least[node]]
            if not len(choices[node]):
                return None
            least[node] = choices[node][0]
    for node in reversed(inner):
        ceiling = ages[tree.arrays.parent[node]] if node < tree.root else min(limit, 2 * max(least[node], ages[node]))
        if node in choices:
            ages[node] = choices[node][pick(rng, max(1, int(np.searchsorted(choices[node], ceiling))))]
        elif not least[node] < ages[node] <= ceiling:
            ages[node] = least[node] + (ceiling - least[node]) * rng.random() ** (1 / (sizes[node] - 1))
    return tree.with_ages(ages)
