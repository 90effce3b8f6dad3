"""Distributions, and the stochastic nodes that follow them."""

import math
from collections.abc import Iterable, Sequence
from typing import Any, Generic, TypeVar

from revlite.errors import RevError, with_article
from revlite.graph.call import Call
from revlite.graph.node import AnyNode, Node, Rule, constant
from revlite.graph.types import REAL, Type, cost, type_of
from revlite.jit import Rng

T = TypeVar("T")


class Law(Generic[T]):
    """A distribution with its parameters, which are nodes. It is made anew whenever one of them changes."""

    type: Type = REAL  # of the values
    size: int | None = None  # of a vector of numbers
    bounds: tuple[Any, Any] = (-math.inf, math.inf)  # operands for the ends of a number's support

    @property
    def rev_type(self) -> Type:
        return self.type.distribution

    def __str__(self) -> str:
        return f"Distribution of {with_article(self.type)}"

    def density(self, x: Any) -> Call[float]:
        """The log density at the operand `x`. For a law of numbers, a vector `x` gives one for each element."""
        raise NotImplementedError

    def sampler(self) -> Call[T] | None:
        """A draw as a formula, for moves that propose from the prior."""
        return None

    def draw(self, rng: Rng) -> T:
        sampler = self.sampler()
        assert sampler, "a law needs `draw` or `sampler`"
        return sampler.evaluate(rng)

    def draw_again(self, rng: Rng, old: T) -> T:
        """A draw to replace `old`, from which it may take its size."""
        return self.draw(rng)

    def start(self, rng: Rng) -> T | None:
        """A first value, for a law that is given one or finds one more cheaply than a true draw. None draws."""
        return None

    def adopt(self, x: AnyNode, value: T) -> T:
        """Check a value that the user gives to `x`, and return the form to keep. This may set a parameter to match."""
        return value

    def latent(self, value: T, rng: Rng) -> Any:
        """Hidden state that goes with a value, kept in the node `x.latent`, where moves can change it."""
        return None

    def follow(self, x: AnyNode) -> Call[T] | None:
        """The value of `x` after a parameter or its hidden state has changed, if that changes it."""
        return None

    @property
    def follows(self) -> bool:
        return type(self).follow is not Law.follow

    def suit_children(self, x: AnyNode, rng: Rng) -> None:
        """While a chain seeks its start: try to give `x` a value under which the data below it are possible."""

    def automatic_moves(self, x: AnyNode) -> list[tuple[str, dict[str, Any]]] | None:
        """Moves for a free `x` that has none, as Rev names with labelled arguments. None chooses by `x`'s type."""
        return None


class Drawn(Rule):
    """The rule of a stochastic node, whose one parent holds its law."""

    is_stochastic = True

    def inputs(self, node: AnyNode) -> Iterable[AnyNode]:
        return node.parents if _follows(node.parents[0]) else ()

    def evaluate(self, node: AnyNode) -> Any:
        follow = node.law.follow(node) if _follows(node.parents[0]) else None
        return node.type.cast(follow.value) if follow else node.value

    def describe(self, parents: Sequence[str]) -> str:
        return parents[0]


DRAWN = Drawn()


def _follows(law: AnyNode) -> bool:
    """Its old value tells, so a stale law need not be made anew."""
    return bool(law._value.follows)


def stochastic(law: AnyNode, rng: Rng) -> AnyNode:
    node: AnyNode = Node(None, law.value.type, DRAWN, (law,))
    redraw(node, rng, as_start=True)
    return node


def redraw(node: AnyNode, rng: Rng, as_start: bool = False) -> None:
    if not as_start or (value := node.law.start(rng)) is None:
        value = node.law.draw(rng) if node._value is None else node.law.draw_again(rng, node._value)
    settle(node, node.type.cast(value), rng)
    node.pinned = False


def set_value(node: AnyNode, value: Any, rng: Rng) -> None:
    """Give a stochastic node a value from the user. A number outside the support is allowed, and has density 0."""
    kind = node.type
    while kind.is_numeric and kind.parent and kind.parent.is_numeric and not kind.admits(value):
        if kind.element and kind.element.vector is not kind:
            break
        kind = kind.parent
    if not kind.admits(value) and cost(type_of(value), kind) is None:
        raise RevError(f"'{node}' holds {with_article(node.type)}, and cannot take this {type_of(value)}.")
    settle(node, node.law.adopt(node, kind.cast(value)), rng)


def settle(node: AnyNode, value: Any, rng: Rng) -> None:
    hidden = node.law.latent(value, rng)
    before, node.latent = node.latent, None if hidden is None else constant(hidden)
    if before and node.latent:
        node.latent.name = before.name  # by which a checkpoint knows its moves
    node.put(value)
    for source in DRAWN.inputs(node):
        node.watch(source)
