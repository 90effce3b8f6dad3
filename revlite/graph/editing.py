"""Changes to nodes that already have a place in the graph, with a way back."""

from typing import Any

from revlite.errors import RevError
from revlite.graph.node import AnyNode
from revlite.graph.types import EMPTY, Type, common
from revlite.graph.vectors import HOLE, PICKED, is_gathered

STATE = ("_value", "type", "rule", "parents", "stale", "clamped", "pinned", "by_value", "latent", "span")


class Editor:
    """Edits nodes, and remembers each as it was when first touched."""

    def __init__(self) -> None:
        self.before: dict[AnyNode, list[Any]] = {}

    def touch(self, node: AnyNode) -> None:
        if node not in self.before:
            self.before[node] = _state(node)

    def undo(self) -> None:
        for node, state in self.before.items():
            _restore(node, state)
        for node in self.before:
            if node.rule:
                node.invalidate()
        self.before.clear()

    def replace(self, node: AnyNode, new: AnyNode) -> None:
        """Make `node` what `new` is. It keeps its name and children, and loses its old parents."""
        self.touch(node)
        if new.parents and node._children:
            _refuse_cycle(node, new)
        was = node.type, node.random
        picking = node.children if is_gathered(node) else []
        _restore(node, _state(new))
        new.unlink()
        for child in picking:
            child.invalidate()
        if was != (node.type, node.random):
            self._retype_below(node)

    def set_element(self, vector: AnyNode, index: int, element: AnyNode) -> None:
        """Put a new node in a vector of nodes, which grows to fit."""
        self.touch(vector)
        if element.parents:
            _refuse_cycle(vector, element)
        parents = vector.parents
        assert isinstance(parents, list)
        parents.extend([HOLE] * (index - len(parents)))
        replaced, parents[index - 1] = parents[index - 1], element
        was = vector.type, vector.random
        vector.attach(element)
        vector.type = _widened(vector, element)
        vector.invalidate()
        if replaced is not HOLE:
            for child in vector.children:
                child.invalidate()
        if was != (vector.type, vector.random):
            self._retype_below(vector)

    def _retype_below(self, changed: AnyNode) -> None:
        pending = [changed]
        while pending:
            parent = pending.pop()
            for child in parent.children:
                assert child.rule
                was = child.type, child.random
                self.touch(child)
                if is_gathered(child):
                    child.type = _widened(child, parent)
                    child.random |= parent.random
                else:
                    child.type = child.rule.retype(child)
                    child.random = child.is_stochastic or any(each.random for each in child.parents)
                if was != (child.type, child.random):
                    pending.append(child)


def _widened(vector: AnyNode, element: AnyNode) -> Type:
    """A vector of nodes only widens, which spares a pass over its elements for each one that is assigned."""
    return element.type.vector if vector.type is EMPTY else common(vector.type, element.type.vector)


def _state(node: AnyNode) -> list[Any]:
    return [node.parents[:] if field == "parents" else getattr(node, field) for field in STATE]


def _restore(node: AnyNode, state: list[Any]) -> None:
    node.unlink()
    for field, value in zip(STATE, state, strict=True):
        setattr(node, field, value)
    node.link()
    node._alert()
    if node.rule and not node.stale:
        for source in node.rule.inputs(node):
            node.watch(source)


def _refuse_cycle(node: AnyNode, new: AnyNode) -> None:
    """Picking an element does not count: only one that leads back to itself is a cycle, found when it is read."""
    parents, seen, pending = set(new.parents), {node}, [node]
    if new.rule is PICKED:
        parents = {new.parents[1]}
    while pending:
        below = pending.pop()
        if below in parents:
            raise RevError(f"This would make '{node}' depend on itself.")
        fresh = [c for c in below.children if c not in seen and not (c.rule is PICKED and c.parents[0] is below)]
        seen.update(fresh)
        pending += fresh
