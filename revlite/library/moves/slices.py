"""Slice samplers, which evaluate the posterior until they find a point above a random level."""

from math import cos, inf, sin, tau
from typing import Any, Literal

import numpy as np

from revlite.engine.proposal import ACCEPT, ACCEPT_AS_EVALUATED, POSTERIOR, Posterior, State, Step, ln_ratio
from revlite.errors import RevError
from revlite.graph.annotations import Bool, Real, RealPos, Reals
from revlite.graph.call import RNG, Call, Stack
from revlite.graph.node import AnyNode, Node
from revlite.graph.vectors import leaves
from revlite.jit import Matrix, Rng, Vector, kernel
from revlite.language.signature import Stochastic
from revlite.library.distributions.family import Member
from revlite.library.distributions.multivariate import Independent
from revlite.library.moves.declare import move
from revlite.library.moves.targets import real_numbers
from revlite.maths.steps import between, pick

MOST_STEPS_OUT, MOST_DOUBLINGS, MOST_SHRINKS = 100, 20, 200
STEPS_IN_WINDOW = 4


def _travel(widest: float) -> State:
    """The sum and the number of the steps made, from which tuning sets the window."""

    def tune(travel: Vector, window: float, _: float) -> float:
        distance, steps = travel
        travel /= 2  # the far steps of an early, unsettled chain fade
        return min(STEPS_IN_WINDOW * distance / steps, widest) if distance > 0 else window

    return State(np.zeros(2), tune)


@kernel
def _is_above(posterior: Posterior, x: Vector, point: float, level: float) -> bool:
    x[0] = point
    return ln_ratio(posterior) > level


@kernel
def _stepped_out(
    rng: Rng, posterior: Posterior, x: Vector, left: float, width: float, level: float
) -> tuple[float, float]:
    right, leftward = left + width, pick(rng, MOST_STEPS_OUT)
    for _ in range(leftward):
        if not _is_above(posterior, x, left, level):
            break
        left -= width
    for _ in range(MOST_STEPS_OUT - 1 - leftward):
        if not _is_above(posterior, x, right, level):
            break
        right += width
    return left, right


@kernel
def _doubled(rng: Rng, posterior: Posterior, x: Vector, left: float, width: float, level: float) -> tuple[float, float]:
    right = left + width
    left_is_in, right_is_in = _is_above(posterior, x, left, level), _is_above(posterior, x, right, level)
    for _ in range(MOST_DOUBLINGS):
        if not (left_is_in or right_is_in):
            break
        if rng.random() < 0.5:
            left -= right - left
            left_is_in = _is_above(posterior, x, left, level)
        else:
            right += right - left
            right_is_in = _is_above(posterior, x, right, level)
    return left, right


@kernel
def _doubles_back(
    posterior: Posterior, x: Vector, old: float, new: float, left: float, right: float, width: float, level: float
) -> bool:
    """Whether doubling from the new point could have found the same interval."""
    are_apart = False
    while right - left > 1.1 * width:
        middle = (left + right) / 2
        if not left < middle < right:
            break
        are_apart |= (old < middle) != (new < middle)
        left, right = (left, middle) if new < middle else (middle, right)
        if are_apart and not (_is_above(posterior, x, left, level) or _is_above(posterior, x, right, level)):
            return False
    return True


@kernel
def _slice(rng: Rng, posterior: Posterior, x: Vector, width: float, doubles: bool, travel: Vector) -> float:
    old, level = x[0], -rng.standard_exponential()
    start = old - width * rng.random()
    if doubles:
        first, last = _doubled(rng, posterior, x, start, width, level)
    else:
        first, last = _stepped_out(rng, posterior, x, start, width, level)
    left, right = first, last
    for _ in range(MOST_SHRINKS):
        new = between(rng, left, right)
        if _is_above(posterior, x, new, level) and (
            not doubles or _doubles_back(posterior, x, old, new, first, last, width, level)
        ):
            travel[0] += abs(new - old)
            travel[1] += new != old
            is_evaluated, x[0] = x[0] == new, new
            return ACCEPT_AS_EVALUATED if is_evaluated else ACCEPT
        left, right = (new, right) if new < old else (left, new)
    return -inf


@move("mvSlice", example="x ~ dnGamma(2, 1); moves = [mvSlice(x)]")
def slice_move(
    x: Stochastic[Real], window: RealPos = 1.0, search_method: Literal["stepping_out", "doubling"] = "doubling"
) -> Call[float]:
    """Slice sampling (Neal 2003), which widens its `window` as needed. It evaluates often, but always moves."""
    doubles = search_method == "doubling"
    return Call(_slice, RNG, POSTERIOR, real_numbers(x), Step(window, "window"), doubles, _travel(inf))


@kernel
def _elliptical_slice(
    rng: Rng, posterior: Posterior, x: Vector, means: Vector, sds: Vector, width: float, travel: Vector, axes: Matrix
) -> float:
    level = -rng.standard_exponential()
    for i in range(len(x)):
        axes[0, i], axes[1, i] = (x[i] - means[i]) / sds[i], rng.standard_normal()
        level += axes[0, i] ** 2 / 2
    left = -width * rng.random()
    right = left + width
    angle = right if width == tau else between(rng, left, right)
    for _ in range(MOST_SHRINKS):
        along, across, ln_prior = cos(angle), sin(angle), 0.0
        for i in range(len(x)):
            score = axes[0, i] * along + axes[1, i] * across
            x[i] = means[i] + sds[i] * score
            ln_prior -= score * score / 2
        if ln_ratio(posterior) - ln_prior > level:
            travel[0] += abs(angle)
            travel[1] += 1
            return ACCEPT_AS_EVALUATED
        left, right = (angle, right) if angle < 0 else (left, angle)
        angle = between(rng, left, right)
    return -inf


def _normal_parameters(x: AnyNode) -> list[tuple[Any, Any]]:
    """Operands for the mean and the standard deviation of each of a variable's numbers."""
    law, count = (x.law.base, x.law.size) if isinstance(x.law, Independent) else (x.law, 1)
    if not (isinstance(law, Member) and "dnNormal" in law.family.names):
        raise RevError(f"mvEllipticalSliceSamplingSimple needs normal priors, and '{x}' is {x.formula()}.")
    return [(law.parameters[0], law.parameters[1])] * count


def _refuse_dependence(nodes: list[AnyNode]) -> None:
    moved, seen = set(nodes), set[AnyNode]()
    pending = [parent for node in nodes for parent in node.parents]
    while pending:
        node = pending.pop()
        if node in moved:
            raise RevError(f"mvEllipticalSliceSamplingSimple needs independent priors, but one depends on '{node}'.")
        if node not in seen and not node.is_stochastic:
            seen.add(node)
            pending += node.parents


@move(
    "mvEllipticalSliceSamplingSimple",
    example="for (i in 1:4) x[i] ~ dnNormal(0, 1); moves = [mvEllipticalSliceSamplingSimple(x)]",
)
def elliptical_slice(x: Node[Reals], window: RealPos = tau, *, forceAccept: Bool = False) -> Call[float]:
    """Moves independent normal variables along an ellipse through a draw from their prior (Murray et al. 2010).

    `window` is the angle searched. A search that finds nothing stays put, as `forceAccept` asks, and never fails.
    """
    changed = real_numbers(x)
    _refuse_dependence(changed.nodes)
    means, sds = zip(*(pair for leaf in leaves(x) for pair in _normal_parameters(leaf)), strict=True)
    step, axes = Step(min(window, tau), "window"), np.empty((2, len(sds)))
    return Call(_elliptical_slice, RNG, POSTERIOR, changed, Stack(*means), Stack(*sds), step, _travel(tau), axes)
