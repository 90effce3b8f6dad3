"""Describing, comparing and editing trees."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import Bool, MatrixReal, Natural, Naturals, Real, RealPos, RealPositives, String
from revlite.graph.call import element_at
from revlite.language.declare import function, method, update
from revlite.language.signature import Also
from revlite.language.workspace import Workspace
from revlite.library.phylo.examples import DATA, LIVING_TREE, TIME_TREE, TREE
from revlite.library.phylo.tree_formulas import node_at
from revlite.library.phylo.types import BranchLengthTree, EitherTree, Taxa, TimeTree, as_taxa, names_of
from revlite.phylo import clades, editing, measures
from revlite.phylo.alignment import Alignment
from revlite.phylo.taxa import Clade, Taxon, replace_taxon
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


@method("colless", example=LIVING_TREE + "tree.colless()")
def colless(tree: TimeTree) -> Natural:
    """Colless's index of imbalance, over the living tips."""
    return measures.colless_index(tree)


@method("gammaStatistic", example=LIVING_TREE + "tree.gammaStatistic()")
def gamma_statistic(tree: TimeTree) -> Real:
    """Pybus and Harvey's gamma, which is negative if diversification has slowed down."""
    return measures.gamma_statistic(tree)


@method("getInverseES", "calculateEDR", example=LIVING_TREE + "tree.getInverseES()")
def inverse_equal_splits(tree: Tree) -> RealPositives:
    """Each tip's diversification rate, as the inverse of its equal-splits measure."""
    with np.errstate(divide="ignore"):
        return 1 / measures.equal_splits(tree)


@method("fitchScore", example=TREE + DATA + "tree.fitchScore(data)")
def fitch_score(tree: Tree, characters: Alignment) -> Natural:
    """The fewest changes on the tree that explain the characters."""
    return measures.parsimony_score(tree, characters)


@function("fnPruneTree", resizes=True, example=TIME_TREE + 'fnPruneTree(tree, prune=v("a", "d"))')
def prune_tree(
    tree: Tree,
    prune: Annotated[Taxa, Also("pruneTaxa")] | None = None,
    pruneFossils: Bool = False,
    retain: Taxa | None = None,
) -> EitherTree:
    """The tree without the taxa in `prune`, or with only those in `retain`. `pruneFossils` drops every fossil too."""
    tips = [tree.tip(name) for name in names_of(prune or [])]
    if retain is not None:
        tips += {*range(len(tree.taxa))} - {tree.tip(name) for name in names_of(retain)}
    return editing.drop_tips(tree, tips + editing.fossils_of(tree) * pruneFossils)


@update("dropFossils", example=TIME_TREE + "tree.dropFossils()")
@function("fnExtantTree", resizes=True, example=TIME_TREE + "fnExtantTree(tree)")
def extant_tree(tree: TimeTree) -> TimeTree:
    """The tree without its fossils."""
    return prune_tree(tree, pruneFossils=True)


@update("dropTip", example=TREE + 'tree.dropTip("d")')
def drop_tip(tree: Tree, node: Taxa) -> EitherTree:
    """Removes tips. The others keep the distances between them."""
    return prune_tree(tree, node)


@update("reroot", example=TREE + 'tree.reroot(clade("c", "d"), makeBifurcating=TRUE)')
def reroot(
    tree: Tree, outgroup: String | Clade, makeBifurcating: Annotated[Bool, Also("make_bifurcating")] = False
) -> BranchLengthTree:
    """Makes the outgroup a child of the root. With `makeBifurcating`, the root halves the outgroup's branch."""
    clade = outgroup if isinstance(outgroup, Clade) else Clade(tuple(as_taxa(outgroup)))
    return editing.reroot(tree, clade, makeBifurcating)


@update("unroot", example=TIME_TREE + "tree.unroot()")
def unroot(tree: Tree) -> BranchLengthTree:
    """Joins the two branches at the root into one."""
    return editing.unroot(tree)


@update("rescale", example=TREE + "tree.rescale(0.01)")
def rescale(tree: Tree, factor: RealPos) -> EitherTree:
    """Multiplies every branch length, and every age."""
    return replace(tree, arrays=tree.arrays._replace(length=tree.arrays.length * factor, age=tree.arrays.age * factor))


@update("offset", example=TIME_TREE + "tree.offset(66)")
def offset(tree: TimeTree, factor: RealPos) -> TimeTree:
    """Adds an amount to every age."""
    return replace(tree, arrays=tree.arrays._replace(age=tree.arrays.age + factor))


@update("setBranchLength", example=TREE + "tree.setBranchLength(1, 0.5)")
def set_branch_length(tree: Tree, index: Natural, value: RealPos) -> EitherTree:
    """Sets the length of the branch above a node. In a time tree, that moves the node, and its clade with it."""
    node = node_at(tree, index)
    if node == tree.root:
        raise RevError(f"Node {index} is the root, which has no branch.")
    lengths = tree.arrays.length.copy()
    lengths[node] = value
    changed = tree.with_lengths(lengths)
    if not tree.clock:
        return changed
    ages = tree.arrays.age.copy()
    ages[tree.postorder(node)] -= value - tree.arrays.length[node]
    return tree.with_ages(ages - min(ages.min(), 0.0))


@update("setAge", example=TIME_TREE + "tree.setAge(tree.getRootIndex(), 5)")
def set_age(tree: TimeTree, index: Natural, value: RealPos) -> TimeTree:
    """Sets the age of one node."""
    ages = tree.arrays.age.copy()
    ages[node_at(tree, index)] = value
    return tree.with_ages(ages)


@update("setTaxonName", example=TREE + 'tree.setTaxonName("a", "ant")')
def set_taxon_name(tree: Tree, current: String, new: String) -> EitherTree:
    """Renames a tip."""
    tip = tree.tip(current)
    return replace(tree, taxa=replace_taxon(tree.taxa, tip, replace(tree.taxa[tip], name=new)))


@update("collapseNegativeBranches", example=TIME_TREE + "tree.collapseNegativeBranches(0.001)")
def collapse_negative_branches(tree: TimeTree, length: RealPos = 0.0) -> TimeTree:
    """Lowers each node that is older than its parent, until its branch has the given length."""
    return editing.lower_below_parents(tree, length)


@update("resolveMultifurcations", example=TREE + "tree.resolveMultifurcations(resolveRoot=TRUE)")
def resolve_multifurcations(workspace: Workspace, tree: Tree, resolveRoot: Bool = False) -> EitherTree:
    """Resolves polytomies at random. The root keeps three children unless `resolveRoot`."""
    return editing.resolve_polytomies(tree, resolveRoot, workspace.rng)


@update("suppressOutdegreeOneNodes", example=TREE + "tree.suppressOutdegreeOneNodes()")
def suppress_outdegree_one_nodes(tree: Tree, replace: Bool = True) -> EitherTree:
    """Removes the nodes that have a single child. A sampled ancestor is always a tip, as `replace=TRUE` asks."""
    if not replace and measures.count_sampled_ancestors(tree.arrays):
        raise RevError("replace=FALSE is not supported for a tree with sampled ancestors. Use dropTip on them.")
    return editing.without_single_children(tree)


@update("renumberNodes", example=TREE + "other <- tree; tree.renumberNodes(other)")
def renumber_nodes(tree: Tree, referenceTree: Tree) -> EitherTree:
    """Gives each node the number that its clade has in another tree."""
    return editing.renumber_like(tree, referenceTree)


@method("makeUltrametric", example=TREE + "tree.makeUltrametric()")
def make_ultrametric(tree: Tree) -> TimeTree:
    """The time tree that results when each tip's branch is lengthened to end level with the deepest."""
    return editing.make_ultrametric(tree)
