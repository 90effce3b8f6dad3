"""What all tree distributions share: taxa, constraints, a starting tree, and for time trees a root age or origin."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any, TypeVar

import numpy as np

from revlite.errors import RevError
from revlite.graph.call import Call, value_of
from revlite.graph.law import Law
from revlite.graph.node import AnyNode, Node
from revlite.jit import Rng, kernel
from revlite.library.distributions.derived import with_d_and_r
from revlite.library.phylo.priors.calibrations import suit_calibrations
from revlite.library.phylo.priors.wandering import time_tree_proposals, wander
from revlite.library.phylo.types import TIME_TREE
from revlite.phylo.measures import is_binary
from revlite.phylo.priors.constraints import (
    Checklist,
    Constraints,
    Rule,
    checklist,
    first_broken_rule,
    keeps_constraints,
)
from revlite.phylo.priors.history import History, draw_time_tree
from revlite.phylo.priors.nesting import check_compatible
from revlite.phylo.priors.tips import LIVING_SHARE, TipAges, fit_tips, refuse_fossils, tip_ages
from revlite.phylo.proposals.surgery import root_of, set_age
from revlite.phylo.taxa import Clade, Taxon, as_living, match_taxa, repeated
from revlite.phylo.tree import Tree, TreeArrays

F = TypeVar("F", bound=Callable[..., Any])
Moves = list[tuple[str, dict[str, Any]]]


@dataclass(kw_only=True, eq=False)
class TreeLaw(Law[Tree]):
    """A subclass gives `unconstrained`, `simulate`, and `proposals` for when that gives no true sample."""

    taxa: Sequence[Taxon]
    rooted: bool = True
    constraints: Constraints = field(default_factory=Constraints)
    initial: Tree | None = None

    def __post_init__(self) -> None:
        if len(self.taxa) < (least := 2 if self.rooted else 3):
            raise RevError(f"This kind of tree needs at least {least} taxa, not {len(self.taxa)}.")
        if name := repeated([taxon.name for taxon in self.taxa]):
            raise RevError(f"The taxon '{name}' is given twice.")

    def unconstrained(self, x: Any) -> Call[float]:
        raise NotImplementedError

    def simulate(self, rng: Rng) -> Tree:
        raise NotImplementedError

    def simulates_exactly(self, tree: Tree) -> bool:
        """Whether a tree from `simulate` is sure to be a true sample, and not just valid."""
        raise NotImplementedError

    def proposals(self, x: AnyNode) -> list[Call[float]]:
        raise NotImplementedError

    def density(self, x: Any) -> Call[float]:
        tree = self.labelled(value_of(x))
        if isinstance(x, Node) and not x.random:  # the argument of dBDP or the like, which was never adopted
            x = tree = self.without_rounding(tree)
        if not self.constraints:
            return self.unconstrained(x)
        return Call(_if_kept, x, self._checklist(tree), self.unconstrained(x))

    def draw(self, rng: Rng) -> Tree:
        check_compatible(self.constraints.rules(self.taxa), self.rooted)
        tree = self.simulate(rng)
        return tree if self.simulates_exactly(tree) else wander(rng, self, tree, self.proposals)

    def start(self, rng: Rng) -> Tree:
        check_compatible(self.constraints.rules(self.taxa), self.rooted)
        return self.starting_tree(self.initial) if self.initial else self.simulate(rng)

    def adopt(self, x: AnyNode, value: Tree) -> Tree:
        return self.labelled(value)

    def without_rounding(self, tree: Tree) -> Tree:
        return tree

    def labelled(self, tree: Tree) -> Tree:
        """The tree with our taxa, which know their ages, in its own order."""
        places = match_taxa(tree.taxa, "the tree", self.taxa, "the distribution's taxa")
        if not is_binary(replace(tree, rooted=self.rooted)):
            raise RevError(
                f"This distribution is over {'rooted' if self.rooted else 'unrooted'} binary trees, but a node of the "
                "tree has another number of children. The method resolveMultifurcations makes a tree binary."
            )
        return replace(tree, taxa=tuple(self.taxa[place] for place in places), rooted=self.rooted)

    def starting_tree(self, given: Tree) -> Tree:
        tree = self.labelled(given)
        if self.constraints and (place := first_broken_rule(tree.arrays, self._checklist(tree))) >= 0:
            raise RevError(f"The initial tree breaks the constraint {self.constraints.rules(tree.taxa)[place].label}.")
        return tree

    def _checklist(self, tree: Tree) -> Checklist:
        return checklist(self.constraints.rules(tree.taxa), tree, self.constraints.outgroup is not None)


@dataclass(kw_only=True, eq=False)
class TimeTreeLaw(TreeLaw):
    """A subclass gives `ln_density` and `histories`. `root_age` is the root's age; `origin` only bounds it."""

    type = TIME_TREE
    root_age: AnyNode | None = None
    origin: AnyNode | None = None
    living: bool = False  # whether all tips are at 0
    with_ancestors: bool = False
    age_digits: int = 4  # the decimals to which a given fossil must be within its range

    def ln_density(self, x: Any, tips: TipAges) -> Call[float]:
        raise NotImplementedError

    def histories(self, rng: Rng, start: float) -> Callable[[], History]:
        raise NotImplementedError

    def unconstrained(self, x: Any) -> Call[float]:
        return self.ln_density(x, tip_ages(self.labelled(value_of(x)).taxa))

    def labelled(self, tree: Tree) -> Tree:
        if not tree.clock:
            raise RevError('This distribution is over time trees. Read the tree with treetype="clock".')
        tree = super().labelled(tree)
        return replace(tree, taxa=as_living(tree.taxa)) if self.living else tree

    def simulate(self, rng: Rng) -> Tree:
        taxa = as_living(self.taxa) if self.living else self.taxa
        rules = self.constraints.rules(taxa)
        tree = draw_time_tree(rng, taxa, self.histories(rng, self._top_age(rng, rules)), rules)
        return _with_root_at(tree, self.root_age.value) if self.root_age else tree

    def simulates_exactly(self, tree: Tree) -> bool:
        return not self.constraints and not any(0 < taxon.min_age < taxon.max_age for taxon in tree.taxa)

    def proposals(self, x: AnyNode) -> list[Call[float]]:
        return time_tree_proposals(x, self.root_age is None, self.origin.value if self.origin else 0.0)

    def _top_age(self, rng: Rng, rules: Sequence[Rule]) -> float:
        """The age to draw from. If that is too young but can be drawn again, the tree is one of density 0."""
        if not (start := self.root_age or self.origin):
            return inf
        needs = [(f"The clade {rule.label} is to have age", rule.age) for rule in rules if rule.age and not rule.is_all]
        if not self.living:
            needs += [(f"The fossil '{taxon}' has an age of at least", taxon.min_age) for taxon in self.taxa]
        elif any(taxon.min_age for taxon in self.taxa):
            typical = [start.law.draw(rng) for _ in range(8)] if is_free(start) else []
            refuse_fossils(self.taxa, max([start.value, *typical]))
        culprit, oldest = max(needs, key=lambda need: need[1], default=("", 0.0))
        if oldest < start.value < inf:
            return float(start.value)
        most = value_of(start.law.bounds[1]) if is_free(start) else inf if _is_formula(start) else start.value
        if oldest < most and start.value < inf:
            return 1.1 * oldest or 1.0
        what = f"the {'root age' if self.root_age else 'origin'}, {'at most ' * is_free(start)}{most:g}"
        if 0 < oldest < inf and start.value < inf:
            raise RevError(f"{culprit} {oldest:g}, which is not younger than {what}.")
        raise RevError(f"A tree cannot grow from {what}.")

    def starting_tree(self, given: Tree) -> Tree:
        tree = self._fitted(super().starting_tree(given))
        for taxon, age in zip(tree.taxa, tree.arrays.age, strict=False):
            if not taxon.min_age <= age <= taxon.max_age:
                raise RevError(
                    f"In the initial tree '{taxon}' has age {age:g}, "
                    f"outside its range from {taxon.min_age:g} to {taxon.max_age:g}."
                )
        if self.origin and not self.origin.random and tree.arrays.age[-1] > self.origin.value:
            raise RevError(f"The initial tree's root, at {tree.arrays.age[-1]:g}, is older than the origin.")
        return tree

    def adopt(self, x: AnyNode, value: Tree) -> Tree:
        tree = self._fitted(self.labelled(value))
        if self.root_age and self.root_age.is_stochastic:
            self.root_age.pinned = True
        return tree

    def without_rounding(self, tree: Tree) -> Tree:
        return fit_tips(tree, 10.0**-self.age_digits)

    def _fitted(self, tree: Tree) -> Tree:
        """Undo the rounding in a given tree, and make its root and the root age one number."""
        tree = self.without_rounding(tree)
        if not (root_age := self.root_age):
            return tree
        given = float(tree.arrays.age[-1])
        if root_age.is_stochastic and not root_age.clamped:
            root_age.put(given)
        elif abs(given - root_age.value) > LIVING_SHARE * given:
            raise RevError(f"The tree's root age is {given:g}, but its distribution fixes it at {root_age.value:g}.")
        return _with_root_at(tree, root_age.value)

    def suit_children(self, x: AnyNode, rng: Rng) -> None:
        def draw(clades: list[Clade]) -> Tree:
            plain = tuple(Clade(clade.taxa) for clade in clades)
            return replace(self, constraints=self.constraints + Constraints(plain)).start(rng)

        start = self.root_age or self.origin
        if not self.initial:
            suit_calibrations(rng, x, draw, start.value if start else inf, tied=self.root_age is not None)

    def follow(self, x: AnyNode) -> Call[Tree] | None:
        if not self.root_age:
            return None
        return Call(_moved_root, x, self.root_age, deepcopy(x.value.arrays), like=x.value)

    def automatic_moves(self, x: AnyNode) -> Moves:
        size = len(self.taxa)
        fossils = [taxon for taxon in self.taxa if taxon.min_age > 0 and not self.living]
        weights = {
            "mvNodeTimeSweep": size > 2,
            "mvNarrow": (size > 2) * size / 2,
            "mvFNPR": (size > 2) * size / 4,
            "mvSubtreeScale": (size > 3) * size / 8,
            "mvRootTimeScaleBactrian": 0 if self.root_age else 2,
            "mvCollapseExpandFossilBranch": len(fossils) * self.with_ancestors,
            "mvFossilTimeSlideUniform": sum(taxon.min_age < taxon.max_age for taxon in fossils),
        }
        moves: Moves = [(name, {"tree": x, "weight": float(weight)}) for name, weight in weights.items() if weight]
        tied = {"rootAge": self.root_age} if self.root_age and is_free(self.root_age) and size > 2 else {}
        return moves + [("mvTreeScale", {"tree": x, "weight": 2.0, **tied})] * (size > 2 or not self.root_age)


def with_tree_d_and_r(stems: str, arguments: str, clock: bool = True) -> Callable[[F], F]:
    """As `with_d_and_r`. The examples give `arguments` and three taxa."""
    x = f'readTrees(text="((a:1,b:1):1,c:2);", treetype="{"clock" if clock else "non-clock"}")[1]'
    taxa = 'taxa=[taxon("a"), taxon("b"), taxon("c")]'
    return with_d_and_r(stems, Tree, x=x, arguments=f"{arguments}, {taxa}".removeprefix(", "))


def is_free(node: AnyNode) -> bool:
    """Whether a node holds a draw that may be made again."""
    return node.is_stochastic and not node.clamped and not node.pinned


def _is_formula(node: AnyNode) -> bool:
    return node.random and not node.is_stochastic


def root_is_free(tree: AnyNode) -> bool:
    """Whether a stochastic time tree's root moves with the tree, and not with a `rootAge`."""
    return getattr(tree.law, "root_age", None) is None


def _with_root_at(tree: Tree, age: float) -> Tree:
    return tree.with_ages(np.append(tree.arrays.age[:-1], age))


@kernel
def _moved_root(tree: TreeArrays, age: float, moved: TreeArrays) -> TreeArrays:
    for node in range(len(tree.parent)):
        moved.parent[node], moved.first_child[node] = tree.parent[node], tree.first_child[node]
        moved.next_sibling[node] = tree.next_sibling[node]
        moved.length[node], moved.age[node] = tree.length[node], tree.age[node]
    set_age(moved, root_of(moved), age)
    return moved


@kernel
def _if_kept(tree: TreeArrays, checks: Checklist, ln_density: float) -> float:
    return ln_density if keeps_constraints(tree, checks) else -inf
