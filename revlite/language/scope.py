"""Variables by name, and what assignment does to them."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from revlite.errors import RevError, Span, nearest, with_article
from revlite.graph.node import AnyNode, Node
from revlite.graph.types import ANY, MATRIX, SYMMETRIC_MATRIX, items, type_of
from revlite.graph.vectors import HOLE, SAME, gather, is_gathered
from revlite.language import habits
from revlite.language.values import MOST_ELEMENTS, Typed

if TYPE_CHECKING:
    from revlite.language.workspace import Workspace


class Scope:
    """The workspace's variables, or a function's own over those. Assigning to an outer name changes it."""

    __slots__ = ("outer", "own", "workspace")

    def __init__(self, workspace: "Workspace", own: dict[str, AnyNode], outer: dict[str, AnyNode]) -> None:
        self.workspace, self.own, self.outer = workspace, own, outer

    def find(self, name: str) -> AnyNode:
        node = self.own.get(name) or self.outer.get(name)
        if node is None:
            raise RevError(f"There is no variable '{name}'.{self._hint(name)}")
        return node

    def _hint(self, name: str) -> str:
        if name in habits.VARIABLES:
            return habits.VARIABLES[name]
        is_function = name in self.workspace.registry.functions or name in self.workspace.functions
        return nearest(name, [*self.own, *self.outer]) or f" To call the function, write {name}()." * is_function

    def assign(self, name: str, indices: Sequence[int], new: AnyNode) -> AnyNode:
        """Put `new`, a node without a name, at a name or at an element of it. The node that was there takes it over."""
        table = self.outer if name in self.outer and name not in self.own else self.own
        node = table.get(name)
        # What was drawn from a distribution keeps it when its name is used again.
        if node is None or (not indices and (node.name != name or node.type.linked)):
            node = table[name] = _named(_new_vector(new.by_value) if indices else new, name)
            if not indices:
                return node
        editor = self.workspace.editor
        for depth, index in enumerate(indices, start=1):
            if not 1 <= index <= MOST_ELEMENTS:
                raise RevError(f"An index is from 1 to {MOST_ELEMENTS:,}, not {index}.")
            if not is_gathered(node):
                editor.replace(node, _exploded(node))
            if node.by_value and not new.by_value:
                editor.touch(node)
                node.by_value = False
            element_name = f"{node.name}[{index}]"
            element = node.parents[index - 1] if index <= len(node.parents) else HOLE
            if element.name != element_name:
                is_last = depth == len(indices)
                element = new if is_last else _new_vector(new.by_value) if element is HOLE else _exploded(element)
                editor.set_element(node, index, _named(element, element_name))
                if is_last:
                    return new
            node = element
        editor.replace(node, new)
        return node


def snapshot(result: Typed, by_value: bool, span: Span | None = None) -> AnyNode:
    """A constant with the present value; but a distribution goes on following its parameters."""
    if result.type.linked:
        return following(result, span)
    node: AnyNode = Node(result.value, result.type)
    node.by_value, node.span = by_value, span
    return node


def following(result: Typed, span: Span | None) -> AnyNode:
    """A node without a name that has the value of `result` from now on."""
    if not isinstance(result, Node):
        result = Node(result.value, result.type)
    elif result.name or result._children:
        result = Node(result._value, result.type, SAME, [result])
    result.span = span
    return result


def _named(node: AnyNode, name: str) -> AnyNode:
    node.name = name
    return node


def _new_vector(by_value: bool) -> AnyNode:
    vector = gather([])
    vector.by_value = by_value
    return vector


def _exploded(node: AnyNode) -> AnyNode:
    """A constant vector as a vector of constant nodes."""
    if is_gathered(node):
        return gather(node.parents)
    kind = node.type.element
    if not kind:
        raise RevError(f"'{node}' is {with_article(node.type)}, which has no elements to assign to.")
    if node.rule:
        raise RevError(f"'{node}' is one node, made with := or ~, so its elements cannot be assigned one by one.")
    elements: list[AnyNode] = [Node(item, type_of(item) if kind is ANY else kind) for item in items(node.value)]
    for index, element in enumerate(elements, start=1):
        element.name, element.by_value = f"{node.name}[{index}]", node.by_value
    vector = gather(elements)
    vector.by_value = node.by_value
    if node.type.is_a(MATRIX):  # it stays a matrix, but need not stay symmetric
        vector.type = MATRIX if node.type is SYMMETRIC_MATRIX else node.type
    return vector
