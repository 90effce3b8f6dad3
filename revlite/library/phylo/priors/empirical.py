"""A prior that is a sample of trees, and the move among them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from revlite.engine.proposal import ACCEPT, Changed
from revlite.errors import RevError
from revlite.graph.annotations import Bool
from revlite.graph.call import RNG, Call, value_of
from revlite.graph.law import Law
from revlite.graph.node import AnyNode
from revlite.jit import Rng
from revlite.language.declare import distribution
from revlite.language.signature import Stochastic
from revlite.library.moves.declare import move
from revlite.library.phylo.examples import TRACE
from revlite.library.phylo.priors.laws import Moves
from revlite.library.phylo.types import BRANCH_LENGTH_TREE, TIME_TREE, Burnin
from revlite.phylo.measures import branch_score, symmetric_difference
from revlite.phylo.priors.empirical import TreeSample, jump, ln_member, tree_in, tree_sample
from revlite.phylo.taxa import match_taxa
from revlite.phylo.traces.trace import TreeTrace
from revlite.phylo.tree import Tree

STRANGER = "The tree is not one of the trace's trees."


@dataclass(eq=False)
class EmpiricalTree(Law[Tree]):
    trace: TreeTrace

    def __post_init__(self) -> None:
        self.type = TIME_TREE if self.trace.clock else BRANCH_LENGTH_TREE
        self.first = self.trace.tree(self.trace.burnin)

    @cached_property
    def sample(self) -> TreeSample:
        return tree_sample(self.first, map(self.trace.tree, range(self.trace.burnin, self.trace.size)))

    def density(self, x: Any) -> Call[float]:
        if value_of(x).n_nodes != self.first.n_nodes:
            raise RevError(STRANGER)
        return Call(ln_member, x, self.sample)

    def draw(self, rng: Rng) -> Tree:
        return self._tree(int(rng.integers(len(self.sample.parent))))

    def adopt(self, x: AnyNode, value: Tree) -> Tree:
        match_taxa(value.taxa, "the tree", self.first.taxa, "the trace")
        length = value.arrays.length.sum()
        for tree in map(self._tree, np.flatnonzero(np.isclose(self.sample.length.sum(axis=1), length)).tolist()):
            if branch_score(tree, value) <= 1e-5 * length and not symmetric_difference(tree, value):
                return tree
        raise RevError(STRANGER)

    def _tree(self, row: int) -> Tree:
        return self.first.with_arrays(tree_in(self.sample, row))

    def automatic_moves(self, x: AnyNode) -> Moves:
        return [("mvEmpiricalTree", {"tree": x})]


@distribution("dnEmpiricalTree", example=TRACE + "tree ~ dnEmpiricalTree(trace); tree")
def empirical_tree(trace: TreeTrace, burnin: Burnin | None = None) -> Law[Tree]:
    """Each tree of the trace after its burn-in is equally likely. This carries one analysis's doubt into the next.

    `burnin` replaces that of the trace.
    """
    return EmpiricalTree(trace if burnin is None else trace.with_burnin(burnin))


@move("mvEmpiricalTree", example=TRACE + "tree ~ dnEmpiricalTree(trace); moves = [mvEmpiricalTree(tree)]")
def empirical_tree_move(tree: Stochastic[Tree], metropolisHastings: Bool = True) -> Call[float]:
    """Proposes any tree of a `dnEmpiricalTree`.

    Without `metropolisHastings` it is always accepted, so that the data do not change the trees' weights.
    """
    if not isinstance(law := tree.law, EmpiricalTree):
        raise RevError(f"mvEmpiricalTree needs a tree from dnEmpiricalTree, and '{tree}' is not one.")
    return Call(jump, RNG, Changed(tree), law.sample, 0.0 if metropolisHastings else ACCEPT)
