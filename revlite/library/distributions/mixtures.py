"""Mixtures, whose variables keep the component that they are in as hidden state."""

from typing import Any

import numpy as np

from revlite.engine.slots import fields_of
from revlite.errors import RevError
from revlite.graph.annotations import Natural, Number, Simplex
from revlite.graph.call import RNG, Call, Choice, Copy, value_of
from revlite.graph.law import Law
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import Type, items
from revlite.jit import Rng, Vector, kernel
from revlite.jit.scalar import log
from revlite.language.declare import distribution, method
from revlite.language.signature import Stochastic
from revlite.library.distributions.choices import Categorical
from revlite.library.distributions.derived import with_d_and_r
from revlite.library.distributions.laws import NumericLaw, call_text, is_fixed
from revlite.library.operators import same
from revlite.phylo.editing import tips_numbered_like
from revlite.phylo.tree import Tree

ln_category = Categorical.ln_density


def hidden_state(law: Law[Any], x: Any) -> AnyNode | None:
    """None for data and for plain values, whose density sums over the components."""
    return x.latent if isinstance(x, Node) and x.is_stochastic and x.law is law and not x.clamped else None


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

    is_mixture = True

    def __init__(self, values: Any, weights: Any, kind: Type) -> None:
        self.values, self.weights, self.type = values if kind.dtype else _made_alike(values), weights, kind

    def __str__(self) -> str:
        return call_text("dnMixture", values=self.values, probabilities=self.weights)

    def density(self, x: Any) -> Call[float]:
        if self.type.dtype and not hidden_state(self, x):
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


def mixture_of(x: AnyNode, user: str) -> Mixture:
    if not isinstance(x.law, Mixture):
        raise RevError(f"{user} is for a variable drawn from dnMixture, and '{x}' is {x.formula()}.")
    return x.law


@method("getAllocationIndex", example="rate ~ dnMixture([0.5, 3], simplex(1, 1)); rate.getAllocationIndex()")
def allocation(x: Stochastic[Any]) -> Call[Natural]:
    """Which of its mixture's values the variable has, counted from 1."""
    mixture_of(x, "getAllocationIndex")
    return Copy(x.latent)
