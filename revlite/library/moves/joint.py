"""Moves that carry the variables given to `addVariable` up or down together."""

from typing import Any

import numpy as np

from revlite.engine.proposal import Changed, Step
from revlite.errors import RevError
from revlite.graph.annotations import Bool, RealPos
from revlite.graph.call import RNG, Call
from revlite.graph.node import Node
from revlite.graph.vectors import leaves
from revlite.inference.deferred import Added, Move
from revlite.jit import Rng, Vector, kernel
from revlite.jit.scalar import exp
from revlite.language.declare import update
from revlite.library.moves.declare import move
from revlite.library.moves.scalar import log_width
from revlite.library.moves.targets import real_numbers, size_of, variables
from revlite.library.moves.vector import Delta, Lambda
from revlite.library.phylo.priors.laws import root_is_free
from revlite.library.phylo.types import TIME_TREE
from revlite.maths.proposals import vector
from revlite.maths.steps import window
from revlite.phylo.proposals.ages import scale_ages
from revlite.phylo.tree import TreeArrays


def joint_example(name: str) -> str:
    return f"a ~ dnGamma(2, 1); b ~ dnGamma(2, 1); m = {name}(); m.addVariable(a, up=TRUE); m.addVariable(b, up=FALSE)"


@update("addVariable", links=True, example=joint_example("mvUpDownScale"))
def add_variable(joint: Move, var: Node[Any], up: Bool | None = None) -> Move:
    """Adds a variable, or a vector of them, to a joint move. With `up=FALSE` it goes against the others."""
    if not joint.takes_additions:
        raise RevError(f"{joint.name} takes no further variables.")
    variables(var)
    return joint.adding(var, up)


def _directed(added: Added) -> tuple[Changed, Vector]:
    changed = real_numbers(*(node for node, _ in added))
    return changed, np.concatenate([np.full(size_of(Changed(node)), _direction(up)) for node, up in added])


def _direction(up: bool | None) -> float:
    return -1.0 if up is False else 1.0


@move("mvUpDownSlide", example=joint_example("mvUpDownSlide"))
def up_down_slide(delta: Delta = 1.0, *, added: Added) -> Call[float]:
    """Adds one uniform step to the variables that go up, and subtracts it from the others."""
    changed, directions = _directed(added)
    return Call(vector.slide_together, RNG, changed, Step(delta), directions, False)


@move("mvUpDownSlideBactrian", example=joint_example("mvUpDownSlideBactrian"))
def up_down_slide_bactrian(lambda_: Lambda = 1.0, *, added: Added) -> Call[float]:
    """Like mvUpDownSlide, with a step of about `lambda` either way."""
    changed, directions = _directed(added)
    return Call(vector.slide_together, RNG, changed, Step(lambda_, "lambda"), directions, True)


@kernel
def _scale_with_tree(
    rng: Rng, x: Vector, directions: Vector, tree: TreeArrays, direction: float, with_root: bool, width: float
) -> float:
    ln_factor = window(rng, width)
    return vector.scale_by(x, ln_factor, directions) + scale_ages(tree, exp(direction * ln_factor), with_root)


@move("mvUpDownScale", example=joint_example("mvUpDownScale"))
def up_down_scale(lambda_: RealPos = 1.0, *, added: Added) -> Call[float]:
    """Multiplies the variables that go up by one factor, and divides the others by it.

    One of them may be a time tree, whose free ages are scaled. If its root age is a variable, add that too.
    """
    each = [(leaf, up) for node, up in added for leaf in leaves(node)]
    trees = [pair for pair in each if pair[0].type.is_a(TIME_TREE)]
    numbers = tuple(pair for pair in each if not pair[0].type.is_a(TIME_TREE))
    if len(trees) > 1:
        raise RevError(f"mvUpDownScale takes one tree, not both '{trees[0][0]}' and '{trees[1][0]}'.")
    changed, directions = _directed(numbers) if numbers or not trees else (np.zeros(0), np.zeros(0))
    if not trees:
        return Call(vector.scale_together, RNG, changed, log_width(lambda_), directions)
    ((tree, up),) = trees
    scaled = Changed(tree), _direction(up), root_is_free(tree)
    return Call(_scale_with_tree, RNG, changed, directions, *scaled, log_width(lambda_))
