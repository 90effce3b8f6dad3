"""Moves that change an unrooted tree's topology together with its branch lengths, guided by the data or the past."""

from typing import Any, TypeAlias

import numpy as np

from revlite.engine.proposal import POSTERIOR, Changed, Holding, Part, State, Step
from revlite.errors import RevError
from revlite.graph.annotations import Probability, RealPos, RealPositives
from revlite.graph.call import RNG, Call
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import SIMPLEX
from revlite.jit import Matrix
from revlite.language.signature import Stochastic
from revlite.library.moves.declare import move
from revlite.library.moves.targets import real_numbers, variables
from revlite.library.phylo.examples import UNROOTED
from revlite.library.phylo.moves.scouting import SCOUTS_VISIT, jump_or_explore
from revlite.library.phylo.substitution.ctmc import PhyloCTMC
from revlite.library.phylo.types import BRANCH_LENGTH_TREE, BranchLengthTree
from revlite.phylo.likelihood.patterns import Patterns
from revlite.phylo.parsimony import new_sets
from revlite.phylo.proposals import guided, learned
from revlite.phylo.proposals.hung import new_hung

Lengths: TypeAlias = Node[RealPositives] | None
Total: TypeAlias = Stochastic[RealPos] | None
NOTHING = np.zeros(0)
FIRST_STEP = 0.05  # for the cube root of a length


@move("mvParsimonySPR", example=UNROOTED + "moves = [mvParsimonySPR(tree, weight=4)]")
def parsimony_spr(tree: Stochastic[BranchLengthTree], lengths: Lengths = None, total: Total = None) -> Call[float]:
    """Moves a subtree into a branch where it needs few changes of the characters on the tree, and refits the lengths.

    A bare topology needs the `lengths` that treeAssembly gives it. If these are a simplex, `total` is their factor.
    """
    return Call(guided.regraft_by_parsimony, RNG, *_unrooted(tree, lengths, total), _guide(tree))


def _guide(tree: AnyNode) -> guided.Guide:
    size = tree.value.n_nodes
    sets = new_sets(_patterns_on(tree), 2 * size + 1)
    return guided.Guide(new_hung(size), sets, np.zeros(size))


@move("mvCladeJump", adapts=True, example=UNROOTED + "moves = [mvNNI(tree), mvCladeJump(tree)]")
def clade_jump(
    tree: Stochastic[BranchLengthTree], lengths: Lengths = None, total: Total = None, scouting: Probability = 1.0
) -> Call[float]:
    """Rebuilds part of the tree from clades that the chain has visited, with the lengths that they had.

    It crosses in one step between peaks that have been found. A heated copy of the tree looks for more, and takes
    `scouting` steps for each try of this move. The other arguments are those of mvParsimonySPR.
    """
    changed, size, forks = _unrooted(tree, lengths, total), tree.value.n_nodes, learned.new_forks(tree.value.n_tips)
    outgroup = getattr(getattr(tree.law, "constraints", None), "outgroup", None)
    work = learned.new_work(new_hung(size), anchor=tree.value.tip(outgroup.names[0]) if outgroup else 0)

    def tune(_: Matrix, step: float, __: float) -> float:
        learned.absorb(*forks)
        return step

    known = Holding(forks, (State(forks.seen, tune), State(forks.known), State(forks.starts)))
    scout, spread = new_hung(size), np.array([FIRST_STEP])
    stepped = (guided.step_length, RNG, *changed[1:]) if lengths else (guided.step_own_length, RNG, changed[0])
    parts = (
        Call[float](learned.jump, RNG, *changed, known, work, 1.0),
        Call[float](learned.jump, RNG, *changed, known, work, SCOUTS_VISIT),
        Call[float](guided.regraft_by_parsimony, RNG, *changed, _guide(tree)),
        Call[float](*stepped, spread),
    )
    reached = Holding(scout, (State(scout.up), State(scout.length))), State(spread)
    return Call(jump_or_explore, RNG, *changed, scouting, *map(Part, parts), *reached, POSTERIOR)


@move("mvBranchLengthStep", example=UNROOTED + "moves = [mvBranchLengthStep(tree, weight=5)]", target=0.3)
def branch_length_step(
    lengths: Node[BranchLengthTree | RealPositives], total: Total = None, sigma: RealPos = FIRST_STEP
) -> Call[float]:
    """Adds about `sigma`, either way, to the cube root of one length of a tree or a vector.

    One step size then suits long and short branches. If `lengths` is a simplex, `total` is its factor.
    """
    step = Step(sigma, "sigma")
    if lengths.type.is_numeric:
        return Call(guided.step_length, RNG, *_lengths(lengths, total), step)
    _lengths(None, total)
    return Call(guided.step_own_length, RNG, own_lengths(lengths), step)


def _patterns_on(tree: AnyNode) -> list[Patterns]:
    """The observed characters that evolve on a tree, or on one that is made from it and has the same tips."""
    found, trees = [], [tree]
    for each in trees:
        for child in each.children:
            if child.type.is_a(BRANCH_LENGTH_TREE) and not child.is_stochastic and child not in trees:
                trees.append(child)
            for node in child.children:
                if node.clamped and isinstance(law := node.law, PhyloCTMC) and law.tree.value.taxa == tree.value.taxa:
                    found.append(law.patterns(node.value))
    return found


def own_lengths(tree: AnyNode) -> Changed:
    changed = variables(tree)
    if getattr(tree.law, "lengths", True) is None:
        raise RevError(f"'{tree}' is a bare topology. Its lengths are those that treeAssembly gives it: move these.")
    return changed


def _unrooted(tree: AnyNode, lengths: AnyNode | None, total: AnyNode | None) -> tuple[Any, ...]:
    if tree.value.rooted or tree.value.n_nodes != 2 * tree.value.n_tips - 2:
        raise RevError(f"This move is for unrooted binary trees, and '{tree}' is not one.")
    if lengths and len(lengths.value) != tree.value.root:
        raise RevError(f"The tree has {tree.value.root} branches, but '{lengths}' has {len(lengths.value)} elements.")
    return Changed(tree) if lengths else own_lengths(tree), *_lengths(lengths, total)


def _lengths(lengths: AnyNode | None, total: AnyNode | None) -> tuple[Any, Any]:
    if bool(total) != bool(lengths and lengths.type.is_a(SIMPLEX)):
        raise RevError("Give a 'total' if the lengths are a simplex, and only then.")
    if lengths and total:
        return variables(lengths), real_numbers(total)
    return real_numbers(lengths) if lengths else NOTHING, NOTHING
