"""Moves that rearrange a tree."""

from math import inf

import numpy as np

from revlite.engine.proposal import ACCEPT, POSTERIOR, Posterior, ln_ratio
from revlite.errors import RevError
from revlite.graph.call import RNG, Call
from revlite.jit import Ints, Rng, Vector, kernel
from revlite.jit.scalar import exp
from revlite.language.signature import Stochastic
from revlite.library.moves.declare import move
from revlite.library.phylo.examples import DATED, ROOTED, UNROOTED
from revlite.library.phylo.moves.targets import ByBranch, Total, binary_tree, tree_with_lengths
from revlite.library.phylo.types import BranchLengthTree, TimeTree
from revlite.maths.steps import pick_weighted
from revlite.phylo.proposals import dated, unrooted
from revlite.phylo.proposals.dated import list_places, move_to
from revlite.phylo.proposals.hung import new_hung
from revlite.phylo.proposals.surgery import pick_grandchild
from revlite.phylo.tree import TreeArrays


@move("mvNNI", example=UNROOTED + "moves = [mvNNI(tree, weight=2)]")
def nearest_neighbour_interchange(tree: Stochastic[BranchLengthTree]) -> Call[float]:
    """Swaps two subtrees across an inner branch."""
    return Call(unrooted.interchange_neighbours, RNG, binary_tree(tree))


@move("mvSPR", example=UNROOTED + "moves = [mvSPR(tree)]")
def subtree_prune_and_regraft(tree: Stochastic[BranchLengthTree]) -> Call[float]:
    """Moves a subtree into any other branch."""
    return Call(unrooted.prune_and_regraft, RNG, binary_tree(tree))


@move("mvSubtreeSwap", example=UNROOTED + "moves = [mvSubtreeSwap(tree)]")
def subtree_swap(tree: Stochastic[BranchLengthTree]) -> Call[float]:
    """Swaps any two subtrees that do not overlap."""
    return Call(unrooted.swap_subtrees, RNG, binary_tree(tree))


@move("mvRootShift", example=ROOTED + "moves = [mvRootShift(topology, lengths)]")
def root_shift(tree: Stochastic[BranchLengthTree], lengths: ByBranch = None, total: Total = None) -> Call[float]:
    """Moves the root of a tree without a clock to any point of its branches, and leaves the unrooted tree as it is.

    The arguments are those of mvParsimonySPR.
    """
    if not tree.value.rooted:
        raise RevError(f"'{tree}' has no root to move.")
    return Call(unrooted.shift_root, RNG, *tree_with_lengths(tree, lengths, total), new_hung(tree.value))


@move("mvNNI", example=DATED + "moves = [mvNNI(tree, weight=2)]")
def dated_neighbour_interchange(tree: Stochastic[TimeTree]) -> Call[float]:
    """Swaps a node of a time tree with its uncle, and scales both subtrees to new ages."""
    return Call(dated.interchange_and_redate, RNG, binary_tree(tree))


@move("mvNarrow", example=DATED + "moves = [mvNarrow(tree, weight=4)]")
def narrow_exchange(tree: Stochastic[TimeTree]) -> Call[float]:
    """Swaps a node with its uncle, if the uncle is younger than the parent. No age changes."""
    return Call(dated.exchange_narrowly, RNG, binary_tree(tree))


@move("mvFNPR", example=DATED + "moves = [mvFNPR(tree)]")
def fixed_age_prune_and_regraft(tree: Stochastic[TimeTree]) -> Call[float]:
    """Moves a subtree into another branch that spans the age of its parent. No age changes."""
    return Call(dated.regraft_at_same_age, RNG, binary_tree(tree), np.zeros(tree.value.n_nodes, np.int64))


@move("mvGPR", example=DATED + "moves = [mvGPR(tree)]")
def gibbs_prune_and_regraft(tree: Stochastic[TimeTree]) -> Call[float]:
    """As `mvFNPR`, but tries every such branch and chooses by posterior probability."""
    size = tree.value.n_nodes
    return Call(_regraft_by_posterior, RNG, binary_tree(tree), POSTERIOR, np.zeros(size, np.int64), np.zeros(size))


@kernel
def _regraft_by_posterior(rng: Rng, tree: TreeArrays, posterior: Posterior, places: Ints, weights: Vector) -> float:
    """Metropolized Gibbs: accept with (W - old weight) / (W - new weight), where W sums over all places."""
    node = pick_grandchild(rng, tree)
    count = list_places(tree, node, places)
    best = 0.0
    for place in range(count):
        move_to(tree, node, places[place])
        weights[place] = ln_ratio(posterior)
        best = max(best, weights[place])
    others = 0.0
    for place in range(count):
        weights[place] = exp(weights[place] - best)
        others += weights[place]
    if not others > 0:
        return -inf
    chosen = pick_weighted(rng, weights[:count])
    if rng.random() * (others - weights[chosen] + exp(-best)) >= others:
        return -inf
    if chosen < count - 1:
        move_to(tree, node, places[chosen])
    return ACCEPT
