"""Reversible jumps between a constant and a distribution."""

from math import inf
from typing import Any

import numpy as np

from revlite.errors import RevError
from revlite.graph.annotations import Natural, Number, Probability
from revlite.graph.call import Call, Choice, Copy, Stack, value_of
from revlite.graph.law import Law
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import ANY, Type, common, cost
from revlite.jit import Rng, Vector, kernel
from revlite.jit.scalar import exp, log, log1p
from revlite.language.declare import distribution, method
from revlite.language.signature import Stochastic
from revlite.library.distributions.derived import with_d_and_r
from revlite.library.distributions.laws import NumericLaw, call_text, is_fixed, moments_of
from revlite.library.distributions.mixtures import Mixture, hidden_state
from revlite.library.moves.by_type import moves_by_type
from revlite.library.operators import equal, same

AT_CONSTANT, AT_BASE = 0, 1


@kernel
def _are_equal(x: Vector, y: Vector) -> bool:
    for i in range(len(x)):  # noqa: SIM110
        if x[i] != y[i]:
            return False
    return True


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

    is_mixture = True

    def __init__(self, constant: AnyNode, base: Law[Any], p: AnyNode) -> None:
        self.constant, self.base, self.p = constant, base, p
        self.type = _shared_type(constant, base)
        self.size = len(constant.value) if self.type.element else None
        self.has_atoms = (base.type.element or base.type).dtype is not np.float64

    def __str__(self) -> str:
        return call_text("dnReversibleJumpMixture", constantValue=self.constant, baseDistribution=self.base, p=self.p)

    def density(self, x: Any) -> Call[float]:
        is_constant: Call[bool] = Call(_are_equal if self.size else equal, x, self.constant)
        if state := hidden_state(self, x):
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


@kernel
def _is_past_first(category: float) -> int:
    return int(category > 1)


@method("index", example="effect ~ dnRJMixture(0.0, dnNormal(0, 1), 0.5); effect.index()")
def state(x: Stochastic[Any]) -> Call[Natural]:
    """For a reversible jump: 0 at the constant, and 1 in the base distribution."""
    if not isinstance(x.law, Jump | JumpAmongValues):
        raise RevError(f"index is for a variable drawn from dnReversibleJumpMixture, and '{x}' is {x.formula()}.")
    return Copy(x.latent) if isinstance(x.law, Jump) else Call(_is_past_first, x.latent)
