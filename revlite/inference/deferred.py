"""Moves and monitors are described over the workspace's nodes, and built anew over each chain's own."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any, Generic, Self, TypeVar

from revlite.engine.proposal import Proposal
from revlite.graph.call import Call
from revlite.graph.model import Model
from revlite.graph.node import Node
from revlite.graph.types import Type
from revlite.jit import Rng

T = TypeVar("T")
Added = tuple[tuple[Any, ...], ...]  # annotates the keyword `added`: the arguments of each `addVariable`


@dataclass(frozen=True, eq=False)
class Deferred(Generic[T]):
    """A call of `build`, to be made with a model's own nodes.

    `added` holds the arguments of each `addVariable` and the like, and goes to a parameter of that name.
    """

    name: str
    build: Callable[..., T]
    arguments: tuple[Any, ...]
    keywords: dict[str, Any]
    added: Added = ()

    @property
    def takes_additions(self) -> bool:
        return "added" in inspect.signature(self.build).parameters

    def adding(self, *arguments: Any) -> Self:
        return replace(self, added=(*self.added, arguments))

    def built(self, model: Model) -> T:
        keywords = self.keywords | ({"added": self.added} if self.takes_additions else {})
        return self.build(*_in(model, self.arguments), **{label: _in(model, each) for label, each in keywords.items()})

    def __str__(self) -> str:
        return f"{self.name}({', '.join(str(each) for each in self.arguments if isinstance(each, Node))})"


Start = Deferred[Callable[[Rng], None]]  # gives some nodes better first values than their draws from the prior


def _in(model: Model, value: Any) -> Any:
    if isinstance(value, tuple) and not hasattr(value, "_fields"):
        return tuple(_in(model, part) for part in value)
    return model.find(value) if isinstance(value, Node) else value


@dataclass(frozen=True, eq=False)
class Move(Deferred[Call[float]]):
    settings: dict[str, Any] = field(default_factory=dict)  # further fields of the `Proposal`

    def proposal(self, model: Model) -> Proposal:
        return Proposal(self.name, self.built(model), **self.settings)


MOVE = Type("Move", holds=Move)
