"""Pruning, rerooting, rescaling and otherwise changing trees."""

from dataclasses import replace
from typing import Annotated

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import Bool, Natural, RealPos, String
from revlite.graph.call import Call
from revlite.graph.node import Node
from revlite.language.declare import function, method, update
from revlite.language.signature import Also
from revlite.language.workspace import Workspace
from revlite.library.phylo.examples import TIME_TREE, TREE
from revlite.library.phylo.priors.laws import TimeTreeLaw
from revlite.library.phylo.tree_formulas import node_at
from revlite.library.phylo.types import BranchLengthTree, EitherTree, Taxa, TimeTree, as_taxa, names_of
from revlite.phylo import editing, measures
from revlite.phylo.taxa import Clade, replace_taxon
from revlite.phylo.tree import Tree


def _tips(tree: Tree, taxa: Taxa) -> list[int]:
    return [tree.tip(name) for name in names_of(taxa)]


@function("fnPruneTree", resizes=True, example=TIME_TREE + 'fnPruneTree(tree, prune=v("a", "d"))')
def prune_tree(
    tree: Node[Tree],
    prune: Annotated[Taxa, Also("pruneTaxa")] | None = None,
    pruneFossils: Bool = False,
    retain: Taxa | None = None,
) -> EitherTree | Call[TimeTree]:
    """The tree without the taxa in `prune`, or with only those in `retain`. `pruneFossils` drops every fossil too."""
    whole = tree.value
    kept = np.full(whole.n_tips, int(retain is None))
    kept[_tips(whole, retain or [])] = 1
    kept[_tips(whole, prune or []) + editing.fossils_of(whole) * pruneFossils] = 0
    pruned = editing.drop_tips(whole, np.flatnonzero(kept == 0).tolist())
    if not (tree.is_stochastic and isinstance(tree.law, TimeTreeLaw)):  # other trees may gain fossils or polytomies
        return pruned
    return Call(editing.keep_tips, tree, kept, *np.zeros((2, whole.n_nodes), np.int64), pruned.arrays, like=pruned)


@function("fnExtantTree", resizes=True, example=TIME_TREE + "fnExtantTree(tree)")
def extant_tree(tree: Node[TimeTree]) -> TimeTree | Call[TimeTree]:
    """The tree without its fossils."""
    return prune_tree(tree, pruneFossils=True)


@update("dropFossils", example=TIME_TREE + "tree.dropFossils()")
def drop_fossils(tree: TimeTree) -> TimeTree:
    """Removes the tips that are older than 0."""
    return editing.drop_tips(tree, editing.fossils_of(tree))


@update("dropTip", example=TREE + 'tree.dropTip("d")')
def drop_tip(tree: Tree, node: Taxa) -> EitherTree:
    """Removes tips. The others keep the distances between them."""
    return editing.drop_tips(tree, _tips(tree, node))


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
    return editing.stretched(tree, factor)


@update("offset", example=TIME_TREE + "tree.offset(66)")
def offset(tree: TimeTree, factor: RealPos) -> TimeTree:
    """Adds an amount to every age."""
    return editing.stretched(tree, 1.0, shift=factor)


@update("setBranchLength", example=TREE + "tree.setBranchLength(1, 0.5)")
def set_branch_length(tree: Tree, index: Natural, value: RealPos) -> EitherTree:
    """Sets the length of the branch above a node. In a time tree, that moves the node, and its clade with it."""
    node = node_at(tree, index)
    if node == tree.root:
        raise RevError(f"Node {index} is the root, which has no branch.")
    if not tree.clock:
        return tree.with_lengths(np.where(np.arange(tree.n_nodes) == node, value, tree.arrays.length))
    ages = tree.arrays.age.copy()
    ages[tree.postorder(node)] -= value - tree.arrays.length[node]
    return tree.with_ages(ages - min(ages.min(), 0.0)).with_dated_taxa()


@update("setAge", example=TIME_TREE + "tree.setAge(tree.getRootIndex(), 5)")
def set_age(tree: TimeTree, index: Natural, value: RealPos) -> TimeTree:
    """Sets the age of one node."""
    ages = tree.arrays.age.copy()
    ages[node_at(tree, index)] = value
    return tree.with_ages(ages).with_dated_taxa()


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
