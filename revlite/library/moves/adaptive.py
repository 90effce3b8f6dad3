"""Moves that learn the shape of the posterior while they are tuned."""

import math

import numpy as np

from revlite.engine.proposal import State, Step
from revlite.errors import RevError
from revlite.graph.annotations import Bool, Natural, Probability, Real, RealPos
from revlite.graph.call import RNG, Call, value_of
from revlite.graph.node import AnyNode
from revlite.graph.types import PROBABILITY, REAL_POS, SIMPLEX
from revlite.inference.deferred import Added
from revlite.jit import Ints, Matrix
from revlite.language.signature import Stochastic
from revlite.library.distributions.laws import is_fixed
from revlite.library.moves.declare import move
from revlite.library.moves.targets import real_numbers, variables
from revlite.maths.proposals import adaptive

MOST_JOINT_NUMBERS = 5000
BEST_SCALE = 2.38**2  # over the dimension, for a normal target (Gelman, Roberts and Gilks 1996)
MIRROR_FACTOR = 1.1


def _mirror(
    x: AnyNode, on_logs: bool, waits: tuple[int, int, int], mu0: float, sigma: float, adapt_only: bool
) -> Call[float]:
    shape, schedule = State(np.array([mu0, sigma])), np.array(waits)

    def tune(lesson: Matrix, step: float, usual: float) -> float:
        if (variance := adaptive.learned_covariance(lesson, schedule)) is not None:
            shape.array[:] = lesson[adaptive.MEANS, 0], math.sqrt(variance[0, 0])
        return step if adapt_only else step * MIRROR_FACTOR ** float(np.sign(usual - step))

    lesson = State(adaptive.new_lesson(1), tune)
    step = Step(sigma, "sigma", least=0.1, most=1e3)
    return Call(adaptive.mirror, RNG, real_numbers(x), step, on_logs, shape, lesson, schedule)


@move("mvMirror", example="x ~ dnNormal(0, 1); moves = [mvMirror(x)]")
def mirror(
    x: Stochastic[Real],
    waitBeforeLearning: Natural = 500,
    waitBeforeUsing: Natural = 1000,
    maxUpdates: Natural = 10000,
    mu0: Real = 0.0,
    sigma: RealPos = 1.0,
    *,
    adaptOnly: Bool = False,
) -> Call[float]:
    """Jumps to about the other side of a centre. That starts at `mu0`, and tuning moves it to the chain's mean.

    The waits and `maxUpdates` count tries of the move. With `adaptOnly`, tuning leaves `sigma` as it is.
    """
    return _mirror(x, False, (waitBeforeLearning, waitBeforeUsing, maxUpdates), mu0, sigma, adaptOnly)


@move("mvMirrorMultiplier", example="x ~ dnGamma(4, 2); moves = [mvMirrorMultiplier(x)]")
def mirror_multiplier(
    x: Stochastic[Real],
    waitBeforeLearning: Natural = 500,
    waitBeforeUsing: Natural = 1000,
    maxUpdates: Natural = 10000,
    mu0: Real = 0.0,
    sigma: RealPos = 1.0,
    *,
    adaptOnly: Bool = False,
) -> Call[float]:
    """mvMirror on the logarithm of the variable, for rates and other positive numbers."""
    return _mirror(x, True, (waitBeforeLearning, waitBeforeUsing, maxUpdates), mu0, sigma, adaptOnly)


def _lasting_bounds(x: AnyNode) -> list[float]:
    """The prior's bounds if they are fixed, or else the type's. A simplex's elements move as logarithms."""
    if x.type.is_a(SIMPLEX):
        return [0.0, math.inf]
    kind = real_numbers(x).nodes[0].type.innermost
    by_type = 0.0 if kind.is_a(REAL_POS) else -math.inf, 1.0 if kind.is_a(PROBABILITY) else math.inf
    low, high = (value_of(own) if is_fixed(own) else wide for own, wide in zip(x.law.bounds, by_type, strict=True))
    return [max(low, by_type[0]), min(high, by_type[1])]


def ranges(name: str, nodes: list[AnyNode]) -> tuple[Matrix, Ints]:
    """The bounds of each of the nodes' numbers, and where among these each simplex starts and ends."""
    sizes = [np.size(node.value) for node in nodes]
    if sum(sizes) > MOST_JOINT_NUMBERS:
        raise RevError(f"{name} moves at most {MOST_JOINT_NUMBERS} numbers, not {sum(sizes)}.")
    bounds = np.array([_lasting_bounds(node) for node in nodes], float).reshape(-1, 2).repeat(sizes, axis=0)
    spans = zip(nodes, np.cumsum(sizes), sizes, strict=True)
    return bounds, np.array([(end - count, end) for node, end, count in spans if node.type.is_a(SIMPLEX)], int).ravel()


@move("mvAVMVN", target=0.234, example="a ~ dnGamma(2, 1); joint = mvAVMVN(weight=4); joint.addVariable(a)")
def joint_normal(
    sigmaSquared: RealPos = 1.0,
    epsilon: Probability = 0.05,
    waitBeforeLearning: Natural = 2500,
    waitBeforeUsing: Natural = 5000,
    maxUpdates: Natural = 10000,
    *,
    added: Added,
) -> Call[float]:
    """One normal step of all the variables given to `addVariable`, whose covariance tuning learns (Baele et al. 2017).

    Positive numbers and simplexes move as logarithms, and bounded ones as logits. The learned correlations are shrunk
    by the share `epsilon`. The waits and `maxUpdates` count tries of the move.
    """
    if any(up is not None for _, up in added):
        raise RevError("mvAVMVN learns the directions of its variables, so its addVariable takes no 'up'.")
    changed = variables(*(node for node, _ in added))
    bounds, simplexes = ranges("mvAVMVN", changed.nodes)
    size = len(bounds)
    root, schedule = State(np.eye(size)), np.array([waitBeforeLearning, waitBeforeUsing, maxUpdates])

    def tune(lesson: Matrix, _: float, usual: float) -> float:
        if (covariance := adaptive.learned_covariance(lesson, schedule)) is None:
            return usual
        shrinkage = max(epsilon, 1e-6)
        root.array[:] = np.linalg.cholesky((1 - shrinkage) * covariance + shrinkage * np.diag(np.diag(covariance)))
        was_in_use, lesson[adaptive.COUNTS, adaptive.IS_IN_USE] = lesson[adaptive.COUNTS, adaptive.IS_IN_USE], 1
        return usual if was_in_use else BEST_SCALE / size

    lesson, step = State(adaptive.new_lesson(size), tune), Step(sigmaSquared, "sigmaSquared", most=1e4)
    return Call(adaptive.joint_normal, RNG, changed, step, bounds, simplexes, root, lesson, schedule)
