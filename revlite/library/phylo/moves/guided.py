"""Moves that change a tree's topology together with its lengths or ages, guided by the data or the past."""

from typing import Any

import numpy as np

from revlite.engine.proposal import POSTERIOR, Holding, Part, State
from revlite.graph.annotations import Probability
from revlite.graph.call import RNG, Call
from revlite.graph.node import AnyNode
from revlite.jit import Matrix, Vector
from revlite.language.signature import Stochastic
from revlite.library.moves.declare import move
from revlite.library.moves.targets import NOTHING
from revlite.library.phylo.examples import RELAXED, UNROOTED
from revlite.library.phylo.moves.lengths import FIRST_STEP
from revlite.library.phylo.moves.scouting import SCOUTS_VISIT, jump_or_explore, step_age_or_rate
from revlite.library.phylo.moves.targets import (
    ByBranch,
    Total,
    binary_tree,
    branch_rates,
    characters_on,
    tree_with_lengths,
)
from revlite.library.phylo.priors.laws import root_is_free
from revlite.library.phylo.types import BranchLengthTree, TimeTree
from revlite.phylo.proposals.forks import absorb, new_forks
from revlite.phylo.proposals.guided import regraft_by_parsimony
from revlite.phylo.proposals.guided_dated import regraft_in_time
from revlite.phylo.proposals.hung import new_hung
from revlite.phylo.proposals.jumps import jump, new_work
from revlite.phylo.proposals.places import new_guide
from revlite.phylo.proposals.unrooted import step_length, step_own_length


@move("mvParsimonySPR", example=UNROOTED + "moves = [mvParsimonySPR(tree, weight=4)]")
def parsimony_spr(tree: Stochastic[BranchLengthTree], lengths: ByBranch = None, total: Total = None) -> Call[float]:
    """Moves a subtree into a branch where it needs few changes of the characters on the tree, and refits the lengths.

    A bare topology needs the `lengths` that treeAssembly gives it. If these are a simplex, `total` is their factor.
    """
    changed = tree_with_lengths(tree, lengths, total)
    return Call(regraft_by_parsimony, RNG, *changed, new_guide(tree.value, characters_on(tree)))


@move("mvParsimonySPR", example=RELAXED + "moves = [mvParsimonySPR(tree, rates, weight=4)]")
def dated_parsimony_spr(tree: Stochastic[TimeTree], rates: ByBranch = None) -> Call[float]:
    """Moves a subtree of a time tree into a branch where it needs few changes, at an age near that of its parent.

    Given the branch `rates`, it changes that of the subtree's stem against the stem's duration.
    """
    changed = binary_tree(tree), branch_rates(tree, rates) if rates else NOTHING
    return Call(regraft_in_time, RNG, *changed, root_is_free(tree), new_guide(tree.value, characters_on(tree)))


@move("mvCladeJump", adapts=True, example=UNROOTED + "moves = [mvNNI(tree), mvCladeJump(tree)]")
def clade_jump(
    tree: Stochastic[BranchLengthTree], lengths: ByBranch = None, total: Total = None, scouting: Probability = 1.0
) -> Call[float]:
    """Rebuilds part of the tree from clades that the chain has visited, with the lengths that they had.

    It crosses in one step between peaks that have been found. A heated copy of the tree looks for more, and takes
    `scouting` steps for each try of this move. The other arguments are those of mvParsimonySPR.
    """
    regraft, spread = parsimony_spr(tree, lengths, total), np.array([FIRST_STEP])
    changed = regraft.operands[1:4]
    step = (step_length, RNG, *changed[1:]) if lengths else (step_own_length, RNG, changed[0])
    return _with_scout(tree, changed, scouting, regraft, Call(*step, spread), spread)


@move("mvCladeJump", adapts=True, example=RELAXED + "moves = [mvNarrow(tree), mvCladeJump(tree, rates)]")
def dated_clade_jump(tree: Stochastic[TimeTree], rates: ByBranch = None, scouting: Probability = 1.0) -> Call[float]:
    """Rebuilds part of a time tree from clades that the chain has visited, with the ages and `rates` that they had."""
    regraft, spread = dated_parsimony_spr(tree, rates), np.ones(1)
    changed = regraft.operands[1:3]
    step = Call[float](step_age_or_rate, RNG, *changed, spread)
    return _with_scout(tree, (*changed, NOTHING), scouting, regraft, step, spread)


def _with_scout(
    tree: AnyNode, changed: tuple[Any, ...], scouting: float, regraft: Call[float], step: Call[float], spread: Vector
) -> Call[float]:
    """The scout makes `regraft`s and `step`s of the size `spread`, which must be on the operands `changed`."""
    outgroup = getattr(getattr(tree.law, "constraints", None), "outgroup", None)
    work = new_work(tree.value, anchor=tree.value.tip(outgroup.names[0]) if outgroup else 0)
    forks, scout = new_forks(tree.value.n_tips), new_hung(tree.value)

    def tune(_: Matrix, size: float, __: float) -> float:
        absorb(*forks)
        return size

    known = Holding(forks, (State(forks.seen, tune), State(forks.known), State(forks.starts)))
    jumps = [Call[float](jump, RNG, *changed, known, work, visit) for visit in (1.0, SCOUTS_VISIT)]
    reached = Holding(scout, tuple(State(array) for array in (scout.up, scout.length, scout.age) if len(array)))
    parts = map(Part, [*jumps, regraft, step])
    return Call(jump_or_explore, RNG, *changed, scouting, *parts, reached, State(spread), POSTERIOR)
