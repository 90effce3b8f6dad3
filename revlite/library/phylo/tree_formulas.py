"""The functions and methods of trees that models are built from. They run compiled in the sampler."""

import math
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import Bool, Natural, Real, RealPos, RealPositives, String
from revlite.graph.call import Call, Copy
from revlite.graph.node import Node
from revlite.jit import Ints, Vector, kernel
from revlite.language.declare import function, method
from revlite.library.phylo.examples import LIVING_TREE, TIME_TREE, TREE
from revlite.library.phylo.types import BranchLengthTree, TimeTree
from revlite.phylo import clades, measures
from revlite.phylo.taxa import Clade, Taxon
from revlite.phylo.tree import Tree, TreeArrays, nth_child


def node_at(tree: Tree, number: int) -> int:
    """The node that Rev calls `number`."""
    if not 1 <= number <= tree.n_nodes:
        raise RevError(f"There is no node {number}: the tree has nodes 1 to {tree.n_nodes}.")
    return int(number) - 1


@kernel(inline=True)
def _has_node(tree: TreeArrays, number: int) -> bool:
    return 1 <= number <= len(tree.parent)


@kernel
def _branch_length(tree: TreeArrays, number: int) -> float:
    return tree.length[number - 1] if _has_node(tree, number) else math.nan


@kernel
def _node_age(tree: TreeArrays, number: int, stem: bool) -> float:
    if not _has_node(tree, number):
        return math.nan
    parent = tree.parent[number - 1]
    return tree.age[parent if stem and parent >= 0 else number - 1]  # type: ignore[no-any-return]


@kernel
def _parent(tree: TreeArrays, number: int) -> int:
    return tree.parent[number - 1] + 1 if _has_node(tree, number) else 0


@kernel
def _child(tree: TreeArrays, number: int, rank: int) -> int:
    return nth_child(tree, number - 1, rank - 1) + 1 if _has_node(tree, number) and rank > 0 else 0


@kernel
def _ancestor_number(tree: TreeArrays, members: Ints) -> int:
    return clades.common_ancestor(tree, members, 1) + 1


@kernel
def _clade_number(tree: TreeArrays, members: Ints, rooted: bool) -> int:
    return clades.clade_node(tree, members, rooted) + 1


@kernel
def _contains(tree: TreeArrays, members: Ints, rooted: bool) -> bool:
    return clades.clade_node(tree, members, rooted) >= 0


@kernel
def _lies_within(tree: TreeArrays, number: int, members: Ints) -> bool:
    top = clades.common_ancestor(tree, members, 1)
    node = number - 1 if _has_node(tree, number) else -1
    while node >= 0 and node != top:
        node = tree.parent[node]
    return node == top


@kernel
def _is_between(number: int, first: int, last: int) -> bool:
    return first <= number <= last


@kernel
def _assemble(topology: TreeArrays, lengths: Vector, length: Vector, no_ages: Vector) -> TreeArrays:
    for node in range(len(length) - 1):
        length[node] = lengths[node]
    return TreeArrays(topology.parent, topology.first_child, topology.next_sibling, length, no_ages)


@kernel
def _rates_times_lengths(tree: TreeArrays, rates: Vector, length: Vector, no_ages: Vector) -> TreeArrays:
    for node in range(len(length) - 1):
        length[node] = tree.length[node] * rates[node]
    return TreeArrays(tree.parent, tree.first_child, tree.next_sibling, length, no_ages)


def _with_new_lengths(formula: Callable[..., TreeArrays], tree: Node[Tree], values: Node[Vector]) -> Call[Tree]:
    size = tree.value.n_nodes
    if len(values.value) != size - 1:
        raise RevError(f"The tree has {size - 1} branches, but the vector has {len(values.value)} elements.")
    like = replace(tree.value, clock=False, has_lengths=True)
    return Call(formula, tree, values, np.zeros(size), np.zeros(size), like=like)


@function("treeAssembly", "fnTreeAssembly", example=TREE + "treeAssembly(tree, rep(0.1, 7))")
def tree_assembly(topology: Node[Tree], brlens: Node[RealPositives]) -> Call[BranchLengthTree]:
    """The topology with element i of `brlens` as the length of the branch above node i."""
    return _with_new_lengths(_assemble, topology, brlens)


@function("fnChronoToPhylo", example=TIME_TREE + "fnChronoToPhylo(tree, rep(0.01, 8))")
def chrono_to_phylo(tree: Node[TimeTree], rates: Node[RealPositives]) -> Call[BranchLengthTree]:
    """The tree with each branch's duration multiplied by its rate."""
    return _with_new_lengths(_rates_times_lengths, tree, rates)


@method("treeLength", example=TREE + "tree.treeLength()")
def tree_length(tree: Node[Tree]) -> Call[RealPos]:
    """The sum of the branch lengths."""
    return Call(measures.tree_length, tree)


@method("branchLength", example=TREE + 'tree.branchLength(tree.tipIndex("d"))')
def branch_length(tree: Node[Tree], node: Node[Natural]) -> Call[RealPos]:
    """The length of the branch that joins a node to its parent."""
    node_at(tree.value, node.value)
    return Call(_branch_length, tree, node)


@method("parent", example=TREE + "tree.parent(1)")
def parent(tree: Node[Tree], node: Node[Natural]) -> Call[Natural]:
    """The number of a node's parent."""
    if node_at(tree.value, node.value) == tree.value.root:
        raise RevError(f"Node {node.value} is the root, which has no parent.")
    return Call(_parent, tree, node)


@method("child", example=TREE + "tree.child(tree.getRootIndex(), 2)")
def child(tree: Node[Tree], node: Node[Natural], index: Node[Natural]) -> Call[Natural]:
    """The number of a node's first, second or later child."""
    count = len(tree.value.children(node_at(tree.value, node.value)))
    if not 1 <= index.value <= count:
        raise RevError(f"Node {node.value} has {count} children, so there is no child {index.value}.")
    return Call(_child, tree, node, index)


@method("rootAge", example=TIME_TREE + "tree.rootAge()")
def root_age(tree: Node[TimeTree]) -> Call[RealPos]:
    """The age of the root."""
    return Call(_node_age, tree, tree.value.n_nodes, False)


@method("nodeAge", example=TIME_TREE + 'tree.nodeAge(tree.tipIndex("fossil"))')
def node_age(tree: Node[TimeTree], node: Node[Natural]) -> Call[RealPos]:
    """The age of a node."""
    return node_age_by_id(tree, node)


@function("nodeAgeByID", example=TIME_TREE + "nodeAgeByID(tree, 6)")
def node_age_by_id(tree: Node[TimeTree], nodeID: Node[Natural], stemAge: Bool = False) -> Call[RealPos]:
    """The age of a node, or with `stemAge` of its parent."""
    node_at(tree.value, nodeID.value)
    return Call(_node_age, tree, nodeID, stemAge)


@method("numSampledAncestors", example=TIME_TREE + "tree.numSampledAncestors()")
def num_sampled_ancestors(tree: Node[TimeTree]) -> Call[Natural]:
    """The number of fossils that lie on a branch, as direct ancestors of other samples."""
    return Call(measures.count_sampled_ancestors, tree)


@method("colless", example=LIVING_TREE + "tree.colless()")
def colless(tree: Node[TimeTree]) -> Call[Natural]:
    """Colless's index of imbalance, over the living tips."""
    index: Call[Natural] = Call(measures.colless_index, tree, np.zeros(tree.value.n_nodes, np.int64))
    if not measures.is_binary(tree.value) and index.value < 0:
        raise RevError("Colless's index needs a rooted tree with no polytomies.")
    return index


@method("gammaStatistic", example=LIVING_TREE + "tree.gammaStatistic()")
def gamma_statistic(tree: Node[TimeTree]) -> Call[Real]:
    """Pybus and Harvey's gamma, which is negative if diversification has slowed down."""
    n_tips, ages = tree.value.n_tips, tree.value.arrays.age
    if n_tips < 3 or not measures.is_binary(tree.value) or ages[:n_tips].any():
        raise RevError("The gamma statistic needs a tree of three or more living tips with no polytomies.")
    return Call(measures.gamma_statistic, tree, n_tips + np.argsort(ages[n_tips:]))


@function("tmrca", example=TIME_TREE + 'tmrca(tree, clade("a", "c"))')
def tmrca(tree: Node[TimeTree], clade: Clade, stemAge: Bool = False) -> Call[RealPos]:
    """The age of the most recent common ancestor of the taxa, or with `stemAge` of its parent."""
    return Call(clades.clade_age, tree, clades.members_of(tree.value, clade), stemAge)


@function("mrcaIndex", "getMRCA", example=TIME_TREE + 'mrcaIndex(tree, clade("a", "c"))')
def mrca_index(tree: Node[Tree], clade: Clade) -> Call[Natural]:
    """The number of the most recent common ancestor of the taxa."""
    return Call(_ancestor_number, tree, clades.members_of(tree.value, clade))


@method("getNodeIndex", example=TREE + 'tree.getNodeIndex(clade("c", "d"))')
def get_node_index(tree: Node[Tree], node: Clade) -> Call[Natural]:
    """The number of the node whose branch parts the clade from the other taxa."""
    clades.node_of(tree.value, node)
    return Call(_clade_number, tree, clades.members_of(tree.value, node), tree.value.rooted)


@method("containsClade", example=TREE + 'tree.containsClade(clade("c", "d"))')
def contains_clade(tree: Node[Tree], clade: Clade) -> Call[Bool]:
    """Whether the taxa form a clade; in an unrooted tree, whether they are one side of a branch."""
    return Call(_contains, tree, clades.members_of(tree.value, clade), tree.value.rooted)


@method("isContainedInClade", example=TIME_TREE + 'tree.isContainedInClade(4, clade("a", "c"))')
def is_contained_in_clade(tree: Node[Tree], node: Node[Natural], clade: Clade) -> Call[Bool]:
    """Whether the node is the common ancestor of the taxa, or descends from it."""
    node_at(tree.value, node.value)
    return Call(_lies_within, tree, node, clades.members_of(tree.value, clade))


@method("isInternal", example=TREE + "tree.isInternal(6)")
def is_internal(tree: Node[Tree], node: Node[Natural]) -> Call[Bool]:
    """Whether the node is no tip."""
    node_at(tree.value, node.value)
    return Call(_is_between, node, tree.value.n_tips + 1, tree.value.n_nodes)


@method("isRoot", example=TREE + "tree.isRoot(8)")
def is_root(tree: Node[Tree], node: Node[Natural]) -> Call[Bool]:
    """Whether the node is the root."""
    node_at(tree.value, node.value)
    return Call(_is_between, node, tree.value.n_nodes, tree.value.n_nodes)


@method("ntips", reads_shape=True, example=TREE + "tree.ntips()")
def ntips(tree: Node[Tree]) -> Call[Natural]:
    """The number of tips, sampled ancestors included."""
    return Copy(tree.value.n_tips)


@method("nnodes", "getRootIndex", reads_shape=True, example=TREE + "tree.nnodes()")
def nnodes(tree: Node[Tree]) -> Call[Natural]:
    """The number of nodes, which is also the number of the root."""
    return Copy(tree.value.n_nodes)


@method("nbranches", reads_shape=True, example=TREE + "tree.nbranches()")
def nbranches(tree: Node[Tree]) -> Call[Natural]:
    """The number of branches."""
    return Copy(tree.value.n_nodes - 1)


@method("tipIndex", example=TREE + 'tree.tipIndex("d")')
def tip_index(tree: Node[Tree], name: String | Taxon) -> Call[Natural]:
    """The number of a taxon's tip."""
    return Copy(tree.value.tip(str(name)) + 1)
