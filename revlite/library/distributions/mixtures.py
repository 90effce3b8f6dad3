"""Mixtures, whose variables keep the component that they are in as hidden state."""

from math import inf
from typing import Any

import numpy as np

from revlite.engine.slots import fields_of
from revlite.errors import RevError
from revlite.graph.annotations import Natural, Number, Probability, Simplex
from revlite.graph.call import RNG, Call, Choice, Copy, Stack, value_of
from revlite.graph.law import Law
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import ANY, Type, common, cost, items
from revlite.jit import Rng, Vector, kernel
from revlite.jit.scalar import exp, log, log1p
from revlite.language.declare import distribution, method
from revlite.language.signature import Stochastic
from revlite.library.distributions.derived import with_d_and_r
from revlite.library.distributions.laws import NumericLaw, call_text, is_fixed, moments_of
from revlite.library.moves.by_type import moves_by_type
from revlite.library.operators import same
from revlite.phylo.editing import tips_numbered_like
from revlite.phylo.tree import Tree

AT_CONSTANT, AT_BASE = 0, 1


def _hidden_state(law: Law[Any], x: Any) -> AnyNode | None:
    """None for data and for plain values, whose density sums over the components."""
    return x.latent if isinstance(x, Node) and x.is_stochastic and x.law is law and not x.clamped else None


@kernel
def ln_category(category: float, weights: Vector) -> float:
    return log(weights[int(category) - 1]) if 1 <= category <= len(weights) else -inf


@kernel
def draw_category(rng: Rng, weights: Vector) -> float:
    left, category = rng.random(), 0
    for i in range(len(weights)):
        if weights[i] > 0 and left >= 0:
            left, category = left - weights[i], i + 1
    return category


@kernel
def _ln_mass(x: float, values: Vector, weights: Vector) -> float:
    mass = 0.0
    for i in range(len(values)):
        mass += weights[i] if values[i] == x else 0.0
    return log(mass)


class Mixture(NumericLaw[Any]):
    """One of some values. The hidden state is its index, from 1."""

    def __init__(self, values: Any, weights: Any, kind: Type) -> None:
        self.values, self.weights, self.type = values if kind.dtype else _made_alike(values), weights, kind

    def __str__(self) -> str:
        return call_text("dnMixture", values=self.values, probabilities=self.weights)

    def density(self, x: Any) -> Call[float]:
        if self.type.dtype and not _hidden_state(self, x):
            return Call(_ln_mass, x, self.values, self.weights)
        if not (isinstance(x, Node) and x.latent and x.law is self):
            raise RevError(f"A mixture of {self.type} values has a density only as the prior of a variable.")
        return Call(ln_category, x.latent, self.weights)

    def draw(self, rng: Rng) -> Any:
        return Choice(self.values, Call(draw_category, RNG, self.weights)).evaluate(rng)

    def adopt(self, x: AnyNode, value: Any) -> Any:
        if isinstance(value, Tree):
            value = tips_numbered_like(value, value_of(self.values)[0])
        if not self._matches(value).any():
            raise RevError(f"'{x}' can only take one of the values of its mixture, and this is none of them.")
        return value

    def latent(self, value: Any, rng: Rng) -> int:
        matches = self._matches(value)
        weights = matches * value_of(self.weights)
        return int(draw_category(rng, weights / weights.sum())) if weights.any() else int(matches.argmax()) + 1

    def _matches(self, value: Any) -> np.ndarray[Any, Any]:
        return np.array([_is_same(each, value) for each in items(value_of(self.values))])

    def follow(self, x: AnyNode) -> Call[Any] | None:
        return None if x.clamped and self.type.dtype else Choice(self.values, x.latent)

    def automatic_moves(self, x: AnyNode) -> list[tuple[str, dict[str, Any]]]:
        return [("mvGibbsMixtureAllocation", {"x": x})]

    def moments(self) -> tuple[Any, Any]:
        if not self.type.is_numeric:
            return super().moments()
        values, weights = np.array(value_of(self.values), float), value_of(self.weights)
        return weights @ values, weights @ (values - weights @ values) ** 2


def _made_alike(operand: Any) -> Any:
    """A run holds whichever value is chosen in the same arrays, so all need one size, and trees one order of tips."""
    values = list(value_of(operand))
    if all(isinstance(value, Tree) for value in values) and any(tree.taxa != values[0].taxa for tree in values):
        if not is_fixed(operand):
            raise RevError("The sampled trees of a mixture must be given the same taxa in the same order.")
        operand = values = [tips_numbered_like(tree, values[0]) for tree in values]
    if fields_of(values) is None:
        raise RevError("The values of a mixture must be numbers, or else vectors, matrices or trees of one size.")
    return operand


def _is_same(a: Any, b: Any) -> bool:
    return a is b or same(*(list(each.arrays) if hasattr(each, "arrays") else each for each in (a, b)))


@with_d_and_r("mixture", Number, x="4.5", arguments="[1.5, 4.5], simplex(1, 3)")
@distribution("dnMixture", example="rate ~ dnMixture([0.5, 1.5, 3], simplex(2, 1, 1))")
def mixture(values: Node[list[Any]], probabilities: Node[Simplex]) -> Law[Any]:
    """One of the `values`, which may be numbers, vectors, rate matrices or trees. It changes as that value does."""
    if len(values.value) != len(probabilities.value) or not values.type.element:
        raise RevError(f"dnMixture has {len(values.value)} values but {len(probabilities.value)} probabilities.")
    return Mixture(values, probabilities, values.type.element)


@kernel
def _are_equal(x: Vector, y: Vector) -> bool:
    for i in range(len(x)):  # noqa: SIM110
        if x[i] != y[i]:
            return False
    return True


@kernel
def _are_equal_numbers(x: float, y: float) -> bool:
    return x == y


@kernel
def _ln_in_state(state: float, is_constant: bool, p: float, ln_base: float) -> float:
    if state == AT_BASE:
        return log1p(-p) + ln_base
    return log(p) if is_constant else -inf


@kernel
def _ln_in_any_state(is_constant: bool, p: float, ln_base: float, base_has_atoms: bool) -> float:
    if not is_constant:
        return log1p(-p) + ln_base
    return log(p + (1 - p) * exp(ln_base)) if base_has_atoms else log(p)


@kernel
def _followed(state: float, constant: Vector, x: Vector) -> Vector:
    return constant if state == AT_CONSTANT else x


@kernel
def _followed_number(state: float, constant: float, x: float) -> float:
    return constant if state == AT_CONSTANT else x


class Jump(NumericLaw[Any]):
    """A constant with probability `p`, or else a draw from `base`. The hidden state says which."""

    def __init__(self, constant: AnyNode, base: Law[Any], p: AnyNode) -> None:
        self.constant, self.base, self.p = constant, base, p
        self.type = _shared_type(constant, base)
        self.size = len(constant.value) if self.type.element else None
        self.has_atoms = (base.type.element or base.type).dtype is not np.float64

    def __str__(self) -> str:
        return call_text("dnReversibleJumpMixture", constantValue=self.constant, baseDistribution=self.base, p=self.p)

    def density(self, x: Any) -> Call[float]:
        is_constant: Call[bool] = Call(_are_equal if self.size else _are_equal_numbers, x, self.constant)
        if state := _hidden_state(self, x):
            return Call(_ln_in_state, state, is_constant, self.p, self.base.density(x))
        return Call(_ln_in_any_state, is_constant, self.p, self.base.density(x), self.has_atoms)

    def draw(self, rng: Rng) -> Any:
        return self.constant.value if rng.random() < self.p.value else self.base.draw(rng)

    def latent(self, value: Any, rng: Rng) -> int:
        if not same(value, self.constant.value):
            return AT_BASE
        from_base = (1 - self.p.value) * exp(self.base.density(value).value) if self.has_atoms else 0.0
        return AT_BASE if rng.random() * (self.p.value + from_base) < from_base else AT_CONSTANT

    def follow(self, x: AnyNode) -> Call[Any] | None:
        if x.clamped or not (self.constant.rule or self.constant.name):
            return None
        return Call(_followed if self.size else _followed_number, x.latent, self.constant, x)

    def automatic_moves(self, x: AnyNode) -> list[tuple[str, dict[str, Any]]]:
        return [("mvRJSwitch", {"x": x}), *moves_by_type(x)]

    def moments(self) -> tuple[Any, Any]:
        (mean, variance), constant, p = moments_of(self.base), self.constant.value, self.p.value
        return p * constant + (1 - p) * mean, (1 - p) * (variance + p * (constant - mean) ** 2)


class JumpAmongValues(Mixture):
    """A jump whose base is itself a mixture, as it must be for rate matrices. The constant is the first value."""

    def __init__(self, constant: AnyNode, base: Mixture, p: AnyNode) -> None:
        count, self.base = len(value_of(base.weights)), base
        values = Stack[Any](constant, *(Choice(base.values, index + 1) for index in range(count)))
        super().__init__(
            values, Call(_jump_weights, p, base.weights, np.empty(count + 1)), _shared_type(constant, base)
        )


def _shared_type(constant: AnyNode, base: Law[Any]) -> Type:
    fits = cost(constant.type, base.type) is not None or (is_fixed(constant) and base.type.admits(constant.value))
    return base.type if fits else common(base.type, constant.type)


@kernel
def _jump_weights(p: float, base: Vector, out: Vector) -> Vector:
    out[0] = p
    for i in range(len(base)):
        out[i + 1] = (1 - p) * base[i]
    return out


@with_d_and_r("RJMixture", Number, x="0.0", arguments="0.0, dnNormal(0, 1), 0.5")
@distribution("dnReversibleJumpMixture", "dnRJMixture", example="effect ~ dnRJMixture(0.0, dnNormal(0, 1), p=0.5)")
def jump(constantValue: Node[Any], baseDistribution: Law[Any], p: Node[Probability]) -> Law[Any]:
    """Exactly `constantValue` with probability `p`, or else a draw from `baseDistribution`. mvRJSwitch jumps between.

    The values are numbers, vectors or simplexes. For rate matrices or trees, the base is a dnMixture of the others.
    """
    base, kind = baseDistribution, _shared_type(constantValue, baseDistribution)
    if kind is ANY or kind is ANY.vector:
        raise RevError(f"The constant is a {constantValue.type}, but the base distribution gives a {base.type}.")
    if isinstance(base, Mixture):
        return JumpAmongValues(constantValue, base, p)
    if isinstance(base, Jump) or not isinstance(base, NumericLaw):
        raise RevError(f"The base of a reversible jump is a distribution of numbers or a dnMixture, not {base}.")
    base.check_value("constantValue", constantValue.value)
    return Jump(constantValue, base, p)


def mixture_of(x: AnyNode, user: str) -> Mixture:
    if not isinstance(x.law, Mixture):
        raise RevError(f"{user} is for a variable drawn from dnMixture, and '{x}' is {x.formula()}.")
    return x.law


@method("getAllocationIndex", example="rate ~ dnMixture([0.5, 3], simplex(1, 1)); rate.getAllocationIndex()")
def allocation(x: Stochastic[Any]) -> Call[Natural]:
    """Which of its mixture's values the variable has, counted from 1."""
    mixture_of(x, "getAllocationIndex")
    return Copy(x.latent)


@kernel
def _is_past_first(category: float) -> int:
    return int(category > 1)


@method("index", example="effect ~ dnRJMixture(0.0, dnNormal(0, 1), 0.5); effect.index()")
def state(x: Stochastic[Any]) -> Call[Natural]:
    """For a reversible jump: 0 at the constant, and 1 in the base distribution."""
    if not isinstance(x.law, Jump | JumpAmongValues):
        raise RevError(f"index is for a variable drawn from dnReversibleJumpMixture, and '{x}' is {x.formula()}.")
    return Copy(x.latent) if isinstance(x.law, Jump) else Call(_is_past_first, x.latent)
