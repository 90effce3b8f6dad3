"""Describing and comparing trees."""

import numpy as np

from revlite.graph.annotations import Bool, MatrixReal, Natural, Naturals, Real, RealPos, RealPositives, String
from revlite.graph.call import element_at
from revlite.language.declare import function, method
from revlite.library.phylo.examples import DATA, LIVING_TREE, TIME_TREE, TREE
from revlite.library.phylo.tree_formulas import node_at
from revlite.library.phylo.types import EitherTree, TimeTree
from revlite.phylo import clades, editing, measures
from revlite.phylo.alignment import Alignment
from revlite.phylo.taxa import Clade, Taxon
from revlite.phylo.tree import Tree

OTHER = 'other <- readTrees(text="((a:1,c:2):1,(b:1,d:3):2,e:1);", treetype="non-clock")[1]\n'


@method("taxa", reads_shape=True, example=TREE + "tree.taxa()")
def taxa(tree: Tree) -> list[Taxon]:
    """The taxa, in the order of their tips' numbers."""
    return list(tree.taxa)


@method("names", reads_shape=True, example=TREE + "tree.names()")
def names(tree: Tree) -> list[String]:
    """The names of the tips, in the order of their numbers."""
    return tree.names


@method("nodeName", example=TREE + "tree.nodeName(1)")
def node_name(tree: Tree, node: Natural) -> String:
    """A tip's name, or an inner node's label if it has one."""
    at = node_at(tree, node)
    return tree.taxa[at].name if at < tree.n_tips else tree.labels.get(at, "")


@method("getIndices", example=TREE + "tree.getIndices()")
def get_indices(tree: Tree) -> Naturals:
    """The numbers of all nodes."""
    return np.arange(1, tree.n_nodes + 1)


@method("getDescendantTaxa", example=TREE + "tree.getDescendantTaxa(6)")
def get_descendant_taxa(tree: Tree, node: Natural) -> list[Taxon]:
    """The taxa below a node."""
    return clades.taxa_below(tree, node_at(tree, node))


@method("getFossils", example=TIME_TREE + "tree.getFossils()")
def get_fossils(tree: TimeTree) -> list[Taxon]:
    """The taxa whose tips are older than 0."""
    return [tree.taxa[tip] for tip in editing.fossils_of(tree)]


@method("getClade", example=TIME_TREE + 'tree.getClade(clade("a", "c"))')
def get_clade(tree: Tree, clade: Clade | list[Taxon]) -> EitherTree:
    """The part of the tree that descends from the common ancestor of the taxa."""
    members = clades.members_of(tree, clade if isinstance(clade, Clade) else Clade(tuple(clade)))
    return editing.subtree(tree, clades.common_ancestor(tree.arrays, members, 1))


@method("isRooted", example=TREE + "tree.isRooted()")
def is_rooted(tree: Tree) -> Bool:
    """Whether the root is a real ancestor, and not just where the tree is hung up."""
    return tree.rooted


@method("isBinary", example=TREE + "tree.isBinary()")
def is_binary(tree: Tree) -> Bool:
    """Whether every inner node has two children, but the root of an unrooted tree three."""
    return measures.is_binary(tree)


@method("hasSameTopology", example=TREE + OTHER + "tree.hasSameTopology(other)")
def has_same_topology(receiver: Tree, tree: Tree) -> Bool:
    """Whether the trees have the same taxa and the same clades or, if unrooted, splits."""
    return set(receiver.names) == set(tree.names) and measures.symmetric_difference(receiver, tree) == 0


@function("symmetricDifference", "symDiff", example=TREE + OTHER + "symmetricDifference(tree, other)")
def symmetric_difference(tree1: Tree, tree2: Tree) -> RealPos:
    """The Robinson-Foulds distance: how many clades, or splits if unrooted, are in only one of the trees."""
    return measures.symmetric_difference(tree1, tree2)


@function("branchScoreDistance", example=TREE + OTHER + "branchScoreDistance(tree, other)")
def branch_score_distance(tree1: Tree, tree2: Tree) -> RealPos:
    """The Euclidean distance between the trees' branch lengths, where a branch that is lacking has length 0."""
    return measures.branch_score(tree1, tree2)


@function("fnTreePairwiseDistances", example=TREE + "fnTreePairwiseDistances(tree)")
def tree_pairwise_distances(tree: Tree) -> MatrixReal:
    """The length of the path between each pair of tips."""
    return measures.tip_distances(tree)


@function("fnTreePairwiseNodalDistances", example=TREE + "fnTreePairwiseNodalDistances(tree)")
def tree_pairwise_nodal_distances(tree: Tree) -> MatrixReal:
    """The number of branches between each pair of tips."""
    return measures.tip_distances(tree.with_lengths(tree.arrays.parent >= 0))


@method("getElement", example=TREE + "fnTreePairwiseDistances(tree).getElement(1, 2)")
def get_element(matrix: MatrixReal, i: Natural, j: Natural) -> Real:
    """The element in row i and column j."""
    return float(element_at(element_at(matrix, i), j))


@method("getInverseES", "calculateEDR", example=LIVING_TREE + "tree.getInverseES()")
def inverse_equal_splits(tree: Tree) -> RealPositives:
    """Each tip's diversification rate, as the inverse of its equal-splits measure."""
    with np.errstate(divide="ignore"):
        return 1 / measures.equal_splits(tree)


@method("fitchScore", example=TREE + DATA + "tree.fitchScore(data)")
def fitch_score(tree: Tree, characters: Alignment) -> Natural:
    """The fewest changes on the tree that explain the characters."""
    return measures.parsimony_score(tree, characters)
