"""Moves that walk round a tree and step each branch or node in turn.

The likelihoods follow with their focus, so a step costs about one message, where others cost a path to the centre.
Each step is accepted or rejected by the whole posterior, and their order depends on the topology alone.
"""

from math import inf
from typing import Any, NamedTuple

import numpy as np

from revlite.engine.proposal import ACCEPT, POSTERIOR, Changed, Holding, Posterior, State, Step, Tally, ln_ratio
from revlite.errors import RevError
from revlite.graph.annotations import RealPos, RealPositives
from revlite.graph.call import RNG, Call
from revlite.graph.node import AnyNode, Node
from revlite.inference.tuning import step_factor
from revlite.jit import Matrix, Rng, Vector, kernel
from revlite.jit.scalar import divide, exp, log
from revlite.language.signature import Stochastic
from revlite.library.automatic.plan import sources
from revlite.library.moves.declare import move
from revlite.library.moves.targets import NOTHING, variables
from revlite.library.phylo.examples import DATED, UNROOTED
from revlite.library.phylo.moves.lengths import FIRST_STEP
from revlite.library.phylo.moves.targets import Total, check_branches, lengths_and_total, observed_on, own_lengths
from revlite.library.phylo.types import BranchLengthTree, TimeTree
from revlite.maths.steps import bactrian
from revlite.phylo.likelihood.hanging import CENTRE
from revlite.phylo.proposals.hung import as_shares
from revlite.phylo.proposals.surgery import after_in_preorder, is_free, older_child_age, set_age
from revlite.phylo.tree import Tree, TreeArrays

FACTOR, TRIED, ACCEPTED = range(3)
MOST_FACTOR = 1e3


class Steps(NamedTuple):
    """Each node's step is the move's, times a FACTOR of its own."""

    nodes: Matrix
    tally: Vector


@move("mvBranchSweep", example=UNROOTED + "moves = [mvBranchSweep(tree)]", target=0.3)
def branch_sweep(
    x: Node[BranchLengthTree | RealPositives],
    tree: Node[Tree] | None = None,
    total: Total = None,
    sigma: RealPos = FIRST_STEP,
) -> Call[float]:
    """Adds about `sigma`, either way, to the cube root of each branch's length or rate in turn.

    `x` is a tree with lengths of its own, or a vector with a number for each branch of `tree`. If it is a simplex,
    `total` is its factor.
    """
    if x.type.is_numeric != bool(tree):
        raise RevError("Give a 'tree' if 'x' is a vector, and only then.")
    if not tree:
        return Call(_sweep_branches, RNG, own_lengths(x), *lengths_and_total(None, total), *_walk(x, sigma))
    check_branches(tree, x)
    numbers = lengths_and_total(x, total)
    if not set(numbers[0].nodes).isdisjoint(sources([tree])):
        raise RevError(f"'{tree}' is made from '{x}'. Give the topology that it is made from instead.")
    return Call(_sweep_branches, RNG, tree, *numbers, *_walk(tree, sigma))


@move("mvNodeTimeSweep", example=DATED + "moves = [mvNodeTimeSweep(tree)]", target=0.3)
def node_time_sweep(tree: Stochastic[TimeTree], sigma: RealPos = 1.0) -> Call[float]:
    """Moves each node but the root in turn, between its older child and its parent.

    It adds about `sigma`, either way, to the logit of the share of that way at which the node lies.
    """
    return Call(_sweep_ages, RNG, variables(tree), *_walk(tree, sigma))


class _Foci(Changed):
    """A sweep leaves them as it found them, so they are not part of its name."""

    def __init__(self, observed: list[AnyNode]) -> None:
        super().__init__(*(node.latent for node in observed if node.latent))
        self.given = ()


def _walk(tree: AnyNode, sigma: float) -> tuple[Any, ...]:
    """The last operands of a sweep."""
    observed, steps = observed_on(tree), Steps(np.tile([1.0, 0.0, 0.0], (tree.value.n_nodes, 1)), np.zeros(2))
    learned = Holding(steps, (State(steps.nodes, _even_out), Tally(steps.tally)))
    return _Foci(observed) if observed else NOTHING, Step(sigma, "sigma"), learned, POSTERIOR


def _even_out(nodes: Matrix, _: float, usual: float) -> float:
    """Bring each node's acceptance rate nearer to that of all, and leave the mean step to the tuner."""
    factors, tried, accepted = nodes.T
    if (is_tried := tried > 0).any():
        change = np.log(step_factor(accepted[is_tried] / tried[is_tried], (accepted.sum() + 1) / (tried.sum() + 2)))
        factors[is_tried] = np.clip(factors[is_tried] * np.exp(change - change.mean()), 1 / MOST_FACTOR, MOST_FACTOR)
    tried[:] = accepted[:] = 0
    return usual


@kernel
def _sweep_branches(
    rng: Rng,
    tree: TreeArrays,
    given: Vector,
    total: Vector,
    foci: Vector,
    sigma: float,
    steps: Steps,
    posterior: Posterior,
) -> float:
    lengths, root, height = given if len(given) else tree.length, len(tree.parent) - 1, 0.0
    node = tree.first_child[root]
    while node >= 0:
        _focus(foci, tree.parent[node])
        old = lengths[node] * (total[0] if len(total) else 1.0)
        new = abs(old ** (1 / 3) + sigma * steps.nodes[node, FACTOR] * bactrian(rng)) ** 3
        ln_hastings = 2 / 3 * log(divide(new, old)) + _set_length(lengths, total, node, new)
        reached = ln_ratio(posterior)
        if _is_accepted(rng, reached - height + ln_hastings, steps, node):
            height = reached
        else:
            _set_length(lengths, total, node, old)
        node = after_in_preorder(tree, node, root)
    _focus(foci, CENTRE)
    return ACCEPT


@kernel
def _set_length(lengths: Vector, total: Vector, branch: int, length: float) -> float:
    """Returns the log Jacobian of `as_shares`."""
    for each in range(len(lengths) * len(total)):
        lengths[each] *= total[0]
    lengths[branch] = length
    return as_shares(lengths, total)


@kernel
def _sweep_ages(rng: Rng, tree: TreeArrays, foci: Vector, sigma: float, steps: Steps, posterior: Posterior) -> float:
    root, height = len(tree.parent) - 1, 0.0
    node = tree.first_child[root]
    while node >= 0:
        if is_free(tree, node):
            _focus(foci, tree.parent[node])
            low, old, high = older_child_age(tree, node), tree.age[node], tree.age[tree.parent[node]]
            odds = divide(old - low, high - old) * exp(sigma * steps.nodes[node, FACTOR] * bactrian(rng))
            new = high - (high - low) / (1 + odds)
            reached = -inf
            if low < new < high:
                set_age(tree, node, new)
                reached = ln_ratio(posterior)
            ln_hastings = log(divide((new - low) * (high - new), (old - low) * (high - old)))
            if _is_accepted(rng, reached - height + ln_hastings, steps, node):
                height = reached
            else:
                set_age(tree, node, old)
        node = after_in_preorder(tree, node, root)
    _focus(foci, CENTRE)
    return ACCEPT


@kernel(inline=True)
def _focus(foci: Vector, node: int) -> None:
    for at in range(len(foci)):
        foci[at] = node


@kernel
def _is_accepted(rng: Rng, ln_odds: float, steps: Steps, node: int) -> bool:
    is_accepted = ln_odds > -rng.standard_exponential()
    steps.nodes[node, TRIED] += 1
    steps.nodes[node, ACCEPTED] += is_accepted
    steps.tally[0] += 1
    steps.tally[1] += is_accepted
    return is_accepted
