"""A joint move that fits a distribution to what the chain has seen, and proposes from it."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from revlite.engine.proposal import Changed, State, Step
from revlite.errors import RevError
from revlite.graph.annotations import Real, RealPos, Reals
from revlite.graph.call import RNG, Call
from revlite.graph.node import AnyNode, Node
from revlite.jit import Matrix, Rng, Vector, kernel
from revlite.language.signature import Stochastic
from revlite.library.moves.adaptive import ranges
from revlite.library.moves.declare import move
from revlite.library.moves.targets import NOTHING, carried, is_positive, real_numbers, variables
from revlite.library.phylo.moves.targets import own_lengths
from revlite.library.phylo.types import BRANCH_LENGTH_TREE, BranchLengthTree, TimeTree
from revlite.maths.proposals import joint
from revlite.maths.proposals.adaptive import new_lesson
from revlite.phylo.measures import branch_lengths
from revlite.phylo.tree import TreeArrays

WIDEST_ANGLE = 2 * math.pi / 3  # beyond a right angle, a step goes to the other side of the mean


@move(
    "mvLearnedJoint",
    target=0.25,
    adapts=True,
    example="a ~ dnGamma(2, 1); b ~ dnNormal(a, 0.1); moves = [mvScale(a), mvSlide(b), mvLearnedJoint(a, b)]",
)
def learned_joint(
    *x: Node[Any],
    together: Node[Real | Reals | BranchLengthTree] | None = None,
    given: Node[TimeTree] | None = None,
    along: Stochastic[Real] | None = None,
    shift: Real = 1.0,
    angle: RealPos = 0.5,
) -> Call[float]:
    """Fits a multivariate t distribution to real numbers and simplexes as the chain runs, and proposes from it.

    It learns from other moves: variables with none get automatic ones. The elements or branch lengths of `together`
    count as one variable: if positive they all change by one factor, and otherwise by one step. Rates are fitted
    `given` the length of their time tree. A parameter that draws them can go `along`, with the `shift` that it has in
    mvWithEffects. A small `angle` makes short steps, and one of pi/2 independent draws.
    """
    variables(*x, *filter(None, [together, along]))
    if (along and not together) or (shift != 1 and not along) or not shift:
        raise RevError("In mvLearnedJoint, 'along' needs 'together', and 'shift' needs 'along' and cannot be 0.")
    is_tree = together is not None and together.type.is_a(BRANCH_LENGTH_TREE)
    crowd = NOTHING if not together else own_lengths(together) if is_tree else carried(together)
    is_scaled = None if not together else is_tree or is_positive(together)
    times = Call[Vector](branch_lengths, given, np.zeros(given.value.n_nodes - 1)) if given else NOTHING
    rider = real_numbers(along) if along else NOTHING, bool(along and is_positive(along)), 1 / shift
    operands = Changed(*x) if x else NOTHING, crowd, times, *rider
    fitted = learning("mvLearnedJoint", x, angle, is_scaled, is_given=bool(given))
    return Call(_leap_with_tree if is_tree else joint.leap_with_rider, RNG, *operands, *fitted)


def learning(
    name: str, x: Sequence[AnyNode], angle: float, is_scaled: bool | None, is_given: bool = False
) -> tuple[Step, joint.Chart, State, State]:
    """The last operands of `joint.leap`. `is_scaled` is None if there is no crowd."""
    chart = joint.new_chart(*ranges(name, Changed(*x).nodes), (is_scaled is not None) + is_given, bool(is_scaled))
    size = len(chart.point)
    if size == is_given:
        raise RevError(f"{name} has nothing to change.")
    shape = State(np.zeros((size + 1, size)))

    def tune(lesson: Matrix, step: float, usual: float) -> float:
        was_in_use = shape.array[0, 0]
        joint.fit(lesson, chart, shape.array, fixed=int(is_given))
        return usual if was_in_use else step

    return Step(angle, "angle", least=1e-3, most=WIDEST_ANGLE), chart, State(new_lesson(size), tune), shape


@kernel
def _leap_with_tree(
    rng: Rng,
    x: Vector,
    tree: TreeArrays,
    times: Vector,
    rider: Vector,
    on_logs: bool,
    slope: float,
    angle: float,
    chart: joint.Chart,
    lesson: Matrix,
    shape: Matrix,
) -> float:
    return joint.leap_with_rider(rng, x, tree.length[:-1], times, rider, on_logs, slope, angle, chart, lesson, shape)
