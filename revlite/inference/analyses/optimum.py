"""The values of a model's continuous variables at which the likelihood, or the posterior density, is highest."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from revlite.engine.proposal import ACCEPT, Changed
from revlite.engine.samples import flattened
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
        starts.append(space.scale.point(map(drawn.find, nodes)))
    starts = sorted([np.zeros(len(space.start)), *starts], key=space.loss)[: STARTS - 1]
    point, doubt = _polished(space, min((_descend(space, start) for start in [space.start, *starts]), key=space.loss))
    return Optimum(-space.loss(point), space.values_at(point), doubt)


class _Scale:
    """Maps numbers without bounds to the elements of the variables, by logs and logits."""

    def __init__(self, nodes: Sequence[AnyNode]) -> None:
        sizes = [np.size(node.value) for node in nodes]
        self.owners = np.repeat(np.arange(len(nodes)), sizes)
        self._low, self._high = np.repeat([_range(node) for node in nodes], sizes, axis=0).T
        self._in_simplex = np.repeat([node.type.is_a(SIMPLEX) for node in nodes], sizes)
        self._is_interval = np.isfinite(self._high - self._low)
        self._is_free = np.isinf(self._low) & np.isinf(self._high)
        self.reach = np.where(self._is_free, math.inf, FARTHEST)

    def numbers(self, point: Vector) -> Vector:
        with np.errstate(all="ignore"):
            grown = np.exp(point.clip(-FARTHEST, FARTHEST))
            gap = np.where(self._is_interval, (self._high - self._low) * grown / (1 + grown), grown)
            numbers = np.where(
                self._is_free, point, np.where(np.isfinite(self._low), self._low + gap, self._high - gap)
            )
            return np.where(self._in_simplex, numbers / np.bincount(self.owners, numbers)[self.owners], numbers)

    def point(self, nodes: Iterable[AnyNode]) -> Vector:
        numbers = np.concatenate([flattened(node.value) for node in nodes])
        above, below = (np.log(np.maximum(gap, 1e-300)) for gap in (numbers - self._low, self._high - numbers))
        with np.errstate(invalid="ignore"):
            point = np.where(self._is_interval, above - below, np.minimum(above, below))
        return np.where(self._is_free, numbers, point.clip(-FARTHEST, FARTHEST))


def _range(node: AnyNode) -> tuple[float, float]:
    """Of each element. A bound that can change is left to the density, and a simplex's upper one to its sum."""
    if node.type.is_a(SIMPLEX):
        return 0.0, math.inf
    kind, (low, high) = node.type.element or node.type, node.law.bounds
    lows = [0.0 if kind.is_a(REAL_POS) else -math.inf, *([] if _can_change(low) else [np.min(value_of(low))])]
    highs = [1.0 if kind.is_a(PROBABILITY) else math.inf, *([] if _can_change(high) else [np.max(value_of(high))])]
    return max(lows), min(highs)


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
        self.nodes, self.with_prior, self.scale = nodes, with_prior, _Scale(nodes)
        self._wanted = np.zeros(len(self.scale.owners))
        model = model.copy()
        for node in set(model.free) - {model.find(node) for node in nodes}:
            node.pinned = True
        move = Move("optimize", lambda *own: Call(_assign, Changed(*own), self._wanted), tuple(nodes), {})
        chain = Chain(Recipe(model, [move]), rng, lambda _: [])
        self._sampler, self.start = chain.sampler, self.scale.point(map(chain.model.find, nodes))

    def values_at(self, point: Vector) -> dict[AnyNode, Any]:
        parts = np.split(self.scale.numbers(point), np.cumsum(np.bincount(self.scale.owners))[:-1])
        return {node: part if node.type.element else part.item() for node, part in zip(self.nodes, parts, strict=True)}

    def loss(self, point: Vector) -> float:
        sampler = self._sampler
        self._wanted[:], accepted = self.scale.numbers(point), sampler.counts[0, 1]
        sampler.sample(sampler.generation + 1, 1)
        if sampler.counts[0, 1] == accepted:
            return IMPOSSIBLE
        now = sampler.now()
        return -float(now.likelihood[0] + self.with_prior * now.prior[0])


def _descend(space: _Space, start: Vector, with_slopes: bool = True) -> Vector:
    from scipy.optimize import minimize

    settings: dict[str, Any] = {"method": "L-BFGS-B", "jac": "3-point"}
    settings["options"] = {"ftol": 1e-14, "gtol": 1e-8, "maxfun": 10**6, "maxiter": 2000}
    if not with_slopes:
        corners = start + 0.1 * np.eye(len(start) + 1, len(start))
        settings = {"method": "Nelder-Mead", "options": {"xatol": 1e-9, "fatol": 1e-11, "initial_simplex": corners}}
    with np.errstate(all="ignore"):
        found: Vector = min(start, minimize(space.loss, start, **settings).x, key=space.loss)
    return found.clip(-space.scale.reach, space.scale.reach)


def _polished(space: _Space, point: Vector) -> tuple[Vector, str]:
    """Search again until nothing is gained, with methods that need no slopes too, as at the edge of a support."""
    for _ in range(MOST_ROUNDS):
        before = space.loss(point)
        point = _along_axes(space, point)
        if len(point) <= MOST_FOR_SIMPLEX_SEARCH:
            point = _descend(space, point, with_slopes=False)
        point = _descend(space, point)
        if before - (least := space.loss(point)) < TOLERANCE * max(1, abs(least) / 1000):
            break
    else:
        return point, "the search was still gaining when it stopped"
    for at in np.flatnonzero(abs(point) > space.scale.reach - 1).tolist():
        if space.loss(_moved(point, at, -np.sign(point[at]))) - least > 0.01:
            node = space.nodes[space.scale.owners[at]]
            return point, f"the density grows without limit as '{node}' nears the end of its range"
    return point, ""


def _along_axes(space: _Space, point: Vector) -> Vector:
    """Steps of many sizes, which leave the plateaus that lie near a bound."""
    least = space.loss(point)
    for at in range(len(point)):
        for step in (-point[at], -point[at] / 2, 1, -1, 1e-2, -1e-2, 1e-4, -1e-4):
            if (loss := space.loss(trial := _moved(point, at, step))) < least:
                point, least = trial, loss
    return point


def _moved(point: Vector, at: int, step: float) -> Vector:
    moved = point.copy()
    moved[at] += step
    return moved
