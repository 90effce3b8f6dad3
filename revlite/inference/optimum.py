"""The values of a model's continuous variables at which the likelihood, or the posterior density, is highest."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from revlite.engine.proposal import ACCEPT, Changed
from revlite.engine.sampler import flattened
from revlite.graph import law
from revlite.graph.call import Call, value_of
from revlite.graph.model import Model
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import PROBABILITY, REAL, REAL_POS, SIMPLEX
from revlite.inference.chain import Chain, Recipe
from revlite.inference.deferred import Move
from revlite.jit import Rng, Vector, kernel

FARTHEST = 36.0  # on a log or logit scale, where a number is all but at its bound
IMPOSSIBLE = 1e100
DRAWS, STARTS, MOST_ROUNDS = 20, 3, 8
MOST_FOR_SIMPLEX_SEARCH = 12
TOLERANCE = 1e-7


@dataclass(frozen=True)
class Optimum:
    value: float
    values: dict[AnyNode, Any]  # by the model's node
    doubt: str  # why the search did not converge; empty if it did


def continuous(model: Model) -> list[AnyNode]:
    return [node for node in model.free if not node.latent and (node.type.is_a(REAL) or node.type.is_a(REAL.vector))]


def maximum(model: Model, with_prior: bool, rng: Rng) -> Optimum:
    """Climbs from the present values, and from the best of some draws from the prior."""
    nodes = continuous(model)
    space = _Space(model, nodes, with_prior, rng)
    drawn, starts = model.copy(), []
    for _ in range(DRAWS):
        for node in nodes:
            law.redraw(drawn.find(node), rng)
        starts.append(space.point_of([drawn.find(node).value for node in nodes]))
    starts = sorted([np.zeros(len(space.start)), *starts], key=space.loss)[: STARTS - 1]
    point, doubt = _polished(space, min((_descend(space, start) for start in [space.start, *starts]), key=space.loss))
    return Optimum(-space.loss(point), dict(zip(nodes, space.values_at(point), strict=True)), doubt)


class _Scale:
    """Maps numbers without bounds to one variable's values."""

    def __init__(self, node: AnyNode) -> None:
        self.shape, self.is_simplex = np.shape(node.value), node.type.is_a(SIMPLEX)
        self.size = math.prod(self.shape) - self.is_simplex
        kind = node.type.element or node.type
        low, high = (
            value_of(bound) if not _can_change(bound) else widest
            for bound, widest in zip(node.law.bounds, (-math.inf, math.inf), strict=True)
        )
        self.low = max(np.min(low), 0 if kind.is_a(REAL_POS) else -math.inf)
        self.high = min(np.max(high), 1 if kind.is_a(PROBABILITY) else math.inf)
        self.reach = FARTHEST if math.isfinite(self.low) or math.isfinite(self.high) else math.inf

    def value(self, point: Vector) -> Vector:
        if self.is_simplex:
            weights = np.exp(np.append(point, 0))
            return weights / weights.sum()
        if math.isfinite(self.high - self.low):
            return self.low + (self.high - self.low) / (1 + np.exp(-point))  # type: ignore[no-any-return]
        if self.reach == math.inf:
            return point
        return self.low + np.exp(point) if math.isfinite(self.low) else self.high - np.exp(point)  # type: ignore[no-any-return]

    def point(self, value: Vector) -> Vector:
        if self.reach == math.inf:
            return value
        above, below = (np.log(np.maximum(gap, 1e-300)) for gap in (value - self.low, self.high - value))
        if self.is_simplex:
            point = above[:-1] - above[-1]
        else:
            point = above - below if math.isfinite(self.high - self.low) else np.minimum(above, below)
        return np.clip(point, -FARTHEST, FARTHEST)


def _can_change(operand: Any) -> bool:
    return (
        any(map(_can_change, operand.operands))
        if isinstance(operand, Call)
        else isinstance(operand, Node) and operand.random
    )


@kernel
def _assign(x: Vector, wanted: Vector) -> float:
    for at in range(len(x)):
        x[at] = wanted[at]
    return ACCEPT


class _Space:
    """The model as a function of one vector. The sampler computes it, with a move that goes where it is told."""

    def __init__(self, model: Model, nodes: Sequence[AnyNode], with_prior: bool, rng: Rng) -> None:
        self.with_prior, self.scales = with_prior, [_Scale(node) for node in nodes]
        self.names = [str(node) for node, scale in zip(nodes, self.scales, strict=True) for _ in range(scale.size)]
        self.reach = np.concatenate([np.full(scale.size, scale.reach) for scale in self.scales])
        self._cuts = np.cumsum([scale.size for scale in self.scales])[:-1]
        self._wanted = np.zeros(sum(math.prod(scale.shape) for scale in self.scales))
        model = model.copy()
        for node in set(model.free) - {model.find(node) for node in nodes}:
            node.pinned = True
        move = Move("optimize", lambda *own: Call(_assign, Changed(*own), self._wanted), tuple(nodes), {})
        chain = Chain(Recipe(model, [move]), rng, lambda _: [])
        self._sampler, self.start = chain.sampler, self.point_of([chain.model.find(node).value for node in nodes])

    def point_of(self, values: Sequence[Any]) -> Vector:
        return np.concatenate([scale.point(flattened(value)) for scale, value in zip(self.scales, values, strict=True)])

    def values_at(self, point: Vector) -> list[Any]:
        parts = zip(self.scales, np.split(np.clip(point, -self.reach, self.reach), self._cuts), strict=True)
        return [scale.value(part) if scale.shape else scale.value(part).item() for scale, part in parts]

    def loss(self, point: Vector) -> float:
        sampler = self._sampler
        self._wanted[:], accepted = np.hstack(self.values_at(point)), sampler.counts[0, 1]
        sampler.sample(sampler.generation + 1, 1)
        now = sampler.now()
        return (
            IMPOSSIBLE
            if sampler.counts[0, 1] == accepted
            else -float(now.likelihood[0] + self.with_prior * now.prior[0])
        )


def _descend(space: _Space, start: Vector, method: str = "L-BFGS-B") -> Vector:
    from scipy.optimize import minimize

    settings: dict[str, Any] = {
        "jac": "3-point",
        "options": {"ftol": 1e-14, "gtol": 1e-8, "maxfun": 10**6, "maxiter": 2000},
    }
    if method == "Nelder-Mead":
        corners = start + 0.1 * np.eye(len(start) + 1, len(start))
        settings = {"options": {"xatol": 1e-9, "fatol": 1e-11, "initial_simplex": corners}}
    with np.errstate(all="ignore"):
        found = minimize(space.loss, start, method=method, **settings).x  # type: ignore[call-overload]
    return np.clip(min(start, found, key=space.loss), -space.reach, space.reach)  # type: ignore[no-any-return]


def _polished(space: _Space, point: Vector) -> tuple[Vector, str]:
    """Search again until nothing is gained, with methods that need no slopes too, as at the edge of a support."""
    for _ in range(MOST_ROUNDS):
        before = space.loss(point)
        point = _along_axes(space, point)
        if len(point) <= MOST_FOR_SIMPLEX_SEARCH:
            point = _descend(space, point, "Nelder-Mead")
        point = _descend(space, point)
        if before - (least := space.loss(point)) < TOLERANCE * max(1, abs(least) / 1000):
            break
    else:
        return point, "the search was still gaining when it stopped"
    for at in np.flatnonzero(abs(point) > space.reach - 1):
        if space.loss(point - np.eye(1, len(point), at)[0] * np.sign(point[at])) - least > 0.01:
            return point, f"the density grows without limit as '{space.names[at]}' nears the end of its range"
    return point, ""


def _along_axes(space: _Space, point: Vector) -> Vector:
    """Steps of many sizes, which leave the plateaus that lie near a bound."""
    least = space.loss(point)
    for at in range(len(point)):
        for step in (-point[at], -point[at] / 2, 1, -1, 1e-2, -1e-2, 1e-4, -1e-4):
            if (loss := space.loss(trial := point + np.eye(1, len(point), at)[0] * step)) < least:
                point, least = trial, loss
    return point
