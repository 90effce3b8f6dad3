"""Nodes of the graph, which recompute when they are read after a parent has changed."""

from __future__ import annotations

import itertools
import math
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, Generic, TypeAlias, TypeVar

from revlite.errors import RevError, Span
from revlite.graph.types import Type, type_of

if TYPE_CHECKING:
    from revlite.graph.call import Call
    from revlite.graph.law import Law

T_co = TypeVar("T_co", covariant=True)
SIGN = 2  # the looseness of a leading minus
_serials = itertools.count()
_NOBODY: dict[int, weakref.ref[AnyNode]] = {}  # shared, and so never filled


class Rule:
    """How a node's value follows from its parents."""

    name = ""
    is_stochastic = False
    reads_shape = False  # only its parent's size or taxa, which a slot holds fixed
    looseness = 0  # of an operator: the higher, the more loosely it binds

    def evaluate(self, node: AnyNode) -> Any:
        raise NotImplementedError

    def inputs(self, node: AnyNode) -> Iterable[AnyNode]:
        """The nodes that `evaluate` reads. Each is up to date before the next is asked for."""
        return node.parents

    def stage(self, node: AnyNode, changes: Changes) -> Call[Any] | None:
        """The node's formula, valid while only nodes for which `changes` holds change. None if only Python can say."""
        return None

    def resizes(self, node: AnyNode) -> bool:
        """Whether the value's size depends on the value of a random parent."""
        return False

    def is_live(self, node: AnyNode, changes: Changes) -> bool:
        """For a linked value, such as a distribution: whether it refers to all those changing nodes themselves."""
        return False

    def retype(self, node: AnyNode) -> Type:
        """The node's type now that a parent's has changed; an error if the parents no longer suit."""
        return node.type

    def loosest_at(self, position: int) -> float:
        """The loosest operation that needs no brackets as the parent at this position."""
        return math.inf

    def describe(self, parents: Sequence[str]) -> str:
        return f"{self.name}({', '.join(parents)})"


class Node(Generic[T_co]):
    """A constant (no rule), deterministic or stochastic node. Assigning to its name again changes it in place."""

    rule: Rule | None = None
    parents: Sequence[AnyNode] = ()
    name = ""
    span: Span | None = None
    stale = False
    random = False  # whether it is stochastic or has a stochastic ancestor
    clamped = False
    pinned = False  # whether `setValue` gave it its value
    by_value = False  # a workspace or loop variable, which expressions read once
    latent: AnyNode | None = None  # a stochastic node's hidden state, such as a mixture's category
    _children = _watchers = _NOBODY  # watchers have read it since it last changed

    def __init__(self, value: Any, type: Type, rule: Rule | None = None, parents: Sequence[AnyNode] = ()) -> None:
        self._value = value
        self.type = type
        self.serial = next(_serials)
        if rule or parents:
            self.rule, self.parents, self.stale = rule, parents, rule is not None
        if rule:
            self.link()

    @property
    def value(self) -> T_co:
        if self.stale:
            self._refresh()
        return self._value  # type: ignore[no-any-return]

    @property
    def is_stochastic(self) -> bool:
        return self.rule is not None and self.rule.is_stochastic

    @property
    def law(self) -> Law[Any]:
        """A stochastic node's distribution."""
        return self.parents[0].value  # type: ignore[no-any-return]

    @property
    def children(self) -> list[AnyNode]:
        children = [child for reference in self._children.values() if (child := reference())]
        if len(children) < len(self._children):
            self._children = {child.serial: weakref.ref(child) for child in children}
        return children

    def __repr__(self) -> str:
        return self.describe()

    def describe(self, depth: int = 6, loosest: float = 0) -> str:
        """Its name, or else its formula, in brackets if that is an operation looser than `loosest`."""
        if self.name:
            return self.name
        text = self.formula(depth)
        looseness = self.rule.looseness if self.rule else SIGN * text.startswith("-")
        return f"({text})" if looseness > loosest else text

    def formula(self, depth: int = 6) -> str:
        if not self.rule:
            return self.shown()
        if depth == 0:
            return "..."
        rule, parents = self.rule, enumerate(self.parents[:12])
        return rule.describe([parent.describe(depth - 1, rule.loosest_at(at)) for at, parent in parents])

    def shown(self) -> str:
        """The value, in brief."""
        text = f"{self.value:.7g}" if isinstance(self.value, float) else " ".join(str(self.value).split())
        return text if len(text) <= 60 else f"{text[:57]}..."

    def put(self, value: Any) -> None:
        """Give the node a value, and mark all that have read it as stale."""
        self._value, self.stale = value, False
        if self._watchers:
            self._alert()

    def invalidate(self) -> None:
        self.stale = self.rule is not None
        self._alert()

    def link(self) -> None:
        """Become a child of the parents."""
        self.random = self.is_stochastic
        for parent in self.parents:
            self.attach(parent)

    def attach(self, parent: AnyNode) -> None:
        parent._children = parent._children or {}
        parent._children[self.serial] = weakref.ref(self)
        self.random |= parent.random

    def unlink(self) -> None:
        for parent in self.parents:
            parent._children.pop(self.serial, None)
            parent._watchers.pop(self.serial, None)

    def watch(self, source: AnyNode) -> None:
        """Go stale when `source` next changes."""
        source._watchers = source._watchers or {}
        source._watchers[self.serial] = weakref.ref(self)

    def _alert(self) -> None:
        pending = [self]
        while pending:
            node = pending.pop()
            watchers, node._watchers = node._watchers, _NOBODY
            for reference in watchers.values():
                if (watcher := reference()) and watcher.rule:
                    watcher.stale = True
                    pending.append(watcher)

    def _refresh(self) -> None:
        """Recompute stale ancestors first, without recursion: a chain of nodes may be very long."""
        assert self.rule
        waiting: dict[AnyNode, Iterator[AnyNode]] = {self: iter(self.rule.inputs(self))}
        node: AnyNode = self
        try:
            while waiting:
                node = next(reversed(waiting))
                for source in waiting[node]:
                    node.watch(source)
                    if source.stale and source.rule:
                        if source in waiting:
                            raise RevError(f"'{source}' depends on itself.")
                        waiting[source] = iter(source.rule.inputs(source))
                        break
                else:
                    node._recompute()
                    waiting.popitem()
        except RevError as error:
            raise error.at(node.span) if node.span else error from None

    def _recompute(self) -> None:
        assert self.rule
        self.stale = False  # a stochastic node that follows its parents reads its own old value
        try:
            self._value = self.rule.evaluate(self)
        except BaseException:
            self.stale = True
            raise


AnyNode: TypeAlias = Node[Any]
Changes: TypeAlias = Callable[[AnyNode], bool]


def constant(value: Any, type: Type | None = None) -> AnyNode:
    return Node(value, type or type_of(value))
