"""Joint moves that need no advice on directions."""

import math
from typing import Any

import numpy as np

from revlite.engine.proposal import Changed, State, Step
from revlite.errors import RevError
from revlite.graph.annotations import Real, RealPos, Reals
from revlite.graph.call import RNG, Call, Stack
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import REAL_POS
from revlite.jit import Matrix, Rng, Vector, kernel
from revlite.language.signature import Stochastic
from revlite.library.moves.adaptive import ranges
from revlite.library.moves.declare import move
from revlite.library.moves.targets import MOST_LOG_WIDTH, number_type, real_numbers, variables
from revlite.library.phylo.moves.guided import own_lengths
from revlite.library.phylo.types import BRANCH_LENGTH_TREE, BranchLengthTree, TimeTree
from revlite.maths.proposals import joint
from revlite.maths.proposals.adaptive import new_lesson
from revlite.phylo.measures import tree_length
from revlite.phylo.tree import TreeArrays

NOTHING = np.zeros(0)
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
    angle: RealPos = 0.5,
) -> Call[float]:
    """Fits a multivariate t distribution to real numbers and simplexes as the chain runs, and proposes from it.

    It learns from the other moves of these variables, so they need some. The elements or branch lengths of `together`
    count as one variable: if positive they all change by one factor, and otherwise by one step. Rates are fitted
    `given` the length of their time tree. A small `angle` makes short steps, and one of pi/2 independent draws.
    """
    variables(*x, *filter(None, [together]))
    changed = Changed(*x)
    is_tree = together is not None and together.type.is_a(BRANCH_LENGTH_TREE)
    crowd = NOTHING if not together else own_lengths(together) if is_tree else real_numbers(together)
    is_scaled = together is not None and (is_tree or is_positive(together))
    conditions = Stack[Vector](Call(tree_length, given)) if given else NOTHING
    chart = joint.new_chart(*ranges("mvLearnedJoint", changed.nodes), bool(together) + bool(given), is_scaled)
    size = len(chart.point)
    if not size:
        raise RevError("mvLearnedJoint has nothing to change.")
    shape = State(np.zeros((size + 1, size)))

    def tune(lesson: Matrix, step: float, usual: float) -> float:
        was_in_use = shape.array[0, 0]
        joint.fit(lesson, chart, shape.array, fixed=int(given is not None))
        return usual if was_in_use else step

    step = Step(angle, "angle", least=1e-3, most=WIDEST_ANGLE)
    learning = step, chart, State(new_lesson(size), tune), shape
    return Call(
        _leap_with_tree if is_tree else joint.leap, RNG, changed if x else NOTHING, crowd, conditions, *learning
    )


@kernel
def _leap_with_tree(
    rng: Rng,
    x: Vector,
    tree: TreeArrays,
    given: Vector,
    angle: float,
    chart: joint.Chart,
    lesson: Matrix,
    shape: Matrix,
) -> float:
    return joint.leap(rng, x, tree.length[:-1], given, angle, chart, lesson, shape)


@move(
    "mvWithEffects",
    example="sd ~ dnExponential(1); for (i in 1:5) x[i] ~ dnNormal(0, sd); moves = [mvWithEffects(sd, x, stretch=1)]",
)
def with_effects(
    x: Stochastic[Real], effects: Node[Reals], shift: Real = 0.0, stretch: Real = 0.0, sigma: RealPos = 0.1
) -> Call[float]:
    """Steps a parameter by u, about `sigma` either way, and takes the `effects` that are drawn by it along.

    They are shifted by `shift` u, and stretched about their mean by exp(`stretch` u). Positive variables move as
    logarithms. So the mean of a normal or lognormal distribution has `shift=1`, and its spread `stretch=1`.
    """
    real_numbers(x, effects)
    step, on_logs = Step(sigma, "sigma", most=MOST_LOG_WIDTH), np.array([is_positive(x), is_positive(effects)], int)
    return Call(joint.carry, RNG, Changed(x), Changed(effects), step, on_logs, shift, stretch)


def is_positive(node: AnyNode) -> bool:
    return number_type(node.type).is_a(REAL_POS)
