"""Moves on one branch length at a time."""

from revlite.engine.proposal import Step
from revlite.graph.annotations import RealPos, RealPositives
from revlite.graph.call import RNG, Call
from revlite.graph.node import Node
from revlite.language.signature import Stochastic
from revlite.library.moves.declare import move
from revlite.library.moves.targets import MOST_LOG_WIDTH
from revlite.library.phylo.examples import UNROOTED
from revlite.library.phylo.moves.targets import Total, lengths_and_total, own_lengths
from revlite.library.phylo.types import BranchLengthTree
from revlite.phylo.proposals.unrooted import scale_branch, step_length, step_own_length

FIRST_STEP = 0.05  # for the cube root of a length


@move("mvBranchLengthScale", example=UNROOTED + "moves = [mvBranchLengthScale(tree, weight=5)]", target=0.234)
def branch_length_scale(tree: Stochastic[BranchLengthTree], delta: RealPos = 1.0) -> Call[float]:
    """Multiplies one branch length by exp(`delta` u), with u uniform from -1/2 to 1/2."""
    return Call(scale_branch, RNG, own_lengths(tree), Step(delta, most=MOST_LOG_WIDTH))


@move("mvBranchLengthStep", example=UNROOTED + "moves = [mvBranchLengthStep(tree, weight=5)]", target=0.3)
def branch_length_step(
    lengths: Node[BranchLengthTree | RealPositives], total: Total = None, sigma: RealPos = FIRST_STEP
) -> Call[float]:
    """Adds about `sigma`, either way, to the cube root of one length of a tree or a vector.

    One step size then suits long and short branches. If `lengths` is a simplex, `total` is its factor.
    """
    step = Step(sigma, "sigma")
    if lengths.type.is_numeric:
        return Call(step_length, RNG, *lengths_and_total(lengths, total), step)
    lengths_and_total(None, total)  # refuses a total
    return Call(step_own_length, RNG, own_lengths(lengths), step)
