"""Moves on the ages of a time tree's nodes, alone or together with branch rates."""

from revlite.engine.proposal import Step
from revlite.errors import RevError
from revlite.graph.annotations import RealPos, RealPositives
from revlite.graph.call import RNG, Call
from revlite.graph.node import AnyNode, Node
from revlite.inference.deferred import Added, Move
from revlite.language.declare import update
from revlite.language.signature import Stochastic
from revlite.library.moves.declare import move
from revlite.library.moves.targets import MOST_LOG_WIDTH, NOTHING, real_numbers
from revlite.library.phylo.examples import DATED, RELAXED
from revlite.library.phylo.moves.targets import binary_tree, branch_rates
from revlite.library.phylo.priors.laws import root_is_free
from revlite.library.phylo.types import TimeTree
from revlite.phylo.proposals import ages


@move("mvNodeTimeSlideUniform", example=DATED + "moves = [mvNodeTimeSlideUniform(tree, weight=4)]")
def node_time_slide_uniform(tree: Stochastic[TimeTree]) -> Call[float]:
    """Draws the age of a node other than the root uniformly between its older child and its parent."""
    return Call(ages.slide_node, RNG, binary_tree(tree))


@move("mvNodeTimeSlideBeta", example=DATED + "moves = [mvNodeTimeSlideBeta(tree, delta=5)]")
def node_time_slide_beta(tree: Stochastic[TimeTree], delta: RealPos = 1.0, offset: RealPos = 2.0) -> Call[float]:
    """Redraws the share x of the way from a node's older child to its parent at which it lies.

    The draw is from Beta(`delta` x + `offset`, `delta` (1 - x) + `offset`).
    """
    return Call(ages.slide_node_beta, RNG, binary_tree(tree), _concentration(delta, "delta"), offset)


@move("mvNodeTimeScale", example=DATED + "moves = [mvNodeTimeScale(tree)]", target=0.234)
def node_time_scale(tree: Stochastic[TimeTree], lambda_: RealPos = 1.0) -> Call[float]:
    """Multiplies a node's height above its older child by exp(`lambda` u), with u uniform from -1/2 to 1/2."""
    return Call(ages.scale_node, RNG, binary_tree(tree), Step(lambda_, "lambda", most=MOST_LOG_WIDTH))


@move("mvSubtreeScale", example=DATED + "moves = [mvSubtreeScale(tree)]")
def subtree_scale(tree: Stochastic[TimeTree]) -> Call[float]:
    """Draws a node's age between its oldest tip and its parent, and scales the ages within its subtree along."""
    return Call(ages.scale_subtree, RNG, binary_tree(tree))


@move("mvTreeScale", example=DATED + "moves = [mvTreeScale(tree, delta=0.5)]", target=0.234)
def tree_scale(
    tree: Stochastic[TimeTree], rootAge: Stochastic[RealPos] | None = None, delta: RealPos = 1.0
) -> Call[float]:
    """Multiplies the ages of all inner nodes, and `rootAge`, by exp(`delta` u), with u uniform from -1/2 to 1/2.

    If the tree's distribution has a root age, the root moves only when that variable is given here.
    """
    variable = real_numbers(rootAge) if rootAge else NOTHING
    return Call(ages.scale_tree, RNG, binary_tree(tree), variable, root_is_free(tree), Step(delta, most=MOST_LOG_WIDTH))


@move("mvRootTimeSlideUniform", example=DATED + "moves = [mvRootTimeSlideUniform(tree, origin=50)]")
def root_time_slide_uniform(tree: Stochastic[TimeTree], origin: Node[RealPos]) -> Call[float]:
    """Draws the root's age uniformly between its older child and `origin`."""
    return Call(ages.slide_root, RNG, binary_tree(tree), origin)


@move("mvRootTimeSlide", example=DATED + "moves = [mvRootTimeSlide(tree, delta=0.5)]")
def root_time_slide(tree: Stochastic[TimeTree], delta: RealPos = 1.0) -> Call[float]:
    """Slides the root within a window of width `delta`, reflected at its older child."""
    return Call(ages.nudge_root, RNG, binary_tree(tree), Step(delta))


@move("mvRootTimeScaleBactrian", example=DATED + "moves = [mvRootTimeScaleBactrian(tree)]")
def root_time_scale_bactrian(tree: Stochastic[TimeTree]) -> Call[float]:
    """Scales the root's height above its older child, by a tuned factor that is seldom near 1."""
    return Call(ages.scale_root, RNG, binary_tree(tree), Step(1.0, "lambda", most=100))


@move("mvRateAgeBetaShift", "mvNodeRateTimeSlideBeta", example=RELAXED + "moves = [mvRateAgeBetaShift(tree, rates)]")
def rate_age_beta_shift(tree: Stochastic[TimeTree], rates: Node[RealPositives], delta: RealPos = 1.0) -> Call[float]:
    """Slides a node as `mvNodeTimeSlideBeta` does, and changes its three branches' rates to keep rate times time."""
    return _shift(tree, [rates], _concentration(delta, "delta"))


@move("mvNodeRateTimeSlideUniform", example=RELAXED + "moves = [mvNodeRateTimeSlideUniform(tree, rates)]")
def node_rate_time_slide_uniform(tree: Stochastic[TimeTree], rates: Node[RealPositives]) -> Call[float]:
    """As `mvRateAgeBetaShift`, with a uniform draw of the age."""
    return _shift(tree, [rates], 0.0)


@move("mvRateAgeProposal", example=RELAXED + "shift = mvRateAgeProposal(tree, alpha=5); shift.addRates(rates)")
def rate_age_proposal(tree: Stochastic[TimeTree], alpha: RealPos = 1.0, *, added: Added) -> Call[float]:
    """As `mvRateAgeBetaShift`, for each vector of branch rates that `addRates` gives it."""
    if not added:
        raise RevError("mvRateAgeProposal has no rates. Call its addRates before you add it to the moves.")
    return _shift(tree, [rates for rates, *_ in added], _concentration(alpha, "alpha"))


@update("addRates", example=RELAXED + "shift = mvRateAgeProposal(tree); shift.addRates(rates)", links=True)
def add_rates(proposal: Move, rates: Node[RealPositives]) -> Move:
    """Gives `mvRateAgeProposal` one more vector of branch rates."""
    if proposal.build is not rate_age_proposal:
        raise RevError(f"{proposal.name} takes no rates.")
    return proposal.adding(rates)


def _concentration(value: float, label: str) -> Step:
    return Step(value, label, is_inverse=True, least=1e-3, most=1e6)


def _shift(tree: AnyNode, vectors: list[AnyNode], concentration: Step | float) -> Call[float]:
    return Call(ages.shift_age_and_rates, RNG, binary_tree(tree), branch_rates(tree, *vectors), concentration)
