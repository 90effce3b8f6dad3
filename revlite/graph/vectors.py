"""Vectors whose elements are nodes of their own."""

from collections.abc import Iterator, Sequence
from typing import Any

from revlite.errors import RevError
from revlite.graph.call import Call, Choice, Copy, Stack, element_at
from revlite.graph.node import AnyNode, Changes, Node, Rule
from revlite.graph.types import NULL, Type, vector_of

HOLE: AnyNode = Node(None, NULL)  # an element that has not been assigned yet


class UnfinishedError(RevError):
    """An element was picked that a later statement may still assign."""


class Gathered(Rule):
    """The rule of a vector of nodes, which are its parents."""

    name = "v"

    def evaluate(self, node: AnyNode) -> Any:
        if HOLE in node.parents:
            raise RevError(f"'{node}' has no element {node.parents.index(HOLE) + 1} yet, so it cannot be used whole.")
        return node.type.cast([element.value for element in node.parents])

    def stage(self, node: AnyNode, changes: Changes) -> Call[Any]:
        filler = next(element for element in node.parents if element is not HOLE)
        return Stack(*(filler if element is HOLE else element for element in node.parents))

    def is_live(self, node: AnyNode, changes: Changes) -> bool:
        return all(each.rule and each.rule.is_live(each, changes) for each in filter(changes, node.parents))


class Picked(Rule):
    """One element of a vector of nodes, at an index that can change. It reads no other, so it may feed them."""

    def inputs(self, node: AnyNode) -> Iterator[AnyNode]:
        yield node.parents[1]
        yield self._source(node)

    def evaluate(self, node: AnyNode) -> Any:
        vector, index = node.parents
        value = self._source(node).value
        return node.type.cast(value if is_gathered(vector) else element_at(value, index.value))

    def _source(self, node: AnyNode) -> AnyNode:
        vector, index = node.parents
        if not is_gathered(vector):
            return vector
        if index.value > len(vector.parents) or (element := element_at(vector.parents, index.value)) is HOLE:
            raise UnfinishedError(f"'{vector}' has no element {index.value}.")
        return element  # type: ignore[no-any-return]

    def stage(self, node: AnyNode, changes: Changes) -> Call[Any]:
        return Choice(*node.parents)

    def retype(self, node: AnyNode) -> Type:
        if not (element := node.parents[0].type.element):
            raise RevError(f"'{node.parents[0]}' must stay a vector, since '{node}' picks from it.")
        return element

    def loosest_at(self, position: int) -> float:
        return super().loosest_at(position) if position else 0

    def describe(self, parents: Sequence[str]) -> str:
        return f"{parents[0]}[{parents[1]}]"


class Same(Rule):
    """`y := x`."""

    def evaluate(self, node: AnyNode) -> Any:
        return node.parents[0].value

    def stage(self, node: AnyNode, changes: Changes) -> Call[Any]:
        return Copy(node.parents[0])

    def is_live(self, node: AnyNode, changes: Changes) -> bool:
        return GATHERED.is_live(node, changes)

    def retype(self, node: AnyNode) -> Type:
        return node.parents[0].type

    def describe(self, parents: Sequence[str]) -> str:
        return parents[0]


GATHERED, PICKED, SAME = Gathered(), Picked(), Same()


def is_gathered(node: AnyNode) -> bool:
    return node.rule is GATHERED


def gather(elements: Sequence[AnyNode]) -> AnyNode:
    return Node(None, vector_of([element.type for element in elements]), GATHERED, list(elements))


def leaves(node: AnyNode) -> list[AnyNode]:
    """The elements of a vector of nodes, to any depth; or else the node itself."""
    if not is_gathered(node):
        return [node]
    return [leaf for element in node.parents if element is not HOLE for leaf in leaves(element)]


def has_fixed_size(node: AnyNode) -> bool:
    """Whether a run cannot change how many elements it has."""
    seen, pending = {node}, [node]
    while pending:
        vector = pending.pop()
        if vector.random and vector.type.element and vector.rule and not vector.is_stochastic:
            if vector.rule.resizes(vector):
                return False
            pending += [parent for parent in vector.parents if parent not in seen]
            seen.update(vector.parents)
    return True
