"""Flat priors on trees."""

from collections.abc import Callable
from dataclasses import dataclass
from math import lgamma
from typing import Annotated, Any

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import Bool, RealPos, String
from revlite.graph.call import Call, Copy
from revlite.graph.law import Law
from revlite.graph.node import AnyNode, Node
from revlite.jit import Rng, Vector, kernel
from revlite.language.declare import distribution
from revlite.language.signature import Also
from revlite.library.phylo.examples import TAXA
from revlite.library.phylo.priors.laws import Moves, TimeTreeLaw, TreeLaw, with_tree_d_and_r
from revlite.library.phylo.priors.wandering import topology_proposals
from revlite.library.phylo.types import BRANCH_LENGTH_TREE, as_taxa
from revlite.phylo.editing import unroot
from revlite.phylo.measures import branch_lengths
from revlite.phylo.priors.constraints import Constraints
from revlite.phylo.priors.history import History
from revlite.phylo.priors.tips import TipAges
from revlite.phylo.priors.uniform import draw_topology, ln_count_topologies, ln_uniform_time_tree, uniform_history
from revlite.phylo.taxa import Clade, Taxon
from revlite.phylo.tree import Tree


class UniformTimeTree(TimeTreeLaw):
    def ln_density(self, x: Any, tips: TipAges) -> Call[float]:
        return Call(ln_uniform_time_tree, x, tips, self.root_age, lgamma(len(self.taxa) - 1))

    def histories(self, rng: Rng, start: float) -> Callable[[], History]:
        return lambda: uniform_history(rng, len(self.taxa), start)


@with_tree_d_and_r("UniformTimeTree", "rootAge=2")
@distribution("dnUniformTimeTree", example=TAXA + "tree ~ dnUniformTimeTree(10, taxa); tree")
def uniform_time_tree(rootAge: Node[RealPos], taxa: list[Taxon]) -> Law[Tree]:
    """A tree of living taxa whose inner nodes have uniform ages below the root. All rankings are equally likely."""
    return UniformTimeTree(taxa=taxa, root_age=rootAge, living=True)


@dataclass(kw_only=True, eq=False)
class UniformTopology(TreeLaw):
    type = BRANCH_LENGTH_TREE
    lengths: Law[float] | None = None

    def unconstrained(self, x: Any) -> Call[float]:
        ln_chance = -ln_count_topologies(len(self.taxa), self.rooted)
        if not self.lengths:
            return Copy(ln_chance)
        lengths: Call[Vector] = Call(branch_lengths, x, np.zeros(2 * len(self.taxa) - 3 + self.rooted))
        return Call(_plus_all, ln_chance, self.lengths.density(lengths))

    def simulate(self, rng: Rng) -> Tree:
        rules, with_outgroup = self.constraints.rules(self.taxa), self.constraints.outgroup is not None
        tree = draw_topology(rng, self.taxa, rules, self.rooted, with_outgroup)
        if not self.lengths:
            return tree
        return tree.with_lengths([*(self.lengths.draw(rng) for _ in range(tree.root)), 0.0])

    def simulates_exactly(self, tree: Tree) -> bool:
        return not self.constraints.backbones and not any(clade.options for clade in self.constraints.clades)

    def proposals(self, x: AnyNode) -> list[Call[float]]:
        return topology_proposals(x)

    def labelled(self, tree: Tree) -> Tree:
        if self.lengths and not tree.has_lengths:
            raise RevError("The tree has no branch lengths, which this distribution needs.")
        tree = tree.with_lengths(tree.arrays.length) if tree.clock else tree
        return super().labelled(tree if self.rooted or len(tree.children(tree.root)) > 2 else unroot(tree))

    def automatic_moves(self, x: AnyNode) -> Moves:
        size, rearranges = len(self.taxa), len(self.taxa) + self.rooted > 3
        weights = {
            "mvNNI": rearranges * size / 2,
            "mvSPR": rearranges * max(1, size / 5),
            "mvBranchLengthScale": 2 * size - 3 if self.lengths else 0,
        }
        return [(name, {"tree": x, "weight": float(weight)}) for name, weight in weights.items() if weight]


@kernel
def _plus_all(total: float, terms: Vector) -> float:
    for term in terms:
        total += term
    return total


def _constraints(taxa: list[Taxon], outgroup: Clade | None, clades: list[Clade] | None) -> Constraints:
    if outgroup and (outgroup.negative or outgroup.options or not 0 < len(outgroup.taxa) < len(taxa) - 1):
        raise RevError(f"The outgroup {outgroup} must be a plain clade that leaves at least two other taxa.")
    return Constraints(tuple(clades or ()), outgroup=outgroup)


@with_tree_d_and_r("UniformTopology", "", clock=False)
@distribution("dnUniformTopology", example=TAXA + 'topology ~ dnUniformTopology(taxa, outgroup=clade("D")); topology')
def uniform_topology(
    taxa: Annotated[list[Taxon] | list[String], Also("names")],
    outgroup: Clade | None = None,
    constraints: list[Clade] | None = None,
    rooted: Bool = False,
) -> Law[Tree]:
    """Every binary topology is equally likely. `treeAssembly` adds branch lengths.

    The `outgroup` hangs from the root. Trees that break it or the `constraints` have density 0, and the density of the
    others is not raised to make up for that.
    """
    tips = as_taxa(taxa)
    return UniformTopology(taxa=tips, rooted=rooted, constraints=_constraints(tips, outgroup, constraints))


@with_tree_d_and_r("UniformTopologyBranchLength", "branchLengthDistribution=dnExp(1)", clock=False)
@distribution(
    "dnUniformTopologyBranchLength",
    example=TAXA + "tree ~ dnUniformTopologyBranchLength(taxa, branchLengthDistribution=dnExponential(10)); tree",
)
def uniform_topology_branch_length(
    taxa: list[Taxon], outgroup: Clade | None = None, *, branchLengthDistribution: Law[RealPos]
) -> Law[Tree]:
    """An unrooted tree: every topology is equally likely, and the branch lengths are independent draws."""
    constraints = _constraints(taxa, outgroup, None)
    return UniformTopology(taxa=taxa, rooted=False, constraints=constraints, lengths=branchLengthDistribution)
